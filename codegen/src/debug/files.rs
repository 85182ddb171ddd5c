//! Numbers the source files of a module before any function is compiled, so that every thread can name them.

use llvm_reader::{MetadataRef, Module};
use output::Sink;
use rustc_hash::FxHashMap;

use super::fields::{self, Fields};

/// The file of the first compile unit. It also stands in where the metadata names no file.
const MAIN_FILE: u32 = 1;

pub struct SourceFiles<'a> {
    module: &'a Module<'a>,
    /// There is at least one. The sink makes one line table, so they all become one unit of DWARF.
    pub(super) compile_units: Vec<MetadataRef>,
    /// Where the compiler ran. Paths are relative to it where they can be.
    pub(super) directory: String,
    by_path: FxHashMap<String, u32>,
    by_node: FxHashMap<MetadataRef, u32>,
}

impl<'a> SourceFiles<'a> {
    /// Gives nothing for a module without debug information.
    pub fn new(module: &'a Module<'a>) -> Option<Self> {
        let listed = Fields::read(module, module.named_metadata("llvm.dbg.cu")?);
        let compile_units: Vec<_> = listed.nodes().filter(|&it| fields::is_wanted(module, it)).collect();
        let main = Fields::of(module, Fields::read(module, *compile_units.first()?).node("file"));
        let (directory, (by_path, by_node)) = (main.string("directory").into(), Default::default());
        let mut files = SourceFiles { module, compile_units, directory, by_path, by_node };
        files.by_path.insert(files.path(&main), MAIN_FILE);
        for node in module.file_nodes() {
            let (path, next) = (files.path(&Fields::read(module, node)), files.by_path.len() as u32 + 1);
            files.by_node.insert(node, *files.by_path.entry(path).or_insert(next));
        }
        Some(files)
    }

    fn path(&self, file: &Fields) -> String {
        let (directory, name) = (file.string("directory"), file.string("filename"));
        let path = match name {
            "" => "<unknown>".into(),
            _ if name.starts_with('/') || directory.is_empty() || directory == self.directory => name.into(),
            _ => format!("{directory}/{name}"),
        };
        path.replace('\0', "")
    }

    pub(super) fn number(&self, file: Option<MetadataRef>) -> u32 {
        // A reference to a `distinct` node leads to that word, and so differs from the node that was listed.
        let by_path = |node| self.by_path.get(&self.path(&Fields::read(self.module, node)));
        file.and_then(|node| self.by_node.get(&node).or_else(|| by_path(node)))
            .map_or(MAIN_FILE, |&number| number)
    }

    pub fn write(&self, sink: &mut impl Sink) {
        let mut files: Vec<_> = self.by_path.iter().map(|(path, &number)| (number, path)).collect();
        files.sort_unstable();
        files.into_iter().for_each(|(number, path)| sink.source_file(number, path));
    }
}
