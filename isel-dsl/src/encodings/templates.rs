//! Assembles every template with the operands that it can get.

use std::ops::Range;

use assembly::plan::{Plan, Shape};
use assembly::syntax::Statement;
use assembly::{Bound, Encoder, Error, Value};
use dag_core::Mode;
use dag_core::description::{Constraint, Description, Inst, ParamKind, Piece, Template};
use dag_core::evaluate::evaluate;
use dag_core::expr::Expr;
use dag_core::id::{FeatureId, InstId};

use super::Subject;
use super::operands::{self, Placement, Position};
use super::trial::{self, BLOCK, EXTERNAL, Extent};
use crate::diagnostic::{Code, Diagnostic};
use crate::parallel::map_in_parallel;
use crate::sources::Span;

/// How many of its constants a template is tried with. An instruction with bits of its own gets them all.
const TEMPLATE_CONSTANTS: usize = 4;

struct Checker<'c> {
    subject: &'c Subject<'c>,
    constants: Vec<Vec<i64>>,
    placements: Vec<Placement<'c>>,
    /// The options that are on inside a function.
    options: u128,
    /// The features that some encoding asks about.
    relevant: u128,
}

/// Gives the extent of each instruction that assembles.
pub fn check(subject: &Subject, diagnostics: &mut Vec<Diagnostic>) -> Vec<Option<Extent>> {
    let (isa, description) = (subject.isa, subject.isa.description);
    let alternatives = isa.set.instructions.iter().flat_map(|it| &it.definition.alternatives);
    let checker = Checker {
        subject,
        constants: operands::constants(isa),
        placements: operands::placements(subject.rules),
        options: other_templates(subject, diagnostics),
        relevant: alternatives.fold(0, |all, it| all | it.needs | it.forbids) & !isa.option_bits(),
    };
    let ids = Vec::from_iter((0..description.insts.len()).map(InstId::new));
    let outcomes = map_in_parallel(&ids, None, |&id| checker.inst(id));
    outcomes
        .into_iter()
        .map(|outcome| outcome.map_err(|error| diagnostics.push(error)).ok().flatten())
        .collect()
}

fn unassembled(name: &str, span: Span, error: Error) -> Diagnostic {
    let help = error
        .help
        .unwrap_or_else(|| "give the instruction an `encoding`, or add an `AsmInst` for the line".into());
    Diagnostic::warning(
        Code::Unassembled,
        format!("{name} doesn't assemble, so code that needs it can be written only as text"),
    )
    .at(span, error.message)
    .help(help)
}

/// Tries the templates that are no instruction's, in the order of a file. It gives the options inside a function.
fn other_templates(subject: &Subject, diagnostics: &mut Vec<Diagnostic>) -> u128 {
    let (isa, description) = (subject.isa, subject.isa.description);
    let assembler = &description.assembler;
    let usual = Mode::new(description, true, true).features;
    let mut encoder = Encoder::new(isa, isa.mode(usual));
    let mut attempt_with = |features: u128, name: &str, lines: &[Vec<Piece>], shapes: &[Shape]| {
        encoder.mode = encoder.mode & isa.option_bits() | features;
        let symbols = [EXTERNAL, BLOCK].map(|symbol| Bound::Value(Value::address(symbol, 0)));
        let outcome =
            Plan::of_template(isa, lines, shapes).and_then(|plan| trial::run(&mut encoder, &plan, &symbols));
        let span = subject.encodings.object;
        diagnostics
            .extend(outcome.err().map(|error| unassembled(&format!("the template `{name}`"), span, error)));
        encoder.mode
    };
    let plain = |text: &str| [vec![Piece::Text(text.into())]];
    for directives in &assembler.directives {
        let features = usual | least_mode(description, &directives.guard).features;
        attempt_with(features, "object_start", &plain(directives.object_start.as_deref().unwrap_or("")), &[]);
        attempt_with(features, "file_start", &directives.file_start.lines, &[]);
        attempt_with(features, "function_start", &directives.function_start.lines, &[]);
        attempt_with(features, "function_entry", &directives.function_entry.lines, &[]);
        attempt_with(features, "function_end", &directives.function_end.lines, &[Shape::Plain]);
    }
    attempt_with(usual, "start", &plain(&isa.set.object.start), &[]);
    let mut attempt = |name: &str, template: &Template, shapes: &[Shape]| {
        attempt_with(usual, name, &template.lines, shapes)
    };
    let name = &[Shape::Plain];
    attempt("file_start", &assembler.file_start, &[]);
    attempt("function_start", &assembler.function_start, name);
    let options = attempt("function_entry", &assembler.function_entry, name) & isa.option_bits();
    for value in &description.entry_values {
        attempt(&value.name, &value.asm, &[]);
    }
    attempt("inline_start", &assembler.inline_start, &[]);
    for (letter, constraint) in &assembler.constraints {
        let Constraint::Staged(staging) = constraint else { continue };
        let class = &description[staging.class];
        for template in [&staging.before, &staging.after, &staging.discard] {
            attempt(letter, template, &[Shape::Register(class.order[0], class.bits)]);
        }
    }
    attempt("inline_end", &assembler.inline_end, &[]);
    attempt("function_end", &assembler.function_end, name);
    attempt("table_entry", &description.branches.table_entry, &[Shape::Plain; 2]);
    attempt("plt_entry", &assembler.plt_entry, name);
    attempt("code_pointer", &assembler.code_pointer, name);
    attempt("constructor_entry", &assembler.constructor_entry, name);
    attempt("destructor_entry", &assembler.destructor_entry, name);
    options
}

/// Whether a guard holds with these features, in position-independent code or in other code.
fn may_hold(description: &Description, guard: &Option<Expr>, mode: &Mode) -> bool {
    let holds = |guard, pic| evaluate(guard, &description.functions, &[], &Mode { pic, ..*mode }) != Some(0);
    guard.as_ref().is_none_or(|guard| holds(guard, true) || holds(guard, false))
}

/// The fewest features with which a guard holds: none, one or else all.
fn least_mode(description: &Description, guard: &Option<Expr>) -> Mode {
    let with = |features: Range<usize>| {
        let mut mode = Mode { pic: true, ..Mode::default() };
        features.for_each(|index| mode.enable(description, FeatureId::new(index)));
        mode
    };
    let count = description.features.len();
    let mut few = [Mode::default()].into_iter().chain((0..count).map(|index| with(index..index + 1)));
    few.find(|mode| may_hold(description, guard, mode)).unwrap_or_else(|| with(0..count))
}

impl Checker<'_> {
    /// The extent is absent where a hook has a say, since no hook can be called here.
    fn inst(&self, id: InstId) -> Result<Option<Extent>, Diagnostic> {
        let (isa, facts) = (self.subject.isa, &self.subject.encodings.insts[id.index()]);
        let inst = &isa.description[id];
        let mut extent = Some(Extent::default());
        for positions in operands::shapes(isa, id) {
            let found = self.shape(id, &positions).map_err(|error| match facts.own {
                Some(own) => Diagnostic::error(
                    Code::NoEncoding,
                    format!("`{}` can get operands that fit no encoding", inst.name),
                )
                .at(self.subject.encodings.bits[own.index()], error.message)
                .help("store more bits, add an alternative, or narrow the operand's class or `Imm`"),
                None => unassembled(&format!("`{}`", inst.name), facts.asm, error),
            })?;
            extent = extent.zip(found).map(|(extent, found)| extent.widest(found));
            for (placement, positions) in
                self.placements.iter().filter_map(|it| Some((it, it.apply(&positions)?)))
            {
                let found = self.shape(id, &positions).map_err(|error| match facts.own {
                    Some(_) => Diagnostic::error(
                        Code::NoFixup,
                        format!("a rule puts a relocation in `{}`, and no fixup takes it", inst.name),
                    )
                    .at(self.subject.sources.span(&inst.origin), error.message)
                    .also(self.subject.sources.span(placement.rule), "this rule makes the relocation")
                    .help("list a `Fixup` with the relocation's `asm` in the instruction's `fixups`"),
                    None => unassembled(&format!("`{}`", inst.name), facts.asm, error),
                })?;
                extent = extent.zip(found).map(|(extent, found)| extent.widest(found));
            }
            self.check_reads_back(id, &positions)?;
        }
        Ok(extent)
    }

    /// An instruction with bits of its own must be the one that its text is read as.
    fn check_reads_back(&self, id: InstId, positions: &[Position]) -> Result<(), Diagnostic> {
        let Subject { isa, encodings, sources, .. } = self.subject;
        let facts = &encodings.insts[id.index()];
        let Some(own) = facts.own else { return Ok(()) };
        let plan =
            Plan::of_inst(isa, id, &Vec::from_iter(positions.iter().map(|it| it.shape))).unwrap_or_default();
        let Some(Statement::Instruction(line)) = plan.steps.last().map(|step| &step.statement) else {
            return Ok(());
        };
        let other = line.variant.instruction;
        if other == own {
            return Ok(());
        }
        let [own_name, other_name] = [own, other].map(|id| &isa.set[id].definition.name);
        Err(Diagnostic::error(Code::SameBits, format!("the text of `{own_name}` is read as `{other_name}`"))
            .at(facts.asm, "")
            .also(
                sources.span(&encodings.origins[other.index()]),
                "this comes first, and its spelling matches",
            )
            .help(format!("if they are one instruction, leave the `encoding` of `{own_name}` out")))
    }

    /// The fewest features with which an instruction can be selected, and the usual ones.
    fn modes(&self, inst: &Inst) -> Vec<u128> {
        let description = self.subject.isa.description;
        if self.relevant == 0 {
            return vec![self.options];
        }
        let least = least_mode(description, &inst.guard);
        let usual = Mode { features: least.features | Mode::new(description, true, true).features, ..least };
        let mut modes = Vec::from_iter(
            [least, usual]
                .into_iter()
                .filter(|it| may_hold(description, &inst.guard, it))
                .map(|it| it.features & self.relevant | self.options),
        );
        modes.dedup();
        modes
    }

    fn shape(&self, id: InstId, positions: &[Position]) -> Result<Option<Extent>, Error> {
        let isa = self.subject.isa;
        let inst = &isa.description[id];
        let plan = Plan::of_inst(isa, id, &Vec::from_iter(positions.iter().map(|it| it.shape)))?;
        let most = if self.subject.encodings.insts[id.index()].own.is_some() {
            usize::MAX
        } else {
            TEMPLATE_CONSTANTS
        };
        let candidates = operands::candidates(isa, positions, &self.constants, most);
        if candidates.iter().any(Vec::is_empty) {
            return Ok(None);
        }
        let is_constant = |&at: &usize| matches!(positions[at].param.kind, ParamKind::Imm(_));
        let constants = Vec::from_iter((0..positions.len()).filter(is_constant));
        let count = candidates.iter().map(Vec::len).max().unwrap_or(1);
        let may_be_equal =
            inst.params().all(|param| !param.early) && !isa.description.is_undelayed_twin(inst);
        let mut extent = Extent::default();
        for mode in self.modes(inst) {
            let run = |operands: &[Bound]| trial::run(&mut Encoder::new(isa, mode), &plan, operands);
            // Several constants may limit each other, as a field's position and size do, so each need only fit with some others.
            let fits_somehow = |operands: &[Bound], kept: usize| {
                (0..count).any(|nth| {
                    let mut operands = operands.to_vec();
                    for &other in constants.iter().filter(|&&at| at != kept) {
                        operands[other] = candidates[other][nth % candidates[other].len()];
                    }
                    run(&operands).is_ok()
                })
            };
            for (nth, are_equal) in
                (0..count).map(|nth| (nth, false)).chain(may_be_equal.then_some((0, true)))
            {
                let operands = operands::choose(inst, positions, &candidates, nth, are_equal);
                match run(&operands) {
                    Ok(found) => extent = extent.widest(found),
                    Err(_)
                        if constants.len() > 1
                            && constants.iter().all(|&kept| fits_somehow(&operands, kept)) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(Some(extent))
    }
}
