//! How a module is to be compiled.

/// How a module is to be compiled. Start from `Options::default()` and set the fields that you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How hard to work on the code.
    pub level: Level,
    /// Where the code may be loaded.
    pub relocation_model: RelocationModel,
    /// How many functions to compile at once; 0 is one for each core. The output doesn't depend on it.
    pub threads: usize,
    /// The processor for functions without a `target-cpu` attribute.
    pub cpu: Option<String>,
    /// Features to turn on or off after each function's own, such as `+popcnt,-bmi`.
    pub features: String,
    /// What diagnostics call the input.
    pub file_name: Option<String>,
}

/// How hard to work on the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Compile as quickly as possible.
    O0,
    /// Make good code.
    #[default]
    O2,
}

/// Where the code may be loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelocationModel {
    /// Anywhere: in an executable or a shared library.
    #[default]
    Pic,
    /// In an executable at a fixed address.
    Static,
}

impl Options {
    pub(crate) fn file_name(&self) -> &str {
        self.file_name.as_deref().unwrap_or("<input>")
    }
}
