//! How a module is to be compiled.

#[derive(Clone, Debug)]
pub struct Options {
    pub level: Level,
    /// 0 is one for each core.
    pub threads: usize,
    /// Position-independent code, fit for a shared library. Otherwise the code is for a static executable.
    pub pic: bool,
    /// For functions without a `target-cpu`.
    pub cpu: Option<String>,
    /// Such as `+popcnt,-sse3`; applied after each function's `target-features`.
    pub features: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    O0,
    O2,
}

impl Default for Options {
    fn default() -> Self {
        Options { level: Level::O2, threads: 0, pic: true, cpu: None, features: String::new() }
    }
}
