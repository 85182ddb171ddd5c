//! Lets allocas whose lifetimes never overlap share a stack slot.
//!
//! Two allocas interfere if one may be live where the other's lifetime starts. The largest is coloured first, and each
//! takes the smallest slot that holds nothing it interferes with. Allocas that share a slot get the very same address
//! in the graph, so no later pass can take them for distinct memory and reorder their accesses.

use std::cmp::Reverse;

use llvm_reader::{self as ir, FunctionFlags, ValueKind};
use machine::mir::ValueLocation;
use smallvec::SmallVec;

use super::Translator;
use crate::legalise::Upper;

/// Tracing lifetimes is quadratic at worst, so it has fuel: this many steps for each instruction, which all the allocas
/// draw on, and a reserve for each alloca. One that runs out keeps a slot to itself.
const STEPS_PER_INSTRUCTION: usize = 32;
const STEPS_PER_ALLOCA: usize = 256;

/// An alloca of a fixed size in the entry block.
struct Object {
    local: ir::LocalId,
    size: u64,
    align: u64,
    /// It holds an array, in a function with a stack protector. Other objects lie lower, out of an overflow's way.
    may_overflow: bool,
    /// Where its lifetime starts, as indices of markers.
    starts: SmallVec<[u32; 2]>,
    /// The colours of objects that are known to interfere with it.
    forbidden: Vec<u32>,
    colour: Option<u32>,
}

/// A call of `llvm.lifetime.start` or `llvm.lifetime.end`.
#[derive(Clone, Copy)]
struct Marker {
    block: ir::BlockId,
    object: u32,
    starts: bool,
}

/// The objects that share one slot.
struct Colour {
    size: u64,
    align: u64,
    /// The last object that could not take it.
    forbidden_to: Option<u32>,
}

#[derive(Default)]
pub(super) struct StackColouring {
    objects: Vec<Object>,
    /// In the order of the source.
    markers: Vec<Marker>,
    /// Where the markers of each block start, and then where those of the last end.
    first_markers: Vec<u32>,
    /// For each block, the last object that was found to be live on entry to it.
    live_in: Vec<Option<u32>>,
    /// Blocks in which the traced object is live, each with the first marker that has yet to be passed.
    pending: Vec<(ir::BlockId, u32)>,
    /// The objects that start while the traced one is live.
    interfering: Vec<u32>,
    colours: Vec<Colour>,
}

impl Translator<'_> {
    /// Gives their slots to the allocas that have lifetime markers. It follows the placing of the stack protector.
    pub(super) fn colour_stack(&mut self) {
        if !self.subtarget.mode.optimize || self.function.attributes.flags.contains(FunctionFlags::OPTNONE) {
            return;
        }
        let mut colouring = std::mem::take(&mut self.tables.colouring);
        self.find_objects(&mut colouring.objects);
        if colouring.objects.len() > 1 && self.find_markers(&mut colouring).is_some() {
            colouring.colour(self.body);
            let slots: Vec<_> =
                colouring.colours.iter().map(|it| self.legaliser.host.new_slot(it.size, it.align)).collect();
            for object in &colouring.objects {
                if let Some(colour) = object.colour {
                    self.set_held(
                        object.local,
                        &[ValueLocation::Slot(slots[colour as usize], 0)],
                        Upper::Any,
                    );
                }
            }
        }
        self.tables.colouring = colouring;
    }

    /// Lists them in the order of their locals.
    fn find_objects(&self, objects: &mut Vec<Object>) {
        objects.clear();
        for inst in &self.body[self.body.blocks[0].insts] {
            if let (ir::Op::Alloca { element, count, align }, Some(local)) = (inst.op, inst.result)
                && let Some(size) = self.fixed_size(element, count)
                && self.legaliser.bits(inst.ty) == self.legaliser.pointer.bits()
                && !self.is_beyond_frame(align.bytes())
            {
                objects.push(Object {
                    local,
                    size,
                    align: align.bytes(),
                    may_overflow: self.legaliser.host.mir.guard_slot.is_some()
                        && (count.kind != ValueKind::Int(1) || self.holds_buffer(element, 0)),
                    starts: SmallVec::new(),
                    forbidden: Vec::new(),
                    colour: None,
                });
            }
        }
        objects.sort_unstable_by_key(|object| object.local.index());
    }

    /// Gives `None` if the markers don't tell the whole story, so that nothing may be shared.
    fn find_markers(&self, colouring: &mut StackColouring) -> Option<()> {
        let (StackColouring { objects, markers, first_markers, .. }, body) = (colouring, self.body);
        markers.clear();
        first_markers.clear();
        for (index, block) in body.blocks.iter().enumerate() {
            first_markers.push(markers.len() as u32);
            for inst in body[block.insts].iter().filter(|_| block.reachable) {
                let (ir::Op::Call(call) | ir::Op::Invoke { call, .. }) = inst.op else { continue };
                let call = &body[call];
                // A second return takes an edge that the graph of blocks doesn't have.
                let starts = match self.intrinsic_name(call) {
                    _ if call.flags.contains(FunctionFlags::RETURNS_TWICE) => return None,
                    Some(name) if name.starts_with("llvm.lifetime.start") => true,
                    Some(name) if name.starts_with("llvm.lifetime.end") => false,
                    Some(name) if name.starts_with("llvm.eh.sjlj.setjmp") => return None,
                    _ => continue,
                };
                let pointer = body[call.arguments].last()?.value;
                let ValueKind::Local(local) = pointer.kind else { continue };
                let Ok(object) = objects.binary_search_by_key(&local.index(), |it| it.local.index()) else {
                    // Before LLVM 22 a marker could take any pointer, such as a phi of several allocas.
                    let is_alloca = |inst: &ir::Inst| matches!(inst.op, ir::Op::Alloca { .. });
                    if starts && !self.definition(pointer).is_some_and(is_alloca) {
                        return None;
                    }
                    continue;
                };
                if starts {
                    objects[object].starts.push(markers.len() as u32);
                }
                markers.push(Marker { block: ir::BlockId::new(index), object: object as u32, starts });
            }
        }
        first_markers.push(markers.len() as u32);
        Some(())
    }
}

impl StackColouring {
    fn colour(&mut self, body: &ir::Body) {
        self.colours.clear();
        machine::refill(&mut self.live_in, body.blocks.len(), None);
        // An object whose lifetime never starts is live throughout.
        let mut order: Vec<u32> = (0..self.objects.len() as u32).collect();
        order.retain(|&index| !self.objects[index as usize].starts.is_empty());
        order.sort_by_key(|&index| Reverse(self.objects[index as usize].size));
        // The colours of the objects that can't overflow, and of those that can, largest first.
        let mut palettes = [Vec::new(), Vec::new()];
        let mut fuel = STEPS_PER_INSTRUCTION * body.insts.len();
        for index in order {
            let left = self.trace(body, index, fuel + STEPS_PER_ALLOCA);
            fuel = left.unwrap_or(0);
            if left.is_some() {
                self.assign(index, &mut palettes[usize::from(self.objects[index as usize].may_overflow)]);
            }
        }
    }

    /// Follows an object from each start of its lifetime to the ends, and fills `interfering`. Gives the fuel that is left.
    fn trace(&mut self, body: &ir::Body, object: u32, mut fuel: usize) -> Option<usize> {
        self.interfering.clear();
        self.pending.clear();
        let starts = self.objects[object as usize].starts.iter();
        self.pending.extend(starts.map(|&start| (self.markers[start as usize].block, start + 1)));
        'blocks: while let Some((block, first)) = self.pending.pop() {
            for marker in &self.markers[first as usize..self.first_markers[block.index() + 1] as usize] {
                fuel = fuel.checked_sub(1)?;
                // This is an end, or a start that is followed on its own.
                if marker.object == object {
                    continue 'blocks;
                }
                if marker.starts {
                    self.interfering.push(marker.object);
                }
            }
            for &successor in &body[body[block].successors] {
                fuel = fuel.checked_sub(1)?;
                if self.live_in[successor.index()].replace(object) != Some(object) {
                    self.pending.push((successor, self.first_markers[successor.index()]));
                }
            }
        }
        Some(fuel)
    }

    /// Colours the object that was traced last.
    fn assign(&mut self, index: u32, palette: &mut Vec<u32>) {
        let object = &self.objects[index as usize];
        let met = self.interfering.iter().filter_map(|&other| self.objects[other as usize].colour);
        for colour in met.chain(object.forbidden.iter().copied()) {
            self.colours[colour as usize].forbidden_to = Some(index);
        }
        let is_free = |colour: &u32| self.colours[*colour as usize].forbidden_to != Some(index);
        let colour = palette.iter().copied().rfind(is_free).unwrap_or_else(|| {
            palette.push(self.colours.len() as u32);
            self.colours.push(Colour { size: object.size, align: 1, forbidden_to: None });
            self.colours.len() as u32 - 1
        });
        let align = &mut self.colours[colour as usize].align;
        *align = object.align.max(*align);
        self.objects[index as usize].colour = Some(colour);
        for &other in &self.interfering {
            let other = &mut self.objects[other as usize];
            if other.colour.is_none() {
                other.forbidden.push(colour);
            }
        }
    }
}
