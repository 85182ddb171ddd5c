//! `memcpy`, `memmove` and `memset`: loads and stores when they are short, and else calls.

use dag_core::key::Key;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, GlobalKind, ValueKind};
use smallvec::SmallVec;

use super::Call;
use crate::build::{Address, Builder, Edge, Part, Upper, Val};

/// The most stores that a transfer which may not call is expanded to.
pub(crate) const MOST_STORES: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transfer {
    Copy,
    Move,
    Set,
}

/// The type and the offset of each access.
type Accesses = SmallVec<[(Ty, u64); 16]>;

impl<'a> Builder<'a> {
    pub(super) fn transfer_bytes(&mut self, what: Transfer, always_inline: bool, call: Call) {
        let (source, length) = (call.value(1), self.get(call.value(2)));
        let flags = if call.constant(3) == 0 { ir::Flags::empty() } else { ir::Flags::VOLATILE };
        if flags.is_empty()
            && what == Transfer::Set
            && matches!(source.kind, ValueKind::Undef | ValueKind::Poison)
        {
            return;
        }
        let (name, limit) = match what {
            Transfer::Copy => ("memcpy", self.description.copy_limit),
            Transfer::Move => ("memmove", self.description.move_limit),
            Transfer::Set => ("memset", self.description.set_limit),
        };
        let limit = if always_inline { MOST_STORES } else { limit };
        let to = self.address_of(call.value(0), call.align(0), flags);
        let inline = self.constant_index(&length).and_then(|size| match what {
            Transfer::Set => self.fill(to, source, size.into(), limit),
            _ => {
                let from = self.address_of(source, call.align(1), flags);
                let bytes = self.constant_bytes(source, size as usize).filter(|_| flags.is_empty());
                self.copy_inline(to, from, bytes, size.into(), limit, what == Transfer::Move)
            }
        });
        if inline.is_some() {
            return;
        }
        if always_inline {
            return self.unsupported(format_args!("an inline `{name}` of a variable or huge length"));
        }
        let from = if what == Transfer::Set { to } else { self.address_of(source, call.align(1), flags) };
        let name = self.transfer_routine(name, &[to.space, from.space]);
        let (to, mut source) = (self.get(call.value(0)), self.get(source));
        if what == Transfer::Set {
            source = self.int_cast(&source, ir::Type::int(32), Upper::Zero);
        }
        let length = self.int_cast(&length, self.pointer_type(), Upper::Zero);
        self.call_routine(&name, &[to, source, length], ir::Type::VOID);
    }

    /// Stores a value so many times, side by side.
    pub(super) fn fill_with_pattern(&mut self, call: Call) {
        let flags = if call.constant(3) == 0 { ir::Flags::empty() } else { ir::Flags::VOLATILE };
        let first = self.address_of(call.value(0), call.align(0), flags);
        let (pattern, count) = (self.get(call.value(1)), self.get(call.value(2)));
        let (size, count) =
            (self.size_of(pattern.ty), self.int_cast(&count, self.pointer_type(), Upper::Zero));
        let start = Val::single(count.ty, self.pointer_to(first), Upper::Any);
        let (pattern, (test, body, done)) =
            (self.hold(&pattern), (self.new_block(), self.new_block(), self.new_block()));
        let [place, left] = [(); 2].map(|()| self.add_params(test, count.ty, Upper::Any));
        let edge = self.edge_with(test, &[&start, &count]);
        self.jump(edge);

        self.start_block(test);
        let remaining = self.fetch(&left).part();
        let has_more = self.op_imm(Op::Ne, remaining, 0);
        self.branch(has_more, Edge::to(body), Edge::to(done));

        self.start_block(body);
        let (place, left, pattern) = (self.fetch(&place), self.fetch(&left), self.fetch(&pattern));
        self.store(&pattern, Address { base: place.part(), offset: 0, ..first.at(size) });
        let (next, left) = (self.apply_imm(Op::Add, &place, size.into()), self.apply_imm(Op::Add, &left, -1));
        let edge = self.edge_with(test, &[&next, &left]);
        self.jump(edge);
        self.start_block(done);
    }

    /// The widest accesses that `ends` allow, if `limit` of them are enough. The last may overlap the one before.
    fn plan_accesses(&self, ends: &[Address], size: u64, limit: u32) -> Option<Accesses> {
        let vector = self
            .vector_of(Ty::I32)
            .filter(|&ty| !self.subtarget.forbids(ty))
            .filter(|_| !self.function.attributes.flags.contains(ir::FunctionFlags::NOIMPLICITFLOAT));
        let scalars =
            [Ty::I64, Ty::I32, Ty::I16, Ty::I8].into_iter().filter(|ty| ty.bits() <= self.word.bits());
        let types = vector.into_iter().chain(scalars);
        let allowed = |ty: Ty, offset: u64| ends.iter().all(|end| self.is_one_access(ty, end.at(offset)));
        let (mut accesses, mut done) = (Accesses::new(), 0);
        while done < size {
            let rest = size - done;
            let widest = types
                .clone()
                .find(|&ty| u64::from(ty.bytes()) <= rest && allowed(ty, done))
                .unwrap_or(Ty::I8);
            let overlapping = types.clone().rfind(|ty| (rest..=size).contains(&ty.bytes().into()));
            let overlapping = overlapping.map(|ty| (ty, size - u64::from(ty.bytes())));
            let (ty, offset) = overlapping
                .filter(|&(ty, offset)| !ends[0].volatile && allowed(ty, offset))
                .unwrap_or((widest, done));
            if accesses.len() == limit as usize {
                return None;
            }
            accesses.push((ty, offset));
            done = offset + u64::from(ty.bytes());
        }
        Some(accesses)
    }

    fn is_one_access(&self, ty: Ty, address: Address) -> bool {
        let access = self.memory(ty, address).access;
        !self.forbids_access(ty, address)
            && [Op::Load, Op::Store].into_iter().all(|op| match ty.is_vector() {
                true => self.can_access(op, ty, address),
                false => {
                    !access.unaligned || self.target.covers(Key::new(op, ty).with_access(access), self.mode)
                }
            })
    }

    fn register_holding(&self, memory: Ty) -> Ty {
        if memory.is_vector() { memory } else { self.int_shape(memory.bits()).part }
    }

    /// Copies `size` bytes, which are `bytes` if those are known, with at most `limit` stores.
    pub(crate) fn copy_inline(
        &mut self,
        to: Address,
        from: Address,
        bytes: Option<&[u8]>,
        size: u64,
        limit: u32,
        may_overlap: bool,
    ) -> Option<()> {
        let accesses = self.plan_accesses(&[to, from][..if bytes.is_some() { 1 } else { 2 }], size, limit)?;
        // Loads go a little ahead of their stores, or all the way if a store could change what is to be read.
        for group in accesses.chunks(if may_overlap { usize::MAX } else { 2 }) {
            let values = group.iter().map(|&(ty, offset)| match bytes {
                Some(bytes) => self.constant_from(ty, &bytes[offset as usize..][..ty.bytes() as usize]),
                None => self.load_part(ty, self.register_holding(ty), Upper::Any, from.at(offset)),
            });
            for (value, &(ty, offset)) in values.collect::<SmallVec<[Part; 16]>>().into_iter().zip(group) {
                self.store_part(value, ty, to.at(offset));
            }
        }
        Some(())
    }

    fn constant_from(&mut self, memory: Ty, bytes: &[u8]) -> Part {
        let append = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        let bits = if self.description.big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rfold(0, append)
        };
        self.constant(self.register_holding(memory), bits)
    }

    /// The `size` bytes at `address`, if it points into a string that nothing can change or replace.
    fn constant_bytes(&self, address: ir::Value, size: usize) -> Option<&'a [u8]> {
        let (module, ValueKind::Global(global, offset)) = (self.module, address.kind) else { return None };
        let GlobalKind::Variable { initializer: Some(value), constant: true, .. } = module[global].kind
        else {
            return None;
        };
        let ValueKind::Bytes(bytes) = value.kind else { return None };
        let is_final = matches!(module[global].linkage, ir::Linkage::Private | ir::Linkage::Internal)
            && module[global].property("externally_initialized").is_none();
        module.pool[bytes].get(usize::try_from(offset).ok()?..)?.get(..size).filter(|_| is_final)
    }

    fn fill(&mut self, to: Address, byte: ir::Value, size: u64, limit: u32) -> Option<()> {
        let accesses = self.plan_accesses(&[to], size, limit)?;
        let byte = self.get(byte);
        let byte = self.int_cast(&byte, ir::Type::int(8), Upper::Any);
        for (ty, offset) in accesses {
            let pattern = self.repeat_byte(&byte, self.register_holding(ty), ty.bytes());
            self.store_part(pattern, ty, to.at(offset));
        }
        Some(())
    }

    /// A register whose low `count` bytes are `byte`.
    fn repeat_byte(&mut self, byte: &Val, ty: Ty, count: u32) -> Part {
        if ty.is_vector() {
            let lane = self.repeat_byte(byte, self.register_holding(ty.lane()), ty.lane().bytes());
            return self.splat_part(ty, lane);
        }
        if count == 1 {
            return byte.part();
        }
        let byte = self.int_cast(byte, ir::Type::int(ty.bits()), Upper::Zero).part();
        self.op_imm(Op::Mul, byte, (u128::MAX / 0xff) as i128)
    }
}
