//! A module to compile, and the target and options to compile it with.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use isel::__private::ir_errors;
use isel::{Level, Options, RelocationModel, Target};
use llvm_reader::{Header, Module};

use crate::report::{Failure, Outcome};

#[derive(Args)]
pub struct Settings {
    /// A built-in target, or a description to load [default: the one for the module's triple]
    #[arg(long, short, value_name = "NAME|FILE.isel")]
    target: Option<PathBuf>,
    /// 0 compiles quickest; 1, 2 and 3 make the same, better code
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    #[arg(overrides_with = "level")]
    level: u8,
    /// Choose the target by this triple
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// Choose the target by this architecture, such as x86-64
    #[arg(long, value_name = "NAME")]
    march: Option<String>,
    /// The processor for functions that name none
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as +popcnt,-bmi
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// Whether the code may be loaded at any address
    #[arg(long, value_name = "MODEL", default_value = "pic")]
    relocation_model: Model,
}

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    Pic,
    Static,
}

pub struct Input {
    pub name: String,
    pub text: String,
}

impl Input {
    /// `-` is standard input.
    pub fn read(path: &Path) -> Outcome<Input> {
        let (name, bytes) = if path == Path::new("-") {
            let mut bytes: Vec<u8> = Vec::new();
            ("<stdin>".to_owned(), std::io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), std::fs::read(path))
        };
        let bytes = bytes.map_err(|error| Failure::input(format!("can't read `{name}`: {error}")))?;
        if let Err(error) = Module::text_of(&bytes) {
            let readable = String::from_utf8_lossy(&bytes[..error.span.start as usize]);
            return Err(ir_errors(&name, &readable, [error]).into());
        }
        Ok(Input { name, text: String::from_utf8(bytes).expect("it was just read as text") })
    }
}

impl Settings {
    pub fn options(&self, input: &Input) -> Options {
        let mut options = Options::default();
        options.level = if self.level == 0 { Level::O0 } else { Level::O2 };
        options.relocation_model = match self.relocation_model {
            Model::Pic => RelocationModel::Pic,
            Model::Static => RelocationModel::Static,
        };
        options.cpu = self.mcpu.clone();
        options.features = self.mattr.join(",");
        options.file_name = Some(input.name.clone());
        options
    }

    pub fn target(&self, input: &Input) -> Outcome<Target> {
        if let Some(name) = &self.target {
            return find_target(name);
        }
        if let Some(triple) = self.mtriple.clone().or(self.march.as_ref().map(|arch| arch.replace('-', "_")))
        {
            let unknown = || Failure::usage(format!("no built-in target takes `{triple}`"), choices());
            return for_triple(&triple).ok_or_else(unknown);
        }
        let located = |error| Failure::from(ir_errors(&input.name, &input.text, [error]));
        let Some((triple, span)) = Header::parse(&input.text).map_err(located)?.triple else {
            // Input that isn't IR at all has a better message.
            Module::parse(&input.text, "").map_err(located)?;
            return Err(Failure::usage(format!("`{}` has no `target triple`", input.name), choices()));
        };
        for_triple(&triple).ok_or_else(|| {
            let message = format!("no built-in target takes `{}`", triple.escape_debug());
            located(llvm_reader::Error { span, message, help: Some(choices()) })
        })
    }
}

fn for_triple(triple: &str) -> Option<Target> {
    Target::built_in().find(|target| target.accepts_triple(triple))
}

/// A path is a description, and anything else the name of a built-in target.
pub fn find_target(name: &Path) -> Outcome<Target> {
    if name.extension().is_some() || name.components().count() > 1 {
        return Ok(Target::load(name)?);
    }
    let unknown = || Failure::usage(format!("there is no built-in target `{}`", name.display()), choices());
    name.to_str().and_then(Target::named).ok_or_else(unknown)
}

fn choices() -> String {
    let names: String = Target::built_in().map(|target| format!("`{}`, ", target.name())).collect();
    format!("give `--target` one of {names}or the path of a `.isel` file")
}
