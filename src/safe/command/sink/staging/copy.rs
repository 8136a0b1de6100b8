//! Copying between pinned and ordinary memory.

use std::ptr;

/// Copies with stores that bypass the cache. `memcpy` uses those only for sizes far larger than a
/// chunk.
///
/// # Safety
///
/// As for [`ptr::copy_nonoverlapping`].
#[cfg(target_arch = "x86_64")]
pub(super) unsafe fn copy_past_cache(from: *const u8, to: *mut u8, size: usize) {
    use std::arch::x86_64::{
        _MM_HINT_T1, _mm_loadu_si128, _mm_prefetch, _mm_sfence, _mm_stream_si128,
    };
    const LINE: usize = 64;

    let head = (to.addr().wrapping_neg() % LINE).min(size);
    let tail = size - (size - head) % LINE;
    // SAFETY: the three parts make up the caller's range, and the middle one is aligned in the
    // destination. The fence comes before any other access to what was streamed.
    unsafe {
        ptr::copy_nonoverlapping(from, to, head);
        ptr::copy_nonoverlapping(from.add(tail), to.add(tail), size - tail);
        for line in (head..tail).step_by(LINE) {
            // The processor's own prefetching stops at the end of each page.
            _mm_prefetch::<_MM_HINT_T1>(from.wrapping_add(line + 4096).cast());
            for at in [line, line + 16, line + 32, line + 48] {
                _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
            }
        }
        _mm_sfence();
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) use ptr::copy_nonoverlapping as copy_past_cache;
