//! Builds terms.

use super::Rule as G;
use super::ast::{Node, Step, Term, TermKind};
use super::token::{self, Builder, Built, Pair, Parts, misplaced};

/// The most prefixes that a term may have. `$n @ i32:simm16:$c` has three.
const MOST_PREFIXES: usize = 4;

impl Builder {
    pub fn term(&self, pair: Pair) -> Built<Term> {
        let rule = pair.as_rule();
        if rule == G::term {
            return self.prefixed(&mut Parts::of(pair), MOST_PREFIXES);
        }
        let span = self.span(&pair);
        let text = pair.as_str();
        let kind = match rule {
            G::variable => match text[1..].split_once('.') {
                Some((state, field)) => TermKind::Field(token::name(state, span), token::name(field, span)),
                None => TermKind::Variable(token::name(&text[1..], span)),
            },
            G::number if text.contains('.') => TermKind::Float(text.replace('_', "")),
            G::number => TermKind::Int(self.integer(&pair)?),
            G::name => TermKind::Name(self.name(pair)),
            G::string => TermKind::String(self.string(pair)?),
            G::computed => TermKind::Computed(self.factor(&mut Parts::of(pair))?),
            G::node => TermKind::Node(Box::new(self.node(Parts::of(pair))?)),
            _ => self.block(Parts::of(pair))?,
        };
        Ok(Term { kind, span })
    }

    fn prefixed(&self, parts: &mut Parts, prefixes_left: usize) -> Built<Term> {
        let first = self.term(parts.required())?;
        let Some(prefix) = parts.next() else { return Ok(first) };
        if prefixes_left == 0 {
            return Err(misplaced("this term has too many prefixes", first.span));
        }
        let rest = Box::new(self.prefixed(parts, prefixes_left - 1)?);
        let span = first.span.to(rest.span);
        let kind = match (first.kind, prefix.as_str()) {
            (TermKind::Name(kind), ":") => TermKind::Stated(kind, rest),
            (TermKind::Variable(name), "@") => TermKind::Named(name, rest),
            (_, ":") => {
                return Err(misplaced("expected a type or a class before `:`", first.span)
                    .help("the type comes first, as in `i32:$x`"));
            }
            _ => return Err(misplaced("expected a variable before `@`", first.span)),
        };
        Ok(Term { kind, span })
    }

    fn node(&self, mut parts: Parts) -> Built<Node> {
        let head = self.name(parts.required());
        let subject = parts.optional(G::subject).map(|pair| self.name(Parts::of(pair).required()));
        let attributes = self.attributes(&mut parts)?;
        let mut operands = Vec::new();
        while let Some(pair) = parts.next() {
            let mut operand = self.term(pair)?;
            if let Some(assigned) = parts.optional(G::assigned) {
                let TermKind::Name(field) = operand.kind else {
                    return Err(misplaced("expected the name of a state's field before `=`", operand.span));
                };
                let value = Box::new(self.term(Parts::of(assigned).required())?);
                operand = Term { span: field.span.to(value.span), kind: TermKind::Assigned(field, value) };
            }
            operands.push(operand);
        }
        Ok(Node { head, subject, attributes, operands })
    }

    fn block(&self, mut parts: Parts) -> Built<TermKind> {
        let mut steps = Vec::new();
        while let Some(step) = parts.optional(G::step) {
            let mut names = Vec::new();
            for pair in Parts::of(step) {
                match pair.as_rule() {
                    G::skip => names.push(None),
                    G::variable => names.push(Some(self.variable(pair)?)),
                    _ => steps.push(Step { names: std::mem::take(&mut names), term: self.term(pair)? }),
                }
            }
        }
        Ok(TermKind::Block(steps, parts.each(G::results, |pair| self.term(pair))?))
    }
}
