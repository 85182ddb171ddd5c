//! What a meaning sees of a processor, and the changes that it has made so far.

use dag_core::attrs::Ordering;
use dag_core::expr::Query;
use dag_core::id::{HookId, ImmId, RegId};
use dag_core::meaning::{Ambient, Atomicity, Bits, Domain, Exact, Lane, Machine, Place, Value};
use dag_core::op::Op;
use dag_core::ty::Ty;

use super::{Access, Cell, Changes, Execution, Processor};
use crate::hardware::{Holder, HostCall};

pub struct Surroundings<'e, D: Domain, P> {
    execution: Execution<'e>,
    domain: D,
    processor: &'e mut P,
    /// What happens now happens only where this bit is set.
    pub when: Bits<D>,
    changes: Changes<D>,
    /// The first thing that the instruction needs and the description leaves out.
    lack: Option<String>,
}

impl<'e, D: Domain, P: Processor<D>> Surroundings<'e, D, P> {
    pub fn new(execution: Execution<'e>, domain: D, processor: &'e mut P) -> Self {
        let (never, target) = (domain.truth(false), domain.bits(execution.isa.description.pointer.bits(), 0));
        let changes = Changes { writes: Vec::new(), jumps: never, target, skips: never };
        Surroundings { execution, domain, processor, when: domain.truth(true), changes, lack: None }
    }

    pub fn finish(self) -> Result<Changes<D>, String> {
        self.lack.map_or(Ok(self.changes), Err)
    }

    fn lacks(&mut self, what: impl Into<String>) {
        self.lack.get_or_insert_with(|| what.into());
    }

    fn pieces(&mut self, register: RegId) -> &'e [RegId] {
        let description = self.execution.isa.description;
        self.execution.registers.pieces(register).unwrap_or_else(|whole| {
            let [part, whole] = [register, whole].map(|it| &description[it].name);
            self.lacks(format!(
                "the `parts` of `{whole}` don't fill it, so nothing says where `{part}` lies"
            ));
            &[]
        })
    }

    fn register(&mut self, register: RegId, width: u32) -> Bits<D> {
        if let Some(value) = self.execution.isa.description[register].wired() {
            return self.domain.bits(width, value.cast_unsigned());
        }
        let (pieces, file) = (self.pieces(register), self.execution.registers);
        let pieces = pieces.iter().map(|&it| self.processor.get(Cell::Register(it), file.width(it)));
        pieces.reduce(Bits::below).map_or(self.domain.bits(width, 0), |whole| whole.resize_any(width))
    }

    pub fn held(&mut self, holder: Holder, ty: Ty) -> Value<D> {
        match holder {
            Holder::State(state) => {
                let fields = self.execution.isa.description[state].fields.iter().zip(0..);
                let lanes = fields.map(|((_, ty), at)| self.processor.get(Cell::Field(state, at), ty.bits()));
                Value { ty, lanes: lanes.map(Lane::defined).collect() }
            }
            Holder::Register(register) => Value::from_bits(ty, self.register(register, ty.bits())),
            Holder::Slot(_) => unreachable!("a slot has been resolved"),
        }
    }

    pub fn set(&mut self, holder: Holder, value: &Value<D>, zeroes_upper: bool) {
        match holder {
            Holder::State(state) => {
                (0..)
                    .zip(&value.lanes)
                    .for_each(|(at, lane)| self.write_cell(Cell::Field(state, at), lane.bits));
            }
            Holder::Register(register) => self.set_register(register, value.whole().bits, zeroes_upper),
            Holder::Slot(_) => unreachable!("a slot has been resolved"),
        }
    }

    pub fn clobber(&mut self, holder: Holder) {
        let widths = match holder {
            Holder::State(state) => {
                self.execution.isa.description[state].fields.iter().map(|(_, ty)| ty.bits()).collect()
            }
            Holder::Register(register) => vec![self.execution.registers.width(register)],
            Holder::Slot(_) => unreachable!("a slot has been resolved"),
        };
        let lanes = widths.into_iter().map(|width| Lane::defined(self.processor.unknown(width))).collect();
        self.set(holder, &Value { ty: Ty::VOID, lanes }, false);
    }

    fn set_register(&mut self, register: RegId, bits: Bits<D>, zeroes_upper: bool) {
        if self.execution.isa.description[register].wired().is_some() {
            return;
        }
        let file = self.execution.registers;
        let whole = if zeroes_upper { Bits::resize } else { Bits::resize_any }(bits, file.width(register));
        let mut low = 0;
        for &piece in self.pieces(register) {
            self.write_cell(Cell::Register(piece), whole.extract(low, file.width(piece)));
            low += file.width(piece);
        }
    }

    fn write_cell(&mut self, cell: Cell, bits: Bits<D>) {
        let writes = &mut self.changes.writes;
        let earlier = writes.iter().position(|write| write.0 == cell).map(|at| writes.remove(at).1);
        let value = match self.when.known() {
            Some(1) => bits,
            _ => self.when.select(bits, earlier.unwrap_or_else(|| self.processor.get(cell, bits.width))),
        };
        writes.push((cell, value));
    }

    pub fn jump(&mut self, taken: Bits<D>, target: Bits<D>) {
        let (taken, changes) = (self.when & taken, &mut self.changes);
        let is_first = changes.jumps.known() == Some(0);
        changes.target = if is_first { target } else { taken.select(target, changes.target) };
        changes.jumps = changes.jumps | taken;
    }

    pub fn skip(&mut self) {
        self.changes.skips = self.changes.skips | self.when;
    }

    pub fn host(&mut self, call: HostCall, arguments: &[Bits<D>]) -> Bits<D> {
        self.processor.host(self.when, call, arguments, self.execution.isa.description.pointer.bits())
    }

    pub fn stop(&mut self, reason: &str) {
        self.processor.stop(self.when, reason);
    }

    /// The bytes of an address in the order of memory, and the reverse.
    fn in_memory_order(&self, address: Bits<D>) -> Bits<D> {
        if self.execution.isa.description.big_endian { address.swap_bytes() } else { address }
    }

    /// Leaves the return address where the `Frame` says that a callee finds it.
    fn link(&mut self) {
        let description = self.execution.isa.description;
        let (frame, pointer) = (&description.frame, description.pointer);
        let next = self.domain.bits(pointer.bits(), self.execution.next_address.into());
        if !frame.return_address_pushed {
            return self.set_register(frame.return_address, next, false);
        }
        let top = self.register(frame.stack_pointer, pointer.bits()) - next.like(pointer.bytes().into());
        let address = top + top.like(frame.stack_bias.into());
        let value = self.in_memory_order(next);
        let access = Access { address: self.in_space(0, address), bytes: pointer.bytes(), align: 1 };
        self.processor.store(self.when, access, value);
        self.set_register(frame.stack_pointer, top, false);
    }

    /// Takes what `link` left.
    fn return_address(&mut self) -> Bits<D> {
        let description = self.execution.isa.description;
        let (frame, pointer) = (&description.frame, description.pointer);
        if !frame.return_address_pushed {
            return self.register(frame.return_address, pointer.bits());
        }
        let top = self.register(frame.stack_pointer, pointer.bits());
        self.set_register(frame.stack_pointer, top + top.like(pointer.bytes().into()), false);
        let address = top + top.like(frame.stack_bias.into());
        let access = Access { address: self.in_space(0, address), bytes: pointer.bytes(), align: 1 };
        let value = self.processor.load(self.when, access);
        self.in_memory_order(value)
    }

    /// What the memory map calls an address of a space.
    fn in_space(&mut self, space: u8, address: Bits<D>) -> Bits<D> {
        match self.execution.isa.description.base_of(space) {
            Some(0) => address,
            Some(base) => address.resize(64) + self.domain.bits(64, base.into()),
            None => {
                self.lacks(format!(
                    "it accesses address space {space}, which has no `base` in the memory map"
                ));
                address
            }
        }
    }

    fn access(&mut self, place: Place<D>) -> Access<D> {
        let address = self.in_space(place.access.space, place.address);
        let bytes = place.ty.bytes();
        let is_free =
            place.access.unaligned && place.atomicity == Atomicity::Plain || !bytes.is_power_of_two();
        Access { address, bytes, align: if is_free { 1 } else { bytes } }
    }
}

impl<D: Domain, P: Processor<D>> Machine<D> for Surroundings<'_, D, P> {
    fn ambient(&mut self, what: Ambient, width: u32) -> Bits<D> {
        match what {
            Ambient::Register(register) => self.register(register, width),
            Ambient::EntryValue(value) => {
                self.register(self.execution.isa.description[value].register, width)
            }
            Ambient::Feature(feature) => self.domain.bits(width, self.execution.mode >> feature.0 & 1),
            Ambient::ThreadPointer | Ambient::Pic | Ambient::SizeGoal(_) => {
                self.lacks("its `sem` reads something that no register holds, so it needs a `does`");
                self.domain.bits(width, 0)
            }
        }
    }

    fn unknown(&mut self, width: u32) -> Bits<D> {
        self.processor.unknown(width)
    }

    fn read(&mut self, place: Place<D>) -> Value<D> {
        let access = self.access(place);
        Value::from_bits(place.ty, self.processor.load(self.when, access).resize(place.ty.bits()))
    }

    fn write(&mut self, place: Place<D>, value: Value<D>) {
        let access = self.access(place);
        self.processor.store(self.when, access, value.frozen().whole().bits.resize(8 * access.bytes));
    }

    /// There is one processor, and it has no cache.
    fn fence(&mut self, _: Ordering) {}

    fn transfer(&mut self, op: Op, taken: Bits<D>, target: Option<Bits<D>>) {
        match (op, target) {
            (Op::Return, _) => {
                let target = self.return_address();
                self.jump(taken, target);
            }
            (_, Some(target)) => {
                if op == Op::Call {
                    self.link();
                }
                self.jump(taken, target);
            }
            (_, None) => self.stop("the program traps"),
        }
    }

    fn undefined_if(&mut self, condition: Bits<D>) {
        let reason = "the description doesn't say what the instruction does with these operands";
        self.processor.stop(self.when & condition, reason);
    }

    /// The decoder has checked it.
    fn immediate(&mut self, _: Op, _: ImmId, _: Bits<D>, _: Bits<D>) {}

    fn query(&mut self, _: Query, _: &Value<D>, _: Exact<D>) -> Exact<D> {
        self.lacks("its `sem` asks what only the compiler knows, so it needs a `does`");
        Exact::constant(self.domain, 0)
    }

    fn hook(&mut self, _: HookId, _: &[Exact<D>]) -> Exact<D> {
        self.lacks("its `sem` calls a hook, so it needs a `does`");
        Exact::constant(self.domain, 0)
    }
}
