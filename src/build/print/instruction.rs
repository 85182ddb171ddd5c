//! The instructions that the builder makes.

use std::fmt::{self, Debug, Formatter};
use std::iter;

use llvm_reader::{BlockId, Body, Call, Flags, Inst, Op, Type};
use rustc_hash::FxHashMap;

use super::{Printer, ellipsis, extension, label, list};

/// How many edges lead from one block to another.
pub type Edges = FxHashMap<(BlockId, BlockId), usize>;

pub fn count_edges(body: &Body) -> Edges {
    let mut edges = Edges::default();
    for (index, block) in body.blocks.iter().enumerate() {
        let mut count = |target| *edges.entry((BlockId::new(index), target)).or_default() += 1;
        match body[block.insts].last().map(|inst| inst.op) {
            Some(Op::Br(target)) => count(target),
            Some(Op::CondBr { if_true, if_false, .. }) => [if_true, if_false].into_iter().for_each(count),
            Some(Op::Switch { default, cases, .. }) => {
                body[cases].iter().map(|case| case.target).chain([default]).for_each(count)
            }
            _ => {}
        }
    }
    edges
}

/// The variants of the reader's operations and predicates are named as the IR names them.
fn keyword(variant: impl Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

impl Printer<'_> {
    pub(super) fn instruction(
        self,
        f: &mut Formatter,
        body: &Body,
        inst: &Inst,
        edges: &Edges,
    ) -> fmt::Result {
        if let Some(result) = inst.result {
            write!(f, "%v{} = ", result.index())?;
        }
        let (typed, value, ty) = (|it| self.typed(it), |it| self.value(it), self.ty(inst.ty));
        let volatile = if inst.flags.contains(Flags::VOLATILE) { "volatile " } else { "" };
        match inst.op {
            Op::Binary(op, a, b) => write!(f, "{} {}, {}", keyword(op), typed(a), value(b)),
            Op::FNeg(a) => write!(f, "fneg {}", typed(a)),
            Op::Cast(op, a) => write!(f, "{} {} to {ty}", keyword(op), typed(a)),
            Op::ICmp(predicate, a, b) => write!(f, "icmp {} {}, {}", keyword(predicate), typed(a), value(b)),
            Op::FCmp(predicate, a, b) => write!(f, "fcmp {} {}, {}", keyword(predicate), typed(a), value(b)),
            Op::Select { condition, if_true, if_false } => {
                write!(f, "select {}, {}, {}", typed(condition), typed(if_true), typed(if_false))
            }
            Op::Phi(incoming) => {
                // LLVM wants an entry for each edge, even where several come from one block.
                let block = body[inst.result.ok_or(fmt::Error)?].block;
                let by_edge =
                    body[incoming].iter().flat_map(|it| iter::repeat_n(it, edges[&(it.block, block)]));
                let entries =
                    list(by_edge, |f, it| write!(f, "[ {}, {} ]", value(it.value), label(it.block)));
                write!(f, "phi {ty} {entries}")
            }
            Op::Gep { base, offset, terms } => match body[terms] {
                [term] => {
                    write!(f, "getelementptr [{} x i8], {}, {}", term.scale, typed(base), typed(term.index))
                }
                _ => write!(f, "getelementptr i8, {}, i64 {offset}", typed(base)),
            },
            Op::Alloca { element, align, .. } => {
                write!(f, "alloca {}, align {}", self.ty(element), align.bytes())
            }
            Op::Load { address, access } => {
                write!(f, "load {volatile}{ty}, {}, align {}", typed(address), access.align.bytes())
            }
            Op::Store { value, address, access } => {
                write!(
                    f,
                    "store {volatile}{}, {}, align {}",
                    typed(value),
                    typed(address),
                    access.align.bytes()
                )
            }
            Op::ExtractValue { aggregate, indices } => {
                write!(f, "extractvalue {}, {}", typed(aggregate), body[indices][0])
            }
            Op::Call(call) => self.call(f, body, &body[call], inst.ty),
            Op::Ret(Some(result)) => write!(f, "ret {}", typed(result)),
            Op::Ret(None) => f.write_str("ret void"),
            Op::Br(target) => write!(f, "br label {}", label(target)),
            Op::CondBr { condition, if_true, if_false } => {
                write!(f, "br {}, label {}, label {}", typed(condition), label(if_true), label(if_false))
            }
            Op::Switch { value, default, cases } => {
                writeln!(f, "switch {}, label {} [", typed(value), label(default))?;
                for case in &body[cases] {
                    writeln!(f, "    {}, label {}", typed(case.value), label(case.target))?;
                }
                f.write_str("  ]")
            }
            Op::Unreachable => f.write_str("unreachable"),
            other => unreachable!("the builder makes no {other:?}"),
        }
    }

    fn call(self, f: &mut Formatter, body: &Body, call: &Call, result: Type) -> fmt::Result {
        write!(f, "call {}{} ", extension(call.return_attributes), self.ty(result))?;
        let arguments = &body[call.arguments];
        if call.variadic {
            let named = &arguments[..call.fixed_arguments as usize];
            let types = list(named.iter(), |f, it| self.write_type(f, it.value.ty));
            write!(f, "({types}{}) ", ellipsis(true, named.len()))?;
        }
        let arguments = list(arguments.iter(), |f, it| {
            write!(f, "{} {}{}", self.ty(it.value.ty), extension(it.attributes), self.value(it.value))
        });
        write!(f, "{}({arguments})", self.value(call.callee))
    }
}
