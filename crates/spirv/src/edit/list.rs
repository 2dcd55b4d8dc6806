//! A linked list that says in constant time which of two items comes first.

/// An order on some of the numbers from 0 up.
///
/// Each item has a label, and labels rise along the list. Where two neighbours leave no room, a
/// short run is spread out again, as Dietz and Sleator describe.
#[derive(Clone, Debug)]
pub struct OrderedList {
    /// Entry 0 closes the ring, and item `n` has entry `n + 1`.
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    previous: u32,
    next: u32,
    label: u64,
}

/// The most room that a new item leaves before itself, so that appending does not use it all up.
const STRIDE: u64 = 1 << 40;

impl OrderedList {
    pub fn new() -> Self {
        Self { entries: vec![Entry::default()] }
    }

    fn entry(&self, item: u32) -> &Entry {
        &self.entries[item as usize + 1]
    }

    pub fn first(&self) -> Option<u32> {
        self.entries[0].next.checked_sub(1)
    }

    pub fn next(&self, item: u32) -> Option<u32> {
        self.entry(item).next.checked_sub(1)
    }

    pub fn previous(&self, item: u32) -> Option<u32> {
        self.entry(item).previous.checked_sub(1)
    }

    /// A number that rises along the list, until the next insertion.
    pub fn rank(&self, item: u32) -> u64 {
        self.entry(item).label.wrapping_sub(self.entries[0].label)
    }

    pub fn push(&mut self, item: u32) {
        self.link(self.entries[0].previous, item + 1);
    }

    pub fn insert_after(&mut self, place: u32, item: u32) {
        self.link(place + 1, item + 1);
    }

    pub fn insert_before(&mut self, place: u32, item: u32) {
        self.link(self.entry(place).previous, item + 1);
    }

    pub fn remove(&mut self, item: u32) {
        let Entry { previous, next, .. } = *self.entry(item);
        self.entries[previous as usize].next = next;
        self.entries[next as usize].previous = previous;
    }

    /// Exchanges the run from `first` to `middle` with the run from there to `last`, at the cost
    /// of the shorter one.
    pub fn exchange(&mut self, first: u32, middle: u32, last: u32) {
        let after = |list: &Self, item| list.next(item).unwrap_or(last);
        let second = after(self, middle);
        let (mut left, mut right) = (first, second);
        while left != middle && right != last {
            (left, right) = (after(self, left), after(self, right));
        }
        let (mut item, end, mut place) = match left == middle {
            true => (first, middle, last + 1),
            false => (second, last, self.entry(first).previous),
        };
        loop {
            let next = after(self, item);
            self.remove(item);
            self.link(place, item + 1);
            if item == end {
                return;
            }
            (place, item) = (item + 1, next);
        }
    }

    fn link(&mut self, previous: u32, new: u32) {
        if self.entries.len() <= new as usize {
            self.entries.resize(new as usize + 1, Entry::default());
        }
        let next = self.entries[previous as usize].next;
        if self.distance(previous, next) < 2 {
            self.spread(previous);
        }
        let step = (self.distance(previous, next) / 2).min(STRIDE);
        let label = self.entries[previous as usize].label.wrapping_add(step);
        self.entries[new as usize] = Entry { previous, next, label };
        self.entries[previous as usize].next = new;
        self.entries[next as usize].previous = new;
    }

    fn distance(&self, from: u32, to: u32) -> u64 {
        let label = |entry: u32| self.entries[entry as usize].label;
        if from == to { u64::MAX } else { label(to).wrapping_sub(label(from)) }
    }

    fn spread(&mut self, from: u32) {
        let (mut count, mut end) = (1, self.entries[from as usize].next);
        while self.distance(from, end) <= 4 * count * count {
            (count, end) = (count + 1, self.entries[end as usize].next);
        }
        let step = self.distance(from, end) / count;
        let Entry { mut label, next: mut at, .. } = self.entries[from as usize];
        while at != end {
            label = label.wrapping_add(step);
            self.entries[at as usize].label = label;
            at = self.entries[at as usize].next;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use isoshade_choices::Choices;

    #[test]
    fn ranks_follow_a_plain_vector_through_crowded_edits() {
        let mut choices = Choices::seeded("list", &[]);
        let (mut list, mut model) = (OrderedList::new(), vec![0, 1, 2]);
        model.iter().for_each(|&item| list.push(item));
        for item in 3..3000 {
            let at = choices.below(3);
            list.insert_before(model[at], item);
            model.insert(at, item);
            if item % 50 == 0 {
                let middle = choices.below(model.len() - 1);
                let last = choices.between(middle + 1, model.len() - 1);
                list.exchange(model[0], model[middle], model[last]);
                model[..=last].rotate_left(middle + 1);
            }
        }
        let items: Vec<_> = std::iter::successors(list.first(), |&at| list.next(at)).collect();
        assert_eq!(items, model);
        assert!(items.is_sorted_by(|&a, &b| list.rank(a) < list.rank(b)));
    }
}
