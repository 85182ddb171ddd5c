//! The streams that a simulated program reads and writes.

use std::io::{self, Read, Write};

pub struct Console<'c> {
    pub input: Box<dyn Read + 'c>,
    pub output: Box<dyn Write + 'c>,
    pub errors: Box<dyn Write + 'c>,
}

impl Console<'_> {
    /// A prompt is shown before the program waits for its answer.
    pub(crate) fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.output.flush()?;
        self.input.read(bytes)
    }

    /// It gives all ones at the end of the input.
    pub(crate) fn get(&mut self) -> io::Result<u64> {
        let mut byte = [0];
        Ok(if self.read(&mut byte)? == 0 { u64::MAX } else { byte[0].into() })
    }

    pub(crate) fn write_error(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.output.flush()?;
        self.errors.write_all(bytes)
    }
}
