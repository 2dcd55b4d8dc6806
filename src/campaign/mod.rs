//! A campaign: tests in parallel, each failure confirmed, reduced, bucketed and reported.

mod finding;
mod job;
mod progress;
mod references;
mod tally;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

pub use references::Prepared;
pub use tally::Tally;

use self::job::Job;
use self::progress::Progress;
use self::references::Pool;
use crate::generate;
use crate::scene::load::Loaded;
use crate::store::Store;
use crate::target::{Limits, Setup, Unavailable};

/// How long reductions that are under way may go on once a campaign's time is up.
const GRACE: Duration = Duration::from_secs(30);

/// What a campaign does.
#[derive(Debug)]
pub struct Plan {
    /// What is transformed.
    pub references: Vec<Loaded>,
    /// Whether synthesised references are mixed in.
    pub synthesises: bool,
    /// What every variant is run on.
    pub targets: Vec<Arc<Setup>>,
    /// With the rest of the plan, this decides every test.
    pub seed: u64,
    /// The number of variants, unless there is no limit.
    pub tests: Option<u64>,
    /// The time after which no test starts, unless there is no limit.
    pub duration: Option<Duration>,
    /// The number of tests that run at once.
    pub jobs: usize,
    /// How variants are made.
    pub generator: generate::Settings,
    /// What one phase of a test may take.
    pub limits: Limits,
}

/// What all the jobs of a campaign share.
struct Campaign<'c> {
    plan: &'c Plan,
    store: &'c Store,
    pool: Pool<'c>,
    started: Instant,
    next_test: AtomicU64,
    interrupted: &'c AtomicBool,
    tally: Mutex<Tally>,
    /// Every run holds this for reading, except one that confirms a hang, which must be alone.
    machine: RwLock<()>,
    /// Held from the sight of a hang until it has a bucket, so that only one is confirmed.
    hang_turn: Mutex<()>,
    progress: Progress,
}

/// Runs a campaign until its tests are done, its time is up or `interrupted` is set.
///
/// What was found is in `store` and in the tally even if the environment failed on the way.
pub fn run(
    plan: &Plan,
    store: &Store,
    interrupted: &AtomicBool,
) -> (Tally, Result<(), Unavailable>) {
    let campaign = Campaign {
        plan,
        store,
        pool: Pool::new(plan),
        started: Instant::now(),
        next_test: AtomicU64::new(0),
        interrupted,
        tally: Mutex::default(),
        machine: RwLock::default(),
        hang_turn: Mutex::default(),
        progress: Progress::new(plan),
    };
    let work = |_: rayon::BroadcastContext| {
        Job::new(&campaign).run().inspect_err(|_| interrupted.store(true, Ordering::Relaxed))
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(plan.jobs).stack_size(8 << 20).build();
    let worked =
        pool.map_err(|error| Unavailable(format!("cannot start {} jobs: {error}", plan.jobs)));
    let worked =
        worked.and_then(|pool| pool.broadcast(work).into_iter().collect::<Result<(), _>>());
    campaign.progress.finish();
    let mut tally = campaign.tally.into_inner().unwrap_or_else(PoisonError::into_inner);
    tally.elapsed = campaign.started.elapsed();
    let counted = tally.buckets.all().iter().try_for_each(|(signature, bucket)| {
        store.add_duplicates(&signature.id(), bucket.findings - u64::from(bucket.is_new))
    });
    (tally, worked.and(counted))
}

impl Campaign<'_> {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_over_by(&self, grace: Duration) -> bool {
        self.interrupted.load(Ordering::Relaxed)
            || self
                .plan
                .duration
                .is_some_and(|it| self.started.elapsed().saturating_sub(grace) >= it)
    }

    /// The index of a test that nobody has taken, unless the campaign is over.
    fn take_test(&self) -> Option<u64> {
        let index = self.next_test.fetch_add(1, Ordering::Relaxed);
        let is_wanted = self.plan.tests.is_none_or(|tests| index < tests);
        (is_wanted && !self.is_over_by(Duration::ZERO)).then_some(index)
    }

    /// Whether reductions must settle for what they have.
    fn is_out_of_time(&self) -> bool {
        self.is_over_by(GRACE)
    }
}
