//! Lays constants out as data. Recursion follows their nesting, which the reader limits.

use llvm_reader::{BinaryOp, CastOp, GlobalId, Op, Pool, Type, TypeKind, Types, Value, ValueKind};

use super::data::{Data, Item, is_code_pointer};
use crate::Unit;
use machine::mir::SymbolId;

struct Layout<'a> {
    unit: &'a Unit<'a>,
    pool: &'a Pool,
    data: Data<'a>,
    /// The variable that the constant initialises, if there is one.
    owner: Option<SymbolId>,
    /// How far into the constant the next byte lies.
    position: u64,
}

/// What the assembler and linker can compute: `plus - minus + addend`.
#[derive(Clone, Copy, Default)]
struct Sum {
    plus: Option<SymbolId>,
    minus: Option<SymbolId>,
    addend: i64,
    /// `plus` is a function that another module may define, and stands for a local stub that leads to it.
    stub: bool,
}

const BEYOND_THE_LINKER: &str = "the initialiser has a constant expression that a linker can't compute";

impl<'a> Data<'a> {
    /// The data has as many bytes as the value's type takes in an array.
    pub fn of(unit: &'a Unit<'a>, value: Value) -> Result<Self, String> {
        Data::from_pool(unit, &unit.module.pool, value)
    }

    /// The data of a value whose parts are in `pool`.
    pub fn from_pool(unit: &'a Unit<'a>, pool: &'a Pool, value: Value) -> Result<Self, String> {
        Layout::new(unit, pool).finish(value)
    }

    /// The data of a variable's initialiser, which may hold distances from that variable.
    pub fn of_initializer(unit: &'a Unit<'a>, owner: GlobalId, value: Value) -> Result<Self, String> {
        Layout { owner: Some(unit.symbols.global(owner)), ..Layout::new(unit, &unit.module.pool) }
            .finish(value)
    }

    /// The low `bytes` bytes of `bits` as an integer, padded to a power of two.
    pub fn of_bits(unit: &'a Unit<'a>, bits: u128, bytes: u8) -> Self {
        let mut layout = Layout::new(unit, &unit.module.pool);
        layout.words(&[bits as u64, (bits >> 64) as u64], bytes.into());
        layout.zeros((bytes.next_power_of_two() - bytes).into());
        layout.data
    }
}

/// A symbol and an offset from it, as the target of an alias has to be.
pub fn address(unit: &Unit, value: Value) -> Option<(SymbolId, i64)> {
    let sum = sum(unit, &unit.module.pool, value).filter(|sum| sum.minus.is_none())?;
    Some((sum.plus?, sum.addend))
}

impl<'a> Layout<'a> {
    fn new(unit: &'a Unit<'a>, pool: &'a Pool) -> Self {
        Layout { unit, pool, data: Data::default(), owner: None, position: 0 }
    }

    fn finish(mut self, value: Value) -> Result<Data<'a>, String> {
        self.value(value)?;
        Ok(self.data)
    }

    fn zeros(&mut self, count: u64) {
        self.data.push(Item::Zeros(count));
    }

    fn value(&mut self, value: Value) -> Result<(), String> {
        let (types, pool) = (&self.unit.module.types, self.pool);
        let (start, mut end) = (self.position, 0);
        match value.kind {
            ValueKind::Zero | ValueKind::Undef | ValueKind::Poison => {}
            ValueKind::Bytes(bytes) if pool[bytes].iter().all(|&byte| byte == 0) => {}
            ValueKind::Bytes(bytes) => {
                self.data.push(Item::Bytes(&pool[bytes]));
                end = bytes.len() as u64;
            }
            ValueKind::Aggregate(members)
                if let Some(size) = integer_size(&pool[members], value.ty, types) =>
            {
                for member in &pool[members] {
                    let ValueKind::Int(number) = member.kind else { unreachable!("all are numbers") };
                    self.integer(size, number as u64 & u64::MAX >> (64 - 8 * size));
                }
                end = size * members.len() as u64;
            }
            ValueKind::Aggregate(members) if value.ty.is_aggregate() => {
                for (index, &member) in pool[members].iter().enumerate() {
                    let (ty, offset) = types.member(value.ty, index as u64).ok_or(BEYOND_THE_LINKER)?;
                    self.zeros(offset - end);
                    self.position = start + offset;
                    self.value(member)?;
                    end = offset + types.size_of(ty);
                }
            }
            _ => {
                end = types.store_size_of(value.ty);
                if value.ty.is_vector() { self.vector(value, end)? } else { self.scalar(value, end)? }
            }
        }
        self.zeros(types.size_of(value.ty) - end);
        Ok(())
    }

    fn vector(&mut self, vector: Value, bytes: u64) -> Result<(), String> {
        let (layout, pool) = (&self.unit.module.types.layout, self.pool);
        let TypeKind::Vector { element, lanes, .. } = vector.ty.kind() else { return Ok(()) };
        let lane = |nth: u32| match vector.kind {
            ValueKind::Aggregate(members) => Ok(pool[members][nth as usize]),
            ValueKind::Splat(lane) => Ok(pool[lane]),
            _ => Err(BEYOND_THE_LINKER),
        };
        let bits = layout.bits_of(element);
        if bits.is_multiple_of(8) {
            for nth in 0..lanes {
                self.scalar(lane(nth)?, bits / 8)?;
                self.position += bits / 8;
            }
            return Ok(());
        }
        // Lanes that are no whole bytes are packed like one long integer.
        let mut packed = vec![0; bytes.div_ceil(8) as usize];
        for nth in 0..lanes {
            let words = self.plain_words(lane(nth)?).ok_or(BEYOND_THE_LINKER)?;
            let start = bits * u64::from(if layout.big_endian { lanes - 1 - nth } else { nth });
            for (from, to) in (0..bits).zip(start..) {
                packed[to as usize / 64] |= (words[from as usize / 64] >> (from % 64) & 1) << (to % 64);
            }
        }
        self.words(&packed, bytes);
        Ok(())
    }

    fn scalar(&mut self, value: Value, bytes: u64) -> Result<(), String> {
        if let Some(words) = self.plain_words(value) {
            self.words(&words, bytes);
            return Ok(());
        }
        let pointer = u64::from(self.unit.description.pointer.bytes());
        let Some(Sum { plus: Some(plus), minus, addend, stub }) = sum(self.unit, self.pool, value) else {
            return Err(BEYOND_THE_LINKER.into());
        };
        if stub && minus.is_some() {
            return self.distance_to_stub(plus, addend, minus == self.owner && bytes == 4);
        }
        let width = bytes.min(pointer);
        let is_inexact = is_code_pointer(self.unit, plus) && (width < pointer || minus.is_some());
        if !width.is_power_of_two() || width < bytes && minus.is_some() || is_inexact {
            return Err(BEYOND_THE_LINKER.into());
        }
        let big_endian = self.unit.description.big_endian;
        self.zeros(if big_endian { bytes - width } else { 0 });
        self.data.push(Item::Fixup { size: width as u8, plus, minus, addend });
        self.zeros(if big_endian { 0 } else { bytes - width });
        Ok(())
    }

    /// A relocation can only give the distance from its own place, so the rest goes into the addend.
    fn distance_to_stub(
        &mut self,
        function: SymbolId,
        addend: i64,
        is_from_owner: bool,
    ) -> Result<(), String> {
        let entry = &self.unit.description.assembler.plt_entry;
        if entry.lines.is_empty() || !is_from_owner {
            return Err("this distance to a `dso_local_equivalent` is not supported".into());
        }
        self.data.push(Item::StubDistance { function, addend: addend.wrapping_add(self.position as i64) });
        Ok(())
    }

    /// The bits of a scalar that holds no address, lowest first.
    fn plain_words(&self, value: Value) -> Option<smallvec::SmallVec<[u64; 2]>> {
        let bits = self.unit.module.types.layout.bits_of(value.ty);
        let low = match value.kind {
            ValueKind::Wide(words) => return Some(self.pool[words].into()),
            ValueKind::Float(bits) => bits as i64,
            _ => sum(self.unit, self.pool, value).filter(|sum| sum.plus.or(sum.minus).is_none())?.addend,
        };
        let mut words: smallvec::SmallVec<_> =
            smallvec::smallvec![(low >> 63) as u64; bits.div_ceil(64) as usize];
        words[0] = low as u64;
        words[(bits - 1) as usize / 64] &= u64::MAX >> (bits.wrapping_neg() % 64);
        Some(words)
    }

    /// An integer of any size.
    fn words(&mut self, words: &[u64], bytes: u64) {
        let byte = |nth: u64| words.get(nth as usize / 8).map_or(0, |word| word >> (nth % 8 * 8) & 0xff);
        let mut done = 0;
        while done < bytes {
            let size = 1 << (bytes - done).min(8).ilog2();
            let start = if self.unit.description.big_endian { bytes - done - size } else { done };
            let piece: u64 = (0..size).fold(0, |piece, nth| piece | byte(start + nth) << (8 * nth));
            self.integer(size, piece);
            done += size;
        }
    }

    #[inline]
    fn integer(&mut self, size: u64, value: u64) {
        self.data.push(if value == 0 {
            Item::Zeros(size)
        } else {
            Item::Integer { size: size as u8, value }
        });
    }
}

/// The size of each member of a table of plain numbers, which most large constants are.
fn integer_size(members: &[Value], whole: Type, types: &Types) -> Option<u64> {
    let is_number = |value: &&Value| matches!(value.kind, ValueKind::Int(_));
    let ty = members.first().filter(is_number)?.ty;
    let size = types.size_of(ty);
    let is_dense = matches!(size, 1 | 2 | 4 | 8)
        && types.layout.bits_of(ty) == 8 * size
        && types.size_of(whole) == size * members.len() as u64;
    (whole.is_aggregate() && is_dense && members.iter().all(|it| it.ty == ty && is_number(&it)))
        .then_some(size)
}

fn sum(unit: &Unit, pool: &Pool, value: Value) -> Option<Sum> {
    let symbols = &unit.symbols;
    let symbol = |plus, addend| Some(Sum { plus: Some(plus), addend, ..Sum::default() });
    match value.kind {
        ValueKind::Int(addend) => Some(Sum { addend, ..Sum::default() }),
        ValueKind::Zero | ValueKind::Undef | ValueKind::Poison => Some(Sum::default()),
        ValueKind::Global(global, addend) => symbol(symbols.global(global), addend),
        ValueKind::DsoLocalEquivalent(global) => {
            Some(Sum { stub: !symbols.facts_of_global(global).local, ..symbol(symbols.global(global), 0)? })
        }
        ValueKind::BlockAddress(address) => symbol(symbols.block_address(address), 0),
        ValueKind::Expression(op) => expression(unit, pool, pool[op], value.ty),
        _ => None,
    }
}

fn expression(unit: &Unit, pool: &Pool, op: Op, ty: Type) -> Option<Sum> {
    let layout = &unit.module.types.layout;
    let bits = layout.bits_of(ty);
    let number = |sum: Sum| Some(sum.addend).filter(|_| sum.plus.or(sum.minus).is_none());
    let plain = |addend| Sum { addend, ..Sum::default() };
    let result = match op {
        _ if ty.is_vector() || bits > 64 => return None,
        Op::Cast(CastOp::Bitcast, Value { kind: ValueKind::Float(bits), .. }) => plain(bits as i64),
        Op::Cast(CastOp::Trunc | CastOp::IntToPtr, Value { kind: ValueKind::Wide(words), .. }) => {
            plain(pool[words][0] as i64)
        }
        Op::Cast(CastOp::Trunc | CastOp::Bitcast | CastOp::AddrSpaceCast, from) => sum(unit, pool, from)?,
        Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr, from) => {
            let (sum, mask) = (sum(unit, pool, from)?, u64::MAX >> (64 - layout.bits_of(from.ty).min(64)));
            number(sum).map_or(sum, |number| plain(number & mask as i64))
        }
        Op::Gep { base, offset, terms } => {
            let mut address = add(sum(unit, pool, base)?, plain(offset))?;
            for term in &pool[terms] {
                let index = sum(unit, pool, term.index).filter(|_| !term.scalable)?;
                let scaled = if term.scale == 1 {
                    index
                } else {
                    plain(number(index)?.wrapping_mul(term.scale as i64))
                };
                address = add(address, scaled)?;
            }
            address
        }
        Op::Binary(op, a, b) => match (op, sum(unit, pool, a)?, sum(unit, pool, b)?) {
            (BinaryOp::Add, a, b) => add(a, b)?,
            (BinaryOp::Sub, a, b) => {
                add(a, Sum { plus: b.minus, minus: b.plus, addend: b.addend.wrapping_neg(), stub: false })?
            }
            (BinaryOp::Xor, a, b) => plain(number(a)? ^ number(b)?),
            (BinaryOp::Mul, a, b) => plain(number(a)?.wrapping_mul(number(b)?)),
            _ => return None,
        },
        _ => return None,
    };
    Some(Sum { addend: result.addend << (64 - bits) >> (64 - bits), ..result })
}

fn add(a: Sum, b: Sum) -> Option<Sum> {
    let (mut plus, mut minus) = ([a.plus, b.plus], [a.minus, b.minus]);
    for plus in &mut plus {
        if let Some(minus) = minus.iter_mut().find(|minus| plus.is_some() && **minus == *plus) {
            (*plus, *minus) = (None, None);
        }
    }
    let only = |[a, b]: [Option<SymbolId>; 2]| if a.and(b).is_some() { None } else { Some(a.or(b)) };
    let (addend, stub) = (a.addend.wrapping_add(b.addend), a.stub || b.stub);
    Some(Sum { plus: only(plus)?, minus: only(minus)?, addend, stub })
}
