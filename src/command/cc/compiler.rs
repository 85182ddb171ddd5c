//! Takes one file from its language to assembly or to an object.

use std::ffi::OsString;
use std::path::Path;

use isel::__private::clang::TO_IR;
use isel::__private::runtime::{self, Runtime};
use isel::__private::tables;
use isel::{Level, Options, RelocationModel, Target};

use super::clang::Clang;
use super::flags::ClangFlags;
use crate::assemble::ASSEMBLY;
use crate::input::Input;
use crate::interrupt;
use crate::report::{Failure, Outcome, Reporter};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Whatever clang turns into IR.
    Source,
    Ir,
    Assembly,
    /// Assembly for the preprocessor.
    MacroAssembly,
    Object,
    Archive,
}

impl Language {
    pub fn of(path: &Path) -> Outcome<Language> {
        Ok(match path.extension().and_then(|extension| extension.to_str()) {
            Some("c" | "i" | "cc" | "cpp" | "cxx" | "bc") => Language::Source,
            Some("ll") => Language::Ir,
            Some("s") => Language::Assembly,
            Some("S" | "sx") => Language::MacroAssembly,
            Some("o" | "obj") => Language::Object,
            Some("a") => Language::Archive,
            _ => {
                let message = format!("the name of `{}` doesn't say what it is", path.display());
                return Err(Failure::usage(
                    message,
                    "end it with `.c`, `.cpp`, `.ll`, `.s`, `.S`, `.o` or `.a`",
                ));
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Preprocessed,
    Ir,
    Assembly,
    Object,
}

pub struct Compiler<'c> {
    pub target: &'c Target,
    pub options: Options,
    pub clang: Clang,
    flags: ClangFlags<'c>,
    /// A target with an operating system uses that system's library instead.
    runtime: Option<Runtime>,
    reporter: &'c Reporter,
}

impl<'c> Compiler<'c> {
    /// `is_bare` says that the description has a memory map.
    pub fn new(
        target: &'c Target,
        mut options: Options,
        clang: Option<&Path>,
        flags: &'c [OsString],
        is_bare: bool,
        reporter: &'c Reporter,
    ) -> Outcome<Self> {
        let (flags, clang) = (ClangFlags(flags), Clang::new(clang, &tables(target).description, is_bare));
        let pic = flags
            .switch(&["-fpic", "-fPIC", "-fpie", "-fPIE"], &["-fno-pic", "-fno-PIC", "-fno-pie", "-fno-PIE"]);
        options.level = if flags.optimises() { Level::O2 } else { Level::O0 };
        options.relocation_model =
            if pic.unwrap_or(!is_bare) { RelocationModel::Pic } else { RelocationModel::Static };
        options.function_sections =
            flags.switch(&["-ffunction-sections"], &["-fno-function-sections"]).unwrap_or(is_bare);
        options.data_sections =
            flags.switch(&["-fdata-sections"], &["-fno-data-sections"]).unwrap_or(is_bare);
        let runtime = is_bare.then(|| interrupt::scratch_folder().and_then(Runtime::unpack)).transpose();
        Ok(Compiler {
            target,
            options,
            clang,
            flags,
            runtime: runtime
                .map_err(|error| Failure::input(format!("can't make a temporary folder: {error}")))?,
            reporter,
        })
    }

    /// `result` is the file that a list of dependencies is for, and lies beside.
    pub fn translate(&self, path: &Path, product: Product, result: &Path) -> Outcome<Vec<u8>> {
        let from_clang = |action: &[&str], remark: &str| {
            let text = self.clang.run(&self.clang_flags(action, result), path)?;
            Ok::<_, Failure>(Input { name: format!("{}{remark}", path.display()), text })
        };
        match (Language::of(path)?, product) {
            (Language::Source | Language::MacroAssembly, Product::Preprocessed) => {
                Ok(from_clang(&["-E"], "")?.text.into())
            }
            (Language::Source, Product::Ir) => Ok(from_clang(&TO_IR, "")?.text.into()),
            (Language::Source, _) => {
                self.compile(from_clang(&TO_IR, ", as IR")?, product, self.options.clone())
            }
            (Language::Ir, Product::Assembly | Product::Object) => {
                self.compile(Input::read(path)?, product, self.options.clone())
            }
            (Language::Assembly, Product::Object) => self.assemble(Input::read_as(path, &ASSEMBLY)?),
            (Language::MacroAssembly, Product::Object) => {
                self.assemble(from_clang(&["-E", "-P"], ", preprocessed")?)
            }
            _ => Err(Failure::usage(
                format!("`{}` is past that stage already", path.display()),
                "leave it out",
            )),
        }
    }

    fn clang_flags(&self, action: &[&str], result: &Path) -> Vec<OsString> {
        // The library's headers are gone when the command ends, so a list of dependencies mustn't name them.
        let lasting = |flag: &OsString| match flag.to_str().filter(|_| self.runtime.is_some()) {
            Some("-M") => "-MM".into(),
            Some("-MD") => "-MMD".into(),
            _ => flag.clone(),
        };
        let headers =
            self.runtime.iter().filter(|_| !self.flags.has("-nostdinc")).flat_map(Runtime::header_flags);
        let mut flags = Vec::from_iter(
            action.iter().map(OsString::from).chain(self.flags.0.iter().map(lasting)).chain(headers),
        );
        flags.push("-Qunused-arguments".into());
        if self.flags.has("-MD") || self.flags.has("-MMD") {
            let is_given =
                |name: &str| self.flags.0.iter().any(|it| it.as_encoded_bytes().starts_with(name.as_bytes()));
            flags.extend(
                (!is_given("-MF"))
                    .then(|| ["-MF".into(), result.with_extension("d").into()])
                    .into_iter()
                    .flatten(),
            );
            flags.extend(
                (!is_given("-MT") && !is_given("-MQ"))
                    .then(|| ["-MQ".into(), result.into()])
                    .into_iter()
                    .flatten(),
            );
        }
        flags
    }

    /// The object for a file of the runtime library.
    pub fn runtime_object(&self, file: &str) -> Outcome<Vec<u8>> {
        let runtime = self.runtime.as_ref().expect("only a target with a memory map is linked for");
        let flags =
            TO_IR.into_iter().chain(runtime::FLAGS).chain(self.flags.for_runtime()).map(OsString::from);
        let flags = flags.chain(runtime::renaming_flags(&tables(self.target).description));
        let text =
            self.clang.run(&Vec::from_iter(flags.chain(runtime.header_flags())), &runtime.path(file))?;
        let mut options = self.options.clone();
        (options.level, options.function_sections, options.data_sections) = (Level::O2, true, true);
        self.compile(Input { name: format!("the runtime's {file}, as IR"), text }, Product::Object, options)
    }

    fn compile(
        &self,
        Input { name, text }: Input,
        product: Product,
        mut options: Options,
    ) -> Outcome<Vec<u8>> {
        options.file_name = Some(name);
        let (bytes, warnings) = match product {
            Product::Object => {
                isel::compile_object(&text, self.target, &options).map(|it| (it.bytes, it.warnings))
            }
            _ => isel::compile_with_warnings(&text, self.target, &options)
                .map(|it| (it.assembly.into(), it.warnings)),
        }?;
        self.reporter.warn(warnings.as_ref()).map(|()| bytes)
    }

    pub fn assemble(&self, Input { name, text }: Input) -> Outcome<Vec<u8>> {
        let mut options = self.options.clone();
        options.file_name = Some(name);
        Ok(isel::assemble(&text, self.target, &options)?)
    }
}
