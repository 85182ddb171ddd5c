//! A module to compile, and the target and options to compile it with.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use isel::__private::ir_errors;
use isel::{Level, Options, RelocationModel, Target};
use llvm_reader::limits::MAX_SOURCE_BYTES;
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

/// A kind of text that a command reads.
pub struct Format {
    /// Such as "IR".
    pub name: &'static str,
    pub extension: &'static str,
    pub most_bytes: usize,
    /// Explains bytes of which only so many are UTF-8.
    pub not_text: fn(&[u8], usize) -> llvm_reader::Error,
}

const MODULE: Format =
    Format { name: "IR", extension: "ll", most_bytes: MAX_SOURCE_BYTES, not_text: llvm_reader::not_text };

impl Input {
    /// A module. `-` is standard input.
    pub fn read(path: &Path) -> Outcome<Input> {
        Input::read_as(path, &MODULE)
    }

    pub fn read_as(path: &Path, format: &Format) -> Outcome<Input> {
        let (name, bytes) = if path == Path::new("-") {
            ("<stdin>".to_owned(), read_limited(io::stdin(), 0, format))
        } else {
            let read = |file: File| read_limited(&file, file.metadata()?.len(), format);
            (path.display().to_string(), File::open(path).and_then(read))
        };
        let bytes = bytes.map_err(|error| {
            let advice = match path.is_dir() {
                true => format!("it is a folder: name one `.{}` file", format.extension),
                false => error.to_string(),
            };
            Failure::input(format!("can't read `{name}`: {advice}"))
        })?;
        if bytes.is_empty() {
            return Err(Failure::input(format!(
                "`{name}` is empty: check the command that was to write the {}",
                format.name
            )));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Input { name, text }),
            Err(error) => {
                let (bytes, readable) = (error.as_bytes(), error.utf8_error().valid_up_to());
                let error = (format.not_text)(bytes, readable);
                Err(ir_errors(&name, &String::from_utf8_lossy(&bytes[..error.span.end as usize]), [error])
                    .into())
            }
        }
    }
}

/// `length` is what a file claims to hold. A pipe or a device may never end.
fn read_limited(source: impl Read, length: u64, format: &Format) -> io::Result<Vec<u8>> {
    let limit = format.most_bytes as u64;
    let too_long = || io::Error::other(format!("it is over the limit of {limit} bytes"));
    if length > limit {
        return Err(too_long());
    }
    let mut source = io::BufReader::new(source.take(limit + 1));
    if source.fill_buf()?.first() == Some(&0) {
        return Err(io::Error::other(format!(
            "it starts with a zero byte, so it is no {} text",
            format.name
        )));
    }
    let mut bytes: Vec<u8> = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    if source.read_to_end(&mut bytes)? <= format.most_bytes { Ok(bytes) } else { Err(too_long()) }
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
            let help = format!(
                "make the IR for a system with ELF, as with `clang --target=ARCH-linux-gnu`, or {}",
                choices()
            );
            located(llvm_reader::Error { span, message, help: Some(help) })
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
