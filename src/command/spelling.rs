//! Long flags with one dash, as llc has them.

use std::ffi::OsString;

use clap::Command;

/// Gives each such flag a second dash, so that one which is unknown is also named whole in the error.
pub fn with_two_dashes(command: &Command, words: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut words: Vec<OsString> = words.into_iter().collect();
    let Some(command) = words.iter().skip(1).find_map(|word| command.find_subcommand(word)) else {
        return words;
    };
    let mut is_value = false;
    for word in words.iter_mut().skip(1).take_while(|word| *word != "--") {
        let flag = word.to_str().and_then(|text| text.strip_prefix('-')).filter(|_| !is_value);
        let Some(flag) = flag.map(str::to_owned) else {
            is_value = false;
            continue;
        };
        let whole = flag.trim_start_matches('-');
        let name = whole.split('=').next().unwrap_or_default();
        let is_named = |argument: &&clap::Arg| {
            argument
                .get_long()
                .into_iter()
                .chain(argument.get_all_aliases().unwrap_or_default())
                .any(|it| it == name)
        };
        let long = command.get_arguments().find(is_named);
        is_value = name == whole && long.is_some_and(|argument| argument.is_allow_hyphen_values_set());
        // `-O2` and `-oout.s` are short flags with their values. So is `-tx86`, but not `-tail-merge`.
        let is_short =
            command.get_arguments().filter_map(clap::Arg::get_short).any(|short| flag.starts_with(short));
        let is_long = long.is_some() || !is_short || is_hyphenated_words(name);
        if is_long && name.len() > 1 && flag.starts_with(|first: char| first.is_ascii_alphabetic()) {
            *word = format!("--{flag}").into();
        }
    }
    words
}

fn is_hyphenated_words(name: &str) -> bool {
    let is_word = |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    name.contains('-') && name.split('-').all(is_word)
}
