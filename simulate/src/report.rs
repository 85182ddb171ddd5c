//! What the simulator tells its user: traces, counts, and where a program stopped.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::io::Write;

use crate::block::Counts;
use crate::simulator::Simulator;
use crate::stop::Stop;

/// So many bytes are shown of what is no instruction.
const SHOWN_BYTES: usize = 4;

impl Simulator<'_> {
    /// Where the program is, and if no instruction is there, how it got there.
    pub fn whereabouts(&mut self) -> Vec<String> {
        let mut notes = vec![format!("at {}", self.describe(self.address))];
        if self.decode(self.address).is_none() {
            notes.extend(self.last_jump.map(|jump| format!("the last jump was at {}", self.describe(jump))));
        }
        notes
    }

    fn describe(&mut self, address: u64) -> String {
        let text = self.disassembly(address).map(|text| format!(": `{text}`")).unwrap_or_default();
        let line = self.program.line_at(address).map(|line| format!(", from {line}")).unwrap_or_default();
        format!("{}{text}{line}", self.place(address))
    }

    fn place(&self, address: u64) -> String {
        match self.program.function_at(address) {
            Some((start, name)) if start == address => format!("{address:#x} <{name}>"),
            Some((start, name)) => format!("{address:#x} <{name}+{:#x}>", address - start),
            None => format!("{address:#x}"),
        }
    }

    /// It gives nothing where there is no memory.
    fn disassembly(&mut self, address: u64) -> Option<String> {
        let mask = dag_core::ty::low_mask(self.isa.description.pointer.bits()) as u64;
        if let Some(decoded) = self.decode(address) {
            return Some(
                decoded.print(self.isa, &|distance| self.place(address.wrapping_add_signed(distance) & mask)),
            );
        }
        let bytes = self.machine.memory.from(address).iter().take(SHOWN_BYTES);
        let bytes = Vec::from_iter(bytes.map(|byte| format!("{byte:#04x}")));
        (!bytes.is_empty()).then(|| format!(".byte {}", bytes.join(", ")))
    }

    /// Runs one instruction, and lists it with the registers that it wrote.
    pub fn trace(&mut self, to: &mut dyn Write) -> Result<(), Stop> {
        let (address, description) = (self.address, self.isa.description);
        let mut line =
            format!("{}:  {:32}", self.place(address), self.disassembly(address).unwrap_or_default());
        let outcome = self.run(1);
        for (cell, width, value) in self.written_at(address).into_iter().filter(|_| outcome.is_ok()) {
            _ = write!(
                line,
                "  {}={value:#0digits$x}",
                cell.name(description),
                digits = 2 + width.div_ceil(4) as usize
            );
        }
        writeln!(to, "{}", line.trim_end())?;
        outcome
    }

    /// The instructions and the cycles of each function, the costliest first.
    pub fn summary(&self) -> String {
        let (mut functions, mut total) = (BTreeMap::<_, Counts>::new(), Counts::default());
        for (address, counts) in self.profile() {
            *functions.entry(self.program.function_at(address)).or_default() += counts;
            total += counts;
        }
        let mut rows = Vec::from_iter(functions.into_iter().filter(|(_, counts)| counts.instructions > 0));
        rows.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.cycles));
        let named = rows
            .into_iter()
            .map(|(function, counts)| (function.map_or("(no symbol)".into(), |it| it.1), counts));
        let row = |(name, Counts { instructions, cycles }): (String, _)| {
            format!(
                "{instructions:14} {cycles:14} {:6.1}%  {name}\n",
                100.0 * cycles as f64 / total.cycles.max(1) as f64
            )
        };
        let heading = format!("{:>14} {:>14} {:>7}  Function\n", "Instructions", "Cycles", "Share");
        [heading].into_iter().chain(named.chain([("(all)".into(), total)]).map(row)).collect()
    }

    /// The names of the instructions that have run.
    pub fn instructions_run(&mut self) -> BTreeSet<String> {
        let (set, addresses) = (self.isa.set, self.profile().into_keys());
        addresses
            .filter_map(|it| Some(set[self.decode(it)?.variant.id.instruction].definition.name.clone()))
            .collect()
    }
}
