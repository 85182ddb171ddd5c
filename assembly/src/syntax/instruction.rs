//! Finds the first spelling that a statement's tokens match.

use dag_core::id::RegId;
use smallvec::SmallVec;

use super::expression::{Cursor, NO_EXPRESSION};
use super::token::{Token, TokenKind};
use super::vocabulary::{NamedRegister, Pattern};
use super::{Context, Expression, Hole, Name, Statement};
use crate::error::{either, excerpt};
use crate::layout::Slots;
use crate::set::{
    self, Definition, Dialect, InstructionId, Kind, MAX_SLOTS, NumberingId, Role, Spelling, mnemonic,
};
use crate::{Codec, Error, Span, VariantId};

/// How many spellings, and how many things that were expected, a message lists.
const MOST_LISTED: usize = 6;

/// An instruction with its operands.
pub struct Line {
    pub variant: VariantId,
    /// One for each slot.
    pub arguments: SmallVec<[Argument; 6]>,
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub operand: Operand,
    /// It is absent for one that the spelling leaves out.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The slot's own value, such as the number of a register.
    Number(i64),
    Hole(u8),
    Expression(Expression),
}

const LEFT_OUT: Argument = Argument { operand: Operand::Number(0), span: None };

/// What would have let the match go on.
enum Expected {
    Token(String),
    Register(NumberingId, u16),
    /// It repeats an earlier operand.
    Same,
    Value,
    Address,
    End,
    Mistake(Error),
}

/// A spelling that is being matched, and the slot of its definition's first parameter.
#[derive(Clone, Copy)]
struct Attempt<'m> {
    definition: &'m Definition,
    spelling: &'m Spelling,
    pattern: &'m Pattern,
    first: usize,
    is_form: bool,
}

/// How far a match has come. A copy of it is all that going back takes.
#[derive(Clone, Copy)]
struct Progress {
    token: usize,
    filled: Slots,
    choice: u16,
}

struct Matcher<'m> {
    codec: &'m Codec<'m>,
    cursor: Cursor<'m>,
    arguments: [Argument; MAX_SLOTS],
    /// The token that an infix stood before. It must be part of a form, and so of an address.
    after_infix: Option<usize>,
    /// The last expression that was read: its first token, its value and the token after it. Forms ask for it again.
    last_expression: Option<(usize, Expression, usize)>,
    /// The furthest token at which a match failed, and why. This is kept only on the way to an error message.
    failures: Option<(usize, Vec<Expected>)>,
}

pub fn parse(
    context: &Context,
    text: &str,
    tokens: &mut Vec<Token>,
    into: &mut Vec<Statement>,
) -> Result<(), Error> {
    let codec = context.codec;
    let bare = |instruction| {
        Statement::Instruction(Line {
            variant: VariantId { instruction, choice: 0 },
            arguments: SmallVec::new(),
        })
    };
    let mut after_infix = None;
    for (prefix, pattern) in context.vocabulary.infixes.iter().filter(|_| !text.starts_with('.')) {
        let Some(last) = pattern.tokens.last() else { continue };
        let ends = (pattern.tokens.len()..tokens.len()).filter(|&end| tokens[end].kind == last.kind);
        let mut starts = ends.map(|end| end + 1 - pattern.tokens.len());
        let is_infix = |&at: &usize| {
            let mut cursor = Cursor::new(context, text, &tokens[at..]);
            cursor.eat_pattern(pattern) && cursor.register().is_none()
        };
        if let Some(at) = starts.find(is_infix) {
            tokens.drain(at..at + pattern.tokens.len());
            after_infix = Some(at);
            into.push(bare(*prefix));
        }
    }
    let mut cursor = Cursor::new(context, text, tokens);
    while cursor.kind().is_some() {
        let start = cursor.span().start as usize;
        let word = mnemonic(&text[start..]);
        let candidates = codec.set.candidates(word);
        if candidates.is_empty() {
            return Err(unknown_mnemonic(context, text, Span::new(start..start + word.len()), cursor.span()));
        }
        cursor.skip_to(start + word.len());
        let mut matcher = Matcher {
            codec,
            cursor,
            arguments: [LEFT_OUT; MAX_SLOTS],
            after_infix,
            last_expression: None,
            failures: None,
        };
        if let Some(line) = matcher.first_match(candidates) {
            into.push(Statement::Instruction(line));
            break;
        }
        let prefix = candidates.iter().find(|&&(id, _)| codec.set[id].role == Role::Prefix);
        into.push(bare(prefix.ok_or_else(|| matcher.explain(word, candidates))?.0));
    }
    Ok(())
}

fn unknown_mnemonic(context: &Context, text: &str, word: Span, token: Span) -> Error {
    let name = word.of(text);
    if name.is_empty() {
        return Error::at(token, "expected an instruction, a directive or a label");
    }
    // A directive gets a message of its own.
    if name.starts_with('.') {
        return "".into();
    }
    let error = Error::at(word, format!("the target has no instruction `{}`", excerpt(name)));
    let near = context
        .codec
        .set
        .mnemonics
        .iter()
        .map(|known| known.word.as_str())
        .filter(|known| known.len().abs_diff(name.len()) <= 1 && name.len() > 2);
    match near.filter(|known| strsim::osa_distance(known, name) == 1).min() {
        Some(known) => error.help(format!("did you mean `{known}`?")),
        None => error,
    }
}

impl<'m> Matcher<'m> {
    fn attempts(
        &self,
        candidates: &'m [(InstructionId, u16)],
    ) -> impl Iterator<Item = (InstructionId, Attempt<'m>)> + use<'m> {
        let &Context { codec, vocabulary, dialect, .. } = self.cursor.context;
        let rounds =
            [true, false].into_iter().flat_map(move |is_own| candidates.iter().map(move |it| (is_own, it)));
        rounds.filter_map(move |(is_own, &(id, position))| {
            let definition = &codec.set[id].definition;
            let spelling = &definition.spellings[usize::from(position)];
            // A mnemonic that stands alone serves the other dialect too, unless that has one of its own.
            let is_usable = (spelling.dialect == dialect) == is_own
                && (is_own || mnemonic(&spelling.text) == spelling.text);
            let pattern = is_usable.then(|| vocabulary.of_instruction(codec.set, id, position.into()))?;
            Some((id, Attempt { definition, spelling, pattern, first: 0, is_form: false }))
        })
    }

    fn first_match(&mut self, candidates: &'m [(InstructionId, u16)]) -> Option<Line> {
        let start = Progress { token: self.cursor.at, filled: 0, choice: 0 };
        let (instruction, Progress { filled, choice, .. }) =
            self.attempts(candidates).find_map(|(id, attempt)| Some((id, self.rest(attempt, 0, start)?)))?;
        let argument = |slot: usize| if filled >> slot & 1 != 0 { self.arguments[slot] } else { LEFT_OUT };
        let arguments = (0..self.codec.set[instruction].slots.into()).map(argument).collect();
        Some(Line { variant: VariantId { instruction, choice }, arguments })
    }

    /// Matches a spelling from one of its tokens on. That of an instruction must reach the end of the statement.
    fn rest(&mut self, attempt: Attempt<'m>, mut element: usize, mut progress: Progress) -> Option<Progress> {
        let pattern = &attempt.pattern.tokens;
        while let Some(wanted) = pattern.get(element) {
            let here = self.cursor.at(progress.token);
            element += 1;
            if let TokenKind::Hole(hole) = wanted.kind {
                let hole = attempt.spelling.holes[usize::from(hole)];
                if let Kind::Operand { .. } = attempt.definition.params[usize::from(hole.param)].kind {
                    return self.forms(attempt, hole, element, progress);
                }
                // Beside a `*`, as the scale of an index is, a number ends at the next operator.
                let neighbours = [element.checked_sub(2), Some(element)].map(|at| pattern.get(at?));
                let is_factor = neighbours.iter().flatten().any(|it| it.kind == TokenKind::Punctuation(b'*'))
                    && attempt.is_form;
                progress = self.operand(attempt, hole, is_factor, progress)?;
            } else if let Some((register, length)) = wanted.register {
                let found = here
                    .register()
                    .filter(|&(found, _)| self.is_named(found, register.id, register.bits.into()));
                let name = || {
                    wanted.span.to(pattern[element + usize::from(length) - 2].span).of(&attempt.pattern.text)
                };
                progress.token += self.or_note(found, progress, || Expected::Token(name().into()))?.1;
                element += usize::from(length) - 1;
            } else if here.is_like(wanted, &attempt.pattern.text) {
                progress.token += 1;
            } else {
                // The `+` before a number in an address may be that number's own minus sign.
                let is_sign = wanted.kind == TokenKind::Punctuation(b'+')
                    && here.kind() == Some(TokenKind::Punctuation(b'-'));
                let text = || Expected::Token(wanted.span.of(&attempt.pattern.text).into());
                self.or_note(is_sign.then_some(()), progress, text)?;
            }
        }
        let is_complete = attempt.is_form || progress.token == self.cursor.tokens.len();
        self.or_note(is_complete.then_some(()), progress, || Expected::End)?;
        for &(param, number) in &attempt.spelling.conditions {
            let slot = attempt.first + usize::from(param);
            self.arguments[slot] = Argument { operand: Operand::Number(number.into()), span: None };
            progress.filled |= 1 << slot;
        }
        Some(progress)
    }

    /// Tries each spelling of each form of an operand, followed by the rest of the instruction.
    fn forms(
        &mut self,
        outer: Attempt<'m>,
        hole: set::Hole,
        next: usize,
        progress: Progress,
    ) -> Option<Progress> {
        let (codec, param) = (self.codec, usize::from(hole.param));
        let earlier = outer.definition.operands().take_while(|&(index, ..)| index < param);
        let weight: usize = earlier.map(|(_, operand, _)| codec.set[operand].forms.len()).product();
        let (_, operand, first) = outer.definition.operands().find(|&(index, ..)| index == param)?;
        let forms = codec.set[operand].forms.iter().enumerate();
        for (digit, &form) in forms.filter(|&(_, &form)| hole.form.is_none_or(|only| only == form)) {
            let (definition, choice) = (&codec.set[form], progress.choice + (digit * weight) as u16);
            let spellings = definition.spellings.iter().enumerate();
            for (position, spelling) in spellings.filter(|(_, it)| it.dialect == outer.spelling.dialect) {
                let pattern = self.cursor.context.vocabulary.of_form(codec.set, form, position);
                let attempt = Attempt { definition, spelling, pattern, first, is_form: true };
                let after = self.rest(attempt, 0, Progress { choice, ..progress });
                if let Some(end) = after.and_then(|after| self.rest(outer, next, after)) {
                    return Some(end);
                }
            }
        }
        None
    }

    fn operand(
        &mut self,
        attempt: Attempt,
        hole: set::Hole,
        is_factor: bool,
        progress: Progress,
    ) -> Option<Progress> {
        let (operand, end) = match attempt.definition.params[usize::from(hole.param)].kind {
            Kind::Register(numbering) => {
                let found = self.register(numbering, hole.bits.into(), progress.token);
                self.or_note(found, progress, || Expected::Register(numbering, hole.bits))?
            }
            _ if !attempt.is_form && self.after_infix == Some(progress.token) => {
                return self.or_note(None, progress, || Expected::Address);
            }
            _ if is_factor => {
                let mut cursor = self.cursor.at(progress.token);
                let factor = cursor.unary().ok().map(|factor| (Operand::Expression(factor), cursor.at));
                self.or_note(factor, progress, || Expected::Value)?
            }
            kind => self.value(matches!(kind, Kind::Immediate(_)) && !attempt.is_form, progress)?,
        };
        let slot = attempt.first + usize::from(hole.param);
        let is_consistent = progress.filled >> slot & 1 == 0 || self.arguments[slot].operand == operand;
        self.or_note(is_consistent.then_some(()), progress, || Expected::Same)?;
        let span = self.cursor.at(end).span_from(progress.token);
        self.arguments[slot] = Argument { operand, span: Some(span) };
        Some(Progress { token: end, filled: progress.filled | 1 << slot, ..progress })
    }

    /// Whether a name is the one that a register has at a width.
    fn is_named(&self, found: NamedRegister, register: RegId, bits: u32) -> bool {
        let description = &self.codec.description[register];
        found.id == register && (found.bits == 0 || description.width_at(bits) == u32::from(found.bits))
    }

    fn register(&self, numbering: NumberingId, bits: u32, token: usize) -> Option<(Operand, usize)> {
        let (here, numbering) = (self.cursor.at(token), &self.codec.set[numbering]);
        if let Some(TokenKind::Hole(hole)) = here.kind() {
            let Hole::Register { registers, bits: named_at } = &here.context.holes[usize::from(hole)] else {
                return None;
            };
            let suits = |&register: &RegId| {
                let width_at = |bits| self.codec.description[register].width_at(bits);
                numbering.number(register).is_some() && width_at(*named_at) == width_at(bits)
            };
            return registers.iter().all(suits).then_some((Operand::Hole(hole), token + 1));
        }
        let (found, length) = here.register().filter(|&(found, _)| self.is_named(found, found.id, bits))?;
        let namesake = || numbering.number(here.context.vocabulary.namesake(found.id)?);
        Some((Operand::Number(numbering.number(found.id).or_else(namesake)?.into()), token + length))
    }

    fn value(&mut self, is_immediate: bool, progress: Progress) -> Option<(Operand, usize)> {
        let mut cursor = self.cursor.at(progress.token);
        // In Intel's syntax, a bare symbol stands for what lies at its address.
        let takes_symbol =
            !is_immediate || cursor.context.dialect != Dialect::Intel || cursor.eat_word("offset");
        let start = cursor.at;
        if self.last_expression.is_none_or(|(known, ..)| known != start) {
            match cursor.expression() {
                Ok(expression) => self.last_expression = Some((start, expression, cursor.at)),
                Err(error) => {
                    let why = || {
                        if error.message == NO_EXPRESSION {
                            Expected::Value
                        } else {
                            Expected::Mistake(error)
                        }
                    };
                    return self.or_note(None, Progress { token: cursor.at, ..progress }, why);
                }
            }
        }
        let (_, expression, end) = self.last_expression?;
        let is_number = expression.plus.is_some() == expression.minus.is_some();
        self.or_note((takes_symbol || is_number).then_some(()), progress, || {
            Expected::Token("offset".into())
        })?;
        match expression.plus {
            Some(name @ Name::Hole(hole)) if expression == name.into() => Some((Operand::Hole(hole), end)),
            _ => Some((Operand::Expression(expression), end)),
        }
    }

    #[inline]
    fn or_note<T>(
        &mut self,
        found: Option<T>,
        progress: Progress,
        why: impl FnOnce() -> Expected,
    ) -> Option<T> {
        if let (None, Some((furthest, reasons))) = (&found, &mut self.failures) {
            if progress.token > *furthest {
                (*furthest, *reasons) = (progress.token, Vec::new());
            }
            reasons.extend((progress.token == *furthest).then(why));
        }
        found
    }

    /// Matches once more, to learn how far the best attempts come.
    #[cold]
    fn explain(&mut self, word: &str, candidates: &'m [(InstructionId, u16)]) -> Error {
        self.failures = Some((0, Vec::new()));
        self.first_match(candidates);
        let (furthest, reasons) = self.failures.take().unwrap_or_default();
        let mut expected: Vec<String> = Vec::new();
        for reason in reasons {
            let text = match reason {
                Expected::Mistake(error) => return error,
                Expected::Token(text) => format!("`{text}`"),
                Expected::Same => "the same operand as before".to_owned(),
                Expected::Value => "a number".to_owned(),
                Expected::Address => "an address".to_owned(),
                Expected::End => "the end of the statement".to_owned(),
                Expected::Register(numbering, bits) => {
                    let example = self.codec.set[numbering].registers.iter().flatten().nth(1);
                    let name =
                        example.map_or("", |&register| self.codec.description[register].asm_at(bits.into()));
                    format!("a register such as `{name}`")
                }
            };
            expected.extend((!expected.contains(&text) && expected.len() < MOST_LISTED).then_some(text));
        }
        if expected.is_empty() {
            return format!("`{word}` is an instruction of the other syntax").into();
        }
        let here = self.cursor.at(furthest);
        let length = here.register().map_or(1, |(_, length)| length);
        let span = here.span().to(here.at(furthest + length - 1).span());
        let message = format!(
            "operand {} of `{word}` is wrong: expected {}",
            self.operand_at(furthest),
            either(&expected)
        );
        let outlines = self
            .attempts(candidates)
            .map(|(_, it)| format!("`{}`", it.spelling.outline(self.codec, it.definition)));
        let mut outlines: Vec<_> = outlines.take(MOST_LISTED + 1).collect();
        outlines.dedup();
        if let Some(more) = outlines.get_mut(MOST_LISTED) {
            *more = "others".to_owned();
        }
        Error::at(span, message).help(format!("it is written {}", either(&outlines)))
    }

    /// Which operand a token belongs to, counting from 1.
    fn operand_at(&self, token: usize) -> usize {
        let (mut depth, mut count) = (0, 1);
        for token in self.cursor.tokens[..token].iter().skip(self.cursor.at) {
            match token.kind {
                TokenKind::Punctuation(b'(' | b'[') => depth += 1,
                TokenKind::Punctuation(b')' | b']') => depth -= 1,
                TokenKind::Punctuation(b',') if depth == 0 => count += 1,
                _ => {}
            }
        }
        count
    }
}
