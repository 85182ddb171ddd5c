//! The alternatives of an encoding, with their guards and their fixups.

use assembly::set::{
    Alternative, FixupId, Kind, LineHole, Lines, MAX_NUMBERS, Segment, Source, Test, hole_mark,
};
use dag_core::evaluate::{Environment, evaluate};
use dag_core::expr::{Builtin, Expr};
use dag_core::id::VarId;
use dag_core::rule::VarKind;
use dag_core::ty::Ty;

use super::operands::Operands;
use super::spellings::split_reference;
use super::{SetBuilder, is_form, malformed};
use crate::evaluate::{Class, Env, Record, Site, Value, ValueKind, Variables, invalid};
use crate::failure::{Outcome, over_limit};
use crate::sources::Span;
use crate::syntax;

const MAX_ALTERNATIVES: usize = 64;

/// Gives every variable one value.
struct Everywhere(usize);

impl Environment for Everywhere {
    fn constant(&self, _: VarId) -> Option<(u128, u32)> {
        Some((self.0 as u128, 64))
    }
}

/// The most bits that an alternative stores of any one number.
fn widest_number(alternative: &Alternative, operands: &Operands) -> u32 {
    let is_number = |&param: &u8| {
        matches!(operands.params[usize::from(param)].kind, Kind::Immediate(_) | Kind::Symbol | Kind::Label)
    };
    (0..operands.params.len() as u8)
        .filter(is_number)
        .map(|param| stored_bits(alternative, param))
        .max()
        .unwrap_or(0)
}

fn stored_bits(alternative: &Alternative, param: u8) -> u32 {
    let of_param = |segment: &&Segment| matches!(segment, Segment::Bits { source, .. } if *source == Source::Param(param));
    alternative.segments.iter().filter(of_param).map(|segment| segment.width()).sum()
}

impl<'b, 'a> SetBuilder<'b, 'a> {
    pub(super) fn alternatives(
        &mut self,
        record: &Record<'a>,
        operands: &Operands<'b, 'a>,
    ) -> Outcome<Vec<Alternative>> {
        if record.class == Some(Class::AsmDirective) && record.field("encoding").is_none() {
            return Ok(vec![Alternative { lines: Some(Box::default()), ..Alternative::default() }]);
        }
        let encoding = record.required("encoding")?;
        // Each has its place, and says whether it lists fixups of its own.
        let mut all: Vec<(Alternative, Span, bool)> = Vec::new();
        for value in encoding.elements() {
            let own = match value.kind {
                ValueKind::Text(..) => None,
                _ => {
                    self.evaluator.record(value, Class::Encoding)?;
                    self.evaluator.as_record(value)?.map(|(id, _)| &self.records[id.index()])
                }
            };
            let mut made = match own {
                Some(own) => self.encoding(own, operands, is_form(record))?,
                None => self.bits(value, operands, is_form(record))?,
            };
            for guarded in own.into_iter().chain((record.class == Some(Class::AsmInst)).then_some(record)) {
                self.add_guards(guarded, operands, &mut made)?;
            }
            let has_fixups = own.is_some_and(|own| own.field("fixups").is_some());
            all.extend(made.into_iter().map(|alternative| (alternative, value.span, has_fixups)));
            if all.len() > MAX_ALTERNATIVES {
                return over_limit("alternatives", MAX_ALTERNATIVES, encoding.span).into();
            }
        }
        let mut usual = self.fixups(record)?;
        for (_, form) in &operands.split {
            usual.extend(self.fixups(form)?);
        }
        let widest = all.iter().map(|it| widest_number(&it.0, operands)).max();
        let widest = widest.ok_or_else(|| invalid("an `encoding` can't be empty", encoding.span))?;
        for (alternative, span, has_fixups) in &mut all {
            if !*has_fixups && alternative.lines.is_none() && widest_number(alternative, operands) == widest {
                alternative.fixups = usual[..].into();
            }
            self.check_distances(alternative, operands, *span)?;
        }
        Ok(all.into_iter().map(|it| it.0).collect())
    }

    fn fixups(&self, record: &Record<'a>) -> Outcome<Vec<FixupId>> {
        record.list("fixups", |fixup| self.fixup_id(fixup))
    }

    fn check_distances(&self, alternative: &Alternative, operands: &Operands, span: Span) -> Outcome<()> {
        let mut labels = operands.params.iter().enumerate().filter(|(_, param)| param.kind == Kind::Label);
        let is_distance = |&fixup: &FixupId| self.set[fixup].origin.is_some();
        match labels.find(|&(index, _)| stored_bits(alternative, index as u8) > 0) {
            Some((_, label)) if !alternative.fixups.iter().any(is_distance) => {
                let error = invalid(
                    format!("nothing says where the distance to `${}` is counted from", label.name),
                    span,
                );
                error.help("give this alternative `fixups`, with a `Fixup` that sets `from`").into()
            }
            _ => Ok(()),
        }
    }

    fn encoding(
        &mut self,
        record: &Record<'a>,
        operands: &Operands<'_, 'a>,
        in_form: bool,
    ) -> Outcome<Vec<Alternative>> {
        let mut made = match (record.value("bits")?, record.value("lines")?) {
            (Some(bits), None) => self.bits(bits, operands, in_form)?,
            (None, Some(lines)) if !in_form => {
                vec![Alternative {
                    lines: Some(Box::new(self.lines(lines, operands)?)),
                    ..Alternative::default()
                }]
            }
            (None, Some(lines)) => {
                return invalid("a form has `bits`, and can't have `lines`", lines.span).into();
            }
            _ => return invalid("an `Encoding` sets exactly one of `bits` and `lines`", record.span).into(),
        };
        for alternative in &mut made {
            (alternative.fixups, alternative.is_alias) = (self.fixups(record)?.into(), record.flag("alias")?);
        }
        Ok(made)
    }

    fn lines(&mut self, value: &Value<'a>, operands: &Operands<'_, 'a>) -> Outcome<Lines> {
        let mut lines = Lines::default();
        for line in value.elements() {
            self.add_text(&mut lines, line, "", operands)?;
            lines.text.push('\n');
        }
        Ok(lines)
    }

    /// `prefix` comes before the name of each operand.
    fn add_text(
        &mut self,
        lines: &mut Lines,
        template: &Value<'a>,
        prefix: &str,
        operands: &Operands<'_, 'a>,
    ) -> Outcome<()> {
        let text = template.string()?;
        let mut rest = &*text;
        while let Some((plain, after)) = rest.split_once('$') {
            lines.text += plain;
            let reference;
            (reference, rest) =
                split_reference(after).ok_or_else(|| malformed("`${` has no `}`", template))?;
            let hole = if reference == "$" {
                lines.text.push('$');
                continue;
            } else if let Some((name, form)) =
                operands.split.iter().find(|it| prefix.is_empty() && it.0 == reference)
            {
                self.add_text(lines, form.required("asm")?, &format!("{name}."), operands)?;
                continue;
            } else if let Some(expression) = reference.strip_prefix('#') {
                LineHole::Computed(self.computed(expression, template, operands)?)
            } else {
                let hole = self.hole(&format!("{prefix}{reference}"), template, operands)?;
                if matches!(
                    operands.params[usize::from(hole.param)].kind,
                    Kind::Condition | Kind::Operand { .. }
                ) {
                    return malformed(
                        "`lines` can't print a condition, or an operand that has several forms",
                        template,
                    )
                    .into();
                }
                LineHole::Param(hole)
            };
            if lines.holes.len() == usize::from(u8::MAX) {
                return over_limit("operands in these lines", u8::MAX.into(), template.span).into();
            }
            lines.text.push(hole_mark(lines.holes.len()));
            lines.holes.push(hole);
        }
        lines.text += rest;
        Ok(())
    }

    /// A variable for each parameter, in order.
    fn variables(&self, operands: &Operands, span: Span) -> Variables<'a> {
        let mut variables = Variables::for_encoding(self.names.clone());
        for param in &operands.params {
            let (ty, kind) = match param.kind {
                Kind::Immediate(imm) => (self.description[imm].ty, VarKind::Const(None)),
                Kind::Operand { .. } | Kind::Label => (Ty::VOID, VarKind::Label),
                _ => (Ty::int(64), VarKind::Const(None)),
            };
            variables.add(&param.name, ty, kind, span);
        }
        for (name, param) in &operands.names {
            variables.share(name.as_str().into(), VarId::new((*param).into()));
        }
        variables
    }

    /// An expression inside a template.
    pub(super) fn computed(
        &mut self,
        text: &str,
        template: &Value<'a>,
        operands: &Operands,
    ) -> Outcome<Expr> {
        let ValueKind::Text(_, scope) = template.kind else { return template.is_not("a string").into() };
        let (expr, variables) =
            (syntax::parse_expression(text, template.span)?, self.variables(operands, template.span));
        self.evaluator.expression(&expr, Env::new(scope), Site::Encoding, &variables)
    }

    fn add_guards(
        &mut self,
        record: &Record<'a>,
        operands: &Operands,
        alternatives: &mut [Alternative],
    ) -> Outcome<()> {
        for &(guard, scope) in &record.guards {
            let variables = self.variables(operands, record.span);
            let guard = self.evaluator.expression(guard, Env::new(scope), Site::Encoding, &variables)?;
            let mut found = Alternative::default();
            self.split_guard(guard, operands, &mut found);
            for alternative in &mut *alternatives {
                alternative.needs |= found.needs;
                alternative.forbids |= found.forbids;
                alternative.unsigned |= found.unsigned;
                alternative.tests.extend(found.tests.iter().cloned());
            }
        }
        Ok(())
    }

    /// Sorts the parts of a guard into those that are quick to test, and those that give an operand its value.
    fn split_guard(&self, guard: Expr, operands: &Operands, into: &mut Alternative) {
        let (mut variables, mut is_closed) = (Vec::new(), true);
        guard.walk(&mut |expr| match expr {
            Expr::Signed(var) | Expr::Unsigned(var) => variables.push(var.index()),
            Expr::Feature(_) | Expr::Hook(..) => is_closed = false,
            _ => {}
        });
        variables.dedup();
        let count = match variables[..] {
            [only] if is_closed => match operands.params[only].kind {
                Kind::Register(numbering) => Some(self.set[numbering].registers.len()),
                kind => (kind == Kind::Condition).then_some(MAX_NUMBERS),
            },
            _ => None,
        };
        let holds =
            |guard: &Expr, number| evaluate(guard, &self.description.functions, &[], &Everywhere(number));
        let test = match guard {
            Expr::If(parts) if parts[2] == Expr::Int(0) => {
                let [first, second, _] = *parts;
                return [first, second].into_iter().for_each(|part| self.split_guard(part, operands, into));
            }
            Expr::Int(1..) => return,
            Expr::Feature(feature) => return into.needs |= 1 << feature.0,
            Expr::Apply(Builtin::Not, sides) if let [Expr::Feature(feature)] = sides[..] => {
                return into.forbids |= 1 << feature.0;
            }
            _ if let Some(count) = count => {
                let fitting = (0..count).filter(|&number| holds(&guard, number).is_some_and(|it| it != 0));
                Test::OneOf(variables[0] as u8, fitting.fold(0, |all, number| all | 1 << number))
            }
            Expr::Apply(Builtin::Ge | Builtin::Gt, ref sides)
                if let [Expr::Signed(var), Expr::Int(0..)] = sides[..] =>
            {
                into.unsigned |= 1 << var.0;
                Test::Holds(guard)
            }
            Expr::Apply(Builtin::Eq, ref sides) => match sides[..] {
                [Expr::Signed(one), Expr::Signed(other)] => Test::Same(one.0 as u8, other.0 as u8),
                [Expr::Signed(var), Expr::Int(value)] | [Expr::Int(value), Expr::Signed(var)]
                    if let Ok(value) = value.try_into() =>
                {
                    Test::Is(var.0 as u8, value)
                }
                _ => Test::Holds(guard),
            },
            _ => Test::Holds(guard),
        };
        into.tests.push(test);
    }
}
