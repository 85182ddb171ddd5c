//! Assembles instructions without running them, to find text that the assembler refuses, a `size` that is too small
//! and a `range` that is too large.
//!
//! Each instruction lies between two marks, which are then looked for among the bytes of the object file. So any
//! format will do, and symbols needn't be defined.

use std::collections::{BTreeMap, HashSet};
use std::io::BufRead;

use dag_core::description::{Description, ParamKind};
use dag_core::id::InstId;

use super::assembly::AssemblyWriter;
use super::case::CaseStep;
use super::process::assemble;
use super::text;
use crate::exercise::toolchain::Toolchain;

/// A mark is these bytes and a number of four, which keeps the alignment of the instruction after it.
const MARK: &[u8; 12] = b"\xf7isel\xa7mark\x9d\xe3";
const MARK_BYTES: u64 = 16;
/// A longer `range` would make the object file too large to be worth it.
const LONGEST_RANGE: u64 = 1 << 21;

#[derive(Clone, Copy)]
struct Specimen<'s> {
    step: &'s CaseStep,
    label: Label,
}

/// Where the label of a branch lies. The far ones are as far away as its `range` allows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Label {
    Near,
    FarAhead(u64),
    FarBehind(u64),
}

#[derive(Default)]
pub struct Faults {
    /// These can't be assembled, so no case may hold them.
    pub refused: BTreeMap<InstId, String>,
    pub oversized: BTreeMap<InstId, String>,
}

pub fn measure<'s>(
    description: &Description,
    toolchain: &Toolchain,
    steps: impl Iterator<Item = &'s CaseStep>,
) -> Result<Faults, String> {
    let (mut seen, mut stretched, mut specimens) = (HashSet::new(), HashSet::new(), Vec::new());
    for step in steps.filter(|step| seen.insert((step.inst, &step.arguments))) {
        specimens.push(Specimen { step, label: Label::Near });
        let range = description[step.inst].range.filter(|&range| range <= LONGEST_RANGE);
        if let Some(range) = range.filter(|_| stretched.insert(step.inst)) {
            specimens.extend(
                [Label::FarAhead(range), Label::FarBehind(range)].map(|label| Specimen { step, label }),
            );
        }
    }
    let mut faults = Faults::default();
    let object = loop {
        let (mut writer, mut starts) = (AssemblyWriter::new(description)?, Vec::new());
        for (number, specimen) in specimens.iter().enumerate() {
            starts.push(writer.lines.len());
            specimen.write(description, &mut writer, number);
        }
        let refusals = match assemble(toolchain, "specimens", &writer.lines)? {
            Ok(object) => break object,
            Err(refusals) => refusals,
        };
        for refusal in refusals {
            let number = starts.partition_point(|&start| start <= refusal.line).checked_sub(1);
            let is_own = |specimen: &&Specimen| {
                specimen.lines(description, number.unwrap_or(0)).contains(&writer.lines[refusal.line])
            };
            let Some(specimen) = number.map(|number| &specimens[number]).filter(is_own) else {
                return Err(refusal.reason);
            };
            let note = if specimen.label == Label::Near {
                ""
            } else {
                ", when its label is at the end of its `range`"
            };
            faults.refused.entry(specimen.step.inst).or_insert(refusal.reason + note);
        }
        specimens.retain(|specimen| !faults.refused.contains_key(&specimen.step.inst));
    };

    // Sizes serve only to find far branches and to fill delay slots.
    if description.insts.iter().any(|inst| inst.range.is_some() || inst.delay_slot) {
        let bytes = std::fs::read(&object).map_err(|error| format!("can't read the object file: {error}"))?;
        let marks = find_marks(&bytes);
        for (number, specimen) in specimens.iter().enumerate() {
            let size = description[specimen.step.inst].size;
            let Some((start, end)) = marks.get(&(2 * number)).zip(marks.get(&(2 * number + 1))) else {
                continue;
            };
            let measured = end.saturating_sub(start + MARK_BYTES);
            if measured > size.into() {
                let text = text::one_line(description, specimen.step);
                let reason = format!("`{text}` takes {measured} bytes, but its `size` is {size}");
                faults.oversized.entry(specimen.step.inst).or_insert(reason);
            }
        }
    }
    Ok(faults)
}

impl Specimen<'_> {
    fn label(&self, description: &Description, number: usize) -> Option<String> {
        let has_label = description[self.step.inst].ins.iter().any(|param| param.kind == ParamKind::Label);
        has_label.then(|| format!("{}label_{number}", description.assembler.private_prefix))
    }

    fn lines(&self, description: &Description, number: usize) -> Vec<String> {
        // A symbol of its own can be thread-local or a function, as the relocation demands.
        let name = self.label(description, number).unwrap_or_else(|| format!("symbol_{number}"));
        text::lines(description, self.step.inst, &self.step.arguments, &name)
    }

    fn write(&self, description: &Description, writer: &mut AssemblyWriter, number: usize) {
        let mark = |number: usize| {
            let bytes =
                MARK.iter().copied().chain((number as u32).to_le_bytes()).map(|byte| byte.to_string());
            format!(".byte {}", bytes.collect::<Vec<_>>().join(","))
        };
        // The mark between the branch and its label counts towards the distance.
        let padding = |bytes: u64| {
            let align = u64::from(description[description.branches.jump].size.max(1).next_power_of_two());
            format!(".skip {}", bytes.saturating_sub(MARK_BYTES) / align * align)
        };
        let label = self.label(description, number).map_or(String::new(), |label| label + ":");
        let size = u64::from(description[self.step.inst].size);
        let (before, after) = match self.label {
            Label::Near => (vec![], vec![label]),
            Label::FarAhead(range) => (vec![], vec![padding(range.saturating_sub(size)), label]),
            Label::FarBehind(range) => (vec![label, padding(range)], vec![]),
        };
        writer.routine(self.step.inst, |writer, _| {
            let (start, end) = (vec![mark(2 * number)], vec![mark(2 * number + 1)]);
            writer
                .lines
                .extend([before, start, self.lines(description, number), end, after].into_iter().flatten());
        });
    }
}

/// The offset of each mark, by its number.
fn find_marks(bytes: &[u8]) -> BTreeMap<usize, u64> {
    let (mut marks, mut rest) = (BTreeMap::new(), bytes);
    while rest.skip_until(MARK[0]).is_ok_and(|skipped| skipped > 0) {
        if let Some(number) = rest.strip_prefix(&MARK[1..]).and_then(<[u8]>::first_chunk) {
            marks.insert(u32::from_le_bytes(*number) as usize, (bytes.len() - rest.len() - 1) as u64);
        }
    }
    marks
}
