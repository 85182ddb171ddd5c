//! Templates of assembly text.

use dag_core::description::{Param, ParamKind, Piece, Template};
use dag_core::expr::Expr;

use super::Describer;
use crate::diagnostic::{Code, Diagnostic, either_quoted};
use crate::evaluate::{Env, Record, ScopeId, Site, Value, ValueKind, Variables};
use crate::failure::{Failure, Outcome};
use crate::sources::Span;
use crate::{syntax, typing};

fn malformed(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(Code::Template, message).at(span, "in this template")
}

fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Text(before)) => before.push_str(text),
        _ if text.is_empty() => {}
        _ => pieces.push(Piece::Text(text.to_owned())),
    }
}

impl<'a> Describer<'_, 'a> {
    pub(super) fn template(&mut self, value: &Value<'a>, params: &[&Param]) -> Outcome<Template> {
        let mut lines = Vec::new();
        for element in value.elements() {
            let ValueKind::Text(text, scope) = &element.kind else {
                return element.is_not("a string or a list of strings").into();
            };
            self.evaluator.spend(1 + text.len() / crate::limits::BYTES_PER_STEP, element.span)?;
            for line in text.split('\n') {
                lines.push(self.line(line, element.span, *scope, params)?);
            }
        }
        self.template_count += 1;
        Ok(Template { id: self.template_count, lines })
    }

    /// Reads a template whose parameters are symbols with these names. It is empty if the field isn't set.
    pub(super) fn optional_template(
        &mut self,
        record: &Record<'a>,
        field: &str,
        names: &[&str],
    ) -> Outcome<Template> {
        let params: Vec<Param> =
            names.iter().map(|name| Param::plain(name, ParamKind::Symbol, self.catalog.pointer)).collect();
        let template =
            record.optional(field, |value| self.template(value, &params.iter().collect::<Vec<_>>()))?;
        Ok(template.unwrap_or_default())
    }

    /// Reads a template that is printed inside a line of another template.
    pub(super) fn inline_template(&mut self, value: &Value<'a>, params: &[&Param]) -> Outcome<Template> {
        let template = self.template(value, params)?;
        if template.lines.len() == 1 {
            Ok(template)
        } else {
            malformed("this must be one line", value.span).into()
        }
    }

    fn line(&mut self, mut rest: &str, span: Span, scope: ScopeId, params: &[&Param]) -> Outcome<Vec<Piece>> {
        let mut pieces = Vec::new();
        while let Some((text, after)) = rest.split_once('$') {
            push_text(&mut pieces, text);
            let reference;
            (reference, rest) = match after.as_bytes().first() {
                Some(b'$') => after.split_at(1),
                Some(b'{') => after[1..].split_once('}').ok_or_else(|| malformed("`${` has no `}`", span))?,
                _ => after
                    .split_at(after.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(after.len())),
            };
            match reference.strip_prefix('#') {
                _ if reference == "$" => push_text(&mut pieces, "$"),
                Some(expression) => match self.computed(expression, span, scope, params)? {
                    Expr::Int(value) => push_text(&mut pieces, &value.to_string()),
                    expr => pieces.push(Piece::Computed(expr)),
                },
                None => pieces.push(match reference.split_once('.') {
                    Some((whole, part)) => self.part(whole, part, span, params)?,
                    None => {
                        let (position, bits) = operand(reference, span, params)?;
                        Piece::Param(position, bits)
                    }
                }),
            }
        }
        push_text(&mut pieces, rest);
        Ok(pieces)
    }

    fn part(&self, whole: &str, part: &str, span: Span, params: &[&Param]) -> Outcome<Piece> {
        let (position, _) = operand(whole, span, params)?;
        let kind = params[usize::from(position)].kind;
        if let ParamKind::Register(class) = kind
            && self.catalog.classes[class.index()].holds_pairs
        {
            return match ["low", "high"].iter().position(|&half| half == part) {
                Some(half) => Ok(Piece::Half(position, half as u8)),
                None => {
                    malformed(format!("a pair has a `low` and a `high` half, but no `{part}`"), span).into()
                }
            };
        }
        let mut forms =
            self.catalog.forms.iter().filter(|(_, form)| kind == ParamKind::Operand(form.operand));
        match (forms.next(), forms.next()) {
            (Some((_, form)), None) => {
                let (part, bits) = operand(part, span, &Vec::from_iter(&form.parts))?;
                Ok(Piece::Part(position, part, bits))
            }
            // Its form may be one that has an error.
            (None, _) if self.catalog.forms.0.iter().any(Option::is_none) => Err(Failure::Reported),
            _ => malformed(format!("`{whole}` has no parts to print"), span)
                .note("only an `Operand` with exactly one `Form` has, and a pair of registers")
                .into(),
        }
    }

    fn computed(&mut self, text: &str, span: Span, scope: ScopeId, params: &[&Param]) -> Outcome<Expr> {
        let mut variables = Variables::default();
        for param in params {
            let var = variables.add(&param.name, param.ty, typing::var_kind(param.kind), span);
            variables.share(param.name.as_str().into(), var);
        }
        self.evaluator.expression(
            &syntax::parse_expression(text, span)?,
            Env::new(scope),
            Site::Operands,
            &variables,
        )
    }
}

fn operand(reference: &str, span: Span, params: &[&Param]) -> Outcome<(u8, Option<u32>)> {
    let (name, width) =
        reference.split_once(':').map_or((reference, None), |(name, width)| (name, Some(width)));
    let Some(position) = params.iter().position(|param| param.name == name) else {
        let error = malformed(format!("`${name}` isn't an operand"), span);
        let error = match params {
            [] => error.note("there are no operands here"),
            _ => error.note(format!(
                "it can print {}",
                either_quoted(params.iter().map(|param| format!("${}", param.name)))
            )),
        };
        return error.help("for a dollar sign, write `$$`; to end an operand's name, write `${name}`").into();
    };
    let bits = match (params[position].kind, width) {
        (ParamKind::State(_), _) => {
            return malformed(format!("`${name}` is a state, which has no text"), span).into();
        }
        (_, None) => None,
        (ParamKind::Register(_), Some(width)) => {
            Some(width.parse().map_err(|_| malformed(format!("`{width}` isn't a number of bits"), span))?)
        }
        _ => {
            return malformed(format!("`${name}` isn't a register, so it has no name at a width"), span)
                .into();
        }
    };
    Ok((position as u8, bits))
}

/// An operand that is free to vary but is never printed can't reach the machine.
pub fn check_all_printed(
    template: &Template,
    params: &[&(Param, Span)],
    outs: usize,
    span: Span,
) -> Outcome<()> {
    let mut printed = vec![template.lines.is_empty(); params.len()];
    for piece in template.lines.iter().flatten() {
        if let Piece::Param(position, _) | Piece::Part(position, ..) | Piece::Half(position, _) = piece {
            printed[usize::from(*position)] = true;
        }
    }
    for (out, (param, _)) in params.iter().enumerate() {
        if let Some(input) = param.tied.map(|input| outs + usize::from(input)) {
            let either = printed[out] || printed[input];
            (printed[out], printed[input]) = (either, either);
        }
    }
    for (&(param, declared), printed) in params.iter().zip(printed) {
        let varies = matches!(param.kind, ParamKind::Register(_) | ParamKind::Operand(_) | ParamKind::Label);
        if varies && !printed && param.fixed.is_none() {
            return malformed(format!("`asm` never prints `${}`", param.name), span)
                .also(*declared, "")
                .help(format!(
                    "print it, or say which register it is always in: `${} in REGISTER`",
                    param.name
                ))
                .into();
        }
    }
    Ok(())
}
