//! The target of this machine, with what its encoder has worked out so far. Every JIT in the process shares them.

use std::sync::OnceLock;

use assembly::{InstructionSet, Isa};
use objects::Plans;

use super::system;
use crate::diagnostics::unlocated;
use crate::object::instruction_set;
use crate::target::tables;
use crate::{Diagnostics, Target};

/// What this crate was compiled for.
const TRIPLE: &str = env!("ISEL_HOST_TRIPLE");

pub struct Host {
    pub target: &'static Target,
    pub isa: &'static Isa<'static>,
    pub plans: Plans<'static>,
}

impl Host {
    pub fn get() -> Result<&'static Host, Diagnostics> {
        static HOST: OnceLock<Result<Host, Diagnostics>> = OnceLock::new();
        HOST.get_or_init(Host::new).as_ref().map_err(Clone::clone)
    }

    /// Each part borrows from the one before, so each has a static of its own.
    fn new() -> Result<Host, Diagnostics> {
        static TARGET: OnceLock<Target> = OnceLock::new();
        static SET: OnceLock<InstructionSet> = OnceLock::new();
        static ISA: OnceLock<Isa<'static>> = OnceLock::new();
        let missing =
            || unlocated(format!("no built-in target takes `{TRIPLE}`, so check isel's cargo features"));
        let target = Target::for_triple(TRIPLE).ok_or_else(missing)?;
        system::map_ahead(tables(&target).stored);
        let set = instruction_set(&target)?;
        let (target, set) = (TARGET.get_or_init(|| target), SET.get_or_init(|| set));
        let tables = tables(target);
        let isa = ISA.get_or_init(|| Isa::new(&tables.description, set, &tables.hooks));
        Ok(Host { target, isa, plans: Plans::new(tables, isa) })
    }
}
