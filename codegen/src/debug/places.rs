//! Which registers and spill slots hold each virtual register, and how an allocated instruction changes that.

use dag_core::description::Control;
use dag_core::id::{InstId, RegId, VReg};
use gimli::Register;
use gimli::write::Expression;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::recipe::{Recipe, Term, end_piece};
use machine::flow::Flow;
use machine::frame::Frame;
use machine::mir::{Edge, Function, Inst, Opcode, Operand, skip_operand};
use machine::regalloc::Constants;
use machine::target::TargetMachine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Register(RegId),
    /// From the register that the frame finds its spills by.
    Spill {
        offset: i32,
        bytes: u32,
    },
}

/// Sorted. A value stays until it is overwritten, even if the program has no more use for it.
#[derive(Clone, Default)]
pub struct Places(pub Vec<(VReg, Place)>);

impl Places {
    fn all_of(&self, vreg: VReg) -> &[(VReg, Place)] {
        let rest = &self.0[self.0.partition_point(|&(other, _)| other < vreg)..];
        &rest[..rest.iter().take_while(|&&(other, _)| other == vreg).count()]
    }

    /// A slot if there is one, as that lasts longer.
    pub fn find(&self, vreg: VReg) -> Option<Place> {
        self.all_of(vreg).last().map(|&(_, place)| place)
    }

    fn add(&mut self, vreg: VReg, place: Place) {
        if let Err(at) = self.0.binary_search(&(vreg, place)) {
            self.0.insert(at, (vreg, place));
        }
    }

    fn clear(&mut self, is_written: impl Fn(Place) -> bool) {
        self.0.retain(|&(_, place)| !is_written(place));
    }
}

/// The function as it was before allocation. Its instructions are recognised later by their ids.
pub struct Virtual {
    pub insts: Vec<Inst>,
    operands: Vec<Operand>,
    /// One name for all the registers that are known to be equal.
    names: Vec<VReg>,
    /// Whether a variable may depend on it.
    followed: Vec<bool>,
}

impl Virtual {
    pub fn note(machine: &TargetMachine, function: &mut Function, flow: &Flow) -> Virtual {
        let mut names: Vec<VReg> = (0..function.classes.len()).map(VReg::new).collect();
        // The allocator doesn't make a constant again in a register that has it.
        let mut constants = FxHashMap::default();
        for inst in function.insts.iter().filter(|inst| Constants::is_made_by(machine, function, inst)) {
            if let (Opcode::Target(id), [Operand::Def(vreg), inputs @ ..]) =
                (inst.opcode, function.operands_of(inst))
            {
                names[vreg.index()] = *constants.entry((id, inputs)).or_insert(*vreg);
            }
        }
        for inst in function.insts.iter().filter(|inst| inst.opcode == Opcode::Copy) {
            if let [Operand::Def(copy), Operand::Use(original)] = *function.operands_of(inst) {
                names[copy.index()] = names[original.index()];
            }
        }
        let mut followed = vec![false; names.len()];
        for edge in flow.order.iter().flat_map(|&block| function.edges_of(block)) {
            function.values[edge.arguments.range()]
                .iter()
                .for_each(|it| followed[names[it.index()].index()] = true);
        }
        function.assign_ids();
        let insts = function.insts.clone();
        Virtual { insts, operands: function.operands.clone(), names, followed }
    }

    /// Asks for a register of the freshly built function to be followed, and gives the name to look for.
    pub fn follow(&mut self, function: &Function, mut vreg: VReg) -> VReg {
        while function.aliases[vreg.index()] != vreg {
            vreg = function.aliases[vreg.index()];
        }
        let name = self.names[vreg.index()];
        self.followed[name.index()] = true;
        name
    }

    fn add(&self, places: &mut Places, vreg: VReg, place: Place) {
        let name = self.names[vreg.index()];
        if self.followed[name.index()] {
            places.add(name, place);
        }
    }
}

pub struct Allocated<'a> {
    pub machine: &'a TargetMachine<'a>,
    pub function: &'a Function,
    pub frame: &'a Frame,
}

impl Allocated<'_> {
    /// The arguments, as the function starts.
    pub fn on_entry(&self, before: &Virtual) -> Places {
        let mut places = Places::default();
        if let Some(entry) = before.insts.iter().find(|inst| inst.opcode == Opcode::Entry) {
            for operand in &before.operands[entry.operands.range()] {
                if let Operand::FixedDef(vreg, register) = *operand {
                    before.add(&mut places, vreg, Place::Register(register));
                }
            }
        }
        places
    }

    /// An instruction's inputs are where it reads them, even if they were lost track of.
    pub fn learn(&self, before: &Virtual, places: &mut Places, inst: &Inst, original: &Inst) {
        for at in inst.operands.range().filter(|_| inst.operands == original.operands) {
            if let (Some(vreg), Some(register)) = (before.operands[at].used(), self.register_at(at)) {
                before.add(places, vreg, Place::Register(register));
            }
        }
    }

    fn register_at(&self, at: usize) -> Option<RegId> {
        match self.function.operands[at] {
            Operand::Reg(register) | Operand::FixedUse(_, register) | Operand::FixedDef(_, register) => {
                Some(register)
            }
            _ => None,
        }
    }

    /// Forgets what is in the registers that an instruction writes.
    pub fn overwrite(&self, places: &mut Places, inst: &Inst) {
        let (machine, operands) = (self.machine, self.function.operands_of(inst));
        let mut written = SmallVec::<[RegId; 4]>::new();
        let mut clobbers = match inst.opcode {
            Opcode::Target(id) => machine[id].clobbers,
            Opcode::InlineAsm(index) => {
                machine.overlapping(&self.function.inline_asm[index as usize].clobbers)
            }
            _ => return,
        };
        if let Opcode::Target(id) = inst.opcode {
            let (described, mut at) = (&machine.description[id], 0);
            let inputs = described.outs.len()..described.outs.len() + described.ins.len();
            for param in 0..described.params().count() {
                if !inputs.contains(&param) {
                    written.extend(self.register_at(inst.operands.start as usize + at));
                }
                at = skip_operand(machine.description, operands, at);
            }
            if described.control == Control::Call {
                let site = operands
                    .iter()
                    .find_map(|it| if let Operand::Call(site) = it { Some(site) } else { None });
                let convention = site.map_or(0, |site| site.convention);
                clobbers |= machine.call_clobbers[usize::from(convention)] | machine.partly_saved(convention);
            }
        }
        places.clear(|place| {
            matches!(place, Place::Register(register)
                if written.contains(&register) || machine.preg(register).is_some_and(|it| clobbers.contains(it)))
        });
    }

    /// An instruction that the allocator was given. It may have taken another form, but its results stay in place.
    pub fn execute(&self, before: &Virtual, places: &mut Places, inst: &Inst, original: &Inst) {
        self.overwrite(places, inst);
        let kept = match inst.opcode {
            Opcode::Target(id) if inst.operands != original.operands => {
                self.machine.description[id].outs.len()
            }
            _ => inst.operands.len(),
        };
        for (old, new) in original.operands.range().zip(inst.operands.range()).take(kept) {
            if let (Some(vreg), Some(register)) = (before.operands[old].defined(), self.register_at(new)) {
                places.clear(|place| place == Place::Register(register));
                before.add(places, vreg, Place::Register(register));
            }
        }
    }

    /// An instruction that the allocator added: usually a copy, a spill or a reload.
    pub fn transfer(&self, places: &mut Places, inst: &Inst) {
        let (machine, operands) = (self.machine, self.function.operands_of(inst));
        let Opcode::Target(id) = inst.opcode else { return };
        let classes = machine.description.classes.iter().enumerate();
        let is = |own: InstId| own == id || machine.description[own].superseded_by == Some(id);
        let users = classes.filter(|(_, class)| [class.copy, class.spill, class.reload].into_iter().any(is));
        let widest =
            users.map(|(index, class)| (machine.class_bytes(dag_core::id::ClassId::new(index)), class));
        let Some((bytes, class)) = widest.max_by_key(|&(bytes, _)| bytes) else {
            return self.overwrite(places, inst);
        };
        let form = operands.iter().position(|operand| matches!(operand, Operand::Form(_)));
        let slot = form.and_then(|form| match operands[form + 1..] {
            [Operand::Reg(base), Operand::Imm(offset), ..] if base == self.spill_base() => {
                offset.try_into().ok()
            }
            _ => None,
        });
        let mut registers = operands.iter().enumerate().filter_map(|(at, operand)| match *operand {
            Operand::Reg(register) if form.is_none_or(|form| at != form + 1) => {
                Some(Place::Register(register))
            }
            _ => None,
        });
        let (first, slot) = (registers.next(), slot.map(|offset| Place::Spill { offset, bytes }));
        let (from, to) = match () {
            () if is(class.spill) => (first, slot),
            () if is(class.reload) => (slot, first),
            () => (registers.next(), first),
        };
        let fits = |vreg: VReg| machine.class_bytes(self.function.classes[vreg.index()]) <= bytes;
        let is_source = |place: Place| match (place, from) {
            (Place::Spill { offset, .. }, Some(Place::Spill { offset: read, .. })) => offset == read,
            _ => Some(place) == from,
        };
        let moved = places.0.iter().filter(|&&(vreg, place)| is_source(place) && fits(vreg));
        let moved: SmallVec<[VReg; 8]> = moved.map(|&(vreg, _)| vreg).collect();
        self.overwrite(places, inst);
        if is(class.spill) {
            places.clear(|place| match (place, to) {
                (Place::Spill { offset, bytes: size }, Some(Place::Spill { offset: start, .. })) => {
                    offset - start < bytes as i32 && start - offset < size as i32
                }
                _ => matches!(place, Place::Spill { .. }),
            });
        }
        to.into_iter().for_each(|to| moved.iter().for_each(|&vreg| places.add(vreg, to)));
    }

    fn spill_base(&self) -> RegId {
        self.frame.locate_spill(self.machine, 0).0
    }

    /// A block's parameters are wherever the arguments of the edge are.
    pub fn cross(&self, before: &Virtual, places: &Places, edge: &Edge) -> Places {
        let mut params = self.function.params_of(edge.target).to_vec();
        let mut passed = Vec::new();
        for (&param, argument) in params.iter().zip(&self.function.values[edge.arguments.range()]) {
            let sources = places.all_of(before.names[argument.index()]).iter();
            passed
                .extend(sources.map(|&(_, place)| (param, place)).filter(|_| before.followed[param.index()]));
        }
        params.sort_unstable();
        passed.extend(places.0.iter().filter(|(vreg, _)| params.binary_search(vreg).is_err()));
        passed.sort();
        Places(passed)
    }

    /// Whether DWARF has a name for it.
    pub fn is_named(&self, place: Place) -> bool {
        !matches!(place, Place::Register(register) if self.machine.description[register].dwarf.is_empty())
    }

    /// Writes the location of `bits` bits, given a place for each of the recipe's registers. See `compose`.
    pub fn write(&self, recipe: &Recipe, places: &[Place], mut bits: u32, out: &mut Expression) -> u32 {
        let (machine, description) = (self.machine, self.machine.description);
        let spill = |offset: i32, bytes: u32, wanted: u32, out: &mut Expression| {
            let skipped = if description.big_endian { bytes.saturating_sub(wanted) } else { 0 };
            self.write_address((self.spill_base(), i64::from(offset) + i64::from(skipped)), out);
        };
        let terms = match (recipe, places) {
            (Recipe::Terms(terms), _) => &terms[..],
            (_, &[Place::Register(register)]) => {
                let numbers = &description[register].dwarf;
                let each = machine.class_bytes(machine.whole_class(register)) * 8 / numbers.len() as u32;
                let count = numbers.len().min(bits.div_ceil(each) as usize);
                let needed =
                    &numbers[if description.big_endian { numbers.len() - count } else { 0 }..][..count];
                for (nth, &number) in needed.iter().enumerate() {
                    if nth > 0 {
                        end_piece(out, each);
                        bits -= each;
                    }
                    out.op_reg(Register(number));
                }
                return bits;
            }
            (_, &[Place::Spill { offset, bytes }]) => {
                spill(offset, bytes, bits.div_ceil(8), out);
                return bits;
            }
            _ => &[],
        };
        let mut places = places.iter();
        for &term in terms {
            match (term, matches!(term, Term::Register(_)).then(|| places.next()).flatten()) {
                (_, Some(&Place::Register(register))) => self.write_sum(register, 0, out),
                (_, Some(&Place::Spill { offset, bytes })) => {
                    let size = bytes.min(description.pointer.bytes());
                    spill(offset, bytes, size, out);
                    out.op_deref_size(size as u8);
                }
                (Term::Slot(slot, offset), _) => {
                    let (base, start) = self.frame.locate(machine, self.function, slot);
                    self.write_address((base, start.wrapping_add(offset)), out);
                }
                _ => term.write_static(out),
            }
        }
        bits
    }

    fn write_address(&self, address: (RegId, i64), out: &mut Expression) {
        let Some(offset) = self.frame.above_frame_address(self.machine, address) else {
            return self.write_sum(address.0, address.1, out);
        };
        out.op_fbreg(offset);
    }

    fn write_sum(&self, register: RegId, offset: i64, out: &mut Expression) {
        let number = self.machine.description[register].dwarf.first().copied().unwrap_or(u16::MAX);
        out.op_breg(Register(number), offset);
    }
}
