//! What decides the tests of a campaign, and what they are run on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use isoshade_tools::hashes::hash;

/// The most changed references that are named.
const MAX_NAMED: usize = 5;

/// One of several runs that share out a campaign's tests: it has every `count`th, from `index` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// All the tests.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// The shard `index` of `count`.
    pub fn new(index: u32, count: u32) -> Result<Self, String> {
        match index < count {
            true => Ok(Self { index, count }),
            false => Err(format!("there is no shard {index} of {count}; they count from 0")),
        }
    }

    /// The test that it runs in this turn, counted from 0.
    pub fn test(self, turn: u64) -> u64 {
        turn.saturating_mul(self.count.into()).saturating_add(self.index.into())
    }

    /// How many of the first `tests` tests it has.
    pub fn turns(self, tests: u64) -> u64 {
        tests.saturating_sub(self.index.into()).div_ceil(self.count.into())
    }

    /// It and the other shards of its campaign.
    pub fn siblings(self) -> impl Iterator<Item = Self> {
        (0..self.count).map(move |index| Self { index, ..self })
    }

    /// Whether both are of one way to split a campaign.
    pub fn is_sibling(self, other: Self) -> bool {
        self.count == other.count
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        let (index, count) = numbers.ok_or("write it as in 0/4")?;
        Self::new(index, count)
    }
}

/// All that must be the same for one run to go on where another has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// With the settings and the corpus, this decides every test.
    pub seed: u64,
    /// Which of the tests are run.
    pub shard: Shard,
    /// Each setting and each tool's version, by a name that users understand.
    pub facts: BTreeMap<String, String>,
    /// The hash of each file of references, by its name.
    pub corpus: BTreeMap<String, String>,
}

impl Identity {
    /// A short name for it, which is the same on every machine.
    pub fn key(&self) -> String {
        let Self { seed, shard, facts, corpus } = self;
        hash(serde_json::json!([seed, shard.to_string(), facts, corpus]).to_string().as_bytes())
    }

    /// Whether both are of one campaign, if perhaps of different shards.
    pub fn is_same_campaign(&self, other: &Self) -> bool {
        (self.seed, &self.facts, &self.corpus) == (other.seed, &other.facts, &other.corpus)
    }

    /// How `now` differs from it, in words.
    pub fn changes(&self, now: &Self) -> Vec<String> {
        let all = |it: &Self| {
            let more = [("the seed", it.seed.to_string()), ("the shard", it.shard.to_string())];
            it.facts.clone().into_iter().chain(more.map(|(a, b)| (a.to_owned(), b))).collect()
        };
        let (before, after) = (all(self), all(now));
        let facts = differences(&before, &after).map(|(name, before, after)| {
            let [before, after] = [before, after].map(|it| it.unwrap_or("absent"));
            format!("{name} was {before}, and is now {after}")
        });
        let mut files = differences(&self.corpus, &now.corpus).map(|change| match change {
            (name, None, _) => format!("{name} is new"),
            (name, _, None) => format!("{name} is gone"),
            (name, ..) => format!("{name} has changed"),
        });
        let mut changes: Vec<_> = facts.chain(files.by_ref().take(MAX_NAMED)).collect();
        let more = files.count();
        changes.extend((more > 0).then(|| {
            format!("and {} with changes", isoshade_tools::counted(more, "more reference"))
        }));
        changes
    }
}

fn differences<'m>(
    before: &'m BTreeMap<String, String>,
    after: &'m BTreeMap<String, String>,
) -> impl Iterator<Item = (&'m str, Option<&'m str>, Option<&'m str>)> {
    let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let get = |map: &'m BTreeMap<String, String>, name| map.get(name).map(String::as_str);
    let each = names.into_iter().map(move |name| (&**name, get(before, name), get(after, name)));
    each.filter(|(_, before, after)| before != after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_have_each_test_once() {
        for tests in [0, 1, 7, 8, 9] {
            let shards = Shard::new(0, 4).unwrap().siblings();
            let each = shards.flat_map(|it| (0..it.turns(tests)).map(move |turn| it.test(turn)));
            let mut all: Vec<_> = each.collect();
            all.sort();
            assert_eq!(all, Vec::from_iter(0..tests));
        }
        assert!("4/4".parse::<Shard>().unwrap_err().contains("they count from 0"));
    }
}
