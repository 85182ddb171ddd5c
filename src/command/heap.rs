//! Makes the heap grow in a few large pages. Faults on small ones take a tenth of the time of a compilation.

/// Call it before any other thread starts. Each request is only advice, so a refusal changes nothing else.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "std can't advise the allocator, and this compiles 8% faster")]
pub fn use_large_pages() {
    /// The heap grows by so much at once. What is never touched takes no memory.
    const STEP: usize = 32 << 20;
    const LARGE_PAGE: usize = 2 << 20;
    // SAFETY: no other thread is allocating. The advice covers only a block that is ours, and keeps its contents.
    unsafe {
        for parameter in [libc::M_MMAP_THRESHOLD, libc::M_TOP_PAD, libc::M_TRIM_THRESHOLD] {
            libc::mallopt(parameter, STEP as libc::c_int);
        }
        // The block comes from the top of the heap, which keeps the advice once the block is freed.
        let block = libc::malloc(STEP - LARGE_PAGE);
        if !block.is_null() {
            let start = block.byte_add(block.align_offset(LARGE_PAGE));
            libc::madvise(start, STEP - 2 * LARGE_PAGE, libc::MADV_HUGEPAGE);
            libc::free(block);
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn use_large_pages() {}
