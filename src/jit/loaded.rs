//! Compiles a module into pages of its own.

use std::fmt::Write;
use std::ops::Range;

use codegen::Session;
use llvm_reader as ir;
use objects::{Draft, MemoryImage, ObjectSink, Segment};
use rustc_hash::FxHashMap;

use super::host::Host;
use super::system::{self, Reserve, Sealed};
use crate::compile::codegen_options;
use crate::diagnostics::unlocated;
use crate::object::located;
use crate::target::tables;
use crate::{Diagnostics, Options};

/// The code and the data of a module, which are freed with it.
pub struct Loaded {
    _pages: Sealed,
    symbols: FxHashMap<Box<str>, Symbol>,
    /// The addresses of the sections, by name.
    pub sections: Vec<(Vec<u8>, Range<usize>)>,
    /// The first values of its thread-local variables.
    pub thread_template: Range<usize>,
    /// What the address of the template, and so of each copy, is a multiple of.
    pub align: usize,
    pub warnings: Vec<ir::Error>,
}

struct Symbol {
    place: Range<usize>,
    is_function: bool,
}

/// Compiles modules into memory, and keeps what one leaves for the next.
pub struct Loader {
    host: &'static Host,
    options: codegen::Options,
    session: Session<'static>,
    reserve: Reserve,
}

impl Loader {
    pub fn new(host: &'static Host, options: &Options) -> Result<Loader, Diagnostics> {
        let options = codegen::Options { pic: true, in_memory: true, ..codegen_options(options) };
        let session = Session::new(tables(host.target));
        let reserve =
            Reserve::new().map_err(|error| unlocated(format!("can't get memory for code: {error}")))?;
        Ok(Loader { host, options, session, reserve })
    }

    /// Works out now what all modules from the builder will need.
    pub fn prepare(&mut self) {
        self.session.prepare(&ir::Module::empty(self.host.target.natural_layout().clone()), &self.options);
    }

    /// `find` is asked for an import before the process's libraries are.
    pub fn load(
        &mut self,
        module: &ir::Module,
        find: &mut dyn FnMut(&str) -> Option<usize>,
    ) -> Result<Loaded, Vec<ir::Error>> {
        let Loader { host, options, session, reserve } = self;
        let (mut draft, start) = (None, |features| ObjectSink::new(&host.plans, features));
        let warnings = session
            .compile(module, options, None, start, |part| Draft::join(&mut draft, part.into_draft()))?;
        let draft = draft.expect("a module has at least one part");
        let in_module = |errors: Vec<objects::Error>| Vec::from_iter(errors.into_iter().map(located));
        let image = draft.into_memory_image(system::page_bytes()).map_err(in_module)?;

        let without_memory = |error| {
            let message = format!("can't get memory for the module: {error}");
            vec![ir::Error { span: Default::default(), message, help: None }]
        };
        let mut pages = reserve.take(image.size(), image.align).map_err(without_memory)?;
        let start = pages.bytes().as_mut_ptr().expose_provenance();
        image
            .write(pages.bytes(), |name| find(name).or_else(|| system::find_symbol(name)))
            .map_err(in_module)?;
        let constants = image.segment(Segment::Constants).start..image.segment(Segment::ThreadTemplate).end;
        let sealed =
            pages.seal(image.segment(Segment::Code), constants, image.frames()).map_err(without_memory)?;
        Ok(Loaded::describe(sealed, &image, start, warnings))
    }
}

impl Loaded {
    fn describe(pages: Sealed, image: &MemoryImage, start: usize, warnings: Vec<ir::Error>) -> Loaded {
        let placed =
            |offsets: Range<usize>| start.wrapping_add(offsets.start)..start.wrapping_add(offsets.end);
        let symbol = |it: objects::Defined| {
            let place = placed(it.offset..it.offset.wrapping_add(it.size));
            (it.name.into(), Symbol { place, is_function: it.is_function })
        };
        Loaded {
            _pages: pages,
            symbols: image.definitions().map(symbol).collect(),
            sections: image.sections().map(|(name, offsets)| (name.to_vec(), placed(offsets))).collect(),
            thread_template: placed(image.segment(Segment::ThreadTemplate)),
            align: image.align,
            warnings,
        }
    }

    pub fn address(&self, name: &str) -> Option<usize> {
        self.symbols.get(name).map(|symbol| symbol.place.start)
    }

    /// A line for each function, with its address and its size in hexadecimal, and its name.
    pub fn perf_map(&self) -> String {
        let mut functions = Vec::from_iter(self.symbols.iter().filter(|(_, symbol)| symbol.is_function));
        functions.sort_unstable_by_key(|&(name, symbol)| (symbol.place.start, name));
        let mut lines = String::new();
        for (name, Symbol { place, .. }) in functions {
            _ = writeln!(lines, "{:x} {:x} {}", place.start, place.len(), name.replace('\n', " "));
        }
        lines
    }
}
