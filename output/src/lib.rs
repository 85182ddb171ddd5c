//! The last stage of a back end. A [`Sink`] takes sections, symbols, instructions and data as typed events, and
//! [`gnu::Text`] is the sink that writes them as assembly. This crate knows a target's description, but no IR.
//! Internal to `isel`: no stable interface.

pub mod dwarf;
pub mod gnu;
mod operand;
mod section;
mod sink;
mod symbol;

pub use operand::{Argument, Fragment, Operand, Operands};
pub use section::{Group, Link, Section, SectionFlags, SectionKind};
pub use sink::{Encoding, FrameEvent, Sink, SourceLine, Value};
pub use symbol::{Attribute, Label, Name, Symbol, SymbolType};
