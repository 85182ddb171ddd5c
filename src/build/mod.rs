//! Build a module from Rust, for a front end that has no LLVM IR.
//!
//! A [`Module`] declares functions and data, and a [`FunctionBuilder`] defines each function. The module then gives
//! assembly, an object or a linked image, or runs in the JIT. It displays as LLVM IR.
//!
//! ```
//! use isel::build::{Binary, Linkage, Module, Signature, Type};
//!
//! let mut module = Module::new(&isel::Target::named("mips").expect("it is built in"));
//! let signature = Signature::new(&[Type::I32], Some(Type::I32));
//! let next = module.declare_function("next", &signature, Linkage::Export)?;
//!
//! let mut builder = module.define_function(next)?;
//! let x = builder.param(builder.entry(), 0);
//! let one = builder.int(Type::I32, 1);
//! let sum = builder.binary(Binary::Add, x, one);
//! builder.ret(Some(sum));
//! builder.finish()?;
//!
//! assert!(module.to_string().contains("add i32"));
//! assert!(module.to_assembly(&isel::Options::default())?.contains("addiu"));
//! # Ok::<(), isel::Diagnostics>(())
//! ```
//!
//! The code is compiled as it is written: nothing is inlined, and memory is not promoted to registers.

mod calls;
mod control;
mod conversions;
mod data;
mod draft;
mod finish;
mod function;
mod memory;
mod misuse;
mod module;
mod operations;
mod output;
mod print;
mod signature;
mod truth;
mod ty;
mod variables;

pub use self::data::{Datum, Mutability};
pub use self::function::{Block, FunctionBuilder, Value, Variable};
pub use self::memory::Access;
#[cfg(feature = "jit")]
pub(crate) use self::module::SymbolKind;
pub use self::module::{DataId, FunctionId, Linkage, Module};
pub use self::operations::{Binary, Checked, Comparison, Unary};
pub use self::signature::Signature;
pub use self::ty::Type;
