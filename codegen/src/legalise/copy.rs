//! Copies and fills of memory: loads and stores when they are short, and else calls.

use dag_core::key::Key;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader as ir;
use smallvec::SmallVec;

use super::memory::Address;
use super::value::{Part, Upper, Val};
use super::{Host, Legaliser};

/// The most stores that a transfer which may not call is expanded to.
pub(crate) const MOST_STORES: u32 = 1 << 16;

/// The type and the offset of each access.
type Accesses = SmallVec<[(Ty, u64); 16]>;

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// The name of `memcpy` or its kin. Without a flat memory, there is one for each pair of address spaces.
    pub(crate) fn transfer_routine(&mut self, name: &str, spaces: &[u8]) -> String {
        spaces.iter().for_each(|&space| self.require_flat(space));
        let spaces = spaces.iter().filter(|_| !self.description.capabilities.has_flat_memory);
        spaces.fold(name.into(), |name, space| format!("{name}.{space}"))
    }

    /// Copies between places that don't overlap.
    pub(crate) fn copy_bytes(&mut self, to: Address, from: Address, size: u64) {
        if self.copy_inline(to, from, None, size, self.description.copy_limit, false).is_none() {
            let size = self.int(self.pointer_type(), size.into());
            let arguments = [self.pointer_value(to), self.pointer_value(from), size];
            let name = self.transfer_routine("memcpy", &[to.space, from.space]);
            self.call_routine(&name, &arguments, ir::Type::VOID);
        }
    }

    /// The widest accesses that `ends` allow, if `limit` of them are enough. The last may overlap the one before.
    pub(crate) fn plan_accesses(&self, ends: &[Address], size: u64, limit: u32) -> Option<Accesses> {
        let vector = self
            .vector_of(Ty::I32)
            .filter(|&ty| !self.restrictions.forbids(ty))
            .filter(|_| !self.restrictions.no_implicit_vectors);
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

    pub(crate) fn register_holding(&self, memory: Ty) -> Ty {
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

    /// A register whose low `count` bytes are `byte`.
    pub(crate) fn repeat_byte(&mut self, byte: &Val, ty: Ty, count: u32) -> Part {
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
