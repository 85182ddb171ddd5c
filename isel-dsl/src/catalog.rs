//! The records that terms refer to, as far as they have been described.

use dag_core::description::*;
use dag_core::id::{ClassId, StateId};
use dag_core::op::Op;
use dag_core::ty::Ty;

use crate::failure::{Failure, Outcome};

/// The records of one class, with a gap for each that has an error.
#[derive(Clone)]
pub struct Table<T>(pub Vec<Option<T>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table(Vec::new())
    }
}

impl<T> Table<T> {
    pub fn get(&self, index: usize) -> Outcome<&T> {
        match self.0.get(index) {
            Some(Some(item)) => Ok(item),
            _ => Err(Failure::Reported),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.0.iter().enumerate().filter_map(|(index, item)| Some((index, item.as_ref()?)))
    }

    pub fn complete(self) -> Outcome<Vec<T>> {
        self.0.into_iter().collect::<Option<_>>().ok_or(Failure::Reported)
    }
}

/// The operands and results of a `Node`, which meanings need before its own is known.
pub struct NodeSignature {
    pub results: Vec<Ty>,
    pub ins: Vec<Param>,
    /// These two are settled once the meanings of all nodes are known.
    pub effect: Effect,
    pub reads_memory: bool,
}

pub struct Catalog {
    pub pointer: Ty,
    pub boolean: Ty,
    pub legal: Vec<(Ty, ClassId)>,
    pub registers: Vec<Register>,
    pub classes: Vec<RegClass>,
    pub banks: Vec<ClassId>,
    pub states: Table<State>,
    pub condition_states: Table<StateId>,
    pub entry_values: Table<EntryValue>,
    pub imms: Table<Imm>,
    pub operands: Table<Operand>,
    pub nodes: Table<NodeSignature>,
    pub relocations: Table<Relocation>,
    pub forms: Table<Form>,
    pub insts: Table<Inst>,
}

impl Catalog {
    pub fn is_paired(&self, ty: Ty) -> bool {
        self.legal.iter().any(|&(legal, class)| legal == ty && self.classes[class.index()].holds_pairs)
    }

    pub fn bank_of(&self, ty: Ty) -> Option<u8> {
        self.legal.iter().find(|(legal, _)| *legal == ty).map(|(_, class)| self.classes[class.index()].bank)
    }

    pub fn is_legal(&self, ty: Ty) -> bool {
        self.bank_of(ty).is_some()
    }

    pub fn effect_of(&self, op: Op) -> Effect {
        match op {
            Op::Custom(id) => self.nodes.get(id.index()).map_or(Effect::No, |node| node.effect),
            _ if op.is_effect() => Effect::Yes,
            _ => Effect::No,
        }
    }

    pub fn reads_memory(&self, op: Op) -> bool {
        match (op, op.signature()) {
            (Op::Custom(id), _) => self.nodes.get(id.index()).is_ok_and(|node| node.reads_memory),
            (_, signature) => op.sees_effects() && signature.is_some_and(|it| !it.results.is_empty()),
        }
    }

    /// How a message refers to a type.
    pub fn type_name(&self, ty: Ty) -> String {
        match ty.as_state().and_then(|state| self.states.get(state.index()).ok()) {
            Some(state) => format!("the state `{}`", state.name),
            None if ty == Ty::VOID => "a label or a condition".to_owned(),
            None => format!("`{ty}`"),
        }
    }
}
