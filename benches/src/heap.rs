//! Counts allocations, only while asked to: counting all the time would slow the peers that allocate most.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use stats_alloc::{INSTRUMENTED_SYSTEM, Region};

static COUNTING: AtomicBool = AtomicBool::new(false);

/// What some code did to the heap.
#[derive(Clone, Copy)]
pub struct Usage {
    pub allocations: usize,
    /// Bytes allocated less bytes freed.
    pub growth: isize,
}

/// Runs `job`, and says what it did to the heap. Calls may be nested.
pub fn count<T>(job: impl FnOnce() -> T) -> (T, Usage) {
    let region = Region::new(&INSTRUMENTED_SYSTEM);
    let was_counting = COUNTING.swap(true, Relaxed);
    let result = job();
    COUNTING.store(was_counting, Relaxed);
    let change = region.change();
    let growth = change.bytes_allocated as isize - change.bytes_deallocated as isize;
    (result, Usage { allocations: change.allocations + change.reallocations, growth })
}

/// The bytes that `job` allocated, less those that it freed.
pub fn growth(job: impl FnOnce()) -> i64 {
    count(job).1.growth as i64
}

struct Switch;

#[global_allocator]
static ALLOCATOR: Switch = Switch;

macro_rules! forward {
    ($method:ident($($argument:ident: $type:ty),*) -> $result:ty) => {
        unsafe fn $method(&self, $($argument: $type),*) -> $result {
            // SAFETY: both arms end in `System`, which gets the caller's promises unchanged.
            unsafe {
                match COUNTING.load(Relaxed) {
                    true => INSTRUMENTED_SYSTEM.$method($($argument),*),
                    false => System.$method($($argument),*),
                }
            }
        }
    };
}

// SAFETY: every block comes from `System` and goes back to it, counted or not.
unsafe impl GlobalAlloc for Switch {
    forward!(alloc(layout: Layout) -> *mut u8);
    forward!(alloc_zeroed(layout: Layout) -> *mut u8);
    forward!(realloc(block: *mut u8, layout: Layout, size: usize) -> *mut u8);
    forward!(dealloc(block: *mut u8, layout: Layout) -> ());
}
