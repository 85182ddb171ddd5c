//! Type inference: gives each term of one rule or one meaning its operation and its types.
//!
//! This is no stage of its own. `describe` asks it about each `sem`, and `instantiate` about each instance of a rule.

mod attributes;
mod behaviour;
mod blocks;
mod built_in;
mod finish;
mod heads;
mod joint;
mod machine;
mod meaning;
mod relation;
mod rule;
mod solver;
mod terms;

use dag_core::attrs::{Access, Flags};
use dag_core::id::{ConditionId, RegId, VarId};
use dag_core::op::Op;
use dag_core::rule::VarKind;
use dag_core::ty::Ty;
use smallvec::SmallVec;

pub use self::attributes::attribute_names;
use self::behaviour::Doing;
pub use self::behaviour::behaviour;
pub use self::built_in::built_in_heads;
pub use self::joint::{Reason, block_pattern, is_link};
pub use self::meaning::{meaning, var_kind};
pub use self::rule::{TypedRule, rule};
use self::solver::{TypeSolver, TypeVar};
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Env, Evaluator, Variables};
use crate::failure::Outcome;
use crate::sources::Span;
use crate::syntax::ast::{self, Phase};

const INTEGER_LITERAL: &str = "an integer literal";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Pattern(Phase),
    Result(Phase),
    Meaning,
}

/// A term whose types haven't all been inferred. Its expressions are compiled once they have.
struct Draft<'a> {
    kind: DraftKind<'a>,
    /// Void for a node without results.
    ty: TypeVar,
    span: Span,
}

enum DraftKind<'a> {
    Var(VarId),
    Const(Constant<'a>),
    ConstBits(Constant<'a>),
    Node(Box<DraftNode<'a>>),
    Register(RegId),
    Condition(ConditionId),
    Field(VarId, u8),
    Holds(Box<[Draft<'a>; 2]>),
    Runtime(String, Vec<Draft<'a>>),
}

#[derive(Clone, Copy)]
enum Constant<'a> {
    Int(i128),
    Float(&'a str),
    Computed(&'a ast::Expr, Env),
}

struct DraftNode<'a> {
    op: Op,
    subject: Option<TypeVar>,
    results: SmallVec<[TypeVar; 2]>,
    taken: u8,
    operands: Vec<Draft<'a>>,
    flags: Flags,
    access: Access,
    one_use: bool,
    name: Option<VarId>,
}

struct DraftStep<'a> {
    names: SmallVec<[Option<VarId>; 2]>,
    term: Draft<'a>,
}

/// A term, or what a block yields.
enum TermOrBlock<'a> {
    Term(Draft<'a>),
    Block(Vec<Draft<'a>>, Span),
}

/// Types one rule instance or one meaning.
struct Typer<'t, 'a> {
    evaluator: &'t mut Evaluator<'a>,
    catalog: &'t Catalog,
    side: Side,
    solver: TypeSolver<'t>,
    variables: Variables<'a>,
    var_types: Vec<TypeVar>,
    steps: Vec<DraftStep<'a>>,
    /// The types that a graph would have to hold in registers.
    values: Vec<(TypeVar, Span)>,
    /// Each variable that the result reads.
    uses: Vec<(VarId, Span)>,
    /// Set while reading the operand for a `Symbol`, where `add` gives it an addend.
    in_symbol: bool,
    /// Set while reading a `does`.
    doing: Option<Doing<'a>>,
    depth: usize,
    size: usize,
}

impl<'t, 'a> Typer<'t, 'a> {
    fn new(evaluator: &'t mut Evaluator<'a>, catalog: &'t Catalog, side: Side) -> Self {
        Typer {
            evaluator,
            catalog,
            side,
            solver: TypeSolver::new(catalog),
            variables: Variables::default(),
            var_types: Vec::new(),
            steps: Vec::new(),
            values: Vec::new(),
            uses: Vec::new(),
            in_symbol: false,
            doing: None,
            depth: 0,
            size: 0,
        }
    }

    fn add_var(&mut self, name: &str, kind: VarKind, ty: TypeVar, span: Span) -> VarId {
        self.var_types.push(ty);
        self.variables.add(name, Ty::VOID, kind, span)
    }

    fn var(&self, var: VarId, span: Span) -> Draft<'a> {
        Draft { kind: DraftKind::Var(var), ty: self.var_types[var.index()], span }
    }

    fn kind_of(&self, draft: &Draft) -> Option<VarKind> {
        if let DraftKind::Var(var) = draft.kind { Some(self.variables.vars[var.index()].kind) } else { None }
    }

    fn typed(&mut self, kind: DraftKind<'a>, ty: Ty, span: Span) -> Draft<'a> {
        Draft { kind, ty: self.solver.known(ty, span), span }
    }

    fn node(&mut self, node: DraftNode<'a>, span: Span) -> Draft<'a> {
        let ty = node.results.first().copied().unwrap_or_else(|| self.solver.known(Ty::VOID, span));
        Draft { kind: DraftKind::Node(Box::new(node)), ty, span }
    }

    /// Where a state is expected, a node stands for its result of that state.
    fn expect(&mut self, draft: &mut Draft<'a>, expected: TypeVar) -> Outcome<()> {
        if let DraftKind::Node(node) = &mut draft.kind
            && let Some(state) = self.solver.get(expected).filter(|ty| ty.as_state().is_some())
            && let Some(position) =
                node.results.iter().position(|&result| self.solver.get(result) == Some(state))
        {
            (node.taken, draft.ty) = (position as u8, node.results[position]);
        }
        self.solver.unify(expected, draft.ty, draft.span)
    }

    fn expect_type(&mut self, draft: &mut Draft<'a>, ty: Ty, reason: Span) -> Outcome<()> {
        let expected = self.solver.known(ty, reason);
        self.expect(draft, expected)
    }

    fn in_pattern(&self) -> bool {
        matches!(self.side, Side::Pattern(_))
    }

    fn makes_instructions(&self) -> bool {
        matches!(self.side, Side::Result(Phase::Pat | Phase::Match))
    }

    /// Refuses `what` unless it is `allowed` on this side.
    fn allow(&self, allowed: bool, what: impl FnOnce() -> String, span: Span) -> Outcome<()> {
        if allowed {
            return Ok(());
        }
        let (place, note) = match self.side {
            Side::Pattern(_) => {
                ("a pattern", "a pattern is a tree of operations, nodes, variables and constants")
            }
            Side::Result(Phase::Pat | Phase::Match) => (
                "the result of a `pat` or `match`",
                "such a result is made of instructions; to rewrite operations into others, use `lower` or `combine`",
            ),
            Side::Result(_) => (
                "the result of a `combine` or `lower`",
                "such a result is made of operations and nodes; to select instructions, use `pat`",
            ),
            Side::Meaning => ("a `sem`", "a meaning is made of operations, nodes and states"),
        };
        Diagnostic::error(Code::NotAllowed, format!("{} can't be used in {place}", what()))
            .at(span, "")
            .note(note)
            .into()
    }
}

impl<'a> DraftNode<'a> {
    fn new(op: Op, results: SmallVec<[TypeVar; 2]>, operands: Vec<Draft<'a>>) -> DraftNode<'a> {
        let (flags, access) = Default::default();
        DraftNode {
            op,
            subject: None,
            results,
            taken: 0,
            operands,
            flags,
            access,
            one_use: false,
            name: None,
        }
    }
}

impl Draft<'_> {
    fn op(&self) -> Option<Op> {
        if let DraftKind::Node(node) = &self.kind { Some(node.op) } else { None }
    }

    fn results(&self) -> &[TypeVar] {
        if let DraftKind::Node(node) = &self.kind { &node.results } else { std::slice::from_ref(&self.ty) }
    }
}

fn wrong_operand(message: impl Into<String>, span: Span, label: &str) -> Diagnostic {
    Diagnostic::error(Code::OperandKind, message).at(span, label)
}
