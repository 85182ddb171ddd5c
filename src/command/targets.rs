//! `isel targets`

use isel::__private::tables;
use isel::Target;

use crate::output;
use crate::report::Outcome;

pub fn run() -> Outcome {
    let width = Target::built_in().map(|target| target.name().len()).max().unwrap_or(0);
    let line =
        |target: Target| format!("{:width$}  {}\n", target.name(), tables(&target).description.summary);
    output::print(Target::built_in().map(line).collect::<String>())
}
