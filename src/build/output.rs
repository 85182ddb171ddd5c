//! What a module is compiled to.

use llvm_reader as ir;

use super::misuse::report;
use super::{Linkage, Module};
use crate::compile::{check_options, codegen_options, generate, read_module};
use crate::diagnostics::ir_errors;
use crate::target::tables;
use crate::{Diagnostics, Options};

impl Module {
    /// Compiles the module to assembly for GNU as. An error of the target's points into the module's printed IR.
    pub fn to_assembly(&self, options: &Options) -> Result<String, Diagnostics> {
        self.compile(options, self.has_source_lines(), |module| {
            Ok(generate(module, tables(&self.target), &codegen_options(options), None)?.0)
        })
    }

    /// Compiles the module to a relocatable ELF file. The target's description must have encodings.
    #[cfg(feature = "objects")]
    pub fn to_object(&self, options: &Options) -> Result<Vec<u8>, Diagnostics> {
        if tables(&self.target).description.finisher.is_some() {
            self.check_complete()?;
            return Ok(crate::compile_object(&self.to_string(), &self.target, options)?.bytes);
        }
        let mut set = crate::object::instruction_set(&self.target)?;
        self.compile(options, self.has_source_lines(), |module| {
            Ok(crate::object::write(module, &self.target, &mut set, options, None)?.0)
        })
    }

    /// Compiles the module, and links it into an ELF executable for a processor that has no operating system.
    ///
    /// The description must have a memory map and start-up code, and the module must export `main`. The runtime
    /// library is in C, so this runs clang, as `isel cc` does. For any other target, give an object to the system's
    /// linker.
    #[cfg(feature = "objects")]
    pub fn to_image(&self, options: &Options) -> Result<Vec<u8>, Diagnostics> {
        crate::image::link(&self.target, options, |options| self.to_object(options))
    }

    pub(super) fn has_source_lines(&self) -> bool {
        self.symbols.iter().any(|symbol| !symbol.lines.is_empty())
    }

    /// Metadata exists only as text, and an error needs text to point into. For either, the printed IR is compiled.
    pub(crate) fn compile<T>(
        &self,
        options: &Options,
        needs_metadata: bool,
        mut run: impl FnMut(&ir::Module) -> Result<T, Vec<ir::Error>>,
    ) -> Result<T, Diagnostics> {
        check_options(&self.target, options)?;
        self.check_complete()?;
        if !needs_metadata && let Ok(output) = run(&self.ir) {
            return Ok(output);
        }
        let text = self.to_string();
        let output = run(&read_module(&text, &self.target, options)?);
        debug_assert!(needs_metadata || output.is_err(), "a module fails, but its text compiles");
        output.map_err(|errors| ir_errors(options.file_name.as_deref().unwrap_or("<module>"), &text, errors))
    }

    fn check_complete(&self) -> Result<(), Diagnostics> {
        let mut all = self.ir.globals.iter().zip(&self.symbols);
        all.find(|(global, symbol)| symbol.linkage != Linkage::Import && global.is_declaration()).map_or(
            Ok(()),
            |(global, symbol)| {
                Err(report(format!("`{}` is neither defined nor imported", global.name), symbol.declared_at))
            },
        )
    }
}

/// What the JIT needs to know of a module.
#[cfg(feature = "jit")]
impl Module {
    pub(crate) fn target(&self) -> &crate::Target {
        &self.target
    }

    /// The names with this linkage, and what each stands for.
    pub(crate) fn names(&self, linkage: Linkage) -> impl Iterator<Item = (&str, &super::SymbolKind)> {
        let all = self.ir.globals.iter().zip(&self.symbols);
        all.filter(move |(_, symbol)| symbol.linkage == linkage)
            .map(|(global, symbol)| (&*global.name, &symbol.kind))
    }
}
