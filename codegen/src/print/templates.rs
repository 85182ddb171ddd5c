//! The target's templates, split once into runs of text and typed holes.

use dag_core::description::{Description, Param, ParamKind, Piece, Template};
use dag_core::expr::Expr;

use super::text::{Chunk, Text, put};

pub struct Templates {
    pub insts: Vec<Compiled>,
    pub forms: Vec<Compiled>,
    /// For each width that some template asks for, the name of each register, unless it is too long.
    pub register_names: Vec<(u32, Vec<Option<Chunk>>)>,
}

pub struct Compiled {
    pub steps: Vec<Step>,
    /// No parameter has parts, so each is at its own position among the operands.
    pub flat: bool,
    /// The width of each parameter's type.
    pub widths: Vec<u32>,
}

pub struct Step {
    pub text: Chunk,
    pub hole: Hole,
}

pub enum Hole {
    None,
    /// With an index into `register_names`.
    Param(u8, u8),
    /// An immediate that prints as an expression of itself.
    Mapped(u8, Box<Expr>),
    Computed(Box<Expr>),
    /// A template over the parts of a parameter.
    Parts(u8, Box<Compiled>),
}

impl Templates {
    pub fn new(description: &Description) -> Self {
        let mut templates = Templates { insts: Vec::new(), forms: Vec::new(), register_names: Vec::new() };
        for inst in &description.insts {
            let compiled = templates.compile(description, &inst.asm, &Vec::from_iter(inst.params()), true);
            templates.insts.push(compiled);
        }
        for form in &description.forms {
            let compiled = templates.compile(description, &form.asm, &Vec::from_iter(&form.parts), false);
            templates.forms.push(compiled);
        }
        templates
    }

    fn compile(
        &mut self,
        description: &Description,
        template: &Template,
        params: &[&Param],
        lines: bool,
    ) -> Compiled {
        let (mut steps, mut text) = (Vec::new(), Vec::new());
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
                flush(&mut steps, &mut text, hole);
            }
            text.extend(lines.then_some(b'\n'));
        }
        if !text.is_empty() {
            flush(&mut steps, &mut text, Hole::None);
        }
        let flat = params.iter().all(|param| !matches!(param.kind, ParamKind::Operand(_)));
        Compiled { steps, flat, widths: params.iter().map(|param| param.ty.bits()).collect() }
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

fn flush(steps: &mut Vec<Step>, text: &mut Vec<u8>, hole: Hole) {
    let mut chunks = text.chunks(Chunk::CAPACITY).filter_map(Chunk::new);
    let last = chunks.next_back().unwrap_or_default();
    steps.extend(chunks.map(|text| Step { text, hole: Hole::None }));
    steps.push(Step { text: last, hole });
    text.clear();
}

/// Prints one line of a template whose parameters are all given as text.
pub fn fill_line(text: &mut Text, line: &[Piece], mut param: impl FnMut(&mut Text, u8)) {
    for piece in line {
        match piece {
            Piece::Text(more) => put!(text, more),
            &Piece::Param(at, _) => param(text, at),
            Piece::Part(..) | Piece::Computed(_) => {}
        }
    }
}

/// Prints each line of a template that has at most one parameter, a name.
pub fn fill_lines(text: &mut Text, template: &Template, name: &str) {
    for line in &template.lines {
        put!(text, "\t");
        fill_line(text, line, |text, _| put!(text, name));
        put!(text, "\n");
    }
}
