//! Checks the encodings against each other and against the templates, and works out the sizes and the recipes of instructions.

mod alternatives;
mod ambiguity;
mod composition;
mod operands;
mod recipes;
mod refinement;
mod templates;
mod trial;

use assembly::plan::Plan;
use assembly::{Encoder, Isa};
use dag_core::description::Description;
use dag_core::rule::Rule;

use crate::diagnostic::{Code, Diagnostic};
use crate::program::Encodings;
use crate::sources::Sources;

/// What the checks look at.
struct Subject<'s> {
    isa: &'s Isa<'s>,
    encodings: &'s Encodings,
    rules: &'s [Rule],
    sources: &'s Sources,
}

/// Gives the instructions the sizes and the ranges that they don't state, and notes in `encodings` what is wrong.
pub fn analyse(description: &mut Description, encodings: &mut Encodings, rules: &[Rule], sources: &Sources) {
    let isa = Isa::new(description, &encodings.set, &[]);
    let subject = Subject { isa: &isa, encodings, rules, sources };
    let mut diagnostics = alternatives::check(&subject);
    // The other checks would only repeat those errors.
    if diagnostics.iter().any(Diagnostic::is_error) {
        encodings.diagnostics = diagnostics;
        return;
    }
    diagnostics.extend(ambiguity::check(&subject));
    diagnostics.extend(startup(&subject));
    diagnostics.extend(refinement::check(&subject));
    let extents = templates::check(&subject, &mut diagnostics);
    let claims = composition::claims(&subject, &mut diagnostics);
    let recipes = (!diagnostics.iter().any(Diagnostic::is_error)).then(|| recipes::write(&subject));
    for ((inst, facts), extent) in description.insts.iter_mut().zip(&encodings.insts).zip(extents) {
        let Some(extent) = extent else { continue };
        let name = &inst.name;
        match facts.states_size {
            None => inst.size = extent.size,
            Some(span) if inst.size < extent.size => diagnostics.push(
                Diagnostic::error(Code::Extent, format!("`{name}` can take {} bytes", extent.size))
                    .at(span, format!("this says {}", inst.size))
                    .help("leave `size` out, and it follows from the encodings"),
            ),
            Some(_) => {}
        }
        match (facts.states_range.zip(inst.range), extent.reach) {
            (None, reach) if inst.control.may_leave_block() => {
                inst.range = reach.map(|it| it.saturating_sub(extent.size.into()))
            }
            (Some((span, stated)), Some(reach)) if stated > reach => diagnostics.push(
                Diagnostic::error(Code::Extent, format!("`{name}` reaches only {reach} bytes"))
                    .at(span, format!("this says {stated}"))
                    .help("leave `range` out, and it follows from the encodings"),
            ),
            _ => {}
        }
    }
    encodings.set.recipes = recipes.unwrap_or_default();
    (encodings.diagnostics, encodings.claims) = (diagnostics, claims);
}

/// The routines of `Startup` must assemble.
fn startup(Subject { isa, encodings, .. }: &Subject) -> Vec<Diagnostic> {
    let routines = encodings.hardware.startup.iter().flat_map(|startup| &startup.routines);
    let mode = isa.mode(dag_core::Mode::new(isa.description, false, true).features);
    let fault = |((_, text), &span): (&(String, String), _)| {
        let error = Plan::of_text(isa, text)
            .and_then(|it| trial::run(&mut Encoder::new(isa, mode), &it, &[]))
            .err()?;
        let located = Diagnostic::error(Code::Lines, "these lines don't assemble").at(span, error.message);
        Some(error.help.into_iter().fold(located, Diagnostic::help))
    };
    routines.zip(&encodings.routines).filter_map(fault).collect()
}
