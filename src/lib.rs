//! Describe a processor in one `.isel` file, and get a checked, fast back end for LLVM IR.
//!
//! A [`Target`] is built in, read from a file, or compiled into your program by [`include_target!`].
//! [`compile`] turns the text of a module into assembly for it. A front end that has no LLVM IR uses [`build`], and
//! with the cargo feature `jit`, the module of that name runs what it builds.
//!
//! ```
//! let ir = "define i32 @next(i32 %x) {\n  %y = add i32 %x, 1\n  ret i32 %y\n}";
//! let mips = isel::Target::named("mips").expect("it is built in");
//! let assembly = isel::compile(ir, &mips, &isel::Options::default())?;
//! assert!(assembly.contains("addiu"));
//! # Ok::<(), isel::Diagnostics>(())
//! ```

#![warn(missing_docs)]

pub mod build;
mod compile;
pub mod dag;
mod diagnostics;
#[cfg(feature = "objects")]
mod image;
#[cfg(all(feature = "jit", target_os = "linux", target_env = "gnu"))]
pub mod jit;
mod macros;
pub mod metadata;
#[cfg(feature = "objects")]
mod object;
mod options;
mod target;

pub use compile::{Compiled, compile, compile_with_warnings};
pub use diagnostics::Diagnostics;
#[cfg(feature = "objects")]
pub use object::{Object, assemble, compile_object};
pub use options::{CodeModel, FloatAbi, FramePointer, Level, Options, RelocationModel};
pub use target::Target;

/// What the macros' output and the command need. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use dag_core::expr::HookFn;
    pub use isel_macros::{include_target, target_in_place};

    pub use crate::compile::{
        check_options, codegen_options, compile_observed, compile_whole_graphs, read_module,
    };
    pub use crate::diagnostics::{diagnostics, ir_errors, ir_warnings};
    #[cfg(feature = "objects")]
    pub use crate::image::{clang, runtime};
    #[cfg(all(feature = "jit", target_os = "linux", target_env = "gnu"))]
    pub use crate::jit::{
        host::Host,
        loaded::{Loaded, Loader},
        system::{find_symbol, open_perf_map},
    };
    #[cfg(all(feature = "objects", feature = "r600"))]
    pub use crate::object::kernels::listing_error;
    #[cfg(feature = "objects")]
    pub use crate::object::{compile_object_observed, features, hardware, instruction_set};
    pub use crate::target::{from_bytes as target, from_tables, source_files, tables};
}
