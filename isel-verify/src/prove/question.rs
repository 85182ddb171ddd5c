//! A question for the solver, and the script that asks it.

use std::fmt::Write;

use super::smt::{Formula, number};
use isel_dsl::refute::circuit::{Gate, GateId};

/// What z3 makes of floats by default is several times slower than turning them into bits at once.
const FLOAT_TACTIC: &str = "(then simplify propagate-values fpa2bv simplify ackermannize_bv bit-blast sat)";
/// This tactic starts quickly, which matters when it is run once for each of many cases.
const PLAIN_TACTIC: &str = "(then simplify ackermannize_bv bit-blast sat)";

/// Asks whether any inputs set one bit of a circuit.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub gates: &'a [Gate],
    pub goal: GateId,
    pub inputs: Inputs<'a>,
    /// Treats products, quotients and arithmetic on floats as uninterpreted functions. An answer of "no" still holds.
    pub is_abstract: bool,
}

/// Which inputs a question is about. The goal must depend on those that are named.
#[derive(Clone, Copy)]
pub enum Inputs<'a> {
    Any,
    Outside(&'a InputValues),
    /// Every combination of these, written out so that the solver can fold them.
    Among(&'a [InputValues]),
}

/// Some values of one input.
pub struct InputValues {
    pub input: GateId,
    pub values: Vec<u128>,
}

pub struct Script {
    pub text: String,
    /// How many verdicts it asks for. The answer is "yes" if one of them is.
    pub checks: usize,
    /// The gates whose values follow a verdict of `sat`, in order.
    pub unknowns: Vec<GateId>,
    /// It says all that the circuit does, so those values must set the goal.
    pub is_exact: bool,
}

impl<'a> Question<'a> {
    pub fn new(gates: &'a [Gate], goal: GateId) -> Self {
        Question { gates, goal, inputs: Inputs::Any, is_abstract: false }
    }

    pub fn script(&self) -> Script {
        let Formula { term, functions, unknowns, has_floats, .. } =
            Formula::new(self.gates, self.goal, self.is_abstract);
        let width = |id: GateId| self.gates[id as usize].width;
        let name = |id| format!("x{}", unknowns.partition_point(|&earlier| earlier < id));
        let is = |id, value| format!("(= {} {})", name(id), number(value, width(id)));
        let typed = |id| format!("{} (_ BitVec {})", name(id), width(id));

        let (preamble, tactic) = match (has_floats, self.inputs) {
            // No meaning uses a result that the standard leaves open, so z3 may fix those as it likes.
            (true, _) => ("(set-option :rewriter.hi_fp_unspecified true)\n", FLOAT_TACTIC),
            (false, Inputs::Any) if functions.is_empty() => ("", "qfbv"),
            _ => ("", PLAIN_TACTIC),
        };
        let is_exact = functions.is_empty();
        let mut text = preamble.to_owned() + &String::from_iter(functions);
        text.extend(unknowns.iter().map(|&id| format!("(declare-const {})\n", typed(id))));

        let assertions = match self.inputs {
            Inputs::Any | Inputs::Among([]) => vec![term],
            Inputs::Outside(InputValues { input, values }) => {
                let listed: String = values.iter().map(|&value| is(*input, value)).collect();
                vec![format!("(and (not (or {listed})) {term})")]
            }
            Inputs::Among(all @ [first, rest @ ..]) => {
                let parameters: String = all.iter().map(|some| format!("({})", typed(some.input))).collect();
                let _ = writeln!(text, "(define-fun goal ({parameters}) Bool\n{term})");
                let case = |values: Vec<u128>| {
                    let pairs = || all.iter().map(|some| some.input).zip(values.iter().copied());
                    let fixed: String = pairs().map(|(id, value)| is(id, value)).collect();
                    let arguments: String = pairs().map(|(id, value)| number(value, width(id))).collect();
                    format!("(and {fixed} (goal {arguments}))")
                };
                // One check of all the cases takes far longer than one for each value of the first input.
                let check = |&value| String::from_iter(combinations(value, rest).into_iter().map(case));
                first.values.iter().map(|value| format!("(or {})", check(value))).collect()
            }
        };
        let model: String =
            unknowns.iter().map(|&id| format!("(eval {} :completion true)\n", name(id))).collect();
        let checks =
            assertions.iter().map(|term| format!("(assert\n{term})\n(check-sat-using {tactic})\n{model}"));
        match assertions.len() {
            1 => text.extend(checks),
            _ => text.extend(checks.map(|check| format!("(push)\n{check}(pop)\n"))),
        }
        Script { text, checks: assertions.len(), unknowns, is_exact }
    }
}

/// Each list that starts with `first` and goes on with one value of each of `rest`.
fn combinations(first: u128, rest: &[InputValues]) -> Vec<Vec<u128>> {
    rest.iter().fold(vec![vec![first]], |lists, next| {
        let longer = |list: &Vec<u128>| {
            next.values.iter().map(|&value| [&list[..], &[value]].concat()).collect::<Vec<_>>()
        };
        lists.iter().flat_map(longer).collect()
    })
}
