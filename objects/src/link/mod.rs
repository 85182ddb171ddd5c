//! A small, static linker: it puts the sections that a program uses into the description's memory map.
//!
//! ```text
//! objects --input--> sections and symbols --live--> those in use --layout--> addresses --relocate--> an image
//! ```

mod archive;
mod elf;
mod fields;
mod image;
mod input;
mod layout;
mod live;
mod map;
mod relocate;
mod symbols;

use assembly::Isa;
use assembly::hardware::Hardware;

pub use self::archive::{Member, members};
pub use self::image::{Format, Image};
use self::input::Inputs;
pub use self::input::Standing;
use self::layout::Layout;
use self::live::Liveness;
use crate::MAX_ERRORS;

#[derive(Clone, Debug)]
pub struct LinkError {
    pub message: String,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl From<String> for LinkError {
    fn from(message: String) -> LinkError {
        LinkError { message, notes: Vec::new(), help: None }
    }
}

impl std::fmt::Display for LinkError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl LinkError {
    fn help(self, help: impl Into<String>) -> LinkError {
        LinkError { help: Some(help.into()), ..self }
    }
}

pub struct Linker<'l> {
    isa: &'l Isa<'l>,
    hardware: &'l Hardware,
    inputs: Inputs,
    /// The symbols that are kept whether anything uses them or not. The program starts at the first.
    roots: Vec<String>,
}

impl<'l> Linker<'l> {
    /// `kept` names symbols that are linked even if nothing uses them.
    pub fn new(
        isa: &'l Isa<'l>,
        hardware: &'l Hardware,
        entry: &str,
        kept: &[String],
    ) -> Result<Self, LinkError> {
        if hardware.memories.is_empty() {
            let name = &isa.description.name;
            return Err(LinkError::from(format!("the target `{name}` has no memory map, so it can't be linked for"))
                .help("add `Memory` records as `docs/toolchain.md` explains, or stop at `-c` and use the system's linker"));
        }
        let roots = [entry.to_owned()].into_iter().chain(kept.iter().cloned()).collect();
        Ok(Linker { isa, hardware, inputs: Inputs::default(), roots })
    }

    /// `name` is what messages call the object.
    pub fn add(&mut self, name: &str, object: &[u8], standing: Standing) -> Result<(), LinkError> {
        self.inputs.add(self.isa, name, object, standing)
    }

    /// The symbols that the program needs and that no object so far defines, in the order in which they were met.
    pub fn missing(&self) -> Vec<String> {
        Liveness::trace(self).missing.into_iter().map(|(name, _)| name.to_owned()).collect()
    }

    pub fn link(&self) -> Result<Image<'_>, Vec<LinkError>> {
        let live = Liveness::trace(self);
        let mut errors = self.inputs.clashes.clone();
        errors.extend(live.errors(&self.inputs));
        let finish = |mut errors: Vec<LinkError>| {
            errors.truncate(MAX_ERRORS);
            errors
        };
        if !errors.is_empty() {
            return Err(finish(errors));
        }
        let layout = Layout::new(self, &live)?;
        let contents = relocate::contents(self, &layout).map_err(finish)?;
        Ok(Image { linker: self, live, layout, contents })
    }
}
