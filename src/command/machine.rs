//! The flags that say which machine some assembly or some code is for.

use std::path::PathBuf;

use clap::Args;
use isel::__private::check_options;
use isel::{Options, Target};

use crate::report::{Failure, Outcome, Reporter};
use crate::settings::find_target;

#[derive(Args)]
pub struct Machine {
    /// A built-in target, or a description to load
    #[arg(long, short, value_name = "NAME|FILE.isel")]
    target: PathBuf,
    #[command(flatten)]
    features: Features,
}

#[derive(Args)]
pub struct Features {
    /// The processor whose features are on
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as +zbb,-c
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
}

impl Machine {
    /// Refuses flags that don't suit the target, and shows the warnings of a description.
    pub fn load(&self, reporter: &Reporter) -> Outcome<(Target, Options)> {
        let target = find_target(&self.target)?;
        let options = self.features.options(&target, reporter)?;
        Ok((target, options))
    }
}

impl Features {
    pub fn options(&self, target: &Target, reporter: &Reporter) -> Outcome<Options> {
        let mut options = Options::default();
        reporter.warn(target.warnings())?;
        (options.cpu, options.features) = (self.mcpu.clone(), self.mattr.join(","));
        check_options(target, &options).map_err(Failure::Usage)?;
        Ok(options)
    }
}
