//! Turns the records that give bits into an instruction set.

mod alternatives;
mod behaviours;
mod bits;
mod board;
mod fixups;
mod layouts;
mod operands;
mod registers;
mod spellings;

use std::mem::take;
use std::rc::Rc;

use assembly::hardware::Hardware;
use assembly::samples::boundaries;
use assembly::set::{
    self, Definition, Immediate, Instruction, InstructionId, InstructionSet, ModeChange, Role,
};
use dag_core::Mode;
use dag_core::description::Description;
use dag_core::evaluate::evaluate;
use dag_core::expr::{Builtin, Expr};
use rustc_hash::FxHashMap;

use self::bits::PieceWidth;
use self::operands::{Operands, Storage};
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Class, EncodingNames, Evaluator, Record, Site, Value, invalid};
use crate::failure::{Failure, Outcome, over_limit};
use crate::program::{Encodings, InstFacts, Restated};

/// The fields that mean nothing without an `encoding`.
const COMPANIONS: [&str; 5] = ["fixups", "aliases", "intel", "does", "cycles"];

struct SetBuilder<'b, 'a> {
    evaluator: &'b mut Evaluator<'a>,
    records: &'b [Record<'a>],
    catalog: &'b Catalog,
    description: &'b Description,
    set: InstructionSet,
    hardware: Hardware,
    restated: Vec<Restated>,
    /// For each `RegClass`, its numbers.
    class_numberings: Vec<Option<set::NumberingId>>,
    names: Rc<EncodingNames>,
    /// For each `Operand`, and then each `AsmOperand`.
    storage: Vec<Storage<'b, 'a>>,
    piece_names: Vec<String>,
    piece_widths: FxHashMap<(set::OperandId, set::PieceId), PieceWidth>,
}

fn malformed(message: impl Into<String>, value: &Value) -> Diagnostic {
    Diagnostic::error(Code::Bits, message).at(value.span, "in this template")
}

/// It gives nothing for a description that writes only text, or whose bits go to its finisher.
pub(super) fn encodings<'a>(
    evaluator: &mut Evaluator<'a>,
    records: &[Record<'a>],
    catalog: &Catalog,
    description: &mut Description,
) -> Outcome<Option<Encodings>> {
    if let Some(layout) =
        evaluator.records_of(Class::Layout).first().filter(|_| description.finisher.is_none())
    {
        return invalid("only a finisher can fill in a `Layout`", layout.span).into();
    }
    let Some(object) = evaluator.single(Class::Object)? else {
        let has_bits = |record: &Record| record.field("encoding").is_some();
        let Some(record) = records.iter().find(|record| has_bits(record) || board::is_part(record)) else {
            return Ok(None);
        };
        let need = if has_bits(record) { "has bits" } else { "needs encodings" };
        return Diagnostic::error(
            Code::MissingRecord,
            format!("`{}` {need}, but there is no `Object`", record.name),
        )
        .at(record.span_of("encoding"), "")
        .help("add `def Elf : Object { machine = NUMBER; }`, with the ELF number of the machine")
        .into();
    };
    let (set, class_numberings, names, storage, piece_names, piece_widths) = Default::default();
    let mut builder = SetBuilder {
        evaluator,
        records,
        catalog,
        description,
        set,
        hardware: Hardware::default(),
        restated: Vec::new(),
        class_numberings,
        names,
        storage,
        piece_names,
        piece_widths,
    };
    if description.finisher.is_none() {
        return builder.build(&object).map(Some);
    }
    let object = builder.finisher_object(&object)?;
    if let Some(finisher) = &mut description.finisher {
        finisher.object = Some(object);
    }
    Ok(None)
}

impl<'b, 'a> SetBuilder<'b, 'a> {
    fn build(&mut self, object: &Record<'a>) -> Outcome<Encodings> {
        self.options()?;
        self.registers()?;
        self.set.immediates = self.all(&[Class::Imm], Self::immediate)?;
        self.set.fixups = self.all(&[Class::Fixup], Self::fixup)?;
        self.set.object = self.object(object)?;
        let (set, origins, bits, imms, insts, diagnostics, claims) = Default::default();
        let mut encodings = Encodings {
            set,
            hardware: Hardware::default(),
            object: object.span,
            routines: self.board()?,
            restated: Vec::new(),
            origins,
            bits,
            imms,
            insts,
            diagnostics,
            claims,
        };
        self.forms()?;
        self.all(&[Class::Inst, Class::AsmInst, Class::AsmDirective], |this, record| {
            let id = InstructionId::new(this.set.instructions.len());
            let instruction = this.instruction(record)?;
            if record.class == Some(Class::Inst) {
                let [states_size, states_range] =
                    ["size", "range"].map(|it| record.field(it).map(|_| record.span_of(it)));
                let (own, asm) = (instruction.as_ref().map(|_| id), record.span_of("asm"));
                encodings.insts.push(InstFacts { own, asm, states_size, states_range });
            }
            if let Some(instruction) = instruction {
                encodings.origins.push(this.evaluator.origin(record));
                encodings.bits.push(record.span_of("encoding"));
                this.set.instructions.push(instruction);
            }
            Ok(())
        })?;
        self.set.index_spellings();
        encodings.imms = self.of(&[Class::Imm]).map(|record| record.span).collect();
        let (set, hardware, restated) =
            (take(&mut self.set), take(&mut self.hardware), take(&mut self.restated));
        Ok(Encodings { set, hardware, restated, ..encodings })
    }

    fn of<'c>(&self, classes: &'c [Class]) -> impl Iterator<Item = &'b Record<'a>> + use<'b, 'a, 'c> {
        self.records.iter().filter(|record| record.class.is_some_and(|class| classes.contains(&class)))
    }

    /// Describes the records of some classes, and reports each one's error.
    fn all<T>(
        &mut self,
        classes: &[Class],
        mut describe: impl FnMut(&mut Self, &'b Record<'a>) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let described = self.of(classes).map(|record| {
            let outcome =
                if self.evaluator.errors.is_full() { Err(Failure::Reported) } else { describe(self, record) };
            self.evaluator.keep(outcome)
        });
        Vec::from_iter(described).into_iter().collect::<Option<_>>().ok_or(Failure::Reported)
    }

    fn options(&mut self) -> Outcome<()> {
        for record in self.of(&[Class::AsmOption]) {
            let bit = self.description.features.len() + record.index;
            if bit >= Mode::MAX_FEATURES {
                return over_limit("features and options", Mode::MAX_FEATURES, record.span).into();
            }
            self.set.options.push(record.owned_name());
            self.set.default_options |= u128::from(record.flag("default")?) << bit;
        }
        Ok(())
    }

    /// The bit of a feature or an option in a mode.
    fn mode_bit(&self, value: &Value<'a>) -> Outcome<usize> {
        match self.evaluator.as_record(value)? {
            Some((id, Class::Feature)) => Ok(self.records[id.index()].index),
            _ => Ok(self.description.features.len() + self.evaluator.record(value, Class::AsmOption)?),
        }
    }

    fn immediate(&mut self, record: &Record<'a>) -> Outcome<Immediate> {
        record.both_or_neither("encode", "decode")?;
        let (imm, functions) = (&self.description.imms[record.index], &self.description.functions);
        let mut function =
            |field, name| self.evaluator.function_field(record, field, &[name], Site::Imm(imm.ty));
        let (parse, encode, decode) =
            (function("parse", "n")?, function("encode", "c")?, function("decode", "f")?);
        let call = |function, value: i64| evaluate(function, functions, &[value.into()], &());
        let bits = imm.ty.bits().min(64);
        let is_stored_negative =
            |value| encode.as_ref().map_or(value < 0, |it| call(it, value).is_some_and(|it| it < 0));
        let is_signed = boundaries(bits)
            .into_iter()
            .any(|it| is_stored_negative(it) && call(&imm.accepts, it) != Some(0));
        let signed = |bits: u32| (i64::MIN >> (64 - bits), i64::MAX >> (64 - bits));
        let bounds = match &imm.accepts {
            Expr::Int(1) => Some(signed(bits)),
            Expr::Apply(test, arguments)
                if let [Expr::Local(0), Expr::Int(width @ 1..64)] = arguments[..] =>
            {
                match test {
                    Builtin::FitsSigned => Some(signed(bits.min(width as u32))),
                    Builtin::FitsUnsigned if (width as u32) < bits => Some((0, signed(width as u32 + 1).1)),
                    _ => None,
                }
            }
            _ => None,
        };
        Ok(Immediate { parse, encode, decode, is_signed, bounds })
    }

    /// It gives nothing for an `Inst` that has no bits of its own.
    fn instruction(&mut self, record: &'b Record<'a>) -> Outcome<Option<Instruction>> {
        if record.class == Some(Class::Inst) && record.field("encoding").is_none() {
            let Some(field) = COMPANIONS.into_iter().find(|field| record.field(field).is_some()) else {
                return Ok(None);
            };
            return record.both_or_neither(field, "encoding").map(|()| None);
        }
        let operands = self.operands(record)?;
        let definition = self.definition(record, &operands)?;
        let mask = |field| {
            Ok::<_, Failure>(
                record.list(field, |it| self.mode_bit(it))?.iter().fold(0, |all, bit| all | 1 << bit),
            )
        };
        let role = match record.class {
            Some(Class::AsmDirective) => Role::Directive(Box::new(ModeChange {
                saves: record.flag("saves")?,
                restores: record.flag("restores")?,
                enables: mask("enables")?,
                disables: mask("disables")?,
            })),
            _ if record.flag("prefix")? => Role::Prefix,
            _ => Role::Plain,
        };
        if role == Role::Prefix && !definition.params.is_empty() {
            return invalid("a prefix can't have operands", record.span_of("operands")).into();
        }
        if role != Role::Prefix && record.field("infix").is_some() {
            return invalid("only a prefix can have an `infix`", record.span_of("infix")).into();
        }
        let behaviour = self.behaviour(record, &operands)?;
        self.hardware.behaviours.push(behaviour);
        Ok(Some(Instruction {
            definition,
            role,
            delay_slot: record.flag("delay_slot")?,
            slots: operands.slots,
        }))
    }

    /// The definition of an instruction or a form.
    fn definition(&mut self, record: &'b Record<'a>, operands: &Operands<'b, 'a>) -> Outcome<Definition> {
        let spellings = self.spellings(record, operands)?;
        let alternatives = self.alternatives(record, operands)?;
        let mut params = operands.params.clone();
        // A symbol that is only ever stored as a distance is as good as a label.
        let mut fixups = alternatives.iter().flat_map(|alternative| &alternative.fixups).peekable();
        if !is_form(record)
            && fixups.peek().is_some()
            && fixups.all(|&fixup| self.set[fixup].origin.is_some())
        {
            let own = params
                .iter_mut()
                .filter(|param| param.kind == set::Kind::Symbol && !param.name.contains('.'));
            own.for_each(|param| param.kind = set::Kind::Label);
        }
        Ok(Definition { name: record.owned_name(), params, spellings, alternatives })
    }
}

fn is_form(record: &Record) -> bool {
    matches!(record.class, Some(Class::Form | Class::AsmForm))
}
