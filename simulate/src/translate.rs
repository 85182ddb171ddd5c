//! Turns what one instruction does into micro-operations.

use assembly::execute::{Access, Cell, Changes, Execution, Processor};
use assembly::hardware::{Behaviour, HostCall};
use dag_core::meaning::{Bits, Primitive};
use dag_core::ty::low_mask;
use rustc_hash::FxHashMap;

use crate::cells::{Cells, Index};
use crate::graph::{Expression, Graph, NodeId};
use crate::micro::{Kind, MicroOp};

#[derive(Default)]
pub struct Translation {
    pub ops: Vec<MicroOp>,
    /// What its `Stop`s say.
    pub reasons: Vec<String>,
    /// The cells that it may write, each with its width.
    pub writes: Vec<(Cell, u32)>,
}

/// An effect is emitted where it happens, and a pure value when something first needs it.
struct Translator<'t> {
    graph: &'t Graph,
    cells: &'t mut Cells,
    translation: Translation,
    computed: FxHashMap<NodeId, Index>,
    temporaries: usize,
}

type Value<'t> = Bits<&'t Graph>;

/// An error says what the description leaves out.
pub fn translate(
    execution: Execution,
    behaviour: &Behaviour,
    cells: &mut Cells,
) -> Result<Translation, String> {
    let graph = &Graph::default();
    let (translation, computed) = Default::default();
    let mut translator = Translator { graph, cells, translation, computed, temporaries: 0 };
    let changes = execution.run(behaviour, graph, &mut translator)?;
    translator.commit(changes);
    Ok(translator.translation)
}

impl<'t> Translator<'t> {
    fn emit(&mut self, kind: Kind, size: u32, operands: &[Index], width: u32) -> Index {
        let to = self.cells.temporary(self.temporaries);
        self.temporaries += 1;
        let operands = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(Cells::ZERO));
        self.translation.ops.push(MicroOp {
            kind,
            size: size as u8,
            to,
            operands,
            mask: low_mask(width) as u64,
        });
        to
    }

    /// The cell that holds a node's value.
    fn cell(&mut self, id: NodeId) -> Index {
        if let Some(&index) = self.computed.get(&id) {
            return index;
        }
        let node = self.graph.node(id);
        let index = match node.expression {
            Expression::Constant(value) => self.cells.constant(value),
            Expression::Held(index) => index,
            Expression::Noise(_) | Expression::Apply(Primitive::Choice(_), _) => {
                self.emit(Kind::Noise(node.width as u8), 0, &[], node.width)
            }
            Expression::Apply(Primitive::ZeroExtend, [narrow, ..]) => self.cell(narrow),
            Expression::Apply(primitive, operands) => self.apply(primitive, operands, node.width),
        };
        self.computed.insert(id, index);
        index
    }

    fn apply(&mut self, primitive: Primitive, operands: [NodeId; 3], width: u32) -> Index {
        let (from, mut cells) =
            (self.graph.node(operands[0]).width, operands.map(|operand| self.cell(operand)));
        let mut with = |kind, constant| {
            cells[1] = self.cells.constant(constant);
            kind
        };
        let kind = match primitive {
            _ if width.max(from) > 64 => Kind::Any(primitive, width as u8),
            Primitive::Not => with(Kind::Xor, low_mask(width)),
            Primitive::Extract(low) => with(Kind::Srl, low.into()),
            _ => Kind::of(primitive).unwrap_or(Kind::Any(primitive, width as u8)),
        };
        self.emit(kind, from, &cells, width)
    }

    /// Emits an effect, unless it never happens.
    fn effect(
        &mut self,
        when: Value<'t>,
        kind: Kind,
        size: u32,
        operands: &[NodeId],
        width: u32,
    ) -> Option<Index> {
        (when.known() != Some(0)).then_some(())?;
        let operands = Vec::from_iter(operands.iter().map(|&operand| self.cell(operand)));
        if when.known().is_none() {
            let test = self.cell(when.raw);
            self.emit(Kind::Guard, 1, &[test], 1);
        }
        Some(self.emit(kind, size, &operands, width))
    }

    fn result(&self, cell: Option<Index>, width: u32) -> Value<'t> {
        self.graph.leaf(cell.map_or(Expression::Constant(0), Expression::Held), width)
    }

    /// Two terms whose sum is the address.
    fn terms(&self, address: Value<'t>) -> [NodeId; 2] {
        match self.graph.node(address.raw).expression {
            Expression::Apply(Primitive::Add, [base, offset, _]) => [base, offset],
            _ => [address.raw, address.like(0).raw],
        }
    }

    fn commit(&mut self, Changes { writes, jumps, target, skips }: Changes<&'t Graph>) {
        if jumps.known() != Some(0) {
            let (test, wanted) = match self.graph.node(jumps.raw).expression {
                Expression::Apply(Primitive::Not, [test, ..]) => (test, false),
                _ => (jumps.raw, true),
            };
            let operands = [test, target.raw].map(|operand| self.cell(operand));
            self.emit(Kind::Jump(wanted), 1, &operands, 1);
        }
        if skips.known() != Some(0) {
            let test = self.cell(skips.raw);
            self.emit(Kind::Skip, 1, &[test], 1);
        }
        let mut moves = Vec::new();
        for (cell, value) in writes {
            self.translation.writes.push((cell, value.width));
            moves.push((self.cells.of(cell, value.width), self.cell(value.raw)));
        }
        // The moves happen at once, so what one overwrites is first set aside for those that read it.
        for at in 0..moves.len() {
            if moves.iter().any(|&(to, _)| to == moves[at].1) {
                moves[at].1 = self.emit(Kind::Copy, 0, &[moves[at].1], 0);
            }
        }
        while let Some((to, from)) = moves.pop() {
            if self.compute_in_place(to, from) {
                moves.iter_mut().filter(|other| other.1 == from).for_each(|other| other.1 = to);
            } else {
                self.emit(Kind::Copy, 0, &[from], 0);
                self.translation.ops.last_mut().expect("it was just emitted").to = to;
            }
        }
    }

    /// Has the micro-operation that computes the temporary `from` write `to` instead, if nothing after it can tell.
    fn compute_in_place(&mut self, to: Index, from: Index) -> bool {
        let ops = &mut self.translation.ops;
        let writer = ops.iter().position(|op| op.to == from && op.kind.has_result());
        let Some(at) = writer.filter(|_| self.cells.is_temporary(from)) else { return false };
        let is_guarded = at > 0 && ops[at - 1].kind == Kind::Guard;
        if is_guarded || ops[at + 1..].iter().any(|op| op.kind.may_stop() || op.operands.contains(&to)) {
            return false;
        }
        ops[at].to = to;
        ops[at + 1..]
            .iter_mut()
            .flat_map(|op| &mut op.operands)
            .filter(|it| **it == from)
            .for_each(|it| *it = to);
        true
    }
}

impl<'t> Processor<&'t Graph> for Translator<'t> {
    fn get(&mut self, cell: Cell, width: u32) -> Value<'t> {
        self.graph.leaf(Expression::Held(self.cells.of(cell, width)), width)
    }

    fn unknown(&mut self, width: u32) -> Value<'t> {
        self.graph.noise(width)
    }

    fn load(&mut self, when: Value<'t>, Access { address, bytes, align }: Access<&'t Graph>) -> Value<'t> {
        let cell = self.effect(when, Kind::Load(align as u8 - 1), bytes, &self.terms(address), address.width);
        self.result(cell, 8 * bytes)
    }

    fn store(
        &mut self,
        when: Value<'t>,
        Access { address, bytes, align }: Access<&'t Graph>,
        value: Value<'t>,
    ) {
        let [base, offset] = self.terms(address);
        self.effect(when, Kind::Store(align as u8 - 1), bytes, &[base, offset, value.raw], address.width);
    }

    fn host(&mut self, when: Value<'t>, call: HostCall, arguments: &[Value<'t>], width: u32) -> Value<'t> {
        let cell =
            self.effect(when, Kind::Host(call), 0, &Vec::from_iter(arguments.iter().map(|it| it.raw)), width);
        self.result(cell, width)
    }

    fn stop(&mut self, when: Value<'t>, reason: &str) {
        if self.effect(when, Kind::Stop, 0, &[], 0).is_some() {
            let Translation { ops, reasons, .. } = &mut self.translation;
            ops.last_mut().expect("it was just emitted").to = reasons.len() as Index;
            reasons.push(reason.to_owned());
        }
    }
}
