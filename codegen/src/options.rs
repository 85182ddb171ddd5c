//! How a module is to be compiled.

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: Level,
    /// 0 is one for each core.
    pub threads: usize,
    /// Position-independent code, fit for a shared library. Otherwise the code is for a static executable.
    pub pic: bool,
    /// The code is to run in this process, with no linker to replace its symbols or to bring others near. It needs `pic`.
    pub in_memory: bool,
    /// Each block is one graph even at `-O0`, for the tools that show graphs and rules.
    pub whole_graphs: bool,
    /// For functions without a `target-cpu`.
    pub cpu: Option<String>,
    /// Such as `+popcnt,-sse3`; applied after each function's `target-features`.
    pub features: String,
    /// It takes the place of the module's own.
    pub triple: Option<String>,
    pub function_sections: bool,
    pub data_sections: bool,
    /// These have the values that LLVM gives them, such as `medium`, `soft` and `lp64d`.
    pub code_model: Option<&'static str>,
    pub float_abi: Option<&'static str>,
    pub abi: Option<String>,
    /// For functions without a `frame-pointer` attribute, which has the same values.
    pub frame_pointer: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    O0,
    #[default]
    O2,
}
