//! What a template emits, noted once so that later uses only put in their symbols. The lines around every function,
//! and those of each entry in a jump table, would otherwise be interpreted anew each time.

use assembly::plan::Plan;
use assembly::syntax::{Directive, Operation};
use assembly::{Bound, Choice, Emitter, Encoder, Isa, Slot, SymbolId, Value};

use crate::draft::Draft;

/// Its symbols are numbered with the template's arguments first, and then its `names`.
pub struct Recording<'i> {
    events: Vec<Event<'i>>,
    arguments: usize,
    names: Vec<Box<str>>,
    /// The features and options that are on after it.
    pub mode: u128,
    /// The template has done something that can't be played back.
    is_spoilt: bool,
}

enum Event<'i> {
    Instruction(u128, u8),
    Reference(Slot<'i>, Value),
    Datum(u8, Value),
}

impl<'i> Recording<'i> {
    /// `registers` has an entry for each argument, which is a symbol unless it names a register. Nothing is recorded of
    /// a template that fails, or that does more than to emit code and data and to set options.
    pub fn new(
        isa: &'i Isa<'i>,
        plan: &Plan,
        registers: &[Option<dag_core::id::RegId>],
        mode: u128,
    ) -> Option<Self> {
        let placeholder = |position| Bound::Value(Value::address(SymbolId::new(position), 0));
        let bound = plan.bind(isa, |at| registers[at].map_or(placeholder(at), Bound::Register)).ok()?;
        let (events, names, mut encoder) = (Vec::new(), Vec::new(), Encoder::new(isa, mode));
        let mut recording = Recording { events, arguments: registers.len(), names, mode, is_spoilt: false };
        encoder.plan(plan, &bound, &mut recording).ok()?;
        recording.mode = encoder.mode;
        (!recording.is_spoilt && !encoder.has_saved_modes()).then_some(recording)
    }

    /// `argument` gives the symbol at a position.
    pub fn play(&self, draft: &mut Draft<'i>, mut argument: impl FnMut(&mut Draft<'i>, usize) -> SymbolId) {
        let mut filled = |draft: &mut Draft<'i>, value: Value| {
            let mut symbol = |id: SymbolId| match id.index().checked_sub(self.arguments) {
                Some(name) => draft.symbol(&self.names[name]),
                None => argument(draft, id.index()),
            };
            Value { plus: value.plus.map(&mut symbol), minus: value.minus.map(&mut symbol), ..value }
        };
        for event in &self.events {
            match *event {
                Event::Instruction(memory, length) => draft.instruction(memory, length),
                Event::Reference(slot, value) => {
                    let value = filled(draft, value);
                    draft.reference(slot, value);
                }
                Event::Datum(size, value) => {
                    let value = filled(draft, value);
                    let outcome = draft.datum(size, value);
                    draft.check(outcome);
                }
            }
        }
    }

    fn spoil(&mut self) -> SymbolId {
        self.is_spoilt = true;
        SymbolId::new(0)
    }
}

impl<'i> Emitter<'i> for Recording<'i> {
    fn symbol(&mut self, name: &str) -> SymbolId {
        self.names.push(name.into());
        SymbolId::new(self.arguments + self.names.len() - 1)
    }

    fn temporary(&mut self) -> SymbolId {
        self.spoil()
    }

    fn compute(&mut self, _: Operation<Value>) -> SymbolId {
        self.spoil()
    }

    fn define(&mut self, _: SymbolId) -> Result<(), String> {
        self.spoil();
        Ok(())
    }

    fn equate(&mut self, _: &str, _: Value) -> Result<(), String> {
        self.spoil();
        Ok(())
    }

    fn instruction(&mut self, memory: u128, length: u8) {
        self.events.push(Event::Instruction(memory, length));
    }

    fn reference(&mut self, slot: Slot<'i>, value: Value) {
        self.events.push(Event::Reference(slot, value));
    }

    fn branch(&mut self, _: &[Choice<'i>], _: Value) {
        self.spoil();
    }

    fn directive(&mut self, directive: &Directive, values: &[Value]) -> Result<(), String> {
        match (directive, values) {
            (&Directive::Data(size), &[value]) => self.events.push(Event::Datum(size, value)),
            _ => _ = self.spoil(),
        }
        Ok(())
    }
}
