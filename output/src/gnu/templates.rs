//! The target's templates, each split on first use into runs of text and typed holes.

use std::sync::{Arc, Mutex, PoisonError};

use dag_core::description::{Description, Param, ParamKind, Piece};
use dag_core::expr::Expr;
use dag_core::id::{FormId, InstId};
use dag_core::lazy::LazyList;

use super::put::Chunk;

pub struct Templates<'a> {
    description: &'a Description,
    insts: LazyList<Format>,
    forms: LazyList<Format>,
    /// One for each width that some template has asked for.
    register_names: Mutex<Vec<Arc<RegisterNames>>>,
}

pub struct RegisterNames {
    pub bits: u32,
    /// The name of each register at that width, unless it is too long.
    pub short: Vec<Option<Chunk>>,
}

/// One template, ready to be filled.
pub struct Format {
    pub segments: Vec<Segment>,
    /// No parameter has parts, so each is at its own position among the operands.
    pub flat: bool,
    /// The width of each parameter's type.
    pub widths: Vec<u32>,
}

/// Some text, and the hole that follows it.
pub struct Segment {
    pub text: Chunk,
    pub hole: Hole,
}

pub enum Hole {
    None,
    /// The position of a parameter.
    Param(u8),
    Register(u8, Arc<RegisterNames>),
    /// The position of a pair of registers, which of its halves, and the width of that.
    Half(u8, u8, u32),
    /// An immediate that prints as an expression of itself.
    Mapped(u8, Box<Expr>),
    Computed(Box<Expr>),
    /// A template over the parts of a parameter.
    Parts(u8, Box<Format>),
}

impl<'a> Templates<'a> {
    pub fn new(description: &'a Description) -> Self {
        let (insts, forms) = (LazyList::new(description.insts.len()), LazyList::new(description.forms.len()));
        Templates { description, insts, forms, register_names: Mutex::default() }
    }

    #[inline]
    pub fn of_inst(&self, id: InstId) -> &Format {
        self.insts.get_or_init(id.index(), || {
            let inst = &self.description[id];
            self.compile(&inst.asm.lines, &Vec::from_iter(inst.params()), true)
        })
    }

    #[inline]
    pub fn of_form(&self, id: FormId) -> &Format {
        self.forms.get_or_init(id.index(), || {
            let form = &self.description[id];
            self.compile(&form.asm.lines, &Vec::from_iter(&form.parts), false)
        })
    }

    fn compile(&self, template: &[Vec<Piece>], params: &[&Param], lines: bool) -> Format {
        let description = self.description;
        let (mut segments, mut text) = (Vec::new(), Vec::new());
        for line in template {
            text.extend(lines.then_some(b'\t'));
            for piece in line {
                let hole = match piece {
                    Piece::Text(more) => {
                        text.extend(more.bytes());
                        continue;
                    }
                    Piece::Computed(expr) => Hole::Computed(Box::new(expr.clone())),
                    &Piece::Half(at, half) => Hole::Half(at, half, params[usize::from(at)].ty.bits() / 2),
                    &Piece::Part(at, part, bits) => {
                        let ParamKind::Operand(operand) = params[usize::from(at)].kind else { continue };
                        let parts = Vec::from_iter(&description[description[operand].forms[0]].parts);
                        let alone = [vec![Piece::Param(part, bits)]];
                        Hole::Parts(at, Box::new(self.compile(&alone, &parts, false)))
                    }
                    &Piece::Param(at, bits) => match params[usize::from(at)].kind {
                        ParamKind::Imm(imm) if let Some(print) = &description[imm].print => {
                            Hole::Mapped(at, Box::new(print.clone()))
                        }
                        ParamKind::Register(class) => {
                            Hole::Register(at, self.names_at(bits.unwrap_or(description[class].bits)))
                        }
                        _ => Hole::Param(at),
                    },
                };
                flush(&mut segments, &mut text, hole);
            }
            text.extend(lines.then_some(b'\n'));
        }
        if !text.is_empty() {
            flush(&mut segments, &mut text, Hole::None);
        }
        let flat = params.iter().all(|param| !matches!(param.kind, ParamKind::Operand(_)));
        Format { segments, flat, widths: params.iter().map(|param| param.ty.bits()).collect() }
    }

    fn names_at(&self, bits: u32) -> Arc<RegisterNames> {
        let mut all = self.register_names.lock().unwrap_or_else(PoisonError::into_inner);
        let position = all.iter().position(|names| names.bits == bits).unwrap_or_else(|| {
            let short = self.description.registers.iter().map(|it| Chunk::new(it.asm_at(bits).as_bytes()));
            all.push(Arc::new(RegisterNames { bits, short: short.collect() }));
            all.len() - 1
        });
        Arc::clone(&all[position])
    }
}

fn flush(segments: &mut Vec<Segment>, text: &mut Vec<u8>, hole: Hole) {
    let mut chunks = text.chunks(Chunk::CAPACITY).filter_map(Chunk::new);
    let last = chunks.next_back().unwrap_or_default();
    segments.extend(chunks.map(|text| Segment { text, hole: Hole::None }));
    segments.push(Segment { text: last, hole });
    text.clear();
}
