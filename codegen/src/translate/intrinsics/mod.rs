//! Calls of the functions whose names start with `llvm.`.

mod constrained;
mod frame;
mod masked;
mod memory;
mod names;
mod rearrange;
mod signature;
mod target;

use dag_core::graph::Role;
use dag_core::id::InstId;
use dag_core::key::Key;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, FunctionFlags, ValueKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::names::{Entry, Intrinsic};
use super::Translator;
use super::constants::is_undefined;
use crate::legalise::{Address, Upper, Val};

/// What the names met so far have turned out to be.
#[derive(Debug, Default)]
pub(super) struct KnownIntrinsics(FxHashMap<ir::Value, Known>);

#[derive(Clone, Copy, Debug)]
struct Known {
    entry: Option<Entry>,
    /// Some instruction `implements` it, if only with certain features.
    has_instruction: bool,
}

#[derive(PartialEq)]
pub(super) enum Demand {
    Never,
    /// If its result is used.
    IfUsed,
    Always,
}

/// A call whose types have been checked.
#[derive(Clone, Copy)]
struct Call<'a> {
    ty: ir::Type,
    flags: ir::Flags,
    promises: FunctionFlags,
    arguments: &'a [ir::Argument],
}

impl Call<'_> {
    fn value(&self, index: usize) -> ir::Value {
        self.arguments[index].value
    }

    /// An argument that the signature marks as constant.
    fn constant(&self, index: usize) -> i64 {
        let ValueKind::Int(value) = self.value(index).kind else {
            unreachable!("the signature asks for a constant")
        };
        value
    }

    fn align(&self, index: usize) -> ir::Align {
        self.arguments[index].attributes.align.unwrap_or(ir::Align::ONE)
    }

    /// How it is ordered, going by its attributes alone.
    fn role(&self) -> Role {
        match self.promises {
            promises if !promises.contains(FunctionFlags::WILLRETURN) => Role::Effect,
            promises if promises.contains(FunctionFlags::READNONE) => Role::Pure,
            promises if promises.contains(FunctionFlags::READONLY) => Role::Reads,
            _ => Role::Effect,
        }
    }
}

impl Translator<'_> {
    pub(super) fn intrinsic(&mut self, inst: &ir::Inst, call: &ir::Call, name: &str) {
        let (types, body) = (&self.module.types, self.body);
        let (instruction, entry) = self.resolve(call, name);
        let mut attributes = body[call.attributes].iter();
        let call =
            Call { ty: inst.ty, flags: inst.flags, promises: call.flags, arguments: &body[call.arguments] };
        let result = match entry {
            _ if let Some(id) = instruction => {
                let arguments = self.whole_arguments_of(call);
                Some(self.call_instruction(id, &arguments, call.ty))
            }
            Some(Entry { intrinsic: Intrinsic::Effect(Op::Trap | Op::DebugTrap), .. })
                if let Some(handler) = attributes.find(|it| body[it.key] == *b"trap-func-name") =>
            {
                let arguments = self.arguments_of(call);
                let arguments: Vec<Val> =
                    arguments.iter().map(|it| self.legaliser.extended(it, Upper::Zero)).collect();
                self.legaliser.call_routine(
                    &String::from_utf8_lossy(&body[handler.value]),
                    &arguments,
                    ir::Type::VOID,
                );
                None
            }
            Some(Entry { intrinsic: Intrinsic::Routine(_), .. })
                if self.unit.requests.architecture.lacks_routine(name) =>
            {
                self.legaliser
                    .unsupported(format_args!("`{name}`, which no instruction of this target `implements`,"));
                None
            }
            Some(Entry { intrinsic: Intrinsic::Nothing, .. }) => None,
            Some(entry) if signature::accepts(entry, types, call) => self.expand(entry.intrinsic, call),
            Some(_) => self.refuse_types(name),
            None => {
                self.legaliser.unsupported(format_args!("the intrinsic `{}`", name.escape_debug()));
                None
            }
        };
        if inst.result.is_some() {
            let result = result.unwrap_or_else(|| self.legaliser.zero(inst.ty));
            self.set_result(result);
        }
    }

    /// The instruction that implements the intrinsic in this function, and what it means otherwise.
    fn resolve(&mut self, call: &ir::Call, name: &str) -> (Option<InstId>, Option<Entry>) {
        let digest = &self.unit.target.digest;
        let Known { entry, has_instruction } = *self.intrinsics.0.entry(call.callee).or_insert_with(|| {
            Known { entry: names::look_up(name, digest), has_instruction: digest.callee(name).is_some() }
        });
        (has_instruction.then(|| self.implementation(name)).flatten(), entry)
    }

    /// When a call needs the values of its arguments.
    pub(super) fn demand_of(&mut self, call: &ir::Call) -> Demand {
        let Some((None, entry)) = self.intrinsic_name(call).map(|name| self.resolve(call, name)) else {
            return Demand::Always;
        };
        match entry.map(|entry| entry.intrinsic) {
            Some(Intrinsic::Nothing | Intrinsic::IsConstant | Intrinsic::ObjectSize) => Demand::Never,
            Some(Intrinsic::Lanewise(_)) => Demand::IfUsed,
            _ => Demand::Always,
        }
    }

    fn refuse_types(&mut self, name: &str) -> Option<Val> {
        self.legaliser.fail(format_args!(
            "the arguments or the result don't fit the intrinsic `{}`",
            name.escape_debug()
        ));
        None
    }

    /// The arguments other than metadata.
    fn arguments_of(&mut self, call: Call) -> SmallVec<[Val; 3]> {
        self.get_all(
            call.arguments
                .iter()
                .map(|argument| argument.value)
                .filter(|value| value.ty != ir::Type::METADATA),
        )
    }

    /// The arguments as one of the target's own operations takes them. It reads whole registers, so a narrow integer
    /// is extended: by its sign if the call says so, and otherwise with zeros.
    fn whole_arguments_of(&mut self, call: Call) -> SmallVec<[Val; 3]> {
        let mut values = self.arguments_of(call);
        let arguments = call.arguments.iter().filter(|argument| argument.value.ty != ir::Type::METADATA);
        for (value, argument) in values.iter_mut().zip(arguments).filter(|(value, _)| value.ty.is_int()) {
            // An `Imm` reads its constant as signed.
            let flags = argument.attributes.flags;
            let is_signed = flags.contains(ir::ParamFlags::SIGNEXT)
                || flags.contains(ir::ParamFlags::IMMARG) && value.upper == Upper::Sign;
            *value = self.legaliser.extended(value, if is_signed { Upper::Sign } else { Upper::Zero });
        }
        values
    }

    fn expand(&mut self, intrinsic: Intrinsic, call: Call) -> Option<Val> {
        match intrinsic {
            Intrinsic::Nothing => {}
            Intrinsic::Identity => return Some(self.get(call.value(0))),
            Intrinsic::True => return Some(self.legaliser.int(call.ty, 1)),
            Intrinsic::IsConstant => {
                let known = matches!(
                    call.value(0).kind,
                    ValueKind::Int(_) | ValueKind::Float(_) | ValueKind::Wide(_) | ValueKind::Zero
                );
                return Some(self.legaliser.int(call.ty, known.into()));
            }
            // Whatever could be known of the object was put in by the optimiser.
            Intrinsic::ObjectSize => {
                return Some(self.legaliser.int(call.ty, if call.constant(1) == 0 { -1 } else { 0 }));
            }
            Intrinsic::Lanewise(operation)
                if call.arguments.iter().any(|argument| is_undefined(argument.value))
                    && let Some(result) = self.legaliser.with_undefined(operation, call.ty) =>
            {
                return Some(result);
            }
            Intrinsic::Lanewise(operation) => {
                let operands = self.arguments_of(call);
                return Some(self.legaliser.lanewise(operation, call.flags, &operands, call.ty));
            }
            Intrinsic::Constrained { operation, signals } => {
                return self.constrained(operation, signals, call);
            }
            Intrinsic::Predicated(operation) => return self.predicated(operation, call),
            Intrinsic::Reduce(operation) => return Some(self.reduction(operation, call)),
            Intrinsic::Merge => return Some(self.merge_lanes(call)),
            Intrinsic::MaskedLoad(layout) => return Some(self.load_some_lanes(layout, call)),
            Intrinsic::MaskedStore(layout) => self.store_some_lanes(layout, call),
            Intrinsic::Rearrange(how) => return self.rearrange(how, call),
            Intrinsic::Transfer { what, always_inline } => self.transfer_bytes(what, always_inline, call),
            Intrinsic::FillWithPattern => self.fill_with_pattern(call),
            Intrinsic::ReadRegister => return self.read_register(call.value(0), call.ty),
            Intrinsic::WriteRegister => self.write_register(call.value(0), call.value(1)),
            Intrinsic::Frame(query) => return self.frame_query(query, call),
            Intrinsic::Effect(op) => _ = self.legaliser.graph.effect(Key::new(op, Ty::VOID), &[]),
            Intrinsic::Prefetch => {
                let (address, is_data) = (self.get_part(call.value(0)), call.constant(3) != 0);
                if is_data
                    && self.legaliser.supports(Op::Prefetch, Ty::VOID, Ty::VOID)
                    && self.legaliser.ty(address) == self.legaliser.pointer
                {
                    self.legaliser.graph.effect(Key::new(Op::Prefetch, Ty::VOID), &[address]);
                }
            }
            Intrinsic::LoadRelative => return Some(self.load_relative(call)),
            Intrinsic::ThreadPointer => {
                return Some(Val::single(call.ty, self.legaliser.graph.thread_pointer(), Upper::Any));
            }
            Intrinsic::Routine(name) => {
                let operands = self.arguments_of(call);
                self.legaliser.call_routine(name, &operands, ir::Type::VOID);
            }
            Intrinsic::VaStart => self.va_start(call.value(0)),
            Intrinsic::VaCopy => self.va_copy(call.value(0), call.value(1)),
            Intrinsic::TypeId => return Some(self.exception_type_id(call.value(0), call.ty)),
            Intrinsic::Target(id) => return self.target_intrinsic(id, call),
            Intrinsic::TargetInPieces(id) => return self.target_intrinsic_in_pieces(id, call),
        }
        None
    }

    fn load_relative(&mut self, call: Call) -> Val {
        let (base, offset) = (self.get_part(call.value(0)), self.get(call.value(1)));
        let offset = self.legaliser.int_cast(&offset, self.legaliser.pointer_type(), Upper::Sign).part();
        let entry = Address::new(self.legaliser.op(Op::Add, base, offset), 4);
        let distance = self.legaliser.load(ir::Type::int(32), entry);
        let distance = self.legaliser.int_cast(&distance, self.legaliser.pointer_type(), Upper::Sign).part();
        Val::single(call.ty, self.legaliser.op(Op::Add, base, distance), Upper::Any)
    }
}
