//! Joins stores of constants to neighbouring bytes into wider ones. It edits the IR before that is translated.
//!
//! A joined store takes the place of the last of its pieces, so nothing between them may look at their bytes.

use dag_core::description::Description;
use dag_core::ty::{Ty, low_mask, sign_extend};
use llvm_reader::{Access, Body, InstId, Module, Op, Ordering, Type, TypeKind, Value, ValueKind};

/// The most stores that wait to be joined.
const MAX_WAITING: usize = 32;

#[derive(Default)]
pub struct StoreJoiner {
    /// What the addresses of the waiting stores are offsets from.
    base: Option<ValueKind>,
    /// No two of them overlap.
    waiting: Vec<Piece>,
}

#[derive(Clone, Copy)]
struct Piece {
    store: InstId,
    address: Value,
    access: Access,
    offset: i64,
    bytes: u32,
    bits: u64,
}

impl StoreJoiner {
    pub fn run(&mut self, description: &Description, module: &Module, body: &mut Body) {
        for id in (0..body.insts.len()).map(InstId::new) {
            match body[id].op {
                Op::Store { .. } => self.add(description, module, body, id),
                Op::Binary(..) | Op::Cast(..) | Op::Gep { .. } | Op::ICmp(..) | Op::Select { .. } => {}
                _ if self.waiting.len() > 1 => self.join(description, body),
                _ => self.waiting.clear(),
            }
        }
    }

    fn add(&mut self, description: &Description, module: &Module, body: &mut Body, store: InstId) {
        let inst = &body[store];
        let Op::Store { value, address, access } = inst.op else { return };
        let width = match value.ty.kind() {
            TypeKind::Int(width @ (8 | 16 | 32 | 64)) => width,
            TypeKind::Ptr(0) => module.types.layout.pointer_bits(0),
            _ => return self.join(description, body),
        };
        let is_plain = access.ordering == Ordering::NotAtomic
            && inst.flags.is_empty()
            && body.pc_sections_at(inst.offset).is_none();
        if !is_plain || address.ty != Type::ptr(0) {
            return self.join(description, body);
        }
        let Some((base, offset)) = split(body, address) else { return self.join(description, body) };
        let bytes = width / 8;
        let overlaps =
            |it: &Piece| it.offset < offset + i64::from(bytes) && offset < it.offset + i64::from(it.bytes);
        if self.base != Some(base) || self.waiting.len() == MAX_WAITING || self.waiting.iter().any(overlaps) {
            self.join(description, body);
            self.base = Some(base);
        }
        let bits = match value.kind {
            ValueKind::Int(number) => number as u64 & low_mask(width) as u64,
            ValueKind::Zero => 0,
            _ => return,
        };
        self.waiting.push(Piece { store, address, access, offset, bytes, bits });
    }

    fn join(&mut self, description: &Description, body: &mut Body) {
        self.waiting.sort_unstable_by_key(|it| it.offset);
        let mut rest = &self.waiting[..];
        while !rest.is_empty() {
            let is_adjacent = |pair: &&[Piece]| pair[0].offset + i64::from(pair[0].bytes) == pair[1].offset;
            let most = 1 + rest.windows(2).take(7).take_while(is_adjacent).count();
            let joined =
                (2..=most).rev().find_map(|count| Some((count, joined(description, &rest[..count])?)));
            let pieces;
            (pieces, rest) = rest.split_at(joined.map_or(1, |(count, _)| count));
            let Some((_, whole)) = joined else { continue };
            let (Piece { address, access, .. }, last) = (pieces[0], pieces.iter().map(|it| it.store).max());
            for piece in pieces {
                // A store of an undefined value is dropped.
                body.replace(
                    piece.store,
                    match Some(piece.store) == last {
                        true => Op::Store { value: whole, address, access },
                        false => Op::Store {
                            value: Value { kind: ValueKind::Undef, ..whole },
                            address: piece.address,
                            access,
                        },
                    },
                );
            }
        }
        self.waiting.clear();
    }
}

/// An address as a base and an offset. The offset is small, so that no two are the same in a narrow address space.
fn split(body: &Body, address: Value) -> Option<(ValueKind, i64)> {
    let (base, offset) = match address.kind {
        ValueKind::Global(global, offset) => (ValueKind::Global(global, 0), offset),
        ValueKind::Local(local) => match body[local].inst.map(|inst| body[inst].op) {
            Some(Op::Gep { base, offset, terms }) if terms.is_empty() => (base.kind, offset),
            _ => (address.kind, 0),
        },
        _ => return None,
    };
    (offset.unsigned_abs() < 1 << 14).then_some((base, offset))
}

/// The constant that adjacent pieces make, if one store of it is better than theirs.
fn joined(description: &Description, pieces: &[Piece]) -> Option<Value> {
    let bytes: u32 = pieces.iter().map(|it| it.bytes).sum();
    (bytes.is_power_of_two() && bytes <= description.pointer.bytes().min(8)).then_some(())?;
    let place = |it: &Piece| {
        let before = (it.offset - pieces[0].offset) as u32;
        8 * if description.big_endian { bytes - before - it.bytes } else { before }
    };
    let bits = pieces.iter().fold(0, |bits, it| bits | it.bits << place(it));
    let number = sign_extend(bits.into(), 8 * bytes) as i64;
    let is_allowed = pieces[0].access.align.bytes() >= bytes.into()
        || description.misaligned.contains(&Ty::int(8 * bytes));
    // No processor makes a constant of 64 bits as cheaply as one of 32.
    let is_cheap = i32::try_from(number).is_ok() || pieces.len() > 3;
    (is_allowed && is_cheap).then_some(Value { ty: Type::int(8 * bytes), kind: ValueKind::Int(number) })
}
