//! Bytes that decode print as text that assembles, and its bytes decode to the same instruction.
//! `ISEL_SEEDS=100..200` tries other seeds.

use assembly::decode::Decoder;
use assembly::set::MAX_LENGTH;
use assembly::{Isa, samples};
use fastrand::Rng;
use isel::__private::{features, instruction_set, tables};
use isel::{Options, Target};
use testkit::{MIPS, Machine, X86};

use crate::{Scratch, elf, machine, target};

/// How many byte strings of each kind a seed gives.
const DRAWS: usize = 3000;
/// These keep the assembler from adding instructions of its own.
const MIPS_AS_WRITTEN: &str = ".set noreorder\n.set noat\n.option pic0\n";

/// A mnemonic, an operand, and the instruction that the two together are assembled as.
const SPECIAL_CASES: [(&str, &str, &str); 2] = [("int", "$3", "int3"), ("add", "zero", "mv")];

#[derive(Debug)]
struct Instruction {
    bytes: Vec<u8>,
    text: String,
}

impl Instruction {
    /// Like GNU as, ours takes a shorter instruction that does the same: one with the operands swapped, as for `xchg`
    /// and `or`, or one of `SPECIAL_CASES`.
    fn shortens(&self, old: &Instruction) -> bool {
        let [mut words, mut old_words] = [self, old].map(|it| Vec::from_iter(it.text.split([' ', ','])));
        let is_special_case = SPECIAL_CASES.iter().any(|&(mnemonic, operand, short)| {
            old_words[0] == mnemonic
                && old_words.contains(&operand)
                && words[0] == short
                && words[1..].iter().all(|word| old_words.contains(word))
        });
        words.sort_unstable();
        old_words.sort_unstable();
        self.bytes.len() < old.bytes.len() && (words == old_words || is_special_case)
    }
}

/// Plain noise, and as many strings that start with some encoding, since noise seldom holds a long opcode.
fn byte_strings(isa: &Isa, mode: u128, seed: u64) -> Vec<[u8; MAX_LENGTH]> {
    let mut random = Rng::with_seed(seed);
    let mut strings = Vec::from_iter((0..DRAWS).map(|_| random.u128(..).to_le_bytes()));
    let variants = Vec::from_iter(isa.all_variants());
    for _ in 0..DRAWS {
        let variant = isa.variant(*random.choice(&variants).unwrap());
        let layouts = variant.layouts.iter().filter(|it| it.is_decoded(&isa.set[variant.id.instruction]));
        let Some(layout) = random.choice(Vec::from_iter(layouts)) else { continue };
        let drawn = samples::draw(isa, variant, layout, mode, &mut || random.u64(..));
        let image = drawn.and_then(|it| layout.encode(isa, variant, &it.values, 0, layout.mode_near(mode)));
        strings.extend(image.map(|image| isa.in_memory(image, layout.length).to_le_bytes()));
    }
    strings
}

/// They turn on each feature that some encoding needs, since the decoder knows those encodings in any case.
fn with_every_extension(isa: &Isa) -> Options {
    let alternatives = isa.set.instructions.iter().flat_map(|it| &it.definition.alternatives);
    let needed = alternatives.fold(0, |all, it| all | it.needs)
        & !isa.option_bits()
        & !isa.description.module_features();
    let bits = (0..u128::BITS).filter(|bit| needed >> bit & 1 == 1);
    let mut options = Options::default();
    options.features = Vec::from_iter(bits.map(|bit| format!("+{}", isa.mode_name(bit)))).join(",");
    options
}

/// `start` is the text that comes before the instructions.
fn holds(machine: &Machine, start: &str) {
    holds_for(target(machine), machine.cpu(), start);
}

fn holds_for(target: &Target, cpu: Option<&str>, start: &str) {
    let (set, tables) = (instruction_set(target).unwrap(), tables(target));
    let isa = Isa::new(&tables.description, &set, &tables.hooks);
    let mut options = with_every_extension(&isa);
    options.cpu = cpu.map(String::from);
    let mode = isa.mode(features(target, &options).unwrap());
    let mut decoder = Decoder::new(&isa, mode);
    let mut decode = |bytes: &[u8]| {
        let decoded = decoder.decode(bytes)?;
        // The assembler refuses the instructions of another processor.
        if (decoded.layout.mode_near(mode) ^ mode) & isa.description.module_features() != 0 {
            return None;
        }
        let text = decoded.print(&isa, &|distance| format!(".{distance:+}"));
        Some(Instruction { bytes: bytes[..decoded.layout.length.into()].to_vec(), text })
    };

    let mut changes = Vec::new();
    for seed in testkit::chosen_seeds().unwrap().unwrap_or(0..1) {
        let strings = byte_strings(&isa, mode, seed);
        let cases = Vec::from_iter(strings.iter().filter_map(|bytes| decode(bytes)));
        assert!(cases.len() > DRAWS / 2, "seed {seed}: only {} strings decode", cases.len());

        let mut source = start.to_owned();
        for (count, Instruction { text, .. }) in (1..).zip(&cases) {
            source += &format!("{text}\n.org {}\n", count * MAX_LENGTH);
        }
        let object = isel::assemble(&source, target, &options)
            .unwrap_or_else(|errors| panic!("seed {seed}: {errors}"));
        let code = elf::section(&object, ".text");
        assert_eq!(code.len(), cases.len() * MAX_LENGTH);

        for (old, new) in cases.iter().zip(code.chunks(MAX_LENGTH).map(&mut decode)) {
            if !new.as_ref().is_some_and(|new| new.text == old.text || new.shortens(old)) {
                changes.push(format!("seed {seed}: {old:02x?} became {new:02x?}"));
            }
        }
    }
    assert!(changes.is_empty(), "{:.8000}", changes.join("\n"));
}

#[test]
fn bits_and_text_agree_on_x86() {
    holds(&X86, "");
}

#[test]
fn bits_and_text_agree_on_mips() {
    holds(&MIPS, MIPS_AS_WRITTEN);
}

#[test]
fn bits_and_text_agree_on_big_endian_mips() {
    holds(machine("mipseb"), MIPS_AS_WRITTEN);
}

#[test]
fn bits_and_text_agree_on_mips64_release_6() {
    holds(machine("mips64r6"), MIPS_AS_WRITTEN);
}

#[test]
fn bits_and_text_agree_on_riscv() {
    holds(machine("riscv"), "");
}

#[test]
fn bits_and_text_agree_on_the_template() {
    holds_for(&Target::load(Scratch::with_template().path("tiny.isel")).unwrap(), None, "");
}
