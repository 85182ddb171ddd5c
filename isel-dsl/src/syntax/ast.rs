//! A file as it was written.

use dag_core::expr::Builtin;

use crate::sources::Span;

/// A name or a string, which may hold `{x}`. A variable's name comes without its `$`.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub interpolates: bool,
    pub span: Span,
}

#[derive(Debug)]
pub enum Item {
    Language(Name),
    Include(Name),
    Target(Target),
    Record(Name, Record),
    Class(Class),
    Multiclass(Multiclass),
    /// `defm`.
    Instance(Name, Vec<Base>),
    Foreach(Foreach),
    /// Each condition with its items; `else` has none.
    Choice(Vec<(Option<Expr>, Vec<Item>)>),
    Let(Binding),
    Fragment(Fragment),
    Function(Function),
    Hook(Hook),
    Rule(Box<Rule>),
    Disable(Name),
    Unsupported(Vec<Base>, Name),
}

#[derive(Debug)]
pub struct Target {
    pub name: Name,
    pub base: Option<Name>,
    pub body: Body,
}

#[derive(Debug)]
pub struct Record {
    pub bases: Vec<Base>,
    pub body: Body,
}

#[derive(Debug)]
pub struct Base {
    pub name: Name,
    pub arguments: Vec<Value>,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Body {
    pub fields: Vec<Field>,
    pub bindings: Vec<Binding>,
    pub guards: Vec<Expr>,
}

#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub content: Content,
}

#[derive(Debug)]
pub enum Content {
    Value(Value),
    Function(Vec<Name>, Expr),
}

#[derive(Debug)]
pub struct Binding {
    pub name: Name,
    pub value: Value,
}

#[derive(Debug)]
pub struct Class {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub record: Record,
}

#[derive(Debug)]
pub struct Multiclass {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub struct Parameter {
    pub kind: Name,
    pub name: Name,
    pub default: Option<Value>,
}

#[derive(Debug)]
pub struct Foreach {
    pub names: Vec<Name>,
    /// The names were written in brackets.
    pub unpacks: bool,
    pub list: Value,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub struct Fragment {
    pub name: Name,
    pub holes: Vec<Name>,
    pub term: Term,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Hook {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub result: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Combine,
    Lower,
    Pat,
    Match,
}

#[derive(Debug)]
pub struct Rule {
    pub phase: Phase,
    pub name: Name,
    pub generics: Vec<Binding>,
    pub options: Vec<Attribute>,
    pub pattern: Term,
    pub result: Term,
    pub guard: Option<Expr>,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: Name,
    pub argument: Option<Value>,
}

#[derive(Debug)]
pub struct Value {
    pub kind: ValueKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ValueKind {
    /// Also a number, a string or a name.
    Term(Term),
    List(Vec<Value>),
    Range(Box<[Term; 2]>),
    Splice(Box<Value>),
    Operands(Vec<Operand>),
    Record(Record),
}

#[derive(Debug)]
pub struct Operand {
    pub early: bool,
    pub kind: Name,
    pub name: Name,
    pub tied: Option<Name>,
    pub fixed: Option<Name>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Term {
    pub kind: TermKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TermKind {
    Variable(Name),
    Field(Name, Name),
    Int(i128),
    Float(String),
    String(Name),
    Name(Name),
    Computed(Expr),
    /// `KIND:TERM`.
    Stated(Name, Box<Term>),
    /// `$n @ TERM`.
    Named(Name, Box<Term>),
    /// `field = TERM`, as an operand.
    Assigned(Name, Box<Term>),
    Node(Box<Node>),
    Block(Vec<Step>, Vec<Term>),
}

#[derive(Debug)]
pub struct Node {
    pub head: Name,
    pub subject: Option<Name>,
    pub attributes: Vec<Attribute>,
    pub operands: Vec<Term>,
}

#[derive(Debug)]
pub struct Step {
    pub names: Vec<Option<Name>>,
    pub term: Term,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    pub depth: usize,
}

#[derive(Debug)]
pub enum ExprKind {
    Int(i128),
    String(Name),
    Name(Name),
    Variable(Name),
    Operator(Builtin, Vec<Expr>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Let(Name, Box<[Expr; 2]>),
    Call(Name, Vec<Expr>),
    /// `any` or `all`, the variable, and its bounds and the body.
    Quantified(Name, Name, Box<[Expr; 3]>),
}

impl ExprKind {
    pub fn operands(&self) -> &[Expr] {
        match self {
            ExprKind::Int(_) | ExprKind::String(_) | ExprKind::Name(_) | ExprKind::Variable(_) => &[],
            ExprKind::Operator(_, operands) | ExprKind::Call(_, operands) => operands,
            ExprKind::And(operands) | ExprKind::Or(operands) | ExprKind::Let(_, operands) => &operands[..],
            ExprKind::If(operands) | ExprKind::Quantified(_, _, operands) => &operands[..],
        }
    }
}
