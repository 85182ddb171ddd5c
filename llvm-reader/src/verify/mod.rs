//! The checks that need a whole body: its control flow, phis and dominance.
//!
//! Types are checked as instructions are read. This also completes the body: it numbers blocks in
//! source order and fills in edges, reachability and the use of locals.

mod control_flow;

use crate::cursor::Cursor;
use crate::error::Fallible;
use crate::ir::scratch::{Notes, Use, VerifierScratch};
use crate::{BlockId, Body, CastOp, Error, Incoming, Inst, InstId, List, Module, Op, Span, ValueKind};

struct Verifier<'a, 'src> {
    module: &'a Module<'src>,
    body: &'a mut Body<'src>,
    notes: &'a Notes,
    scratch: &'a mut VerifierScratch,
}

pub(crate) fn verify<'src>(module: &Module<'src>, body: &mut Body<'src>) -> Fallible<()> {
    let (notes, mut scratch) =
        (std::mem::take(&mut body.scratch.notes), std::mem::take(&mut body.scratch.verifier));
    let result = Verifier { module, body, notes: &notes, scratch: &mut scratch }.run();
    (body.scratch.notes, body.scratch.verifier) = (notes, scratch);
    result
}

impl Verifier<'_, '_> {
    fn run(&mut self) -> Fallible<()> {
        self.link_successors()?;
        self.body.link_predecessors(&mut self.scratch.per_block);
        self.scratch.dominators.compute(self.body);
        for block in (0..self.body.blocks.len()).map(BlockId::new) {
            for inst in self.body[block].insts.ids() {
                let Op::Phi(incoming) = self.body[inst].op else { break };
                self.body.insts[inst.index()].op = Op::Phi(self.check_phi(block, inst, incoming)?);
            }
        }
        self.notes.musttail_calls.iter().try_for_each(|&call| self.check_musttail(call))?;
        self.notes.uses.iter().try_for_each(|&used| self.check_use(used, None))
    }

    fn error_at(&self, inst: InstId, message: impl Into<String>) -> Box<Error> {
        Error::new(self.module.span_at(self.body[inst].offset), message)
    }

    fn token_error(&self, offset: u32, complaint: &str) -> Box<Error> {
        Cursor::new(self.module.source, 0).token_error(offset as usize, complaint)
    }

    fn describe(&self, block: BlockId) -> String {
        let offset = self.body[block].offset;
        if offset == self.body[self.body[block].insts][0].offset
            || self.module.source[offset as usize..].starts_with('#')
        {
            format!("the block on line {}", self.module.source[..offset as usize].matches('\n').count() + 1)
        } else {
            format!("`%{}`", Cursor::new(self.module.source, 0).token_text(offset as usize))
        }
    }

    /// Leaves one entry for each predecessor, in their order.
    fn check_phi(
        &mut self,
        block: BlockId,
        phi: InstId,
        incoming: List<Incoming>,
    ) -> Fallible<List<Incoming>> {
        let mut entries = std::mem::take(&mut self.scratch.entries);
        entries.clear();
        entries.extend(incoming.range().map(|index| {
            let Incoming { value, block } = self.body.pool.incoming[index];
            (Incoming { value, block: self.notes.block_of(block) }, self.notes.incoming[index])
        }));
        entries.sort_unstable_by_key(|(entry, span)| (entry.block, span.start));
        let text = |span: Span| {
            self.module.source[span.start as usize..span.end as usize]
                .bytes()
                .filter(|byte| !byte.is_ascii_whitespace())
        };
        for ((a, a_span), (b, b_span)) in entries.iter().zip(entries.iter().skip(1)) {
            if a.block == b.block && a.value != b.value && !text(*a_span).eq(text(*b_span)) {
                return Err(Error::new(
                    *b_span,
                    format!("this phi has two different values for {}", self.describe(a.block)),
                ));
            }
        }
        entries.dedup_by_key(|(entry, _)| entry.block);
        let predecessors = &self.body[self.body[block].predecessors];
        if !entries.iter().map(|(entry, _)| &entry.block).eq(predecessors) {
            let stray = entries.iter().find(|(entry, _)| predecessors.binary_search(&entry.block).is_err());
            let missing = predecessors
                .iter()
                .find(|&&from| entries.binary_search_by_key(&from, |(entry, _)| entry.block).is_err());
            return Err(match stray {
                Some((entry, span)) => Error::new(
                    *span,
                    format!(
                        "this phi has a value for {}, which does not branch here",
                        self.describe(entry.block)
                    ),
                ),
                None => self.error_at(
                    phi,
                    format!("this phi has no value for {}", self.describe(*missing.unwrap_or(&block))),
                ),
            });
        }
        let first = incoming.range().start;
        for (index, &(entry, span)) in entries.iter().enumerate() {
            self.body.pool.incoming[first + index] = entry;
            if let ValueKind::Local(local) = entry.value.kind {
                self.body.locals[local.index()].uses += 1;
                self.check_use(
                    Use { local, block: entry.block, user: phi, offset: span.start },
                    Some(block),
                )?;
            }
        }
        let kept = List::new(first..first + entries.len());
        self.scratch.entries = entries;
        Ok(kept)
    }

    /// A phi's use is on the edge from `used.block` to `phi_block`.
    #[inline]
    fn check_use(&self, used: Use, phi_block: Option<BlockId>) -> Fallible<()> {
        let local = &self.body.locals[used.local.index()];
        let (home, Some(definition)) = (local.block, local.inst) else { return Ok(()) };
        let dominators = &self.scratch.dominators;
        let is_last = definition.index() + 1 == self.body[home].insts.range().end;
        let available = if is_last && let Op::Invoke { normal, .. } = self.body[definition].op {
            // The result exists only once the call has returned normally.
            (used.block, phi_block) == (home, Some(normal))
                || self.body[home].reachable
                    && dominators.has_one_way_in(normal)
                    && !dominators.dominates(normal, home)
                    && dominators.dominates(normal, used.block)
        } else if home == used.block {
            phi_block.is_some() || definition < used.user
        } else {
            dominators.dominates(home, used.block)
        };
        if available || !self.body[used.block].reachable {
            return Ok(());
        }
        Err(self
            .token_error(used.offset, "is used where its definition does not dominate")
            .help("every path from the entry to this use must pass through the definition first"))
    }

    fn check_musttail(&self, call: InstId) -> Fallible<()> {
        let mut result = self.body[call].result.map(ValueKind::Local);
        let mut rest = &self.body.insts[call.index() + 1..];
        if let [Inst { op: Op::Cast(CastOp::Bitcast, value), result: cast, .. }, after @ ..] = rest
            && Some(value.kind) == result
        {
            (result, rest) = (cast.map(ValueKind::Local), after);
        }
        match rest[0].op {
            Op::Ret(None) => Ok(()),
            Op::Ret(Some(value))
                if Some(value.kind) == result
                    || matches!(value.kind, ValueKind::Undef | ValueKind::Poison) =>
            {
                Ok(())
            }
            _ => Err(self.error_at(call, "a `musttail` call must be followed by a `ret` of its result")),
        }
    }
}
