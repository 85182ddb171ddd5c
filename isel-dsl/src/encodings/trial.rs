//! An emitter that keeps only what the checks ask about.

use assembly::plan::Plan;
use assembly::syntax::{Directive, Operation};
use assembly::{Bound, Choice, Emitter, Encoder, Error, Isa, Slot, SymbolId, Value};

/// Any symbol that another file defines.
pub const EXTERNAL: SymbolId = SymbolId::new(0);
/// A block of the function.
pub const BLOCK: SymbolId = SymbolId::new(1);
const FIRST_TEMPORARY: usize = 2;

/// A branch that reaches so far needs no `range`.
const UNLIMITED_REACH: u64 = 1 << 30;

/// The room that some code takes, and how far it can be from a block that it branches to.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub size: u32,
    pub reach: Option<u64>,
}

impl Extent {
    pub fn widest(self, other: Extent) -> Extent {
        Extent { size: self.size.max(other.size), reach: self.reach.into_iter().chain(other.reach).min() }
    }
}

struct Trial<'i> {
    isa: &'i Isa<'i>,
    extent: Extent,
    temporaries: usize,
    defined: usize,
    lacks_relocation: bool,
}

/// Carries out a plan with an operand for each position.
pub fn run<'i>(encoder: &mut Encoder<'i>, plan: &Plan, operands: &[Bound]) -> Result<Extent, Error> {
    let isa = encoder.isa;
    let mut trial =
        Trial { isa, extent: Extent::default(), temporaries: 0, defined: 0, lacks_relocation: false };
    encoder.plan(plan, &plan.bind(isa, |position| operands[position])?, &mut trial)?;
    if trial.defined < trial.temporaries {
        return Err("it refers to a numeric label that it doesn't define".into());
    }
    if trial.lacks_relocation {
        return Err("it puts a symbol where no fixup with an `elf` takes one".into());
    }
    Ok(trial.extent)
}

impl<'i> Emitter<'i> for Trial<'i> {
    fn symbol(&mut self, _: &str) -> SymbolId {
        EXTERNAL
    }

    fn temporary(&mut self) -> SymbolId {
        self.temporaries += 1;
        SymbolId::new(FIRST_TEMPORARY + self.temporaries)
    }

    fn compute(&mut self, _: Operation<Value>) -> SymbolId {
        self.temporary()
    }

    fn define(&mut self, symbol: SymbolId) -> Result<(), String> {
        self.defined += usize::from(symbol.index() >= FIRST_TEMPORARY);
        Ok(())
    }

    fn equate(&mut self, _: &str, _: Value) -> Result<(), String> {
        Ok(())
    }

    fn instruction(&mut self, _: u128, length: u8) {
        self.extent.size = self.extent.size.saturating_add(length.into());
    }

    fn reference(&mut self, slot: Slot<'i>, value: Value) {
        let fixup = slot.fixup.map(|fixup| &self.isa.set[fixup]);
        self.lacks_relocation |=
            value.plus == Some(EXTERNAL) && value.minus.is_none() && fixup.is_none_or(|it| it.elf.is_none());
        if value == Value::address(BLOCK, 0)
            && fixup.is_some_and(|it| it.origin.is_some() && it.value.is_none())
        {
            let reach = slot
                .field
                .bounds()
                .1
                .unsigned_abs()
                .saturating_sub(fixup.map_or(0, |it| it.ahead.unsigned_abs()));
            self.extent =
                self.extent.widest(Extent { size: 0, reach: Some(reach).filter(|&it| it < UNLIMITED_REACH) });
        }
    }

    fn branch(&mut self, choices: &[Choice<'i>], target: Value) {
        // A numeric label of the same template is near, so the choices for a far target don't count.
        let is_near = target.plus.is_some_and(|symbol| symbol.index() >= FIRST_TEMPORARY);
        let furthest = choices[if is_near { 1 } else { choices.len() - 1 }].slot;
        self.reference(furthest, target);
        self.instruction(0, furthest.length);
    }

    fn directive(&mut self, directive: &Directive, values: &[Value]) -> Result<(), String> {
        let size = match *directive {
            Directive::Data(size) => {
                let Value { modifier, plus, minus, .. } = values[0];
                let is_absolute = plus.is_some() && minus.is_none();
                self.lacks_relocation |=
                    is_absolute && self.isa.set.data_fixup(size, modifier, false).is_none();
                size.into()
            }
            Directive::Bytes(ref bytes) => bytes.len() as u64,
            Directive::Fill(ref bytes) => values[0].addend.unsigned_abs().saturating_mul(bytes.len() as u64),
            Directive::Align { log2, .. } | Directive::AlignData(log2) => (1 << log2) - 1,
            Directive::Leb128 { .. } => u64::BITS.div_ceil(7).into(),
            _ => 0,
        };
        self.extent.size = self.extent.size.saturating_add(size.try_into().unwrap_or(u32::MAX));
        Ok(())
    }
}
