//! The target description, digested once into the tables that the passes over machine IR read.

mod inst_info;

use std::ops::Index;

use dag_core::description::{Description, ParamKind};
use dag_core::digest::near_offsets;
use dag_core::id::{BlockId, ClassId, FormId, ImmId, InstId, RegId};
use dag_core::lazy::LazyList;
use dag_core::{Mode, Target};

pub use self::inst_info::InstInfo;
use self::inst_info::Role;
use crate::mir::{Inst, Opcode, Operand, Run, VReg};
use crate::pairs;
use crate::register::{BankId, Mask, PReg, RegSet, Unit, Units};

/// An offset that only a very large frame has.
const FAR_OFFSET: i64 = 1 << 30;

pub struct TargetMachine<'a> {
    pub target: &'a Target,
    pub description: &'a Description,
    /// With the features of the module as a whole.
    pub mode: Mode,
    pub pointer_class: ClassId,
    pub allocatable: RegSet,
    pub units: Units,
    /// A bit for each bank that has pairs.
    pub paired_banks: u8,
    /// It has no pairs, much memory, and a way to reach all of a large frame.
    affords_spills: bool,

    /// For each convention, the allocatable registers that a call overwrites.
    pub call_clobbers: Vec<RegSet>,
    /// For each form, how many offsets from 0 up are known to fit it.
    near: Vec<i64>,
    /// For each form, the first of the frame's that can take its place, and that number for it.
    best_forms: Vec<(FormId, i64)>,
    /// For each class, a bit for each of its registers, by the allocator's numbers.
    class_masks: Vec<Mask>,
    insts: LazyList<InstInfo>,
    /// The registers that have guards.
    guarded: Vec<RegId>,
    physical: Vec<Option<PReg>>,
    registers: [RegId; PReg::COUNT],
    class_bytes: Vec<u32>,
    partly_saved: Vec<RegSet>,
}

/// The operands of an instruction that the description names for a job. Each goes to the parameter of its kind.
#[derive(Clone, Copy)]
pub struct Fill {
    pub result: Operand,
    pub input: Operand,
    /// The register of an address on the stack.
    pub base: Operand,
    pub immediate: i64,
}

impl Fill {
    pub const NONE: Fill =
        Fill { result: Operand::State, input: Operand::State, base: Operand::State, immediate: 0 };

    pub fn registers(result: RegId, input: RegId, immediate: i64) -> Fill {
        Fill { result: Operand::Reg(result), input: Operand::Reg(input), immediate, ..Fill::NONE }
    }

    /// A load into `register`, or a store of it.
    pub fn access(register: RegId, base: RegId, offset: i64) -> Fill {
        Fill { base: Operand::Reg(base), ..Fill::registers(register, register, offset) }
    }

    pub fn label(block: BlockId) -> Fill {
        Fill { input: Operand::Label(block), ..Fill::NONE }
    }
}

impl<'a> TargetMachine<'a> {
    pub fn new(target: &'a Target, mode: Mode) -> Self {
        let description = &target.description;
        let mut physical = vec![None; description.registers.len()];
        let mut registers = [RegId(0); PReg::COUNT];
        let (mut allocatable, mut units) = (RegSet::EMPTY, Units::default());
        let mut paired_banks = 0;
        for (bank, &class) in description.banks.iter().enumerate() {
            let pairs = description.pairs_of(bank as u8).map_or(&[][..], |pairs| &description[pairs].order);
            paired_banks |= u8::from(!pairs.is_empty()) << bank;
            let halves = pairs.iter().flat_map(|&pair| &description[pair].parts);
            let others =
                description[class].order.iter().filter(|&&single| description[single].pair.is_none());
            let singles = halves.chain(others).zip(0..Mask::BITS as u8);
            for (&register, number) in singles.chain(pairs.iter().zip((pairs::FIRST_PAIR..).step_by(2))) {
                let preg = PReg::new(BankId::new(bank), number);
                physical[register.index()] = Some(preg);
                registers[preg.index()] = register;
                allocatable.insert(preg);
                units.add(preg, units_of(description, register));
            }
        }
        let bytes = |class: &dag_core::description::RegClass| class.types.iter().map(|ty| ty.bytes()).max();
        let mut machine = TargetMachine {
            target,
            description,
            mode,
            pointer_class: description.class_of(description.pointer).unwrap_or(ClassId(0)),
            allocatable,
            units,
            paired_banks,
            affords_spills: false,

            call_clobbers: Vec::new(),
            near: vec![0; description.forms.len()],
            best_forms: Vec::new(),
            class_masks: Vec::new(),
            partly_saved: Vec::new(),
            insts: LazyList::new(description.insts.len()),
            guarded: (0..description.registers.len())
                .map(RegId::new)
                .filter(|&id| description[id].guard.is_some())
                .collect(),
            physical,
            registers,
            class_bytes: description
                .classes
                .iter()
                .map(|c| bytes(c).unwrap_or(1).next_power_of_two())
                .collect(),
        };
        for convention in &description.conventions {
            let saved = convention.saved.iter().filter(|&&saved| saved != description.frame.return_address);
            machine
                .call_clobbers
                .push(allocatable - machine.set_of(saved).map_banks(paired_banks, pairs::covered));
        }
        machine.partly_saved =
            (0..description.conventions.len() as u8).map(|it| machine.find_partly_saved(it)).collect();
        let mask =
            |class: &dag_core::description::RegClass| machine.set_of(&class.order).mask(BankId(class.bank));
        machine.class_masks = description.classes.iter().map(mask).collect();
        for (&form, known) in description.frame.forms.iter().zip(&target.digest.near_offsets) {
            let evaluate = |accepts: &_, offset| target.evaluate(accepts, &[offset], mode).or(Some(0));
            machine.near[form.index()] =
                known.or_else(|| near_offsets(description, form, evaluate)).unwrap_or(0);
        }
        let best =
            |operand| description.stack_forms(operand).next().map(|best| (best, machine.near[best.index()]));
        machine.best_forms =
            description.forms.iter().map(|form| best(form.operand).unwrap_or_default()).collect();
        let reaches_far = |form| machine.form_reaching(form, FAR_OFFSET).is_some();
        machine.affords_spills = paired_banks == 0
            && description.capabilities.has_frame
            && description.pointer.bits() >= 32
            && (description.frame.scratch.is_some()
                || description.frame.forms.iter().copied().all(reaches_far));
        machine
    }

    /// Works out now, and not at their first use, the instructions that make frames and move words, which hardly any
    /// module does without.
    pub fn prepare(&self) {
        let Description { frame, branches, classes, .. } = self.description;
        let words = &self.description[self.pointer_class];
        let moves = [words.copy, words.spill, words.reload, frame.address, branches.jump];
        let releases = classes.iter().flat_map(|class| &class.release);
        for &id in moves.iter().chain(&frame.adjust).chain(&frame.push).chain(&frame.pop).chain(releases) {
            _ = &self[id];
        }
    }

    /// The allocator's name for a register, unless it is reserved.
    #[inline]
    pub fn preg(&self, register: RegId) -> Option<PReg> {
        self.physical[register.index()]
    }

    #[inline]
    pub fn register(&self, preg: PReg) -> RegId {
        self.registers[preg.index()]
    }

    pub fn set_of<'r>(&self, registers: impl IntoIterator<Item = &'r RegId>) -> RegSet {
        registers.into_iter().filter_map(|&register| self.preg(register)).collect()
    }

    /// The allocatable registers that change when these are written, whether or not these are allocatable.
    pub fn overlapping(&self, registers: &[RegId]) -> RegSet {
        let units = registers.iter().flat_map(|&register| units_of(self.description, register));
        units.flat_map(|unit| self.units.owners(unit)).copied().collect()
    }

    /// The set with the halves of its pairs, and the pairs that have any of those registers.
    #[inline]
    pub fn with_overlaps(&self, set: RegSet) -> RegSet {
        if self.paired_banks == 0 {
            set
        } else {
            set.map_banks(self.paired_banks, pairs::overlapping) & self.allocatable
        }
    }

    #[inline]
    pub fn has_pairs(&self, bank: BankId) -> bool {
        self.paired_banks >> bank.0 & 1 != 0
    }

    /// The registers that a function of this convention may use without saving them.
    pub fn caller_saved(&self, convention: u8) -> RegSet {
        self.call_clobbers[usize::from(convention)] - self.set_of([&self.description.frame.return_address])
    }

    /// The registers whose guards fail.
    pub fn reserved_in(&self, mode: Mode) -> RegSet {
        self.with_overlaps(
            self.set_of(
                self.guarded.iter().filter(|&&id| !self.target.holds(&self.description[id].guard, mode)),
            ),
        )
    }

    /// The instruction that marks where an indirect jump may lead, if the mode asks for such marks.
    pub fn landing_in(&self, mode: Mode) -> Option<InstId> {
        self.description.branches.landing.filter(|&id| self.target.holds(&self.description[id].guard, mode))
    }

    #[inline]
    pub fn bank(&self, class: ClassId) -> BankId {
        BankId(self.description[class].bank)
    }

    /// The size and alignment of a spilled register.
    #[inline]
    pub fn class_bytes(&self, class: ClassId) -> u32 {
        self.class_bytes[class.index()]
    }

    pub fn allocates_pairs(&self) -> bool {
        self.paired_banks != 0
    }

    /// Whether the quick allocator serves. Its code is longer and its frames are larger, which a small core can't afford.
    #[inline]
    pub fn allocates_locally(&self, mode: Mode) -> bool {
        !mode.optimize && self.affords_spills
    }

    /// The class that moves all of a register.
    pub fn whole_class(&self, register: RegId) -> ClassId {
        self.description.whole_class(register).unwrap_or(self.pointer_class)
    }

    /// The class that moves as much of a register as a function of this convention has to preserve.
    pub fn saved_class(&self, convention: u8, register: RegId) -> ClassId {
        let mut classes = self.description.conventions[usize::from(convention)].saved_as.iter().copied();
        let part =
            classes.find(|&class| Some(self.description[class].bank) == self.description[register].bank);
        part.unwrap_or_else(|| self.whole_class(register))
    }

    /// The registers of which a callee preserves only a part.
    #[inline]
    pub fn partly_saved(&self, convention: u8) -> RegSet {
        self.partly_saved[usize::from(convention)]
    }

    fn find_partly_saved(&self, convention: u8) -> RegSet {
        let is_cut = |&&register: &&RegId| {
            let saved = self.saved_class(convention, register);
            let mut classes = self.description.classes.iter().zip(&self.class_bytes);
            classes.any(|(class, &bytes)| {
                class.bank == self.description[saved].bank
                    && class.holds_pairs == self.description[saved].holds_pairs
                    && bytes > self.class_bytes(saved)
            })
        };
        self.set_of(self.description.conventions[usize::from(convention)].saved.iter().filter(is_cut))
    }

    /// A bit for each register that an operand of the class can be, unless that is any of its bank.
    #[inline]
    pub fn limit(&self, class: ClassId) -> Option<Mask> {
        self.description[class].is_partial.then(|| self.class_masks[class.index()])
    }

    pub fn accepts(&self, imm: ImmId, value: i64) -> bool {
        let value = i128::from(value);
        dag_core::ty::sign_extend(value as u128, self.description[imm].ty.bits()) == value
            && self.target.imm_accepts(imm, value, self.mode)
    }

    /// Whether `value` fits the immediate among an instruction's inputs.
    pub fn takes_immediate(&self, inst: InstId, value: i64) -> bool {
        let mut kinds = self.description[inst].ins.iter().map(|param| param.kind);
        kinds.any(|kind| matches!(kind, ParamKind::Imm(imm) if self.accepts(imm, value)))
    }

    #[inline]
    fn holds(&self, form: FormId, offset: i64) -> bool {
        (0..self.near[form.index()]).contains(&offset)
            || self.accepts(self.description.stack_offsets(form), offset)
    }

    /// The greatest offset up to which one of the frame's forms is known to hold them all.
    pub fn last_near(&self, form: FormId) -> i64 {
        self.near[form.index()].max(1) - 1
    }

    /// The best of the frame's forms that can take the place of `like`, and holds `offset`.
    #[inline]
    pub fn form_reaching(&self, like: FormId, offset: i64) -> Option<FormId> {
        if self.is_near(like, offset) {
            Some(self.best_forms[like.index()].0)
        } else {
            self.form_reaching_far(like, offset)
        }
    }

    /// Whether the best of the frame's forms that can take the place of `like` is known to hold `offset`.
    #[inline]
    fn is_near(&self, like: FormId, offset: i64) -> bool {
        (0..self.best_forms[like.index()].1).contains(&offset)
    }

    #[inline(never)]
    fn form_reaching_far(&self, like: FormId, offset: i64) -> Option<FormId> {
        self.description.stack_forms(self.description[like].operand).find(|&form| self.holds(form, offset))
    }

    /// The first form of the address that a spill, a reload or the like takes.
    #[inline]
    pub fn stack_form(&self, inst: InstId) -> FormId {
        self[inst].stack_form.expect("it takes an address on the stack")
    }

    /// Makes an instruction whose operands are added to `pool`. Its temporaries get the scratch register.
    pub fn synthesize(&self, pool: &mut Vec<Operand>, id: InstId, fill: Fill) -> Inst {
        let start = pool.len() as u32;
        for role in &self[id].roles {
            match *role {
                Role::Result => pool.push(fill.result),
                Role::Input => pool.push(fill.input),
                Role::State => pool.push(Operand::State),
                Role::Immediate => pool.push(Operand::Imm(fill.immediate)),
                Role::Register(register) => pool.push(Operand::Reg(register)),
                Role::StackAddress => {
                    let form = self.form_reaching(self.stack_form(id), fill.immediate);
                    let form = form.expect("the offset has been brought within reach");
                    pool.extend([Operand::Form(form), fill.base, Operand::Imm(fill.immediate)]);
                }
            }
        }
        Inst::new(Opcode::Target(id), Run { start, end: pool.len() as u32 })
    }

    /// The same for a spill or a reload whose offset is known to fit, unless that has more operands than the
    /// register and the address.
    #[inline(always)]
    pub fn near_access(
        &self,
        pool: &mut Vec<Operand>,
        id: InstId,
        register: RegId,
        (base, offset): (RegId, i64),
    ) -> Option<Inst> {
        let info = &self[id];
        let (form, near) = self.best_forms[info.stack_form?.index()];
        (0..near).contains(&offset).then_some(())?;
        let (start, register) = (pool.len() as u32, Operand::Reg(register));
        let (form, base, offset) = (Operand::Form(form), Operand::Reg(base), Operand::Imm(offset));
        match info.roles[..] {
            [Role::Result | Role::Input, Role::StackAddress] => pool.extend([register, form, base, offset]),
            [Role::StackAddress, Role::Input] => pool.extend([form, base, offset, register]),
            _ => return None,
        }
        Some(Inst::new(Opcode::Target(id), Run { start, end: start + 4 }))
    }

    pub fn jump(&self, pool: &mut Vec<Operand>, target: BlockId) -> Inst {
        self.synthesize(pool, self.description.branches.jump, Fill::label(target))
    }

    #[inline]
    pub fn has_delay_slot(&self, inst: &Inst) -> bool {
        self.info(inst).is_some_and(|info| info.has_delay_slot)
    }

    /// The result of an instruction, not yet allocated, that makes a value from nothing that varies. `is_steady`
    /// says which virtual registers count as such.
    #[inline]
    pub fn constant_made_by(
        &self,
        inst: &Inst,
        operands: &[Operand],
        is_steady: impl Fn(VReg) -> bool,
    ) -> Option<VReg> {
        let [Operand::Def(result), inputs @ ..] = operands else { return None };
        let is_steady = |operand: &Operand| match *operand {
            Operand::Use(vreg) => is_steady(vreg),
            Operand::Reg(register) => self.description[register].constant.is_some(),
            Operand::Imm(_) | Operand::Symbol { .. } | Operand::Form(_) | Operand::Slot(_) => true,
            _ => false,
        };
        (inputs.iter().all(is_steady) && self.info(inst).is_some_and(|info| info.pure && !info.constrained))
            .then_some(*result)
    }

    /// The result of an instruction, not yet allocated, that has one, and whose inputs mean the same everywhere.
    #[inline]
    pub fn lone_result(&self, operands: &[Operand]) -> Option<VReg> {
        let [Operand::Def(result), others @ ..] = operands else { return None };
        let is_steady = |operand: &Operand| match *operand {
            Operand::Reg(register) => self.description[register].constant.is_some(),
            Operand::Use(_) | Operand::Imm(_) | Operand::Symbol { .. } => true,
            Operand::Form(_) | Operand::Slot(_) | Operand::State => true,
            _ => false,
        };
        others.iter().all(is_steady).then_some(*result)
    }

    /// What is known of a target's instruction; nothing for a pseudo-instruction.
    #[inline]
    pub fn info(&self, inst: &Inst) -> Option<&InstInfo> {
        if let Opcode::Target(id) = inst.opcode { Some(&self[id]) } else { None }
    }
}

/// Each register that has no parts is a unit.
fn units_of(description: &Description, register: RegId) -> impl Iterator<Item = Unit> {
    description.units(register).into_iter().map(|part| Unit(part.0))
}

impl Index<InstId> for TargetMachine<'_> {
    type Output = InstInfo;

    #[inline]
    fn index(&self, id: InstId) -> &InstInfo {
        self.insts.get_or_init(id.index(), || InstInfo::new(self, id))
    }
}
