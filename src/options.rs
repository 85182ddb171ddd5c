//! How a module is to be compiled.

/// How a module is to be compiled. Start from `Options::default()` and set the fields that you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How hard to work on the code.
    pub level: Level,
    /// Where the code may be loaded.
    pub relocation_model: RelocationModel,
    /// How many functions to compile at once; 0 is one for each core, or fewer for a small module. The output
    /// doesn't depend on it.
    pub threads: usize,
    /// The processor for functions without a `target-cpu` attribute.
    pub cpu: Option<String>,
    /// Features to turn on or off after each function's own, such as `+popcnt,-bmi`.
    pub features: String,
    /// What diagnostics call the input.
    pub file_name: Option<String>,
    /// The triple to compile for, in place of the module's own. The target must take it.
    pub triple: Option<String>,
    /// Whether each function gets a section of its own, which a linker can drop.
    pub function_sections: bool,
    /// Whether each variable does.
    pub data_sections: bool,
    /// The code model, in place of the module's own.
    pub code_model: Option<CodeModel>,
    /// Which functions keep a frame pointer, of those without a `frame-pointer` attribute.
    pub frame_pointer: FramePointer,
    /// Where calls must pass floats. A target that passes them elsewhere refuses the module.
    pub float_abi: Option<FloatAbi>,
    /// LLVM's name for the ABI that the code must follow, such as `lp64d`.
    pub abi: Option<String>,
}

/// How far apart code and data may lie. The names are LLVM's, and their meaning depends on the architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CodeModel {
    /// Everything is very near.
    Tiny,
    /// The usual model.
    Small,
    /// The code is in a kernel at the top of the address space.
    Kernel,
    /// Large variables may be anywhere.
    Medium,
    /// Anything may be anywhere.
    Large,
}

/// Which functions keep a frame pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FramePointer {
    /// Only those that need one.
    #[default]
    None,
    /// Only those that need one, but no other function puts anything else in its register.
    Reserved,
    /// Also those that make a call.
    NonLeaf,
    /// All of them.
    All,
}

/// Where calls pass floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatAbi {
    /// As integers.
    Soft,
    /// In the float registers.
    Hard,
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
