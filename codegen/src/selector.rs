//! The pipeline as far as selection, for a target that has no conventions and no frame.
//!
//! No convention places anything: `Entry` and a call define a register for each part that they receive, and a call
//! and a return use one for each part that they pass.

use std::cell::OnceCell;

use dag_core::Target;
use llvm_reader::{Body, Error, GlobalId, GlobalKind, Module, Op, ValueKind};
use output::gnu::{Syntax, Text};

use crate::failure::error_in;
use crate::globals::Data;
use crate::requests::Subtargets;
use crate::translate::Translation;
use crate::{Event, Observer, Options, Unit, mir};

pub struct Selector<'a> {
    pub unit: Unit<'a>,
    body: Body<'a>,
    subtargets: Subtargets<'a>,
    translation: Translation,
    syntax: OnceCell<Syntax<'a>>,
}

impl<'a> Selector<'a> {
    pub fn new(
        module: &'a Module<'a>,
        target: &'a Target,
        options: &'a Options,
        observer: Option<Observer<'a>>,
    ) -> Result<Self, Vec<Error>> {
        let (body, subtargets, translation, syntax) = Default::default();
        Ok(Selector {
            unit: Unit::new(module, target, options, observer)?,
            body,
            subtargets,
            translation,
            syntax,
        })
    }

    /// The machine IR of a function that the module defines.
    pub fn function(&mut self, id: GlobalId) -> Result<mir::Function, Error> {
        let module = self.unit.module;
        let source = module[id].function().expect("only functions have bodies");
        self.unit.pass_ended("finish");
        self.unit.tell(Event::Function(&module[id].name));
        module.read_body(id, &mut self.body)?;
        self.unit.pass_ended("read");
        let mut selected = mir::Function::default();
        let refuse = |offset: u32, reason: String| error_in(self.unit.module, id, offset, reason);
        let start = module[id].span.start;
        let subtarget = self.subtargets.of(&self.unit.requests, module, id, &self.body)?;
        if let Some((offset, what)) =
            self.needs_frame().or(source.variadic.then_some((start, "a variadic function")))
        {
            return Err(refuse(offset, format!("{what} is not supported")));
        }
        self.translation.run(&self.unit, None, id, &self.body, subtarget, &mut selected)?;
        Ok(selected)
    }

    /// The first instruction that can't be built without a frame, a convention or flat addresses.
    fn needs_frame(&self) -> Option<(u32, &'static str)> {
        let (module, body) = (self.unit.module, &self.body);
        body.insts.iter().find_map(|inst| {
            let what = match inst.op {
                Op::Invoke { .. } | Op::LandingPad { .. } | Op::Resume(_) => "an exception",
                Op::VaArg(_) => "`va_arg`",
                Op::CallBr { .. } => "inline assembly",
                Op::Cast(llvm_reader::CastOp::AddrSpaceCast, _) => "a cast between address spaces",
                Op::Call(call) => match body[call].callee.kind {
                    ValueKind::InlineAsm(_) => "inline assembly",
                    ValueKind::Global(..) if body[call].variadic => "a variadic call",
                    ValueKind::Global(callee, 0) if module[callee].name.starts_with("llvm.va_") => {
                        "a `va_list`"
                    }
                    ValueKind::Global(_, 0) => return None,
                    _ => "a call through a pointer",
                },
                _ => return None,
            };
            Some((inst.offset, what))
        })
    }

    /// The assembler's directives for the first value of a variable.
    pub fn initializer(&self, id: GlobalId) -> Result<String, String> {
        let GlobalKind::Variable { initializer: Some(value), .. } = self.unit.module[id].kind else {
            return Err("it has no definition".into());
        };
        let data = Data::of(&self.unit, value)?;
        if data.holds_address() {
            return Err("it holds an address".into());
        }
        let mut text = Text::new(self.syntax.get_or_init(|| Syntax::new(self.unit.target)));
        data.write(&self.unit, &mut text);
        Ok(String::from_utf8_lossy(text.as_bytes()).into())
    }
}
