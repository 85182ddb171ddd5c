//! A string table.
//!
//! The `object` crate's own hashes and sorts the strings to share their ends. Nearly all of ours differ, so that isn't worth
//! its time.

use crate::Error;

pub struct Strings(Vec<u8>);

impl Default for Strings {
    /// The empty string is at offset 0.
    fn default() -> Self {
        Strings(vec![0])
    }
}

impl Strings {
    /// Gives the offset of the string that these pieces make. A name with a zero byte has been refused by now.
    #[inline]
    pub fn add(&mut self, pieces: &[&[u8]]) -> u32 {
        debug_assert!(pieces.iter().all(|piece| !piece.contains(&0)));
        let offset = self.0.len() as u32;
        pieces.iter().for_each(|piece| self.0.extend_from_slice(piece));
        self.0.push(0);
        offset
    }

    pub fn finish(self) -> Result<Vec<u8>, Error> {
        match u32::try_from(self.0.len()) {
            Ok(_) => Ok(self.0),
            Err(_) => Err(Error::new(
                Default::default(),
                "the object can't be written: its names take more than 4 GiB",
            )),
        }
    }
}
