//! What a `.isel` file says about a processor, apart from its rules. `docs/language.md` explains each field.

mod assembler;
mod bit_nodes;
mod capabilities;
mod convention;
mod finisher;
mod frame;
mod instruction;
mod register;

use serde::{Deserialize, Serialize};

pub use self::{
    assembler::*, capabilities::*, convention::*, finisher::*, frame::*, instruction::*, register::*,
};
use crate::expr::{Function, Hook};
use crate::id::*;
use crate::key::Key;
use crate::op::Op;
use crate::packed::PackedList;
use crate::rule::{Node, Term};
use crate::ty::Ty;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    /// The first line of the target record's documentation.
    pub summary: String,
    pub triples: Vec<String>,
    /// Features of LLVM, such as `+sse2` and `-soft-float`, that a function must not contradict.
    pub assumes: Vec<String>,
    /// What `isel cc` tells clang about this processor.
    pub clang_flags: Vec<String>,
    pub big_endian: bool,
    pub pointer: Ty,
    /// C's `int`, which library routines take and give. It need not have registers.
    pub int: Ty,
    /// The bits of its result that a routine which compares floats sets.
    pub comparison_result: Ty,
    /// The narrowest integer type that has registers.
    pub boolean: Ty,
    /// Each type that has registers, with the first class that holds it and is no subset.
    pub legal: Vec<(Ty, ClassId)>,
    pub misaligned: Vec<Ty>,
    /// Address spaces of the IR, each with the number by which rules know it.
    pub address_spaces: Vec<(u32, u8)>,
    /// The spaces that have a place of their own among the linker's addresses or sections.
    pub placed_spaces: Vec<PlacedSpace>,
    pub prefer_sign_extension: bool,
    /// A product and a sum that may be fused are, wherever a pattern takes `fma`.
    pub prefer_fma: bool,
    /// The pattern of a volatile store may take in a volatile load that comes just before it.
    pub volatile_updates: bool,
    pub copy_limit: u32,
    pub move_limit: u32,
    pub set_limit: u32,

    pub registers: Vec<Register>,
    pub classes: Vec<RegClass>,
    /// The widest class of each bank, apart from its pairs.
    pub banks: Vec<ClassId>,
    pub states: Vec<State>,
    pub conditions: Vec<Condition>,
    pub entry_values: Vec<EntryValue>,
    pub features: Vec<Feature>,
    #[serde(skip)]
    pub imms: PackedList<Imm>,
    pub relocations: Vec<Relocation>,
    pub operands: Vec<Operand>,
    pub forms: Vec<Form>,
    #[serde(skip)]
    pub customs: PackedList<Custom>,
    #[serde(skip)]
    pub insts: PackedList<Inst>,
    #[serde(skip)]
    pub functions: PackedList<Function>,
    pub hooks: Vec<Hook>,
    pub unsupported: Vec<Unsupported>,

    pub capabilities: Capabilities,
    /// Only the finisher, and the code that chooses it, read this. All else asks for a capability.
    pub finisher: Option<Finisher>,
    pub cursors: Vec<Cursor>,
    /// The C convention comes first.
    pub conventions: Vec<Convention>,
    pub frame: Frame,
    pub branches: Branches,
    pub assembler: Assembler,
    /// Library routines, and what this target calls them.
    pub runtime_names: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlacedSpace {
    pub space: u8,
    /// What the linker calls its address 0.
    pub base: u64,
    /// The section for its variables.
    pub section: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unsupported {
    pub op: Op,
    /// `T`, then `U`; those left out match any.
    pub types: Vec<Ty>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    pub implies: Vec<FeatureId>,
    pub cpus: Vec<String>,
    pub default: bool,
    /// Code with it and code without it can't run on one processor, so all of a module must agree.
    pub per_module: bool,
}

impl Description {
    pub fn class_of(&self, ty: Ty) -> Option<ClassId> {
        self.legal.iter().find(|&&(legal, _)| legal == ty).map(|&(_, class)| class)
    }

    /// The class that has all the pairs of a bank.
    pub fn pairs_of(&self, bank: u8) -> Option<ClassId> {
        let is_it = |class: &RegClass| class.holds_pairs && class.bank == bank && !class.is_partial;
        self.classes.iter().position(is_it).map(ClassId::new)
    }

    /// Whether it is allocated as a pair of other registers.
    #[inline]
    pub fn is_pair(&self, register: RegId) -> bool {
        self[register].parts.first().is_some_and(|&low| self[low].pair == Some(register))
    }

    /// Whether a value of this type takes a pair of registers.
    pub fn is_paired(&self, ty: Ty) -> bool {
        self.class_of(ty).is_some_and(|class| self[class].holds_pairs)
    }

    /// The class that moves all of an allocated register.
    pub fn whole_class(&self, register: RegId) -> Option<ClassId> {
        let bank = self[register].bank?;
        if self.is_pair(register) { self.pairs_of(bank) } else { Some(self.banks[usize::from(bank)]) }
    }

    /// The convention of a function that is one library routine, if that isn't C's.
    pub fn convention_of_symbol(&self, symbol: &str) -> Option<u8> {
        let has_symbol = |routine: &&String| {
            let renamed = self.runtime_names.iter().find(|(usual, _)| usual == *routine);
            renamed.map_or(*routine, |(_, own)| own) == symbol
        };
        let listed = (0..).zip(&self.conventions);
        let mut found =
            listed.flat_map(|(index, it)| it.routines.iter().filter(has_symbol).map(move |_| index));
        found.next().filter(|_| found.next().is_none())
    }

    /// What the linker calls address 0 of a space.
    pub fn base_of(&self, space: u8) -> Option<u64> {
        let placed = self.placed_spaces.iter().find(|it| it.space == space);
        placed.map(|it| it.base).or((space == 0).then_some(0))
    }

    /// The section for the variables of a space, if they have one of their own.
    pub fn section_of(&self, space: u8) -> Option<&str> {
        self.placed_spaces.iter().find(|it| it.space == space)?.section.as_deref()
    }

    /// Whether the registers of this type hold copies of its sign above it.
    #[inline]
    pub fn is_sign_extended(&self, ty: Ty) -> bool {
        self.class_of(ty).is_some_and(|class| self[class].sign_extended)
    }

    /// A bit for each feature that is `per_module`.
    pub fn module_features(&self) -> u128 {
        self.features.iter().rev().fold(0, |bits, feature| bits << 1 | u128::from(feature.per_module))
    }

    /// Whether `inst` is the `undelayed` twin of another, and so never gets the same register twice.
    pub fn is_undelayed_twin(&self, inst: &Inst) -> bool {
        self.insts.iter().filter_map(|other| other.undelayed).any(|twin| self[twin].name == inst.name)
    }

    /// The frame's forms that an operand may take, the best first.
    #[inline]
    pub fn stack_forms(&self, operand: OperandId) -> impl Iterator<Item = FormId> {
        self.frame.forms.iter().copied().filter(move |&form| self[form].operand == operand)
    }

    /// The first of the frame's forms that an input of `inst` may take. A spill, a reload and `address` have one.
    #[inline]
    pub fn stack_form(&self, inst: InstId) -> Option<FormId> {
        self[inst].ins.iter().find_map(|input| match input.kind {
            ParamKind::Operand(operand) => self.stack_forms(operand).next(),
            _ => None,
        })
    }

    /// The offsets that one of the frame's forms holds.
    #[inline]
    pub fn stack_offsets(&self, form: FormId) -> ImmId {
        let ParamKind::Imm(offsets) = self[form].parts[1].kind else {
            unreachable!("the frame's forms are checked")
        };
        offsets
    }

    /// The registers that share bits with this one, itself included.
    pub fn overlapping(&self, register: RegId) -> impl Iterator<Item = RegId> {
        let all = (0..self.registers.len()).map(RegId::new);
        all.filter(move |&other| overlap(&self.registers, register, other))
    }

    /// The smallest registers that lie inside this one; itself, if it has no parts.
    pub fn units(&self, register: RegId) -> smallvec::SmallVec<[RegId; 4]> {
        register::units(&self.registers, register)
    }

    pub fn is_legal(&self, ty: Ty) -> bool {
        self.class_of(ty).is_some()
    }

    pub fn op_name(&self, op: Op) -> &str {
        match op {
            Op::Custom(id) => &self[id].name,
            Op::EntryValue(id) => &self[id].name,
            Op::State(id) => &self[id].name,
            Op::Machine(id) => &self[id].name,
            Op::Form(id) => &self[id].name,
            Op::Relocation(id) => &self[id].name,
            generic => generic.signature().map_or("", |signature| signature.name),
        }
    }

    /// Visits a term's node, if it is one, and every node of its meaning, with the `Node`s in that expanded too.
    pub fn walk_meaning<'a>(&'a self, term: &'a Term, visit: &mut impl FnMut(&'a Node)) {
        let Term::Node(node) = term else { return };
        visit(node);
        let sem = match node.op {
            Op::Machine(id) => &self[id].sem,
            Op::Form(id) => &self[id].sem,
            Op::Custom(id) => &self[id].sem,
            _ => return,
        };
        sem.body.walk(&mut |inner| self.walk_meaning(inner, visit));
    }

    /// Why the target declares that it can't do this.
    pub fn unsupported_reason(&self, key: Key) -> Option<&str> {
        let declared = self.unsupported.iter().find(|declared| {
            declared.op == key.op
                && declared.types.iter().zip([key.subject, key.second]).all(|(a, b)| *a == b)
        });
        declared.map(|declared| declared.reason.as_str())
    }
}

crate::index_by_id! {
    Description;
    RegId => registers: Register,
    ClassId => classes: RegClass,
    StateId => states: State,
    ConditionId => conditions: Condition,
    EntryValueId => entry_values: EntryValue,
    FeatureId => features: Feature,
    ImmId => imms: Imm,
    RelocationId => relocations: Relocation,
    OperandId => operands: Operand,
    FormId => forms: Form,
    CustomId => customs: Custom,
    InstId => insts: Inst,
    FunctionId => functions: Function,
    HookId => hooks: Hook,
    CursorId => cursors: Cursor,
}
