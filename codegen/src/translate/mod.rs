//! Turns a function of LLVM IR into machine IR, one instruction at a time.
//!
//! The translator knows the IR. It hands each operation to the [legaliser](crate::legalise), which adds nodes to the
//! graph of the open block, and the [block builder](crate::blocks) compiles that graph when the block ends. Blocks are
//! taken in reverse postorder, so a definition is always compiled before its uses. One IR block may become several
//! machine blocks.
//!
//! At `-O0`, most instructions go [directly](direct) to machine IR, and a graph lasts only until the next that does.
//!
//! Whatever later instructions need is held when a block ends, but the operands of the current instruction are not.

mod aggregate;
mod atomic;
mod blocks;
mod call;
mod constants;
mod control;
mod direct;
mod implemented;
mod inline_asm;
mod instruction;
mod intrinsics;
mod locals;
mod long_division;
mod long_vector;
mod memory;
mod plan;
mod size_limit;
mod source_map;
mod stack;
mod stack_colouring;
mod stack_guard;
mod vector;

use dag_core::Dag;
use dag_core::description::Description;
use dag_core::id::BlockId;
use llvm_reader::{self as ir, Error};
use machine::mir::{self, VReg, ValueLocation};
use machine::target::TargetMachine;

use crate::Unit;
use crate::blocks::{BlockBuffers, BlockBuilder};
use crate::call_plans::Plans;
use crate::calls::CallLowering;
use crate::failure::{Failure, error_in};
use crate::legalise::{Legaliser, Part};
use crate::requests::Subtarget;
use crate::stencils::Stencils;

/// The memory that one thread reuses from one function to the next.
#[derive(Default)]
pub struct Translation {
    graph: Option<Dag>,
    blocks: BlockBuffers,
    tables: Tables,
    learnt: Learnt,
}

/// What holds for the rest of the module.
#[derive(Default)]
struct Learnt {
    intrinsics: intrinsics::KnownIntrinsics,
    stencils: Stencils,
    plans: Plans,
}

/// What is known of the function's values and blocks.
#[derive(Default)]
struct Tables {
    locals: Vec<locals::Local>,
    /// The parts of the locals in the open graph.
    parts: Vec<Part>,
    held: Vec<ValueLocation>,
    /// The locals that the open graph defines.
    defined: Vec<ir::LocalId>,
    entries: Vec<control::Entry>,
    usage: Vec<plan::Usage>,
    switch: crate::switch::Plan,
    colouring: stack_colouring::StackColouring,
    /// The operands of the stencils that are being copied.
    registers: Vec<VReg>,
}

struct Translator<'a> {
    unit: &'a Unit<'a>,
    module: &'a ir::Module<'a>,
    description: &'a Description,
    /// A target that has a finisher has none.
    machine: Option<&'a TargetMachine<'a>>,
    global: ir::GlobalId,
    function: &'a ir::Function<'a>,
    body: &'a ir::Body<'a>,
    subtarget: Subtarget,
    /// Instructions are translated by stencils where they can be.
    is_direct: bool,

    legaliser: Legaliser<'a, BlockBuilder<'a>>,
    tables: &'a mut Tables,
    intrinsics: &'a mut intrinsics::KnownIntrinsics,
    stencils: &'a mut Stencils,
    indirect: control::Dispatchers,
    received: call::Received<'a>,
    /// The vectors of which only the sum of the lanes matters, once that has been asked.
    partial_sums: Option<rustc_hash::FxHashSet<ir::LocalId>>,
    block: ir::BlockId,
    inst: ir::InstId,
    /// The index of the first instruction that hasn't been begun.
    upcoming: u32,
    /// What `upcoming` was when the open graph was started.
    opened_at: u32,
    /// Counts the graphs of this function, from 1.
    serial: u32,
}

impl Translation {
    pub fn forget_module(&mut self) {
        self.learnt = Learnt::default();
    }

    /// Fills `mir`, which is empty.
    pub fn run(
        &mut self,
        unit: &Unit,
        machine: Option<&TargetMachine>,
        global: ir::GlobalId,
        body: &ir::Body,
        subtarget: Subtarget,
        mir: &mut mir::Function,
    ) -> Result<(), Error> {
        let (module, description) = (unit.module, unit.description);
        let function = module[global].function().expect("only functions have bodies");
        let (pointer, boolean) = (description.pointer, description.boolean);
        self.graph.take_if(|graph| (graph.pointer(), graph.boolean()) != (pointer, boolean));
        let graph = self.graph.get_or_insert_with(|| Dag::new(pointer, boolean));
        mir.mode = subtarget.mode;
        // Few functions take more machine instructions than this before allocation.
        mir.reserve(body.insts.len() * 3 / 2);
        let Learnt { intrinsics, stencils, plans } = &mut self.learnt;
        let blocks = BlockBuilder::new(unit, mir, &mut self.blocks, plans);
        let mut legaliser = Legaliser::new(unit.target, subtarget.mode, &module.types, graph, blocks);
        legaliser.restrictions = subtarget.restrictions;
        // No target has registers of unknown length, so this is the least that the function allows.
        legaliser.vscale = function.attributes.vscale_range.map_or(1, |(least, _)| least.max(1));
        let mut translator = Translator {
            unit,
            module,
            description,
            machine,
            global,
            function,
            body,
            subtarget,
            is_direct: false,
            legaliser,
            tables: &mut self.tables,
            intrinsics,
            stencils,
            indirect: Default::default(),
            received: Default::default(),
            partial_sums: None,
            block: ir::BlockId::new(0),
            inst: ir::InstId::new(0),
            upcoming: 0,
            opened_at: 0,
            serial: 0,
        };
        translator.run();
        let error = translator.legaliser.error.take();
        drop(translator);
        if mir.is_large() {
            (self.graph, self.blocks, self.tables) = Default::default();
        }
        match error {
            Some(Failure { message, location }) => Err(error_in(unit.module, global, location, message)),
            None => Ok(()),
        }
    }
}

impl<'a> Translator<'a> {
    fn run(&mut self) {
        let body = self.body;
        self.locate(ir::InstId::new(0));
        self.check_size_in_advance();
        if self.legaliser.error.is_some() {
            return;
        }
        self.is_direct = self.may_go_direct();
        if self.is_direct {
            self.stencils.start_function(self.subtarget.mode);
        }
        self.plan();
        self.reset_values();
        self.reset_entries();
        if self.maps_source() {
            self.start_source_map();
        }
        for &block in &body.reverse_postorder {
            self.block = block;
            self.upcoming = body[block].insts.range().start as u32;
            let entry = self.entry_of(block);
            self.start_block(entry);
            if entry == BlockId(0) {
                self.locate(ir::InstId::new(0));
                self.receive_arguments();
                self.request_frame();
                self.plan_stack_growth();
                self.place_guard();
                self.colour_stack();
            }
            for id in body[block].insts.ids() {
                // A tail call ends its block early.
                if !self.legaliser.host.is_open() || !self.fits_so_far() {
                    break;
                }
                self.split_long_block();
                if self.maps_source() {
                    self.legaliser.host.mir.source_map.blocks[id.index()] =
                        Some(self.legaliser.host.mir.current_block());
                }
                self.check_guard(&body[id]);
                let is_done = self.is_direct && self.directly(id).is_some();
                self.upcoming += 1;
                if !is_done {
                    self.instruction(id);
                }
            }
            if self.legaliser.error.is_some() {
                return;
            }
        }
        if self.maps_source() {
            self.finish_source_map();
        }
    }

    #[inline]
    fn locate(&mut self, id: ir::InstId) {
        self.inst = id;
        self.legaliser.host.mir.location = self.body[id].offset;
        self.legaliser.start_operation(self.body[id].offset);
    }

    #[inline]
    fn calls(&mut self) -> CallLowering<'_, 'a> {
        CallLowering::new(&mut self.legaliser)
    }
}
