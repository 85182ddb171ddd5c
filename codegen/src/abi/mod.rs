//! Places arguments and results in registers and on the stack, as a target's `Convention` says.

mod carrier;
mod image;
#[cfg(test)]
mod tests;

use dag_core::Mode;
use dag_core::description::{Convention, Description, Place};
use dag_core::evaluate::{Environment, evaluate};
use dag_core::expr::{ArgumentFact, Expr};
use dag_core::id::{CursorId, FeatureId, InstId, RegId};
use dag_core::ty::Ty;
use smallvec::{SmallVec, smallvec};

pub use self::carrier::{in_bank, register_type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Pointers too.
    Integer,
    Float,
    Vector,
    /// The contents of a `byval` pointer.
    Memory,
}

/// One scalar or vector of a signature. Aggregates are flattened into these.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub kind: Kind,
    pub size: u64,
    pub align: u64,
    /// The registers that hold a float or a vector as it is: their type and number.
    pub native: Option<(Ty, u32)>,
    /// The bits to which it is extended, or 0.
    pub extended_to: u32,
    /// It is part of an array or a structure.
    pub member: bool,
    pub sret: bool,
    pub nest: bool,
    pub unnamed: bool,
    /// How many elements of one array there are from this value on, itself included.
    pub run: u32,
}

impl Value {
    pub fn new(kind: Kind, size: u64, align: u64) -> Value {
        let (member, sret, nest, unnamed) = (false, false, false, false);
        Value { kind, size, align, native: None, extended_to: 0, member, sret, nest, unnamed, run: 1 }
    }
}

/// A value cut into equal pieces, in the order of memory. The first ones take `registers`, and the rest lie
/// side by side on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub carrier: Ty,
    pub pieces: u64,
    pub cursor: Option<CursorId>,
    pub registers: &'a [RegId],
    /// It is an `f32` in the upper half of its register.
    pub upper_half: bool,
    /// Its place starts it at a register whose position is a multiple of this.
    pub step: u8,
    /// If it hadn't fitted, nothing later would have had the cursor's registers.
    pub exhausts: bool,
    /// From the stack pointer at the call.
    pub stack: u64,
    /// What is placed is a pointer to a copy.
    pub indirect: bool,
    /// `put` and `take`, which stand in for a register.
    pub moves: Option<(InstId, InstId)>,
    /// Why other compilers would put it elsewhere, if they would.
    pub unsupported: Option<&'a str>,
}

impl Location<'_> {
    pub fn stack_pieces(&self) -> u64 {
        if self.moves.is_some() { 0 } else { self.pieces - self.registers.len() as u64 }
    }
}

/// Hands out the places of one list of arguments or results, in order.
#[derive(Clone)]
pub struct Assigner<'a> {
    description: &'a Description,
    convention: &'a Convention,
    mode: Mode,
    variadic: bool,
    taken: SmallVec<[u8; 16]>,
    /// For each cursor, a bit for each register of which only the lower half is taken.
    gaps: SmallVec<[u64; 8]>,
    /// The last value was packed, and is followed by more of its array.
    packs_array: bool,
    index: u32,
    stack: u64,
    /// How much of that `byval` arguments have taken.
    byval_stack: u64,
    /// Where the rest of an array that stays together goes, and how many elements that is.
    group: Option<(Location<'a>, u32)>,
    /// The reason of an `unsupported` place that the current value would have taken.
    passed_over: Option<&'a str>,
}

impl<'a> Assigner<'a> {
    pub fn new(description: &'a Description, convention: &'a Convention, mode: Mode, variadic: bool) -> Self {
        let (taken, gaps) = (smallvec![0; description.cursors.len()], SmallVec::new());
        let (stack, packs_array) = (convention.home_area.into(), false);
        Assigner {
            description,
            convention,
            mode,
            variadic,
            taken,
            gaps,
            packs_array,
            index: 0,
            stack,
            byval_stack: 0,
            group: None,
            passed_over: None,
        }
    }

    pub fn argument(&mut self, value: &Value) -> Location<'a> {
        let before = self.stack;
        let location = self.place(&self.convention.arguments, value, true);
        let location = location.unwrap_or_else(|| self.on_stack(value, 1));
        if value.kind == Kind::Memory {
            self.byval_stack += self.stack - before;
        }
        Location { unsupported: self.passed_over.take(), ..location }
    }

    /// Whether the convention has a place of its own for the static chain.
    pub fn has_static_chain(&self, pointer: &Value) -> bool {
        self.clone().argument(pointer) != self.clone().argument(&Value { nest: true, ..*pointer })
    }

    /// Gives nothing if the results have to go through memory.
    pub fn result(&mut self, value: &Value) -> Option<Location<'a>> {
        let location = self.place(&self.convention.results, value, false);
        let location = location.filter(|location| location.stack_pieces() == 0)?;
        Some(Location { unsupported: self.passed_over.take(), ..location })
    }

    pub fn convention(&self) -> &'a Convention {
        self.convention
    }

    pub fn taken(&self, cursor: CursorId) -> usize {
        self.taken[cursor.index()].into()
    }

    /// As it would be once so many of the cursor's registers were taken.
    pub fn after(&self, cursor: CursorId, taken: u8) -> Self {
        let mut later = self.clone();
        later.taken[cursor.index()] = taken;
        later
    }

    /// The bytes used so far, the home area included.
    pub fn stack_size(&self) -> u64 {
        self.stack
    }

    /// The value of an expression over `taken`, or of a guard that asks about `value`.
    pub fn evaluate(&self, expr: &Expr, value: Option<&Value>) -> Option<i128> {
        evaluate(expr, &self.description.functions, &[], &Question { assigner: self, value })
    }

    fn applies(&self, place: &Place, value: &Value) -> bool {
        place.guard.as_ref().is_none_or(|guard| self.evaluate(guard, Some(value)).unwrap_or(0) != 0)
    }

    fn place(&mut self, places: &'a [Place], value: &Value, may_point: bool) -> Option<Location<'a>> {
        let location = self.next_of_group().or_else(|| self.search(places, value, may_point));
        self.index += u32::from(!value.nest);
        location
    }

    fn search(&mut self, places: &'a [Place], value: &Value, may_point: bool) -> Option<Location<'a>> {
        let mut elements = 1;
        for place in places {
            if !self.applies(place, value) {
                continue;
            }
            if let Some(reason) = &place.unsupported {
                self.passed_over = Some(reason);
                continue;
            }
            if place.indirect {
                let bytes = self.description.pointer.bytes().into();
                let pointer = Value { unnamed: value.unnamed, ..Value::new(Kind::Integer, bytes, bytes) };
                let location = may_point.then(|| self.search(places, &pointer, false))?;
                let location = location.unwrap_or_else(|| self.on_stack(&pointer, 1));
                return Some(Location { indirect: true, ..location });
            }
            let value = &Value {
                align: place.max_align.map_or(value.align, |most| value.align.min(most.into())),
                ..*value
            };
            if place.together {
                elements = value.run;
            }
            match place.cursor {
                Some(cursor) => match self.in_registers(place, cursor, value, elements) {
                    None => continue,
                    location => return location,
                },
                None if place.moves.is_some() => {
                    let (carrier, pieces) = carrier::in_memory(self.description, value);
                    return Some(Location { moves: place.moves, ..nowhere(carrier, pieces) });
                }
                None => return Some(self.on_stack(value, elements)),
            }
        }
        (elements > 1).then(|| self.on_stack(value, elements))
    }

    fn in_registers(
        &mut self,
        place: &Place,
        cursor: CursorId,
        value: &Value,
        elements: u32,
    ) -> Option<Location<'a>> {
        let all = &self.description[cursor].registers[..];
        if place.packs && value.native == Some((Ty::F32, 1)) {
            return self.in_half(place, cursor, elements);
        }
        let (carrier, pieces) = match place.moves {
            Some(_) => carrier::in_memory(self.description, value),
            None => carrier::in_registers(self.description, cursor, value)?,
        };
        let step = if place.aligned { self.step(cursor, value) } else { 1 };
        let first = self.taken(cursor).next_multiple_of(step).min(all.len());
        let wanted = pieces.saturating_mul(elements.into());
        let count = wanted.min((all.len() - first) as u64) as usize;
        let fits = count as u64 == wanted;
        let exhausts = place.straddles || place.exhausts;
        if fits {
            self.taken[cursor.index()] = (first + count) as u8;
        } else if exhausts {
            self.exhaust(cursor);
        }
        let is_full = |cursor| self.taken(cursor) == self.description[cursor].registers.len();
        let continues =
            place.straddles && place.shadows.map_or(elements == 1, |shadow| count > 0 && is_full(shadow));
        if !fits && !continues {
            return None;
        }
        if count == 0 && !fits {
            let align = value.align.min(self.description.frame.align.into());
            return Some(self.on_stack(&Value { align, ..*value }, 1));
        }
        let in_registers = count as u64 * u64::from(carrier.bytes());
        let stack = match place.shadows.map(|shadow| self.shadow(shadow, value, elements)) {
            _ if fits => 0,
            Some(start) => start + in_registers,
            None => self.reserve(pieces * u64::from(carrier.bytes()) - in_registers, 1),
        };
        let registers = match &self.description[cursor].descending[..] {
            // What needs only a half of its pair takes the low one.
            _ if count == 1
                && self.description.is_pair(all[first])
                && !self.description.is_paired(carrier) =>
            {
                &self.description[all[first]].parts[..1]
            }
            [] => &all[first..first + count],
            descending => &descending[all.len() - first - count..][..count],
        };
        let (cursor, moves) = (Some(cursor), place.moves);
        Some(self.open_group(
            Location {
                cursor,
                registers,
                step: step as u8,
                exhausts,
                stack,
                moves,
                ..nowhere(carrier, pieces)
            },
            elements,
        ))
    }

    /// A lone `f32` fills the first gap. The elements of an array lie side by side.
    fn in_half(&mut self, place: &Place, cursor: CursorId, elements: u32) -> Option<Location<'a>> {
        self.gaps.resize(self.taken.len(), 0);
        let (all, taken, gaps) =
            (&self.description[cursor].registers, self.taken(cursor), self.gaps[cursor.index()]);
        let half = match std::mem::take(&mut self.packs_array) || elements > 1 || gaps == 0 {
            true => 2 * taken - usize::from(taken > 0 && gaps >> (taken - 1) != 0),
            false => 2 * gaps.trailing_zeros() as usize + 1,
        };
        if half + elements as usize > 2 * all.len() {
            if place.exhausts {
                self.exhaust(cursor);
            }
            return None;
        }
        let register = half / 2;
        self.packs_array = elements > 1;
        self.gaps[cursor.index()] ^= 1 << register;
        self.taken[cursor.index()] = taken.max(register + 1) as u8;
        let (cursor, registers) = (Some(cursor), &all[register..=register]);
        Some(Location { cursor, registers, upper_half: half % 2 == 1, ..nowhere(Ty::F32, 1) })
    }

    fn exhaust(&mut self, cursor: CursorId) {
        self.taken[cursor.index()] = self.description[cursor].registers.len() as u8;
        if let Some(gaps) = self.gaps.get_mut(cursor.index()) {
            *gaps = 0;
        }
    }

    /// Passes over the registers that a value would have taken, and over the stack where they run out. Gives the
    /// start of that part of the stack.
    fn shadow(&mut self, cursor: CursorId, value: &Value, elements: u32) -> u64 {
        let bytes = u64::from(register_type(self.description, cursor).map_or(1, Ty::bytes));
        let count = self.description[cursor].registers.len();
        let start = self.taken(cursor).next_multiple_of(self.step(cursor, value)).min(count);
        let end = start as u64 + (value.size * u64::from(elements)).div_ceil(bytes);
        self.taken[cursor.index()] = end.min(count as u64) as u8;
        let align = if start == count { value.align.min(self.description.frame.align.into()) } else { 1 };
        if end > count as u64 { self.reserve((end - count as u64) * bytes, align) } else { self.stack }
    }

    /// The value's alignment, in registers.
    fn step(&self, cursor: CursorId, value: &Value) -> usize {
        let bytes = register_type(self.description, cursor).map_or(1, Ty::bytes);
        value.align.min(self.description.frame.align.into()).div_ceil(bytes.into()) as usize
    }

    fn on_stack(&mut self, value: &Value, elements: u32) -> Location<'a> {
        let (carrier, pieces) = carrier::in_memory(self.description, value);
        let size = pieces * u64::from(carrier.bytes());
        let limit = self.description.frame.align.into();
        let align = match value.kind {
            Kind::Memory => value.align,
            _ if carrier.is_wide() => value.align.max(carrier.bytes().into()),
            _ if carrier.is_vector() => value.align.max(carrier.bytes().into()).min(limit),
            _ => value.align.min(limit),
        };
        let mut stack = self.reserve((size * u64::from(elements)).next_multiple_of(align.min(limit)), align);
        if self.description.big_endian && elements == 1 && value.kind != Kind::Memory {
            stack += u64::from(self.convention.slot).saturating_sub(size);
        }
        self.open_group(Location { stack, ..nowhere(carrier, pieces) }, elements)
    }

    fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let slot = u64::from(self.convention.slot).max(1);
        let start = self.stack.next_multiple_of(align.max(slot));
        self.stack = start + size.next_multiple_of(slot);
        start
    }

    /// The first element's share of `whole`.
    fn open_group(&mut self, whole: Location<'a>, elements: u32) -> Location<'a> {
        if elements > 1 {
            let (own, registers) = whole.registers.split_at(whole.registers.len().min(whole.pieces as usize));
            let stack = whole.stack + (whole.pieces - own.len() as u64) * u64::from(whole.carrier.bytes());
            self.group = Some((Location { registers, stack, ..whole }, elements - 1));
            return Location { registers: own, ..whole };
        }
        whole
    }

    fn next_of_group(&mut self) -> Option<Location<'a>> {
        let (rest, elements) = self.group.take()?;
        Some(self.open_group(rest, elements))
    }
}

/// The bits of the widest float that the C convention passes in a float register, up to 64, or else 0.
pub fn widest_float_argument(description: &Description, mode: Mode) -> u32 {
    let Some(convention) = description.conventions.first() else { return 0 };
    let is_in_float_register = |ty: &Ty| {
        let (bytes, native) = (ty.bytes().into(), description.is_legal(*ty).then_some((*ty, 1)));
        let value = Value { native, ..Value::new(Kind::Float, bytes, bytes) };
        let location = Assigner::new(description, convention, mode, false).argument(&value);
        location.carrier.is_float() && !location.registers.is_empty()
    };
    [Ty::F64, Ty::F32].into_iter().find(is_in_float_register).map_or(0, Ty::bits)
}

/// The convention of a library routine.
pub fn convention_of_routine(description: &Description, name: &str) -> u8 {
    let lists_it = |convention: &Convention| convention.routines.iter().any(|routine| routine == name);
    description.conventions.iter().position(lists_it).unwrap_or(0) as u8
}

struct Question<'q> {
    assigner: &'q Assigner<'q>,
    value: Option<&'q Value>,
}

impl Environment for Question<'_> {
    fn feature(&self, feature: FeatureId) -> Option<bool> {
        self.assigner.mode.feature(feature)
    }

    fn pic(&self) -> Option<bool> {
        self.assigner.mode.pic()
    }

    fn argument(&self, fact: ArgumentFact) -> Option<i128> {
        let Question { assigner, value } = *self;
        Some(match fact {
            ArgumentFact::Taken(cursor) => assigner.taken(cursor) as i128,
            ArgumentFact::Index => assigner.index.into(),
            ArgumentFact::StackTaken => (assigner.stack - u64::from(assigner.convention.home_area)).into(),
            ArgumentFact::ByvalTaken => assigner.byval_stack.into(),
            ArgumentFact::IsVariadic => assigner.variadic.into(),
            ArgumentFact::IsInteger => (value?.kind == Kind::Integer).into(),
            ArgumentFact::IsFloat => (value?.kind == Kind::Float).into(),
            ArgumentFact::IsVector => (value?.kind == Kind::Vector).into(),
            ArgumentFact::IsByval => (value?.kind == Kind::Memory).into(),
            ArgumentFact::Size => value?.size.into(),
            ArgumentFact::Align => value?.align.into(),
            ArgumentFact::IsMember => value?.member.into(),
            ArgumentFact::HasRegisters => value?.native.is_some().into(),
            ArgumentFact::IsSret => value?.sret.into(),
            ArgumentFact::IsNest => value?.nest.into(),
            ArgumentFact::IsUnnamed => value?.unnamed.into(),
        })
    }
}

fn nowhere<'a>(carrier: Ty, pieces: u64) -> Location<'a> {
    let (upper_half, exhausts, indirect) = (false, false, false);
    Location {
        carrier,
        pieces,
        cursor: None,
        registers: &[],
        upper_half,
        step: 1,
        exhausts,
        stack: 0,
        indirect,
        moves: None,
        unsupported: None,
    }
}

/// How many of `stack_size` bytes of arguments a callee takes off the stack, unless that is more than a call can say.
pub fn popped(convention: &Convention, variadic: bool, stack_size: u64) -> Option<u16> {
    if convention.callee_pops && !variadic { stack_size.try_into().ok() } else { Some(0) }
}
