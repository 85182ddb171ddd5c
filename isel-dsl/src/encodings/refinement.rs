//! Runs the `does` and the `sem` of an instruction on samples. Every bit that the `sem` settles must come out the same.

use std::collections::BTreeMap;

use assembly::execute::{Access, Cell, Changes, Execution, Processor, RegisterFile};
use assembly::hardware::{Action, Behaviour, HostCall};
use assembly::samples::draw;
use dag_core::description::Control;
use dag_core::meaning::{Bits, Domain, Partial, Ternary};
use dag_core::op::Op;
use dag_core::rule::{Step, Term};
use dag_core::ty::Ty;

use super::Subject;
use crate::diagnostic::{Code, Diagnostic};
use crate::program::Restated;
use crate::refute::sampler::Sampler;

/// For each layout of an instruction.
const SAMPLES: usize = 48;
/// A processor may ignore the low bits of an address that it jumps to, since code is aligned.
const CODE_ALIGN: u128 = 4;
const ADDRESS: u64 = 0x40;

/// A machine whose contents are drawn when they are first read, so that both runs find the same.
struct Sampled<'s> {
    sampler: &'s mut Sampler,
    cells: Vec<(Cell, Bits<Partial>)>,
    bytes: BTreeMap<u128, u128>,
    stored: BTreeMap<u128, Bits<Partial>>,
    /// The run has stopped, or done something that depends on unknown bits.
    is_inconclusive: bool,
}

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    if subject.encodings.restated.is_empty() {
        return Vec::new();
    }
    let registers = RegisterFile::new(subject.isa);
    subject.encodings.restated.iter().filter_map(|it| instruction(subject, &registers, it)).collect()
}

fn instruction(subject: &Subject, registers: &RegisterFile, restated: &Restated) -> Option<Diagnostic> {
    let (isa, hardware, id) = (subject.isa, &subject.encodings.hardware, restated.instruction);
    let stated = hardware.behaviours[id.index()].as_ref()?;
    let (mut sampler, mode) = (Sampler::new(id.index() as u64), isa.mode(0));
    let variants = isa.variants_of(id).map(|variant| isa.variant(variant));
    let layouts = variants.flat_map(|variant| variant.layouts.iter().map(move |layout| (variant, layout)));
    let decoded = layouts.filter(|(_, layout)| layout.is_decoded(&isa.set[id]));
    decoded.flat_map(|it| [it; SAMPLES]).find_map(|(variant, layout)| {
        let decoded = &draw(isa, variant, layout, mode, &mut || sampler.uniform() as u64)?;
        let next_address = ADDRESS + u64::from(layout.length);
        let execution = Execution { isa, hardware, registers, mode, decoded, address: ADDRESS, next_address };
        let (cells, bytes, stored) = Default::default();
        let mut machine = Sampled { sampler: &mut sampler, cells, bytes, stored, is_inconclusive: false };
        let difference = machine.difference(execution, &restated.promised, stated)?;
        let inputs = machine
            .cells
            .iter()
            .map(|&(cell, bits)| format!("{} = {}", cell.name(isa.description), shown(bits)));
        let text = decoded.print(isa, &|distance| format!(".{distance:+}"));
        let (name, inputs) = (&isa.set[id].definition.name, Vec::from_iter(inputs).join(", "));
        Some(
            Diagnostic::error(Code::WrongBehaviour, format!("the `does` of `{name}` differs from its `sem`"))
                .at(restated.does, difference)
                .also(restated.sem, "")
                .note(format!(
                    "counterexample: `{text}`{}{inputs}",
                    if inputs.is_empty() { "" } else { " with " }
                )),
        )
    })
}

impl Sampled<'_> {
    fn difference(
        &mut self,
        execution: Execution,
        promised: &Behaviour,
        stated: &Behaviour,
    ) -> Option<String> {
        let expected = execution.run(promised, Partial, self).ok()?;
        let expected_stores = std::mem::take(&mut self.stored);
        let actual = execution.run(stated, Partial, self).ok().filter(|_| !self.is_inconclusive)?;
        let control = control(execution, promised);
        let differs = |what: String, expected: Bits<Partial>, actual: Bits<Partial>| {
            let wrong = (expected.raw.value ^ actual.raw.value | actual.raw.unknown) & !expected.raw.unknown;
            (wrong != 0).then(|| format!("{what} becomes {}, not {}", shown(actual), shown(expected)))
        };
        let jumps = expected.jumps.known()? != 0;
        if actual.jumps.known() != Some(jumps.into()) || actual.skips.known() != Some(0) {
            return Some(
                if jumps { "it doesn't jump" } else { "it doesn't go on to the next instruction" }.into(),
            );
        }
        if jumps && control != Control::Return && expected.target.known()? % CODE_ALIGN == 0 {
            let difference = differs("the program counter".into(), expected.target, actual.target);
            if difference.is_some() {
                return difference;
            }
        }
        // A `sem` doesn't say how the return address is kept.
        if matches!(control, Control::Call | Control::Return) {
            return None;
        }
        let in_cell = expected.writes.iter().chain(&actual.writes).find_map(|&(cell, bits)| {
            let mut after = |changes: &Changes<Partial>| {
                let written = changes.writes.iter().find(|write| write.0 == cell);
                written.map_or_else(|| self.get(cell, bits.width), |write| write.1)
            };
            differs(format!("`{}`", cell.name(execution.isa.description)), after(&expected), after(&actual))
        });
        let stores = std::mem::take(&mut self.stored);
        in_cell.or_else(|| {
            expected_stores.keys().chain(stores.keys()).find_map(|&address| {
                let mut after = |stores: &BTreeMap<u128, _>| {
                    stores.get(&address).copied().unwrap_or_else(|| self.byte(address))
                };
                differs(format!("the byte at {address:#x}"), after(&expected_stores), after(&stores))
            })
        })
    }

    fn byte(&mut self, address: u128) -> Bits<Partial> {
        let first = Partial.bits(8, *self.bytes.entry(address).or_insert_with(|| self.sampler.uniform()));
        self.stored.get(&address).copied().unwrap_or(first)
    }

    /// The addresses of the bytes, if the access happens.
    fn addresses(&mut self, when: Bits<Partial>, access: Access<Partial>) -> Vec<u128> {
        let known = when.known().zip(access.address.known());
        self.is_inconclusive |= known.is_none();
        let at = |offset: u32| (access.address + access.address.like(offset.into())).raw.value;
        (0..access.bytes).filter(|_| matches!(known, Some((1, _)))).map(at).collect()
    }
}

impl Processor<Partial> for Sampled<'_> {
    fn get(&mut self, cell: Cell, width: u32) -> Bits<Partial> {
        if let Some(&(_, bits)) = self.cells.iter().find(|known| known.0 == cell) {
            return bits;
        }
        let other = self.cells.last().map_or(0, |last| last.1.raw.value);
        let bits = Partial.bits(width, self.sampler.lane(Ty::int(width), other));
        self.cells.push((cell, bits));
        bits
    }

    fn unknown(&mut self, width: u32) -> Bits<Partial> {
        Partial.unknown(width)
    }

    fn load(&mut self, when: Bits<Partial>, access: Access<Partial>) -> Bits<Partial> {
        let bytes = self.addresses(when, access).into_iter().map(|address| self.byte(address));
        bytes.reduce(Bits::below).unwrap_or(Partial.unknown(8 * access.bytes))
    }

    fn store(&mut self, when: Bits<Partial>, access: Access<Partial>, value: Bits<Partial>) {
        let addresses = self.addresses(when, access);
        self.stored
            .extend(addresses.into_iter().zip((0..access.bytes).map(|byte| value.extract(8 * byte, 8))));
    }

    fn host(&mut self, _: Bits<Partial>, _: HostCall, _: &[Bits<Partial>], width: u32) -> Bits<Partial> {
        Partial.unknown(width)
    }

    fn stop(&mut self, when: Bits<Partial>, _: &str) {
        self.is_inconclusive |= when.known() != Some(0);
    }
}

fn control(execution: Execution, promised: &Behaviour) -> Control {
    let of_step = |action: &Action| match action {
        Action::Evaluate(Step { term: Term::Node(node), .. }) if let Op::Machine(inst) = node.op => {
            Some(execution.isa.description[inst].control)
        }
        _ => None,
    };
    promised.actions.iter().find_map(of_step).unwrap_or(Control::Continues)
}

fn shown(Bits { width, raw, .. }: Bits<Partial>) -> String {
    Ternary::hexadecimal(raw, width)
}
