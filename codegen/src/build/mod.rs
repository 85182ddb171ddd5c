//! Turns a function of LLVM IR into machine IR, through one graph for each block.
//!
//! Types are legalised on the way: an IR value becomes a [`Val`], a list of parts whose types all have
//! registers. Blocks are compiled in reverse postorder, each as soon as it ends, so a definition is always
//! compiled before its uses. One IR block may become several machine blocks.
//!
//! A [`Part`] belongs to the graph of the open block. To outlive it, a value has to be [`Held`]. That happens by
//! itself for whatever later instructions need, but not for the operands of the current one.
//!
//! Errors are sticky: the first is kept, the instruction carries on with any value, and the function is dropped.

mod aggregate;
mod atomic;
mod call;
mod cast;
mod constants;
mod control;
mod emit;
mod float;
mod held;
mod implemented;
mod inline_asm;
mod instruction;
mod integer;
mod intrinsics;
mod memory;
mod nodes;
mod opcodes;
mod plan;
mod restrictions;
mod runtime;
mod shape;
mod size_limit;
mod source_map;
mod stack;
mod stack_colouring;
mod stack_guard;
mod value;
mod vector;

use std::cell::RefCell;
use std::fmt::Display;

use dag_core::description::Description;
use dag_core::graph::Facts;
use dag_core::id::{BlockId, VReg};
use dag_core::ty::Ty;
use dag_core::{Dag, Mode, Scratch, Target};
use llvm_reader::{self as ir, Error};
use machine::mir::ValueLocation;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::control::Edge;
use self::held::Held;
use self::memory::Address;
use self::shape::Shape;
use self::value::{Part, Parts, Upper, Val};
use crate::requests::Subtarget;
use crate::{Unit, mir};

/// The memory that one thread reuses from one function to the next.
#[derive(Default)]
pub struct Context {
    graph: Option<Dag>,
    scratch: Scratch,
    tables: Tables,
}

/// What is known of the function's values and blocks.
#[derive(Default)]
struct Tables {
    locals: Vec<value::Local>,
    /// The parts of the locals in the open graph.
    parts: Vec<Part>,
    held: Vec<ValueLocation>,
    /// The locals that the open graph defines.
    defined: Vec<ir::LocalId>,
    /// For each virtual register that passes between blocks.
    facts: Vec<Facts>,
    entries: Vec<control::Entry>,
    usage: Vec<plan::Usage>,
    /// By the tags of the open graph's `Pseudo` nodes.
    pseudos: Vec<mir::Opcode>,
    /// The registers of the results of the nodes that have been emitted, and where each node's start.
    results: Vec<VReg>,
    first_results: Vec<u32>,
    transfers: call::Transfers,
    /// For each piece of inline assembly, where its operands come from.
    asm_sources: Vec<Vec<inline_asm::Source>>,
    switch: crate::switch::Plan,
    colouring: stack_colouring::StackColouring,
    intrinsics: intrinsics::KnownIntrinsics,
}

struct Builder<'a> {
    unit: &'a Unit<'a>,
    module: &'a ir::Module<'a>,
    target: &'a Target,
    description: &'a Description,
    global: ir::GlobalId,
    function: &'a ir::Function<'a>,
    body: &'a ir::Body<'a>,
    mode: Mode,
    subtarget: Subtarget,
    optimize: bool,
    pointer: Ty,
    boolean: Ty,
    /// The widest scalar integer type that has registers.
    word: Ty,
    /// All of them, narrowest first.
    integers: SmallVec<[Ty; 4]>,
    indexed_addresses: bool,

    graph: &'a mut Dag,
    scratch: &'a mut Scratch,
    mir: &'a mut mir::Function,
    tables: &'a mut Tables,
    part_counts: RefCell<FxHashMap<ir::Type, usize>>,
    /// For a struct, where the parts of each field start.
    field_starts: RefCell<FxHashMap<ir::Type, Vec<usize>>>,
    indirect: control::Dispatchers,
    received: call::Received,
    masks: vector::Masks,
    block: ir::BlockId,
    inst: ir::InstId,
    /// The index of the first instruction that hasn't been begun.
    upcoming: u32,
    /// Counts the graphs of this function, from 1.
    serial: u32,
    is_open: bool,
    /// What `upcoming` was when the open graph was started.
    opened_at: u32,
    /// How many pairs of words the current instruction has multiplied.
    word_products: usize,
    /// How many more nodes the function may have, beside those of the graphs that have been compiled.
    room: usize,
    error: Option<Error>,
}

impl Context {
    /// Fills `mir`, which is empty.
    pub fn build(
        &mut self,
        unit: &Unit,
        global: ir::GlobalId,
        body: &ir::Body,
        subtarget: Subtarget,
        mir: &mut mir::Function,
    ) -> Result<(), Error> {
        let (description, mode) = (unit.description, subtarget.mode);
        mir.mode = mode;
        let (pointer, boolean) = (description.pointer, description.boolean);
        let legal = description.legal.iter().map(|&(ty, _)| ty);
        let mut integers: SmallVec<[Ty; 4]> = legal.filter(|ty| ty.is_int() && !ty.is_vector()).collect();
        integers.sort_by_key(|ty| ty.bits());
        self.graph.take_if(|graph| (graph.pointer(), graph.boolean()) != (pointer, boolean));
        let mut builder = Builder {
            unit,
            module: unit.module,
            target: unit.target,
            description,
            global,
            function: unit.module[global].function().expect("only functions have bodies"),
            body,
            mode,
            subtarget,
            optimize: mode.optimize,
            pointer,
            boolean,
            word: *integers.last().unwrap_or(&pointer),
            integers,
            indexed_addresses: plan::has_indexed_addresses(description),
            graph: self.graph.get_or_insert_with(|| Dag::new(pointer, boolean)),
            scratch: &mut self.scratch,
            mir,
            tables: &mut self.tables,
            part_counts: RefCell::default(),
            field_starts: RefCell::default(),
            indirect: Default::default(),
            received: Default::default(),
            masks: Default::default(),
            block: ir::BlockId::new(0),
            inst: ir::InstId::new(0),
            upcoming: 0,
            serial: 0,
            is_open: false,
            opened_at: 0,
            word_products: 0,
            room: 0,
            error: None,
        };
        builder.run();
        let error = builder.error;
        if mir.is_huge() {
            *self = Context::default();
        }
        error.map_or(Ok(()), Err)
    }
}

impl Builder<'_> {
    fn run(&mut self) {
        let body = self.body;
        self.check_vscale();
        if self.error.is_none() {
            self.check_size_in_advance();
        }
        if self.error.is_some() {
            return;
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
                if !self.is_open || !self.check_size() {
                    break;
                }
                self.split_long_block();
                if self.maps_source() {
                    self.mir.source_map.blocks[id.index()] = Some(self.mir.current_block());
                }
                self.check_guard(&body[id]);
                self.upcoming += 1;
                self.instruction(id);
            }
            if self.error.is_some() {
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
        self.word_products = 0;
        self.mir.location = self.body[id].offset;
        self.graph.set_location(self.mir.location);
    }

    #[cold]
    fn fail_at(&mut self, offset: u32, message: impl Display) {
        if self.error.is_none() {
            self.error = Some(self.unit.error_in(self.global, offset, message));
        }
    }

    /// Refuses the current instruction.
    fn fail(&mut self, message: impl Display) {
        self.fail_at(self.body[self.inst].offset, message);
    }

    fn unsupported(&mut self, what: impl Display) {
        self.fail(format_args!("{what} is not supported"));
    }
}
