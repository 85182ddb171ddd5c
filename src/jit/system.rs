//! What the JIT needs of Linux and its C library. All of the library's `unsafe` is here.

#![allow(unsafe_code)]

use std::ffi::{CString, c_int};
use std::fs::{File, OpenOptions};
use std::io;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::ptr::NonNull;
use std::slice;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};

// These are in libgcc, which Rust's standard library links for its own unwinding.
unsafe extern "C" {
    fn __register_frame(section: *const u8);
    fn __deregister_frame(section: *const u8);
    fn __clear_cache(start: *const u8, end: *const u8);
}

/// Mapping so many pages at once costs about as much as mapping three one by one.
const RESERVE_PAGES: usize = 16;
/// A module with more pages than this gets a map of its own.
const MOST_FROM_RESERVE: usize = 3;

/// Pages that are mapped ahead, for small modules to take. None is handed out twice.
pub struct Reserve {
    map: Arc<MmapRaw>,
    taken: usize,
}

/// Zeroed memory that can be written, but not run.
pub struct Pages {
    map: Arc<MmapRaw>,
    /// The part of the map that belongs to these pages alone.
    own: Range<usize>,
}

/// The same memory once its code can be run, and no longer written. Rust never refers to its bytes again.
pub struct Sealed {
    pages: Pages,
    /// The offset of the call frame information that the unwinder has been given.
    frames: Option<usize>,
}

impl Reserve {
    pub fn new() -> io::Result<Reserve> {
        let map = MmapOptions::new().len(RESERVE_PAGES * page_bytes()).populate().map_anon()?;
        Ok(Reserve { map: Arc::new(map.into()), taken: 0 })
    }

    /// `bytes` and `align` are multiples of the size of a page.
    pub fn take(&mut self, bytes: usize, align: usize) -> io::Result<Pages> {
        if align > page_bytes() || bytes > MOST_FROM_RESERVE * page_bytes() {
            let map = MmapRaw::from(MmapOptions::new().len(bytes + align).map_anon()?);
            let start = map.as_ptr().addr().wrapping_neg() % align;
            return Ok(Pages { map: Arc::new(map), own: start..start + bytes });
        }
        if self.taken + bytes > self.map.len() {
            *self = Reserve::new()?;
        }
        self.taken += bytes;
        Ok(Pages { map: Arc::clone(&self.map), own: self.taken - bytes..self.taken })
    }
}

impl Pages {
    fn start(&self) -> *mut u8 {
        self.map.as_mut_ptr().wrapping_add(self.own.start)
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: these bytes of the map belong to nothing else, and can be written until they are sealed or dropped.
        unsafe { slice::from_raw_parts_mut(self.start(), self.own.len()) }
    }

    /// `code` and `constants` are whole pages. `frames` lies in one of them, and is an `.eh_frame` that ends with zeros.
    pub fn seal(
        mut self,
        code: Range<usize>,
        constants: Range<usize>,
        frames: Option<usize>,
    ) -> io::Result<Sealed> {
        let Range { start, end } = self.bytes()[code.clone()].as_ptr_range();
        // SAFETY: this only makes the processor fetch these bytes anew.
        unsafe { __clear_cache(start, end) };
        self.protect(code, libc::PROT_READ | libc::PROT_EXEC)?;
        self.protect(constants, libc::PROT_READ)?;
        if let Some(offset) = frames {
            // SAFETY: the section can't change now, and `drop` takes it back before it is freed.
            unsafe { __register_frame(self.start().wrapping_add(offset)) };
        }
        Ok(Sealed { pages: self, frames })
    }

    /// `memmap2` protects only whole maps, but the parts of a module have to lie near each other.
    fn protect(&mut self, part: Range<usize>, protection: c_int) -> io::Result<()> {
        assert!(part.end <= self.own.len());
        // SAFETY: the pages are being sealed or dropped, so nothing in Rust will refer to them again.
        let is_done = part.is_empty()
            || unsafe {
                libc::mprotect(self.start().wrapping_add(part.start).cast(), part.len(), protection)
            } == 0;
        if is_done { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

impl Drop for Pages {
    /// A map that others still use stays, but these pages lose their memory. If that fails, they go with the map.
    fn drop(&mut self) {
        if Arc::strong_count(&self.map) > 1 && !self.own.is_empty() {
            _ = self.protect(0..self.own.len(), libc::PROT_NONE);
            // SAFETY: nothing refers to these bytes any more.
            _ = unsafe {
                self.map.unchecked_advise_range(UncheckedAdvice::DontNeed, self.own.start, self.own.len())
            };
        }
    }
}

impl Drop for Sealed {
    fn drop(&mut self) {
        if let Some(offset) = self.frames {
            // SAFETY: `seal` has registered this address, and the pages are dropped only after this.
            unsafe { __deregister_frame(self.pages.start().wrapping_add(offset)) };
        }
    }
}

/// Maps the pages of these bytes in one call, which is quicker than a fault for each that is read. It is only a hint.
pub fn map_ahead(bytes: &[u8]) {
    let before = bytes.as_ptr().addr() % page_bytes();
    let start = bytes.as_ptr().wrapping_sub(before).cast_mut().cast();
    // SAFETY: this advice changes no contents and no protection.
    unsafe { libc::madvise(start, before + bytes.len(), libc::MADV_POPULATE_READ) };
}

pub fn page_bytes() -> usize {
    // SAFETY: it only reads a number, which every Linux has.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Looks in the shared libraries that the process has loaded, and then in the C library's mathematics, which a Rust
/// program often does without.
pub fn find_symbol(name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: the name ends with a zero, each library is one that `dlsym` takes, and the address is only passed on.
    let find = |library| NonNull::new(unsafe { libc::dlsym(library, name.as_ptr()) });
    // SAFETY: this part of the C library can be loaded at any time, and is never closed.
    let mathematics = || NonNull::new(unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY) });
    let address = find(libc::RTLD_DEFAULT).or_else(|| find(mathematics()?.as_ptr()))?;
    Some(address.as_ptr().expose_provenance())
}

/// Opens the file in which perf looks for the functions of this process. Anyone may put a link in its folder, so none
/// is followed.
pub fn open_perf_map() -> io::Result<File> {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    OpenOptions::new().append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(path)
}
