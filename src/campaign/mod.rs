//! A campaign: tests in parallel, and a queue of the failures that are yet to be reduced.

mod budget;
mod draw;
mod epoch;
mod finding;
mod job;
mod plan;
mod pool;
mod progress;
mod queue;
mod resume;
mod running;
mod searched;
mod shares;
mod standing;
mod state;
mod stored;
mod test;
mod weights;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

pub use self::plan::Plan;
pub use self::pool::{Pool, Source};
pub use self::progress::span;
pub use self::resume::OnChange;

use self::job::Job;
use self::progress::Progress;
use self::state::State;
use crate::investigate::{self, Buckets, Goal, Investigator, Testers, Tried};
use crate::logs::Signature;
use crate::oracle::NoVerdict;
use crate::store::{Activity, Database, Ledger, OpenError, Store};
use isoshade_mutate::generate::Avoid;
use isoshade_scene::Language;
use isoshade_source::Feature;
use isoshade_targets::Setup;
use isoshade_tools::{Unavailable, stop};
use std::collections::BTreeSet;

/// How long reductions that are under way may go on once a campaign's time is up.
const GRACE: Duration = Duration::from_secs(4);

/// How long after that time all work ends, whatever the compilers are doing.
pub const LAST_CALL: Duration = Duration::from_secs(6);

/// How often progress is shown.
const TICK: Duration = Duration::from_millis(250);

/// The store is written once in this many ticks. Tests since then are run again after a kill.
const TICKS_PER_SAVE: u64 = 4;

/// What all the jobs of a campaign share.
struct Campaign<'c> {
    plan: &'c Plan<'c>,
    store: &'c Store,
    /// That of its part of the store.
    key: String,
    pool: &'c Pool<'c>,
    testers: Testers,
    buckets: Buckets,
    /// The name of each target.
    names: Vec<String>,
    /// The witnesses of described bugs that have been run on each.
    tried: Tried,
    /// What each target is known not to take.
    avoided: Vec<Avoid>,
    /// The features of WGSL that each target lacks, or that the baseline does.
    lacks: Vec<BTreeSet<Feature>>,
    /// Whether each target takes all that its device does.
    free: Vec<bool>,
    others: OnceLock<Vec<Arc<Setup>>>,
    /// How long this run may take.
    duration: Option<Duration>,
    /// Whoever needs both takes this first, and then the state.
    database: Mutex<Database>,
    state: Mutex<State>,
    progress: Progress,
}

/// How a run has ended.
pub struct End {
    /// What it and the runs that it resumed have done.
    pub ledger: Ledger,
    /// Its buckets.
    pub buckets: Buckets,
    /// The targets that have failed something in this run, though perhaps in no test that is done.
    pub failed_targets: BTreeSet<String>,
    /// Whether no reference was left to transform.
    pub ran_dry: bool,
    /// What has stopped it, if the environment failed.
    pub failure: Option<Unavailable>,
}

/// Runs or resumes a campaign until its tests are done, its time is up or all work must [`stop`].
pub fn run(plan: &Plan, pool: &Pool, store: &Store, on_change: OnChange) -> Result<End, OpenError> {
    let database = Database::create(store.root())?;
    let mut part = resume::part(plan, store, &database, on_change)?;
    let key = part.identity.key();
    if plan.duration.is_none_or(|it| it <= part.ledger.interrupted) {
        part.ledger.interrupted = Duration::ZERO;
    }
    let duration = plan.duration.map(|it| it - part.ledger.interrupted);
    duration.inspect(|it| {
        stop::after(it.saturating_add(LAST_CALL).saturating_sub(plan.started.elapsed()))
    });
    let campaign = Campaign {
        plan,
        store,
        key: key.clone(),
        pool,
        buckets: Buckets::default(),
        names: plan.targets.iter().map(|it| it.target.to_string()).collect(),
        tried: Tried::default(),
        avoided: plan.targets.iter().map(|it| investigate::avoid(it)).collect(),
        lacks: (0..plan.targets.len()).map(|it| lacks(plan, it)).collect(),
        free: plan.targets.iter().map(|it| it.is_free_of_limits()).collect(),
        testers: Testers::new(plan.limits, plan.max_resets, Some(store.flights())),
        others: OnceLock::new(),
        duration,
        progress: Progress::new(plan, duration, &part.ledger),
        state: Mutex::new(State::resume(plan, &database, &key, part.ledger)),
        database: Mutex::new(database),
    };
    let worked = std::thread::scope(|scope| {
        let (working, ended) = mpsc::channel();
        let watcher = scope.spawn(|| campaign.or_stop(campaign.watch(ended)));
        let worked = campaign.work();
        drop(working);
        worked.and(watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    campaign.progress.finish();
    let mut state = campaign.state();
    state.pass_time(plan.started.elapsed());
    if !stop::is_due() || duration.is_none_or(|it| plan.started.elapsed() >= it) {
        state.ledger.interrupted = Duration::ZERO;
    }
    drop(state);
    let saved = campaign.save().and_then(|()| {
        campaign.save_forms()?;
        let parts = campaign.database().parts();
        store.settle(&parts.map_err(|error| Unavailable(error.to_string()))?)
    });
    let State { ledger, failed_targets, ran_dry, .. } =
        campaign.state.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(End {
        ledger,
        buckets: campaign.buckets,
        failed_targets,
        ran_dry,
        failure: worked.and(saved).err(),
    })
}

/// A target that cannot say what it lacks is taken to lack nothing, and its first test shows what is amiss.
fn lacks(plan: &Plan, target: usize) -> BTreeSet<Feature> {
    let asked = [&plan.targets[target]]
        .into_iter()
        .chain(&plan.baseline)
        .filter(|_| plan.gives(target, Language::Wgsl));
    asked.flat_map(|it| investigate::lacks(it).unwrap_or_default()).collect()
}

impl Campaign<'_> {
    /// The features of WGSL that a program must do without, to reach `target` in `language`.
    fn lacks(&self, target: usize, language: Language) -> BTreeSet<Feature> {
        if !Language::PRINTED.contains(&language) {
            return self.lacks[target].clone();
        }
        let reader = self.plan.targets[target].target.steps.first();
        let own = reader.map_or(&[][..], |it| it.compiler.lacked_features());
        isoshade_source::print::LACKS.iter().chain(own).copied().collect()
    }

    fn work(&self) -> Result<(), Unavailable> {
        self.report_front_ends()?;
        let mut start = Job::new(self, 0);
        let loaded = self.load_buckets();
        start.spent_on(Activity::Known);
        start.enter_counts();
        match loaded {
            Err(NoVerdict::Stopped) => return Ok(()),
            loaded => loaded.map_err(|error| Unavailable(error.to_string()))?,
        }
        self.heed_known_bugs();
        let jobs = self.plan.jobs;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(8 << 20).build();
        let pool =
            pool.map_err(|error| Unavailable(format!("cannot start {jobs} jobs: {error}")))?;
        pool.broadcast(|_| self.or_stop(self.keep_working())).into_iter().collect()
    }

    /// Shows the progress and saves the state, until the jobs have `ended`.
    fn watch(&self, ended: Receiver<()>) -> Result<(), Unavailable> {
        for tick in 1u64.. {
            if ended.recv_timeout(TICK) != Err(RecvTimeoutError::Timeout) {
                break;
            }
            let (mut state, elapsed) = (self.state(), self.plan.started.elapsed());
            state.pass_time(elapsed);
            let view = self.progress.view(&state, elapsed);
            // A terminal that is held must not hold the jobs.
            drop(state);
            if tick.is_multiple_of(TICKS_PER_SAVE) {
                self.save()?;
            }
            self.progress.show(view, elapsed);
        }
        Ok(())
    }

    fn or_stop(&self, result: Result<(), Unavailable>) -> Result<(), Unavailable> {
        result.inspect_err(|_| stop::after(Duration::ZERO))
    }

    fn investigator(&self) -> Investigator<'_> {
        let baseline = self.plan.baseline.as_ref();
        // The baseline is asked about each failure.
        let presumes = self.plan.adapts && baseline.is_none();
        Investigator {
            baseline,
            presumes,
            tried: Some(&self.tried),
            ..Investigator::new(&self.testers, &self.buckets, Goal::Report)
        }
    }

    /// Whether a turn is left to take.
    fn has_tests(&self, state: &State) -> bool {
        !state.ran_dry && self.plan.turns().is_none_or(|turns| state.next_turn() < turns)
    }

    fn is_known(&self, signature: &Signature) -> bool {
        self.buckets.known(signature, self.plan.known).is_some()
    }

    /// Whether a bug is known or already described, so that time spent on it is counted apart.
    fn is_old(&self, signature: &Signature) -> bool {
        self.is_known(signature)
            || self.buckets.get(signature).is_some_and(|it| it.described.is_some())
    }

    fn database(&self) -> MutexGuard<'_, Database> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_over_by(&self, grace: Duration) -> bool {
        stop::is_due()
            || self
                .duration
                .is_some_and(|it| self.plan.started.elapsed().saturating_sub(grace) >= it)
    }

    /// Whether reductions must settle for what they have.
    fn is_out_of_time(&self) -> bool {
        self.is_over_by(GRACE)
    }

    /// The targets on which a reduced case is run: the campaign's own, and others.
    fn others(&self) -> &[Arc<Setup>] {
        self.others.get_or_init(|| {
            let Plan { targets, baseline, others, .. } = self.plan;
            targets.iter().chain(baseline).cloned().chain(others()).collect()
        })
    }
}
