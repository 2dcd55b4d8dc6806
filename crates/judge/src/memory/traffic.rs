//! The accesses of one run of a command to one memory, kept only for the pages that the run touches.

use rustc_hash::FxHashMap;

use super::atomic::Family;
use super::races::{Accessor, History, Order};
use super::{Contents, Location};
use crate::Cause;
use crate::value::Float;

/// The granules in a page.
const PAGE: usize = 256;

/// The furthest that a write changes the marks of the bytes around it.
const MARGIN: usize = 8;

/// The atomic accesses to one place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Atomics {
    /// All the accesses.
    pub history: History,
    /// The accesses whose scope is only their workgroup.
    pub local: History,
    /// All the updates.
    pub ever: Family,
    /// The updates of the latest epoch, and which that is.
    pub lately: (Family, u32),
}

#[derive(Clone, Debug)]
struct Page {
    /// The accesses that are not atomic, by granule.
    plain: Box<[History]>,
    is_saved: bool,
}

/// The accesses of one run of a command to a memory that it may write.
#[derive(Debug)]
pub struct Traffic {
    /// The bytes that one [`History`] covers, as a power of two.
    granule: u32,
    /// For each page of the memory, one more than its index in `pages`, or 0.
    directory: Vec<u32>,
    pages: Vec<Page>,
    /// What each page held before its first write, and where, in the order of those writes.
    saved: Vec<(usize, Contents)>,
    /// By granule.
    atomics: FxHashMap<usize, Atomics>,
    /// By offset, the floats that a compiler may forward from a store to a load and regroup.
    pub forwarded: FxHashMap<usize, Float>,
    page_bytes: usize,
}

impl Traffic {
    /// No accesses yet to a memory of `size` bytes. None will be smaller than `bytes`.
    pub fn new(size: usize, bytes: usize) -> Self {
        Self {
            granule: bytes.trailing_zeros(),
            directory: vec![0; size.div_ceil(bytes * PAGE)],
            pages: Vec::new(),
            saved: Vec::new(),
            atomics: FxHashMap::default(),
            forwarded: FxHashMap::default(),
            page_bytes: 0,
        }
    }

    /// The bytes that this record takes. A table counts twice, since growing copies it.
    pub fn footprint(&self) -> usize {
        let tables = self.atomics.capacity() * size_of::<(usize, Atomics)>()
            + self.forwarded.capacity() * size_of::<(usize, Float)>();
        self.page_bytes + 2 * tables
    }

    /// The atomic accesses at `offset`.
    pub fn atomics_at(&mut self, offset: usize) -> &mut Atomics {
        self.atomics.entry(offset >> self.granule).or_default()
    }

    /// Records an access to `contents`, before it is made. Returns whether a write changes what an
    /// earlier read was the first to see.
    pub fn touch(
        &mut self,
        contents: &Contents,
        at: Location,
        who: Accessor,
        is_write: bool,
        is_atomic: bool,
    ) -> Result<bool, Cause> {
        let mut was_read = false;
        for granule in at.offset >> self.granule..=(at.span().end - 1) >> self.granule {
            let page = self.page(granule / PAGE, contents, is_write);
            let plain = &mut self.pages[page].plain[granule % PAGE];
            let mut order = plain.order(who, is_write);
            was_read |= plain.reads.any();
            if !is_atomic {
                if let Some(atomics) = self.atomics.get(&granule) {
                    order = order.max(atomics.history.order(who, is_write));
                    was_read |= atomics.history.reads.any();
                }
                // A read of the reader's own write adds nothing to what that write conflicts with.
                if is_write || !plain.writes.is_only(who) {
                    plain.add(who, is_write);
                }
            }
            if order != Order::After {
                return Err(Cause::DataRace);
            }
        }
        Ok(was_read)
    }

    /// The index in `pages` of a page of the memory, which is saved before its first write.
    #[inline]
    fn page(&mut self, number: usize, contents: &Contents, is_write: bool) -> usize {
        let start = (number * PAGE) << self.granule;
        let end = contents.size().min(start + (PAGE << self.granule));
        if self.directory[number] == 0 {
            let plain = vec![History::default(); (end - start).div_ceil(1 << self.granule)];
            self.page_bytes += size_of_val(&plain[..]);
            self.pages.push(Page { plain: plain.into(), is_saved: false });
            self.directory[number] = self.pages.len() as u32;
        }
        let index = self.directory[number] as usize - 1;
        if is_write && !std::mem::replace(&mut self.pages[index].is_saved, true) {
            let span = start.saturating_sub(MARGIN)..contents.size().min(end + MARGIN);
            self.page_bytes += Contents::footprint(span.len());
            self.saved.push((span.start, contents.part(span)));
        }
        index
    }

    /// Takes back every write to `contents`.
    pub fn undo(self, contents: &mut Contents) {
        self.saved.iter().rev().for_each(|(offset, part)| contents.restore(*offset, part));
    }
}
