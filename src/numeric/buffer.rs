//! A vector of numbers that is aligned for vector loads and cheap to touch for the first time.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
const LEAST_MAPPED: usize = HUGE_PAGE * 3 / 4;

/// Page faults on a large `Vec` cost more than filling it, so large buffers ask for huge pages.
enum Store<T> {
    Heap { values: Vec<T>, start: usize },
    Mapped(MmapMut),
}

/// What a large buffer unwinds with when the system refuses it. Such buffers are made deep inside
/// loops that cannot otherwise fail, so the call that began the job turns this into an error.
pub(crate) struct Refused {
    pub bytes: usize,
}

pub(crate) struct Buffer<T = f64> {
    store: Store<T>,
    len: usize,
}

impl<T: Pod> Buffer<T> {
    /// An empty buffer whose spare room holds zeros.
    pub fn with_capacity(capacity: usize) -> Self {
        let bytes = capacity * size_of::<T>();
        if bytes >= LEAST_MAPPED {
            let Ok(map) = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE)) else {
                std::panic::resume_unwind(Box::new(Refused { bytes }))
            };
            // Only a hint: ordinary pages work too, and serve a short remainder.
            #[cfg(target_os = "linux")]
            let _ = map.advise_range(
                memmap2::Advice::HugePage,
                0,
                (bytes + HUGE_PAGE / 2) / HUGE_PAGE * HUGE_PAGE,
            );
            return Self { store: Store::Mapped(map), len: 0 };
        }
        let slack = CACHE_LINE / size_of::<T>();
        let values = vec![T::zeroed(); capacity + slack];
        let start = values.as_ptr().align_offset(CACHE_LINE).min(slack);
        Self { store: Store::Heap { values, start }, len: 0 }
    }

    pub fn zeros(len: usize) -> Self {
        Self { len, ..Self::with_capacity(len) }
    }

    /// Changes the length, for a caller that overwrites what it reads.
    pub fn reuse(&mut self, len: usize) {
        if len > self.room().len() {
            *self = Self::with_capacity(len + self.len / 2);
        }
        self.len = len;
    }

    /// Appends `count` zeros and returns them.
    pub fn grow(&mut self, count: usize) -> &mut [T] {
        let old = self.len;
        self.reserve(count);
        self.len += count;
        self[old..].fill(T::zeroed());
        &mut self[old..]
    }

    pub fn extend(&mut self, values: &[T]) {
        let old = self.len;
        self.reserve(values.len());
        self.len += values.len();
        self[old..].copy_from_slice(values);
    }

    pub fn reserve(&mut self, count: usize) {
        if self.len + count > self.room().len() {
            let mut larger = Self::with_capacity((self.len + count).max(2 * self.len));
            larger.len = self.len;
            larger.copy_from_slice(self);
            *self = larger;
        }
    }

    /// The most values that it will hold at once while `count` more are appended, since growing copies.
    pub fn peak_after(&self, count: usize) -> usize {
        if self.len + count > self.room().len() { 2 * self.len + count } else { self.len + count }
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    fn room(&self) -> &[T] {
        match &self.store {
            Store::Heap { values, start } => &values[*start..],
            Store::Mapped(map) => bytemuck::cast_slice(map),
        }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.room()[..self.len]
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let room = match &mut self.store {
            Store::Heap { values, start } => &mut values[*start..],
            Store::Mapped(map) => bytemuck::cast_slice_mut(map),
        };
        &mut room[..self.len]
    }
}

impl<T: Pod> Default for Buffer<T> {
    fn default() -> Self {
        Self { store: Store::Heap { values: Vec::new(), start: 0 }, len: 0 }
    }
}

impl<T: Pod> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len);
        copy.copy_from_slice(self);
        copy
    }
}
