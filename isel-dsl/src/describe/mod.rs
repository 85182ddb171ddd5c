//! Turns records into the description of a processor, checking all that the code generator relies on.

mod assembler;
mod branches;
mod classes;
mod convention;
mod encodings;
mod finisher;
mod frame;
mod inline_asm;
mod instructions;
mod nodes;
mod operands;
mod pairs;
mod params;
mod registers;
mod roles;
mod sites;
mod statements;
mod template;

use dag_core::description::{Capabilities, Description, Finisher, PlacedSpace, Unsupported};
use dag_core::op::{Op, Second, Subject};
use dag_core::rule::Origin;
use dag_core::ty::Ty;

use crate::catalog::{Catalog, Table};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Class, Evaluator, Record, Value, invalid, one_line, unknown};
use crate::expand::{Expanded, UnsupportedItem};
use crate::failure::{Failure, Outcome, StageOutput, wrong_arity};
use crate::program::{Encodings, Sites};
use crate::sources::{Sources, Span};

const DEFAULT_INSTRUCTION_SIZE: u32 = 4;
const DEFAULT_INLINE_STORES: u32 = 8;

pub struct Described {
    /// The records that rules can refer to, including those of a description that has errors.
    pub catalog: Catalog,
    /// Absent if a record has an error.
    pub description: Option<Description>,
    /// Where the `target` record is.
    pub origin: Origin,
    /// The library routines that records name, and where.
    pub routines: Vec<(String, Span)>,
    pub sites: Sites,
    pub encodings: Option<Encodings>,
}

struct Describer<'d, 'a> {
    expanded: &'d Expanded<'a>,
    evaluator: &'d mut Evaluator<'a>,
    catalog: Catalog,
    target: Record<'a>,
    finisher: Option<Finisher>,
    template_count: u32,
}

pub fn describe(expanded: &Expanded, sources: &mut Sources) -> StageOutput<Described> {
    Evaluator::run(expanded.definitions.clone(), sources, |evaluator| describe_records(expanded, evaluator))
}

/// Describes one class of records after another, since later classes refer to earlier ones. A record with an error
/// leaves a gap in its table, and whatever needs that record fails without a further message.
fn describe_records<'a>(expanded: &Expanded<'a>, evaluator: &mut Evaluator<'a>) -> Outcome<Described> {
    let target = evaluator.records()[expanded.target.index()].clone();
    let finisher = finisher::finisher(evaluator)?;
    let catalog = registers::catalog(evaluator, &target, finisher.is_some())?;
    let mut this = Describer { expanded, evaluator, catalog, target, finisher, template_count: 0 };

    let features = this.table(Class::Feature, Describer::feature);
    this.catalog.states = this.table(Class::State, Describer::state);
    this.catalog.condition_states =
        this.table(Class::Condition, |this, record| this.evaluator.required_index(record, "state"));
    this.catalog.entry_values = this.table(Class::EntryValue, Describer::entry_value);
    this.catalog.imms = this.table(Class::Imm, Describer::imm);
    this.catalog.operands = this.table(Class::Operand, Describer::operand);
    this.catalog.nodes = this.table(Class::Node, Describer::node_signature);
    let mut customs = this.table(Class::Node, Describer::custom);
    let stated_effects = this.table(Class::Node, |_, record| record.optional("effect", Value::bool));
    this.settle_effects(&mut customs, &stated_effects);
    let conditions = this.table(Class::Condition, Describer::condition);
    this.catalog.relocations = this.table(Class::Relocation, Describer::relocation);
    this.catalog.forms = this.table(Class::Form, Describer::form);
    this.catalog.insts = this.table(Class::Inst, Describer::inst);
    let cursors = this.table(Class::Cursor, Describer::cursor);

    this.check(|this| this.check_nodes_are_well_founded(&customs));
    this.table(Class::Node, |this, record| this.check_stated_effect(record));
    this.table(Class::Node, |this, record| this.check_intrinsic(record, &customs));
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
    let routines = this.named_routines();
    let address_spaces = this.table(Class::AddressSpace, |_, record| address_spaces(record));
    let placed_spaces = this.table(Class::AddressSpace, |_, record| placed_space(record));
    let unsupported = this.unsupported();

    let Describer { evaluator, catalog, target, finisher, .. } = this;
    let stores = |field| Ok::<_, Failure>(target.count(field)?.unwrap_or(DEFAULT_INLINE_STORES));
    let assemble = || {
        Ok(Description {
            name: target.owned_name(),
            summary: summary(evaluator, target.span),
            triples: target.list("triples", Value::string)?,
            assumes: target.list("assumes", signed_feature)?,
            clang_flags: target.list("clang_flags", clang_flag)?,
            big_endian: evaluator.definitions.big_endian == Some(true),
            pointer: catalog.pointer,
            int: int_type(evaluator, &target, catalog.pointer)?,
            comparison_result: match target.optional("comparison_result", |ty| evaluator.integer_type(ty))? {
                Some(ty) => ty,
                None => int_type(evaluator, &target, catalog.pointer)?,
            },
            boolean: catalog.boolean,
            legal: catalog.legal.clone(),
            misaligned: target.list("misaligned", |ty| evaluator.ty(ty))?,
            address_spaces: address_spaces.complete()?.concat(),
            placed_spaces: placed_spaces.complete()?.into_iter().flatten().collect(),
            prefer_sign_extension: target.flag("prefer_sign_extension")?,
            prefer_fma: target.flag("prefer_fma")?,
            volatile_updates: target.flag("volatile_updates")?,
            copy_limit: stores("copy_limit")?,
            move_limit: stores("move_limit")?,
            set_limit: stores("set_limit")?,
            registers: catalog.registers.clone(),
            classes: catalog.classes.clone(),
            banks: catalog.banks.clone(),
            states: catalog.states.clone().complete()?,
            conditions: conditions.complete()?,
            entry_values: catalog.entry_values.clone().complete()?,
            features: features.complete()?,
            imms: catalog.imms.clone().complete()?.into(),
            relocations: catalog.relocations.clone().complete()?,
            operands: catalog.operands.clone().complete()?,
            forms: catalog.forms.clone().complete()?,
            customs: customs.complete()?.into(),
            insts: catalog.insts.clone().complete()?.into(),
            functions: expanded.definitions.functions.clone(),
            hooks: expanded.definitions.hooks.clone(),
            unsupported,
            capabilities: Capabilities::of(finisher.as_ref()),
            finisher,
            cursors: cursors.complete()?,
            conventions: conventions.ok_or(Failure::Reported)?,
            frame: frame.ok_or(Failure::Reported)?,
            branches: branches.ok_or(Failure::Reported)?,
            assembler: assembler.ok_or(Failure::Reported)?,
            runtime_names: runtime_names.complete()?,
        })
    };
    let description = assemble();
    let mut description = evaluator.keep(description);
    let encodings = description.as_mut().and_then(|description| {
        let encodings = encodings::encodings(evaluator, &expanded.definitions.records, &catalog, description);
        evaluator.keep(encodings)?
    });
    Ok(Described {
        catalog,
        description,
        encodings,
        origin: evaluator.origin(&target),
        routines,
        sites: sites::sites(evaluator),
    })
}

impl<'a> Describer<'_, 'a> {
    fn table<T>(
        &mut self,
        class: Class,
        mut describe: impl FnMut(&mut Self, &Record<'a>) -> Outcome<T>,
    ) -> Table<T> {
        let records = self.expanded.definitions.records.iter().filter(|record| record.class == Some(class));
        Table(records.map(|record| self.check(|this| describe(this, record))).collect())
    }

    fn check<T>(&mut self, step: impl FnOnce(&mut Self) -> Outcome<T>) -> Option<T> {
        let outcome = if self.evaluator.errors.is_full() { Err(Failure::Reported) } else { step(self) };
        self.evaluator.keep(outcome)
    }

    fn instruction_size(&self) -> Outcome<u32> {
        Ok(self.target.count("instruction_size")?.unwrap_or(DEFAULT_INSTRUCTION_SIZE))
    }

    fn required_record(&self, class: Class) -> Outcome<Record<'a>> {
        self.evaluator
            .single(class)?
            .ok_or_else(|| missing_record(self.evaluator, &self.target, &class.with_article()))
    }

    /// A value that is no string has been reported already.
    fn named_routines(&self) -> Vec<(String, Span)> {
        let values = self.expanded.definitions.records.iter().filter_map(|record| match record.class? {
            Class::Runtime => record.value("name").ok()?,
            Class::Convention => record.value("routines").ok()?,
            _ => None,
        });
        values.flat_map(Value::elements).filter_map(|name| Some((name.string().ok()?, name.span))).collect()
    }

    fn unsupported(&mut self) -> Vec<Unsupported> {
        let items = self.expanded.items.unsupported.iter();
        items.filter_map(|item| self.check(|this| this.one_unsupported(item))).collect()
    }

    fn one_unsupported(&mut self, item: &UnsupportedItem<'a>) -> Outcome<Unsupported> {
        let &UnsupportedItem { operation: base, reason, scope } = item;
        let value = self.evaluator.evaluate_name(&base.name, scope)?;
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
                self.evaluator.place(base.span, scope),
            )
            .into();
        }
        let types = base
            .arguments
            .iter()
            .map(|ty| self.evaluator.evaluate(ty, scope).and_then(|ty| self.evaluator.ty(&ty)));
        let types = types.collect::<Outcome<_>>()?;
        Ok(Unsupported { op, types, reason: String::from(&*self.evaluator.string_text(reason, scope)?) })
    }
}

/// Reports that the target lacks a record, unless some record couldn't be resolved and may be that one.
fn missing_record(evaluator: &Evaluator, target: &Record, what: &str) -> Failure {
    if evaluator.records().iter().any(|record| record.class.is_none()) {
        return Failure::Reported;
    }
    let error = Diagnostic::error(Code::MissingRecord, format!("the target `{}` needs {what}", target.name));
    error.at(target.span, "").help("`docs/language.md` lists its fields under \"Built-in classes\"").into()
}

/// The first line of the `///` comment above `span`.
fn summary(evaluator: &Evaluator, span: Span) -> String {
    let file = evaluator.sources.file(span.file);
    let above = file.text[..file.line_of(span.start as usize).1].lines().rev();
    above.map_while(|line| line.trim_start().strip_prefix("///")).last().unwrap_or("").trim().to_owned()
}

fn address_spaces(record: &Record) -> Outcome<Vec<(u32, u8)>> {
    let space = record.required("space")?.number()?;
    record.required("numbers")?.list()?.iter().map(|number| Ok((number.number()?, space))).collect()
}

fn placed_space(record: &Record) -> Outcome<Option<PlacedSpace>> {
    let (base, section) = (record.optional("base", Value::number)?, record.optional("section", one_line)?);
    let space = record.required("space")?.number()?;
    if section.is_some() && space == 0 {
        return invalid("the variables of space 0 have the usual sections", record.span_of("section")).into();
    }
    Ok((base.is_some() || section.is_some()).then(|| PlacedSpace { space, base: base.unwrap_or(0), section }))
}

fn signed_feature(value: &Value) -> Outcome<String> {
    let text = value.string()?;
    if text.strip_prefix(['+', '-']).is_some_and(|name| !name.is_empty() && !name.contains(',')) {
        return Ok(text);
    }
    let error = invalid("an assumption is a sign and the name of one feature", value.span);
    error
        .help("write `\"+name\"` if the instructions need it, and `\"-name\"` if they can't honour it")
        .into()
}

/// Other flags can make clang load code or write files, which opening a description must never do.
fn clang_flag(value: &Value) -> Outcome<String> {
    let text = value.string()?;
    let is_safe =
        ["--target=", "-m", "-D"].iter().any(|start| text.len() > start.len() && text.starts_with(start))
            && !["-mllvm", "-mmlir", "-module"].iter().any(|start| text.starts_with(start));
    if is_safe {
        return Ok(text);
    }
    let error = invalid("this flag doesn't describe a processor", value.span);
    error
        .help("list only `--target=TRIPLE`, `-DNAME` and flags such as `-march=NAME`, one to a string")
        .into()
}

/// C's `int` has 32 bits, unless pointers have 16.
fn int_type<'a>(evaluator: &Evaluator<'a>, target: &Record<'a>, pointer: Ty) -> Outcome<Ty> {
    let usual = if pointer == Ty::I16 { Ty::I16 } else { Ty::I32 };
    match target.optional("int", |ty| evaluator.ty(ty))? {
        None => Ok(usual),
        Some(ty) if ty == usual || ty == Ty::I32 => Ok(ty),
        Some(_) => {
            invalid("`int` must be `i32`, or `i16` where pointers have 16 bits", target.span_of("int")).into()
        }
    }
}
