//! The flags that choose a target, and the options to compile with.

use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, ValueEnum};
use isel::__private::{check_options, ir_errors, tables};
use isel::{CodeModel, FloatAbi, FramePointer, Level, Options, RelocationModel, Target};
use llvm_reader::{Header, Module};

use crate::input::Input;
use crate::report::{Failure, Outcome, Reporter};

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
    /// How far apart code and data may lie [default: the module's own]
    #[arg(long, value_name = "MODEL")]
    code_model: Option<Reach>,
    /// Which functions keep a frame pointer, of those that don't say
    #[arg(long, value_name = "WHICH", default_value = "none")]
    frame_pointer: Framed,
    /// Refuse the module unless the target passes floats like this
    #[arg(long, value_name = "ABI", default_value = "default")]
    float_abi: Floats,
    /// Refuse the module unless the target follows this ABI, such as lp64d
    #[arg(long, value_name = "NAME")]
    target_abi: Option<String>,
    /// Give each function a section of its own, which a linker can drop
    #[arg(long, value_name = "BOOL", action = ArgAction::Append, value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    function_sections: Vec<bool>,
    /// Give each variable a section of its own
    #[arg(long, value_name = "BOOL", action = ArgAction::Append, value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    data_sections: Vec<bool>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Reach {
    Tiny,
    Small,
    Kernel,
    Medium,
    Large,
}

#[derive(Clone, Copy, ValueEnum)]
enum Framed {
    None,
    Reserved,
    #[value(alias = "non-leaf-no-reserve")]
    NonLeaf,
    All,
}

#[derive(Clone, Copy, ValueEnum)]
enum Floats {
    Default,
    Soft,
    Hard,
}

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    Pic,
    Static,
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
        options.triple = self.mtriple.clone();
        options.function_sections = self.function_sections.last() == Some(&true);
        options.data_sections = self.data_sections.last() == Some(&true);
        options.code_model = self.code_model.map(|model| match model {
            Reach::Tiny => CodeModel::Tiny,
            Reach::Small => CodeModel::Small,
            Reach::Kernel => CodeModel::Kernel,
            Reach::Medium => CodeModel::Medium,
            Reach::Large => CodeModel::Large,
        });
        options.frame_pointer = match self.frame_pointer {
            Framed::None => FramePointer::None,
            Framed::Reserved => FramePointer::Reserved,
            Framed::NonLeaf => FramePointer::NonLeaf,
            Framed::All => FramePointer::All,
        };
        options.float_abi = match self.float_abi {
            Floats::Default => None,
            Floats::Soft => Some(FloatAbi::Soft),
            Floats::Hard => Some(FloatAbi::Hard),
        };
        options.abi = self.target_abi.clone();
        options
    }

    /// Refuses flags that don't suit it, and shows the warnings of a description.
    pub fn target(&self, input: &Input, reporter: &Reporter) -> Outcome<Target> {
        let target = self.chosen_target(input)?;
        reporter.warn(target.warnings())?;
        check_options(&target, &self.options(input)).map_err(Failure::Usage)?;
        match self.march.as_ref().filter(|name| !is_for_architecture(&target, &name.replace('-', "_"))) {
            Some(name) => Err(Failure::usage(
                format!("the target `{}` is not for the architecture `{name}`", target.name()),
                "leave out `--march`",
            )),
            None => Ok(target),
        }
    }

    fn chosen_target(&self, input: &Input) -> Outcome<Target> {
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
            let help = format!(
                "make the IR for a system with ELF, as with `clang --target=ARCH-linux-gnu`, or {}",
                choices()
            );
            located(llvm_reader::Error { span, message, help: Some(help) })
        })
    }
}

fn is_for_architecture(target: &Target, name: &str) -> bool {
    let triples = &tables(target).description.triples;
    let mut architectures = triples.iter().filter_map(|pattern| pattern.split('-').next());
    triples.is_empty() || architectures.any(|pattern| codegen::matches_triple(pattern, name))
}

fn for_triple(triple: &str) -> Option<Target> {
    Target::for_triple(triple)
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
