//! An object whose addresses aren't known yet.

mod chunks;
mod emit;
mod gaps;
mod join;
mod names;
mod references;
mod section;
mod symbols;

use assembly::set::Dialect;
use assembly::{Isa, Span, SymbolId, Value, syntax};
use rustc_hash::FxHashMap;

pub use self::chunks::Chunks;
pub use self::emit::{leb128, too_large};
pub use self::gaps::*;
pub use self::references::*;
pub use self::section::*;
pub use self::symbols::*;
use crate::{Error, MAX_ERRORS, MAX_OBJECT_BYTES};

pub struct Draft<'i> {
    pub(crate) isa: &'i Isa<'i>,
    pub(crate) sections: Vec<Section>,
    section_ids: FxHashMap<SectionKey, SectionId>,
    pub(crate) symbols: Symbols,
    pub(crate) gap_forms: GapForms<'i>,
    pub(crate) reference_forms: ReferenceForms<'i>,
    current: Option<SectionId>,
    previous: Option<SectionId>,
    /// What `.pushsection` has saved of those two.
    saved_sections: Vec<[Option<SectionId>; 2]>,
    pub(crate) source_name: Option<String>,
    /// The files of the line table by number, each with its path and its statement.
    pub(crate) source_files: Vec<(u32, Vec<u8>, Span)>,
    pub(crate) dialect: Dialect,
    /// On a target that aligns data: the labels that would move with it, and whether `.align 0` has turned that off.
    last_labels: Vec<SymbolId>,
    packs_data: bool,
    /// The bytes that repeated data has added, which the length of the input doesn't bound.
    filled: u64,
    /// The place in the input that what comes next stems from.
    pub(crate) site: Span,
    pub(crate) errors: Vec<Error>,
}

impl<'i> Draft<'i> {
    pub(crate) fn new(isa: &'i Isa<'i>) -> Self {
        Draft {
            isa,
            sections: Vec::new(),
            section_ids: FxHashMap::default(),
            symbols: Symbols::default(),
            gap_forms: GapForms::default(),
            reference_forms: ReferenceForms::default(),
            current: None,
            previous: None,
            saved_sections: Vec::new(),
            source_name: None,
            source_files: Vec::new(),
            dialect: Dialect::Usual,
            last_labels: Vec::new(),
            packs_data: false,
            filled: 0,
            site: Span::default(),
            errors: Vec::new(),
        }
    }

    #[cold]
    pub(crate) fn report(&mut self, error: Error) {
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
    }

    /// Reports a failure at the current site.
    #[inline]
    pub(crate) fn check(&mut self, outcome: Result<(), String>) {
        if let Err(message) = outcome {
            self.report(Error::new(self.site, message));
        }
    }

    /// Finds a section, or adds it.
    pub(crate) fn section_id(
        &mut self,
        stated: &syntax::Section,
        link: Option<SymbolId>,
    ) -> Result<SectionId, String> {
        let wanted = Header::new(stated, link);
        if let Some(&id) = self.section_ids.get(&wanted.key) {
            return self.sections[id.index()].header.check_agrees(&wanted).map(|()| id);
        }
        let id = SectionId::new(self.sections.len());
        self.section_ids.insert(wanted.key.clone(), id);
        self.sections.push(Section::new(wanted, self.site));
        Ok(id)
    }

    pub(crate) fn enter(&mut self, section: SectionId) {
        self.previous = self.current.replace(section);
        self.packs_data = false;
        self.last_labels.clear();
    }

    /// Code and data that come before any directive for a section go to `.text`.
    #[inline]
    fn current_id(&mut self) -> SectionId {
        self.current.unwrap_or_else(|| self.enter_text())
    }

    #[cold]
    fn enter_text(&mut self) -> SectionId {
        let text = syntax::Section::named(b".text");
        let id = self.section_id(&text, None).expect("it states nothing that could disagree");
        *self.current.insert(id)
    }

    #[inline]
    pub(crate) fn section(&mut self) -> &mut Section {
        let id = self.current_id();
        &mut self.sections[id.index()]
    }

    /// The place of the value's symbol, if that is a label in this section that is bound here.
    #[inline]
    pub(crate) fn local_place(&self, section: SectionId, value: Value) -> Option<Place> {
        let symbol = &self.symbols[value.plus.filter(|_| value.minus.is_none())?];
        match symbol.definition {
            Definition::At(own, place) if own == section && symbol.is_plainly_local() => Some(place),
            _ => None,
        }
    }

    /// The current place, if a section has been entered.
    pub(crate) fn position(&self) -> Option<(SectionId, Place)> {
        self.current.map(|id| (id, self.sections[id.index()].end()))
    }
}

pub fn over_limit() -> String {
    format!("an object may hold {MAX_OBJECT_BYTES} bytes of code and data at most")
}
