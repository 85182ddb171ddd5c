//! From text to the data model.

use crate::{Body, Error, GlobalId, Header, Module, Span};

pub(crate) type Scratch<'src> = std::marker::PhantomData<&'src str>;
pub(crate) type Symbols<'src> = std::marker::PhantomData<&'src str>;

fn no_parser() -> Error {
    Error { span: Span::default(), message: "this build has no IR parser".into(), help: None }
}

impl<'src> Header<'src> {
    /// Reads only the opening lines.
    pub fn parse(_source: &'src str) -> Result<Self, Error> {
        Err(no_parser())
    }
}

impl<'src> Module<'src> {
    /// The text of a file, or what to do if it is bitcode or not UTF-8.
    pub fn text_of(bytes: &'src [u8]) -> Result<&'src str, Error> {
        str::from_utf8(bytes).map_err(|_| no_parser())
    }

    /// Reads the top level. `default_layout` is the target's data layout, for a module with none.
    pub fn parse(_source: &'src str, default_layout: &str) -> Result<Self, Error> {
        let types = crate::Types::new(crate::DataLayout::parse(default_layout).map_err(|_| no_parser())?);
        _ = types.intern(crate::Aggregate::Opaque);
        Err(no_parser())
    }

    /// Reads and verifies the body of a defined function.
    pub fn read_body(&self, _function: GlobalId, body: &mut Body<'src>) -> Result<(), Error> {
        body.pool.clear();
        body.scratch = self.symbols;
        Err(no_parser())
    }

    /// From `offset` to the end of its line, for an error about an instruction.
    pub fn span_at(&self, offset: u32) -> Span {
        Span { start: offset, end: offset }
    }
}
