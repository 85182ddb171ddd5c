//! `isel explain`

use clap::Args;
use isel_dsl::Code;

use crate::output;
use crate::report::{Failure, Outcome};

#[derive(Args)]
pub struct Arguments {
    /// An error code, such as E0301
    #[arg(value_name = "CODE")]
    subject: String,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let unknown = || {
        let message = format!("there is no error code `{}`", arguments.subject);
        Failure::usage(message, "a code stands in brackets after `error`, as in `error[E0301]`")
    };
    output::print(Code::parse(&arguments.subject).ok_or_else(unknown)?.explanation())
}
