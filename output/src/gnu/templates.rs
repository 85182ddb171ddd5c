//! The target's templates, split once into runs of text and typed holes.

use dag_core::description::{Description, Param, ParamKind, Piece, Template};
use dag_core::expr::Expr;

use super::put::Chunk;

pub struct Templates {
    pub insts: Vec<Format>,
    pub forms: Vec<Format>,
    /// For each width that some template asks for, the name of each register, unless it is too long.
    pub register_names: Vec<(u32, Vec<Option<Chunk>>)>,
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
    /// The position of a parameter, and an index into `register_names` in case it is a register.
    Param(u8, u8),
    /// An immediate that prints as an expression of itself.
    Mapped(u8, Box<Expr>),
    Computed(Box<Expr>),
    /// A template over the parts of a parameter.
    Parts(u8, Box<Format>),
}

impl Templates {
    pub fn new(description: &Description) -> Self {
        let mut templates = Templates { insts: Vec::new(), forms: Vec::new(), register_names: Vec::new() };
        for inst in &description.insts {
            let format = templates.compile(description, &inst.asm, &Vec::from_iter(inst.params()), true);
            templates.insts.push(format);
        }
        for form in &description.forms {
            let format = templates.compile(description, &form.asm, &Vec::from_iter(&form.parts), false);
            templates.forms.push(format);
        }
        templates
    }

    fn compile(
        &mut self,
        description: &Description,
        template: &Template,
        params: &[&Param],
        lines: bool,
    ) -> Format {
        let (mut segments, mut text) = (Vec::new(), Vec::new());
        for line in &template.lines {
            text.extend(lines.then_some(b'\t'));
            for piece in line {
                let hole = match piece {
                    Piece::Text(more) => {
                        text.extend(more.bytes());
                        continue;
                    }
                    Piece::Computed(expr) => Hole::Computed(Box::new(expr.clone())),
                    &Piece::Part(at, part, bits) => {
                        let ParamKind::Operand(operand) = params[usize::from(at)].kind else { continue };
                        let parts = Vec::from_iter(&description[description[operand].forms[0]].parts);
                        let alone = Template { lines: vec![vec![Piece::Param(part, bits)]] };
                        Hole::Parts(at, Box::new(self.compile(description, &alone, &parts, false)))
                    }
                    &Piece::Param(at, bits) => match params[usize::from(at)].kind {
                        ParamKind::Imm(imm) if let Some(print) = &description[imm].print => {
                            Hole::Mapped(at, Box::new(print.clone()))
                        }
                        ParamKind::Register(class) => Hole::Param(
                            at,
                            self.names_at(description, bits.unwrap_or(description[class].bits)),
                        ),
                        _ => Hole::Param(at, 0),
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

    fn names_at(&mut self, description: &Description, bits: u32) -> u8 {
        let known = self.register_names.iter().position(|&(width, _)| width == bits);
        known.unwrap_or_else(|| {
            let names =
                description.registers.iter().map(|register| Chunk::new(register.asm_at(bits).as_bytes()));
            self.register_names.push((bits, names.collect()));
            self.register_names.len() - 1
        }) as u8
    }
}

fn flush(segments: &mut Vec<Segment>, text: &mut Vec<u8>, hole: Hole) {
    let mut chunks = text.chunks(Chunk::CAPACITY).filter_map(Chunk::new);
    let last = chunks.next_back().unwrap_or_default();
    segments.extend(chunks.map(|text| Segment { text, hole: Hole::None }));
    segments.push(Segment { text: last, hole });
    text.clear();
}
