//! The description's instructions, as the finisher and the simulator look them up.

use dag_core::description::{Description, Form, Inst, ParamKind, Piece, Template};
use dag_core::expr::Expr;
use dag_core::id::InstId;
use dag_core::op::Op;
use dag_core::rule::{Node, Term};
use rustc_hash::FxHashMap;

/// The slot of a group that has the transcendental unit.
pub const TRANS: usize = 4;

/// The cycle in which each source is read.
type Cycles = [u8; 3];

/// Each swizzle: how a listing names it, its cycles in a vector slot, and those in the transcendental slot.
pub const SWIZZLES: [(&str, Cycles, Option<Cycles>); 6] = [
    ("", [0, 1, 2], Some([2, 1, 0])),
    ("BS:VEC_021/SCL_122", [0, 2, 1], Some([1, 2, 2])),
    ("BS:VEC_120/SCL_212", [1, 2, 0], Some([2, 1, 2])),
    ("BS:VEC_102/SCL_221", [1, 0, 2], Some([2, 2, 1])),
    ("BS:VEC_201", [2, 0, 1], None),
    ("BS:VEC_210", [2, 1, 0], None),
];

/// What Mesa binds for fetches: global memory, the `.text` section, and then constant buffer 0. A listing may
/// take the other constant buffers to follow it, but Mesa doesn't put them there.
pub const GLOBAL_RESOURCE: u32 = 1;
pub const TEXT_RESOURCE: u32 = 2;
pub const FIRST_CONSTANT_RESOURCE: u32 = 3;
/// The address space of the first constant buffer. The others follow it.
const FIRST_CONSTANT_SPACE: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WriteKind {
    Words(u8),
    /// The value is in channel X, and the mask in W.
    Masked,
    Atomic,
}

impl WriteKind {
    pub fn channels(self) -> &'static [u8] {
        match self {
            WriteKind::Words(count) => &[0, 1, 2, 3][..usize::from(count)],
            WriteKind::Masked => &[0, 3],
            WriteKind::Atomic => &[0],
        }
    }
}

/// What a fetch reads.
#[derive(Clone, Copy, Debug)]
pub struct FetchKind {
    pub bytes: u32,
    pub resource: u32,
}

/// What executes an instruction: its `unit` in the description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    AnySlot,
    Vector,
    Trans,
    /// All four vector slots together.
    Reduction,
    /// Slot X, which passes it on to local memory.
    Local,
    Barrier,
    /// A `MOVA_INT`, and a move to or from the register that it points at.
    Indexed,
    Fetch,
    Write,
    /// Jumps, calls and returns, which the finisher replaces.
    None,
}

#[derive(Clone, Debug)]
pub struct Opcode {
    /// How a listing spells it.
    pub mnemonic: String,
    pub unit: Unit,
    /// Over all of its slots.
    pub sources: usize,
    pub has_result: bool,
    /// It decides which work items go on.
    pub is_predicate: bool,
    pub fetch: Option<FetchKind>,
    pub write: Option<WriteKind>,
}

impl Opcode {
    /// It is one line of an ALU clause, or for a reduction, one in each vector slot.
    pub fn is_alu(&self) -> bool {
        !matches!(self.unit, Unit::Fetch | Unit::Write | Unit::Indexed | Unit::None)
    }

    pub fn sources_in_slot(&self) -> usize {
        if self.unit == Unit::Reduction { self.sources / 4 } else { self.sources }
    }
}

pub struct Isa<'a> {
    pub description: &'a Description,
    opcodes: Vec<Opcode>,
    by_mnemonic: FxHashMap<String, InstId>,
    /// The constants that have a selector of their own, and how each is written.
    inline: Vec<(u32, String)>,
}

impl<'a> Isa<'a> {
    pub fn new(description: &'a Description) -> Self {
        let opcodes: Vec<Opcode> = description.insts.iter().map(opcode).collect();
        let mnemonics = opcodes
            .iter()
            .enumerate()
            .rev()
            .map(|(index, opcode)| (opcode.mnemonic.clone(), InstId::new(index)));
        let inline =
            description.forms.iter().filter_map(|form| Some((selector_bits(form)?, text(&form.asm))));
        Isa { description, by_mnemonic: mnemonics.collect(), inline: inline.collect(), opcodes }
    }

    pub fn find(&self, mnemonic: &str) -> Option<InstId> {
        self.by_mnemonic.get(mnemonic).copied()
    }

    pub fn inline_text(&self, bits: u32) -> Option<&str> {
        self.inline.iter().find(|(known, _)| *known == bits).map(|(_, text)| text.as_str())
    }

    pub fn inline_bits(&self, text: &str) -> Option<u32> {
        self.inline.iter().find(|(_, known)| known == text).map(|&(bits, _)| bits)
    }
}

impl std::ops::Index<InstId> for Isa<'_> {
    type Output = Opcode;

    fn index(&self, id: InstId) -> &Opcode {
        &self.opcodes[id.index()]
    }
}

fn opcode(inst: &Inst) -> Opcode {
    let unit = match inst.unit.as_str() {
        "alu" => Unit::AnySlot,
        "vector" => Unit::Vector,
        "trans" => Unit::Trans,
        "reduction" => Unit::Reduction,
        "local" => Unit::Local,
        "barrier" => Unit::Barrier,
        "indexed" => Unit::Indexed,
        "fetch" => Unit::Fetch,
        "write" => Unit::Write,
        _ => Unit::None,
    };
    let text = text(&inst.asm);
    let mnemonic = match unit {
        Unit::Indexed | Unit::None => &inst.name,
        Unit::Write => text.split_whitespace().nth(1).unwrap_or_default(),
        _ => text.split_whitespace().next().unwrap_or_default(),
    };
    let labels = inst.ins.iter().filter(|param| param.kind == ParamKind::Label).count();
    Opcode {
        mnemonic: mnemonic.into(),
        unit,
        sources: inst.ins.len() - labels,
        has_result: !inst.outs.is_empty(),
        is_predicate: labels > 0 && unit != Unit::None,
        fetch: operation(inst).filter(|_| unit == Unit::Fetch).map(fetch_kind),
        write: operation(inst).filter(|_| unit == Unit::Write).map(write_kind),
    }
}

/// The outermost operation of an instruction's meaning.
fn operation(inst: &Inst) -> Option<&Node> {
    let body = &inst.sem.body;
    let mut terms = body.results.iter().chain(body.steps.iter().rev().map(|step| &step.term));
    terms.find_map(|term| if let Term::Node(node) = term { Some(&**node) } else { None })
}

fn fetch_kind(load: &Node) -> FetchKind {
    let buffer = load.access.space.checked_sub(FIRST_CONSTANT_SPACE);
    let resource = buffer.map_or(GLOBAL_RESOURCE, |buffer| FIRST_CONSTANT_RESOURCE + u32::from(buffer));
    FetchKind { bytes: load.subject.bytes(), resource }
}

fn write_kind(access: &Node) -> WriteKind {
    match access.op {
        Op::Store => WriteKind::Words(1),
        // No generic operation stores under a mask.
        Op::Custom(_) => WriteKind::Masked,
        _ => WriteKind::Atomic,
    }
}

/// The constant that a form stands for, if it is one.
pub fn selector_bits(form: &Form) -> Option<u32> {
    match form.sem.body.results.first()? {
        Term::Const(_, Expr::Int(bits)) | Term::ConstBits(_, Expr::Int(bits)) => Some(*bits as u32),
        _ => None,
    }
}

/// The first line of a template, without its operands.
pub fn text(template: &Template) -> String {
    let pieces = template.lines.iter().take(1).flatten();
    pieces
        .filter_map(|piece| if let Piece::Text(text) = piece { Some(text.as_str()) } else { None })
        .collect()
}
