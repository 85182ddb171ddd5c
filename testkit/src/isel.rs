//! Runs the `isel` command under test.

use std::path::Path;

use crate::Job;

/// The `isel` command that cargo built for the calling test, as an [`Isel`].
///
/// This is a macro because cargo gives the command's path only to the compilation of the test itself.
#[macro_export]
macro_rules! isel {
    () => {
        $crate::Isel::at(env!("CARGO_BIN_EXE_isel"))
    };
}

/// Makes the [`Job`]s that run `isel`. [`Machine::isel`](crate::Machine::isel) takes one too.
#[derive(Clone, Copy)]
pub struct Isel {
    path: &'static str,
}

impl Isel {
    pub const fn at(path: &'static str) -> Isel {
        Isel { path }
    }

    /// `isel` with these arguments, which are split at spaces. Add one that may hold a space with [`Job::arg`].
    pub fn command(self, arguments: &str) -> Job {
        Job::new(self.path).args(arguments.split_whitespace())
    }

    /// A line for bash, which finds this command as `isel`.
    pub fn shell(self, line: &str) -> Job {
        let folder = self.as_ref().parent().expect("the command lies in a folder");
        let path = format!("PATH={}:{}", folder.display(), std::env::var("PATH").unwrap_or_default());
        Job::new("env").args([&path, "bash", "-c", line])
    }
}

impl AsRef<Path> for Isel {
    fn as_ref(&self) -> &Path {
        Path::new(self.path)
    }
}
