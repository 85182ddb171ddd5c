//! The sink that makes a part of an object.

use std::sync::OnceLock;

use assembly::plan::{Plan, Shape};
use assembly::recipe::Operands as _;
use assembly::syntax::{self, Binding, Frame, Visibility};
use assembly::{Bound, Emitter, Isa, Span, SymbolId, Value};
use dag_core::description::Template;
use dag_core::id::InstId;
use dag_core::lazy::LazyList;
use output::gnu::{Syntax, Text};
use output::{
    Argument, Attribute, Encoding, Fragment, FrameEvent, Label, Link, Operand, Operands, Section, Sink,
    SourceLine, Symbol, SymbolType,
};
use smallvec::SmallVec;

use crate::draft::{Definition, Draft};
use crate::labels::{Given, Labels};
use crate::memo::Memo;
use crate::recording::Recording;
use crate::sections::Sections;
use crate::source::Assembler;

type Parsed = Result<Plan, assembly::Error>;
type Recordings<'i> = Memo<u128, Option<Recording<'i>>>;

/// A template's id, with the shapes of its arguments.
type TemplateKey = (u32, Vec<Shape>);

/// The templates are spread over so many lists by their ids, which keeps each short.
const TEMPLATE_LISTS: usize = 13;

/// The templates that no recipe covers, each parsed when it is first used. All the parts of a file share them, on any thread.
pub struct Plans<'a> {
    isa: &'a Isa<'a>,
    /// For each instruction, a plan for each shape of its operands.
    insts: OnceLock<LazyList<Memo<Vec<Shape>, Parsed>>>,
    /// Each other template has a plan, and a recording for each mode that it is used in.
    others: [Memo<TemplateKey, (Parsed, Recordings<'a>)>; TEMPLATE_LISTS],
    /// Inline assembly is text, so its operands are printed.
    syntax: OnceLock<Syntax<'a>>,
    target: &'a dag_core::Target,
}

impl<'a> Plans<'a> {
    pub fn new(target: &'a dag_core::Target, isa: &'a Isa<'a>) -> Self {
        let (insts, others, syntax) = Default::default();
        Plans { isa, insts, others, syntax, target }
    }
}

pub struct ObjectSink<'p, 'i> {
    plans: &'p Plans<'i>,
    assembler: Assembler<'i>,
    labels: Labels,
    sections: Sections,
}

impl<'p, 'i> ObjectSink<'p, 'i> {
    /// Starts a file, with these features on.
    pub fn new(plans: &'p Plans<'i>, features: u128) -> Self {
        ObjectSink::with(plans, Assembler::new(plans.isa, features))
    }

    fn with(plans: &'p Plans<'i>, assembler: Assembler<'i>) -> Self {
        ObjectSink { plans, assembler, labels: Labels::default(), sections: Sections::default() }
    }

    pub fn into_draft(self) -> Draft<'i> {
        self.assembler.into_draft()
    }

    #[inline]
    fn id(&mut self, symbol: Symbol) -> SymbolId {
        self.labels.id(&mut self.assembler.draft, symbol)
    }

    fn here(&mut self) -> SymbolId {
        let draft = &mut self.assembler.draft;
        let here = draft.temporary();
        draft.define(here).expect("it is new");
        here
    }

    fn value(&mut self, value: output::Value) -> Value {
        match value {
            output::Value::Unsigned(number) => Value::number(number as i64),
            output::Value::Signed(number) => Value::number(number),
            output::Value::Address(symbol, addend) => Value::address(self.id(symbol), addend),
            output::Value::Difference { to, from, addend } => {
                Value { minus: Some(self.id(from)), ..Value::address(self.id(to), addend) }
            }
            output::Value::Relative(symbol) => {
                Value { minus: Some(self.here()), ..Value::address(self.id(symbol), 0) }
            }
        }
    }

    /// Encodes an instruction by its plan, from the step on at which its recipes have given up.
    #[inline(never)]
    fn encode(
        &mut self,
        id: InstId,
        operands: &mut impl Operands,
        step: usize,
    ) -> Result<(), assembly::Error> {
        let (Plans { isa, insts, .. }, mut given) =
            (self.plans, Given { operands, labels: &mut self.labels });
        let (mut shapes, mut count) = (SmallVec::<[Shape; 12]>::new(), isa.description[id].param_count());
        while shapes.len() < count {
            let shape = given.shape(shapes.len());
            count += if let Shape::Form(form) = shape { isa.description[form].parts.len() } else { 0 };
            shapes.push(shape);
        }
        let insts = insts.get_or_init(|| LazyList::new(isa.description.insts.len()));
        let parse = || (shapes.to_vec(), Plan::of_inst(isa, id, &shapes));
        let plan = insts.get_or_init(id.index(), Memo::default).get(|known| known[..] == shapes[..], parse);
        let (plan, Assembler { encoder, draft, .. }) =
            (plan.as_ref().map_err(Clone::clone)?, &mut self.assembler);
        let bound = plan.bind(isa, |position| match given.operands.get(position) {
            Operand::Register(register) => Bound::Register(register),
            Operand::Immediate(number) => Bound::Value(Value::number(number)),
            _ => Bound::Value(
                given.address(position, draft).expect("a plan has no hole for any other operand"),
            ),
        })?;
        encoder.plan_from(plan, step, &bound, draft)
    }

    /// Emits a template from its recording, unless it can have none.
    fn play(&mut self, plan: &Parsed, recordings: &Recordings<'i>, arguments: &[Argument]) -> Option<()> {
        let (plan, Assembler { encoder, draft, .. }) = (plan.as_ref().ok()?, &mut self.assembler);
        if arguments.iter().any(|it| matches!(it, Argument::Number(_) | Argument::Offset(..))) {
            return None;
        }
        let register =
            |it: &Argument| if let Argument::Register { register, .. } = *it { Some(register) } else { None };
        let record = || {
            let registers = Vec::from_iter(arguments.iter().map(register));
            (encoder.mode, Recording::new(self.plans.isa, plan, &registers, encoder.mode))
        };
        let recording = recordings.get(|&mode| mode == encoder.mode, record).as_ref()?;
        recording.play(draft, |draft, position| match arguments[position] {
            Argument::Symbol(symbol) => self.labels.id(draft, symbol),
            _ => unreachable!("only a symbol is left open"),
        });
        encoder.mode = recording.mode;
        Some(())
    }

    /// Makes the names that labels have in text stand for their symbols.
    fn name_label(&mut self, label: Label, syntax: &Syntax) {
        let mut name = Text::new(syntax);
        name.label(label.into());
        let name = String::from_utf8_lossy(name.as_bytes());
        let id = self.id(label.into());
        *self.assembler.draft.symbols.names.entry(name.trim_end_matches([':', '\n'])) = Some(id);
    }
}

impl Sink for ObjectSink<'_, '_> {
    fn fork(&self) -> Self {
        ObjectSink::with(self.plans, self.assembler.fork())
    }

    fn list_names<'n>(&mut self, names: impl ExactSizeIterator<Item = &'n str>) {
        self.assembler.draft.symbols.names.set_list(names);
    }

    fn origin(&mut self, bytes: std::ops::Range<u32>) {
        self.assembler.draft.site = Span { start: bytes.start, end: bytes.end };
    }

    fn features(&mut self, features: u128) {
        let encoder = &mut self.assembler.encoder;
        encoder.mode = encoder.mode & encoder.isa.option_bits() | features;
    }

    fn section(&mut self, section: &Section) {
        let link = if let Some(Link::To(symbol)) = section.link { Some(self.id(symbol)) } else { None };
        let draft = &mut self.assembler.draft;
        let outcome = self.sections.id(draft, section, link).map(|id| draft.enter(id));
        draft.check(outcome);
    }

    fn align(&mut self, log2: u8) {
        self.assembler.draft.align(log2, None, None);
    }

    #[inline]
    fn label(&mut self, symbol: Symbol) {
        let id = self.id(symbol);
        let outcome = self.assembler.draft.define(id);
        self.assembler.draft.check(outcome);
    }

    fn attribute(&mut self, symbol: Symbol, attribute: Attribute) {
        let id = self.id(symbol);
        let size = match attribute {
            Attribute::Size(size) => Some(Value::number(size as i64)),
            Attribute::EndsHere => Some(Value { minus: Some(id), ..Value::address(self.here(), 0) }),
            _ => None,
        };
        let attribute = match attribute {
            Attribute::Global => syntax::Attribute::Binding(Binding::Global),
            Attribute::Weak => syntax::Attribute::Binding(Binding::Weak),
            Attribute::Hidden => syntax::Attribute::Visibility(Visibility::Hidden),
            Attribute::Protected => syntax::Attribute::Visibility(Visibility::Protected),
            Attribute::Type(SymbolType::Function) => syntax::Attribute::Type(syntax::SymbolType::Function),
            Attribute::Type(SymbolType::Object) => syntax::Attribute::Type(syntax::SymbolType::Object),
            Attribute::Type(SymbolType::IndirectFunction) => {
                syntax::Attribute::Type(syntax::SymbolType::IndirectFunction)
            }
            Attribute::Size(_) | Attribute::EndsHere => {
                return self.assembler.draft.symbols[id].attributes_mut().size = size;
            }
        };
        self.assembler.draft.set_attribute(id, attribute);
    }

    fn equate(&mut self, symbol: Symbol, target: Symbol, addend: i64) {
        let (id, value) = (self.id(symbol), Value::address(self.id(target), addend));
        let draft = &mut self.assembler.draft;
        let outcome = draft.symbols.define(id, Definition::Equal(Box::new(value)), draft.site);
        draft.check(outcome);
    }

    fn weak_reference(&mut self, alias: Symbol, target: Symbol) {
        let (alias, target) = (self.id(alias), self.id(target));
        let draft = &mut self.assembler.draft;
        let outcome = draft.symbols.define(alias, Definition::WeakAlias(target), draft.site);
        draft.check(outcome);
    }

    fn common(&mut self, symbol: Symbol, size: u64, align: u64) {
        let id = self.id(symbol);
        let outcome = self.assembler.draft.common(id, size, Some(align), false);
        self.assembler.draft.check(outcome);
    }

    #[inline]
    fn instruction(&mut self, id: InstId, operands: &mut impl Operands) -> Result<(), String> {
        let Assembler { encoder, draft, .. } = &mut self.assembler;
        let mut given = Given { operands, labels: &mut self.labels };
        let Some(step) = encoder.isa.follow_recipes(id, &encoder.mode, &mut given, draft) else {
            return Ok(());
        };
        self.encode(id, operands, step).map_err(|error| {
            let name = &self.plans.isa.description[id].name;
            format!("the target's `{name}` doesn't assemble, so write this as text: {}", error.message)
        })
    }

    fn template(&mut self, template: &Template, arguments: &[Argument]) {
        if template.lines.is_empty() {
            return;
        }
        let shape = |argument: &Argument| match *argument {
            Argument::Register { register, bits } => Shape::Register(register, bits),
            _ => Shape::Plain,
        };
        let (Plans { isa, others, .. }, shapes) =
            (self.plans, SmallVec::<[Shape; 2]>::from_iter(arguments.iter().map(shape)));
        let parse = || {
            let parsed = Plan::of_template(isa, &template.lines, &shapes);
            ((template.id, shapes.to_vec()), (parsed, Memo::default()))
        };
        let (plan, recordings) = others[template.id as usize % TEMPLATE_LISTS]
            .get(|it| it.0 == template.id && it.1[..] == shapes[..], parse);
        if self.play(plan, recordings, arguments).is_some() {
            return;
        }
        let outcome = plan.as_ref().map_err(Clone::clone).and_then(|plan| {
            let bound = plan.bind(isa, |position| match arguments[position] {
                Argument::Symbol(symbol) => Bound::Value(Value::address(self.id(symbol), 0)),
                Argument::Offset(symbol, addend) => Bound::Value(Value::address(self.id(symbol), addend)),
                Argument::Number(number) => Bound::Value(Value::number(number)),
                Argument::Register { register, .. } => Bound::Register(register),
            })?;
            self.assembler.encoder.plan(plan, &bound, &mut self.assembler.draft)
        });
        outcome.unwrap_or_else(|error| self.assembler.report(error));
    }

    fn inline_assembly(
        &mut self,
        fragments: &[Fragment],
        operands: &mut impl Operands,
    ) -> Result<(), String> {
        let plans = self.plans;
        let syntax = plans.syntax.get_or_init(|| Syntax::new(plans.target));
        let mut text = Text::new(syntax);
        text.inline_assembly(fragments, operands)?;
        for position in
            fragments.iter().filter_map(|it| if let Fragment::Operand(at) = *it { Some(at) } else { None })
        {
            let parts = if let Operand::Form(form) = operands.get(position) {
                plans.isa.description[form].parts.len()
            } else {
                0
            };
            for position in position..=position + parts {
                match operands.get(position) {
                    Operand::Label(label) => self.name_label(label, syntax),
                    Operand::Symbol { symbol, .. } if let Symbol::Label(label) = operands.symbol(symbol) => {
                        self.name_label(label, syntax)
                    }
                    _ => {}
                }
            }
        }
        self.module_assembly(&String::from_utf8_lossy(text.as_bytes()));
        Ok(())
    }

    fn module_assembly(&mut self, lines: &str) {
        self.assembler.inserted(lines);
    }

    #[inline]
    fn integer(&mut self, size: u8, value: u64) {
        self.assembler.draft.integer(size, value);
    }

    #[inline]
    fn data(&mut self, encoding: Encoding, values: &[output::Value]) {
        for &value in values {
            let (value, draft) = (self.value(value), &mut self.assembler.draft);
            match encoding {
                Encoding::Fixed(size) => {
                    let outcome = draft.datum(size, value);
                    draft.check(outcome);
                }
                _ => draft.leb128(encoding == Encoding::Sleb128, value),
            }
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.assembler.draft.section().bytes.extend_from_slice(bytes);
    }

    fn string(&mut self, text: &str) {
        self.bytes(text.as_bytes());
        self.bytes(&[0]);
    }

    fn zeros(&mut self, count: u64) {
        self.assembler.draft.fill(&[0], Value::number(count as i64));
    }

    fn source_name(&mut self, name: &str) {
        self.assembler.draft.source_name = Some(name.into());
    }

    fn source_file(&mut self, number: u32, path: &str) {
        let draft = &mut self.assembler.draft;
        draft.source_files.push((number, path.into(), draft.site));
    }

    fn source_line(&mut self, SourceLine { file, line, column, ends_prologue }: SourceLine) {
        self.assembler.draft.add_row(syntax::SourceLine {
            file,
            line,
            column,
            ends_prologue,
            ..Default::default()
        });
    }

    fn frame(&mut self, event: FrameEvent) {
        let (FrameEvent::Cfa { offset, .. }
        | FrameEvent::CfaOffset(offset)
        | FrameEvent::Saved { offset, .. }) = event
        else {
            return self.frame_step(event, 0);
        };
        match offset.try_into() {
            Ok(offset) => self.frame_step(event, offset),
            Err(_) => self.assembler.report("call frame information can't describe a frame of 2 GiB".into()),
        }
    }
}

impl ObjectSink<'_, '_> {
    /// `offset` is that of the event, if it has one.
    fn frame_step(&mut self, event: FrameEvent, offset: i32) {
        let (step, symbol) = match event {
            FrameEvent::Start => (Frame::Start { is_simple: false }, None),
            FrameEvent::End => (Frame::End, None),
            FrameEvent::Personality { encoding, symbol } => {
                (Frame::Personality(encoding), Some(self.id(symbol)))
            }
            FrameEvent::ExceptionTable { encoding, symbol } => {
                (Frame::ExceptionTable(encoding), Some(self.id(symbol)))
            }
            FrameEvent::Cfa { register, .. } => (Frame::Cfa(register, offset), None),
            FrameEvent::CfaOffset(_) => (Frame::CfaOffset(offset), None),
            FrameEvent::Saved { register, .. } => (Frame::Saved(register, offset), None),
            FrameEvent::Remember => (Frame::Remember, None),
            FrameEvent::Restore => (Frame::Restore, None),
        };
        self.assembler.draft.add_frame_step(step, symbol);
    }
}
