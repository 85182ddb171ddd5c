//! An instruction's recipes give just what its plan does, on seeded random operands and features.

use assembly::plan::{Plan, Shape};
use assembly::recipe::{Operands, RecipeEmitter};
use assembly::set::FixupId;
use assembly::syntax::{Directive, Operation};
use assembly::{Bound, Choice, Emitter, Encoder, Isa, Slot, SymbolId, Value, samples};
use dag_core::description::{Param, ParamKind};
use dag_core::id::{ConditionId, ImmId, InstId, RelocationId};
use fastrand::Rng;
use isel::__private::{instruction_set, tables};
use isel::Target;

use crate::{machine, target};

const DRAWS: usize = 24;
const SYMBOL: SymbolId = SymbolId::new(7);
const TEMPORARY: SymbolId = SymbolId::new(8);

#[derive(Debug, Default)]
struct Drawn {
    shapes: Vec<Shape>,
    values: Vec<Bound>,
}

/// A line for each thing that is emitted.
#[derive(Debug, Default, PartialEq)]
struct Log(Vec<String>);

impl Drawn {
    fn add<'p>(
        &mut self,
        isa: &Isa,
        constants: &[Vec<i64>],
        params: impl Iterator<Item = &'p Param>,
        rng: &mut Rng,
    ) {
        let description = isa.description;
        for param in params {
            let (symbol, unused) =
                (Bound::Value(Value::address(SYMBOL, rng.i64(0..3))), Bound::Value(Value::default()));
            let relocation = rng.choice(0..description.relocations.len()).filter(|_| rng.u8(0..4) == 0);
            let (shape, value) = match param.kind {
                ParamKind::Register(class) => {
                    let registers = &description[class].order;
                    // Some encodings need two operands to be the same.
                    let earlier = self
                        .values
                        .iter()
                        .rfind(|it| matches!(it, Bound::Register(id) if registers.contains(id)));
                    let any =
                        Bound::Register(*rng.choice(registers).unwrap_or(&description.frame.stack_pointer));
                    (Shape::Plain, earlier.copied().filter(|_| rng.u8(0..4) == 0).unwrap_or(any))
                }
                ParamKind::Imm(_) | ParamKind::Symbol if let Some(index) = relocation => {
                    (Shape::Relocated(RelocationId::new(index)), symbol)
                }
                ParamKind::Imm(imm) => {
                    let all = &constants[imm.index()];
                    let small = rng.i64(-1..=2);
                    let is_small = rng.bool() && all.contains(&small);
                    let number = if is_small { small } else { rng.choice(all).copied().unwrap_or(0) };
                    (Shape::Plain, Bound::Value(Value::number(number)))
                }
                ParamKind::Symbol | ParamKind::Label => (Shape::Plain, symbol),
                ParamKind::Operand(operand) => {
                    (Shape::Form(*rng.choice(&description[operand].forms).unwrap()), unused)
                }
                ParamKind::Condition => {
                    (Shape::Condition(ConditionId::new(rng.usize(..description.conditions.len()))), unused)
                }
                ParamKind::State(_) => (Shape::Plain, unused),
            };
            self.shapes.push(shape);
            self.values.push(value);
            if let Shape::Form(form) = shape {
                self.add(isa, constants, description[form].parts.iter(), rng);
            }
        }
    }
}

impl Operands<Log> for Drawn {
    fn shape(&self, position: usize) -> Shape {
        self.shapes[position]
    }

    fn number(&self, position: usize) -> Option<i64> {
        match self.values[position] {
            Bound::Register(register) => Some(register.0.into()),
            Bound::Value(value) => value.constant(),
        }
    }

    fn address(&mut self, position: usize, _: &mut Log) -> Option<Value> {
        match self.values[position] {
            Bound::Value(value) if value.plus.is_some() => Some(value),
            _ => None,
        }
    }
}

fn described(Slot { field, fixup, length, plain_origin }: Slot) -> String {
    format!("{field:?} {fixup:?} {length} {plain_origin:?}")
}

impl<'i> Emitter<'i> for Log {
    fn symbol(&mut self, _: &str) -> SymbolId {
        SYMBOL
    }

    fn temporary(&mut self) -> SymbolId {
        TEMPORARY
    }

    fn compute(&mut self, _: Operation<Value>) -> SymbolId {
        TEMPORARY
    }

    fn define(&mut self, _: SymbolId) -> Result<(), String> {
        Ok(())
    }

    fn equate(&mut self, _: &str, _: Value) -> Result<(), String> {
        Ok(())
    }

    fn instruction(&mut self, memory: u128, length: u8) {
        self.0.push(format!("{memory:x} {length}"));
    }

    fn reference(&mut self, slot: Slot<'i>, value: Value) {
        self.0.push(format!("{} {value:?}", described(slot)));
    }

    fn branch(&mut self, choices: &[Choice<'i>], target: Value) {
        self.0.extend(choices.iter().map(|it| format!("{} {:?} {target:?}", described(it.slot), it.memory)));
    }

    fn directive(&mut self, directive: &Directive, values: &[Value]) -> Result<(), String> {
        if let Directive::Relocation(fixup) = *directive {
            self.relocation(fixup, values[1]);
        }
        Ok(())
    }
}

impl<'i> RecipeEmitter<'i> for Log {
    fn relocation(&mut self, fixup: FixupId, value: Value) {
        self.0.push(format!("{fixup:?} {value:?}"));
    }
}

fn agree(target: &Target) {
    let (set, tables) = (instruction_set(target).unwrap(), tables(target));
    let (isa, description) = (Isa::new(&tables.description, &set, &tables.hooks), &tables.description);
    let constants =
        Vec::from_iter((0..description.imms.len()).map(|imm| samples::accepted(&isa, ImmId::new(imm))));
    for seed in testkit::chosen_seeds().unwrap().unwrap_or(0..1) {
        let (mut rng, mut encoded, mut decided) = (Rng::with_seed(seed), 0, 0);
        for id in (0..description.insts.len() * DRAWS).map(|nth| InstId::new(nth / DRAWS)) {
            let (mut drawn, mode) = (Drawn::default(), rng.u128(..));
            drawn.add(&isa, &constants, description[id].params(), &mut rng);
            let run_plan = |drawn: &Drawn, first, mut log| {
                let plan = Plan::of_inst(&isa, id, &drawn.shapes).ok()?;
                let bound = plan.bind(&isa, |position| drawn.values[position]).ok()?;
                Encoder::new(&isa, mode).plan_from(&plan, first, &bound, &mut log).ok().map(|()| log)
            };
            let (mut log, expected) = (Log::default(), run_plan(&drawn, 0, Log::default()));
            let left = isa.follow_recipes(id, &mode, &mut drawn, &mut log);
            let found = match left {
                Some(first) => run_plan(&drawn, first, log),
                None => Some(log),
            };
            assert_eq!(
                found, expected,
                "seed {seed}: `{}` in mode {mode:x} with {drawn:?}",
                description[id].name
            );
            (encoded, decided) =
                (encoded + usize::from(found.is_some()), decided + usize::from(left.is_none()));
        }
        assert!(2 * decided > encoded, "seed {seed}: recipes decide only {decided} of {encoded}");
    }
}

#[test]
fn on_x86() {
    agree(target(machine("x86")));
}

#[test]
fn on_big_endian_mips() {
    agree(target(machine("mipseb")));
}

#[test]
fn on_riscv_with_its_compressed_forms() {
    agree(target(machine("riscv")));
}

#[test]
fn on_the_small_cores() {
    for file in ["examples/msp430.isel", "examples/avr.isel"] {
        agree(&Target::load(testkit::root().join(file)).unwrap());
    }
}
