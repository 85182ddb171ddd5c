//! Fills a module without any text. Nothing here is verified, so the caller must make only valid IR.

use super::pool::append;
use crate::{BlockId, Body, DataLayout, Global, GlobalId, GlobalKind, Module, Span, Types};
use rustc_hash::FxHashSet;

/// About how long the text of an instruction is.
const BYTES_PER_INSTRUCTION: usize = 40;

impl<'src> Module<'src> {
    pub fn empty(layout: DataLayout) -> Self {
        let (
            header,
            globals,
            source_order,
            comdats,
            block_addresses,
            asm,
            asm_span,
            pool,
            symbols,
            built_bodies,
        ) = Default::default();
        let (source, types) = ("", Types::new(layout));
        Module {
            source,
            header,
            types,
            globals,
            source_order,
            comdats,
            block_addresses,
            asm,
            asm_span,
            pool,
            symbols,
            built_bodies,
        }
    }

    /// Adds a global after all the others. Its name must be new.
    pub fn add_global(&mut self, global: Global<'src>) -> GlobalId {
        let id = GlobalId::new(self.globals.len());
        self.globals.push(global);
        self.source_order.push(id);
        id
    }

    /// Gives a function the body that [`Module::read_body`] will hand out.
    pub fn set_body(&mut self, function: GlobalId, mut body: Body<'src>) {
        if let GlobalKind::Function(function) = &mut self.globals[function.index()].kind {
            let length = (body.insts.len() * BYTES_PER_INSTRUCTION).min(u32::MAX as usize);
            function.body = Some(Span::new(0, length));
        }
        body.scratch = Default::default();
        self.built_bodies.resize_with(self.globals.len(), || None);
        self.built_bodies[function.index()] = Some(Box::new(body));
    }

    /// The body that a function was given by [`Module::set_body`].
    #[inline]
    pub fn built_body(&self, function: GlobalId) -> Option<&Body<'src>> {
        self.built_bodies.get(function.index())?.as_deref()
    }

    /// Makes [`Module::is_address_taken`] hold for a function.
    pub fn take_address(&mut self, function: GlobalId) {
        let mut taken: FxHashSet<GlobalId> = self.symbols.taken_addresses.take().unwrap_or_default();
        taken.insert(function);
        self.symbols.taken_addresses = taken.into();
    }
}

impl Body<'_> {
    /// Keeps the buffers that don't borrow from the source.
    pub fn for_another_source<'other>(self) -> Body<'other> {
        let Body { blocks, insts, locals, reverse_postorder, debug_records, assignments, pool, .. } = self;
        Body {
            blocks,
            insts,
            locals,
            reverse_postorder,
            debug_records,
            assignments,
            pc_sections: Vec::new(),
            pool,
            scratch: Default::default(),
        }
    }

    /// Works out the predecessors, the reverse postorder and the dominators, once each block has its successors.
    pub fn link_blocks(&mut self) {
        let mut scratch = std::mem::take(&mut self.scratch.verifier);
        scratch.per_block.resize(self.blocks.len(), 0);
        self.link_predecessors(&mut scratch.per_block);
        scratch.dominators.compute(self);
        self.scratch.verifier = scratch;
    }

    /// After [`Body::link_blocks`], whether every path from the entry to `block` passes through `dominator`.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.scratch.verifier.dominators.dominates(dominator, block)
    }

    /// After [`Body::link_blocks`], the nearest other block that dominates this one.
    pub fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.scratch.verifier.dominators.immediate(block)
    }

    /// Adds a block with these successors, which have no repeats.
    pub fn add_block(&mut self, successors: impl IntoIterator<Item = BlockId>) {
        let successors = append(&mut self.pool.blocks, successors);
        self.blocks.push(crate::Block { successors, ..Default::default() });
    }

    /// Keeps its own buffers.
    pub(crate) fn copy_from(&mut self, built: &Body) {
        self.blocks.clone_from(&built.blocks);
        self.insts.clone_from(&built.insts);
        self.locals.clone_from(&built.locals);
        self.reverse_postorder.clone_from(&built.reverse_postorder);
        self.debug_records.clone_from(&built.debug_records);
        self.assignments.clone_from(&built.assignments);
        self.pc_sections.clone_from(&built.pc_sections);
        self.pool.copy_from(&built.pool);
    }
}
