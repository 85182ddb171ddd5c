//! Strength reduction. It edits the IR of a function's innermost loops before that is translated.
//!
//! An address that moves by the same amount in each trip is rewritten in the form that costs the target least: as an
//! index where its addresses can apply one, and otherwise as a pointer of its own. A counter that is then left with
//! nothing to do but end the loop hands that job to another, and becomes dead code.
//!
//! `loops` finds the loops, `affine` what moves steadily in one, `plan` decides, and `rewrite` edits.

mod affine;
mod loops;
mod plan;
mod rewrite;

use dag_core::Target;
use llvm_reader::{Body, Insertion, Module};

use self::affine::Analysis;
use self::loops::LoopFinder;
use self::plan::Plan;
use self::rewrite::Rewriter;

#[derive(Default)]
pub struct StrengthReducer {
    finder: LoopFinder,
    analysis: Analysis,
    insertions: Vec<Insertion>,
}

impl StrengthReducer {
    pub fn run(&mut self, target: &Target, module: &Module, body: &mut Body) {
        let (layout, bits) = (&module.types.layout, target.description.pointer.bits());
        if body.blocks.len() == 1 || layout.pointer_bits(0) != bits || layout.index_bits(0) != bits {
            return;
        }
        self.finder.start(body);
        for position in 1..body.reverse_postorder.len() {
            let Some(found) = self.finder.loop_at(body, body.reverse_postorder[position]) else { continue };
            self.analysis.run(module, body, &found, bits);
            if !self.analysis.accesses.is_empty() {
                let plan = Plan::of(body, &found, &self.analysis, target.digest.addressing);
                Rewriter { body, found: &found, analysis: &self.analysis, insertions: &mut self.insertions }
                    .apply(&plan);
            }
        }
        body.insert(&mut self.insertions);
    }
}
