//! Gives each section that is in use its address.

use assembly::hardware::{Content, Memory};

use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use super::input::{Home, Inputs, Kind, SectionId, SymbolId, is_within};
use super::live::{ARRAYS, Liveness};
use super::{LinkError, Linker};
use crate::MAX_OBJECT_BYTES;

/// Sections that are named for one of these, and then a dot, join that one.
const FAMILIES: [&str; 11] = [
    ".text",
    ".rodata",
    ".srodata",
    ".data.rel.ro",
    ".init_array",
    ".fini_array",
    ".data",
    ".sdata",
    ".bss",
    ".sbss",
    NOT_CLEARED,
];
/// Its variables keep their values through a reset.
const NOT_CLEARED: &str = ".noinit";
/// How many sections the message about a full memory names.
const LARGEST: usize = 5;

/// A section of the image.
pub struct Output {
    pub name: String,
    pub kind: Kind,
    /// Debugging information lies in none.
    pub memory: Option<usize>,
    pub address: u64,
    pub size: u64,
    pub align: u64,
    pub members: Vec<SectionId>,
    pub source: Source,
}

/// Where the bytes of an output come from when the image is loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The file has its members' bytes.
    Members,
    /// The file has the first values of the variables from this address on.
    Variables(u64),
    /// It is only room, which the start-up code may fill.
    Nowhere,
}

pub struct Layout {
    pub outputs: Vec<Output>,
    /// For each section that has one, its address and the position of its output.
    pub places: Vec<Option<(u64, usize)>>,
    /// The symbols that the linker defines.
    pub bounds: FxHashMap<String, u64>,
    /// For each memory, the bytes that are taken, without the heap and the stack.
    pub used: Vec<u64>,
}

struct Placer<'p> {
    inputs: &'p Inputs,
    memories: &'p [Memory],
    layout: Layout,
    /// The sections that are in use and have no address yet.
    waiting: Vec<SectionId>,
}

impl Layout {
    pub fn new(linker: &Linker, live: &Liveness) -> Result<Layout, Vec<LinkError>> {
        let (inputs, hardware) = (&linker.inputs, linker.hardware);
        let (outputs, bounds) = Default::default();
        let (places, used) = (vec![None; inputs.sections.len()], vec![0; hardware.memories.len()]);
        let (layout, waiting) = (Layout { outputs, places, bounds, used }, live.sections().collect());
        let mut placer = Placer { inputs, memories: &hardware.memories, layout, waiting };
        let home = |content| hardware.memory_for(content);
        let (code, data) = (home(Content::Code), home(Content::Data));
        let (code, data) = code.zip(data).expect("a memory map is checked to hold both");
        let constants = home(Content::Constants).unwrap_or(code);

        // A processor that starts at the first address of its code finds the entry there.
        let entry = inputs.definitions.get(&linker.roots[0]).map(|&symbol| inputs[symbol].home);
        placer.waiting.sort_by_key(|&id| (Some(Home::Section(id)) != entry, priority(&inputs[id].name)));
        let mut errors = placer.listed();
        placer.all(code, Kind::Code, |_| true);
        let space = |memory: usize| {
            let bases = linker.isa.description.placed_spaces.iter().map(|space| space.base);
            bases.filter(|&base| base <= hardware.memories[memory].start).max().unwrap_or(0)
        };
        // A pointer to a constant is like one to a variable, so constants can't stay with code of another space.
        let is_apart = space(code) != space(data);
        let constants = if is_apart && space(constants) != space(data) { data } else { constants };
        let first_constant = placer.layout.outputs.len();
        for array in ARRAYS {
            let name = array.replacen('.', "__", 1);
            placer.between(&name, constants, |it| it.all(constants, Kind::Constants, |name| name == array));
        }
        placer.all(constants, Kind::Constants, |_| true);
        if is_apart && constants == data {
            placer.copied_across(first_constant, data, code);
        } else {
            placer.variables(data, constants);
        }
        placer.between("__bss", data, |it| it.all(data, Kind::Zeros, |name| name != NOT_CLEARED));
        placer.all(data, Kind::Zeros, |_| true);
        let stack_size = hardware.startup.as_ref().and_then(|startup| startup.stack_size);
        for memory in 0..hardware.memories.len() {
            errors.extend(placer.overflow(memory, stack_size.filter(|_| memory == data), live));
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        placer.stack(data, stack_size, linker.isa.description.frame.align.into());
        placer.debugging();
        Ok(placer.layout)
    }

    /// It gives nothing for a symbol of a section that was dropped.
    pub fn address(&self, inputs: &Inputs, symbol: SymbolId) -> Option<u64> {
        let Some(definition) = inputs.definition(symbol).map(|id| &inputs[id]) else {
            // What is left is weak.
            return Some(self.bounds.get(&inputs[symbol].name).copied().unwrap_or(0));
        };
        match definition.home {
            Home::Section(section) => Some(self.places[section.index()]?.0.wrapping_add(definition.value)),
            _ => Some(definition.value),
        }
    }
}

impl Placer<'_> {
    fn end(&self, memory: usize) -> u64 {
        self.memories[memory].start.saturating_add(self.layout.used[memory])
    }

    /// Takes room in a memory, which may overflow.
    fn take(&mut self, memory: usize, size: u64, align: u64) -> u64 {
        let address = self.end(memory).checked_next_multiple_of(align).unwrap_or(u64::MAX);
        self.layout.used[memory] = (address - self.memories[memory].start).saturating_add(size);
        address
    }

    fn output(&mut self, memory: usize, name: &str, members: Vec<SectionId>) {
        let inputs = self.inputs;
        let Some(align) = members.iter().map(|&id| inputs[id].align).max() else { return };
        let address = self.take(memory, 0, align);
        for &id in &members {
            let address = self.take(memory, inputs[id].size, inputs[id].align);
            self.layout.places[id.index()] = Some((address, self.layout.outputs.len()));
        }
        let has = |kind: &Kind| members.iter().any(|&id| inputs[id].kind == *kind);
        let kind = [Kind::Code, Kind::Data, Kind::Constants].into_iter().find(has).unwrap_or(Kind::Zeros);
        let source = if kind == Kind::Zeros { Source::Nowhere } else { Source::Members };
        let size = self.end(memory) - address;
        self.bound(&format!("__start_{name}"), address);
        self.bound(&format!("__stop_{name}"), self.end(memory));
        let (name, memory) = (name.to_owned(), Some(memory));
        self.layout.outputs.push(Output { name, kind, memory, address, size, align, members, source });
    }

    fn bound(&mut self, name: &str, address: u64) {
        self.layout.bounds.insert(name.to_owned(), address);
    }

    /// Places the sections that the memories list.
    fn listed(&mut self) -> Vec<LinkError> {
        let (inputs, mut errors) = (self.inputs, Vec::new());
        for (index, memory) in self.memories.iter().enumerate() {
            for pattern in &memory.sections {
                let wildcard = WildMatch::new(pattern);
                let matches = |id: &mut SectionId| wildcard.matches(&inputs[*id].name);
                let members = Vec::from_iter(self.waiting.extract_if(.., matches));
                let is_written = |&&id: &&SectionId| matches!(inputs[id].kind, Kind::Data | Kind::Zeros);
                errors.extend(members.iter().find(is_written).filter(|_| !memory.is_writable).map(|&id| {
                    let message = format!(
                        "{} is a variable, but `{}` isn't writable",
                        inputs.place(id, 0),
                        memory.name
                    );
                    LinkError::from(message).help("declare it `const`, or give it another section")
                }));
                self.output(index, pattern.trim_end_matches(['*', '.']), members);
            }
        }
        errors
    }

    /// Places the waiting sections of a kind whose output has a name that suits.
    fn all(&mut self, memory: usize, kind: Kind, suits: impl Fn(&str) -> bool) {
        let inputs = self.inputs;
        let is_taken = |id: &mut SectionId| inputs[*id].kind == kind && suits(family(&inputs[*id].name));
        let taken = Vec::from_iter(self.waiting.extract_if(.., is_taken));
        for (name, members) in by_output(inputs, taken) {
            self.output(memory, name, members);
        }
    }

    /// Defines `NAME_start` and `NAME_end` around what `place` places.
    fn between(&mut self, name: &str, memory: usize, place: impl FnOnce(&mut Self)) -> std::ops::Range<u64> {
        let first = self.layout.outputs.len();
        place(self);
        let end = self.end(memory);
        let start = self.layout.outputs.get(first).map_or(end, |output| output.address);
        self.bound(&format!("{name}_start"), start);
        self.bound(&format!("{name}_end"), end);
        start..end
    }

    /// Where constants have another memory, the start-up code copies the first values of variables from there.
    fn variables(&mut self, data: usize, constants: usize) {
        let first = self.layout.outputs.len();
        let range = self.between("__data", data, |it| it.all(data, Kind::Data, |_| true));
        let is_in_place = data == constants || range.is_empty();
        let address = if is_in_place { range.start } else { self.first_values(first, range, constants) };
        self.bound("__data_load", address);
        self.bound("__data_image", address);
    }

    /// The constants from output `first` on and the variables get their values from another address space. C can't
    /// read that, so it is told that they are in place, and the description's `start` copies them.
    fn copied_across(&mut self, first: usize, data: usize, code: usize) {
        let end = self.between("__data", data, |it| it.all(data, Kind::Data, |_| true)).end;
        let start = self.layout.outputs.get(first).map_or(end, |output| output.address);
        let address = if start == end { self.end(code) } else { self.first_values(first, start..end, code) };
        for (name, address) in [("__data_start", start), ("__data_load", start), ("__data_image", address)] {
            self.bound(name, address);
        }
    }

    /// Makes room in a memory for the bytes of the outputs from `first` on, which lie in `range`, and says where.
    fn first_values(&mut self, first: usize, range: std::ops::Range<u64>, memory: usize) -> u64 {
        self.layout.outputs[first..].iter_mut().for_each(|output| output.source = Source::Nowhere);
        let (size, align) = (range.end - range.start, self.layout.outputs[first].align);
        let address = self.take(memory, size, align);
        self.room(".data.load", Kind::Constants, memory, address..address.saturating_add(size));
        self.layout.outputs.last_mut().expect("it was just added").source = Source::Variables(range.start);
        address
    }

    fn room(&mut self, name: &str, kind: Kind, memory: usize, range: std::ops::Range<u64>) {
        self.layout.outputs.push(Output {
            name: name.to_owned(),
            kind,
            memory: Some(memory),
            address: range.start,
            size: range.end - range.start,
            align: 1,
            members: Vec::new(),
            source: Source::Nowhere,
        });
    }

    /// The heap and the stack share what is left.
    fn stack(&mut self, data: usize, stack_size: Option<u64>, align: u64) {
        let (start, end) = (self.end(data), self.memories[data].range().end);
        let top = (end - end % align.max(1)).max(start);
        self.bound("__heap_start", start);
        self.bound("__heap_end", top.saturating_sub(stack_size.unwrap_or((top - start) / 2)).max(start));
        self.bound("__stack_top", top);
        self.room(".stack", Kind::Zeros, data, start..end);
    }

    fn debugging(&mut self) {
        let inputs = self.inputs;
        let all = (0..inputs.sections.len()).map(SectionId::new).filter(|&id| inputs[id].kind == Kind::Debug);
        for (name, members) in by_output(inputs, all) {
            let mut size = 0;
            for &id in &members {
                self.layout.places[id.index()] = Some((size, self.layout.outputs.len()));
                size += inputs[id].size;
            }
            let (name, kind, source) = (name.to_owned(), Kind::Debug, Source::Members);
            self.layout.outputs.push(Output {
                name,
                kind,
                memory: None,
                address: 0,
                size,
                align: 1,
                members,
                source,
            });
        }
    }

    fn overflow(&self, index: usize, stack_size: Option<u64>, live: &Liveness) -> Option<LinkError> {
        let (memory, inputs) = (&self.memories[index], self.inputs);
        let needed = self.layout.used[index].saturating_add(stack_size.unwrap_or(0));
        let (name, size) = (&memory.name, memory.size);
        if needed <= size {
            let is_too_large = self.layout.used[index] > MAX_OBJECT_BYTES;
            return is_too_large
                .then(|| format!("an image may have {MAX_OBJECT_BYTES} bytes in `{name}` at most").into());
        }
        let own = self.layout.outputs.iter().filter(|output| output.memory == Some(index));
        let has_variables = own.clone().any(|output| matches!(output.source, Source::Variables(_)));
        let copied = live.sections().filter(|&id| has_variables && inputs[id].kind == Kind::Data);
        let mut sections =
            Vec::from_iter(own.flat_map(|output| output.members.iter().copied()).chain(copied));
        sections.sort_by_key(|&id| std::cmp::Reverse(inputs[id].size));
        let note = |&id: &SectionId| {
            let chain = live.reasons[id.index()].and_then(|reason| live.chain(inputs, reason));
            format!(
                "{} bytes: {}",
                inputs[id].size,
                Vec::from_iter([inputs.place(id, 0)].into_iter().chain(chain)).join(", ")
            )
        };
        let stack = stack_size.map(|size| format!("{size} bytes: the `stack_size`"));
        Some(LinkError {
            message: format!(
                "`{name}` has {size} bytes, but the program needs {needed}, which is {} more",
                needed - size
            ),
            notes: sections.iter().take(LARGEST).map(note).chain(stack).collect(),
            help: None,
        })
    }
}

fn family(name: &str) -> &str {
    FAMILIES.into_iter().find(|family| is_within(name, family)).unwrap_or(name)
}

/// Constructors run in the order of the numbers in their sections' names, and those without one run last.
fn priority(name: &str) -> u32 {
    let number = ARRAYS.iter().find_map(|array| name.strip_prefix(array)?.strip_prefix('.')?.parse().ok());
    number.unwrap_or(u32::MAX)
}

/// Outputs are in the order of their first members.
fn by_output(inputs: &Inputs, sections: impl IntoIterator<Item = SectionId>) -> Vec<(&str, Vec<SectionId>)> {
    let (mut outputs, mut positions) = (Vec::<(&str, Vec<SectionId>)>::new(), FxHashMap::default());
    for id in sections {
        let name = family(&inputs[id].name);
        let position = *positions.entry(name).or_insert_with(|| {
            outputs.push((name, Vec::new()));
            outputs.len() - 1
        });
        outputs[position].1.push(id);
    }
    outputs
}
