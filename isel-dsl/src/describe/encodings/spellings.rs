//! The ways in which an instruction or a form is written.

use assembly::set::{Dialect, FormId, Hole, Kind, MAX_NUMBERS, Spelling, hole_mark};
use assembly::syntax::mnemonic;
use dag_core::expr::Expr;

use super::operands::Operands;
use super::{SetBuilder, is_form, malformed};
use crate::evaluate::{Class, Record, Value, invalid, one_line};
use crate::failure::{Outcome, over_limit};

const MAX_SPELLINGS: usize = 1024;

/// Splits what follows a `$` into the reference and the rest. `$$` gives the reference `$`.
pub fn split_reference(after: &str) -> Option<(&str, &str)> {
    match after.as_bytes().first() {
        Some(b'$') => Some(after.split_at(1)),
        Some(b'{') => after[1..].split_once('}'),
        _ => Some(
            after.split_at(after.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(after.len())),
        ),
    }
}

/// What follows each `$` of a template.
pub fn references(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let reference;
        (reference, rest) = split_reference(rest.split_once('$')?.1)?;
        Some(reference)
    })
}

/// The texts of a record in one dialect.
fn texts<'r, 'a>(record: &'r Record<'a>, dialect: Dialect) -> Outcome<Vec<&'r Value<'a>>> {
    let fields: &[&str] = if dialect == Dialect::Intel { &["intel"] } else { &["asm", "aliases"] };
    let mut all = Vec::new();
    for field in fields {
        all.extend(record.value(field)?.into_iter().flat_map(Value::elements));
    }
    Ok(all)
}

impl<'b, 'a> SetBuilder<'b, 'a> {
    pub(super) fn spellings(
        &mut self,
        record: &Record<'a>,
        operands: &Operands<'b, 'a>,
    ) -> Outcome<Vec<Spelling>> {
        let mut all = Vec::new();
        for dialect in [Dialect::Usual, Dialect::Intel] {
            for text in texts(record, dialect)? {
                let made =
                    self.spell(vec![Spelling { dialect, ..Spelling::default() }], text, "", operands)?;
                if !is_form(record) && made.iter().any(|it| mnemonic(&it.text).is_empty()) {
                    return malformed(
                        "an instruction that has an encoding must start with its mnemonic",
                        text,
                    )
                    .into();
                }
                all.extend(made);
                if all.len() > MAX_SPELLINGS {
                    return over_limit("spellings", MAX_SPELLINGS, text.span).into();
                }
            }
        }
        for text in record.value("infix")?.into_iter().flat_map(Value::elements) {
            all.push(Spelling { text: one_line(text)?, is_infix: true, ..Spelling::default() });
        }
        Ok(all)
    }

    /// Adds a template to the end of each spelling. There are more of them afterwards if it has a choice of texts.
    /// `prefix` comes before the name of each operand.
    fn spell(
        &mut self,
        mut spellings: Vec<Spelling>,
        template: &Value<'a>,
        prefix: &str,
        operands: &Operands<'b, 'a>,
    ) -> Outcome<Vec<Spelling>> {
        let text = one_line(template)?;
        let append =
            |spellings: &mut Vec<Spelling>, text: &str| spellings.iter_mut().for_each(|it| it.text += text);
        let mut rest = text.trim();
        while let Some((plain, after)) = rest.split_once('$') {
            append(&mut spellings, plain);
            let reference;
            (reference, rest) =
                split_reference(after).ok_or_else(|| malformed("`${` has no `}`", template))?;
            if reference == "$" {
                append(&mut spellings, "$");
            } else if let Some(expression) = reference.strip_prefix('#') {
                let Expr::Int(number) = self.computed(expression, template, operands)? else {
                    let error = malformed(
                        "text that is parsed can't have a number that is computed from operands",
                        template,
                    );
                    return error
                        .help("give the `Imm` a `print` and a `parse`, or leave the `encoding` out")
                        .into();
                };
                append(&mut spellings, &number.to_string());
            } else if let Some(&(ref name, form)) =
                operands.split.iter().find(|it| prefix.is_empty() && it.0 == reference)
            {
                let before = std::mem::take(&mut spellings);
                for text in texts(form, before.first().map_or(Dialect::Usual, |it| it.dialect))? {
                    spellings.extend(self.spell(before.clone(), text, &format!("{name}."), operands)?);
                }
            } else {
                let hole = self.hole(&format!("{prefix}{reference}"), template, operands)?;
                if operands.params[usize::from(hole.param)].kind == Kind::Condition {
                    spellings = self.with_conditions(&spellings, hole.param, operands)?;
                } else {
                    for spelling in &mut spellings {
                        spelling.text.push(hole_mark(spelling.holes.len()));
                        spelling.holes.push(hole);
                    }
                }
            }
            if spellings.len() > MAX_SPELLINGS
                || spellings.iter().any(|it| it.holes.len() > usize::from(u8::MAX))
            {
                return over_limit("spellings and operands in them", MAX_SPELLINGS, template.span).into();
            }
        }
        append(&mut spellings, rest);
        Ok(spellings)
    }

    /// Reads a reference such as `r`, `r:8` or `m:Direct`.
    pub(super) fn hole(&self, reference: &str, template: &Value, operands: &Operands) -> Outcome<Hole> {
        let (name, detail) =
            reference.split_once(':').map_or((reference, None), |(name, it)| (name, Some(it)));
        let hole = Hole { param: operands.find(name, template.span)?, ..Hole::default() };
        let wrong =
            |what: &str| malformed(format!("`{}` is no {what}", detail.unwrap_or_default()), template);
        Ok(match (operands.params[usize::from(hole.param)].kind, detail) {
            (Kind::Register(numbering), None) => Hole { bits: self.set[numbering].bits, ..hole },
            (Kind::Register(_), Some(bits)) => {
                Hole { bits: bits.parse().map_err(|_| wrong("number of bits"))?, ..hole }
            }
            (Kind::Operand { operand, .. }, Some(wanted)) => {
                let is_wanted = |form: &FormId| self.set[*form].name == wanted;
                let form = self.set[operand].forms.iter().copied().find(is_wanted);
                Hole { form: Some(form.ok_or_else(|| wrong(&format!("form of `${name}`")))?), ..hole }
            }
            (_, None) => hole,
            (_, Some(_)) => {
                return malformed(format!("`${name}` has neither widths nor forms"), template).into();
            }
        })
    }

    /// The conditions that an operand can be, each with its number.
    pub(super) fn conditions(&self, operands: &Operands) -> Outcome<Vec<(&'b Record<'a>, u8)>> {
        let is_tested = |record: &&Record| match &operands.states[..] {
            [] => record.field("number").is_some(),
            states => states.contains(&self.description.conditions[record.index].state),
        };
        let numbered = self.of(&[Class::Condition]).filter(is_tested).map(|record| {
            match record.required("number")?.number::<u8>()? {
                number if usize::from(number) < MAX_NUMBERS => Ok((record, number)),
                _ => invalid(
                    format!("the number of a condition must be below {MAX_NUMBERS}"),
                    record.span_of("number"),
                )
                .into(),
            }
        });
        numbered.collect()
    }

    fn with_conditions(&self, before: &[Spelling], param: u8, operands: &Operands) -> Outcome<Vec<Spelling>> {
        let mut all = Vec::new();
        for (record, number) in self.conditions(operands)? {
            let own = self.description.conditions[record.index].asm.clone();
            for name in [own].into_iter().chain(record.list("spellings", one_line)?) {
                for mut spelling in before.iter().cloned() {
                    spelling.text += &name;
                    spelling.conditions.push((param, number));
                    all.push(spelling);
                }
            }
        }
        Ok(all)
    }
}
