//! Long flags with one dash, as llc has them.

use std::ffi::OsString;

use clap::Command;

/// Gives each such flag a second dash, so that one which is unknown is also named whole in the error.
pub fn with_two_dashes(command: &Command, words: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut words: Vec<OsString> = words.into_iter().collect();
    let Some(command) = words.iter().skip(1).find_map(|word| command.find_subcommand(word)) else {
        return words;
    };
    let (mut command, mut is_value) = (command.clone().disable_help_flag(true), false);
    command.build();
    // What follows the first input of such a command is for another program.
    let has_foreign_words = command.get_positionals().any(clap::Arg::is_trailing_var_arg_set);
    let mut awaits_value = false;
    for word in words.iter_mut().skip(1).take_while(|word| *word != "--") {
        let flag = word.to_str().and_then(|text| text.strip_prefix('-')).filter(|_| !is_value);
        let Some(flag) = flag.filter(|flag| !flag.is_empty()).map(str::to_owned) else {
            if has_foreign_words && !std::mem::take(&mut awaits_value) && word != command.get_name() {
                break;
            }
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
        let is_letter = |argument: &&clap::Arg| argument.get_short().is_some_and(|it| flag == it.to_string());
        let named = long.or_else(|| command.get_arguments().find(is_letter));
        // The flags that every command has aren't listed here, and one of them takes a value.
        awaits_value =
            name == whole && named.map_or(name == "message-format", |it| it.get_action().takes_values());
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
