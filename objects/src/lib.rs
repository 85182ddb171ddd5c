//! Writes, links and lists ELF objects. Internal to `isel`: no stable interface.
//!
//! ```text
//! text --source--> statements --+--> draft --finish--> ELF --link--> an image
//! a compiler's events --sink----+
//! ```
//!
//! Both ways fill the same [`Draft`] through the same encoder, so assembling a compiler's text gives the same file.

mod draft;
mod finish;
pub mod header;
mod labels;
pub mod link;
mod listing;
mod memo;
mod recording;
mod sections;
mod sink;
mod source;

use assembly::{Isa, Span};

pub use self::draft::Draft;
pub use self::finish::{Defined, MemoryImage, Segment};
pub use self::listing::{Contents, Listing, Program};
pub use self::sink::{ObjectSink, Plans};
use self::source::Assembler;

/// The most bytes of code and data in one object, without those that take no room in the file.
pub const MAX_OBJECT_BYTES: u64 = 1 << 30;
const MAX_ERRORS: usize = 100;

/// `span` lies in the input, whether that is assembly or a module that was compiled.
#[derive(Clone, Debug)]
pub struct Error {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Error {
    fn new(span: Span, message: impl Into<String>) -> Error {
        Error { span, message: message.into(), help: None }
    }
}

/// The object for a file of assembly, which must be shorter than 4 GiB. `features` are on at its start.
pub fn assemble(isa: &Isa, features: u128, text: &str) -> Result<Vec<u8>, Vec<Error>> {
    let mut assembler = Assembler::new(isa, features);
    assembler.source(text);
    assembler.into_draft().finish()
}
