//! The references of a campaign, each read and prepared when it is first drawn.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::weights::Ingredient;
use crate::store;
use isoshade_mutate::Prepared;
use isoshade_mutate::generate::Motif;
use isoshade_scene::Outputs;
use isoshade_scene::load::{self, FrontEndFailure, LoadError, Loaded, Problem};

/// The most sources that stay prepared.
const MAX_KEPT: usize = 1000;

/// This many files are read before the first test, so that a few bad ones are named at once.
const READ_AT_ONCE: usize = 16;

/// A file of references, or one that is built in.
#[derive(Debug)]
pub struct Source {
    /// What to call it.
    pub name: String,
    /// What changes when it does.
    pub hash: String,
    origin: Origin,
}

#[derive(Debug)]
enum Origin {
    File(PathBuf),
    BuiltIn(Box<Loaded>),
}

impl Source {
    /// A file, which is not yet parsed.
    pub fn file(path: PathBuf) -> Self {
        let hash =
            load::provenance(&path).map_or("unreadable".to_owned(), |bytes| store::hash(&bytes));
        Self { name: path.display().to_string(), hash, origin: Origin::File(path) }
    }

    /// A reference of the corpus.
    pub fn built_in(loaded: Loaded) -> Self {
        let (name, hash) = (loaded.name.clone(), "built in".to_owned());
        Self { name, hash, origin: Origin::BuiltIn(Box::new(loaded)) }
    }

    fn prepare(&self) -> Vec<Result<Prepared, LoadError>> {
        let prepare = |loaded: &Loaded| {
            let file = loaded.name.clone();
            Prepared::new(loaded)
                .map_err(|what| LoadError { file, problem: Problem::Unsupported(what) })
        };
        match &self.origin {
            Origin::BuiltIn(loaded) => vec![prepare(loaded)],
            Origin::File(path) => load::file(path)
                .map_or_else(|error| vec![Err(error)], |all| all.iter().map(prepare).collect()),
        }
    }
}

/// How a reference fared on one target.
#[derive(Debug)]
pub enum Standing {
    /// Its variants can be tested there. If the judge cannot run it, these were its outputs.
    Live(Option<Outputs>),
    /// It failed, or the target does not take it, so its variants would teach nothing.
    Retired,
}

/// A reference, and how it fared on each target.
#[derive(Debug)]
pub struct Entry {
    pub prepared: Prepared,
    /// The index of its source, unless it is synthesised.
    pub source: Option<usize>,
    /// If it is, what it was free to use.
    pub motifs: Vec<Motif>,
    pub standings: Vec<OnceLock<Standing>>,
}

impl Entry {
    fn of_source(prepared: Prepared, source: usize, targets: usize) -> Arc<Self> {
        let standings = (0..targets).map(|_| OnceLock::new()).collect();
        Arc::new(Self { prepared, source: Some(source), motifs: Vec::new(), standings })
    }

    /// One that serves a single test, and so has no standings.
    pub fn synthesised(prepared: Prepared, motifs: Vec<Motif>) -> Arc<Self> {
        Arc::new(Self { prepared, source: None, motifs, standings: Vec::new() })
    }

    /// What the weights know it by.
    pub fn ingredients(&self) -> impl Iterator<Item = Ingredient> {
        self.motifs.iter().map(|&it| Ingredient::Motif(it)).chain([Ingredient::of(self.source)])
    }
}

#[derive(Debug, Default)]
struct Slot {
    entries: Option<Vec<Arc<Entry>>>,
    was_read: bool,
}

/// The references that a campaign was given.
pub struct Pool<'p> {
    sources: &'p [Source],
    targets: usize,
    slots: Vec<Mutex<Slot>>,
    /// The slots that have entries, oldest first.
    kept: Mutex<VecDeque<usize>>,
    /// The files on which a front end has failed, until they are reported.
    front_end_failures: Mutex<Vec<(String, Box<FrontEndFailure>)>>,
}

impl<'p> Pool<'p> {
    /// A pool with at least one usable reference or one finding against a front end; or else the last file's error. Others are passed
    /// to `warn`.
    pub fn open(
        sources: &'p [Source],
        targets: usize,
        warn: impl Fn(&str),
    ) -> Result<Self, LoadError> {
        let slots = sources.iter().map(|_| Mutex::default()).collect();
        let (kept, front_end_failures) = Default::default();
        let pool = Self { sources, targets, slots, kept, front_end_failures };
        let mut has_any = false;
        for (index, source) in sources.iter().enumerate() {
            if has_any && index >= READ_AT_ONCE || matches!(source.origin, Origin::BuiltIn(_)) {
                break;
            }
            let mut prepared = source.prepare();
            let is_bad =
                |it: &LoadError| !matches!(it.problem, Problem::FrontEnd(_) | Problem::Stopped);
            has_any |= prepared.iter().any(|it| !it.as_ref().is_err_and(is_bad));
            let fatal = prepared.pop_if(|_| !has_any && index + 1 == sources.len());
            pool.fill(index, || prepared, &warn);
            fatal.transpose()?;
        }
        Ok(pool)
    }

    /// The usable references of the source at `index`. The first caller is told what is amiss.
    pub fn get(&self, index: usize, warn: impl Fn(&str)) -> Vec<Arc<Entry>> {
        self.fill(index, || self.sources[index].prepare(), &warn)
    }

    /// Each file on which a front end has failed since the last call, and how.
    pub fn take_front_end_failures(&self) -> Vec<(String, Box<FrontEndFailure>)> {
        std::mem::take(&mut self.front_end_failures())
    }

    fn front_end_failures(&self) -> MutexGuard<'_, Vec<(String, Box<FrontEndFailure>)>> {
        self.front_end_failures.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn fill(
        &self,
        index: usize,
        prepare: impl FnOnce() -> Vec<Result<Prepared, LoadError>>,
        warn: &impl Fn(&str),
    ) -> Vec<Arc<Entry>> {
        let slot = |index: usize| self.slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        let mut this = slot(index);
        if let Some(entries) = &this.entries {
            return entries.clone();
        }
        let prepared = prepare();
        if !std::mem::replace(&mut this.was_read, true) {
            prepared.iter().filter_map(warning).for_each(|line| warn(&line));
            for LoadError { file, problem } in prepared.iter().filter_map(|it| it.as_ref().err()) {
                if let Problem::FrontEnd(failure) = problem {
                    self.front_end_failures().push((file.clone(), failure.clone()));
                }
            }
        }
        let entry = |prepared| Entry::of_source(prepared, index, self.targets);
        let entries =
            this.entries.insert(prepared.into_iter().flatten().map(entry).collect()).clone();
        drop(this);
        if !entries.is_empty() {
            let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
            kept.push_back(index);
            if let Some(oldest) = (kept.len() > MAX_KEPT).then(|| kept.pop_front()).flatten() {
                slot(oldest).entries = None;
            }
        }
        entries
    }
}

fn warning(prepared: &Result<Prepared, LoadError>) -> Option<String> {
    match prepared {
        Err(LoadError { problem: Problem::Stopped, .. }) => None,
        Err(error) => Some(format!("skipped {error}")),
        Ok(it) => match (it.untransformable(), &it.case.standard) {
            (Some(why), _) => Some(format!("{} is only run: {why}", it.name)),
            (_, Err(why)) => Some(format!("{} is not judged: {why}", it.name)),
            _ => None,
        },
    }
}
