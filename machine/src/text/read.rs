//! Reads a function from the text form. Whether it makes sense is for the verifier to say.

use dag_core::description::Description;
use dag_core::id::{ClassId, ConditionId, EntryValueId, FormId, InstId, RegId, RelocationId};

use super::PSEUDO_OPCODES;
use super::tokens::Tokens;
use crate::mir::{
    BlockId, CallSite, Cfi, Function, InlineAsm, Inst, JumpTable, LandingPad, Line, LocalSymbol, Opcode,
    Operand, Run, Slot, SlotId, SymbolId, VReg,
};
use crate::target::TargetMachine;

#[derive(Default)]
pub struct Parsed {
    /// Every symbol in it is a `LocalSymbol::External`.
    pub function: Function,
    /// The blocks, in the order of the text.
    pub order: Vec<BlockId>,
    /// The code of a function that is laid out, which has none in its blocks.
    pub lines: Option<Vec<Line>>,
}

pub fn read(machine: &TargetMachine, text: &str) -> Result<Parsed, String> {
    let (description, default_class) = (machine.description, machine.pointer_class);
    let mut reader =
        Reader { description, default_class, tokens: Tokens::new(""), parsed: Parsed::default() };
    reader.parsed.function.mode = machine.mode;
    for (line, number) in text.lines().zip(1..) {
        reader.tokens = Tokens::new(line);
        reader.line().map_err(|message| format!("line {number}: {message}"))?;
    }
    Ok(reader.parsed)
}

struct Reader<'a> {
    description: &'a Description,
    /// For a register whose definition is not in the text, as after allocation.
    default_class: ClassId,
    tokens: Tokens<'a>,
    parsed: Parsed,
}

impl Reader<'_> {
    fn line(&mut self) -> Result<(), String> {
        if self.tokens.is_empty() {
            return Ok(());
        }
        if self.tokens.eat("function") {
            self.head()?;
        } else if self.tokens.eat("->") {
            self.edge()?;
        } else if let Some(block) = self.optional_block() {
            self.label(block)?;
        } else if !self.table_entry()? && !self.directive()? {
            self.inst()?;
        }
        if self.tokens.is_empty() { Ok(()) } else { Err(self.tokens.expected("the end of the line")) }
    }

    fn head(&mut self) -> Result<(), String> {
        self.parsed.function.mode.optimize = self.tokens.eat("optimize");
        self.parsed.function.mode.pic = self.tokens.eat("pic");
        self.parsed.lines = self.tokens.eat("laid_out").then(Vec::new);
        self.parsed.function.convention = self.amount("convention", 0)?;
        self.parsed.function.incoming_size = self.amount("incoming", 0)?;
        self.parsed.function.outgoing_size = self.amount("outgoing", 0)?;
        Ok(())
    }

    fn amount<T: std::str::FromStr>(&mut self, name: &str, default: T) -> Result<T, String> {
        if self.tokens.eat(name) { self.tokens.number() } else { Ok(default) }
    }

    /// Reads an entry of one of the function's tables, and says whether the line was one.
    fn table_entry(&mut self) -> Result<bool, String> {
        if self.defines("slot", self.parsed.function.slots.len())? {
            let slot = self.slot()?;
            self.parsed.function.new_slot(slot);
        } else if self.defines("table", self.parsed.function.tables.len())? {
            self.tokens.expect("from")?;
            let from = self.block()?;
            self.tokens.expect("to")?;
            let targets = std::iter::from_fn(|| self.optional_block()).collect();
            self.parsed.function.tables.push(JumpTable { from, targets });
        } else if self.defines("asm", self.parsed.function.inline_asm.len())? {
            let mut asm = InlineAsm { template: self.tokens.word()?, ..InlineAsm::default() };
            while !self.tokens.is_empty() {
                match self.tokens.eat("$") {
                    true => asm.clobbers.push(self.register()?),
                    false => asm.classes.push(if self.tokens.eat("_") { None } else { Some(self.class()?) }),
                }
            }
            self.parsed.function.inline_asm.push(asm);
        } else if self.tokens.eat("landing_pad") {
            let block = self.block()?;
            self.parsed.function.landing_pads.push(LandingPad { block, cleanup: true, clauses: Vec::new() });
        } else if self.tokens.eat("entry_value") {
            let value = self.named("entry value", &self.description.entry_values, |it| &it.name)?;
            let vreg = self.vreg()?;
            self.parsed.function.entry_values.push((EntryValueId::new(value), vreg));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Takes the start of a line such as `slot2 =`, whose number must be `next`.
    fn defines(&mut self, prefix: &str, next: usize) -> Result<bool, String> {
        match self.tokens.index(prefix) {
            None => Ok(false),
            Some(index) if index == next => self.tokens.expect("=").map(|()| true),
            Some(_) => Err(format!("`{prefix}{next}` must come first")),
        }
    }

    fn slot(&mut self) -> Result<Slot, String> {
        if self.tokens.eat("incoming") {
            return Ok(Slot::Incoming { offset: self.tokens.number()? });
        } else if self.tokens.eat("outgoing") {
            return Ok(Slot::Outgoing { offset: self.tokens.number()? });
        }
        self.tokens.expect("local")?;
        let size = self.tokens.number()?;
        Ok(Slot::Local { size, align_log2: self.amount("align", 1u64)?.trailing_zeros() as u8 })
    }

    fn label(&mut self, block: BlockId) -> Result<(), String> {
        let params = self.values()?;
        self.tokens.expect(":")?;
        if let Some(lines) = &mut self.parsed.lines {
            lines.push(Line::Label(block));
            return Ok(());
        }
        self.parsed.function[block].cold = self.tokens.eat("cold");
        if self.tokens.eat("address") {
            self.tokens.expect("@")?;
            self.parsed.function[block].address = Some(self.symbol()?);
        }
        self.parsed.order.push(block);
        self.parsed.function.set_params(block, params);
        self.parsed.function.start_block(block);
        Ok(())
    }

    fn edge(&mut self) -> Result<(), String> {
        let (target, arguments, weight) = (self.block()?, self.values()?, self.amount("weight", 1)?);
        self.parsed.order.last().ok_or("an edge must be in a block")?;
        self.parsed.function.add_edge(target, arguments, weight);
        Ok(())
    }

    fn values(&mut self) -> Result<Vec<VReg>, String> {
        let mut values = Vec::new();
        while self.tokens.eat(if values.is_empty() { "(" } else { "," }) {
            values.push(self.vreg()?);
        }
        if !values.is_empty() {
            self.tokens.expect(")")?;
        }
        Ok(values)
    }

    /// Reads a line that only a function that is laid out has, and says whether the line was one.
    fn directive(&mut self) -> Result<bool, String> {
        let line = match () {
            () if self.tokens.eat(".align") => Line::Align,
            () if self.tokens.eat(".cfi") => Line::Cfi(self.cfi()?),
            () => return Ok(false),
        };
        self.parsed.lines.as_mut().ok_or("the function isn't `laid_out`")?.push(line);
        Ok(true)
    }

    fn cfi(&mut self) -> Result<Cfi, String> {
        let with_register = match self.tokens.word()?.as_str() {
            "depth" => return Ok(Cfi::Depth(self.tokens.number()?)),
            "remember" => return Ok(Cfi::Remember),
            "restore" => return Ok(Cfi::Restore),
            "base" => Cfi::Base,
            "saved" => Cfi::Saved,
            other => return Err(format!("`{other}` is no kind of `.cfi`")),
        };
        self.tokens.expect("$")?;
        Ok(with_register(self.register()?, self.tokens.number()?))
    }

    fn inst(&mut self) -> Result<(), String> {
        let start = self.parsed.function.operands.len();
        if self.tokens.has_equals() {
            self.operands()?;
            self.tokens.expect("=")?;
        }
        let opcode = if let Some(index) = self.tokens.index(".asm") {
            self.parsed.function.inline_asm.get(index).ok_or(format!("there is no `asm{index}`"))?;
            Opcode::InlineAsm(index as u32)
        } else if let Some(&(opcode, _)) = PSEUDO_OPCODES.iter().find(|(_, name)| self.tokens.eat(name)) {
            opcode
        } else {
            Opcode::Target(InstId::new(self.named("instruction", &self.description.insts, |it| &it.name)?))
        };
        if !self.tokens.is_empty() {
            self.operands()?;
        }
        let operands = Run { start: start as u32, end: self.parsed.function.operands.len() as u32 };
        match &mut self.parsed.lines {
            Some(lines) => lines.push(Inst::new(opcode, operands).into()),
            None if self.parsed.order.is_empty() => return Err("an instruction must be in a block".into()),
            None => self.parsed.function.push_from(opcode, start),
        }
        Ok(())
    }

    fn operands(&mut self) -> Result<(), String> {
        // For each form that is open, how many of its parts are still to come.
        let mut open: Vec<usize> = Vec::new();
        loop {
            let operand = self.operand()?;
            self.parsed.function.operands.push(operand);
            open.last_mut().into_iter().for_each(|left| *left -= 1);
            if let Operand::Form(form) = operand {
                open.push(self.description[form].parts.len());
                if open.last() != Some(&0) {
                    continue;
                }
            }
            while open.pop_if(|left| *left == 0).is_some() {
                self.tokens.expect("]")?;
            }
            if !self.tokens.eat(",") {
                return if open.is_empty() { Ok(()) } else { Err(self.tokens.expected("another part")) };
            }
        }
    }

    fn operand(&mut self) -> Result<Operand, String> {
        let description = self.description;
        Ok(if let Some(vreg) = self.optional_vreg() {
            self.virtual_operand(vreg)?
        } else if let Some(block) = self.optional_block() {
            Operand::Label(block)
        } else if let Some(slot) = self.tokens.index("slot") {
            self.parsed.function.slots.get(slot).ok_or(format!("there is no `slot{slot}`"))?;
            Operand::Slot(SlotId::new(slot))
        } else if self.tokens.eat("$") {
            Operand::Reg(self.register()?)
        } else if self.tokens.eat("_") {
            Operand::State
        } else if self.tokens.eat("?") {
            Operand::Condition(ConditionId::new(
                self.named("condition", &description.conditions, |it| &it.name)?,
            ))
        } else if self.tokens.eat("[") {
            Operand::Form(FormId::new(self.named("form", &description.forms, |it| &it.name)?))
        } else if self.tokens.eat("@") {
            let (symbol, addend) = (self.symbol()?, self.amount("+", 0)?);
            let relocation = self
                .tokens
                .eat("as")
                .then(|| self.named("relocation", &description.relocations, |it| &it.name));
            Operand::Symbol { symbol, addend, relocation: relocation.transpose()?.map(RelocationId::new) }
        } else if self.tokens.eat("call") {
            Operand::Call(CallSite {
                convention: self.amount("convention", 0)?,
                returns_twice: self.tokens.eat("returns_twice"),
                popped: self.amount("pops", 0)?,
                unwind: self.tokens.eat("unwind").then(|| self.block()).transpose()?,
            })
        } else {
            Operand::Imm(self.tokens.number().map_err(|_| self.tokens.expected("an operand"))?)
        })
    }

    /// Reads what follows the number of a virtual register. It is a definition if it has a class.
    fn virtual_operand(&mut self, vreg: VReg) -> Result<Operand, String> {
        let is_defined = self.optional_class(vreg)?;
        Ok(match () {
            () if self.tokens.eat("in") => {
                self.tokens.expect("$")?;
                let register = self.register()?;
                if is_defined { Operand::FixedDef(vreg, register) } else { Operand::FixedUse(vreg, register) }
            }
            () if !is_defined => Operand::Use(vreg),
            () if self.tokens.eat("early") => Operand::EarlyDef(vreg),
            () if self.tokens.eat("tied") => Operand::TiedDef(vreg, self.tokens.number()?),
            () => Operand::Def(vreg),
        })
    }

    fn optional_vreg(&mut self) -> Option<VReg> {
        let index = self.tokens.index("%")?;
        while self.parsed.function.classes.len() <= index {
            self.parsed.function.new_vreg(self.default_class);
        }
        Some(VReg::new(index))
    }

    fn optional_class(&mut self, vreg: VReg) -> Result<bool, String> {
        let has_class = self.tokens.eat(":");
        if has_class {
            self.parsed.function.classes[vreg.index()] = self.class()?;
        }
        Ok(has_class)
    }

    fn vreg(&mut self) -> Result<VReg, String> {
        let vreg = self.optional_vreg().ok_or_else(|| self.tokens.expected("a virtual register"))?;
        self.optional_class(vreg).map(|_| vreg)
    }

    fn optional_block(&mut self) -> Option<BlockId> {
        let index = self.tokens.index("bb")?;
        while self.parsed.function.blocks.len() <= index {
            self.parsed.function.new_block();
        }
        Some(BlockId::new(index))
    }

    fn block(&mut self) -> Result<BlockId, String> {
        self.optional_block().ok_or_else(|| self.tokens.expected("a block"))
    }

    fn symbol(&mut self) -> Result<SymbolId, String> {
        let name = self.tokens.word()?.into();
        Ok(self.parsed.function.intern(LocalSymbol::External { name, function: false }))
    }

    fn register(&mut self) -> Result<RegId, String> {
        self.named("register", &self.description.registers, |it| &it.name).map(RegId::new)
    }

    fn class(&mut self) -> Result<ClassId, String> {
        self.named("class", &self.description.classes, |it| &it.name).map(ClassId::new)
    }

    /// Reads the name of one of the description's records, and gives its index.
    fn named<'r, T: 'r>(
        &mut self,
        kind: &str,
        records: impl IntoIterator<Item = &'r T>,
        name_of: fn(&T) -> &String,
    ) -> Result<usize, String> {
        let name = self.tokens.word()?;
        let found = records.into_iter().position(|record| *name_of(record) == name);
        found.ok_or_else(|| format!("the target has no {kind} `{name}`"))
    }
}
