//! The map file: what lies where, and why.

use std::fmt::Write;

use super::Image;
use super::input::{Home, SectionId, Symbol};
use super::live::Reason;
use crate::header::shown;

impl Image<'_> {
    pub fn map(&self) -> String {
        let (inputs, layout, mut text) = (&self.linker.inputs, &self.layout, String::new());
        let mut symbols: Vec<Vec<&Symbol>> = vec![Vec::new(); inputs.sections.len()];
        for symbol in inputs.symbols.iter().filter(|symbol| symbol.is_listed()) {
            if let Home::Section(section) = symbol.home {
                symbols[section.index()].push(symbol);
            }
        }
        symbols.iter_mut().for_each(|own| own.sort_by_key(|symbol| symbol.value));
        let user = |section: SectionId, offset: u64| {
            let own = &symbols[section.index()];
            let before = own[..own.partition_point(|symbol| symbol.value <= offset)].last();
            shown(before.map_or(&inputs[section].name, |symbol| &symbol.name))
        };
        for (index, memory) in self.linker.hardware.memories.iter().enumerate() {
            let (name, used) = (&memory.name, layout.used[index]);
            _ = writeln!(
                text,
                "{name} at {:#x}: {used} of {} bytes\n\n   Address    Bytes",
                memory.start, memory.size
            );
            for output in layout.outputs.iter().filter(|output| output.memory == Some(index)) {
                _ = writeln!(text, "{:#10x} {:8}  {}", output.address, output.size, shown(&output.name));
                for &id in &output.members {
                    let (section, address) =
                        (&inputs[id], layout.places[id.index()].map_or(0, |place| place.0));
                    let reason = match self.live.reasons[id.index()] {
                        Some(Reason::UsedAt(section, offset)) => format!(", for {}", user(section, offset)),
                        _ => String::new(),
                    };
                    let (name, file) = (shown(&section.name), &inputs.files[section.file].0);
                    _ = writeln!(text, "{address:#10x} {:8}    {name} of {file}{reason}", section.size);
                    for symbol in &symbols[id.index()] {
                        let address = address.wrapping_add(symbol.value);
                        _ = writeln!(text, "{address:#10x} {:8}      {}", symbol.size, shown(&symbol.name));
                    }
                }
            }
            text.push('\n');
        }
        text
    }
}
