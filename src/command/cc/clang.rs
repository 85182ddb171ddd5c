//! Runs clang, which only ever turns source into IR or preprocesses it.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use dag_core::description::Description;
use isel::__private::clang::{front_end, usual_names};
use isel_verify::children::Child;
use llvm_reader::limits::MAX_SOURCE_BYTES;

use crate::interrupt;
use crate::report::{Failure, Outcome};

const HOW_TO_GET: &str =
    "install it, as with `apt install clang` or `brew install llvm`, or name it with `--clang`";

pub struct Clang {
    /// The names to try, in order.
    programs: Vec<OsString>,
    /// What tells it about the processor.
    flags: Result<Vec<String>, String>,
}

impl Clang {
    pub fn new(named: Option<&Path>, description: &Description, is_bare: bool) -> Clang {
        let programs = named.map_or_else(|| usual_names().collect(), |path| vec![path.into()]);
        Clang { programs, flags: front_end(description, is_bare) }
    }

    pub fn is_present(&self) -> bool {
        let mut silent = self.spawn(|command| command.arg("--version").stdout(Stdio::null()));
        silent.as_mut().is_ok_and(|child| child.wait().is_ok())
    }

    /// What it writes for a file. Its own messages go straight to standard error.
    pub fn run(&self, flags: &[impl AsRef<OsStr>], source: &Path) -> Outcome<String> {
        let advice = "add `clang_flags = [\"--target=TRIPLE\"];` to its `target` record";
        let own = self
            .flags
            .as_ref()
            .map_err(|why| Failure::explained([(why.clone(), Vec::new(), Some(advice.into()))]))?;
        // Clang would take a name that starts with a dash for a flag.
        let source = if source.as_os_str().as_encoded_bytes().starts_with(b"-") {
            &Path::new(".").join(source)
        } else {
            source
        };
        let spawned = self.spawn(|command| {
            command.args(own).args(flags).args(["-o", "-"]).arg(source).stdout(Stdio::piped())
        });
        let mut child = spawned.map_err(|error| {
            let message = format!("`{}` needs clang, which can't be run: {error}", source.display());
            Failure::explained([(message, Vec::new(), Some(HOW_TO_GET.into()))])
        })?;
        let (pipe, mut bytes) = (child.process.stdout.take().expect("it is piped"), Vec::new());
        let read = pipe.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes);
        let failed = |why: String| Failure::input(format!("clang fails on `{}`: {why}", source.display()));
        if bytes.len() > MAX_SOURCE_BYTES {
            _ = child.end();
            return Err(failed(format!("it writes more than the limit of {MAX_SOURCE_BYTES} bytes")));
        }
        match read.and_then(|_| child.wait()) {
            Ok(status) if status.success() => {
                String::from_utf8(bytes).map_err(|error| failed(error.to_string()))
            }
            Ok(status) => Err(failed(status.to_string())),
            Err(error) => Err(failed(error.to_string())),
        }
    }

    fn spawn(&self, arrange: impl Fn(&mut Command) -> &mut Command) -> io::Result<Child> {
        interrupt::watch();
        let attempts = self.programs.iter().map(|program| {
            let mut command = Command::new(program);
            Child::spawn(arrange(command.stdin(Stdio::null())))
        });
        let mut present =
            attempts.filter(|it| !it.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound));
        present.next().unwrap_or_else(|| Err(io::Error::new(ErrorKind::NotFound, "it wasn't found")))
    }
}
