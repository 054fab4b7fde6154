//! The extension's own memory on Linux. DuckDB and the host process keep their allocators.
//!
//! With the system's allocator, a seventh of a conversion goes on page faults. mimalloc asks for huge pages, which take
//! few. The fuzzers keep the system's, which their sanitizer watches.

#[cfg(all(target_os = "linux", not(fuzzing)))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Must come before the first allocation.
pub fn configure() {
    /// By default it reserves a gigabyte at once, which would count against a cluster job's `ulimit -v`.
    #[cfg(target_os = "linux")]
    const RESERVE_KIB: std::ffi::c_long = 64 << 10;
    #[cfg(target_os = "linux")]
    mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, RESERVE_KIB);
}

/// Gives freed memory back to the system. mimalloc would wait for a later allocation, which an idle thread never makes.
/// What another thread has set aside for itself stays, so each calls this when its work ends.
pub fn release() {
    #[cfg(target_os = "linux")]
    mimalloc::collect(true);
}

#[derive(Default)]
pub struct ReleaseOnDrop;

impl Drop for ReleaseOnDrop {
    fn drop(&mut self) {
        release();
    }
}
