//! Builds items, record bodies and values.

use super::Rule as G;
use super::ast::*;
use super::token::{Builder, Built, Pair, Parts};

impl Builder {
    pub fn item(&self, pair: Pair) -> Built<Item> {
        let rule = pair.as_rule();
        let mut parts = Parts::of(pair);
        Ok(match rule {
            G::language => Item::Language(self.name(parts.required())),
            G::include => Item::Include(self.string(parts.required())?),
            G::disable => Item::Disable(self.name(parts.required())),
            G::target => Item::Target(Target {
                name: self.name(parts.required()),
                base: parts.optional(G::name).map(|pair| self.name(pair)),
                body: self.body(&mut parts)?,
            }),
            G::record => Item::Record(self.name(parts.required()), self.record(&mut parts)?),
            G::class => Item::Class(Class {
                name: self.name(parts.required()),
                parameters: parts.each(G::parameters, |pair| self.parameter(pair))?,
                record: self.record(&mut parts)?,
            }),
            G::multiclass => Item::Multiclass(Multiclass {
                name: self.name(parts.required()),
                parameters: parts.each(G::parameters, |pair| self.parameter(pair))?,
                items: self.items(&mut parts)?,
            }),
            G::instance => {
                Item::Instance(self.name(parts.required()), parts.each(G::bases, |pair| self.base(pair))?)
            }
            G::foreach => Item::Foreach(self.foreach(parts)?),
            G::choice => Item::Choice(self.choice(parts)?),
            G::binding => Item::Let(self.binding(parts)?),
            G::fragment => Item::Fragment(Fragment {
                name: self.name(parts.required()),
                holes: parts.each(G::holes, |pair| self.variable(pair))?,
                term: self.term(parts.required())?,
            }),
            G::function => Item::Function(Function {
                name: self.name(parts.required()),
                parameters: parts.each(G::words, |pair| Ok(self.name(pair)))?,
                body: self.expression(parts.required())?,
            }),
            G::hook => {
                let name = self.name(parts.required());
                let typed = std::iter::from_fn(|| parts.optional(G::typed));
                let parameters =
                    typed.filter_map(|pair| Parts::of(pair).last()).map(|ty| self.name(ty)).collect();
                Item::Hook(Hook { name, parameters, result: self.name(parts.required()) })
            }
            G::unsupported => {
                let bases = std::iter::from_fn(|| parts.optional(G::base)).map(|pair| self.base(pair));
                Item::Unsupported(bases.collect::<Built<_>>()?, self.string(parts.required())?)
            }
            _ => Item::Rule(Box::new(self.rule(parts)?)),
        })
    }

    fn items(&self, parts: &mut Parts) -> Built<Vec<Item>> {
        parts.each(G::items, |pair| self.item(pair))
    }

    fn foreach(&self, mut parts: Parts) -> Built<Foreach> {
        let mut names = parts.each(G::tuple, |pair| Ok(self.name(pair)))?;
        let unpacks = !names.is_empty();
        names.extend(parts.optional(G::word).map(|pair| self.name(pair)));
        Ok(Foreach { names, unpacks, list: self.value_from(&mut parts)?, items: self.items(&mut parts)? })
    }

    fn choice(&self, mut parts: Parts) -> Built<Vec<(Option<Expr>, Vec<Item>)>> {
        let mut arms = Vec::new();
        while let Some(condition) = parts.optional(G::expression) {
            arms.push((Some(self.expression(condition)?), self.items(&mut parts)?));
        }
        arms.push((None, self.items(&mut parts)?));
        Ok(arms)
    }

    fn rule(&self, mut parts: Parts) -> Built<Rule> {
        Ok(Rule {
            phase: match parts.required().as_str() {
                "combine" => Phase::Combine,
                "lower" => Phase::Lower,
                "pat" => Phase::Pat,
                _ => Phase::Match,
            },
            name: self.name(parts.required()),
            generics: parts.each(G::generics, |pair| self.binding(Parts::of(pair)))?,
            options: self.attributes(&mut parts)?,
            pattern: self.term(parts.required())?,
            result: self.term(parts.required())?,
            guard: parts.next().map(|guard| self.expression(Parts::of(guard).required())).transpose()?,
        })
    }

    pub fn attributes(&self, parts: &mut Parts) -> Built<Vec<Attribute>> {
        parts.each(G::options, |pair| {
            let mut parts = Parts::of(pair);
            Ok(Attribute { name: self.name(parts.required()), argument: self.optional_value(&mut parts)? })
        })
    }

    fn parameter(&self, pair: Pair) -> Built<Parameter> {
        let mut parts = Parts::of(pair);
        let (kind, name) = (self.name(parts.required()), self.name(parts.required()));
        Ok(Parameter { kind, name, default: self.optional_value(&mut parts)? })
    }

    fn binding(&self, mut parts: Parts) -> Built<Binding> {
        Ok(Binding { name: self.name(parts.required()), value: self.value_from(&mut parts)? })
    }

    fn record(&self, parts: &mut Parts) -> Built<Record> {
        Ok(Record { bases: parts.each(G::bases, |pair| self.base(pair))?, body: self.body(parts)? })
    }

    fn base(&self, pair: Pair) -> Built<Base> {
        let span = self.span(&pair);
        let mut parts = Parts::of(pair);
        Ok(Base { name: self.name(parts.required()), arguments: self.arguments(&mut parts)?, span })
    }

    fn arguments(&self, parts: &mut Parts) -> Built<Vec<Value>> {
        parts.each(G::arguments, |pair| self.value(pair))
    }

    fn body(&self, parts: &mut Parts) -> Built<Body> {
        let mut body = Body::default();
        for pair in parts.optional(G::body).into_iter().flat_map(Parts::of) {
            let rule = pair.as_rule();
            let mut parts = Parts::of(pair);
            match rule {
                G::binding => body.bindings.push(self.binding(parts)?),
                G::guard => body.guards.push(self.expression(parts.required())?),
                _ => {
                    let name = self.name(parts.required());
                    let content = match self.optional_value(&mut parts)? {
                        Some(value) => Content::Value(value),
                        None => Content::Function(
                            parts.each(G::words, |pair| Ok(self.name(pair)))?,
                            self.expression(parts.required())?,
                        ),
                    };
                    body.fields.push(Field { name, content });
                }
            }
        }
        Ok(body)
    }

    fn optional_value(&self, parts: &mut Parts) -> Built<Option<Value>> {
        parts.optional(G::value).map(|pair| self.value(pair)).transpose()
    }

    /// The next part, or a range of the next two.
    fn value_from(&self, parts: &mut Parts) -> Built<Value> {
        let first = parts.required();
        match parts.optional(G::term) {
            Some(last) => {
                let ends = [self.term(first)?, self.term(last)?];
                Ok(Value { span: ends[0].span.to(ends[1].span), kind: ValueKind::Range(Box::new(ends)) })
            }
            None => self.value(first),
        }
    }

    fn value(&self, pair: Pair) -> Built<Value> {
        let rule = pair.as_rule();
        if rule == G::value {
            return self.value_from(&mut Parts::of(pair));
        }
        let span = self.span(&pair);
        let kind = match rule {
            G::list => ValueKind::List(Parts::of(pair).map(|pair| self.value(pair)).collect::<Built<_>>()?),
            G::splice => ValueKind::Splice(Box::new(self.value(Parts::of(pair).required())?)),
            G::operands => {
                ValueKind::Operands(Parts::of(pair).map(|pair| self.operand(pair)).collect::<Built<_>>()?)
            }
            G::in_place => {
                let mut parts = Parts::of(pair);
                let name = self.name(parts.required());
                let base = Base { span: name.span, name, arguments: self.arguments(&mut parts)? };
                ValueKind::Record(Record { bases: vec![base], body: self.body(&mut parts)? })
            }
            _ => ValueKind::Term(self.term(pair)?),
        };
        Ok(Value { kind, span })
    }

    fn operand(&self, pair: Pair) -> Built<Operand> {
        let span = self.span(&pair);
        let mut parts = Parts::of(pair);
        Ok(Operand {
            early: parts.optional(G::early).is_some(),
            kind: self.name(parts.required()),
            name: self.variable(parts.required())?,
            tied: parts.optional(G::variable).map(|pair| self.variable(pair)).transpose()?,
            fixed: parts.next().map(|pair| self.name(pair)),
            span,
        })
    }
}
