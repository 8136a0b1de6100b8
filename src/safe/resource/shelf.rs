//! What a pool holds: idle items by size, within a limit of bytes.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::safe::driver::{lock, unique_id};

pub(crate) struct Shelf<T> {
    pub(crate) limit: usize,
    stock: Mutex<Stock<T>>,
}

struct Stock<T> {
    /// One for each size that has items. A pool rounds sizes, so there are few.
    bins: Vec<Bin<T>>,
    bytes: usize,
}

struct Bin<T> {
    size: usize,
    /// Each with its time of arrival, the oldest first.
    items: VecDeque<(u64, T)>,
}

impl<T> Shelf<T> {
    pub(crate) fn new(limit: usize) -> Self {
        let stock = Mutex::new(Stock {
            bins: Vec::new(),
            bytes: 0,
        });
        Self { limit, stock }
    }

    pub(crate) fn bytes(&self) -> usize {
        lock(&self.stock).map_or(0, |stock| stock.bytes)
    }

    /// Takes the newest item of this size, so that surplus items age and are evicted first.
    pub(crate) fn take(&self, size: usize) -> Option<T> {
        let mut stock = lock(&self.stock).ok()?;
        let bin = stock.bins.iter().position(|bin| bin.size == size)?;
        stock.remove(bin, VecDeque::pop_back)
    }

    /// Adds an item, and evicts the oldest ones to stay within the limit. An item that alone
    /// exceeds the limit is dropped.
    pub(super) fn put(&self, size: usize, item: T) {
        let (Some(room), Ok(mut stock)) = (self.limit.checked_sub(size), lock(&self.stock)) else {
            return;
        };
        let (_evicted, entry) = (stock.evict(room), (unique_id(), item));
        match stock.bins.iter_mut().find(|bin| bin.size == size) {
            Some(bin) => bin.items.push_back(entry),
            None => stock.bins.push(Bin {
                size,
                items: [entry].into(),
            }),
        }
        stock.bytes += size;
        // Dropping an item calls the driver, which other threads need not wait for.
        drop(stock);
    }

    /// Drops the oldest items until at most `bytes` are left.
    pub(crate) fn trim(&self, bytes: usize) {
        let _evicted = lock(&self.stock).map(|mut stock| stock.evict(bytes));
    }
}

type Pop<T> = fn(&mut VecDeque<(u64, T)>) -> Option<(u64, T)>;

impl<T> Stock<T> {
    fn remove(&mut self, bin: usize, pop: Pop<T>) -> Option<T> {
        let (_, item) = pop(&mut self.bins[bin].items)?;
        self.bytes -= self.bins[bin].size;
        if self.bins[bin].items.is_empty() {
            self.bins.swap_remove(bin);
        }
        Some(item)
    }

    fn evict(&mut self, keep: usize) -> Vec<T> {
        let mut evicted = Vec::new();
        while self.bytes > keep
            && let Some(oldest) = (0..self.bins.len()).min_by_key(|&bin| self.bins[bin].items[0].0)
        {
            evicted.extend(self.remove(oldest, VecDeque::pop_front));
        }
        evicted
    }
}
