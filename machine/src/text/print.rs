//! Prints a function in the text form.

use std::fmt::{self, Display, Formatter};

use super::PSEUDO_OPCODES;
use super::tokens::Word;
use crate::flow::Flow;
use crate::mir::{
    BlockId, CallSite, Cfi, Function, Inst, Line, LocalSymbol, Opcode, Operand, Slot, SymbolId, VReg,
    skip_operand,
};
use crate::target::TargetMachine;

#[derive(Clone, Copy)]
pub enum Body<'a> {
    /// Every block that has been filled, in the order of their ids.
    AllBlocks,
    Blocks(&'a [BlockId]),
    /// The reachable blocks, with their loops and frequencies as comments.
    Analysed(&'a Flow),
    Lines(&'a [Line]),
}

pub struct Listing<'a> {
    pub machine: &'a TargetMachine<'a>,
    pub function: &'a Function,
    pub body: Body<'a>,
    /// Names a symbol that is not the function's own.
    pub global_name: &'a dyn Fn(SymbolId) -> String,
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut printer = Printer { listing: self, originals: self.function.originals(), f };
        printer.head()?;
        printer.tables()?;
        match self.body {
            Body::AllBlocks => (0..self.function.blocks.len())
                .map(BlockId::new)
                .filter(|&block| !self.function[block].insts.is_empty())
                .try_for_each(|block| printer.block(block)),
            Body::Blocks(order) => order.iter().try_for_each(|&block| printer.block(block)),
            Body::Analysed(flow) => flow.order.iter().try_for_each(|&block| printer.block(block)),
            Body::Lines(lines) => lines.iter().try_for_each(|line| printer.line(line)),
        }
    }
}

struct Printer<'a, 'f> {
    listing: &'a Listing<'a>,
    /// An alias is printed as the register that it stands for.
    originals: Vec<VReg>,
    f: &'a mut Formatter<'f>,
}

impl Printer<'_, '_> {
    fn flag(&mut self, is_set: bool, name: &str) -> fmt::Result {
        if is_set { write!(self.f, " {name}") } else { Ok(()) }
    }

    fn amount(&mut self, name: &str, amount: u64) -> fmt::Result {
        if amount > 0 { write!(self.f, " {name} {amount}") } else { Ok(()) }
    }

    fn head(&mut self) -> fmt::Result {
        let function = self.listing.function;
        write!(self.f, "function")?;
        self.flag(function.mode.optimize, "optimize")?;
        self.flag(function.mode.pic, "pic")?;
        self.flag(matches!(self.listing.body, Body::Lines(_)), "laid_out")?;
        self.amount("convention", function.convention.into())?;
        self.amount("incoming", function.incoming_size)?;
        self.amount("outgoing", function.outgoing_size)?;
        writeln!(self.f)
    }

    fn tables(&mut self) -> fmt::Result {
        let (function, description) = (self.listing.function, self.listing.machine.description);
        for (index, slot) in function.slots.iter().enumerate() {
            match *slot {
                Slot::Local { size, align_log2 } => {
                    writeln!(self.f, "slot{index} = local {size} align {}", 1u64 << align_log2)?
                }
                Slot::Incoming { offset } => writeln!(self.f, "slot{index} = incoming {offset}")?,
                Slot::Outgoing { offset } => writeln!(self.f, "slot{index} = outgoing {offset}")?,
            }
        }
        for (index, table) in function.tables.iter().enumerate() {
            write!(self.f, "table{index} = from bb{} to", table.from.0)?;
            table.targets.iter().try_for_each(|target| write!(self.f, " bb{}", target.0))?;
            writeln!(self.f)?;
        }
        for (index, asm) in function.inline_asm.iter().enumerate() {
            write!(self.f, "asm{index} = {}", Word(&asm.template))?;
            for class in &asm.classes {
                write!(self.f, " {}", class.map_or("_", |class| &description[class].name))?;
            }
            asm.clobbers
                .iter()
                .try_for_each(|&register| write!(self.f, " ${}", description[register].name))?;
            writeln!(self.f)?;
        }
        function.landing_pads.iter().try_for_each(|pad| writeln!(self.f, "landing_pad bb{}", pad.block.0))?;
        for &(value, vreg) in &function.entry_values {
            write!(self.f, "entry_value {} ", description[value].name)?;
            self.definition(vreg)?;
            writeln!(self.f)?;
        }
        Ok(())
    }

    fn block(&mut self, block: BlockId) -> fmt::Result {
        let function = self.listing.function;
        write!(self.f, "bb{}", block.0)?;
        self.values(function.params_of(block), Self::definition)?;
        write!(self.f, ":")?;
        self.flag(function[block].cold, "cold")?;
        if let Some(symbol) = function[block].address {
            write!(self.f, " address ")?;
            self.symbol(symbol)?;
        }
        if let Body::Analysed(flow) = self.listing.body {
            match flow[block].cold {
                true => write!(self.f, " ; seldom runs")?,
                false => write!(self.f, " ; frequency {:.2}", flow[block].frequency)?,
            }
            flow[block]
                .header
                .iter()
                .try_for_each(|header| write!(self.f, ", in the loop of bb{}", header.0))?;
        }
        writeln!(self.f)?;
        function.insts_of(block).iter().try_for_each(|inst| self.inst(inst))?;
        for edge in function.edges_of(block) {
            write!(self.f, "  -> bb{}", edge.target.0)?;
            self.values(&function.values[edge.arguments.range()], Self::reference)?;
            if edge.weight != 1 {
                write!(self.f, " weight {}", edge.weight)?;
            }
            writeln!(self.f)?;
        }
        Ok(())
    }

    fn values(&mut self, values: &[VReg], print: fn(&mut Self, VReg) -> fmt::Result) -> fmt::Result {
        for (nth, &value) in values.iter().enumerate() {
            self.f.write_str(if nth == 0 { "(" } else { ", " })?;
            print(self, value)?;
        }
        self.f.write_str(if values.is_empty() { "" } else { ")" })
    }

    fn line(&mut self, line: &Line) -> fmt::Result {
        let name = |register| &self.listing.machine.description.registers[usize::from(register)].name;
        match *line {
            Line::Inst(inst) => self.inst(&inst),
            Line::Label(block) => writeln!(self.f, "bb{}:", block.0),
            Line::Align => writeln!(self.f, "  .align"),
            Line::Cfi(Cfi::Depth(depth)) => writeln!(self.f, "  .cfi depth {depth}"),
            Line::Cfi(Cfi::Base(base, depth)) => writeln!(self.f, "  .cfi base ${} {depth}", name(base.0)),
            Line::Cfi(Cfi::Saved(saved, depth)) => {
                writeln!(self.f, "  .cfi saved ${} {depth}", name(saved.0))
            }
            Line::Cfi(Cfi::Remember) => writeln!(self.f, "  .cfi remember"),
            Line::Cfi(Cfi::Restore) => writeln!(self.f, "  .cfi restore"),
        }
    }

    fn inst(&mut self, inst: &Inst) -> fmt::Result {
        let (operands, description) =
            (self.listing.function.operands_of(inst), self.listing.machine.description);
        let defined = operands.iter().take_while(|operand| operand.defined().is_some()).count();
        let (name, results) = match inst.opcode {
            Opcode::Target(id) => (description[id].name.clone(), description[id].outs.len()),
            Opcode::InlineAsm(index) => (format!(".asm{index}"), defined),
            opcode => match PSEUDO_OPCODES.iter().find(|(known, _)| *known == opcode) {
                Some(&(_, name)) => (name.to_owned(), defined),
                None => return Ok(()),
            },
        };
        let (results, inputs) = operands.split_at(results);
        self.f.write_str("  ")?;
        self.operands("", results)?;
        write!(self.f, "{}{name}", if results.is_empty() { "" } else { " = " })?;
        self.operands(" ", inputs)?;
        writeln!(self.f)
    }

    fn operands(&mut self, mut separator: &str, mut operands: &[Operand]) -> fmt::Result {
        while !operands.is_empty() {
            self.f.write_str(std::mem::replace(&mut separator, ", "))?;
            let (first, rest) =
                operands.split_at(skip_operand(self.listing.machine.description, operands, 0));
            self.operand(first[0], &first[1..])?;
            operands = rest;
        }
        Ok(())
    }

    fn operand(&mut self, operand: Operand, parts: &[Operand]) -> fmt::Result {
        let description = self.listing.machine.description;
        operand.used().into_iter().try_for_each(|vreg| self.reference(vreg))?;
        operand.defined().into_iter().try_for_each(|vreg| self.definition(vreg))?;
        match operand {
            Operand::Use(_) | Operand::Def(_) => Ok(()),
            Operand::FixedUse(_, register) | Operand::FixedDef(_, register) => {
                write!(self.f, " in ${}", description[register].name)
            }
            Operand::EarlyDef(_) => write!(self.f, " early"),
            Operand::TiedDef(_, input) => write!(self.f, " tied {input}"),
            Operand::Reg(register) => write!(self.f, "${}", description[register].name),
            Operand::Imm(value) => write!(self.f, "{value}"),
            Operand::Symbol { symbol, addend, relocation } => {
                self.symbol(symbol)?;
                if addend != 0 {
                    write!(self.f, " + {addend}")?;
                }
                relocation.iter().try_for_each(|&it| write!(self.f, " as {}", description[it].name))
            }
            Operand::Form(form) => {
                write!(self.f, "[{}", description[form].name)?;
                self.operands(" ", parts)?;
                write!(self.f, "]")
            }
            Operand::Condition(condition) => write!(self.f, "?{}", description[condition].name),
            Operand::Label(block) => write!(self.f, "bb{}", block.0),
            Operand::Slot(slot) => write!(self.f, "slot{}", slot.0),
            Operand::State => write!(self.f, "_"),
            Operand::Call(CallSite { convention, returns_twice, popped, unwind }) => {
                write!(self.f, "call")?;
                self.amount("convention", convention.into())?;
                self.flag(returns_twice, "returns_twice")?;
                self.amount("pops", popped.into())?;
                unwind.iter().try_for_each(|pad| write!(self.f, " unwind bb{}", pad.0))
            }
        }
    }

    fn reference(&mut self, vreg: VReg) -> fmt::Result {
        write!(self.f, "%{}", self.originals[vreg.index()].0)
    }

    fn definition(&mut self, vreg: VReg) -> fmt::Result {
        let class = self.listing.function.classes[vreg.index()];
        write!(self.f, "%{}:{}", vreg.0, self.listing.machine.description[class].name)
    }

    fn symbol(&mut self, symbol: SymbolId) -> fmt::Result {
        match self.listing.function.local_symbol(symbol) {
            None => write!(self.f, "@{}", Word(&(self.listing.global_name)(symbol))),
            Some(LocalSymbol::External { name, .. }) => write!(self.f, "@{}", Word(name)),
            Some(LocalSymbol::Table(index)) => write!(self.f, "@.table{index}"),
            Some(_) => write!(self.f, "@.constant{}", symbol.0 - Function::FIRST_LOCAL_SYMBOL),
        }
    }
}
