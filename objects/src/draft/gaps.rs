//! The parts of a section whose sizes depend on addresses.

use std::ops::Index;

use assembly::recipe::BranchKey;
use assembly::set::ModifierId;
use assembly::{Choice, Span, SymbolId, Value};
use rustc_hash::FxHashMap;

dag_core::id! {
    GapFormId(u32);
}

/// There is one for nearly every branch, so it holds only what sets it apart from others of its form.
#[derive(Clone, Copy)]
pub struct Gap {
    /// The number of fixed bytes before it.
    pub offset: u32,
    pub site: Span,
    pub form: GapFormId,
    /// The one that its value adds.
    pub symbol: Option<SymbolId>,
}

pub enum GapKind<'i> {
    Align(Alignment),
    Origin {
        fill: u8,
    },
    /// Its encodings, which reach ever further.
    Branch(Box<[Choice<'i>]>),
    Leb128 {
        is_signed: bool,
    },
    /// So many of these bytes are repeated.
    Fill([u8; 8], u8),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Alignment {
    pub log2: u8,
    pub fill: Option<u8>,
    pub most: Option<u32>,
}

/// What many gaps have in common.
#[derive(Default)]
pub struct GapForms<'i> {
    /// Each with a value that lacks the gap's own symbol.
    pub(super) all: Vec<(GapKind<'i>, Value)>,
    /// The forms that are shared. A compiler's branches have few, and so have its alignments.
    branches: FxHashMap<(BranchKey, Option<ModifierId>, i64), GapFormId>,
    alignments: FxHashMap<Alignment, GapFormId>,
}

impl<'i> GapForms<'i> {
    pub fn add(&mut self, kind: GapKind<'i>, value: Value) -> GapFormId {
        self.all.push((kind, Value { plus: None, ..value }));
        GapFormId::new(self.all.len() - 1)
    }

    #[inline]
    pub fn known_branch(&self, key: BranchKey, target: Value) -> Option<GapFormId> {
        self.branches.get(&(key, target.modifier, target.addend)).copied().filter(|_| target.minus.is_none())
    }

    pub fn add_branch(&mut self, key: BranchKey, choices: &[Choice<'i>], target: Value) -> GapFormId {
        let form = self.add(GapKind::Branch(choices.into()), target);
        if target.minus.is_none() {
            self.branches.insert((key, target.modifier, target.addend), form);
        }
        form
    }

    pub fn of_alignment(&mut self, alignment: Alignment) -> GapFormId {
        self.alignments.get(&alignment).copied().unwrap_or_else(|| {
            let form = self.add(GapKind::Align(alignment), Value::default());
            *self.alignments.entry(alignment).or_insert(form)
        })
    }

    /// The target of a branch, the offset of an origin, a number or a count.
    #[inline]
    pub fn value(&self, gap: &Gap) -> Value {
        Value { plus: gap.symbol, ..self.all[gap.form.index()].1 }
    }
}

impl<'i> Index<&Gap> for GapForms<'i> {
    type Output = GapKind<'i>;

    #[inline]
    fn index(&self, gap: &Gap) -> &GapKind<'i> {
        &self.all[gap.form.index()].0
    }
}
