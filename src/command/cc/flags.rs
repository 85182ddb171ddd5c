//! The flags of a C compiler, which clap can't read as they are: most go on to clang, in their order.

use std::ffi::OsString;

use clap::Command;

/// Clang's flags that start like this, and those of them that may have their value in the next word.
const FOR_CLANG: [&str; 15] = [
    "-D",
    "-U",
    "-I",
    "-W",
    "-w",
    "-f",
    "-m",
    "-g",
    "-O",
    "-M",
    "-i",
    "-std=",
    "-ansi",
    "-pedantic",
    "-nostdinc",
];
const WITH_VALUE: [&str; 11] =
    ["-D", "-U", "-I", "-MF", "-MT", "-MQ", "-include", "-imacros", "-isystem", "-iquote", "-idirafter"];
/// These ask for what is so anyway.
const WITHOUT_EFFECT: [&str; 5] = ["-pipe", "-static", "-no-pie", "-Wl,--gc-sections", "-Wl,--no-relax"];

/// After `cc`, turns each flag that is for clang into `--clang-flag=FLAG`, and a linker's flags into our own.
pub fn with_own_flags(command: &Command, words: Vec<OsString>) -> Vec<OsString> {
    let subcommand = words.iter().skip(1).position(|word| command.find_subcommand(word).is_some());
    let Some(start) = subcommand.map(|at| at + 2).filter(|&start| words[start - 1] == "cc") else {
        return words;
    };
    let (mut own, mut rest) = (words[..start].to_vec(), words[start..].iter().cloned());
    let for_clang = |word: OsString| OsString::from_iter(["--clang-flag=".into(), word]);
    while let Some(word) = rest.next() {
        let text = word.to_string_lossy().into_owned();
        match &*text {
            "--" => own.extend([word].into_iter().chain(&mut rest)),
            "--mattr" | "-mattr" => own.extend([word].into_iter().chain(rest.next())),
            _ if WITHOUT_EFFECT.contains(&&*text) => {}
            _ if let Some(file) = text.strip_prefix("-Wl,-Map=").or(text.strip_prefix("-Wl,-Map,")) => {
                own.push(format!("--map={file}").into());
            }
            // These are ours, or unknown.
            _ if ["-mattr=", "-mcpu=", "-Wl,", "-Wa,"].iter().any(|it| text.starts_with(it)) => {
                own.push(word)
            }
            _ if WITH_VALUE.contains(&&*text) => {
                own.extend([word].into_iter().chain(rest.next()).map(for_clang))
            }
            _ if FOR_CLANG.iter().any(|start| text.starts_with(start)) => own.push(for_clang(word)),
            _ => own.push(word),
        }
    }
    own
}

/// What clang's flags also mean for the code generator.
pub struct ClangFlags<'f>(pub &'f [OsString]);

impl ClangFlags<'_> {
    fn texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(|flag| flag.to_str())
    }

    pub fn has(&self, flag: &str) -> bool {
        self.texts().any(|it| it == flag)
    }

    /// The last of the flags that turn something on or off decides.
    pub fn switch(&self, on: &[&str], off: &[&str]) -> Option<bool> {
        self.texts().rfind(|it| on.contains(it) || off.contains(it)).map(|last| on.contains(&last))
    }

    pub fn optimises(&self) -> bool {
        self.texts().rfind(|flag| flag.starts_with("-O")).is_some_and(|level| level != "-O0")
    }

    /// The flags that choose a processor, an ABI or debugging information, which the runtime library must share.
    pub fn for_runtime(&self) -> impl Iterator<Item = &str> {
        self.texts().filter(|flag| flag.starts_with("-m") || flag.starts_with("-g"))
    }
}
