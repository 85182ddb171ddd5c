//! Chooses the registers, immediates and forms of one instruction.

use dag_core::description::{Description, Inst, Param, ParamKind};
use dag_core::id::{ClassId, ConditionId, ImmId, RegId};
use isel_dsl::refute::sampler::Sampler;

use super::case::{Argument, SLOT_BYTES, allocated, collide};
use super::immediates::Immediates;
use super::variant::{FORM_DEPTH, Twist, Variant};

/// In bytes.
const LARGEST_OBJECT: i128 = 1 << 30;

pub struct Chooser<'a, 'd> {
    description: &'d Description,
    inst: &'d Inst,
    sampler: &'a mut Sampler,
    immediates: &'a mut Immediates<'d>,
    variant: Variant,
    /// Whether an operand may be a symbol, which a routine that is to run can rarely supply.
    pub allows_symbols: bool,
    /// Whether only some immediates need be at their edge, for an instruction in which they limit each other.
    pub is_lenient: bool,
    pub free: Vec<RegId>,
    /// The allocated registers that the instruction reads or writes.
    pub taken: Vec<RegId>,
}

/// A register input that a twist may change.
struct Input<'a> {
    param: &'a Param,
    register: &'a mut RegId,
    /// Its position in `ins`, unless it is part of a form.
    position: Option<usize>,
}

/// The registers that `inst` names itself.
pub fn pinned(inst: &Inst) -> Vec<RegId> {
    let mut registers: Vec<_> =
        inst.params().filter_map(|param| param.fixed).chain(inst.clobbers.iter().copied()).collect();
    registers.sort();
    registers.dedup();
    registers
}

impl<'a, 'd> Chooser<'a, 'd> {
    pub fn new(
        description: &'d Description,
        inst: &'d Inst,
        variant: Variant,
        sampler: &'a mut Sampler,
        immediates: &'a mut Immediates<'d>,
    ) -> Self {
        let mut taken = pinned(inst);
        taken.retain(|&register| description[register].bank.is_some());
        let free = allocated(description)
            .filter(|&it| !taken.iter().any(|&other| collide(description, it, other)))
            .collect();
        let (allows_symbols, is_lenient) = (false, false);
        Chooser { description, inst, sampler, immediates, variant, allows_symbols, is_lenient, free, taken }
    }

    /// The arguments for `outs`, `ins` and `temps`, in that order.
    pub fn choose(&mut self) -> Option<Vec<Argument>> {
        let (description, inst, turn) = (self.description, self.inst, self.variant.turn);
        let mut ins = self.arguments(&inst.ins, 0)?;
        match self.variant.twist {
            Twist::SharedRegister(pick) => self.share_register(&mut ins, pick)?,
            Twist::ConstantRegister(pick) => self.name_constant(&mut ins, pick)?,
            Twist::None | Twist::Edge(_) => {}
        }
        let mut inputs = self.inputs(&mut ins);
        inputs.retain(|input| turn % 2 == 1 && self.is_movable(input));
        let mut reusable: Vec<RegId> = inputs.iter().map(|input| *input.register).collect();
        // Successive turns let a different input share its register with a result.
        let first = turn / 2 % reusable.len().max(1);
        reusable.rotate_left(first);
        let mut arguments = Vec::new();
        for out in &inst.outs {
            let is_plain = !out.early && out.fixed.is_none();
            let shared = reusable.iter().position(|&register| is_plain && admits(description, out, register));
            arguments.push(match (out.tied, shared) {
                (Some(position), _) => ins[usize::from(position)].clone(),
                (None, Some(position)) => Argument::Register(reusable.remove(position)),
                _ => self.argument(out, &inst.outs, 0)?,
            });
        }
        arguments.extend(ins);
        arguments.extend(self.arguments(&inst.temps, 0)?);
        Some(arguments)
    }

    /// The allocator gives one register to inputs that are the same value, and lets an input sit where a fixed result
    /// will go, unless what overwrites that register is early.
    fn share_register(&self, ins: &mut [Argument], pick: usize) -> Option<()> {
        let inst = self.inst;
        let mut inputs = self.inputs(ins);
        let is_lost_early = |register: RegId, position: Option<usize>| {
            let writes = |param: &Param| {
                param.fixed == Some(register) || param.tied.is_some_and(|tied| Some(tied.into()) == position)
            };
            let mut early = inst.outs.iter().filter(|out| out.early).chain(&inst.temps);
            inst.clobbers.contains(&register) || early.any(writes)
        };
        let mut pairs = Vec::new();
        for (index, guest) in inputs.iter().enumerate().filter(|(_, input)| self.is_movable(input)) {
            for (other, host) in inputs.iter().enumerate().filter(|&(other, _)| other != index) {
                let is_new = host.position.is_some() && (other < index || !self.is_movable(host));
                if is_new && host.param.ty == guest.param.ty && !is_lost_early(*host.register, host.position)
                {
                    pairs.push((self.is_movable(host), index, *host.register));
                }
            }
            let results = inst.outs.iter().filter_map(|out| out.fixed);
            let is_vacant = |&register: &RegId| inputs.iter().all(|input| *input.register != register);
            let vacant = results.filter(is_vacant).filter(|&register| !is_lost_early(register, None));
            pairs.extend(vacant.map(|register| (false, index, register)));
        }
        pairs.retain(|&(_, guest, register)| admits(self.description, inputs[guest].param, register));
        // A register that the instruction overwrites is the likeliest to show a fault, so those come first.
        pairs.sort_by_key(|&(is_kept, ..)| is_kept);
        let &(_, guest, register) = pairs.get(pick % pairs.len().max(1))?;
        *inputs[guest].register = register;
        Some(())
    }

    fn name_constant(&mut self, ins: &mut [Argument], pick: usize) -> Option<()> {
        let description = self.description;
        let constants = |input: &Input| match input.param.kind {
            ParamKind::Register(class) => &description[class].constants[..],
            _ => &[],
        };
        let mut inputs = self.inputs(ins);
        inputs.retain(|input| self.is_movable(input) && !constants(input).is_empty());
        let index = pick % inputs.len().max(1);
        let input = inputs.get_mut(index)?;
        *input.register = *self.any_of(constants(input))?;
        Some(())
    }

    fn is_movable(&self, input: &Input) -> bool {
        let is_tied = |position| self.inst.outs.iter().any(|out| out.tied.map(usize::from) == Some(position));
        input.param.fixed.is_none() && !input.position.is_some_and(is_tied)
    }

    fn inputs<'i>(&self, ins: &'i mut [Argument]) -> Vec<Input<'i>>
    where
        'd: 'i,
    {
        let mut found = Vec::new();
        let mut pending = vec![(&self.inst.ins[..], ins, true)];
        while let Some((params, arguments, is_outermost)) = pending.pop() {
            for (position, (param, argument)) in params.iter().zip(arguments).enumerate() {
                match argument {
                    Argument::Register(register) => {
                        found.push(Input { param, register, position: is_outermost.then_some(position) });
                    }
                    Argument::Form(form, parts) => {
                        pending.push((&self.description[*form].parts, parts, false))
                    }
                    _ => {}
                }
            }
        }
        found
    }

    fn arguments(&mut self, params: &[Param], depth: usize) -> Option<Vec<Argument>> {
        params.iter().map(|param| self.argument(param, params, depth)).collect()
    }

    fn argument(&mut self, param: &Param, siblings: &[Param], depth: usize) -> Option<Argument> {
        let description = self.description;
        Some(match param.kind {
            ParamKind::Register(class) => Argument::Register(param.fixed.or_else(|| self.register(class))?),
            ParamKind::Imm(imm) => Argument::Immediate(self.immediate(imm, depth > 0)?),
            ParamKind::State(_) => Argument::State,
            ParamKind::Label => Argument::Label,
            ParamKind::Symbol if self.allows_symbols => Argument::Label,
            ParamKind::Condition => {
                let is_read = |id: &ConditionId| {
                    siblings.iter().any(|param| param.kind == ParamKind::State(description[*id].state))
                };
                let conditions: Vec<_> =
                    (0..description.conditions.len()).map(ConditionId::new).filter(is_read).collect();
                Argument::Condition(*conditions.get(self.variant.turn % conditions.len().max(1))?)
            }
            ParamKind::Operand(operand) if depth < FORM_DEPTH => {
                let form = *self.any_of(&description[operand].forms)?;
                Argument::Form(form, self.arguments(&description[form].parts, depth + 1)?)
            }
            ParamKind::Operand(_) | ParamKind::Symbol => return None,
        })
    }

    fn immediate(&mut self, imm: ImmId, is_in_form: bool) -> Option<i128> {
        let value = match self.variant.twist {
            Twist::Edge(edge) if !self.is_lenient || self.sampler.one_in(2) => {
                self.immediates.at(imm, edge)?
            }
            _ => self.immediates.any(imm, self.sampler)?,
        };
        // An instruction may access memory in pieces. No object is so large that one lies across the end of this range.
        let is_huge_offset = is_in_form && value > LARGEST_OBJECT && self.inst.statements.len() > 1;
        let lower = value.saturating_sub(SLOT_BYTES as i128);
        Some(if is_huge_offset && self.immediates.accepts(imm, lower) { lower } else { value })
    }

    fn register(&mut self, class: ClassId) -> Option<RegId> {
        let suitable: Vec<_> =
            self.description[class].order.iter().copied().filter(|it| self.free.contains(it)).collect();
        let register = *self.any_of(&suitable)?;
        self.free.retain(|&other| !collide(self.description, other, register));
        self.taken.push(register);
        Some(register)
    }

    fn any_of<'t, T>(&mut self, items: &'t [T]) -> Option<&'t T> {
        items.get(self.sampler.below(items.len() as u32) as usize)
    }
}

fn admits(description: &Description, param: &Param, register: RegId) -> bool {
    matches!(param.kind, ParamKind::Register(class) if description[class].order.contains(&register))
}
