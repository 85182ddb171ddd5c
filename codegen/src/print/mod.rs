//! Assembly text for GNU as, on ELF.

pub mod constants;
mod exceptions;
mod file;
mod function;
mod globals;
mod inline_asm;
pub mod names;
mod operands;
mod pc_sections;
mod sections;
mod templates;
pub mod text;
mod unwind_table;

use llvm_reader::{BlockAddressId, GlobalId};

pub use self::function::{FunctionPrinter, Listing};
use self::sections::Sections;
use self::templates::Templates;
pub use self::text::Text;
use crate::Unit;
use machine::target::TargetMachine;

/// What printing needs to know about the module and the target.
pub struct Printer<'a> {
    pub unit: &'a Unit<'a>,
    pub machine: &'a TargetMachine<'a>,
    templates: Templates,
    sections: Sections<'a>,
    /// The blocks whose addresses are taken, sorted by function.
    addresses: Vec<(GlobalId, BlockAddressId)>,
}

impl<'a> Printer<'a> {
    pub fn new(unit: &'a Unit<'a>, machine: &'a TargetMachine<'a>) -> Self {
        let taken = unit.module.block_addresses.iter().enumerate();
        let mut addresses: Vec<_> =
            taken.map(|(index, it)| (it.function, BlockAddressId::new(index))).collect();
        addresses.sort_unstable();
        Printer {
            unit,
            machine,
            templates: Templates::new(unit.description),
            sections: Sections::new(unit),
            addresses,
        }
    }
}
