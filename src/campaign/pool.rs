//! The references of a campaign, each read and prepared when it is first drawn.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::Plan;
use super::weights::Ingredient;
use crate::language::{LANGUAGES, in_language};
use crate::libfuzzer::Harness;
use crate::store::{Remark, RemarkKind};
use isoshade_choices::Weight;
use isoshade_judge::{Inputs, Sensitivity};
use isoshade_mutate::Prepared;
use isoshade_scene::load::{self, FrontEndFailure, LoadError, Loaded, Problem};
use isoshade_scene::{Language, Outputs};
use isoshade_tools::hashes;

/// The most sources that stay prepared.
const MAX_KEPT: usize = 1000;

/// This many files are read before the first test, so that a few bad ones are named at once.
const READ_AT_ONCE: usize = 16;

/// The weight of a reference whose outputs show nothing.
const BLIND_WEIGHT: f32 = 0.25;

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
    /// A file of a fuzz target's, which that target knows how to read.
    Spelt(Harness, PathBuf),
    BuiltIn(Box<Loaded>),
}

impl Source {
    /// A file, which is not yet parsed.
    pub fn file(path: PathBuf) -> Self {
        let hash =
            load::provenance(&path).map_or("unreadable".to_owned(), |bytes| hashes::hash(&bytes));
        Self { name: path.display().to_string(), hash, origin: Origin::File(path) }
    }

    /// A file that libFuzzer has saved for `harness`.
    pub fn spelt(harness: Harness, path: PathBuf) -> Self {
        let hash = hashes::hash_file(&path).unwrap_or("unreadable".to_owned());
        Self { name: path.display().to_string(), hash, origin: Origin::Spelt(harness, path) }
    }

    /// A reference of the corpus.
    pub fn built_in(loaded: Loaded) -> Self {
        let (name, hash) = (loaded.name.clone(), "built in".to_owned());
        Self { name, hash, origin: Origin::BuiltIn(Box::new(loaded)) }
    }

    fn is_file(&self) -> bool {
        matches!(self.origin, Origin::File(_))
    }

    /// Its references, in each form in which `plan` gives them to a target.
    fn prepare(&self, plan: &Plan) -> Vec<Result<(Prepared, Vec<usize>), LoadError>> {
        let all = match &self.origin {
            Origin::BuiltIn(loaded) => Ok(vec![Loaded::clone(loaded)]),
            Origin::File(path) => load::file(path),
            Origin::Spelt(harness, path) => harness.references(path),
        };
        let all = match all {
            Ok(all) => all,
            Err(error) => return vec![Err(error)],
        };
        let inputs = if self.is_file() { plan.inputs } else { Inputs::Reflected };
        let prepare = |loaded: &Loaded, language| {
            let loaded = in_language(loaded.clone(), language)?;
            super::searched::case(plan.folder, &loaded.input, inputs)
                .and_then(|it| Prepared::of(&loaded.name, it))
                .map_err(|what| LoadError {
                    file: loaded.name,
                    problem: Problem::Unsupported(what),
                })
        };
        let mut prepared = Vec::new();
        for (loaded, language) in all.iter().flat_map(|it| LANGUAGES.map(|language| (it, language)))
        {
            let mut targets = Vec::from_iter(
                (0..plan.targets.len()).filter(|&it| self.is_given(loaded, language, (plan, it))),
            );
            let Some(made) = (!targets.is_empty()).then(|| prepare(loaded, language)) else {
                continue;
            };
            // A user's own file is run all the same, so that the campaign says why it is retired.
            if let (Ok(it), Origin::BuiltIn(_)) = (&made, &self.origin) {
                targets.retain(|&at| plan.targets[at].target.suits(&it.case.scene));
            }
            prepared.extend((!targets.is_empty()).then(|| made.map(|it| (it, targets))));
        }
        prepared
    }

    /// Whether a target gets `loaded` in `language`. Only a user's own file is translated, or goes through
    /// a bridge, so that no target misses it.
    fn is_given(
        &self,
        loaded: &Loaded,
        language: Language,
        (plan, target): (&Plan, usize),
    ) -> bool {
        let has = |language: Language| {
            [Language::Spv, loaded.input.language().edited_as()].contains(&language.edited_as())
        };
        match self.origin {
            Origin::File(_) | Origin::Spelt(..) if !plan.languages.is_empty() => {
                plan.gives(target, language)
            }
            Origin::File(_) | Origin::Spelt(..)
                if !LANGUAGES.into_iter().any(|it| has(it) && plan.gives(target, it)) =>
            {
                language == Language::Spv
            }
            _ => has(language) && plan.gives(target, language),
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
    motifs: Vec<Ingredient>,
    /// What its outputs show, if it is the user's and is judged.
    sensitivity: Option<Sensitivity>,
    /// The targets that are given it.
    pub targets: Vec<usize>,
    pub standings: Vec<OnceLock<Standing>>,
    /// Whether it does well on each once triggers are rewritten, by the hash of those and of the result.
    pub rewrites: Vec<Mutex<BTreeMap<u64, bool>>>,
}

impl Entry {
    fn of_source(
        (prepared, targets): (Prepared, Vec<usize>),
        source: usize,
        plan: &Plan,
    ) -> Arc<Self> {
        let standings = plan.targets.iter().map(|_| OnceLock::new()).collect();
        let sensitivity =
            plan.references[source].is_file().then(|| prepared.case.sensitivity()).flatten();
        Arc::new(Self {
            prepared,
            source: Some(source),
            motifs: Vec::new(),
            sensitivity,
            targets,
            standings,
            rewrites: plan.targets.iter().map(|_| Mutex::default()).collect(),
        })
    }

    /// One that serves a single test, and so has no standings.
    pub fn synthesised(
        prepared: Prepared,
        motifs: Vec<Ingredient>,
        targets: Vec<usize>,
    ) -> Arc<Self> {
        Arc::new(Self {
            prepared,
            source: None,
            motifs,
            sensitivity: None,
            targets,
            standings: Vec::new(),
            rewrites: Vec::new(),
        })
    }

    /// The share of the changes to its shader that it shows, unless that is not known.
    fn shown_share(&self) -> Option<f64> {
        let is_silent =
            self.prepared.case.standard.as_ref().is_ok_and(|it| it.constrained().constrained == 0);
        self.sensitivity.and_then(|it| if is_silent { Some(0.0) } else { it.share() })
    }

    /// How often it is used when it is drawn, if it has a sensitivity. A blind one still finds crashes.
    pub fn weight(&self) -> Option<Weight> {
        self.shown_share()
            .map(|share| Weight::of(BLIND_WEIGHT + (1.0 - BLIND_WEIGHT) * share as f32))
    }

    pub fn language(&self) -> Language {
        self.prepared.case.scene.language()
    }

    /// What the ledger knows it by.
    pub fn key(&self) -> String {
        match self.language() {
            Language::Spv => self.prepared.name.clone(),
            language => format!("{} as {language}", self.prepared.name),
        }
    }

    /// What the weights know it by.
    pub fn ingredients(&self) -> impl Iterator<Item = Ingredient> {
        let is_program = self.source.is_none() && self.language() != Language::Spv;
        self.motifs.iter().copied().chain([if is_program {
            Ingredient::Programs
        } else {
            Ingredient::of(self.source)
        }])
    }
}

#[derive(Debug, Default)]
struct Slot {
    entries: Option<Vec<Arc<Entry>>>,
    was_read: bool,
}

/// The references that a campaign was given.
pub struct Pool<'p> {
    plan: &'p Plan<'p>,
    slots: Vec<Mutex<Slot>>,
    /// The slots that have entries, oldest first.
    kept: Mutex<VecDeque<usize>>,
    /// The files on which a front end has failed, until they are reported.
    front_end_failures: Mutex<Vec<(String, Box<FrontEndFailure>)>>,
    /// What is amiss with references, until that is stored.
    remarks: Mutex<Vec<(String, Remark)>>,
}

impl<'p> Pool<'p> {
    /// A pool with at least one usable reference or one finding against a front end; or else the last file's error. Others are passed
    /// to `warn`.
    pub fn open(plan: &'p Plan<'p>, warn: impl Fn(&str)) -> Result<Self, LoadError> {
        let sources = &plan.references;
        let slots = sources.iter().map(|_| Mutex::default()).collect();
        let (kept, front_end_failures, remarks) = Default::default();
        let pool = Self { plan, slots, kept, front_end_failures, remarks };
        let mut has_any = false;
        for (index, source) in sources.iter().enumerate() {
            if has_any && index >= READ_AT_ONCE || matches!(source.origin, Origin::BuiltIn(_)) {
                break;
            }
            let mut prepared = source.prepare(plan);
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
        self.fill(index, || self.plan.references[index].prepare(self.plan), &warn)
    }

    /// Each file on which a front end has failed since the last call, and how.
    pub fn take_front_end_failures(&self) -> Vec<(String, Box<FrontEndFailure>)> {
        std::mem::take(&mut self.front_end_failures())
    }

    /// What has been found amiss since the last call, by the name of the reference.
    pub fn take_remarks(&self) -> Vec<(String, Remark)> {
        std::mem::take(&mut self.remarks.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn remark(&self, (name, remark): (String, Remark), warn: &impl Fn(&str)) {
        let reason = &remark.reason;
        warn(&match remark.kind {
            RemarkKind::OnlyRun => format!("{name} is only run: {reason}"),
            RemarkKind::NotJudged => format!("{name} is not judged: {reason}"),
            RemarkKind::Blind => format!("{name} is blind: {reason}"),
            _ => format!("skipped {reason}"),
        });
        self.remarks.lock().unwrap_or_else(PoisonError::into_inner).push((name, remark));
    }

    fn front_end_failures(&self) -> MutexGuard<'_, Vec<(String, Box<FrontEndFailure>)>> {
        self.front_end_failures.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn fill(
        &self,
        index: usize,
        prepare: impl FnOnce() -> Vec<Result<(Prepared, Vec<usize>), LoadError>>,
        warn: &impl Fn(&str),
    ) -> Vec<Arc<Entry>> {
        let slot = |index: usize| self.slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        let mut this = slot(index);
        if let Some(entries) = &this.entries {
            return entries.clone();
        }
        let prepared = prepare();
        let is_first = !std::mem::replace(&mut this.was_read, true);
        if is_first {
            let mut remarks = Vec::from_iter(
                prepared.iter().filter_map(|it| remark_on(it.as_ref().map(|it| &it.0))),
            );
            remarks.dedup();
            remarks.into_iter().for_each(|it| self.remark(it, warn));
            for LoadError { file, problem } in prepared.iter().filter_map(|it| it.as_ref().err()) {
                if let Problem::FrontEnd(failure) = problem {
                    self.front_end_failures().push((file.clone(), failure.clone()));
                }
            }
        }
        let entry = |prepared| Entry::of_source(prepared, index, self.plan);
        let entries: Vec<_> =
            this.entries.insert(prepared.into_iter().flatten().map(entry).collect()).clone();
        drop(this);
        for entry in
            entries.iter().filter(|it: &&Arc<Entry>| is_first && it.shown_share() == Some(0.0))
        {
            let reason = "its outputs show no change to its arithmetic".to_owned();
            self.remark((entry.key(), Remark { kind: RemarkKind::Blind, reason }), warn);
        }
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

fn remark_on(prepared: Result<&Prepared, &LoadError>) -> Option<(String, Remark)> {
    let (name, kind, reason) = match prepared {
        Err(LoadError { problem: Problem::Stopped, .. }) => return None,
        Err(error) => (&error.file, RemarkKind::Skipped, error.to_string()),
        Ok(it) => match (it.untransformable(), &it.case.standard) {
            (Some(why), _) => (&it.name, RemarkKind::OnlyRun, why.to_owned()),
            (_, Err(why)) => (&it.name, RemarkKind::NotJudged, why.to_string()),
            _ => return None,
        },
    };
    Some((name.clone(), Remark { kind, reason }))
}
