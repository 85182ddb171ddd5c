//! Reads the `[attributes]` of a term.

use std::sync::LazyLock;

use dag_core::attrs::{Flags, Ordering};
use dag_core::op::{Op, Subject};

use super::heads::HeadUse;
use super::{Draft, DraftKind, DraftNode, TermOrBlock, Typer};
use crate::diagnostic::{Code, Diagnostic, either_quoted};
use crate::evaluate::ValueKind;
use crate::failure::Outcome;
use crate::syntax::ast;

#[derive(Clone, Copy)]
enum Attribute {
    Flag(Flags),
    Ordering(Ordering),
    OneUse,
    Unaligned,
    Space,
}

static ATTRIBUTES: LazyLock<Vec<(String, Attribute)>> = LazyLock::new(|| {
    let own =
        [("one_use", Attribute::OneUse), ("unaligned", Attribute::Unaligned), ("space", Attribute::Space)];
    let orderings = Ordering::ALL.into_iter().filter_map(|it| Some((it.name()?, Attribute::Ordering(it))));
    let flags = Flags::all().names().zip(Flags::all().iter().map(Attribute::Flag));
    own.into_iter()
        .chain(orderings)
        .map(|(name, attribute)| (name.to_owned(), attribute))
        .chain(flags)
        .collect()
});

pub fn attribute_names() -> impl Iterator<Item = &'static str> {
    ATTRIBUTES.iter().map(|(name, _)| &**name)
}

pub fn accesses_memory(op: Op) -> bool {
    op.sees_effects() && op.signature().is_some_and(|signature| signature.subject != Subject::None)
}

impl Attribute {
    fn suits(self, op: Op, in_pattern: bool) -> bool {
        use Op::*;
        let signature = op.signature();
        match self {
            Attribute::OneUse => in_pattern,
            Attribute::Unaligned => accesses_memory(op),
            Attribute::Space => op == Prefetch || accesses_memory(op),
            Attribute::Ordering(_) => op == Fence || signature.is_some_and(|s| s.name.starts_with("atomic_")),
            Attribute::Flag(Flags::NSW) => matches!(op, Add | Sub | Mul | Shl | Trunc | Abs),
            Attribute::Flag(Flags::NUW) => matches!(op, Add | Sub | Mul | Shl | Trunc),
            Attribute::Flag(Flags::EXACT) => matches!(op, SDiv | UDiv | Srl | Sra),
            Attribute::Flag(Flags::DISJOINT) => op == Or,
            Attribute::Flag(Flags::NNEG) => matches!(op, Zext | UiToFp),
            Attribute::Flag(Flags::NONZERO) => matches!(op, Ctlz | Cttz),
            Attribute::Flag(_) => op == Select || signature.is_some_and(|s| s.subject == Subject::Float),
        }
    }
}

impl<'a> Typer<'_, 'a> {
    pub(super) fn apply_attributes(
        &mut self,
        made: &mut TermOrBlock<'a>,
        used: HeadUse<'_, 'a>,
    ) -> Outcome<()> {
        for attribute in &used.syntax.attributes {
            let TermOrBlock::Term(Draft { kind: DraftKind::Node(node), .. }) = made else {
                let span = self.evaluator.place(attribute.name.span, used.env.scope);
                return Diagnostic::error(Code::Attribute, format!("`{}` takes no attributes", used.name))
                    .at(span, "")
                    .into();
            };
            self.apply_attribute(attribute, node, used)?;
        }
        Ok(())
    }

    fn apply_attribute(
        &mut self,
        written: &'a ast::Attribute,
        node: &mut DraftNode,
        used: HeadUse<'_, 'a>,
    ) -> Outcome<()> {
        let span = self.evaluator.place(written.name.span, used.env.scope);
        let name = match self.evaluator.evaluate_name(&written.name, used.env.scope)?.kind {
            ValueKind::Name(name, _) => name,
            _ => written.name.text.as_str().into(),
        };
        let error = |message: String| Diagnostic::error(Code::Attribute, message).at(span, "");
        let (op, in_pattern) = (node.op, self.in_pattern());
        let suitable =
            || ATTRIBUTES.iter().filter(|entry| entry.1.suits(op, in_pattern)).map(|entry| entry.0.as_str());
        let Some(&(_, attribute)) =
            ATTRIBUTES.iter().find(|entry| *entry.0 == *name && entry.1.suits(op, in_pattern))
        else {
            let error = error(format!("`{}` can't have the attribute `{name}` here", used.name));
            let error = match suitable().next() {
                Some(_) => error.help(format!("it can have {}", either_quoted(suitable()))),
                None => error.help("remove it"),
            };
            return error.did_you_mean(&name, suitable()).into();
        };
        match (attribute, &written.argument) {
            (Attribute::Space, Some(space)) => {
                node.access.space = self.evaluator.evaluate(space, used.env.scope)?.number()?
            }
            (Attribute::Space, None) => {
                return error("`space` takes a number, as in `space(1)`".to_owned()).into();
            }
            (_, Some(_)) => return error(format!("`{name}` takes no argument")).into(),
            (Attribute::Ordering(_), _) if node.access.ordering != Ordering::Relaxed => {
                return error("an access has only one ordering".to_owned()).into();
            }
            (Attribute::Ordering(ordering), _) => node.access.ordering = ordering,
            (Attribute::Flag(flag), _) => node.flags |= flag,
            (Attribute::OneUse, _) => node.one_use = true,
            (Attribute::Unaligned, _) => node.access.unaligned = true,
        }
        Ok(())
    }
}
