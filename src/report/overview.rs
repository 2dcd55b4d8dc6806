//! What a campaign's index and its summary both say: which buckets matter most, and what was tested.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;

use super::wording;
use crate::investigate::KnownBug;
use crate::logs::Signature;
use crate::oracle::Verdict;
use crate::store::{
    self, Count, Database, Journal, Part, Remark, Sample, Shelf, Store, StoredReport, Total,
};

/// Says which known bug a bucket is.
pub type Knowing<'k> = &'k dyn Fn(&Signature) -> Option<KnownBug>;

/// Whether a bucket needs its reader's time, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The last run has found it.
    New,
    /// An earlier run has, and nobody has accepted it.
    Earlier,
    /// isoshade's own `reports/` describe it.
    Described,
    /// It is among the user's known bugs.
    Known,
}

/// A report.
#[derive(Debug)]
pub struct Entry {
    pub folder: PathBuf,
    pub report: StoredReport,
    pub title: String,
    pub status: Status,
    pub known: Option<KnownBug>,
    /// Whether source text shows it.
    pub is_written: bool,
    /// When its first failure was seen.
    pub found: Option<SystemTime>,
}

/// What one target has done.
#[derive(Debug, Default, Serialize)]
pub struct Tested {
    pub name: String,
    pub versions: BTreeMap<String, String>,
    pub tests: u64,
    pub verdicts: BTreeMap<Verdict, u64>,
    /// Why it could not take tests, the commonest reason first.
    pub unsupported: Vec<(String, u64)>,
}

/// A campaign, as it is on disk.
#[derive(Debug, Default)]
pub struct Overview {
    /// The worst first.
    pub buckets: Vec<Entry>,
    pub unconfirmed: Vec<Entry>,
    /// The folder of each report that cannot be read, and why.
    pub damaged: Vec<(PathBuf, String)>,
    pub total: Total,
    pub history: Vec<Sample>,
    pub seeds: BTreeSet<u64>,
    pub targets: Vec<Tested>,
    /// When the last run started.
    pub last_run: Option<SystemTime>,
    pub remarks: BTreeMap<String, Remark>,
    /// The kinds and constructs that no test has had which a target took, unless that is not known.
    pub unreached: Option<BTreeSet<String>>,
}

impl Overview {
    /// Reads the campaign in `store`. Its reports are worth showing even without their counts.
    pub fn read(store: &Store, known: Knowing) -> Self {
        let read = || {
            let database = Database::open(store.root())?;
            let with_journal = |part: Part| (Journal::read(&database, &part.identity.key()), part);
            Ok(database.parts()?.into_iter().map(with_journal).unzip())
        };
        let (journals, parts): (Vec<_>, Vec<_>) =
            read().unwrap_or_else(|error: store::OpenError| {
                if store::is_campaign(store.root()) {
                    isoshade_tools::note(&format!("warning: the pages have no counts: {error}"));
                }
                Default::default()
            });
        let mut this = Self::of_parts(&parts, &journals);
        let dates = dates(&parts, &journals);
        for shelf in [Shelf::Reports, Shelf::Unconfirmed] {
            let mut entries = Vec::new();
            for folder in store.folders(shelf) {
                match Entry::read(&folder, known, (&dates, this.last_run)) {
                    Ok(entry) => entries.push(entry),
                    Err(why) => this.damaged.push((folder, why)),
                }
            }
            entries.sort_by_key(|Entry { report, status, is_written, .. }| {
                (
                    *status,
                    wording::severity(report.failure),
                    !is_written,
                    report.cut_short,
                    Reverse(report.duplicates),
                )
            });
            *if shelf == Shelf::Reports { &mut this.buckets } else { &mut this.unconfirmed } =
                entries;
        }
        this
    }

    fn of_parts(parts: &[Part], journals: &[Journal]) -> Self {
        let total = Total::of(parts.iter().map(|it| &it.ledger));
        // The shards of the campaign that was run last.
        let is_last = |part: &Part| {
            parts.last().is_some_and(|it| it.identity.is_same_campaign(&part.identity))
        };
        let last =
            Vec::from_iter(journals.iter().zip(parts).filter(|it| is_last(it.1)).map(|it| it.0));
        Self {
            history: store::history(parts),
            seeds: parts.iter().map(|it| it.identity.seed).collect(),
            targets: tested(
                &total,
                &parts.iter().flat_map(|it| it.identity.facts.clone()).collect(),
            ),
            total,
            last_run: last.iter().filter_map(|it| Some(it.runs.last()?.start())).min(),
            remarks: last.iter().flat_map(|it| it.remarks.clone()).collect(),
            unreached: last.iter().filter_map(|it| it.unreached.clone()).reduce(|a, b| &a & &b),
            ..Self::default()
        }
    }

    /// The number of buckets with `status`.
    pub fn count(&self, status: Status) -> usize {
        self.buckets.iter().filter(|it| it.status == status).count()
    }
}

type Dates = BTreeMap<Signature, Option<SystemTime>>;

/// When each bucket was first seen. A campaign of format 1 has no dates, which count as earlier than any.
fn dates(parts: &[Part], journals: &[Journal]) -> Dates {
    let mut dates = Dates::new();
    for (part, journal) in parts.iter().zip(journals) {
        for (signature, &seconds) in &part.ledger.first_seen {
            let own = journal.time_at(seconds);
            dates.entry(signature.clone()).and_modify(|it| *it = own.min(*it)).or_insert(own);
        }
    }
    dates
}

impl Entry {
    fn read(
        folder: &Path,
        known: Knowing,
        (dates, last_run): (&Dates, Option<SystemTime>),
    ) -> Result<Self, String> {
        let report = StoredReport::read(folder)?;
        let (known, date) = (known(&report.signature), dates.get(&report.signature));
        let status = match () {
            () if known.is_some() => Status::Known,
            () if report.json["described"].is_string() => Status::Described,
            () if date.is_some_and(|it| *it < last_run) => Status::Earlier,
            () => Status::New,
        };
        let is_source = report.json["language"].as_str().is_some_and(|it| it != "spv");
        Ok(Self {
            folder: folder.to_owned(),
            title: wording::title(&report.signature, report.cause().as_ref(), report.failure),
            is_written: is_source || report.json["written"] == true,
            found: date.copied().flatten(),
            report,
            status,
            known,
        })
    }
}

/// Each target that `total` counts. `facts` are those of the campaign's identity.
pub fn tested(total: &Total, facts: &BTreeMap<String, String>) -> Vec<Tested> {
    let one = |(name, verdicts): (&str, BTreeMap<Verdict, u64>)| {
        let reason = |(what, &count): (&Count, &u64)| match what {
            Count::Unsupported { target, reason } if target == name => {
                Some((reason.clone(), count))
            }
            _ => None,
        };
        let mut unsupported = Vec::from_iter(total.counts.iter().filter_map(reason));
        unsupported.sort_by_key(|&(_, count)| Reverse(count));
        let is_own = |part: &&str| {
            name.split('+').any(|it| {
                it.strip_prefix(part).is_some_and(|it| it.is_empty() || it.starts_with(':'))
            })
        };
        let version = |(fact, value): (&String, &String)| {
            Some((fact.strip_prefix("the version of ").filter(is_own)?.to_owned(), value.clone()))
        };
        let versions = facts.iter().filter_map(version).collect();
        Tested {
            name: name.to_owned(),
            versions,
            tests: verdicts.values().sum(),
            verdicts,
            unsupported,
        }
    };
    total.verdicts().into_iter().map(one).collect()
}
