//! Gives the sink everything in a module but the code of its functions: variables, aliases, the symbol and the section
//! of each global, and what starts and ends the file.

mod constants;
mod data;
mod file;
mod sections;
mod variables;

use llvm_reader::{BlockAddressId, GlobalId};
use machine::target::TargetMachine;

pub use self::data::Data;
pub use self::file::{personality_of, personality_pointer};
pub use self::sections::Contents;
use self::sections::Sections;
use crate::Unit;
use crate::debug::SourceFiles;

/// What all threads share while they write the globals of a module.
pub struct ModuleWriter<'a> {
    pub unit: &'a Unit<'a>,
    pub machine: &'a TargetMachine<'a>,
    /// Absent if the module has no debug information.
    pub source_files: Option<SourceFiles<'a>>,
    sections: Sections<'a>,
    /// The blocks whose addresses are taken, sorted by function.
    addresses: Vec<(GlobalId, BlockAddressId)>,
}

impl<'a> ModuleWriter<'a> {
    pub fn new(unit: &'a Unit<'a>, machine: &'a TargetMachine<'a>) -> Self {
        let taken = unit.module.block_addresses.iter().enumerate();
        let mut addresses: Vec<_> =
            taken.map(|(index, it)| (it.function, BlockAddressId::new(index))).collect();
        addresses.sort_unstable();
        let source_files = if unit.options.in_memory { None } else { SourceFiles::new(unit.module) };
        ModuleWriter { unit, machine, source_files, sections: Sections::new(unit), addresses }
    }

    /// The blocks of a function whose addresses are taken.
    pub fn block_addresses(&self, function: GlobalId) -> impl Iterator<Item = BlockAddressId> {
        let first = self.addresses.partition_point(|&(owner, _)| owner < function);
        self.addresses[first..].iter().take_while(move |it| it.0 == function).map(|&(_, address)| address)
    }
}
