//! A program that runs routines on request, wherever it runs.

use super::assembly::AssemblyWriter;
use super::case::{Memory, Placement};

/// One run of a routine, on an image of its slots and its data.
pub struct Job<'j> {
    pub routine: usize,
    pub image: &'j [u8],
    pub placement: Placement,
}

/// The images that came back, in order. If there are too few, `end` says how the program ended.
#[derive(Default)]
pub struct Replies {
    pub images: Vec<Vec<u8>>,
    pub end: Option<String>,
}

pub trait Session {
    /// The addresses that a routine will find, whose slots take so many bytes. An error says how the program ended.
    fn memory(&mut self, routine: usize, slot_bytes: usize) -> Result<Memory, String>;

    fn run_all(&mut self, jobs: &[Job]) -> Replies;
}

/// Builds the routines of a writer into a program, and starts it.
pub type Open<'o> = &'o dyn Fn(&AssemblyWriter) -> Result<Box<dyn Session + 'o>, String>;
