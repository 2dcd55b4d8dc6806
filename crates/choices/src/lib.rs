//! The one source of choices.
//!
//! Everything that isoshade decides at random is drawn from a [`Choices`], so that a seed, or the
//! bytes that libFuzzer supplies, determine a test on every machine.

pub mod strands;
mod weight;

use arbitrary::Unstructured;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

pub use self::weight::Weight;

/// A stream of choices.
///
/// Ranges are mapped here and not by `rand`'s distributions, whose results may change between its
/// versions.
#[derive(Debug)]
pub struct Choices<'data>(Source<'data>);

#[derive(Debug)]
enum Source<'data> {
    Seeded(Box<ChaCha8Rng>),
    Bytes(Unstructured<'data>),
}

impl<'data> Choices<'data> {
    /// The endless stream that `purpose` and `numbers` name, such as a campaign's seed and the
    /// index of a test. Streams with different names are independent.
    pub fn seeded(purpose: &str, numbers: &[u64]) -> Self {
        let mut hash = Sha256::new();
        hash.update((purpose.len() as u64).to_le_bytes());
        hash.update(purpose);
        for number in numbers {
            hash.update(number.to_le_bytes());
        }
        Self(Source::Seeded(Box::new(ChaCha8Rng::from_seed(hash.finalize().into()))))
    }

    /// Choices spelt out by a fuzzer. Once the bytes run out, every choice is the first.
    pub fn from_bytes(bytes: &'data [u8]) -> Self {
        Self(Source::Bytes(Unstructured::new(bytes)))
    }

    /// Whether the bytes have run out. A loop that waits for a lucky choice must ask.
    pub fn is_exhausted(&self) -> bool {
        matches!(&self.0, Source::Bytes(bytes) if bytes.is_empty())
    }

    /// Any 32 bits.
    pub fn word(&mut self) -> u32 {
        match &mut self.0 {
            Source::Seeded(rng) => rng.next_u32(),
            Source::Bytes(bytes) => bytes.arbitrary().unwrap_or(0),
        }
    }

    /// A number below `end`, or 0 if there is none.
    pub fn below(&mut self, end: usize) -> usize {
        let end = u32::try_from(end).unwrap_or(u32::MAX).max(1);
        match &mut self.0 {
            Source::Seeded(rng) => ((u64::from(rng.next_u32()) * u64::from(end)) >> 32) as usize,
            Source::Bytes(bytes) => bytes.int_in_range(0..=end - 1).unwrap_or(0) as usize,
        }
    }

    /// A number from `least` to `most`, both included.
    pub fn between(&mut self, least: usize, most: usize) -> usize {
        least + self.below(most.saturating_sub(least).saturating_add(1))
    }

    /// True `times` in `of`.
    pub fn chance(&mut self, times: usize, of: usize) -> bool {
        self.below(of) + times >= of
    }

    /// One of `items`, unless there are none.
    pub fn pick<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        items.get(self.below(items.len()))
    }

    /// One of a fixed list of values.
    pub fn one_of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        const { assert!(N > 0) };
        items[self.below(N)]
    }

    /// Puts `items` in some order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for at in 1..items.len() {
            items.swap(at, at - self.below(at + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draws(mut choices: Choices) -> [usize; 6] {
        [(); 6].map(|()| choices.below(1000))
    }

    #[test]
    fn a_named_stream_never_changes() {
        assert_eq!(draws(Choices::seeded("test", &[1, 2])), [344, 773, 530, 145, 875, 188]);
    }

    #[test]
    fn streams_with_other_names_differ() {
        let first = draws(Choices::seeded("test", &[1, 2]));
        assert_ne!(first, draws(Choices::seeded("test", &[2, 1])));
        assert_ne!(first, draws(Choices::seeded("other", &[1, 2])));
    }

    #[test]
    fn spent_bytes_choose_the_first() {
        let mut choices = Choices::from_bytes(&[3]);
        assert_eq!(choices.below(10), 3);
        assert!(choices.is_exhausted());
        assert_eq!(choices.between(5, 9), 5);
        assert!(!choices.chance(1, 2));
        assert_eq!(choices.pick::<u8>(&[]), None);
    }
}
