//! How `memory_limit` is shared out. Each share serves all the files and threads of a statement together.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::{MIB, WORTHY_ARRAY_BYTES};

const MAX_GROUP_BYTES: usize = 128 * MIB;

/// What each kind of buffer may hold. DuckDB does not count these against its limit.
#[derive(Clone)]
pub struct Budget {
    /// Text that has been read and not yet parsed.
    pub read_ahead: Share,
    /// Text that is costly or impossible to read again: decompressed, fetched or piped.
    pub kept_text: Share,
    /// Row groups that are being gathered, encoded or written.
    pub row_groups: Share,
    /// The most of that which one file takes.
    pub row_groups_of_a_file: usize,
    /// Rows and chunks that wait for the type of some column to be settled.
    pub put_aside: Share,
    /// Rows that wait for the type of a sort key to be settled.
    pub unkeyed_rows: Share,
    /// Rows that are being sorted.
    pub sort: Share,
}

impl Budget {
    pub fn new(memory_limit: usize, threads: usize) -> Self {
        let share = |divisor: usize, at_most: usize| Share::new((memory_limit / divisor).min(at_most));
        Self {
            read_ahead: share(32, 6 * MIB * threads),
            kept_text: share(8, 128 * MIB),
            row_groups: share(4, usize::MAX),
            row_groups_of_a_file: (memory_limit / 4).min(MAX_GROUP_BYTES),
            put_aside: share(8, 64 * MIB),
            unkeyed_rows: share(8, 1024 * MIB),
            sort: share(4, usize::MAX),
        }
    }

    /// The allocator keeps about 8 MiB for each thread. Together they get a quarter of the limit, but four are allowed.
    pub fn threads_within(memory_limit: usize) -> usize {
        (memory_limit / (32 * MIB)).max(4)
    }

    /// What a row group or a sorted run of so many columns gets under any limit. With less, its arrays would be so
    /// short that they cost more memory than they save.
    pub fn least_for(columns: usize) -> usize {
        (3 * WORTHY_ARRAY_BYTES * columns).min(MAX_GROUP_BYTES)
    }
}

/// A number of bytes to draw on. Clones draw on the same bytes.
#[derive(Clone)]
pub struct Share {
    limit: usize,
    used: Arc<AtomicUsize>,
}

impl Share {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: Arc::default() }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    /// A reservation of no bytes yet.
    pub fn reserve(&self) -> Reservation {
        Reservation { share: self.clone(), bytes: 0 }
    }
}

/// What one holder has drawn from a share. Dropping it gives the bytes back.
pub struct Reservation {
    share: Share,
    bytes: usize,
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Draws `bytes` more if the share has them left, and says whether it had.
    pub fn try_grow(&mut self, bytes: usize) -> bool {
        let grown = |used: usize| used.checked_add(bytes).filter(|&used| used <= self.share.limit);
        let fits = self.share.used.fetch_update(Relaxed, Relaxed, grown).is_ok();
        self.bytes += if fits { bytes } else { 0 };
        fits
    }

    /// Records what the holder has now, even past the limit. It is for the holder to see when it must give some back.
    pub fn resize(&mut self, bytes: usize) {
        // With wrapping, adding the difference also subtracts.
        self.share.used.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
        self.bytes = bytes;
    }

    /// Whether others hold some of the share too, and all together over a quarter of it. Many holders get only that much,
    /// since each has buffers that nobody counts, and one that is idle cannot be asked to give anything back.
    pub fn is_crowded(&self) -> bool {
        self.share.used.load(Relaxed) > self.bytes.max(self.share.limit / 4)
    }

    /// Whether all the holders together have passed the limit.
    pub fn is_overdrawn(&self) -> bool {
        self.share.used.load(Relaxed) > self.share.limit
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.resize(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_low_limit_allows_fewer_threads() {
        assert_eq!([0, 256 * MIB, 1024 * MIB].map(Budget::threads_within), [4, 8, 32]);
    }

    #[test]
    fn holders_draw_on_one_limit_and_give_back_what_they_drew() {
        let share = Share::new(10);
        let [mut first, mut second] = [share.reserve(), share.reserve()];

        assert!(first.try_grow(6) && !second.try_grow(5) && second.try_grow(4) && !second.is_overdrawn());
        first.resize(7);
        assert!(second.is_overdrawn());
        drop(first);
        assert!(second.try_grow(6) && second.bytes() == 10);
    }
}
