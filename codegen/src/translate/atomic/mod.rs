//! Atomic accesses and fences. Each takes the first of these ways that the target offers: the operation
//! itself; a relaxed one between fences; a loop round a compare-and-swap, of the containing word if need be;
//! the `__atomic_*` library.

mod lane;
mod library;
mod update;

use dag_core::Key;
use dag_core::attrs::{Access, Ordering};
use dag_core::id::InstId;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, IntPredicate, RmwOp, SyncScope};
use machine::mir::ValueLocation;

use super::Translator;
use crate::blocks::Edge;
use crate::legalise::{Address, Parts, Upper, Val};

/// The memory that an atomic instruction works on.
#[derive(Clone, Copy)]
struct Cell {
    pointer: ValueLocation,
    /// The integer of its size.
    ty: ir::Type,
    align: u64,
    space: u8,
    ordering: Ordering,
    way: Way,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// The target has a compare-and-swap of this size.
    Whole,
    /// It has one for this wider type.
    Within(Ty),
    /// An instruction `implements` a compare-and-swap of two words, with the strongest ordering. It does everything.
    Pair(InstId),
    /// By routines such as `__atomic_load_8`.
    SizedRoutines,
    /// By routines that take the size, and values in memory.
    GenericRoutines,
}

impl Cell {
    fn in_library(&self) -> bool {
        matches!(self.way, Way::SizedRoutines | Way::GenericRoutines)
    }
}

impl Translator<'_> {
    pub(super) fn atomic(&mut self, inst: &ir::Inst) {
        match inst.op {
            // Only the compiler could move accesses across a signal handler.
            ir::Op::Fence(_, SyncScope::SingleThread) => self.compiler_barrier(),
            ir::Op::Fence(ordering, SyncScope::System) => self.fence(ordering_of(ordering)),
            ir::Op::Load { address, access } => {
                let cell = self.cell(address, inst.ty, access);
                let bits = self.atomic_load(cell);
                let value = self.cell_value(&bits, inst.ty);
                self.set_result(value);
            }
            ir::Op::Store { value, address, access } => {
                let (cell, value) = (self.cell(address, value.ty, access), self.get(value));
                let bits = self.cell_bits(&value, cell);
                self.atomic_store(cell, &bits);
            }
            ir::Op::AtomicRmw { op, address, value, access } => {
                let (cell, value) = (self.cell(address, value.ty, access), self.get(value));
                let bits = self.read_modify_write(cell, op, &value);
                let old = self.cell_value(&bits, inst.ty);
                self.set_result(old);
            }
            ir::Op::CmpXchg { address, expected, new, access, failure } => {
                let (ty, failure) = (new.ty, ordering_of(failure));
                let mut cell = self.cell(address, ty, access);
                if !cell.ordering.includes(failure) {
                    cell.ordering = if failure.includes(cell.ordering) { failure } else { Ordering::AcqRel };
                }
                let (expected, new) = (self.get(expected), self.get(new));
                let (expected, new) = (self.cell_bits(&expected, cell), self.cell_bits(&new, cell));
                let (old, swapped) =
                    self.fenced_exchange(cell, |this, cell| this.compare_exchange(cell, &expected, &new));
                let old = self.cell_value(&old, ty);
                let both = self.legaliser.aggregate(inst.ty, &[old, swapped]);
                self.set_result(both);
            }
            _ => unreachable!("not an atomic instruction"),
        }
    }

    fn cell(&mut self, address: ir::Value, ty: ir::Type, access: ir::Access) -> Cell {
        let size = self.module.types.store_size_of(ty);
        let address = self.address_of(address, access.align, ir::Flags::empty());
        let pointer = self.legaliser.pointer_to(address);
        let mut cell = Cell {
            pointer: self.hold_part(pointer),
            ty: ir::Type::int(size as u32 * 8),
            align: access.align.bytes(),
            space: address.space,
            ordering: ordering_of(access.ordering),
            way: Way::GenericRoutines,
        };
        if size.is_power_of_two() && size <= cell.align && size <= 2 * u64::from(self.legaliser.word.bytes())
        {
            let widths = [8, 16, 32, 64, 128].into_iter().filter(|&bits| u64::from(bits) >= size * 8);
            let relaxed = |bits| Cell { ty: ir::Type::int(bits), ordering: Ordering::Relaxed, ..cell };
            cell.way = match widths.into_iter().find(|&bits| self.offers(Op::AtomicCas, relaxed(bits))) {
                Some(bits) if u64::from(bits) == size * 8 => Way::Whole,
                Some(bits) => Way::Within(Ty::int(bits)),
                // It has some updates, and the rest get a diagnostic.
                None if self.offers(Op::AtomicSwap, relaxed(size as u32 * 8)) => Way::Whole,
                None => self
                    .implementation(&format!("__sync_val_compare_and_swap_{size}"))
                    .map_or(Way::SizedRoutines, Way::Pair),
            };
        }
        cell
    }

    fn cell_bits(&mut self, value: &Val, cell: Cell) -> Val {
        let bits = self.legaliser.as_integer(value);
        self.legaliser.int_cast(&bits, cell.ty, Upper::Zero)
    }

    fn cell_value(&mut self, bits: &Val, ty: ir::Type) -> Val {
        let bits = self.legaliser.int_cast(bits, self.legaliser.integer_like(ty), Upper::Any);
        self.legaliser.integer_as(&bits, ty)
    }

    fn plain_access(&mut self, cell: Cell) -> Address {
        let base = self.fetch_part(cell.pointer);
        Address { volatile: true, space: cell.space, ..Address::new(base, cell.align) }
    }

    fn offers(&self, op: Op, cell: Cell) -> bool {
        self.legaliser.scalar_shape(cell.ty).count == 1
            && self.legaliser.target.supports(self.atomic_key(op, cell), self.legaliser.mode)
    }

    fn atomic_key(&self, op: Op, cell: Cell) -> Key {
        let access = Access { unaligned: false, ordering: cell.ordering, space: cell.space };
        Key::pair(op, Ty::int(self.legaliser.bits(cell.ty)), self.legaliser.scalar_shape(cell.ty).part)
            .with_access(access)
    }

    fn offers_relaxed(&self, op: Op, cell: Cell) -> bool {
        !cell.in_library() && self.offers(op, Cell { ordering: Ordering::Relaxed, ..cell })
    }

    /// One node, which the target offers.
    fn atomic_node(&mut self, op: Op, cell: Cell, values: &[&Val]) -> Option<Val> {
        let mut operands: Parts = values.iter().map(|value| value.part()).collect();
        let position = if op == Op::AtomicStore { 1 } else { 0 };
        operands.insert(position, self.fetch_part(cell.pointer));
        let node = self.legaliser.graph.effect(self.atomic_key(op, cell), &operands);
        (op != Op::AtomicStore).then(|| Val::single(cell.ty, node.value(), Upper::Any))
    }

    fn fence(&mut self, ordering: Ordering) {
        let key = Key::new(Op::Fence, Ty::VOID).with_access(Access { ordering, ..Access::default() });
        if self.legaliser.target.supports(key, self.legaliser.mode)
            || self.description.unsupported_reason(key).is_some()
        {
            self.legaliser.graph.effect(key, &[]);
        } else {
            self.legaliser.call_routine("__sync_synchronize", &[], ir::Type::VOID);
        }
    }

    /// Runs `access`, which is made of `op`s on cells like `probe`. If the target has none with the cell's
    /// ordering, they are relaxed and fences stand round them.
    fn fenced<T>(&mut self, op: Op, probe: Cell, cell: Cell, access: impl FnOnce(&mut Self, Cell) -> T) -> T {
        let ordering = cell.ordering;
        if cell.in_library() || matches!(cell.way, Way::Pair(_)) || self.offers(op, probe) {
            return access(self, cell);
        }
        let at_most = |weaker| if ordering == Ordering::SeqCst { ordering } else { weaker };
        // Other compilers' sequentially consistent stores may have no fence after them, so a load has one before it.
        if ordering.releases() {
            self.fence(at_most(Ordering::Release));
        }
        let result = access(self, Cell { ordering: Ordering::Relaxed, ..cell });
        if ordering.acquires() {
            self.fence(at_most(Ordering::Acquire));
        }
        result
    }

    fn fenced_exchange<T>(&mut self, cell: Cell, access: impl FnOnce(&mut Self, Cell) -> T) -> T {
        let ty = if let Way::Within(word) = cell.way { ir::Type::int(word.bits()) } else { cell.ty };
        self.fenced(Op::AtomicCas, Cell { ty, ..cell }, cell, access)
    }

    /// An aligned access that fits a register is atomic, so a plain one serves where there is no other.
    fn atomic_load(&mut self, cell: Cell) -> Val {
        if cell.in_library() {
            return self.library_load(cell);
        }
        if let Way::Pair(_) = cell.way {
            let zero = self.legaliser.zero(cell.ty);
            return self.compare_exchange(cell, &zero, &zero).0;
        }
        self.fenced(Op::AtomicLoad, cell, cell, |this, cell| {
            let loaded =
                this.offers(Op::AtomicLoad, cell).then(|| this.atomic_node(Op::AtomicLoad, cell, &[]));
            loaded.flatten().unwrap_or_else(|| {
                let address = this.plain_access(cell);
                this.legaliser.load(cell.ty, address)
            })
        })
    }

    fn atomic_store(&mut self, cell: Cell, bits: &Val) {
        if cell.in_library() {
            return self.library_store(cell, bits);
        }
        if let Way::Pair(_) = cell.way {
            self.read_modify_write(cell, RmwOp::Xchg, bits);
            return;
        }
        self.fenced(Op::AtomicStore, cell, cell, |this, cell| {
            if this.offers(Op::AtomicStore, cell) {
                this.atomic_node(Op::AtomicStore, cell, &[bits]);
            } else {
                let address = this.plain_access(cell);
                this.legaliser.store(bits, address);
            }
        });
    }

    /// Gives the old value, and whether it was replaced.
    fn compare_exchange(&mut self, cell: Cell, expected: &Val, new: &Val) -> (Val, Val) {
        match cell.way {
            Way::Whole => {
                let old = self.atomic_node(Op::AtomicCas, cell, &[expected, new]).expect("it has a result");
                let swapped = self.legaliser.icmp(IntPredicate::Eq, &old, expected);
                (old, swapped)
            }
            Way::Pair(id) => {
                let address = self.plain_access(cell);
                let arguments = [self.legaliser.pointer_value(address), expected.clone(), new.clone()];
                let old = self.call_instruction(id, &arguments, cell.ty);
                let swapped = self.legaliser.icmp(IntPredicate::Eq, &old, expected);
                (old, swapped)
            }
            Way::Within(word) => self.compare_exchange_lane(cell, word, expected, new),
            Way::SizedRoutines | Way::GenericRoutines => self.library_compare_exchange(cell, expected, new),
        }
    }

    /// Gives the bits of the old value.
    fn read_modify_write(&mut self, cell: Cell, op: RmwOp, operand: &Val) -> Val {
        let bits = self.cell_bits(operand, cell);
        if let Some(old) = self.in_one_step(cell, op, &bits) {
            return old;
        }
        if op == RmwOp::Sub && self.offers_relaxed(Op::AtomicAdd, cell) {
            let zero = self.legaliser.zero(cell.ty);
            let negated = self.legaliser.apply(Op::Sub, &zero, &bits);
            return self.read_modify_write(cell, RmwOp::Add, &negated);
        }
        let (ty, operand) = (operand.ty, self.hold(operand));
        let update = |this: &mut Self, old: &Val| {
            let (old, operand) = (this.cell_value(old, ty), this.fetch(&operand));
            let new = this.updated(op, &old, &operand);
            this.cell_bits(&new, cell)
        };
        match cell.way {
            Way::Within(word) => self.modify_lane(cell, word, op, &bits, update),
            _ => self.fenced_exchange(cell, |this, cell| this.exchange_loop(cell, update)),
        }
    }

    fn in_one_step(&mut self, cell: Cell, op: RmwOp, bits: &Val) -> Option<Val> {
        if cell.in_library() {
            return self.library_modify(cell, op, bits);
        }
        let node = node_for(op).filter(|&node| self.offers_relaxed(node, cell))?;
        self.fenced(node, cell, cell, |this, cell| this.atomic_node(node, cell, &[bits]))
    }

    /// Replaces the cell's value with what `update` makes of it, and gives the old one.
    fn exchange_loop(&mut self, cell: Cell, update: impl FnOnce(&mut Self, &Val) -> Val) -> Val {
        let (again, done) = (self.legaliser.host.new_block(), self.legaliser.host.new_block());
        let guess = self.add_params(again, cell.ty, Upper::Any);
        // A torn first guess only costs a turn.
        let address = self.plain_access(cell);
        let first = self.legaliser.load(cell.ty, address);
        let edge = self.edge_with(again, &[&first]);
        self.jump(edge);

        self.start_block(again);
        let old = self.fetch(&guess);
        let new = update(self, &old);
        let (seen, swapped) = self.compare_exchange(cell, &old, &new);
        let (swapped, retry) = (self.legaliser.as_condition(&swapped), self.edge_with(again, &[&seen]));
        let seen = self.hold(&seen);
        self.branch_weighted(swapped, Edge::to(done), retry, [SUCCESSES_PER_RETRY, 1]);
        self.start_block(done);
        self.fetch(&seen)
    }
}

const SUCCESSES_PER_RETRY: u32 = 4;

fn ordering_of(ordering: ir::Ordering) -> Ordering {
    match ordering {
        ir::Ordering::NotAtomic | ir::Ordering::Unordered | ir::Ordering::Monotonic => Ordering::Relaxed,
        ir::Ordering::Acquire => Ordering::Acquire,
        ir::Ordering::Release => Ordering::Release,
        ir::Ordering::AcqRel => Ordering::AcqRel,
        ir::Ordering::SeqCst => Ordering::SeqCst,
    }
}

fn node_for(op: RmwOp) -> Option<Op> {
    Some(match op {
        RmwOp::Xchg => Op::AtomicSwap,
        RmwOp::Add => Op::AtomicAdd,
        RmwOp::Sub => Op::AtomicSub,
        RmwOp::And => Op::AtomicAnd,
        RmwOp::Nand => Op::AtomicNand,
        RmwOp::Or => Op::AtomicOr,
        RmwOp::Xor => Op::AtomicXor,
        RmwOp::Max => Op::AtomicSMax,
        RmwOp::Min => Op::AtomicSMin,
        RmwOp::UMax => Op::AtomicUMax,
        RmwOp::UMin => Op::AtomicUMin,
        _ => return None,
    })
}
