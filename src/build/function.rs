//! The builder of one function: its handles, its constants and variables, and what all instructions have in common.

use std::fmt;
use std::panic::Location;

use llvm_reader::{self as ir, BlockId, LocalId, ValueKind};

use super::draft::{Draft, Step, Use};
use super::finish::finish;
use super::misuse::{Caller, Checks, Owner, report, require};
use super::module::SourceLine;
use super::{DataId, FunctionId, Module, Signature, Type};
use crate::Diagnostics;

/// A value in one function. It can be used wherever every path has passed through the block that made it.
///
/// Constants and the addresses of functions, data and stack slots can be used anywhere in the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(LocalId, Owner);

/// A block of one function: a run of instructions that ends with a jump, a branch, a switch, a return or a trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) BlockId, pub(super) Owner);

/// A mutable variable of one function. It has no address, so it can live in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(u32, Owner);

/// Defines one function, which [`Module::define_function`] has started.
///
/// Each instruction goes to the end of the current block. No method fails: the first misuse is kept, later calls do
/// nothing, and [`finish`](Self::finish) reports it with the place of the call in your Rust source.
#[must_use = "a function is defined only by `finish`"]
pub struct FunctionBuilder<'m> {
    pub(super) module: &'m mut Module,
    function: FunctionId,
    pub(super) result: Option<Type>,
    pub(super) owner: Owner,
    pub(super) draft: Draft,
    pub(super) current: BlockId,
    pub(super) line: Option<SourceLine>,
    /// The call that is being served.
    pub(super) caller: Caller,
    misuse: Option<(String, Option<SourceLine>, Caller)>,
}

/// A value that has been checked for use in the current block.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub ty: Type,
    pub ir: ir::Value,
}

pub(super) fn entry() -> BlockId {
    BlockId::new(0)
}

impl<'m> FunctionBuilder<'m> {
    pub(super) fn new(
        module: &'m mut Module,
        function: FunctionId,
        signature: &Signature,
        caller: Caller,
    ) -> Self {
        let mut draft = std::mem::take(&mut module.spare);
        draft.clear();
        let (current, result, owner) =
            (draft.add_block(&signature.params, caller), signature.result, Owner::new());
        draft.blocks[0].is_started = true;
        draft.block_order.push(current);
        FunctionBuilder { module, function, result, owner, draft, current, line: None, caller, misuse: None }
    }

    /// Checks the function, turns its variables into SSA form, and adds it to the module.
    ///
    /// Blocks that nothing leads to are dropped, and needn't have ended.
    #[track_caller]
    pub fn finish(mut self) -> Result<(), Diagnostics> {
        let (caller, id) = (Location::caller(), self.function.0);
        self.module.signature(self.function).map_err(|why| report(why, caller))?;
        self.module.check_undefined(id, caller)?;
        let finished = match self.misuse.take() {
            Some(misuse) => Err(misuse),
            None => finish(&mut self.draft).map_err(|(why, caller)| (why, None, caller)),
        };
        let module = self.module;
        module.spare = self.draft;
        let (body, lines) = finished.map_err(|(why, line, caller)| {
            let place = line
                .and_then(|it| Some(format!(", for {}:{}", module.files.get(it.file as usize)?, it.line)));
            report(
                format!("in function `{}`{}: {why}", module.ir[id].name, place.unwrap_or_default()),
                caller,
            )
        })?;
        module.ir.set_body(id, body);
        module.symbols[id.index()].lines = lines;
        Ok(())
    }

    /// The module, in which to declare what the function turns out to need.
    pub fn module(&mut self) -> &mut Module {
        self.module
    }

    /// Says where in your language's source the instructions from here on come from, for debuggers and for errors.
    ///
    /// Lines and columns count from 1, and 0 means that one isn't known. The JIT tells no debugger of them.
    pub fn source_line(&mut self, file: &str, line: u32, column: u32) {
        let column = column.try_into().unwrap_or(0);
        let file = self.module.file_number(file);
        self.line = Some(SourceLine { file, line, column });
    }

    /// The type of a value, unless it comes from another function or from a misuse.
    pub fn type_of(&self, Value(id, owner): Value) -> Option<Type> {
        self.draft.values.get(id.index()).filter(|_| owner == self.owner).map(|value| value.ty)
    }

    /// An integer, which must fit in the type with a sign or without one. 0 and 1 are also the `Bool`s, and 0 the null
    /// `Ptr`.
    #[track_caller]
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.value(|this| Ok(this.constant(ty, ty.int(number)?)))
    }

    /// A float, which is rounded to the type.
    #[track_caller]
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.value(|this| Ok(this.constant(ty, ty.float(number)?)))
    }

    /// The address of a function.
    #[track_caller]
    pub fn function_address(&mut self, function: FunctionId) -> Value {
        self.value(|this| this.module.function_address(function).map(|it| this.constant(Type::Ptr, it)))
    }

    /// The address of a variable or a constant.
    #[track_caller]
    pub fn data_address(&mut self, data: DataId) -> Value {
        self.value(|this| {
            let kind = ValueKind::Global(this.module.data(data)?, 0);
            Ok(this.draft.add_value(Type::Ptr, entry(), Some(kind)))
        })
    }

    /// A new variable, which holds zero until it is set.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.draft.variables.push(ty);
        Variable(self.draft.variables.len() as u32 - 1, self.owner)
    }

    /// What a variable holds here.
    #[track_caller]
    pub fn get(&mut self, variable: Variable) -> Value {
        self.value(|this| {
            let (ty, key) = (this.type_of_variable(variable)?, (variable.0, this.current));
            this.check_open()?;
            Ok(this.draft.contents.get(&key).copied().unwrap_or_else(|| {
                let incoming = this.draft.add_value(ty, this.current, None);
                this.draft.reads.push((variable.0, incoming));
                this.draft.contents.insert(key, incoming);
                incoming
            }))
        })
    }

    /// Gives a variable a new value of its type.
    #[track_caller]
    pub fn set(&mut self, variable: Variable, value: Value) {
        self.attempt(|this| {
            this.typed(value, this.type_of_variable(variable)?, format_args!("the variable's new value"))?;
            this.check_open()?;
            this.draft.contents.insert((variable.0, this.current), value.0);
            this.draft.writes.push((variable.0, this.current));
            Ok(())
        });
    }

    fn type_of_variable(&self, Variable(index, owner): Variable) -> Checks<Type> {
        let known = self.draft.variables.get(index as usize).filter(|_| owner == self.owner);
        known.copied().ok_or_else(|| "the variable belongs to another function".into())
    }

    /// Serves one call, unless an earlier one was a misuse.
    #[track_caller]
    #[inline]
    pub(super) fn attempt<T>(&mut self, serve: impl FnOnce(&mut Self) -> Checks<T>) -> Option<T> {
        if self.misuse.is_some() {
            return None;
        }
        self.caller = Location::caller();
        serve(self).map_err(|why| self.misuse = Some((why, self.line, self.caller))).ok()
    }

    /// As `attempt`, for a call that gives a value.
    #[track_caller]
    #[inline]
    pub(super) fn value(&mut self, serve: impl FnOnce(&mut Self) -> Checks<LocalId>) -> Value {
        let id = self.attempt(serve);
        self.handle(id)
    }

    /// A misuse gives a handle that stands for no value.
    pub(super) fn handle(&self, id: Option<LocalId>) -> Value {
        Value(id.unwrap_or(LocalId::new(u32::MAX as usize - 1)), self.owner)
    }

    pub(super) fn constant(&mut self, ty: Type, value: ir::Value) -> LocalId {
        self.draft.add_value(ty, entry(), Some(value.kind))
    }

    /// Notes a use of a value in the current block.
    pub(super) fn operand(&mut self, value: Value) -> Checks<Operand> {
        self.inspect(value).inspect(|_| self.draft.values[value.0.index()].is_used = true)
    }

    /// Checks that a value could be used in the current block.
    pub(super) fn inspect(&mut self, value: Value) -> Checks<Operand> {
        require!(self.type_of(value).is_some(), "the value belongs to another function");
        let home = self.draft.values[value.0.index()].block;
        if home != self.current && home != entry() {
            self.draft.distant_uses.push(Use { value: value.0, block: self.current, caller: self.caller });
        }
        Ok(self.own(value.0))
    }

    /// The reverse of `own`.
    pub(super) fn id_of(&mut self, operand: Operand) -> LocalId {
        if let ValueKind::Local(id) = operand.ir.kind { id } else { self.constant(operand.ty, operand.ir) }
    }

    /// A value that is known to be of use here.
    pub(super) fn own(&self, id: LocalId) -> Operand {
        let data = self.draft.values[id.index()];
        Operand {
            ty: data.ty,
            ir: ir::Value { ty: data.ty.ir(), kind: data.same_as.unwrap_or(ValueKind::Local(id)) },
        }
    }

    pub(super) fn typed(&mut self, value: Value, wanted: Type, role: fmt::Arguments) -> Checks<ir::Value> {
        let Operand { ty, ir } = self.operand(value)?;
        require!(ty == wanted, "{role} must be `{wanted}`, but is `{ty}`");
        Ok(ir)
    }

    pub(super) fn check_open(&self) -> Checks {
        require!(!self.is_ended(), "the current block has ended, so switch to another before you add to it");
        Ok(())
    }

    /// Adds an instruction that gives a value.
    pub(super) fn compute(&mut self, ty: Type, op: ir::Op) -> Checks<LocalId> {
        let result = self.draft.add_value(ty, self.current, None);
        self.add(op, ty.ir(), Some(result), ir::Flags::empty()).map(|()| result)
    }

    /// Adds an instruction that gives none.
    pub(super) fn perform(&mut self, op: ir::Op) -> Checks {
        self.add(op, ir::Type::VOID, None, ir::Flags::empty())
    }

    pub(super) fn add(
        &mut self,
        op: ir::Op,
        ty: ir::Type,
        result: Option<LocalId>,
        flags: ir::Flags,
    ) -> Checks {
        self.check_open()?;
        self.draft.add_step(Step { op, ty, flags, result, block: self.current, line: self.line });
        Ok(())
    }
}

impl fmt::Debug for FunctionBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FunctionBuilder").field(&self.function).finish()
    }
}
