//! A function body as a whole: its blocks, and what all instructions have in common.

use super::{Parser, Sealed};
use crate::error::Fallible;
use crate::ir::names::Name;
use crate::ir::scratch::Scratch;
use crate::verify;
use crate::{
    Block, BlockId, Body, DebugRecord, Error, Flags, Function, GlobalId, Inst, InstId, List, Local,
    MetadataRef, Module, Op, Type,
};
use std::ops::{Deref, DerefMut};

/// Few functions have less text for each instruction. Tables that are sized by this seldom have to be moved.
const BYTES_PER_INSTRUCTION: usize = 48;
/// A longer text may be mostly comments or constants.
const MOST_EXPECTED: usize = 1 << 16;

pub(super) struct BodyParser<'m, 'src> {
    pub parser: Parser<'m, 'src, Sealed<'m, 'src>>,
    pub module: &'m Module<'src>,
    pub function: &'m Function<'src>,
    pub blocks: &'m mut Vec<Block>,
    pub insts: &'m mut Vec<Inst>,
    pub locals: &'m mut Vec<Local>,
    pub debug_records: &'m mut Vec<DebugRecord>,
    pub assignments: &'m mut Vec<(MetadataRef, InstId)>,
    pub pc_sections: &'m mut Vec<(u32, MetadataRef)>,
    pub scratch: &'m mut Scratch<'src>,
    /// The block being read.
    pub block: BlockId,
    /// The number that the next value or block without a name takes.
    pub next_number: u32,
    /// Where the instruction being read starts, after its result's name.
    pub start: usize,
    /// The flags of the instruction being read.
    pub inst_flags: Flags,
}

impl<'m, 'src> Deref for BodyParser<'m, 'src> {
    type Target = Parser<'m, 'src, Sealed<'m, 'src>>;

    fn deref(&self) -> &Self::Target {
        &self.parser
    }
}

impl DerefMut for BodyParser<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.parser
    }
}

impl<'src> Module<'src> {
    /// Reads and verifies the body of a defined function. After an error, `body` holds nothing of
    /// use, but can be given again.
    pub fn read_body(&self, function: GlobalId, body: &mut Body<'src>) -> Result<(), Error> {
        if let Some(built) = self.built_body(function) {
            body.copy_from(built);
            return Ok(());
        }
        self.fill_body(function, body).map_err(|error| *error)
    }

    fn fill_body(&self, id: GlobalId, body: &mut Body<'src>) -> Fallible<()> {
        let defined = self[id].function().and_then(|function| Some((function, function.body?)));
        let (function, span) =
            defined.ok_or_else(|| Error::new(self[id].span, "this is not a function with a body"))?;
        let Body { blocks, insts, locals, debug_records, assignments, pc_sections, pool, scratch, .. } = body;
        blocks.clear();
        insts.clear();
        locals.clear();
        debug_records.clear();
        assignments.clear();
        pc_sections.clear();
        pool.clear();
        let bytes = (span.end - span.start) as usize;
        let expected = (bytes / BYTES_PER_INSTRUCTION).min(MOST_EXPECTED);
        insts.reserve(expected);
        locals.reserve(expected);
        scratch.names.reset(bytes);
        scratch.undefined.clear();
        scratch.notes.clear();
        let mut parser = BodyParser {
            parser: Parser::within(self, span.start as usize, pool),
            module: self,
            function,
            blocks,
            insts,
            locals,
            debug_records,
            assignments,
            pc_sections,
            scratch,
            block: BlockId::new(0),
            next_number: 0,
            start: 0,
            inst_flags: Flags::empty(),
        };
        parser.define_parameters()?;
        parser.read_blocks()?;
        parser.check_all_defined()?;
        parser.mark_taken_addresses(id)?;
        verify::verify(self, body)
    }
}

impl<'src> BodyParser<'_, 'src> {
    fn read_blocks(&mut self) -> Fallible<()> {
        loop {
            self.read_block()?;
            while self.peek() == b'u' && self.word() == b"uselistorder" && !self.at_label() {
                self.skip_use_list_order()?;
            }
            if self.peek() == b'}' {
                return Ok(());
            }
        }
    }

    fn at_label(&self) -> bool {
        let mut ahead = self.cursor;
        (ahead.peek() == b'"' || !ahead.word().is_empty())
            && ahead.skip_token().is_ok()
            && ahead.peek() == b':'
    }

    fn read_block(&mut self) -> Fallible<()> {
        let (start, first) = (self.at, self.insts.len());
        self.block = BlockId::new(self.blocks.len());
        let mut ahead = self.cursor;
        // An entry block without a label may start with a result.
        let name =
            (self.peek() != b'%').then(|| ahead.name_at(start).ok()).flatten().filter(|_| ahead.eat(b':'));
        if name.is_some() {
            self.cursor = ahead;
        }
        self.define_block(name, start)?;
        let mut only_phis = true;
        loop {
            if self.peek() == b'#' {
                self.debug_record()?;
                continue;
            }
            let count = self.insts.len();
            self.instruction()?;
            let Some(inst) = self.insts.get(count) else { continue };
            match inst.op {
                Op::Phi(_) | Op::LandingPad { .. } if !only_phis => {
                    return Err(
                        self.token_error(self.start, "must come first in its block, after nothing but phis")
                    );
                }
                Op::Phi(_) => {}
                ref op if op.is_terminator() => break,
                _ => only_phis = false,
            }
        }
        self.blocks.push(Block {
            insts: List::new(first..self.insts.len()),
            offset: start as u32,
            ..Block::default()
        });
        Ok(())
    }

    fn instruction(&mut self) -> Fallible<()> {
        let offset = self.at;
        let mut name: Option<Name<'src>> = None;
        if self.peek() == b'%' {
            name = self.usual_result().map(Name::Number);
            if name.is_none() {
                name = Some(self.name()?);
                self.expect(b'=')?;
            }
        }
        (self.start, self.inst_flags) = (self.at, Flags::empty());
        let (op, ty) = self.operation()?;
        let flags = self.inst_flags;
        let mut inst =
            Inst { op, ty, result: None, flags, offset: offset as u32, dbg: None, range: None, prof: None };
        while self.peek() == b',' {
            if self.usual_attachment(&mut inst).is_none() {
                self.bump();
                self.attachment(&mut inst)?;
            }
        }
        if ty != Type::VOID {
            inst.result = Some(self.define_local(name, ty, Some(InstId::new(self.insts.len())), offset)?);
        } else if name.is_some() {
            return Err(self.token_error(offset, "names an instruction that gives no value"));
        } else if self.replace_debug_call(&inst) {
            return Ok(());
        }
        if flags.contains(Flags::MUSTTAIL) {
            self.scratch.notes.musttail_calls.push(InstId::new(self.insts.len()));
        }
        self.insts.push(inst);
        Ok(())
    }

    #[inline(never)]
    fn attachment(&mut self, inst: &mut Inst) -> Fallible<()> {
        if self.peek() != b'!' {
            return Err(self.expected("a metadata attachment such as `!dbg`"));
        }
        let start = self.at + 1;
        let kind = self.word_at(start);
        self.parser.cursor.advance_to(start + kind.len());
        let node = Some(self.metadata()?);
        match kind {
            b"dbg" => inst.dbg = node,
            b"DIAssignID" => self.assignments.extend(node.zip(Some(InstId::new(self.insts.len())))),
            b"range" => inst.range = node,
            b"prof" => inst.prof = node,
            b"pcsections" => self.pc_sections.extend(node.map(|node| (inst.offset, node))),
            // This hint stands on most loads and stores, so it is worth not noting.
            b"tbaa" => {}
            _ => self.mention(crate::MentionKind::Metadata, start, kind),
        }
        Ok(())
    }

    #[cold]
    pub(super) fn not_an_instruction(&self) -> Box<Error> {
        if self.peek() == b'}' || self.at_label() {
            Error::new(self.token_span(self.at), "the block before this has no terminator")
                .help("end it with `ret`, `br` or `unreachable`")
        } else {
            self.expected("an instruction")
        }
    }
}
