//! Processors: those built in, and those read from a file.

use std::cmp::Reverse;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use dag_core::expr::HookFn;
use llvm_reader::DataLayout;

use crate::Diagnostics;
use crate::diagnostics::diagnostics;

/// A checked description of a processor, with its match tables. Cloning it is cheap.
#[derive(Clone)]
pub struct Target {
    tables: Arc<dag_core::Target>,
    /// The files that it was read from at run time.
    files: Arc<[PathBuf]>,
    warnings: Option<Diagnostics>,
    /// Reading it takes long beside building a small module.
    natural_layout: Arc<OnceLock<DataLayout>>,
}

/// The name of a file in `targets/`, and what loads its tables.
type BuiltIn = (&'static str, fn() -> Target);

static BUILT_IN: &[BuiltIn] = &include!(concat!(env!("OUT_DIR"), "/targets.rs"));

static LOADED: LazyLock<Vec<OnceLock<Target>>> =
    LazyLock::new(|| BUILT_IN.iter().map(|_| Default::default()).collect());

impl Target {
    /// The targets that are built in, in the order of their names.
    pub fn built_in() -> impl Iterator<Item = Target> {
        (0..BUILT_IN.len()).map(Target::nth_built_in)
    }

    /// The built-in target that was made from `targets/NAME.isel`, or that calls itself `name`.
    pub fn named(name: &str) -> Option<Target> {
        let by_file = BUILT_IN.iter().position(|(file, _)| *file == name).map(Target::nth_built_in);
        by_file.or_else(|| Target::built_in().find(|target| target.name() == name))
    }

    /// The built-in target that compiles modules with this target triple.
    pub fn for_triple(triple: &str) -> Option<Target> {
        // Loading a target takes time, so the first to be asked is the one whose name the triple starts with.
        let mut order = Vec::from_iter(0..BUILT_IN.len());
        order.sort_by_key(|&index| {
            Reverse(triple.starts_with(BUILT_IN[index].0).then_some(BUILT_IN[index].0.len()))
        });
        order.into_iter().map(Target::nth_built_in).find(|target| target.accepts_triple(triple))
    }

    /// Reads a `.isel` file and those that it includes, and checks them as the macros do.
    pub fn load(path: impl AsRef<Path>) -> Result<Target, Diagnostics> {
        let loaded = isel_dsl::load(path.as_ref());
        match loaded.target {
            Some(target) => {
                let files = loaded.sources.files().iter().filter_map(|file| file.path.clone()).collect();
                let has_warnings = !loaded.diagnostics.is_empty();
                let warnings = has_warnings.then(|| diagnostics(loaded.sources, loaded.diagnostics));
                Ok(Target { tables: Arc::new(target), files, warnings, natural_layout: Arc::default() })
            }
            None => Err(diagnostics(loaded.sources, loaded.diagnostics)),
        }
    }

    /// What [`Target::load`] found that doesn't make the description wrong, such as a rule that never fires.
    /// The macros give their warnings to the compiler instead.
    pub fn warnings(&self) -> Option<&Diagnostics> {
        self.warnings.as_ref()
    }

    /// The name that its description gives it.
    pub fn name(&self) -> &str {
        &self.tables.description.name
    }

    /// Whether it compiles modules with this target triple.
    pub fn accepts_triple(&self, triple: &str) -> bool {
        self.tables.description.triples.iter().any(|pattern| codegen::matches_triple(pattern, triple))
    }

    /// The data layout of a module that states none.
    pub(crate) fn natural_layout_text(&self) -> String {
        let description = &self.tables.description;
        let (order, bits) = (if description.big_endian { 'E' } else { 'e' }, description.pointer.bits());
        format!("{order}-p:{bits}:{bits}-i64:64-i128:{}-f80:128", 2 * bits)
    }

    pub(crate) fn natural_layout(&self) -> &DataLayout {
        self.natural_layout
            .get_or_init(|| DataLayout::parse(&self.natural_layout_text()).expect("it is valid"))
    }

    fn nth_built_in(index: usize) -> Target {
        LOADED[index].get_or_init(BUILT_IN[index].1).clone()
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Target").field(&self.name()).finish()
    }
}

/// Loads what a macro emitted.
pub fn from_bytes(bytes: &'static [u8], hooks: &[HookFn]) -> Target {
    let target = dag_core::Target::from_bytes(bytes, hooks);
    from_tables(target.expect("the macros are pinned to this version, so their tables can be read"))
}

/// Takes tables that have passed the checks.
pub fn from_tables(target: dag_core::Target) -> Target {
    Target { tables: Arc::new(target), files: Arc::default(), warnings: None, natural_layout: Arc::default() }
}

/// The description and the match tables.
pub fn tables(target: &Target) -> &dag_core::Target {
    &target.tables
}

/// The description's main file and those that it includes, if it was read at run time.
pub fn source_files(target: &Target) -> &[PathBuf] {
    &target.files
}
