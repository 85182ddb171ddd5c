//! Starts the heap in huge pages. Faulting in small ones takes an eighth of the time of compiling at `-O0`.

/// The size of a huge page on x86-64, and on most other processors.
const HUGE_PAGE: usize = 2 << 20;
/// Beside its text, a module takes at least so many times its length, or else so many bytes. A page that stayed half
/// empty would be a waste.
const WORKING_FACTOR: usize = 4;
const WORKING_BYTES: usize = 5 << 20;
/// These pages are never given back.
const MOST_BYTES: usize = 64 << 20;
/// What glibc has for `M_MMAP_MAX` unless it is told otherwise.
const USUAL_MAPPINGS: libc::c_int = 65536;

/// Makes the heap go on in as many huge pages as compiling a module of this length is sure to fill. A kernel that has
/// none takes no notice.
#[expect(unsafe_code, reason = "only the C library can be told how to keep its heap")]
pub fn prepare_for_module(length: u64) {
    let text = length.min(MOST_BYTES as u64) as usize;
    let bytes = (text + (WORKING_FACTOR * text).min(WORKING_BYTES)).min(MOST_BYTES) / HUGE_PAGE * HUGE_PAGE;
    if bytes == 0 {
        return;
    }
    // SAFETY: these calls change how memory is backed, and never what it holds. The advice covers only a part of `block`,
    // which nothing reads or writes.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, (bytes + HUGE_PAGE) as libc::c_int);
        // The block has to come from the top of the heap, and not get a mapping of its own.
        libc::mallopt(libc::M_MMAP_MAX, 0);
        let block = libc::malloc(bytes + HUGE_PAGE);
        libc::mallopt(libc::M_MMAP_MAX, USUAL_MAPPINGS);
        if !block.is_null() {
            let unaligned = HUGE_PAGE - block.addr() % HUGE_PAGE;
            libc::madvise(block.byte_add(unaligned), bytes, libc::MADV_HUGEPAGE);
            // What lies before the first huge page stays taken and untouched. The rest is the top of the heap again.
            libc::realloc(block, unaligned);
        }
    }
}
