//! Reduces the layouts of one line to tests and tables, each of which looks at one operand.

use std::ops::RangeInclusive;

use dag_core::description::{Param, ParamKind};
use dag_core::expr::{Builtin, Expr};
use dag_core::id::{FunctionId, ImmId, RegId};

use super::format::{MAX_LOOKUPS, ModeTest, NumberTest, PairTest, Run, Ways};
use crate::layout::{Check, Content, Field, Formula, Layout, Slots, Values, Variant};
use crate::plan::{Plan, Shape, Source};
use crate::set::{Kind, Role};
use crate::syntax::{Expression, Line, Name, Operand};
use crate::{Isa, Slot, Value};

/// A template with one shape of its operands.
#[derive(Clone, Copy)]
pub struct Shaped<'s> {
    pub plan: &'s Plan,
    /// One for each position.
    pub operands: &'s [(&'s Param, Shape)],
}

/// An operand that is looked up in tables.
pub struct Column {
    pub position: u8,
    pub least: i64,
    slots: Slots,
    /// For each value of the operand that the line takes, what the slots then hold.
    values: Vec<Option<Values>>,
    /// For each value, the ways that it leaves.
    pub ways: Vec<Ways>,
}

/// The operand at a position, without so many of its high bits.
#[derive(Clone, Copy)]
struct Number {
    position: u8,
    unused: u8,
}

/// A layout, apart from its tests.
pub struct Filling<'i> {
    pub layout: &'i Layout,
    pub image: u128,
    /// For each column, what each value adds to the image.
    pub tables: Vec<Vec<u64>>,
    pub runs: Vec<Run>,
    pub slot: Option<Slot<'i>>,
}

pub struct Reduced<'i> {
    isa: &'i Isa<'i>,
    variant: &'i Variant,
    /// The values that the template states, and their slots.
    stated: Values,
    stated_slots: Slots,
    /// The immediates without tables, each with its slot.
    numbers: Vec<(usize, Number)>,
    /// The slot of the operand that is a symbol or a label, its position, and what the line adds to it.
    pub symbol: Option<(usize, u8, Value)>,
    /// For each slot that holds a register just as it is given, its position.
    registers: Vec<(u8, u8)>,
    pub columns: Vec<Column>,
    pub mode_tests: Vec<ModeTest>,
    pub pair_tests: Vec<PairTest>,
    pub number_tests: Vec<NumberTest>,
    /// A way that is absent is left to the plan, if it passes those of its tests that are known.
    pub ways: Vec<Option<Filling<'i>>>,
}

impl Shaped<'_> {
    pub fn is_symbol(self, position: usize) -> bool {
        let (param, shape) = self.operands[position];
        matches!(param.kind, ParamKind::Symbol | ParamKind::Label) || matches!(shape, Shape::Relocated(_))
    }

    /// The position of the symbol that an expression names, and the rest of that expression.
    pub fn symbol(self, expression: Expression) -> Option<(u8, Value)> {
        let Expression { modifier, plus: Some(Name::Hole(hole)), minus: None, addend } = expression else {
            return None;
        };
        let (Source::Operand(position) | Source::Printed(position, _)) = self.plan.sources[usize::from(hole)]
        else {
            return None;
        };
        let rest = Value { modifier, ..Value::number(addend) };
        self.is_symbol(position).then_some((position.try_into().ok()?, rest))
    }
}

impl<'i> Reduced<'i> {
    /// It gives nothing for a line that always needs its plan. `small_ranges` says which `Imm`s get tables.
    pub fn new(
        isa: &'i Isa<'i>,
        small_ranges: &[Option<RangeInclusive<i64>>],
        shaped: Shaped,
        line: &Line,
    ) -> Option<Self> {
        let (instruction, variant) = (&isa.set[line.variant.instruction], isa.variant(line.variant));
        if let Role::Directive(_) = instruction.role {
            return None;
        }
        let mut reduced = Reduced {
            isa,
            variant,
            stated: Values::default(),
            stated_slots: 0,
            numbers: Vec::new(),
            symbol: None,
            registers: Vec::new(),
            columns: Vec::new(),
            mode_tests: Vec::new(),
            pair_tests: Vec::new(),
            number_tests: Vec::new(),
            ways: Vec::new(),
        };
        let operands = Vec::from_iter(line.arguments.iter().map(|it| it.operand).enumerate());
        let is_stated = |operand: &Operand| match operand {
            Operand::Number(_) => true,
            Operand::Hole(_) => false,
            Operand::Expression(expression) => expression.constant().is_some(),
        };
        // Each column starts as a copy of the stated values, so those come first.
        for &(slot, operand) in operands.iter().filter(|it| is_stated(&it.1)) {
            reduced.stated[slot] = match operand {
                Operand::Expression(expression) => reduced.read(slot, expression.addend)?,
                Operand::Number(number) => number,
                Operand::Hole(_) => unreachable!("a hole isn't stated"),
            };
        }
        reduced.stated_slots = !0;
        for &(slot, operand) in operands.iter().filter(|it| !is_stated(&it.1)) {
            reduced.stated_slots &= !(1 << slot);
            reduced.add_operand(small_ranges, shaped, slot, operand)?;
        }
        if let Some(option) = isa.set.object.fills_delay_slots.filter(|_| instruction.delay_slot) {
            reduced.test_mode(option.0.into(), false, !0);
        }
        variant.layouts.iter().for_each(|layout| reduced.add_layout(layout));
        (reduced.columns.len() <= MAX_LOOKUPS && reduced.ways.iter().any(Option::is_some)).then_some(reduced)
    }

    pub fn is_branch(&self) -> bool {
        self.symbol.is_some_and(|(slot, ..)| self.variant.kinds[slot] == Some(Kind::Label))
    }

    /// What a slot holds for a number in the text.
    fn read(&self, slot: usize, written: i64) -> Option<i64> {
        match self.variant.kinds[slot]? {
            Kind::Immediate(imm) => {
                self.isa.read_immediate(imm, written).filter(|&it| self.isa.accepts(imm, it))
            }
            Kind::Symbol => Some(written),
            _ => None,
        }
    }

    fn add_operand(
        &mut self,
        small_ranges: &[Option<RangeInclusive<i64>>],
        shaped: Shaped,
        slot: usize,
        operand: Operand,
    ) -> Option<()> {
        let expression = match operand {
            Operand::Hole(hole) => Name::Hole(hole).into(),
            Operand::Expression(expression) => expression,
            Operand::Number(_) => unreachable!("a number is stated"),
        };
        if let Some((position, rest)) = shaped.symbol(expression) {
            return self.symbol.replace((slot, position, rest)).is_none().then_some(());
        }
        let Operand::Hole(hole) = operand else { return None };
        let (isa, source) = (self.isa, &shaped.plan.sources[usize::from(hole)]);
        let (Source::Operand(at) | Source::Half(at, _) | Source::Printed(at, _)) = *source else {
            return None;
        };
        let position = u8::try_from(at).ok()?;
        match (shaped.operands[at].0.kind, self.variant.kinds[slot]?, source) {
            (ParamKind::Register(_), Kind::Register(numbering), Source::Operand(_)) => {
                let numbering = &isa.set[numbering];
                self.registers.push((slot as u8, position));
                let number = |_: &Self, id| numbering.number(RegId(id as u16)).map(i64::from);
                self.add_to_column(slot, position, ids(numbering.registers.iter().flatten())?, number)
            }
            (ParamKind::Register(class), Kind::Register(numbering), &Source::Half(_, half)) => {
                let number = |_: &Self, id| {
                    let half = isa.description[RegId(id as u16)].parts.get(usize::from(half))?;
                    isa.set[numbering].number(*half).map(i64::from)
                };
                self.add_to_column(slot, position, ids(&isa.description[class].order)?, number)
            }
            (ParamKind::Imm(given), ..) if let Some(range) = &small_ranges[given.index()] => {
                let print =
                    if let Source::Printed(_, imm) = *source { &isa.description[imm].print } else { &None };
                let number = |this: &Self, value| this.read(slot, isa.call(print, value)?);
                self.add_to_column(slot, position, range.clone(), number)
            }
            (ParamKind::Imm(given), Kind::Immediate(imm), _) => {
                let print =
                    isa.description[given].print.as_ref().filter(|_| matches!(source, Source::Printed(..)));
                let number = self.read_number(position, given, print, imm)?;
                self.numbers.push((slot, number));
                Some(())
            }
            (ParamKind::Imm(_), Kind::Symbol, Source::Operand(_)) => {
                self.numbers.push((slot, Number { position, unused: 0 }));
                Some(())
            }
            _ => None,
        }
    }

    /// What is read as one `Imm` where the operand is another, and the tests for that.
    fn read_number(
        &mut self,
        position: u8,
        given: ImmId,
        print: Option<&Expr>,
        imm: ImmId,
    ) -> Option<Number> {
        let (set, bits) = (self.isa.set, self.isa.description[imm].ty.bits().min(64));
        let (whole, unused) = (Number { position, unused: 0 }, (64 - bits) as u8);
        set[imm].parse.is_none().then_some(())?;
        match print {
            None if imm == given => return Some(whole),
            None => {
                let (least, most) = set[imm].bounds?;
                if set[given].bounds.is_some_and(|(low, high)| least <= low && high <= most) {
                    return Some(whole);
                }
                // A number may be written with or without a sign.
                if unused > 0 {
                    self.test_number(whole.within(i64::MIN >> unused, (u64::MAX >> unused) as i64), !0);
                }
            }
            Some(Expr::Apply(Builtin::Sext | Builtin::Zext, kept))
                if kept[..] == [Expr::Local(0), Expr::Int(bits.into())] => {}
            Some(_) => return None,
        }
        let (number, (least, most)) = (Number { position, unused }, set[imm].bounds?);
        if (least, most) != (i64::MIN >> unused, i64::MAX >> unused) {
            self.test_number(number.within(least, most), !0);
        }
        Some(number)
    }

    fn add_to_column(
        &mut self,
        slot: usize,
        position: u8,
        range: RangeInclusive<i64>,
        number: impl Fn(&Self, i64) -> Option<i64>,
    ) -> Option<()> {
        let mut column = match self.columns.iter().position(|column| column.position == position) {
            Some(known) => self.columns.remove(known),
            None => {
                let count = u8::try_from(range.end() - range.start() + 1).ok()?.into();
                let (values, ways) = (vec![Some(self.stated); count], vec![0; count]);
                Column { position, least: *range.start(), slots: 0, values, ways }
            }
        };
        column.slots |= 1 << slot;
        for (index, values) in column.values.iter_mut().enumerate() {
            match (values.as_mut(), number(self, column.least + index as i64)) {
                (Some(values), Some(number)) => values[slot] = number,
                _ => *values = None,
            }
        }
        self.columns.push(column);
        Some(())
    }

    fn add_layout(&mut self, layout: &'i Layout) {
        let (isa, variant, count) = (self.isa, self.variant, self.ways.len() as u32);
        if count >= Ways::BITS {
            return;
        }
        let way: Ways = 1 << count;
        let mut slot = None;
        if let Some((at, _, value)) = self.symbol {
            slot = Slot::of(isa, layout, at, value).filter(|it| it.fixup.is_some());
            if layout.needs_known >> at & 1 != 0 || slot.is_none() && !layout.has_lines {
                return;
            }
        }
        let is_stated = |slots: Slots| slots & !self.stated_slots == 0;
        let (mut image, mut is_decided) = (layout.constant, !layout.has_lines);
        let (mut checks, mut fields) = (Vec::new(), Vec::new());
        for check in &layout.checks {
            match check {
                Check::Holds(formula) if !self.is_closed(&formula.expr, &mut Vec::new()) => {
                    is_decided = false
                }
                _ if !is_stated(check.slots()) => checks.push(check),
                _ if check.holds(isa, variant, &self.stated, 0) => {}
                _ => return,
            }
        }
        for field in layout.fields.iter().filter(|&it| slot.is_none_or(|slot| !std::ptr::eq(slot.field, it)))
        {
            match () {
                () if !self.has_closed_content(field) => is_decided = false,
                () if !is_stated(field.slots()) => fields.push(field),
                () if let Some(bits) = self.bits(field, &self.stated) => image |= bits,
                () => return,
            }
        }
        let mut filling = Filling { layout, image, tables: Vec::new(), runs: Vec::new(), slot };
        for at in 0..self.columns.len() {
            let known = self.columns[at].slots | self.stated_slots;
            let own_checks = Vec::from_iter(checks.extract_if(.., |it| it.slots() & !known == 0));
            let own_fields = Vec::from_iter(fields.extract_if(.., |it| it.slots() & !known == 0));
            let mut table = Vec::with_capacity(self.columns[at].values.len());
            for index in 0..self.columns[at].values.len() {
                let bits = self.columns[at].values[index].as_ref().and_then(|values| {
                    own_checks.iter().all(|it| it.holds(isa, variant, values, 0)).then_some(())?;
                    own_fields.iter().try_fold(0, |all, field| Some(all | self.bits(field, values)?))
                });
                self.columns[at].ways[index] |= if bits.is_some() { way } else { 0 };
                is_decided &= bits.unwrap_or(0) >> u64::BITS == 0;
                table.push(bits.unwrap_or(0) as u64);
            }
            filling.tables.push(table);
        }
        checks.into_iter().for_each(|check| is_decided &= self.add_check(check, way).is_some());
        fields.into_iter().for_each(|field| is_decided &= self.add_field(field, way, &mut filling).is_some());
        let mut asked = layout.needs | layout.forbids;
        while asked != 0 {
            let bit = asked.trailing_zeros();
            asked &= asked - 1;
            [(layout.needs, true), (layout.forbids, false)]
                .into_iter()
                .filter(|(bits, _)| bits >> bit & 1 != 0)
                .for_each(|(_, is_on)| self.test_mode(bit, is_on, way));
        }
        // Later layouts have no bit, so the last way that has one stands for them too.
        if count + 1 == Ways::BITS {
            self.mode_tests.iter_mut().for_each(|test| test.others |= way);
            self.pair_tests.iter_mut().for_each(|test| test.others |= way);
            self.number_tests.iter_mut().for_each(|test| test.others |= way);
            self.columns.iter_mut().flat_map(|it| &mut it.ways).for_each(|ways| *ways |= way);
            is_decided = false;
        }
        self.ways.push(is_decided.then_some(filling));
    }

    fn bits(&self, field: &Field, values: &Values) -> Option<u128> {
        field.store(field.indirect_number(self.isa, self.variant, values, 0)?)
    }

    fn number_in(&self, slot: usize) -> Option<Number> {
        self.numbers.iter().find(|it| it.0 == slot).map(|it| it.1)
    }

    /// For a check that no column has settled.
    fn add_check(&mut self, check: &Check, way: Ways) -> Option<()> {
        match *check {
            Check::Is(slot, value) => {
                self.test_number(self.number_in(slot.into())?.within(value, value), way)
            }
            Check::Same(one, other) => {
                let position = |slot| self.registers.iter().find(|it| it.0 == slot).map(|it| it.1);
                (self.variant.kinds[usize::from(one)] == self.variant.kinds[usize::from(other)])
                    .then_some(())?;
                self.pair_tests.push(PairTest { one: position(one)?, other: position(other)?, others: !way });
            }
            Check::Holds(Formula { ref expr, first }) => {
                let Expr::Apply(comparison, sides) = &**expr else { return None };
                let [Expr::Signed(var), Expr::Int(limit)] = sides[..] else { return None };
                let (number, limit) =
                    (self.number_in(usize::from(first) + var.index())?, i64::try_from(limit).ok()?);
                let (least, most) = match comparison {
                    Builtin::Ne => (limit.wrapping_add(1), limit.wrapping_sub(1)),
                    Builtin::Ge => (limit, i64::MAX),
                    Builtin::Gt => (limit.checked_add(1)?, i64::MAX),
                    _ => return None,
                };
                self.test_number(number.within(least, most), way);
            }
            Check::OneOf(..) => return None,
        }
        Some(())
    }

    /// For a field that no column has filled.
    fn add_field(&mut self, field: &Field, way: Ways, filling: &mut Filling) -> Option<()> {
        let Content::Slot(slot) = field.content else { return None };
        let Number { position, unused } = self.number_in(slot.into())?;
        // The runs take the operand as it is given.
        (field.stored.leading_zeros() >= unused.into()).then_some(())?;
        let (bias, zeros) = (field.sign as i64, !field.stored);
        let fits = NumberTest { position, unused, bias, most: u64::MAX, zeros, others: 0 };
        self.test_number(fits, way);
        filling.image |= field.store(0)?;
        filling.runs.extend(field.runs.iter().map(|run| Run {
            position,
            from: run.from,
            to: run.to,
            mask: run.mask,
        }));
        Some(())
    }

    fn test_number(&mut self, test: NumberTest, ways: Ways) {
        match self.number_tests.iter_mut().find(|known| NumberTest { others: 0, ..**known } == test) {
            Some(known) => known.others &= !ways,
            None => self.number_tests.push(NumberTest { others: !ways, ..test }),
        }
    }

    fn test_mode(&mut self, bit: u32, is_on: bool, ways: Ways) {
        let test = ModeTest { bit: bit as u8, wanted: is_on.into(), others: 0 };
        match self.mode_tests.iter_mut().find(|known| ModeTest { others: 0, ..**known } == test) {
            Some(known) => known.others &= !ways,
            None => self.mode_tests.push(ModeTest { others: !ways, ..test }),
        }
    }

    fn has_closed_content(&self, field: &Field) -> bool {
        let is_closed = |expr: &Expr| self.is_closed(expr, &mut Vec::new());
        match field.content {
            Content::Computed(ref formula) => is_closed(&formula.expr),
            Content::Encoded(_, imm) => {
                self.isa.set[imm].encode.iter().chain(&self.isa.set[imm].decode).all(is_closed)
            }
            Content::Slot(_) | Content::Renumbered { .. } => true,
        }
    }

    /// Whether it depends on its variables alone. No hook can be called while the tables are built.
    fn is_closed(&self, expr: &Expr, seen: &mut Vec<FunctionId>) -> bool {
        let is_own_closed = match *expr {
            Expr::Hook(..) | Expr::Feature(_) => false,
            Expr::Call(function, _) if !seen.contains(&function) => {
                seen.push(function);
                self.is_closed(&self.isa.description[function].body, seen)
            }
            _ => true,
        };
        is_own_closed && expr.parts().iter().all(|part| self.is_closed(part, seen))
    }
}

impl Number {
    /// The range may wrap around.
    fn within(self, least: i64, most: i64) -> NumberTest {
        let Number { position, unused } = self;
        NumberTest {
            position,
            unused,
            bias: least.wrapping_neg(),
            most: most.wrapping_sub(least) as u64,
            zeros: 0,
            others: 0,
        }
    }
}

fn ids<'r>(registers: impl IntoIterator<Item = &'r RegId> + Clone) -> Option<RangeInclusive<i64>> {
    Some(registers.clone().into_iter().min()?.0.into()..=registers.into_iter().max()?.0.into())
}
