//! Turns a `DIExpression` and its IR values into a recipe.
//!
//! A value that no register holds is worked out from its operands. Whatever can't be said exactly is lost.

use dag_core::ty::low_mask;
use gimli::DwOp;
use llvm_reader::{
    BinaryOp, Body, CastOp, GlobalId, GlobalKind, Item, Linkage, MetadataRef, Op, Type, TypeKind, Value,
    ValueKind,
};
use smallvec::{SmallVec, smallvec};

use super::fields::Fields;
use super::recipe::{Piece, Recipe, Term};
use crate::Unit;
use machine::mir::Function;
use machine::mir::ValueLocation;

/// How many instructions deep a value is salvaged, and how long the result may be.
const MAX_DEPTH: u32 = 4;
const MAX_TERMS: usize = 256;

/// A `DIExpression`, with its closing operations taken off and put in fields.
pub struct DiExpression<'a> {
    items: SmallVec<[Item<'a>; 8]>,
    pub piece: Piece,
    /// It computes the variable's value, rather than its address.
    pub is_value: bool,
    /// The variable is only these bits of the result, as a structured binding to a bit-field is.
    field: Option<BitField>,
}

#[derive(Clone, Copy)]
struct BitField {
    /// From the lowest bit.
    offset: u32,
    bits: u32,
    is_signed: bool,
}

impl<'a> DiExpression<'a> {
    /// Nothing if it names a fragment outside `whole`.
    pub fn read(unit: &Unit<'a>, node: Option<MetadataRef>, whole: Piece) -> Option<Self> {
        let fields = Fields::of(unit.module, node);
        let mut items: SmallVec<[Item; 8]> = fields.items.into_iter().map(|(_, item)| item).collect();
        let mut piece = whole;
        if let [.., Item::Word("DW_OP_LLVM_fragment"), Item::Unsigned(start), Item::Unsigned(bits)] =
            items[..]
        {
            piece = Piece { start: start.try_into().ok()?, end: start.checked_add(bits)?.try_into().ok()? };
            items.truncate(items.len() - 3);
        }
        let is_value = items.last() == Some(&Item::Word("DW_OP_stack_value"));
        items.truncate(items.len() - usize::from(is_value));
        let mut field = None;
        if let [.., Item::Word(word), Item::Unsigned(offset), Item::Unsigned(bits)] = items[..]
            && let Some(extension) = word.strip_prefix("DW_OP_LLVM_extract_bits_")
        {
            let (offset, bits) = (u16::try_from(offset).ok()?.into(), u16::try_from(bits).ok()?.into());
            field = Some(BitField { offset, bits, is_signed: extension == "sext" });
            items.truncate(items.len() - 3);
        }
        (whole.contains(piece) && piece.bits() > 0).then_some(DiExpression { items, piece, is_value, field })
    }
}

pub type Recipes = SmallVec<[(Piece, Recipe); 2]>;

pub struct Compiler<'a> {
    unit: &'a Unit<'a>,
    /// Absent for a global.
    code: Option<(&'a Body<'a>, &'a Function)>,
    word: u32,
    terms: Vec<Term>,
    /// For each value on the stack, how many of its low bits are right. A literal has 0, and fits any width.
    widths: SmallVec<[u32; 8]>,
}

impl<'a> Compiler<'a> {
    pub fn new(unit: &'a Unit<'a>, code: Option<(&'a Body<'a>, &'a Function)>) -> Self {
        Compiler {
            unit,
            code,
            word: unit.description.pointer.bits(),
            terms: Vec::new(),
            widths: SmallVec::new(),
        }
    }

    /// A variable that lies in memory, at the result of the expression.
    pub fn memory(&mut self, values: &[Value], expression: &DiExpression) -> Option<Recipe> {
        self.evaluate(values, &expression.items)?;
        if expression.is_value || self.widths[..] != [self.word] {
            return None;
        }
        let Some(field) = expression.field else { return Some(Recipe::Terms(self.terms.clone())) };
        // The lowest bit of a big-endian unit is at its end, and the IR doesn't say how long the unit is.
        if self.unit.description.big_endian {
            return None;
        }
        self.add((field.offset / 8).into())?;
        let field = BitField { offset: field.offset % 8, ..field };
        self.load((field.offset + field.bits).div_ceil(8))?;
        self.extract(field, expression.piece)
    }

    /// A variable that equals the result of the expression. The pieces that are left out are lost.
    pub fn value(&mut self, values: &[Value], expression: &DiExpression) -> Recipes {
        let (piece, items) = (expression.piece, &expression.items[..]);
        let items = items
            .strip_prefix(&[Item::Word("DW_OP_LLVM_arg"), Item::Unsigned(0)])
            .filter(|rest| rest.is_empty())
            .unwrap_or(items);
        let recipe = match (values, items) {
            _ if let Some(field) = expression.field => {
                let is_bare = items.is_empty()
                    && values.iter().all(|value| !matches!(value.ty.kind(), TypeKind::Ptr(_)));
                let result = self.evaluate(values, items).filter(|()| expression.is_value || is_bare);
                result.and_then(|()| self.extract(field, piece))
            }
            (&[value], []) => match self.split(value, piece) {
                Some(recipes) => return recipes,
                None if self.bits(value.ty).is_some_and(|bits| bits == 1 || bits >= piece.bits()) => {
                    self.computed(values, items, piece)
                }
                None => None,
            },
            (_, [address @ .., Item::Word("DW_OP_deref")]) => {
                self.evaluate(values, address).map(|()| Recipe::Terms(self.terms.clone()))
            }
            _ if expression.is_value => self.computed(values, items, piece),
            _ => None,
        };
        recipe.map(|recipe| (piece, recipe)).into_iter().collect()
    }

    fn computed(&mut self, values: &[Value], items: &[Item], piece: Piece) -> Option<Recipe> {
        self.evaluate(values, items).filter(|()| piece.bits() <= self.word)?;
        if self.widths[0] < piece.bits() {
            self.extend(false)?;
        }
        self.op(gimli::DW_OP_stack_value);
        Some(Recipe::Terms(self.terms.clone()))
    }

    /// Takes a bit-field out of the value on the stack.
    fn extract(&mut self, field: BitField, piece: Piece) -> Option<Recipe> {
        let width = Some(self.widths[0]).filter(|&width| width > 0).unwrap_or(self.word);
        if field.bits == 0 || field.offset + field.bits > width || piece.bits() > self.word {
            return None;
        }
        if field.offset > 0 {
            self.number(field.offset.into());
            self.op(gimli::DW_OP_shr);
        }
        self.extend_from(field.bits, field.is_signed);
        self.op(gimli::DW_OP_stack_value);
        Some(Recipe::Terms(self.terms.clone()))
    }

    /// A value that exists as it is, in constants and registers: one recipe for each of its parts.
    fn split(&self, value: Value, piece: Piece) -> Option<Recipes> {
        let lane = self.bits(value.ty.scalar()).filter(|_| !value.ty.is_scalable_vector())?;
        let bits = lane.checked_mul(value.ty.lanes().unwrap_or(1))?;
        let big_endian = self.unit.description.big_endian;
        let constant = |number: u128, piece: Piece| {
            let (mut bytes, size) = (number.to_le_bytes(), piece.bits().div_ceil(8));
            let used = bytes.get_mut(..size as usize)?;
            if big_endian {
                used.reverse();
            }
            Some((piece, Recipe::Terms(vec![Term::Implicit { bytes, size: size as u8 }])))
        };
        let number = match value.kind {
            ValueKind::Int(number) if bits == 1 => number as u128 & 1,
            ValueKind::Int(number) if number >= 0 || bits >= piece.bits() => number as u128,
            ValueKind::Float(number) if bits == piece.bits() => number.into(),
            ValueKind::Zero => 0,
            _ => {
                let is_plain = bits == piece.bits() || bits > piece.bits() && !big_endian;
                let parts = Some(self.parts(value)).filter(|parts| is_plain && !parts.is_empty())?;
                let (mut recipes, mut done) = (Recipes::new(), 0);
                for part in parts {
                    let (ValueLocation::Register(_, ty) | ValueLocation::Constant(ty, _)) = (*part)? else {
                        return None;
                    };
                    if value.ty.is_vector() && (ty.lane_bits() != lane || big_endian) || done == piece.bits()
                    {
                        break;
                    }
                    let size = ty.bits().min(piece.bits() - done);
                    let start = if big_endian { piece.end - done - size } else { piece.start + done };
                    let own = Piece { start, end: start + size };
                    done += size;
                    recipes.extend(match (*part)? {
                        ValueLocation::Register(vreg, _) => Some((own, Recipe::Register(vreg))),
                        ValueLocation::Constant(ty, [low, high]) if !ty.is_wide() => {
                            constant(u128::from(high) << 64 | u128::from(low), own)
                        }
                        _ => None,
                    });
                }
                return Some(recipes);
            }
        };
        Some(smallvec![constant(number, piece)?])
    }

    fn parts(&self, value: Value) -> &'a [Option<ValueLocation>] {
        let (ValueKind::Local(local), Some((_, function))) = (value.kind, self.code) else { return &[] };
        &function.source_map.parts[function.source_map.locals[local.index()].range()]
    }

    fn bits(&self, ty: Type) -> Option<u32> {
        match ty.kind() {
            TypeKind::Int(bits) => Some(bits),
            TypeKind::Float(kind) => Some(kind.bits()),
            TypeKind::Ptr(0) => Some(self.word),
            _ => None,
        }
    }

    /// Leaves one value on the stack.
    fn evaluate(&mut self, values: &[Value], mut items: &[Item]) -> Option<()> {
        self.terms.clear();
        self.widths.clear();
        if let Some(&value) = values.first().filter(|_| !items.contains(&Item::Word("DW_OP_LLVM_arg"))) {
            self.push(value, 0)?;
        }
        while let [first, rest @ ..] = items {
            let Item::Word(word) = first else { return None };
            let taken;
            (taken, _) = match (word.strip_prefix("DW_OP_")?, rest) {
                ("LLVM_arg", &[Item::Unsigned(index), ..]) => {
                    (1, self.push(*values.get(index as usize)?, 0)?)
                }
                ("constu" | "consts", &[Item::Unsigned(number), ..]) => (1, self.literal(number as i64)),
                ("consts", &[Item::Negative(number), ..]) => (1, self.literal(number)),
                ("plus_uconst", &[Item::Unsigned(number), ..]) => (1, self.add(number as i64)?),
                ("LLVM_convert", &[Item::Unsigned(bits), Item::Word(encoding), ..]) => {
                    (2, self.convert(bits.try_into().ok()?, encoding == "DW_ATE_signed")?)
                }
                ("deref", _) => (0, self.load(self.word / 8)?),
                ("deref_size", &[Item::Unsigned(size), ..]) => (1, self.load(size.try_into().ok()?)?),
                ("not", _) => (0, self.op(gimli::DW_OP_not)),
                ("neg", _) => (0, self.op(gimli::DW_OP_neg)),
                (name, _) => (0, self.binary(binary_named(name)?)?),
            };
            items = &rest[taken..];
        }
        (self.widths.len() == 1 && self.terms.len() <= MAX_TERMS).then_some(())
    }

    /// Pushes an integer or a pointer, or the low word of a wider one.
    fn push_low(&mut self, value: Value, depth: u32) -> Option<()> {
        let bits = self.bits(value.ty).filter(|_| !value.ty.has_floats())?.min(self.word);
        let globals = &self.unit.module.globals;
        let part = self.parts(value).first().copied().flatten();
        match (value.kind, part) {
            (ValueKind::Int(number), _) => self.literal(number),
            (ValueKind::Zero, _) => self.literal(0),
            (ValueKind::Global(global, offset), _) => self.symbol(global, offset)?,
            (_, Some(ValueLocation::Constant(_, [low, _]))) => self.literal(low as i64),
            (_, Some(ValueLocation::Register(vreg, _))) => self.term(Term::Register(vreg)),
            (_, Some(ValueLocation::Slot(slot, offset))) => self.term(Term::Slot(slot, offset)),
            (_, Some(ValueLocation::Symbol(symbol, offset))) if symbol.index() < globals.len() => {
                self.symbol(GlobalId::new(symbol.index()), offset)?;
            }
            (ValueKind::Local(local), _) if depth < MAX_DEPTH && self.terms.len() < MAX_TERMS => {
                let (body, _) = self.code?;
                self.salvage(body, body[body[local].inst?].op, depth + 1)?;
            }
            _ => return None,
        }
        *self.widths.last_mut()? = bits;
        Some(())
    }

    fn push(&mut self, value: Value, depth: u32) -> Option<()> {
        self.bits(value.ty).filter(|&bits| bits <= self.word)?;
        self.push_low(value, depth)
    }

    fn salvage(&mut self, body: &Body, op: Op, depth: u32) -> Option<()> {
        match op {
            Op::Cast(CastOp::Trunc, value) => self.push_low(value, depth),
            Op::Cast(op @ (CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt | CastOp::IntToPtr), value) => {
                self.push(value, depth)?;
                self.extend(op == CastOp::SExt)
            }
            Op::Binary(op, a, b) => {
                self.push(a, depth)?;
                self.push(b, depth)?;
                self.binary(binary_for(op)?)
            }
            Op::Gep { base, offset, terms } => {
                self.push(base, depth)?;
                for term in &body[terms] {
                    self.push(term.index, depth)?;
                    self.convert(self.word, true)?;
                    self.literal(term.scale as i64);
                    self.binary(gimli::DW_OP_mul)?;
                    self.binary(gimli::DW_OP_plus)?;
                }
                self.add(offset)
            }
            _ => None,
        }
    }

    /// Naming a symbol that the module doesn't define could change what is linked.
    fn symbol(&mut self, id: GlobalId, offset: i64) -> Option<()> {
        let global = &self.unit.module[id];
        let is_printed = !global.is_declaration()
            && !matches!(global.linkage, Linkage::AvailableExternally | Linkage::Appending)
            && global.section.as_deref() != Some("llvm.metadata");
        let has_address = global.thread_local.is_none() && !matches!(global.kind, GlobalKind::IFunc { .. });
        (is_printed && has_address).then(|| self.term(Term::Symbol(id, offset)))
    }

    fn op(&mut self, op: DwOp) {
        self.terms.push(Term::Op(op));
    }

    fn term(&mut self, term: Term) {
        self.terms.push(term);
        self.widths.push(self.word);
    }

    fn number(&mut self, number: i64) {
        self.terms.push(Term::Number(number));
    }

    fn literal(&mut self, number: i64) {
        self.number(number);
        self.widths.push(0);
    }

    fn add(&mut self, number: i64) -> Option<()> {
        if number == 0 {
            return Some(());
        }
        self.literal(number);
        self.binary(gimli::DW_OP_plus)
    }

    fn load(&mut self, size: u32) -> Option<()> {
        *self.widths.last_mut().filter(|_| (1..=self.word / 8).contains(&size))? = self.word;
        self.terms.push(Term::Load(size as u8));
        Some(())
    }

    fn convert(&mut self, bits: u32, signed: bool) -> Option<()> {
        if bits > *self.widths.last().filter(|_| (1..=self.word).contains(&bits))? {
            self.extend(signed)?;
        }
        *self.widths.last_mut()? = bits;
        Some(())
    }

    /// Makes all of the top word right.
    fn extend(&mut self, signed: bool) -> Option<()> {
        self.extend_from(*self.widths.last()?, signed);
        Some(())
    }

    fn extend_from(&mut self, bits: u32, signed: bool) {
        if bits == 0 || bits >= self.word {
            return;
        }
        if signed {
            let spare = self.word - bits;
            for shift in [gimli::DW_OP_shl, gimli::DW_OP_shra] {
                self.number(spare.into());
                self.op(shift);
            }
        } else {
            self.number(low_mask(bits) as i64);
            self.op(gimli::DW_OP_and);
        }
    }

    fn binary(&mut self, op: DwOp) -> Option<()> {
        let bits = self.widths.pop()?.max(self.widths.pop()?);
        let compares = matches!(op, gimli::DW_OP_eq | gimli::DW_OP_ne);
        let signed = matches!(op, gimli::DW_OP_shra | gimli::DW_OP_div);
        if compares || signed || matches!(op, gimli::DW_OP_shl | gimli::DW_OP_shr) {
            let narrow_operands = if bits < self.word { 2 } else { 0 };
            for _ in 0..narrow_operands {
                self.extend_from(bits, signed);
                self.op(gimli::DW_OP_swap);
            }
        }
        self.op(op);
        self.widths.push(if compares { 1 } else { bits });
        Some(())
    }
}

/// The ordering comparisons and `mod` don't say whether they are signed.
fn binary_named(name: &str) -> Option<DwOp> {
    use gimli::*;
    let known = [
        DW_OP_plus,
        DW_OP_minus,
        DW_OP_mul,
        DW_OP_div,
        DW_OP_and,
        DW_OP_or,
        DW_OP_xor,
        DW_OP_shl,
        DW_OP_shr,
        DW_OP_shra,
        DW_OP_eq,
        DW_OP_ne,
    ];
    known.into_iter().find(|op| op.static_string().and_then(|it| it.strip_prefix("DW_OP_")) == Some(name))
}

fn binary_for(op: BinaryOp) -> Option<DwOp> {
    Some(match op {
        BinaryOp::Add => gimli::DW_OP_plus,
        BinaryOp::Sub => gimli::DW_OP_minus,
        BinaryOp::Mul => gimli::DW_OP_mul,
        BinaryOp::And => gimli::DW_OP_and,
        BinaryOp::Or => gimli::DW_OP_or,
        BinaryOp::Xor => gimli::DW_OP_xor,
        BinaryOp::Shl => gimli::DW_OP_shl,
        BinaryOp::LShr => gimli::DW_OP_shr,
        BinaryOp::AShr => gimli::DW_OP_shra,
        _ => return None,
    })
}
