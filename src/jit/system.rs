//! What the JIT needs of Linux and its C library. All of the library's `unsafe` is here.

#![allow(unsafe_code)]

use std::ffi::{CString, c_int};
use std::fs::{File, OpenOptions};
use std::io;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::ptr::NonNull;

use memmap2::{MmapMut, MmapOptions, MmapRaw};

// These are in libgcc, which Rust's standard library links for its own unwinding.
unsafe extern "C" {
    fn __register_frame(section: *const u8);
    fn __deregister_frame(section: *const u8);
    fn __clear_cache(start: *const u8, end: *const u8);
}

/// Zeroed memory that can be written, but not run.
pub struct Pages {
    map: MmapMut,
    /// The aligned part.
    used: Range<usize>,
}

/// The same memory once its code can be run, and no longer written. Rust never refers to its bytes again.
pub struct Sealed {
    map: MmapRaw,
    /// The offset of the call frame information that the unwinder has been given.
    frames: Option<usize>,
}

impl Pages {
    /// `align` is a multiple of the size of a page.
    pub fn new(bytes: usize, align: usize) -> io::Result<Pages> {
        let (length, mut options) = (bytes.max(1) + align - page_bytes(), MmapOptions::new());
        // A single page is sure to be written, so it needn't wait for a fault.
        if length == page_bytes() {
            options.populate();
        }
        let map = options.len(length).map_anon()?;
        let start = map.as_ptr().addr().wrapping_neg() % align;
        Ok(Pages { map, used: start..start + bytes })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        &mut self.map[self.used.clone()]
    }

    /// `code` and `constants` are whole pages. `frames` lies in one of them, and is an `.eh_frame` that ends with zeros.
    pub fn seal(
        mut self,
        code: Range<usize>,
        constants: Range<usize>,
        frames: Option<usize>,
    ) -> io::Result<Sealed> {
        let code = &mut self.bytes()[code];
        // SAFETY: this only makes the processor fetch these bytes anew.
        unsafe { __clear_cache(code.as_ptr_range().start, code.as_ptr_range().end) };
        protect(code, libc::PROT_READ | libc::PROT_EXEC)?;
        protect(&mut self.bytes()[constants], libc::PROT_READ)?;
        let sealed = Sealed { frames: frames.map(|offset| self.used.start + offset), map: self.map.into() };
        if let Some(offset) = sealed.frames {
            // SAFETY: the section can't change now, and `drop` takes it back before it is unmapped.
            unsafe { __register_frame(sealed.map.as_ptr().wrapping_add(offset)) };
        }
        Ok(sealed)
    }
}

/// `memmap2` protects only whole maps, but the parts of a module have to lie near each other.
fn protect(pages: &mut [u8], protection: c_int) -> io::Result<()> {
    // SAFETY: the pages belong to the `Pages` that is being sealed, so nothing in Rust will write to them again.
    let is_done = pages.is_empty()
        || unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), protection) } == 0;
    if is_done { Ok(()) } else { Err(io::Error::last_os_error()) }
}

impl Drop for Sealed {
    fn drop(&mut self) {
        if let Some(offset) = self.frames {
            // SAFETY: `seal` has registered this address, and it is still mapped.
            unsafe { __deregister_frame(self.map.as_ptr().wrapping_add(offset)) };
        }
    }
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
