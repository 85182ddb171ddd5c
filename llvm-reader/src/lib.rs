//! Reads LLVM IR text. Internal to `isel`: no stable interface.
//!
//! [`Module::parse`] makes one quick pass over the top level and only notes where function bodies
//! and metadata nodes lie. [`Module::read_body`] then reads and verifies one body, from any thread.
//!
//! What comes out is valid IR: names are defined, types agree, definitions dominate their uses and
//! phis match their predecessors. Intrinsics are ordinary functions here, so whoever gives one a
//! meaning has to check its signature.

mod cursor;
mod eight_bytes;
mod error;
mod ir;
pub mod limits;
mod metadata;
mod parse;
mod verify;

pub use error::{Error, Span};
pub use ir::{attributes::*, body::*, instruction::*, module::*, pool::*, type_table::*, types::*, value::*};
pub use ir::{
    edit::Insertion,
    item::Item,
    layout::{Align, DataLayout},
};
pub use metadata::{Location, ModuleFlag, PcSection};
pub use parse::not_text;
