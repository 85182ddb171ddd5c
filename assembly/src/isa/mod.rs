//! All that is known of an instruction set: its bits, its words, and the lines that its instructions stand for.

pub mod plan;

use std::ops::Deref;
use std::sync::OnceLock;

use dag_core::description::Description;
use dag_core::expr::HookFn;
use dag_core::lazy::LazyList;

use self::plan::Plan;
use crate::Error;
use crate::codec::Codec;
use crate::set::{Definition, Dialect, InstructionId, InstructionSet};
use crate::syntax::{Context, Scope, Vocabulary};

/// It can be shared among threads.
pub struct Isa<'a> {
    codec: Codec<'a>,
    /// This and the rest are made when they are first needed, which they never are where recipes do all the work.
    vocabulary: OnceLock<Vocabulary>,
    /// For each instruction, one for each alternative. Only those with `lines` are ever filled.
    plans: OnceLock<LazyList<LazyList<Result<Plan, Error>>>>,
}

impl<'a> Deref for Isa<'a> {
    type Target = Codec<'a>;

    #[inline]
    fn deref(&self) -> &Codec<'a> {
        &self.codec
    }
}

impl<'a> Isa<'a> {
    pub fn new(description: &'a Description, set: &'a InstructionSet, hooks: &'a [HookFn]) -> Self {
        Isa {
            codec: Codec::new(description, set, hooks),
            vocabulary: OnceLock::new(),
            plans: OnceLock::new(),
        }
    }

    /// What the parser needs for text without holes.
    pub fn context<'c>(&'c self, dialect: Dialect, scope: &'c dyn Scope) -> Context<'c> {
        let vocabulary = self.vocabulary.get_or_init(|| Vocabulary::new(self.description, self.set));
        Context { codec: &self.codec, vocabulary, dialect, holes: &[], scope }
    }

    /// The parsed `lines` of an alternative. One that has bits gets an empty plan.
    pub fn lines_plan(&self, instruction: InstructionId, alternative: usize) -> &Result<Plan, Error> {
        let Definition { alternatives, params, .. } = &self.set[instruction].definition;
        let plans = self.plans.get_or_init(|| LazyList::new(self.set.instructions.len()));
        let all = plans.get_or_init(instruction.index(), || LazyList::new(alternatives.len()));
        all.get_or_init(alternative, || {
            let lines = alternatives[alternative].lines.as_ref();
            lines.map_or(Ok(Plan::default()), |lines| Plan::of_lines(self, lines, params))
        })
    }
}
