//! Bucketing what other runs have left: logs, failing shaders, reports and campaigns.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::Signature;
use super::pairing::Neighbours;
use super::sources::{self, Entry, Source};

/// A log, a shader or a report in a bucket.
#[derive(Debug)]
pub struct Member {
    /// What to call it.
    pub name: String,
    /// The shader that a log tells of.
    pub shader: Option<String>,
    /// The number of failures that it stands for.
    pub count: u64,
}

/// Why something is in no bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Apart {
    /// It is a shader that failed once, and not again.
    Unconfirmed,
    /// Nothing failed.
    Passing,
    /// It is a log of no known shape.
    Unrecognised,
    /// It is a shader that no target could give a verdict on.
    NotRun,
}

/// Everything that has been sorted so far.
#[derive(Debug, Default)]
pub struct Pile {
    /// The failures.
    pub buckets: BTreeMap<Signature, Vec<Member>>,
    /// The names of the rest.
    pub apart: BTreeMap<Apart, Vec<String>>,
    /// The shaders that no failing log speaks for, and that must be run.
    pub shaders: Vec<PathBuf>,
    /// The folder of each report, with its bucket.
    pub reports: Vec<(Signature, PathBuf)>,
    /// What could not be read, each with its name and the cause.
    pub errors: Vec<String>,
}

impl Pile {
    /// Reads all that `paths` hold. Logs that do not say whose they are get `blame`.
    pub fn read(paths: &[PathBuf], blame: &str) -> Self {
        let found: Vec<_> = (sources::all(paths).into_par_iter())
            .map(|entry| entry.and_then(|entry| Ok((entry.read()?, entry))))
            .collect();
        let all = || found.iter().flatten();
        let shaders = all().filter(|(it, _)| matches!(it, Source::Shader));
        let logs = all().filter(|(it, entry)| {
            !entry.is_named && matches!(it, Source::Log(_) | Source::Apart(_))
        });
        let mut neighbours =
            Neighbours::new(shaders.map(|it| &*it.1.path), logs.map(|it| &*it.1.path));
        let (mut this, mut spoken_for) = (Self::default(), BTreeSet::new());
        for (source, Entry { path, .. }) in all() {
            let name = path.display().to_string();
            match source {
                Source::Log(signature) => {
                    let path = neighbours.shader_of(path);
                    let shader = path.as_ref().map(|it| it.display().to_string());
                    spoken_for.extend(path.and_then(|it| std::path::absolute(it).ok()));
                    let signature = signature.blaming(signature.blame().unwrap_or(blame));
                    this.add(signature, Member { name, shader, count: 1 });
                }
                Source::Report(signature, count) => {
                    this.reports.push((signature.clone(), path.clone()));
                    this.add(signature.clone(), Member { name, shader: None, count: *count });
                }
                Source::Shader => this.shaders.push(path.clone()),
                Source::Apart(why) => this.set_apart(*why, name),
                Source::Other => {}
            }
        }
        this.shaders.retain(|it| !std::path::absolute(it).is_ok_and(|it| spoken_for.contains(&it)));
        this.errors.extend(found.into_iter().filter_map(Result::err));
        this
    }

    /// Puts a failure in its bucket.
    pub fn add(&mut self, signature: Signature, member: Member) {
        self.buckets.entry(signature).or_default().push(member);
    }

    /// Notes something that is no failure.
    pub fn set_apart(&mut self, why: Apart, name: String) {
        self.apart.entry(why).or_default().push(name);
    }

    /// Moves logs of unknown origin to the bucket with the same cause and a blame, where there is
    /// exactly one.
    pub fn join_buckets(&mut self) {
        let (unblamed, blamed): (Vec<_>, Vec<_>) =
            self.buckets.keys().cloned().partition(|it| it.blame().is_none());
        for signature in unblamed {
            let mut alike = blamed.iter().filter(|it| it.is_same_bug(&signature));
            if let (Some(only), None) = (alike.next(), alike.next()) {
                let members = self.buckets.remove(&signature).unwrap_or_default();
                members.into_iter().for_each(|member| self.add(only.clone(), member));
            }
        }
    }
}
