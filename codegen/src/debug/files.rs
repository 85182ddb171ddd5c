//! Numbers the source files. The assembler allows no gaps, so this is done as the text is written out.

use llvm_reader::{MetadataRef, Module};
use rustc_hash::FxHashMap;

use super::fields::Fields;
use crate::print::Text;
use crate::print::text::{Quoted, put};

pub struct Files {
    /// Where the compiler ran.
    pub directory: String,
    by_path: FxHashMap<String, u32>,
    by_node: FxHashMap<Option<MetadataRef>, u32>,
    /// The `.file` directives that have yet to be written.
    pub directives: Text,
}

impl Files {
    pub fn new(directory: &str) -> Files {
        let (by_path, by_node, directives) = Default::default();
        Files { directory: directory.into(), by_path, by_node, directives }
    }

    pub fn number(&mut self, directory: &str, name: &str) -> u32 {
        let path = match name {
            "" => "<unknown>".into(),
            _ if name.starts_with('/') || directory.is_empty() || directory == self.directory => name.into(),
            _ => format!("{directory}/{name}"),
        };
        let next = self.by_path.len() as u32 + 1;
        *self.by_path.entry(path.replace('\0', "")).or_insert_with_key(|path| {
            put!(&mut self.directives, "\t.file ", next, " ", Quoted(path.as_bytes()), "\n");
            next
        })
    }

    pub fn number_of(&mut self, module: &Module, file: Option<MetadataRef>) -> u32 {
        if let Some(&number) = self.by_node.get(&file) {
            return number;
        }
        let fields = Fields::of(module, file);
        let number = self.number(fields.string("directory"), fields.string("filename"));
        self.by_node.insert(file, number);
        number
    }

    pub fn fill_in(&mut self, module: &Module, text: &mut Text, gaps: &[(usize, Option<MetadataRef>)]) {
        let numbers: Vec<u32> = gaps.iter().map(|&(_, file)| self.number_of(module, file)).collect();
        let old = std::mem::replace(&mut text.bytes, std::mem::take(&mut self.directives.bytes));
        let mut done = 0;
        for (&(at, _), number) in gaps.iter().zip(numbers) {
            text.bytes.extend_from_slice(&old[done..at]);
            put!(text, number);
            done = at;
        }
        text.bytes.extend_from_slice(&old[done..]);
    }
}
