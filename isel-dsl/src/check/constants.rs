//! Integer constants that can't be built. The tables are run on constants of many shapes.

use dag_core::attrs::SymbolFacts;
use dag_core::id::{RuleId, SymbolId, VReg};
use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask, sign_extend};
use dag_core::{Dag, Host, Mode, NodeId, Phases, Progress, Scratch, Target, Value};

use crate::{Code, Diagnostic, Program};

/// Remembers the last rule that took a constant, and whether one was left to the pool.
#[derive(Default)]
struct Observer {
    last: Option<(RuleId, NodeId)>,
    pooled: bool,
    /// The rule that wanted, in a register, the very constant that it was to build.
    circular: Option<RuleId>,
}

impl Host for Observer {
    fn constant_pool(&mut self, dag: &mut Dag, ty: Ty, bits: u128) -> Value {
        let is_same = |&(_, node): &(RuleId, NodeId)| {
            dag.as_constant(node.value()) == Some(bits) && dag.ty(node.value()) == ty
        };
        self.circular = self.circular.or(self.last.filter(is_same).map(|(rule, _)| rule));
        self.pooled = true;
        dag.symbol(SymbolId(0), SymbolFacts { local: true, private: true, ..SymbolFacts::default() })
    }

    fn runtime_call(&mut self, _: &mut Dag, _: &str, _: &[Value], _: Ty) -> Option<Value> {
        None
    }

    fn observe(&mut self, dag: &Dag, progress: Progress) {
        let Progress::Fired { rule, node } = progress else { return };
        if dag[node].op() == Op::Const {
            self.last = Some((rule, node));
        }
    }
}

fn samples(width: u32) -> impl Iterator<Item = u128> {
    let powers = (0..width).filter(|bit| bit % 4 == 0 || bit % 8 == 7).map(|bit| 1u128 << bit);
    let edges = powers.flat_map(|power| [power - 1, power, power.wrapping_neg(), !power]);
    edges.chain([0x0123_4567_89ab_cdef_1357_9bdf_2468_ace1, 0xfedc_ba98_7654_3210_8765_4321_9234_5678])
}

/// Runs the finished tables on sample constants, and reports a type for which one can't be built.
pub fn check(program: &Program, target: &Target) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let description = &program.description;
    let (mut dag, mut scratch) = (Dag::new(description.pointer, description.boolean), Scratch::default());
    let mode = Mode::new(description, true, true);
    for ty in description.legal.iter().map(|&(ty, _)| ty).filter(|ty| ty.is_int() && !ty.is_vector()) {
        diagnostics.extend(samples(ty.bits()).find_map(|bits| {
            dag.clear();
            let (constant, mut host) = (dag.constant(ty, bits), Observer::default());
            dag.output(VReg(0), constant);
            let outcome =
                Phases { dag: &mut dag, target, mode, host: &mut host, scratch: &mut scratch }.select();
            let endless = outcome
                .is_err_and(|error| error.endless)
                .then_some(host.last)
                .flatten()
                .map(|(rule, _)| rule);
            match host.circular.or(endless) {
                Some(rule) => Some(endless_rule(program, &target.tables.rules[rule.index()].name, ty, bits)),
                // Hooks are not bound yet, so a rule that calls one may still take it.
                None => (host.pooled && description.hooks.is_empty()).then(|| missing(program, ty, bits)),
            }
        }));
    }
    diagnostics
}

fn written(ty: Ty, bits: u128) -> String {
    match sign_extend(bits, ty.bits()) {
        small @ -999..=999 => small.to_string(),
        _ => format!("{:#x}", bits & low_mask(ty.bits())),
    }
}

fn endless_rule(program: &Program, name: &str, ty: Ty, bits: u128) -> Diagnostic {
    let origin =
        program.rules.iter().find(|rule| rule.name == name).map_or(&program.origin, |rule| &rule.origin);
    Diagnostic::error(
        Code::EndlessConstant,
        format!("building the `{ty}` constant {} never ends", written(ty, bits)),
    )
    .at(
        program.sources.spans(origin).result,
        format!("`{name}` needs a constant in a register, which leads back here"),
    )
    .help("build it from immediates, or from a constant that a simpler rule takes")
}

fn missing(program: &Program, ty: Ty, bits: u128) -> Diagnostic {
    let message =
        format!("`{}` has no rule for the `{ty}` constant {}", program.description.name, written(ty, bits));
    Diagnostic::error(Code::MissingRule, message)
        .at(program.sources.span(&program.origin), "programs may need any constant in a register")
        .help(format!("add `pat any_constant: {ty}:(const $c) => (INSTRUCTION ...);`"))
}
