//! One of the loops that run tests and reduce failures side by side, and what it counts.

use std::time::{Duration, Instant};

use isoshade_tools::Unavailable;

use super::Campaign;
use super::test::Test;
use crate::oracle::NoVerdict;
use crate::report;
use crate::store::{Activity, Count, Counts, Files, Shelf, TestId, Waiting};

/// The most self-check failures that are saved, and the most unconfirmed failures. All are counted.
pub const MAX_SAVED: usize = 20;

/// The work on one turn.
pub struct Job<'c> {
    pub campaign: &'c Campaign<'c>,
    pub test: TestId,
    /// The test's counts, which enter the ledger when it is done.
    pub counts: Counts,
    /// Its failures that are to wait in the queue from then on.
    pub waiting: Vec<Waiting>,
    /// Up to when the job's time has been counted.
    pub clock: Instant,
}

impl Campaign<'_> {
    /// Runs tests, and reduces failures when it is reduction's turn, until neither is left or the time is up.
    pub(super) fn keep_working(&self) -> Result<(), Unavailable> {
        let step = || match self.take_waiting() {
            Some(waiting) => self.settle(&waiting).map(|()| true),
            None => Ok(self.run_next_test()? || self.can_take_waiting()),
        };
        while !self.is_over_by(Duration::ZERO) {
            match step() {
                Ok(true) => {}
                // The next run does a test that was stopped again.
                Ok(false) | Err(NoVerdict::Stopped) => break,
                Err(error) => return Err(Unavailable(error.to_string())),
            }
        }
        Ok(())
    }

    /// False if no test is left.
    pub(super) fn run_next_test(&self) -> Result<bool, NoVerdict> {
        let mut state = self.state();
        if !self.has_tests(&state) {
            return Ok(false);
        }
        let turn = state.take_turn();
        drop(state);
        let (epoch, mut job) = (self.epoch(turn)?, Job::new(self, turn));
        let ran = job.catching(|job| job.run_test(&epoch))?.unwrap_or(true);
        self.report_front_ends()?;
        match ran {
            true => self.state().enter(turn, job.counts, job.waiting),
            false if isoshade_tools::stop::is_due() => return Err(NoVerdict::Stopped),
            false => {
                // What the job has counted is of references that are now retired.
                job.enter_counts();
                self.state().ran_dry = true;
            }
        }
        Ok(ran)
    }
}

impl<'c> Job<'c> {
    pub fn new(campaign: &'c Campaign<'c>, turn: u64) -> Self {
        let test = TestId { part: campaign.key.clone(), turn, ..TestId::default() };
        Self { campaign, test, counts: Counts::new(), waiting: Vec::new(), clock: Instant::now() }
    }

    /// The index of the test among those of all the shards.
    pub fn index(&self) -> u64 {
        self.campaign.plan.shard.test(self.test.turn)
    }

    /// The name of a target.
    pub fn name(&self, target: usize) -> String {
        self.campaign.names[target].clone()
    }

    /// Counts the time since the last call, and gives its seconds.
    pub fn spent_on(&mut self, activity: Activity) -> f32 {
        let time = std::mem::replace(&mut self.clock, Instant::now()).elapsed();
        let mut state = self.campaign.state();
        state.budget.spend(&activity, time);
        state.epoch_time += time;
        drop(state);
        self.add(Count::Time(activity), time.as_micros() as u64);
        time.as_secs_f32()
    }

    pub fn count(&mut self, what: Count) {
        self.add(what, 1);
    }

    pub fn add(&mut self, what: Count, count: u64) {
        *self.counts.entry(what).or_default() += count;
    }

    /// Enters the counts so far, as belonging to no test.
    pub fn enter_counts(&mut self) {
        self.campaign.state().ledger.add(std::mem::take(&mut self.counts));
    }

    /// The value of `work`. A panic is counted and saved as a self-check failure, and gives none.
    pub fn catching<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, NoVerdict>,
    ) -> Result<Option<T>, NoVerdict> {
        let panic = match isoshade_tools::catch(|| work(self)) {
            Ok(result) => return result.map(Some),
            Err(panic) => panic,
        };
        let why = format!(
            "in test {} of seed {}, isoshade {panic}",
            self.index(),
            self.campaign.plan.seed
        );
        self.count_self_check(&why, || vec![("why.txt".to_owned(), why.clone().into())])?;
        Ok(None)
    }

    /// The value of `result`. A self-check failure of `test` is counted and saved, and gives none.
    pub fn recording_self_check<T>(
        &mut self,
        test: &Test,
        result: Result<T, NoVerdict>,
    ) -> Result<Option<T>, NoVerdict> {
        let Err(NoVerdict::SelfCheck(why)) = result else { return result.map(Some) };
        let reference = &test.entry.prepared;
        let files = || {
            let variant = reference.mutator(test.shader).map(|it| it.replay(&test.recipe).0);
            let recipe = reference.recipe(test.shader, test.recipe.clone());
            let mut files =
                report::self_check(&reference.case.scene, &recipe, variant.as_ref(), &why);
            let scene = variant.map(|it| reference.case.scene.with_shader(test.shader, it));
            let rewritten = scene.and_then(|it| test.adjustment(None).apply(&it));
            files.extend(
                rewritten.iter().flat_map(|it| report::shader("rewritten", &it[test.shader])),
            );
            files
        };
        self.count_self_check(&why, files)?;
        Ok(None)
    }

    fn count_self_check(
        &mut self,
        why: &str,
        files: impl FnOnce() -> Files,
    ) -> Result<(), Unavailable> {
        let Campaign { plan, store, progress, .. } = self.campaign;
        self.count(Count::SelfChecks);
        if store.folders(Shelf::SelfChecks).len() < MAX_SAVED {
            let folder =
                store.shelf(Shelf::SelfChecks).join(format!("{}-{}", plan.seed, self.index()));
            store.add_folder(&folder, &files())?;
            progress.say(&format!("self-check failure, saved in {}: {why}", folder.display()));
        }
        Ok(())
    }
}
