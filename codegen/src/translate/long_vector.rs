//! Single lanes of long vectors. Only the parts that hold the lane are touched, which keeps a run of such
//! instructions linear.

use std::ops::Range;

use llvm_reader as ir;

use super::Translator;
use crate::legalise::{Parts, Val};

/// A vector of up to this many parts is cheap to copy, and is handled whole.
const MOST_COPIED_PARTS: usize = 16;

/// The parts around one lane, seen as a short vector.
pub(crate) struct Window {
    ty: ir::Type,
    parts: Range<usize>,
    lane: u32,
}

impl Translator<'_> {
    pub(super) fn is_long_vector(&self, ty: ir::Type) -> bool {
        ty.is_vector() && self.legaliser.part_count(ty) > MOST_COPIED_PARTS
    }

    /// Gives nothing unless the vector is long, and the index a constant inside it.
    pub(super) fn window_on(&self, vector: ir::Type, index: ir::Value) -> Option<Window> {
        let ir::ValueKind::Int(index @ 0..) = index.kind else { return None };
        (self.is_long_vector(vector) && index < self.legaliser.lane_count(vector).into()).then_some(())?;
        let (index, lanes) = (index as u32, self.legaliser.shape(vector).part.lanes());
        let ty = ir::Type::vector(vector.scalar(), lanes, false);
        let (count, position) = (self.legaliser.part_count(ty), (index / lanes) as usize);
        Some(Window { ty, parts: position * count..(position + 1) * count, lane: index % lanes })
    }

    pub(super) fn extract_through(&mut self, window: Window, vector: ir::Value) -> Val {
        let short = self.some_parts(vector, window.parts, window.ty);
        self.legaliser.lane(&short, window.lane)
    }

    pub(super) fn insert_through(
        &mut self,
        window: Window,
        result: ir::LocalId,
        vector: ir::Value,
        element: ir::Value,
    ) {
        let element = self.get(element);
        let (all, upper) = self.parts_to_edit(vector);
        let parts = Parts::from_slice(&self.tables.parts[all.range()][window.parts.clone()]);
        let short = self.legaliser.insert_at(&Val::new(window.ty, parts, upper), &element, window.lane);
        self.tables.parts[all.range()][window.parts].copy_from_slice(&short.parts);
        self.define(result, all, short.upper);
    }
}
