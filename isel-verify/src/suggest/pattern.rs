//! The left side of a rule that is wanted: its meaning, its graph, its text and its name.

use dag_core::attrs::{Flags, SymbolFacts};
use dag_core::description::Description;
use dag_core::graph::Facts;
use dag_core::id::{BlockId, SymbolId, VReg};
use dag_core::meaning::{Domain, Lane, Operation, Value};
use dag_core::op::{Op, Second, Slot};
use dag_core::ty::Ty;
use dag_core::{Dag, Key};
use isel_dsl::refute::circuit::{Circuit, Shape, Wire};

use super::constants::{Family, literal};
use super::function::{Function, MOST_BITS};
use super::operators::BRANCH;

pub const VARIABLES: [&str; 4] = ["$x", "$y", "$z", "$w"];
/// The input that follows the variables, and is the constant or the symbol.
pub const SPECIAL: usize = VARIABLES.len();

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pattern {
    Variable(usize, Ty),
    /// `$c`, which is any member of the goal's family.
    Constant(Ty),
    Literal(i128, Ty),
    Symbol,
    Label,
    Node(Key, Vec<Pattern>),
}

impl Pattern {
    /// Every node of a key, if the search can handle those.
    pub fn of_key(description: &Description, key: Key) -> Option<Pattern> {
        if key.op == Op::Symbol {
            return Some(Pattern::Symbol);
        }
        let slots = key.op.signature()?.operands.iter().enumerate();
        let operands = slots.map(|(position, &slot)| match slot {
            Slot::Label => Pattern::Label,
            _ => Pattern::Variable(position, key.slot_type(slot, description.pointer, description.boolean)),
        });
        is_searchable(key).then(|| Pattern::Node(key, operands.collect()))
    }

    /// The pattern, and then each of its parts.
    pub fn parts(&self) -> Vec<&Pattern> {
        let operands = if let Pattern::Node(_, operands) = self { &operands[..] } else { &[] };
        std::iter::once(self).chain(operands.iter().flat_map(Pattern::parts)).collect()
    }

    pub fn keys(&self) -> Vec<Key> {
        self.parts()
            .into_iter()
            .filter_map(|it| if let Pattern::Node(key, _) = it { Some(*key) } else { None })
            .collect()
    }

    pub fn literals(&self) -> Vec<(i128, Ty)> {
        let parts = self.parts().into_iter();
        parts
            .filter_map(|part| if let Pattern::Literal(value, ty) = *part { Some((value, ty)) } else { None })
            .collect()
    }

    /// With `$c` in place of a literal.
    pub fn generalised(&self, value: i128, ty: Ty) -> Pattern {
        match self {
            Pattern::Node(key, operands) => {
                Pattern::Node(*key, operands.iter().map(|it| it.generalised(value, ty)).collect())
            }
            _ if *self == Pattern::Literal(value, ty) => Pattern::Constant(ty),
            _ => self.clone(),
        }
    }

    pub fn result_types(&self, description: &Description) -> Vec<Ty> {
        match *self {
            Pattern::Variable(_, ty) | Pattern::Constant(ty) | Pattern::Literal(_, ty) => vec![ty],
            Pattern::Symbol => vec![description.pointer],
            Pattern::Label | Pattern::Node(Key { op: Op::BrCond, .. }, _) => vec![BRANCH],
            Pattern::Node(key, _) => {
                let slots = key.op.signature().map_or(&[][..], |signature| signature.results);
                slots
                    .iter()
                    .map(|&slot| key.slot_type(slot, description.pointer, description.boolean))
                    .collect()
            }
        }
    }

    /// One for each result. Poison counts as undefined, since a rule may give anything for it.
    pub fn functions(&self, description: &Description) -> Option<Vec<Function>> {
        let circuit = &Circuit::default();
        let inputs = [(); SPECIAL + 1].map(|()| circuit.input(MOST_BITS, Shape::Integer));
        let mut undefined = circuit.truth(false);
        let results: Vec<_> =
            self.meaning(description, &inputs, &mut undefined)?.iter().map(Value::whole).collect();
        Some(
            results
                .iter()
                .map(|it| Function::new(circuit, &inputs, it.bits, undefined | it.poison))
                .collect(),
        )
    }

    fn meaning<'c>(
        &self,
        description: &Description,
        inputs: &[Wire<'c>],
        undefined: &mut Wire<'c>,
    ) -> Option<Vec<Value<&'c Circuit>>> {
        let results = self.result_types(description);
        let input =
            |position: usize| vec![Value::from_bits(results[0], inputs[position].resize(results[0].bits()))];
        Some(match self {
            Pattern::Variable(position, _) => input(*position),
            Pattern::Constant(_) | Pattern::Symbol => input(SPECIAL),
            Pattern::Literal(value, ty) => {
                vec![Value::from_bits(*ty, undefined.domain.bits(ty.bits(), *value as u128))]
            }
            Pattern::Label => return None,
            Pattern::Node(Key { op: Op::BrCond, .. }, operands) => {
                let test: Lane<_> = operands[0].meaning(description, inputs, undefined)?[0].whole();
                vec![Value::scalar(Ty::I1, test.map(|bits| !bits.is(0)))]
            }
            Pattern::Node(key, operands) => {
                let values =
                    operands.iter().map(|it| it.meaning(description, inputs, undefined)?.into_iter().next());
                let values: Vec<_> = values.collect::<Option<_>>()?;
                let operation =
                    Operation { op: key.op, subject: key.subject, results: &results, flags: Flags::empty() };
                let outcome = operation.apply(&values)?;
                *undefined = *undefined | outcome.undefined;
                outcome.results.into_vec()
            }
        })
    }

    /// Adds it to a graph, with this number for `$c`, and gives its results.
    pub fn build(&self, description: &Description, dag: &mut Dag, constant: i128) -> Vec<dag_core::Value> {
        vec![match self {
            Pattern::Variable(position, ty) => dag.input(*ty, VReg::new(*position), Facts::default()),
            Pattern::Constant(ty) => dag.int(*ty, constant),
            Pattern::Literal(value, ty) => dag.int(*ty, *value),
            Pattern::Symbol => dag.symbol(SymbolId(0), SymbolFacts::default()),
            Pattern::Label => dag.label(BlockId::new(0)),
            Pattern::Node(key, operands) => {
                let values: Vec<_> =
                    operands.iter().map(|it| it.build(description, dag, constant)[0]).collect();
                if key.op == Op::BrCond {
                    dag.effect(*key, &values);
                    return Vec::new();
                }
                return dag.make(*key, &values, Flags::empty())[..self.result_types(description).len()]
                    .to_vec();
            }
        }]
    }

    /// Types are stated where more than one could be meant. An inner node must have no other use, so that the rule
    /// never makes it be computed twice.
    pub fn text(&self, description: &Description, family: Option<&Family>, is_root: bool) -> String {
        let has_choice = description.legal.iter().filter(|(ty, _)| ty.is_int()).count() > 1;
        match (self, family.and_then(|family| family.imm)) {
            (Pattern::Variable(position, _), _) => VARIABLES[*position].to_owned(),
            (Pattern::Constant(_), Some(imm)) => format!("{}:$c", description[imm].name),
            (Pattern::Constant(ty), None) if is_root && has_choice => format!("{ty}:(const $c)"),
            (Pattern::Constant(_), None) => "(const $c)".to_owned(),
            (Pattern::Literal(value, _), _) => literal(*value),
            (Pattern::Symbol, _) => "(symbol $s)".to_owned(),
            (Pattern::Label, _) => "$to".to_owned(),
            (Pattern::Node(key, operands), _) => {
                let Some(signature) = key.op.signature() else { return String::new() };
                let subjects = description.legal.iter().filter(|&&(ty, _)| signature.subject.admits(ty));
                let is_stated = signature.second != Second::None || subjects.count() > 1;
                let subject = if is_stated { format!("<{}>", key.subject) } else { String::new() };
                let operands = operands.iter().zip(signature.operands).map(|(operand, slot)| {
                    let text = operand.text(description, family, false);
                    match (operand, slot) {
                        (Pattern::Variable(_, ty), Slot::U) => format!(" {ty}:{text}"),
                        _ => format!(" {text}"),
                    }
                });
                let attributes = if is_root { "" } else { "[one_use]" };
                format!("({}{subject}{attributes}{})", signature.name, operands.collect::<Vec<_>>().join(","))
            }
        }
    }

    /// Such as `branch_on_eq_zero`.
    pub fn name(&self, description: &Description, family: Option<&Family>) -> String {
        let family = family.map_or("any", |family| &family.name);
        let words = self.parts().into_iter().filter_map(|part| {
            Some(match part {
                Pattern::Variable(..) | Pattern::Label => return None,
                Pattern::Constant(_) if part == self => format!("{family}_constant"),
                Pattern::Constant(_) if family == "any" => "constant".to_owned(),
                Pattern::Constant(_) => family.to_owned(),
                Pattern::Literal(0, _) => "zero".to_owned(),
                Pattern::Literal(value, _) => literal(*value).replace('-', "minus_"),
                Pattern::Symbol => "symbol_address".to_owned(),
                Pattern::Node(key, operands) => match (key.op, operands.first()) {
                    (Op::BrCond, Some(Pattern::Variable(..))) => "branch_on_nonzero".to_owned(),
                    (Op::BrCond, _) => "branch_on".to_owned(),
                    (op, _) if part == self && key.second != Ty::VOID => {
                        format!("{}_{}", description.op_name(op), key.subject)
                    }
                    (op, _) => description.op_name(op).to_owned(),
                },
            })
        });
        let name = words.collect::<Vec<_>>().join("_");
        if name.contains('_') { name } else { format!("plain_{name}") }
    }
}

/// A conditional branch, or a function of scalars that fit the search's words.
pub fn is_searchable(key: Key) -> bool {
    let has_operands = key.op.signature().is_some_and(|signature| !signature.operands.is_empty());
    let fits = |ty: Ty| !ty.is_vector() && ty.bits() <= MOST_BITS;
    key.op == Op::BrCond
        || key.op.is_pure() && key.op != Op::Freeze && has_operands && fits(key.subject) && fits(key.second)
}
