//! Compares each encoding with what another assembler makes of the same text.

mod cases;
mod file;

use assembly::Isa;
use assembly::decode::Decoder;
use assembly::set::{Alternative, InstructionId, Kind, Role};
use dag_core::Mode;
use isel_dsl::Program;

use self::cases::{Case, Generator, Purpose};
use self::file::{Assembled, Attempt, assemble_all, set_bits, switch};
use super::{Exercised, Outcome, Settings, Toolchain};

/// A case, with what our assembler and the other one make of it.
type Compared<'c> = (&'c Case, &'c Result<Assembled, String>, &'c Result<Assembled, String>);

pub fn test(program: &Program, toolchain: &Toolchain, settings: &Settings) -> Result<Vec<Exercised>, String> {
    let Some(encodings) = &program.encodings else { return Ok(Vec::new()) };
    let (set, features) = (&encodings.set, Mode::new(&program.description, true, true).features);
    let isa = &Isa::new(&program.description, set, &[]);
    let fixed = program.description.module_features();
    let suits = |it: &Alternative| (it.needs & !features | it.forbids & features) & fixed == 0;
    let is_tested = |id: &InstructionId| {
        let definition = &set[*id].definition;
        set[*id].role == Role::Plain
            && settings.selects(&definition.name)
            && definition.alternatives.iter().any(suits)
    };
    let tested = Vec::from_iter((0..set.instructions.len()).map(InstructionId::new).filter(is_tested));
    if tested.is_empty() {
        return Ok(Vec::new());
    }
    // Another assembler may move an instruction into a delay slot, where ours adds padding.
    let (start, fills) = (isa.mode(features), set.object.fills_delay_slots.map_or(0, |option| 1 << option.0));
    let mut generator = Generator::new(isa, start & !fills);
    tested.iter().for_each(|&id| generator.add(id, settings.samples));
    let mut cases = generator.cases;
    cases.retain(|case| {
        set_bits(start ^ case.mode).all(|bit| [true, false].iter().any(|&on| switch(isa, bit, on).is_some()))
    });
    // Not every feature can be turned off again, so those that are off at the start come last.
    cases.sort_by_key(|case| (case.mode & !start, case.mode, case.dialect as u8));
    let ours = assemble_all(isa, start, &cases, &|text| Ok(assemble_ourselves(isa, features, text)))?;
    let theirs = assemble_all(isa, start, &cases, &|text| assemble_outside(toolchain, text))?;
    let mut by_instruction: Vec<Vec<Compared>> = vec![Vec::new(); set.instructions.len()];
    for ((case, ours), theirs) in cases.iter().zip(&ours).zip(&theirs) {
        by_instruction[case.instruction.index()].push((case, ours, theirs));
    }
    let result = |&id: &InstructionId| {
        let outcome = judge(isa, &by_instruction[id.index()]);
        Exercised::new(&set[id].definition.name, &encodings.origins[id.index()], Some("encoding"), outcome)
    };
    Ok(tested.iter().map(result).collect())
}

fn assemble_ourselves(isa: &Isa, features: u128, text: &str) -> Attempt {
    objects::assemble(isa, features, text).map_err(|errors| {
        let starts = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at as u32));
        errors
            .into_iter()
            .map(|error| (starts.partition_point(|&end| end < error.span.start) + 1, error.message))
            .collect()
    })
}

fn assemble_outside(toolchain: &Toolchain, text: &str) -> Result<Attempt, String> {
    let messages = match toolchain.assemble(&toolchain.write("encodings.s", text)?, "encodings.o")? {
        Ok(object) => {
            return std::fs::read(object)
                .map(Ok)
                .map_err(|error| format!("can't read the assembler's object: {error}"));
        }
        Err(messages) => messages,
    };
    // GNU as and llvm-mc both write `FILE:LINE:`, and then the word "error" in some case.
    let refusal = |message: &str| {
        let (line, rest) = message.strip_prefix("encodings.s:")?.split_once(':')?;
        let reason = &rest[rest.to_ascii_lowercase().find("error: ")? + "error: ".len()..];
        Some((line.parse().ok()?, reason.to_owned()))
    };
    let refusals: Vec<_> = messages.lines().filter_map(refusal).collect();
    let last =
        messages.lines().rfind(|line| line.to_ascii_lowercase().contains("error")).unwrap_or(&messages);
    if refusals.is_empty() { Err(format!("the assembler fails: {last}")) } else { Ok(Err(refusals)) }
}

/// An assembler may refuse some operands that the bits have room for, but not all that an alternative was tried with.
fn judge(isa: &Isa, compared: &[Compared]) -> Outcome {
    let failed = |reason: String| Outcome::Failed { reason };
    let (mut runs, mut other_lines) = (0, None);
    for &(case, ours, theirs) in compared {
        let text = &case.text;
        match (ours, theirs) {
            (Err(reason), Ok(_)) => return failed(format!("`{text}` doesn't assemble: {reason}")),
            (Ok(ours), Ok(theirs)) => match difference(isa, case.purpose, ours, theirs) {
                Some(_) if leaves_distance_open(isa, case, ours, theirs) => runs += 1,
                Some(_) if case.purpose == Purpose::Lines || adds_an_instruction(isa, case, ours, theirs) => {
                    other_lines = Some(text)
                }
                Some(difference) => return failed(format!("`{text}` {difference}")),
                None => runs += 1,
            },
            (_, Err(_)) => {}
        }
    }
    let is_taken = |alternative| {
        compared.iter().any(|(case, _, theirs)| case.alternative == alternative && theirs.is_ok())
    };
    match (
        compared.iter().find(|(case, ..)| case.purpose == Purpose::Bits && !is_taken(case.alternative)),
        other_lines,
    ) {
        (Some((case, _, Err(reason))), _) => {
            failed(format!("the other assembler refuses `{}`, and all like it: {reason}", case.text))
        }
        (_, Some(text)) => {
            Outcome::skipped(format!("the other assembler chooses other instructions for `{text}`"))
        }
        _ if runs == 0 => Outcome::skipped("no operands were found that both assemblers take"),
        _ => Outcome::Passed { runs },
    }
}

/// An assembler may leave even a known distance to the linker. All the rest of the instruction must then agree.
fn leaves_distance_open(isa: &Isa, case: &Case, ours: &Assembled, theirs: &Assembled) -> bool {
    if !ours.relocations.is_empty() || theirs.relocations.is_empty() || ours.bytes.len() != theirs.bytes.len()
    {
        return false;
    }
    let mut decoder = Decoder::new(isa, case.mode);
    let [Some(own), Some(other)] = [ours, theirs].map(|it| decoder.decode(&it.bytes)) else { return false };
    let agrees =
        |(slot, &kind): (usize, _)| kind == Some(Kind::Label) || own.values[slot] == other.values[slot];
    usize::from(own.layout.length) == ours.bytes.len()
        && own.variant.id == other.variant.id
        && own.variant.kinds.iter().enumerate().all(agrees)
}

/// An assembler may put another instruction first, to work around a fault of some processor.
fn adds_an_instruction(isa: &Isa, case: &Case, ours: &Assembled, theirs: &Assembled) -> bool {
    theirs.bytes.strip_suffix(&ours.bytes[..]).filter(|added| !added.is_empty()).is_some_and(|added| {
        Decoder::new(isa, case.mode).decode(added).is_some_and(|it| {
            usize::from(it.layout.length) == added.len()
                && isa.set[it.variant.id.instruction].role == Role::Plain
        })
    })
}

fn difference(isa: &Isa, purpose: Purpose, ours: &Assembled, theirs: &Assembled) -> Option<String> {
    let digits = |bytes: &[u8]| Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(" ");
    let is_open = purpose == Purpose::Fixup { is_label: true } && !isa.set.object.addends_in_place;
    // Any of the longer forms of a branch will do for a target that the linker places.
    if is_open && ours.bytes.len() != theirs.bytes.len() {
        return None;
    }
    if !is_open && ours.bytes != theirs.bytes {
        return Some(format!(
            "is `{}`, but the other assembler makes `{}`",
            digits(&ours.bytes),
            digits(&theirs.bytes)
        ));
    }
    let Purpose::Fixup { .. } = purpose else { return None };
    // Where the linker does the work, a relocation may have twins that let it make the code quicker.
    let fixups = |ty| isa.set.fixups.iter().filter(move |fixup| fixup.elf == Some(ty));
    let are_twins = |one, other| {
        fixups(one).any(|it| it.by_linker && fixups(other).any(|twin| twin.modifiers == it.modifiers))
    };
    let is_found = |&(offset, ty, addend): &(u64, u32, i64)| {
        theirs
            .relocations
            .iter()
            .any(|it| (it.0, it.2) == (offset, addend) && (it.1 == ty || are_twins(ty, it.1)))
    };
    let list = |assembled: &Assembled| {
        let all = assembled
            .relocations
            .iter()
            .map(|(offset, ty, addend)| format!("{ty} at {offset} with the addend {addend}"));
        Some(Vec::from_iter(all).join(" and ")).filter(|text| !text.is_empty()).unwrap_or("none".into())
    };
    let agree = !ours.relocations.is_empty() && ours.relocations.iter().all(is_found);
    (!agree)
        .then(|| format!("has the relocation {}, but the other assembler makes {}", list(ours), list(theirs)))
}
