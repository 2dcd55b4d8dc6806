//! The failures that wait to be reduced.

use serde::{Deserialize, Serialize};

use crate::logs::Signature;

/// A failure in the queue. Its test is made again from its turn, so the queue holds no shader.
#[derive(Clone, Debug, PartialEq)]
pub struct Waiting {
    /// The [turn](super::Shard::test) of its test.
    pub turn: u64,
    /// The name of the target. It is empty for what format 1 has left unfinished.
    pub target: String,
    /// If a reference itself has failed: the index of its source, and its name.
    pub reference: Option<(usize, String)>,
    /// What is known of it so far.
    pub stage: Stage,
    /// That of its report or its bucket; or else its symptom.
    pub signature: Signature,
    /// The seconds of the campaign after which it was found.
    pub seen: f64,
}

/// How far a failure has come before it waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// It is a finding, with a report that is not reduced.
    Reported,
    /// It has been seen once, and is like others that wait, or may well be a bug that has its report.
    Unconfirmed,
    /// It has been counted in a bucket, and is reduced in case it is a neighbour of that bug.
    Sampled,
}

impl Waiting {
    /// Whether both are of one run of one test.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.turn, &self.target, &self.reference) == (other.turn, &other.target, &other.reference)
    }
}
