//! Turns records into the description of a processor, checking all that the code generator relies on.

mod assembler;
mod branches;
mod classes;
mod convention;
mod fields;
mod finisher;
mod frame;
mod inline_asm;
mod instructions;
mod operands;
mod params;
mod registers;
mod roles;
mod template;

use dag_core::description::{Description, Finisher, Unsupported};
use dag_core::op::{Op, Second, Subject};
use dag_core::rule::{Origin, Rule};

use crate::Prelude;
use crate::catalog::{Catalog, Table};
use crate::diagnostic::{Code, Diagnostic};
use crate::expand::{Class, Expander, Record, RecordId, ScopeId, Value, unknown};
use crate::failure::{Failure, Outcome, wrong_arity};
use crate::sources::Span;
use crate::syntax::ast;
use crate::typing::{self, Rules};

const DEFAULT_INSTRUCTION_SIZE: u32 = 4;
const DEFAULT_INLINE_STORES: u32 = 8;

struct Describer<'d, 'a> {
    expander: &'d mut Expander<'a>,
    catalog: Catalog,
    target: Record<'a>,
    finisher: Option<Finisher>,
    /// Those made from a `sem`.
    rules: Vec<Rule>,
}

/// Later tables refer to earlier ones. A record with an error leaves a gap, and what needs it fails in silence.
pub fn describe(
    expander: &mut Expander,
    target: RecordId,
    prelude: Prelude,
) -> Outcome<(Description, Origin, Rules)> {
    let target = expander.records[target.index()].clone();
    let finisher = finisher::finisher(expander)?;
    let catalog = registers::catalog(expander, &target, finisher.is_some())?;
    let mut this = Describer { expander, catalog, target, finisher, rules: Vec::new() };

    let features = this.table(Class::Feature, Describer::feature);
    this.catalog.states = this.table(Class::State, Describer::state);
    this.catalog.condition_states =
        this.table(Class::Condition, |this, record| this.expander.required_index(record, "state"));
    this.catalog.entry_values = this.table(Class::EntryValue, Describer::entry_value);
    this.catalog.imms = this.table(Class::Imm, Describer::imm);
    this.catalog.operands = this.table(Class::Operand, Describer::operand);
    this.catalog.nodes = this.table(Class::Node, Describer::node_signature);
    let customs = this.table(Class::Node, Describer::custom);
    let conditions = this.table(Class::Condition, Describer::condition);
    this.catalog.relocations = this.table(Class::Relocation, Describer::relocation);
    this.catalog.forms = this.table(Class::Form, Describer::form);
    this.catalog.insts = this.table(Class::Inst, Describer::inst);
    let cursors = this.table(Class::Cursor, Describer::cursor);

    this.check(|this| this.check_nodes_are_well_founded(&customs));
    this.table(Class::Operand, Describer::check_has_forms);
    this.table(Class::Condition, |this, record| this.check_inverse_condition(record, &conditions));
    this.table(Class::Inst, Describer::check_partners);
    let (frame, branches, conventions) = if this.finisher.is_some() {
        (Some(this.no_frame()), this.check(|this| this.only_jump()), Some(Vec::new()))
    } else {
        let frame = this.check(Describer::frame);
        this.table(Class::RegClass, |this, record| this.check_class_moves(record, frame.as_ref()));
        if let Some(frame) = &frame {
            this.table(Class::Convention, |this, record| this.check_convention_suits(frame, record));
        }
        (frame, this.check(Describer::branches), this.check(|this| this.conventions(&cursors)))
    };
    let assembler = this.check(Describer::assembler);
    let runtime_names = this.table(Class::Runtime, |_, record| assembler::runtime_name(record));
    let address_spaces = this.table(Class::AddressSpace, |_, record| address_spaces(record));
    let unsupported = this.unsupported();

    let mut rules = Rules { rules: std::mem::take(&mut this.rules), probes: Vec::new() };
    typing::rules(this.expander, &this.catalog, prelude, &mut rules);

    let Describer { expander, catalog, target, finisher, .. } = this;
    let stores = |field| Ok::<_, Failure>(target.count(field)?.unwrap_or(DEFAULT_INLINE_STORES));
    let description = Description {
        name: target.owned_name(),
        summary: summary(expander, target.span),
        triples: target.list("triples", Value::string)?,
        assumes: target.list("assumes", signed_feature)?,
        big_endian: expander.big_endian == Some(true),
        pointer: catalog.pointer,
        boolean: catalog.boolean,
        legal: catalog.legal,
        misaligned: target.list("misaligned", |ty| expander.ty(ty))?,
        address_spaces: address_spaces.complete()?.concat(),
        prefer_sign_extension: target.flag("prefer_sign_extension")?,
        copy_limit: stores("copy_limit")?,
        move_limit: stores("move_limit")?,
        set_limit: stores("set_limit")?,
        registers: catalog.registers,
        classes: catalog.classes,
        banks: catalog.banks,
        states: catalog.states.complete()?,
        conditions: conditions.complete()?,
        entry_values: catalog.entry_values.complete()?,
        features: features.complete()?,
        imms: catalog.imms.complete()?,
        relocations: catalog.relocations.complete()?,
        operands: catalog.operands.complete()?,
        forms: catalog.forms.complete()?,
        customs: customs.complete()?,
        insts: catalog.insts.complete()?,
        functions: std::mem::take(&mut expander.functions),
        hooks: std::mem::take(&mut expander.hooks),
        unsupported,
        capabilities: dag_core::description::Capabilities::of(finisher.as_ref()),
        finisher,
        cursors: cursors.complete()?,
        conventions: conventions.ok_or(Failure::Reported)?,
        frame: frame.ok_or(Failure::Reported)?,
        branches: branches.ok_or(Failure::Reported)?,
        assembler: assembler.ok_or(Failure::Reported)?,
        runtime_names: runtime_names.complete()?,
    };
    Ok((description, expander.origin(&target), rules))
}

impl<'a> Describer<'_, 'a> {
    fn table<T>(
        &mut self,
        class: Class,
        mut describe: impl FnMut(&mut Self, &Record<'a>) -> Outcome<T>,
    ) -> Table<T> {
        let records = self.expander.records_of(class);
        Table(records.iter().map(|record| self.check(|this| describe(this, record))).collect())
    }

    fn check<T>(&mut self, step: impl FnOnce(&mut Self) -> Outcome<T>) -> Option<T> {
        let outcome = if self.expander.errors.is_full() { Err(Failure::Reported) } else { step(self) };
        self.expander.keep(outcome)
    }

    fn instruction_size(&self) -> Outcome<u32> {
        Ok(self.target.count("instruction_size")?.unwrap_or(DEFAULT_INSTRUCTION_SIZE))
    }

    fn required_record(&self, class: Class) -> Outcome<Record<'a>> {
        self.expander
            .single(class)?
            .ok_or_else(|| missing_record(self.expander, &self.target, &class.with_article()))
    }

    fn unsupported(&mut self) -> Vec<Unsupported> {
        let declared = std::mem::take(&mut self.expander.unsupported);
        let each = declared
            .into_iter()
            .flat_map(|(bases, reason, scope)| bases.iter().map(move |base| (base, reason, scope)));
        each.filter_map(|(base, reason, scope)| self.check(|this| this.one_unsupported(base, reason, scope)))
            .collect()
    }

    fn one_unsupported(
        &mut self,
        base: &'a ast::Base,
        reason: &ast::Name,
        scope: ScopeId,
    ) -> Outcome<Unsupported> {
        let value = self.expander.evaluate_name(&base.name, scope)?;
        let name = value.name().unwrap_or(&base.name.text);
        let Some((op, signature)) = Op::from_name(name).and_then(|op| Some((op, op.signature()?))) else {
            let known = Op::GENERIC.iter().filter_map(|op| op.signature()).map(|signature| signature.name);
            return unknown("operation", name, value.span).did_you_mean(name, known).into();
        };
        let most =
            usize::from(signature.subject != Subject::None) + usize::from(signature.second != Second::None);
        if base.arguments.len() > most {
            return wrong_arity(
                name,
                most,
                base.arguments.len(),
                "type",
                self.expander.place(base.span, scope),
            )
            .into();
        }
        let types = base
            .arguments
            .iter()
            .map(|ty| self.expander.evaluate(ty, scope).and_then(|ty| self.expander.ty(&ty)));
        let types = types.collect::<Outcome<_>>()?;
        Ok(Unsupported { op, types, reason: String::from(&*self.expander.string_text(reason, scope)?) })
    }
}

/// Says nothing if the record may be one whose class couldn't be worked out.
fn missing_record(expander: &Expander, target: &Record, what: &str) -> Failure {
    if expander.records.iter().any(|record| record.class.is_none()) {
        return Failure::Reported;
    }
    let error = Diagnostic::error(Code::MissingRecord, format!("the target `{}` needs {what}", target.name));
    error.at(target.span, "").help("`docs/language.md` lists its fields under \"Built-in classes\"").into()
}

/// The first line of the `///` comment above `span`.
fn summary(expander: &Expander, span: Span) -> String {
    let file = expander.sources.file(span.file);
    let above = file.text[..file.line_of(span.start as usize).1].lines().rev();
    above.map_while(|line| line.trim_start().strip_prefix("///")).last().unwrap_or("").trim().to_owned()
}

fn address_spaces(record: &Record) -> Outcome<Vec<(u32, u8)>> {
    let space = record.required("space")?.number()?;
    record.required("numbers")?.list()?.iter().map(|number| Ok((number.number()?, space))).collect()
}

fn signed_feature(value: &Value) -> Outcome<String> {
    let text = value.string()?;
    if text.strip_prefix(['+', '-']).is_some_and(|name| !name.is_empty() && !name.contains(',')) {
        return Ok(text);
    }
    let error = fields::invalid("an assumption is a sign and the name of one feature", value.span);
    error
        .help("write `\"+name\"` if the instructions need it, and `\"-name\"` if they can't honour it")
        .into()
}
