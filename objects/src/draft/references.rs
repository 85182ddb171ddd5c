//! The fixed bytes of a section that are still zero, and are to hold values.

use std::hash::BuildHasher;

use assembly::set::FixupId;
use assembly::{Slot, Span, SymbolId, Value};
use rustc_hash::FxBuildHasher;

use super::Place;

/// How many forms are at hand to be shared. The code of a compiler has fewer that it uses often.
const RECENT: usize = 64;

dag_core::id! {
    ReferenceFormId(u32);
}

/// There are very many, so it holds only what sets it apart from others of its form.
#[derive(Clone, Copy)]
pub struct Reference {
    pub place: Place,
    pub site: Span,
    pub form: ReferenceFormId,
    /// The one that its value adds.
    pub symbol: Option<SymbolId>,
}

#[derive(Clone, Copy)]
pub enum User<'i> {
    Data(u8),
    /// The instruction that starts at the place.
    Instruction(Slot<'i>),
    /// A relocation that a directive asks for, here or at a symbol. It changes no bytes.
    Directive(FixupId, Option<SymbolId>),
}

/// What many references have in common.
pub struct ReferenceForms<'i> {
    /// Each with a value that lacks the reference's own symbol.
    pub(super) all: Vec<(User<'i>, Value)>,
    /// For each hash, the position of the last form that had it.
    recent: [u32; RECENT],
}

impl User<'_> {
    /// It is the same only for users that are alike.
    #[inline]
    fn identity(self) -> (usize, u64) {
        let number = |fixup: Option<FixupId>| fixup.map_or(0, |it| u64::from(it.0) + 1);
        match self {
            User::Instruction(slot) => (std::ptr::from_ref(slot.field).addr(), number(slot.fixup)),
            User::Data(size) => (size.into(), 0),
            User::Directive(fixup, place) => {
                (place.map_or(0, |it| it.index() + 1), number(Some(fixup)) << 32)
            }
        }
    }
}

impl Default for ReferenceForms<'_> {
    fn default() -> Self {
        ReferenceForms { all: Vec::new(), recent: [0; RECENT] }
    }
}

impl<'i> ReferenceForms<'i> {
    #[inline(always)]
    pub fn find_or_add(&mut self, user: User<'i>, value: Value) -> ReferenceFormId {
        let (identity, rest) = (user.identity(), Value { plus: None, ..value });
        let recent = &mut self.recent[FxBuildHasher.hash_one((identity, rest.addend)) as usize % RECENT];
        if !self
            .all
            .get(*recent as usize)
            .is_some_and(|known| known.0.identity() == identity && known.1 == rest)
        {
            *recent = self.all.len() as u32;
            self.all.push((user, rest));
        }
        ReferenceFormId(*recent)
    }

    #[inline]
    pub fn user_and_value(&self, reference: &Reference) -> (User<'i>, Value) {
        let (user, rest) = self.all[reference.form.index()];
        (user, Value { plus: reference.symbol, ..rest })
    }
}
