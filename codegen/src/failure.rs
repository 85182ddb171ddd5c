//! An error that is yet to be put in words about its global.

/// Why a function or variable can't be written.
pub struct Failure {
    pub message: String,
    /// Where in the source, or 0 for the global as a whole.
    pub location: u32,
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure { message, location: 0 }
    }
}
