//! Bounds that keep any input from exhausting time, memory or the stack. `docs/language.md` states them.

pub const FILE_BYTES: u64 = 16 << 20;
pub const FILES: usize = 1_000;
/// The depth of brackets, and of includes, classes, multiclasses, fragments and names that refer to one another.
pub const NESTING: usize = 64;
/// The depth of one expression, and of a term with its fragments expanded.
pub const EXPRESSION_DEPTH: usize = 200;
pub const LIST_LENGTH: usize = 65_536;
pub const TEXT_BYTES: usize = 65_536;
/// The number of records, of rules and of rule instances, each counted separately.
pub const ITEMS: usize = 50_000;
/// Terms in one rule or meaning with its fragments expanded, and the parts of one expression.
pub const TERMS: usize = 4_000;
/// Values, terms and list elements made in one stage, for the whole target.
pub const STEPS: usize = 2_000_000;
/// Text that is copied counts as a step for this many bytes.
pub const BYTES_PER_STEP: usize = 16;
/// Names that one block, class or record binds.
pub const BINDINGS: usize = 256;
pub const PARAMETERS: usize = 32;
pub const STATES: usize = 32;
pub const LEGAL_TYPES: usize = 64;
pub const BANK_REGISTERS: usize = 64;
pub const BANKS: usize = dag_core::description::MAX_BANKS;
pub const ERRORS: usize = 100;
/// The registers inside one, at any depth.
pub const REGISTER_PARTS: usize = 64;
