//! A string table.
//!
//! The `object` crate's own hashes and sorts the strings to share their ends. Nearly all of ours differ, so that isn't worth
//! its time.

use crate::Error;

pub struct Strings {
    bytes: Vec<u8>,
    count: usize,
}

impl Default for Strings {
    /// The empty string is at offset 0.
    fn default() -> Self {
        Strings { bytes: vec![0], count: 1 }
    }
}

impl Strings {
    /// Gives the offset of the string that these pieces make.
    #[inline]
    pub fn add(&mut self, pieces: &[&[u8]]) -> u32 {
        let offset = self.bytes.len() as u32;
        pieces.iter().for_each(|piece| self.bytes.extend_from_slice(piece));
        self.bytes.push(0);
        self.count += 1;
        offset
    }

    pub fn finish(self) -> Result<Vec<u8>, Error> {
        let fault = match () {
            () if u32::try_from(self.bytes.len()).is_err() => "its names take more than 4 GiB",
            () if self.bytes.iter().filter(|&&byte| byte == 0).count() > self.count => {
                "a name has a zero byte"
            }
            () => return Ok(self.bytes),
        };
        Err(Error::new(Default::default(), format!("the object can't be written: {fault}")))
    }
}
