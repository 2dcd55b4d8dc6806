//! A campaign: tests in parallel, each failure confirmed, reduced, bucketed and reported.

mod draw;
mod finding;
mod job;
mod plan;
mod pool;
mod progress;
mod reduction;
mod references;
mod resume;
mod state;
mod weights;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub use self::plan::Plan;
pub use self::pool::{Pool, Source};
pub use self::progress::span;
pub use self::references::Prepared;
pub use self::resume::OnChange;

use self::job::Job;
use self::progress::Progress;
use self::state::State;
use crate::store::{Database, Ledger, OpenError, Store};
use crate::triage::Machine;
use isoshade_targets::{Setup, Unavailable};

/// How long reductions that are under way may go on once a campaign's time is up.
const GRACE: Duration = Duration::from_secs(30);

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
    machine: Machine,
    others: OnceLock<Vec<Arc<Setup>>>,
    started: Instant,
    /// How long this run may take.
    duration: Option<Duration>,
    interrupted: &'c AtomicBool,
    /// Whoever needs both takes this first, and then the state.
    database: Mutex<Database>,
    state: Mutex<State>,
    /// Held from the sight of a disruptive failure until it has a bucket, so that only one is
    /// confirmed.
    disruption: Mutex<()>,
    progress: Progress,
}

/// How a run has ended.
pub struct End {
    /// What it and the runs that it resumed have done.
    pub ledger: Ledger,
    /// Whether no reference was left to transform.
    pub ran_dry: bool,
    /// What has stopped it, if the environment failed.
    pub failure: Option<Unavailable>,
}

/// Runs or resumes a campaign until its tests are done, its time is up or `interrupted` is set.
pub fn run(
    plan: &Plan,
    pool: &Pool,
    store: &Store,
    on_change: OnChange,
    interrupted: &AtomicBool,
) -> Result<End, OpenError> {
    let database = Database::create(store.root())?;
    let mut part = resume::part(plan, store, &database, on_change)?;
    let key = part.identity.key();
    if plan.duration.is_none_or(|it| it <= part.ledger.interrupted) {
        part.ledger.interrupted = Duration::ZERO;
    }
    let duration = plan.duration.map(|it| it - part.ledger.interrupted);
    let campaign = Campaign {
        plan,
        store,
        key: key.clone(),
        pool,
        machine: Machine::new(plan.limits, plan.max_resets, Some(store.flights())),
        others: OnceLock::new(),
        started: Instant::now(),
        duration,
        interrupted,
        progress: Progress::new(plan, duration, &part.ledger),
        state: Mutex::new(State::resume(&database, &key, part.ledger)),
        database: Mutex::new(database),
        disruption: Mutex::default(),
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
    state.pass_time(campaign.started.elapsed());
    if plan.duration.is_none() || !interrupted.load(Ordering::Relaxed) {
        state.ledger.interrupted = Duration::ZERO;
    }
    drop(state);
    let saved = campaign.save().and_then(|()| {
        let parts = campaign.database().parts();
        store.settle(&parts.map_err(|error| Unavailable(error.to_string()))?)
    });
    let state = campaign.state();
    Ok(End {
        ledger: state.ledger.clone(),
        ran_dry: state.ran_dry,
        failure: worked.and(saved).err(),
    })
}

impl Campaign<'_> {
    fn work(&self) -> Result<(), Unavailable> {
        let jobs = self.plan.jobs;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(8 << 20).build();
        let pool =
            pool.map_err(|error| Unavailable(format!("cannot start {jobs} jobs: {error}")))?;
        pool.broadcast(|_| self.or_stop(Job::new(self).run())).into_iter().collect()
    }

    /// Shows the progress and saves the state, until the jobs have `ended`.
    fn watch(&self, ended: Receiver<()>) -> Result<(), Unavailable> {
        for tick in 1u64.. {
            if ended.recv_timeout(TICK) != Err(RecvTimeoutError::Timeout) {
                break;
            }
            let (mut state, elapsed) = (self.state(), self.started.elapsed());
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
        result.inspect_err(|_| self.interrupted.store(true, Ordering::Relaxed))
    }

    fn database(&self) -> MutexGuard<'_, Database> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_over_by(&self, grace: Duration) -> bool {
        self.interrupted.load(Ordering::Relaxed)
            || self.duration.is_some_and(|it| self.started.elapsed().saturating_sub(grace) >= it)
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
