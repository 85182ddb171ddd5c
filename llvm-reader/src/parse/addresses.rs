//! Finds the functions that may be called through a pointer, without reading any body in full.

use super::Cursor;
use crate::{GlobalId, Module};
use rustc_hash::FxHashSet;

impl Module<'_> {
    /// Whether the module names the function anywhere but in its header and as the callee of a call.
    /// The first question scans the whole source.
    pub fn is_address_taken(&self, function: GlobalId) -> bool {
        self.symbols.taken_addresses.get_or_init(|| self.taken_addresses()).contains(&function)
    }

    fn taken_addresses(&self) -> FxHashSet<GlobalId> {
        let mut taken = FxHashSet::default();
        let mut cursor = Cursor::new(self.source, 0);
        while !cursor.at_end() {
            if cursor.peek() == b'@'
                && let Ok(name) = cursor.name()
            {
                taken.extend(self.symbols.globals.get(&name).filter(|_| cursor.peek() != b'('));
            } else if cursor.skip_token().is_err() {
                cursor.advance_to(self.source.ceil_char_boundary(cursor.at + 1));
            }
        }
        taken
    }
}
