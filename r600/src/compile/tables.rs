//! Gives each fetch the resource that its address lies in.
//!
//! The module's constant tables lie in `.text`, and the buffers that a kernel is given lie in global memory, even
//! the `constant` ones. These are two resources that each count from 0, so a pointer's type doesn't say which to
//! read, but where it comes from usually does. If that isn't certain for every pointer, the addresses of tables get
//! a tag, and a fetch that may read either resource tests for it.

use dag_core::id::InstId;
use dag_core::op::Op as Operation;
use dag_core::rule::Term;
use smallvec::smallvec;

use super::code::{Action, Block, BlockId, Code, Edge, Input, Op, Var};
use super::machine::Machine;
use crate::isa::{GLOBAL_RESOURCE, TEXT_RESOURCE, Unit};
use crate::listing::{ADDRESS_BITS, Source};

/// No address has this bit. Adding it a second time removes it.
const TAG: u32 = 1 << ADDRESS_BITS;

/// Each round carries an origin once around the loops. Giving up is safe, and keeps the time linear.
const MAX_ROUNDS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// It owes nothing to the address of a table.
    Plain,
    /// The address of a table, plus something plain.
    Table,
    Unknown,
}

impl Origin {
    fn either(self, other: Origin) -> Origin {
        if self == other { self } else { Origin::Unknown }
    }

    fn plus(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Plain, origin) | (origin, Origin::Plain) => origin,
            _ => Origin::Unknown,
        }
    }
}

pub fn choose_resources(machine: &Machine, code: &mut Code) {
    if code.symbols.is_empty() {
        return;
    }
    code.sort_blocks();
    let origins = Origins::find(machine, code);
    let mut rewriter = Rewriter { machine, is_tagged: origins.need_tags(code), origins, code };
    (0..rewriter.code.blocks.len()).for_each(|block| rewriter.block(block));
}

struct Origins<'a> {
    machine: &'a Machine<'a>,
    /// Absent until a definition has been seen. The ids have none.
    vars: Vec<Option<Origin>>,
    /// The units that may read back the address of a table from their memory.
    tainted: Vec<Unit>,
    has_changed: bool,
}

impl<'a> Origins<'a> {
    /// The blocks must be in reverse postorder, so that each definition is seen before its uses.
    fn find(machine: &'a Machine, code: &Code) -> Self {
        let vars = vec![None; code.homes.len()];
        let mut origins = Origins { machine, vars, tainted: Vec::new(), has_changed: false };
        for _ in 0..MAX_ROUNDS {
            code.blocks.iter().for_each(|block| origins.visit(code, block));
            if !std::mem::take(&mut origins.has_changed) {
                return origins;
            }
        }
        origins.vars.fill(Some(Origin::Unknown));
        origins
    }

    fn of(&self, input: Input) -> Origin {
        match input {
            Input::Var(var) => self.vars[var].unwrap_or(Origin::Plain),
            Input::Address(..) => Origin::Table,
            Input::Bits(_) | Input::Cached { .. } => Origin::Plain,
        }
    }

    fn has_plain_sources(&self, op: &Op) -> bool {
        op.sources.iter().all(|source| self.of(source.place) == Origin::Plain)
    }

    fn merge(&mut self, var: Var, origin: Origin) {
        let merged = Some(self.vars[var].map_or(origin, |old| old.either(origin)));
        self.has_changed |= std::mem::replace(&mut self.vars[var], merged) != merged;
    }

    fn visit(&mut self, code: &Code, block: &Block) {
        for op in &block.ops {
            let unit = self.machine.unit(op);
            if matches!(unit, Unit::Write | Unit::Local | Unit::Indexed) && !self.has_plain_sources(op) {
                let reader = if unit == Unit::Write { Unit::Fetch } else { unit };
                if !self.tainted.contains(&reader) {
                    self.tainted.push(reader);
                    self.has_changed = true;
                }
            }
            let origin = self.result(op);
            op.results.iter().for_each(|&result| self.merge(result, origin));
        }
        for edge in &block.edges {
            for (&param, &argument) in code.blocks[edge.target].params.iter().zip(&edge.arguments) {
                self.merge(param, self.of(argument));
            }
        }
    }

    fn result(&self, op: &Op) -> Origin {
        match op.action {
            _ if self.tainted.contains(&self.machine.unit(op)) => Origin::Unknown,
            Action::Alu(opcode) if self.machine.is_pure(op) && !self.has_plain_sources(op) => {
                match (self.machine.copied(op), &self.machine.isa.description[opcode].sem.body) {
                    (Some(input), _) => self.of(input),
                    (None, body) if body.steps.is_empty() => self.term(&body.results[0], op),
                    _ => Origin::Unknown,
                }
            }
            _ => Origin::Plain,
        }
    }

    /// Follows addresses through the sums and selections of an instruction's meaning.
    fn term(&self, term: &Term, op: &Op) -> Origin {
        let origin = |term| self.term(term, op);
        match term {
            Term::Const(..) | Term::ConstBits(..) => Origin::Plain,
            Term::Var(var) => match op.sources.get(var.index()) {
                Some(&Source { place, neg: false, abs: false }) => self.of(place),
                _ => Origin::Unknown,
            },
            Term::Node(node) => match (node.op, &node.operands[..]) {
                (Operation::Add, [a, b]) => origin(a).plus(origin(b)),
                (Operation::Select, [_, a, b]) => origin(a).either(origin(b)),
                (_, operands) => operands.iter().map(origin).fold(Origin::Plain, Origin::either),
            },
            _ => Origin::Unknown,
        }
    }

    /// A branch that compares two pointers needs tags too, or those of different resources could be equal.
    fn need_tags(&self, code: &Code) -> bool {
        let mut ops = code.blocks.iter().flat_map(|block| &block.ops);
        self.vars.contains(&Some(Origin::Unknown))
            || ops.any(|op| op.results.is_empty() && !self.has_plain_sources(op))
    }
}

struct Rewriter<'a> {
    machine: &'a Machine<'a>,
    origins: Origins<'a>,
    code: &'a mut Code,
    is_tagged: bool,
}

impl Rewriter<'_> {
    fn block(&mut self, mut open: BlockId) {
        let block = &mut self.code.blocks[open];
        let (mut ops, mut edges) = (std::mem::take(&mut block.ops), std::mem::take(&mut block.edges));
        let sources = ops.iter_mut().flat_map(|op| &mut op.sources).map(|source| &mut source.place);
        for input in sources.chain(edges.iter_mut().flat_map(|edge| &mut edge.arguments)) {
            if let (Input::Address(_, offset), true) = (input, self.is_tagged) {
                *offset = offset.wrapping_add(TAG);
            }
        }
        for mut op in ops {
            if let Action::Fetch { bytes, offset, resource: GLOBAL_RESOURCE } = op.action {
                let base = op.sources[0].place;
                match self.origins.of(base) {
                    Origin::Plain => {}
                    Origin::Table => {
                        op.action = Action::Fetch { bytes, offset, resource: TEXT_RESOURCE };
                        if self.is_tagged {
                            op.sources[0].place = self.compute(open, self.machine.add, base, TAG);
                        }
                    }
                    Origin::Unknown => {
                        let address = self.compute(open, self.machine.add, base, offset);
                        open = self.fetch_by_tag(open, op, address, bytes);
                        continue;
                    }
                }
            }
            self.code.blocks[open].ops.push(op);
        }
        self.code.blocks[open].edges = edges;
    }

    fn compute(&mut self, block: BlockId, opcode: InstId, input: Input, bits: u32) -> Input {
        let result = self.code.new_var();
        self.code.blocks[block].ops.push(Op::alu(opcode, Some(result), [input, Input::Bits(bits)]));
        Input::Var(result)
    }

    /// Branches on the tag to one of two fetches, and gives the block where they join.
    fn fetch_by_tag(&mut self, from: BlockId, fetch: Op, address: Input, bytes: u32) -> BlockId {
        let [in_text, in_global, join] = [(); 3].map(|()| self.code.new_block());
        let tag = self.compute(from, self.machine.and, address, TAG);
        let test = Op::alu(self.machine.if_unequal, None, [tag, Input::Bits(0)]);
        self.code.blocks[from].ops.push(Op { location: fetch.location, ..test });
        self.code.blocks[from].edges =
            [in_text, in_global].map(|target| Edge { target, arguments: Vec::new() }).into();
        let untagged = self.compute(in_text, self.machine.add, address, TAG);
        for (block, resource, address) in
            [(in_text, TEXT_RESOURCE, untagged), (in_global, GLOBAL_RESOURCE, address)]
        {
            let result = self.code.new_var();
            self.code.blocks[block].ops.push(Op {
                action: Action::Fetch { bytes, offset: 0, resource },
                results: smallvec![result],
                sources: smallvec![address.into()],
                location: fetch.location,
            });
            self.code.blocks[block].jump(join, vec![Input::Var(result)]);
        }
        self.code.blocks[join].params = fetch.results.into_vec();
        join
    }
}
