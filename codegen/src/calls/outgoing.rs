//! Passes the arguments of a call, and collects its results.

use dag_core::id::RegId;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, ParamAttributes, ParamFlags};
use machine::mir::{CallSite, Slot};
use smallvec::{SmallVec, smallvec};

use super::CallLowering;
use super::signature::{Leaf, Leaves, Share};
use crate::abi::{self, Assigner, Location};
use crate::call_plans::{Plan, Signature};
use crate::legalise::{Address, Extension, MOST_STORES, Part, Parts, RoutineCall, Upper, Val};
use crate::select::{Site, Sites, halves};

/// A longer `byval` argument is copied as a block.
const MOST_LOOSE_WORDS: u64 = 4;

pub(crate) struct Actual {
    pub value: Val,
    pub attributes: ParamAttributes,
}

pub(crate) struct Outgoing<'c> {
    pub callee: Part,
    /// The function of the module that it names, if it names one.
    pub direct: Option<ir::GlobalId>,
    pub arguments: &'c [Actual],
    /// Of a variadic call: how many arguments are named.
    pub named: Option<usize>,
    pub result: ir::Type,
    pub result_attributes: ParamAttributes,
    pub site: CallSite,
    pub pure: bool,
}

/// The places of a call's arguments.
pub(crate) struct Placed<'a> {
    pub result_pointer: Option<Leaf<'a>>,
    /// Those of all arguments, one after another.
    pub leaves: SmallVec<[Leaf<'a>; 6]>,
    pub assigner: Assigner<'a>,
}

/// Values on their way out of the function.
#[derive(Default)]
pub(crate) struct Load {
    pub parts: SmallVec<[Part; 8]>,
    pub sites: Sites,
    pub blocks: Vec<StackCopy>,
}

/// Bytes that are to be copied among the stack arguments.
pub(crate) struct StackCopy {
    pub from: Address,
    pub stack: u64,
    pub size: u64,
}

impl Load {
    pub fn add(&mut self, part: Part, site: Site) {
        self.parts.push(part);
        self.sites.push(site);
    }

    pub fn registers(&self) -> impl Iterator<Item = RegId> + Clone {
        self.sites
            .iter()
            .filter_map(|site| if let Site::Register(register) = *site { Some(register) } else { None })
    }

    pub fn add_pieces(&mut self, pieces: &[Part], location: &Location) {
        self.parts.extend_from_slice(pieces);
        self.sites.extend(Site::of(location, |(put, _)| put).take(pieces.len()));
    }
}

/// How many registers a variadic callee has to be told of, and the register that tells it.
fn register_count(call: &Outgoing, placed: &Placed) -> Option<(usize, RegId)> {
    let (cursor, register) = placed.assigner.convention().count.filter(|_| call.named.is_some())?;
    Some((placed.assigner.taken(cursor), register))
}

impl<'a> CallLowering<'_, 'a> {
    fn pass_parts(&mut self, call: &Outgoing) -> Val {
        let mut parts = Parts::from_slice(&[call.callee]);
        for argument in call.arguments {
            if !argument.attributes.flags.contains(ParamFlags::BYVAL) {
                parts.extend_from_slice(&argument.value.parts);
                continue;
            }
            let (size, align) = self.byval_layout(&argument.attributes);
            let copy = self.legaliser.temporary(size, align);
            self.legaliser.copy_bytes(copy, Address { base: argument.value.part(), ..copy }, size);
            parts.push(self.legaliser.pointer_to(copy));
        }
        let (types, tag) = (
            self.legaliser.part_types(call.result),
            self.legaliser.host.selection.transfers.add(&[], &[], 0, CallSite::default()),
        );
        let node = self.legaliser.graph.variadic(Op::Call, tag, &parts, &types);
        Val::new(call.result, (0..types.len()).map(|index| node.result(index)).collect(), Upper::Any)
    }

    /// How many of `stack_size` bytes of arguments the callee takes off the stack.
    pub(crate) fn popped(&mut self, convention: u8, variadic: bool, stack_size: u64) -> u16 {
        crate::abi::popped(self.convention(convention), variadic, stack_size).unwrap_or_else(|| {
            self.legaliser.unsupported(format_args!("a callee that pops {stack_size} bytes of arguments"));
            0
        })
    }

    pub(crate) fn make_call(&mut self, call: &Outgoing) -> Val {
        if !self.description.capabilities.has_conventions {
            return self.pass_parts(call);
        }
        let signature = self.signature(call);
        match signature.as_ref().and_then(|signature| self.legaliser.host.plans.get(signature)) {
            Some(plan) => self.follow(&plan, call),
            None => self.place_and_call(call, signature),
        }
    }

    /// Makes any call, and keeps a plan for later ones with this signature if it can.
    #[inline(never)]
    fn place_and_call(&mut self, call: &Outgoing, signature: Option<Signature>) -> Val {
        let results = self.place_results(
            call.site.convention,
            call.named.is_some(),
            call.result,
            &call.result_attributes,
        );
        let placed = self.place_arguments(call, results.is_none());
        let memory = results.is_none().then(|| self.legaliser.room_for(call.result));
        let result_pointer = memory.map(|memory| self.legaliser.pointer_to(memory));
        let mut load = self.load_arguments(call, &placed, result_pointer);
        self.pass_register_count(call, &placed, &mut load);
        for block in &load.blocks {
            let offset = block.stack as i64;
            let to = self.argument_area(Slot::Outgoing { offset }, offset);
            self.copy_among_arguments(to, block);
        }

        let results = results.unwrap_or_default();
        self.check_places(&results, call.direct);
        let (mut types, mut sites) = (SmallVec::<[Ty; 4]>::new(), Sites::new());
        for Leaf { location, .. } in &results {
            types.extend((0..location.pieces).map(|_| location.carrier));
            sites.extend(Site::of(location, |(_, take)| take));
        }
        halves::pack(self.legaliser.graph, &mut load.parts, &mut load.sites);
        self.check_registers_differ(load.registers());
        let (packed, types) = halves::packed(&sites, &types);
        let stack_size = placed.assigner.stack_size();
        let popped = self.popped(call.site.convention, call.named.is_some(), stack_size);
        let site = CallSite { popped, ..call.site };
        let tag = self.legaliser.host.selection.transfers.add(&load.sites, &packed, stack_size, site);
        if let Some(signature) = signature.filter(|_| memory.is_none() && results.len() <= 1)
            && placed.leaves.len() == call.arguments.len()
            && let Some(arguments) = placed.leaves.iter().map(Leaf::passing).collect()
            && let Some(result) = results.first().map_or(Some(None), |leaf| leaf.passing().map(Some))
            && self.legaliser.error.is_none()
        {
            let count = register_count(call, &placed).map(|(count, _)| count);
            let (argument_sites, result_sites) = (load.sites.clone(), packed.clone());
            let plan = Plan { arguments, result, count, argument_sites, result_sites, stack_size, popped };
            self.legaliser.host.plans.add(signature, plan);
        }
        load.parts.insert(0, call.callee);
        let uses_memory = memory.is_some() || placed.leaves.iter().any(|leaf| leaf.location.indirect);
        let node = if call.pure && !uses_memory {
            self.legaliser.graph.pure_call(tag, &load.parts, &types)
        } else {
            self.legaliser.graph.variadic(Op::Call, tag, &load.parts, &types)
        };
        match memory {
            Some(memory) => self.legaliser.load(call.result, memory),
            None => {
                let parts = halves::unpack(self.legaliser.graph, node, &sites, &packed);
                self.collect_results(call.result, &results, parts.into_iter())
            }
        }
    }

    /// A `memcpy` that took arguments on the stack would overwrite those that are being put there.
    fn copy_among_arguments(&mut self, to: Address, block: &StackCopy) {
        let mut routine = self.assigner(abi::convention_of_routine(self.description, "memcpy"), false);
        let word = super::describe(self.legaliser, self.legaliser.pointer_type());
        if (0..3).all(|_| routine.argument(&word).stack_pieces() == 0) {
            self.legaliser.copy_bytes(to, block.from, block.size);
        } else if self.legaliser.copy_inline(to, block.from, None, block.size, MOST_STORES, false).is_none() {
            self.legaliser
                .unsupported("so large a `byval` argument, where `memcpy` takes its own on the stack,");
        }
    }

    fn collect_results(
        &mut self,
        ty: ir::Type,
        leaves: &Leaves,
        mut parts: impl Iterator<Item = Part>,
    ) -> Val {
        let mut values = smallvec![];
        for Leaf { ty, location, extension, .. } in leaves {
            let pieces = parts.by_ref().take(location.pieces as usize).collect();
            values.push(self.legaliser.assemble(*ty, location.carrier, pieces, *extension));
        }
        self.of_leaves(ty, values, leaves)
    }

    pub(crate) fn place_arguments(&mut self, call: &Outgoing, result_in_memory: bool) -> Placed<'a> {
        let mut assigner = self.assigner(call.site.convention, call.named.is_some());
        let result_pointer = result_in_memory.then(|| self.place_result_pointer(&mut assigner));
        let mut leaves = SmallVec::new();
        for (index, Actual { value, attributes }) in call.arguments.iter().enumerate() {
            if attributes.flags.contains(ParamFlags::NEST)
                && call.direct.is_none_or(|callee| self.unit.module[callee].is_declaration())
                && !assigner.has_static_chain(&super::describe(self.legaliser, self.legaliser.pointer_type()))
            {
                self.legaliser.unsupported(
                    "passing a static chain to another module, where the convention has no place for one,",
                );
            }
            let unnamed = call.named.is_some_and(|named| index >= named);
            leaves.extend_from_slice(&self.place_argument(&mut assigner, value.ty, attributes, unnamed));
        }
        self.check_places(&leaves, call.direct);
        Placed { result_pointer, leaves, assigner }
    }

    pub(crate) fn load_arguments(
        &mut self,
        call: &Outgoing,
        placed: &Placed,
        result_pointer: Option<Part>,
    ) -> Load {
        let mut load = Load::default();
        if let (Some(leaf), Some(pointer)) = (placed.result_pointer, result_pointer) {
            load.add_pieces(&[pointer], &leaf.location);
        }
        let mut leaves = placed.leaves.iter();
        for Actual { value, attributes } in call.arguments {
            if attributes.flags.contains(ParamFlags::BYVAL) {
                let leaf = leaves.next().expect("it has one place");
                self.load_byval(&mut load, value.part(), attributes, &leaf.location);
            } else if value.parts.is_empty() {
                continue;
            } else if let all @ [Leaf { share: Share::Image, .. }, rest @ ..] = leaves.as_slice() {
                let overlays = rest.iter().take_while(|leaf| matches!(leaf.share, Share::Overlay(_))).count();
                self.load_image(&mut load, value, &all[..=overlays]);
                leaves.nth(overlays);
            } else {
                for (value, leaf) in self.as_leaves(value, leaves.as_slice()).iter().zip(&mut leaves) {
                    self.load_leaf(&mut load, value, leaf);
                }
            }
        }
        load
    }

    pub(crate) fn pass_register_count(&mut self, call: &Outgoing, placed: &Placed, load: &mut Load) {
        if let Some((count, register)) = register_count(call, placed) {
            let count = self.legaliser.constant(self.legaliser.boolean, count as u128);
            load.add(count, Site::Register(register));
        }
    }

    pub(crate) fn load_leaf(&mut self, load: &mut Load, value: &Val, leaf: &Leaf) {
        let Location { carrier, pieces, indirect, .. } = leaf.location;
        if carrier.is_wide() && leaf.location.stack_pieces() > 0 {
            self.align_outgoing(carrier.bytes().into());
        }
        let pieces = if indirect {
            let copy = self.legaliser.room_for(value.ty);
            self.legaliser.store(value, copy);
            let pointer = self.legaliser.pointer_value(copy);
            self.legaliser.cut(&pointer, carrier, pieces, Extension::NONE)
        } else {
            self.legaliser.cut(value, carrier, pieces, leaf.extension)
        };
        load.add_pieces(&pieces, &leaf.location);
    }

    fn align_outgoing(&mut self, align: u64) {
        if align > self.description.frame.align.into() {
            // A slot as aligned makes the function realign its stack, and so the arguments.
            self.legaliser.temporary(1, align);
            self.legaliser.host.mir.aligns_outgoing = true;
        }
    }

    fn load_byval(
        &mut self,
        load: &mut Load,
        pointer: Part,
        attributes: &ParamAttributes,
        location: &Location,
    ) {
        let (size, align) = self.byval_layout(attributes);
        self.align_outgoing(align);
        let from = Address::new(pointer, align);
        if location.indirect {
            let copy = self.legaliser.temporary(size, align);
            self.legaliser.copy_bytes(copy, from, size);
            return load.add_pieces(&[self.legaliser.pointer_to(copy)], location);
        }
        let word = u64::from(location.carrier.bytes());
        let in_one_block = location.stack_pieces() > MOST_LOOSE_WORDS;
        let loose = if in_one_block { location.registers.len() as u64 } else { location.pieces };
        let whole = loose.min(size / word);
        let mut pieces: Parts = self.legaliser.load_pieces(location.carrier, whole, from);
        let rest = from.at(whole * word);
        if in_one_block {
            load.blocks.push(StackCopy { from: rest, stack: location.stack, size: size - whole * word });
        } else if whole < loose {
            pieces.push(self.load_short_word(rest, (size % word) as u32, location.carrier));
        }
        load.add_pieces(&pieces, location);
    }

    /// A word whose first bytes in memory are these. No others are read.
    fn load_short_word(&mut self, address: Address, bytes: u32, word: Ty) -> Part {
        let bits = self.legaliser.load(ir::Type::int(8 * bytes), address);
        let bits = self.legaliser.int_cast(&bits, ir::Type::int(word.bits()), Upper::Any);
        let padding = if self.description.big_endian { word.bits() - 8 * bytes } else { 0 };
        let bits = self.legaliser.shift_by(ir::BinaryOp::Shl, &bits, padding);
        self.legaliser.cut(&bits, word, 1, Extension::NONE)[0]
    }

    pub(super) fn call_by_name(&mut self, RoutineCall { name, arguments, result, pure }: RoutineCall) -> Val {
        let actual = |value: &Val| {
            let flags = match value.upper {
                _ if !value.ty.is_int() => ParamFlags::empty(),
                // Where C extends 32-bit integers at all, it copies the sign even of an unsigned one.
                _ if value.ty == ir::Type::int(32) => ParamFlags::SIGNEXT,
                Upper::Sign => ParamFlags::SIGNEXT,
                Upper::Zero => ParamFlags::ZEROEXT,
                Upper::Any => ParamFlags::empty(),
            };
            Actual {
                value: value.clone(),
                attributes: ParamAttributes { flags, ..ParamAttributes::default() },
            }
        };
        let arguments: SmallVec<[Actual; 6]> = arguments.iter().map(actual).collect();
        let routine = self.unit.symbols.routine(self.legaliser.host.mir, name);
        let callee = self.legaliser.host.symbol_node(self.legaliser.graph, routine);
        let result_attributes = ParamAttributes::default();
        self.make_call(&Outgoing {
            callee,
            direct: None,
            arguments: &arguments,
            named: None,
            result,
            result_attributes,
            site: CallSite {
                convention: abi::convention_of_routine(self.description, name),
                ..CallSite::default()
            },
            pure,
        })
    }
}
