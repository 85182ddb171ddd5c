//! What a description says about bits. `docs/encodings.md` explains each field.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use dag_core::expr::Expr;
use dag_core::id::{FeatureId, ImmId, RegId};
use dag_core::packed::{Bytes, PackedList, Packer, Unpacker};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::hardware::Hardware;

/// The most bytes in one instruction.
pub const MAX_LENGTH: usize = 16;
/// The most operands of one instruction, counting the parts of each.
pub const MAX_SLOTS: usize = 16;
/// The most registers in one numbering, and the most conditions.
pub const MAX_NUMBERS: usize = 128;

dag_core::id! {
    #[derive(Serialize, Deserialize)]
    InstructionId(u16);
    #[derive(Serialize, Deserialize)]
    OperandId(u16);
    #[derive(Serialize, Deserialize)]
    FormId(u16);
    #[derive(Serialize, Deserialize)]
    NumberingId(u16);
    /// The name of a run of bits that a form supplies.
    #[derive(Serialize, Deserialize)]
    PieceId(u16);
    #[derive(Serialize, Deserialize)]
    FixupId(u16);
    #[derive(Serialize, Deserialize)]
    ModifierId(u16);
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InstructionSet {
    pub object: ObjectFormat,
    #[serde(skip)]
    pub instructions: PackedList<Instruction>,
    /// Sorted by their words.
    #[serde(skip)]
    pub mnemonics: PackedList<Mnemonic>,
    /// The spellings of prefixes that stand among the operands of another instruction.
    pub infixes: Vec<SpellingId>,
    pub operands: Vec<Operand>,
    #[serde(skip)]
    pub forms: PackedList<Definition>,
    #[serde(skip)]
    pub recipes: Recipes,
    pub numberings: Vec<Numbering>,
    /// One for each of the description's `Imm`s.
    pub immediates: Vec<Immediate>,
    pub fixups: Vec<Fixup>,
    pub modifiers: Vec<Modifier>,
    /// Further names of registers, which suit any width.
    pub register_spellings: Vec<(String, RegId)>,
    /// The names of the assembler's options. Their bits in a mode follow those of the features.
    pub options: Vec<String>,
    pub default_options: u128,
}

dag_core::index_by_id! {
    InstructionSet;
    InstructionId => instructions: Instruction,
    OperandId => operands: Operand,
    FormId => forms: Definition,
    NumberingId => numberings: Numbering,
    ImmId => immediates: Immediate,
    FixupId => fixups: Fixup,
    ModifierId => modifiers: Modifier,
}

impl InstructionSet {
    pub fn to_bytes(&self, hardware: &Hardware) -> Vec<u8> {
        let mut packer = Packer::default();
        packer.value(self);
        packer.list(&self.instructions);
        packer.list(&self.mnemonics);
        packer.list(&self.forms);
        let Recipes { roots, pool, slots } = &self.recipes;
        [roots, pool, slots].into_iter().for_each(|bytes| packer.bytes(bytes));
        packer.value(hardware);
        packer.0
    }

    /// Reads what `to_bytes` of this same version wrote, and leaves the hardware packed.
    pub fn from_bytes(bytes: &Bytes) -> Option<InstructionSet> {
        InstructionSet::unpack(&mut Unpacker(bytes.clone()))
    }

    /// Reads all of it.
    pub fn with_hardware(bytes: &Bytes) -> Option<(InstructionSet, Hardware)> {
        let mut unpacker = Unpacker(bytes.clone());
        Some((InstructionSet::unpack(&mut unpacker)?, unpacker.value()?))
    }

    fn unpack(unpacker: &mut Unpacker) -> Option<InstructionSet> {
        let mut set: InstructionSet = unpacker.value()?;
        (set.instructions, set.mnemonics, set.forms) = (unpacker.list()?, unpacker.list()?, unpacker.list()?);
        set.recipes = Recipes { roots: unpacker.bytes()?, pool: unpacker.bytes()?, slots: unpacker.bytes()? };
        Some(set)
    }

    /// Fills `mnemonics` and `infixes`, once all the instructions are there.
    pub fn index_spellings(&mut self) {
        let mut by_word: BTreeMap<&str, Vec<SpellingId>> = BTreeMap::new();
        for (index, instruction) in self.instructions.iter().enumerate() {
            for (spelling, position) in instruction.definition.spellings.iter().zip(0..) {
                let list = match spelling.is_infix {
                    true => &mut self.infixes,
                    false => by_word.entry(mnemonic(&spelling.text)).or_default(),
                };
                list.push((InstructionId::new(index), position));
            }
        }
        self.mnemonics =
            by_word.into_iter().map(|(word, spellings)| Mnemonic { word: word.into(), spellings }).collect();
    }

    /// The spellings that start with a mnemonic, which may be written in capitals.
    #[inline]
    pub fn candidates(&self, mnemonic: &str) -> &[SpellingId] {
        let find = |word: &str| self.mnemonics.find_sorted(word, |known| known.word.as_str());
        find(mnemonic).or_else(|| find(&mnemonic.to_ascii_lowercase())).map_or(&[], |found| &found.spellings)
    }

    /// The fixup for a datum of `size` bytes.
    pub fn data_fixup(&self, size: u8, modifier: Option<ModifierId>, is_distance: bool) -> Option<FixupId> {
        let suits = |it: &Fixup| {
            it.size == Some(size)
                && it.origin.is_some() == is_distance
                && it.modifiers.contains(&modifier)
                && it.elf.is_some()
        };
        self.fixups.iter().position(suits).map(FixupId::new)
    }

    /// The same, for a datum as it is written: a modifier may stand for a distance by itself.
    pub fn written_data_fixup(
        &self,
        size: u8,
        modifier: Option<ModifierId>,
        subtracts: bool,
    ) -> Option<FixupId> {
        self.data_fixup(size, modifier, subtracts).or_else(|| self.data_fixup(size, Some(modifier?), true))
    }
}

/// What the module `recipe` writes and reads.
#[derive(Clone, Debug, Default)]
pub struct Recipes {
    /// A record for each of the description's instructions.
    pub(crate) roots: Bytes,
    /// All other records. Equal ones are stored once.
    pub(crate) pool: Bytes,
    /// A packed list of the slots that take symbols.
    pub(crate) slots: Bytes,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ObjectFormat {
    pub machine: u16,
    pub flags: u32,
    /// An addend is stored where the linker will put the value, and not in the relocation.
    pub addends_in_place: bool,
    /// Instructions that do nothing, as their bytes, shortest first.
    pub padding: Vec<Vec<u8>>,
    /// Assembly that every object starts with.
    pub start: String,
    /// Directives for data, each with the size of a value.
    pub words: Vec<(String, u8)>,
    pub ignored: Vec<String>,
    /// What Intel's syntax leaves off the names of registers.
    pub register_prefix: String,
    /// While this option is on, padding follows each instruction that has a delay slot.
    pub fills_delay_slots: Option<FeatureId>,
    /// The ELF flag that the description's `large_flag` stands for.
    pub large_section_flag: u64,
    /// `.align` takes a number of bytes, and not its logarithm.
    pub aligns_in_bytes: bool,
    /// Directives such as `.long` align their data. They and `.align` take the labels just before them along.
    pub aligns_data: bool,
}

/// How an instruction, or one form of an operand, is written and stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    pub params: Vec<Param>,
    /// The first that suits the operands is the one that is printed.
    pub spellings: Vec<Spelling>,
    pub alternatives: Vec<Alternative>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instruction {
    pub definition: Definition,
    pub role: Role,
    pub delay_slot: bool,
    /// The number of its slots: one for each parameter, and then room for the parts of each that has forms.
    pub slots: u8,
}

/// An instruction, and the position of one of its spellings.
pub type SpellingId = (InstructionId, u16);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mnemonic {
    pub word: String,
    /// Those that start with it, in the order in which they are tried.
    pub spellings: Vec<SpellingId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    #[default]
    Plain,
    /// Another instruction may follow it on its line.
    Prefix,
    Directive(Box<ModeChange>),
}

/// What a directive does to the features and options that are on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModeChange {
    pub saves: bool,
    pub restores: bool,
    pub enables: u128,
    pub disables: u128,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub kind: Kind,
}

/// What a slot holds. Its value is a number in every case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Register(NumberingId),
    Immediate(ImmId),
    /// An address or a number, which is stored as it is.
    Symbol,
    /// An address, of which the distance is stored.
    Label,
    /// The spelling gives the number.
    Condition,
    /// The parts of its form are in the slots from `first_part` on.
    Operand {
        operand: OperandId,
        first_part: u8,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operand {
    pub name: String,
    pub forms: Vec<FormId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dialect {
    #[default]
    Usual,
    Intel,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spelling {
    /// Each hole is one character: see [`hole_mark`].
    pub text: String,
    pub holes: SmallVec<[Hole; 3]>,
    /// The parameters that are conditions, with the numbers that this spelling stands for.
    pub conditions: Vec<(u8, u8)>,
    pub dialect: Dialect,
    /// It spells a prefix, and stands among the operands of another instruction.
    pub is_infix: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hole {
    pub param: u8,
    /// The width at which a register is named.
    pub bits: u16,
    /// The only form that this spelling takes.
    pub form: Option<FormId>,
}

/// The word that starts an instruction or a directive.
pub fn mnemonic(text: &str) -> &str {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'{' | b'}');
    &text[..text.bytes().position(|byte| !is_part(byte)).unwrap_or(text.len())]
}

/// Unicode leaves the characters from here on to private use.
const FIRST_MARK: u32 = 0xf_0000;

/// The character that stands for a hole in a spelling or a template.
pub fn hole_mark(index: usize) -> char {
    char::from_u32(FIRST_MARK + index as u32)
        .expect("a template has far fewer holes than the plane has room for")
}

/// The reverse of [`hole_mark`].
#[inline]
pub fn marked_hole(mark: char) -> Option<usize> {
    Some(u32::from(mark).checked_sub(FIRST_MARK)? as usize)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Alternative {
    /// The features and options that must be on, and those that must be off.
    pub needs: u128,
    pub forbids: u128,
    pub tests: Vec<Test>,
    /// A bit for each parameter that the guard keeps from being negative, and that is therefore stored without a sign.
    pub unsigned: u16,
    /// From the first unit to the last, and within each from the high bit down.
    pub segments: Vec<Segment>,
    pub computed: Vec<Expr>,
    /// The assembly that it stands for, in place of `segments`.
    pub lines: Option<Box<Lines>>,
    pub fixups: SmallVec<[FixupId; 4]>,
    /// Its bits are another instruction's, so it is never decoded.
    pub is_alias: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lines {
    pub text: String,
    pub holes: Vec<LineHole>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum LineHole {
    Param(Hole),
    Computed(Expr),
}

/// One part of a guard. The numbers are those of parameters, as are the variables of an expression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Test {
    /// The value is the position of a set bit.
    OneOf(u8, u128),
    Is(u8, i64),
    Same(u8, u8),
    Holds(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Segment {
    Constant {
        value: u64,
        width: u8,
    },
    Bits {
        source: Source,
        low: u8,
        width: u8,
        inverted: bool,
    },
    /// The bits that the form of a parameter supplies under a name.
    Piece {
        param: u8,
        piece: PieceId,
        inverted: bool,
    },
    /// It stores nothing, and takes only a form whose piece has this value, or any form if there is none.
    Demand {
        param: u8,
        piece: PieceId,
        value: Option<u64>,
    },
    /// In a form: the segments up to the next of these are that piece.
    Supplies(PieceId),
    UnitEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    Param(u8),
    /// A register's number in another numbering than its own.
    Renumbered(u8, NumberingId),
    /// An index into the alternative's `computed`.
    Computed(u8),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Numbering {
    pub name: String,
    /// By number.
    pub registers: Vec<Option<RegId>>,
    /// The width at which its registers are named, unless a template states another.
    pub bits: u16,
    #[serde(skip)]
    numbers: OnceLock<Vec<Option<u8>>>,
}

impl Numbering {
    pub fn new(name: String, registers: Vec<Option<RegId>>, bits: u16) -> Numbering {
        Numbering { name, registers, bits, numbers: OnceLock::new() }
    }

    #[inline]
    pub fn number(&self, register: RegId) -> Option<u8> {
        let numbers = self.numbers.get_or_init(|| {
            let count = self.registers.iter().flatten().max().map_or(0, |last| last.index() + 1);
            let position = |index| self.registers.iter().position(|&it| it == Some(RegId::new(index)));
            (0..count).map(|index| position(index).map(|number| number as u8)).collect()
        });
        *numbers.get(register.index())?
    }

    #[inline]
    pub fn register(&self, number: i64) -> Option<RegId> {
        *self.registers.get(usize::try_from(number).ok()?)?
    }

    /// The bits that any of its numbers takes.
    pub fn width(&self) -> u8 {
        self.registers.len().next_power_of_two().ilog2() as u8
    }
}

/// Local 0 of each expression is its argument.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Immediate {
    /// It undoes the `Imm`'s `print`.
    pub parse: Option<Expr>,
    pub encode: Option<Expr>,
    pub decode: Option<Expr>,
    /// The bits above those that are stored extend the sign. Otherwise they are zero.
    pub is_signed: bool,
    /// The least and the greatest value, where it accepts exactly those between.
    pub bounds: Option<(i64, i64)>,
}

/// A way for an operand or a datum to get a value that depends on symbols.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fixup {
    /// What `.reloc` and a listing call it.
    pub name: String,
    /// How it is written. `None` is a bare symbol.
    pub modifiers: Vec<Option<ModifierId>>,
    /// The type of its ELF relocation. Without one, the assembler must be able to work the value out.
    pub elf: Option<u32>,
    /// Where a distance is counted from.
    pub origin: Option<Origin>,
    /// How many bytes past `origin` that is.
    pub ahead: i64,
    /// Makes the operand of the address or the distance, which is local 0.
    pub value: Option<Expr>,
    /// The bytes of the data that it also serves for.
    pub size: Option<u8>,
    /// Only the linker can work it out, and needs the symbol itself to do so.
    pub by_linker: bool,
    pub thread_local: bool,
    /// It stands for the symbol's entry in the global offset table, and not for the symbol.
    pub uses_got: bool,
    /// The relocation that holds the rest of its addend, and that must follow it in the table.
    pub paired_with: Option<FixupId>,
    /// Its symbol labels an instruction with that fixup, whose distance it takes for its own.
    pub distance_of: Option<FixupId>,
    /// It only permits something, so a linker may pass over it.
    pub is_hint: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Start,
    /// The start of the unit that holds the operand.
    Unit,
    End,
}

/// The text around a symbol that asks for a fixup, such as `%lo(` and `)`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modifier {
    pub before: String,
    pub after: String,
}

impl Definition {
    /// The parameters that have forms, each with its `Operand` and the slot of its first part.
    pub fn operands(&self) -> impl Iterator<Item = (usize, OperandId, usize)> + Clone {
        self.params.iter().enumerate().filter_map(|(index, param)| match param.kind {
            Kind::Operand { operand, first_part } => Some((index, operand, first_part.into())),
            _ => None,
        })
    }
}

impl Alternative {
    /// The pieces that an alternative of a form supplies.
    pub fn pieces(&self) -> impl Iterator<Item = (PieceId, &[Segment])> {
        let runs = self.segments.chunk_by(|_, next| !matches!(next, Segment::Supplies(_)));
        runs.filter_map(|run| match run {
            [Segment::Supplies(piece), segments @ ..] => Some((*piece, segments)),
            _ => None,
        })
    }

    /// A piece that isn't supplied has no bits.
    pub fn piece(&self, wanted: PieceId) -> &[Segment] {
        self.pieces().find(|&(piece, _)| piece == wanted).map_or(&[], |(_, segments)| segments)
    }
}

impl Segment {
    /// The bits of a segment that refers to no piece.
    pub fn width(self) -> u32 {
        match self {
            Segment::Constant { width, .. } | Segment::Bits { width, .. } => width.into(),
            _ => 0,
        }
    }
}
