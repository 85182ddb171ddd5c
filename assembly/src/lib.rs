//! Turns one statement of assembly into bits and back, by the encodings of a description. It knows nothing of
//! sections or files, so the checks of a build can use it as well as the assembler. Internal to `isel`: no stable
//! interface.
//!
//! ```text
//! text --syntax--> statement --encoder--> bytes, or bytes with a hole for a symbol
//! a compiler's instruction --recipe--> the same
//! bytes --decode--> operands --print--> text
//!                            --execute--> changes to a processor
//! ```

mod codec;
pub mod decode;
mod encoder;
mod error;
pub mod execute;
pub mod hardware;
mod isa;
mod misfit;
mod print;
pub mod recipe;
pub mod samples;
pub mod set;
pub mod syntax;
mod value;

pub use codec::{Choice, Codec, Slot, VariantId, layout, wrap};
pub use encoder::{Emitter, Encoder};
pub use error::{Error, Span, excerpt};
pub use isa::{Isa, plan};
pub use print::Style;
pub use set::InstructionSet;
pub use value::{Bound, SymbolId, Value};
