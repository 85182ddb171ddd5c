//! The one form of rule that the checks and the table compiler share: fully typed, with classes, fragments and
//! type parameters gone.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::attrs::{Access, Flags};
use crate::expr::Expr;
use crate::id::{ConditionId, ImmId, OperandId, RegId, VarId};
use crate::op::Op;
use crate::ty::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Phase {
    Combine { early: bool, late: bool },
    Lower,
    Select,
    Match(OperandId),
}

/// Where an item was written. `id` finds its span, and the expansions that led there, while the sources are loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// Relative to the main file's folder, so that tables don't depend on where they were built.
    pub file: String,
    pub line: u32,
    pub id: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// Shared by the instances of a generic rule. One made from a `sem` has its record's name.
    pub name: String,
    /// The type arguments of this instance.
    pub instance: Vec<Ty>,
    pub origin: Origin,
    pub phase: Phase,
    pub from_prelude: bool,
    /// It was made from the `sem` of an instruction or a form.
    pub from_sem: bool,
    pub priority: i32,
    pub trusted: Option<String>,
    /// The pattern's variables and the result's.
    pub vars: Vec<Var>,
    pub pattern: Term,
    /// Includes the guards of the instructions that it makes.
    pub guard: Option<Expr>,
    pub result: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Var {
    pub name: String,
    pub ty: Ty,
    pub kind: VarKind,
}

/// What a variable matches in a pattern. Each but `Operand` is bound to a value of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum VarKind {
    /// Any value; also a name given by `@` or `let`.
    Value,
    /// A constant with equal lanes, accepted by the `Imm` if there is one. Expressions read one lane.
    Const(Option<ImmId>),
    /// Any constant. Expressions read all of its bits.
    ConstBits,
    Symbol,
    TlsSymbol,
    /// Whatever the operand's rules match. Its value is that of the term matched.
    Operand(OperandId),
    Label,
    /// In a meaning: an input that is a `Condition`.
    Condition,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Term {
    Var(VarId),
    /// Each lane is the expression, wrapped to the lane's width. For a float it gives the bits.
    Const(Ty, Expr),
    /// The whole value is the expression.
    ConstBits(Ty, Expr),
    Node(Box<Node>),
    /// A reserved register.
    Register(Ty, RegId),
    Condition(ConditionId),
    /// In a meaning: a field, by position, of a variable that is a state.
    Field(Ty, VarId, u8),
    /// In a meaning: whether a condition holds of a state, as 0 or 1.
    Holds(Ty, Box<[Term; 2]>),
    /// In a lowering: a call of a library routine.
    Runtime(Ty, String, Vec<Term>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub op: Op,
    /// The signature's `T`; void if it has none.
    pub subject: Ty,
    /// A machine node has one for each of `outs`, states included; a form has its operand's type.
    pub results: SmallVec<[Ty; 2]>,
    /// The result that this term stands for as an operand.
    pub taken: u8,
    /// A machine node has one for each of `ins`. A `Symbol` is given as a variable, or as an `add` of one and a constant.
    pub operands: Vec<Term>,
    pub flags: Flags,
    pub access: Access,
    /// In a pattern.
    pub one_use: bool,
    /// In a pattern: the name given by `@`.
    pub name: Option<VarId>,
}

/// Steps in order, then one term for each result. A lone term with no results or several is a step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub steps: Vec<Step>,
    pub results: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Names for the term's first results.
    pub names: SmallVec<[Option<VarId>; 2]>,
    pub term: Term,
}

/// The `sem` of a record. Its first variables are the record's inputs, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meaning {
    pub vars: Vec<Var>,
    pub body: Body,
}

impl Rule {
    /// The parts of its pattern, if that is a [joint](crate::joint) one.
    pub fn joint_parts(&self) -> Option<&[Term]> {
        match &self.pattern {
            Term::Node(node) if node.op == Op::Merge => Some(&node.operands),
            _ => None,
        }
    }
}

impl Term {
    /// The type of the value that it stands for.
    pub fn ty(&self, vars: &[Var]) -> Ty {
        match self {
            Term::Var(var) => vars[var.index()].ty,
            Term::Node(node) => node.results.get(usize::from(node.taken)).copied().unwrap_or(Ty::VOID),
            Term::Condition(_) => Ty::VOID,
            Term::Const(ty, _)
            | Term::ConstBits(ty, _)
            | Term::Register(ty, _)
            | Term::Field(ty, ..)
            | Term::Holds(ty, _)
            | Term::Runtime(ty, ..) => *ty,
        }
    }

    /// Whether it is a literal, a computed constant, or a variable that matches only constants.
    pub fn is_constant(&self, vars: &[Var]) -> bool {
        match self {
            Term::Var(var) => matches!(vars[var.index()].kind, VarKind::Const(_) | VarKind::ConstBits),
            _ => matches!(self, Term::Const(..) | Term::ConstBits(..)),
        }
    }

    pub fn operands(&self) -> &[Term] {
        match self {
            Term::Node(node) => &node.operands,
            Term::Holds(_, operands) => &operands[..],
            Term::Runtime(_, _, operands) => operands,
            _ => &[],
        }
    }

    /// Visits the operands, then the term.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        self.operands().iter().for_each(|operand| operand.walk(visit));
        visit(self);
    }
}

impl Body {
    /// Visits every term in the order of evaluation.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        self.steps.iter().map(|step| &step.term).chain(&self.results).for_each(|term| term.walk(visit));
    }
}

impl Meaning {
    /// Whether it has a node of `op`, other than as the field of a state.
    pub fn uses(&self, op: Op) -> bool {
        fn has(term: &Term, op: Op) -> bool {
            match term {
                Term::Node(node) if matches!(node.op, Op::State(_)) => false,
                Term::Node(node) if node.op == op => true,
                _ => term.operands().iter().any(|operand| has(operand, op)),
            }
        }
        self.body.steps.iter().map(|step| &step.term).chain(&self.body.results).any(|term| has(term, op))
    }
}
