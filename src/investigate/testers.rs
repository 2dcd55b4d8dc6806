//! The workers that all the jobs share, and the hardware that any of them may take down.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use isoshade_judge::Case;
use isoshade_scene::Outputs;
use isoshade_targets::{Part, Setup};
use isoshade_tools::{Limits, Unavailable};

use super::{Layer, Scrutiny, Tester};
use crate::oracle::{Assessment, NoVerdict, Verdict};
use crate::store::{Flight, TestId};

/// A lost device has this many times the time limit to come back.
const RECOVERY_PATIENCE: u32 = 12;

/// How long a lost device is left alone between two tries.
const RECOVERY_PAUSE: Duration = Duration::from_millis(500);

/// A pool of testers, which also guards hardware devices.
#[derive(Debug)]
pub struct Testers {
    /// What one hop or one run may take.
    pub limits: Limits,
    max_resets: u32,
    /// Where runs on hardware are recorded while they last.
    flights: Option<PathBuf>,
    /// The runs of a campaign during which a connection has dropped, until they are taken.
    suspects: Mutex<Vec<Flight>>,
    /// The testers that are not at work, each with the number of its device's resets when it was made.
    idle: Mutex<Vec<(Tester, u32)>>,
    /// A run that must be alone holds this for writing, and any other for reading.
    turn: RwLock<()>,
    /// Held while a failure that resets a device is confirmed.
    reset_turn: Mutex<()>,
    /// By the adapter's name.
    devices: Mutex<BTreeMap<String, Device>>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Device {
    resets: u32,
    is_lost: bool,
}

/// One run.
#[derive(Clone, Copy)]
pub struct Request<'r> {
    /// What is run.
    pub case: &'r Case,
    /// What its outputs are held against, for want of a judgement.
    pub expected: Option<&'r Outputs>,
    /// How much is done to be sure of the verdict.
    pub scrutiny: Scrutiny<'r>,
    /// The campaign's test that it is for.
    pub test: Option<&'r TestId>,
}

impl Request<'_> {
    /// This run on `setup`, if it is for a campaign's test.
    fn flight(&self, setup: &Setup) -> Option<Flight> {
        let (test, scene) = (self.test?.clone(), self.case.scene.clone());
        Some(Flight { test, target: setup.target.to_string(), scene })
    }
}

/// Whether a run with this result has left hardware in need of a reset.
pub fn resets_hardware(setup: &Setup, assessment: &Assessment) -> bool {
    setup.hardware().is_some()
        && assessment.seen_at() == Some(Part::Executor)
        && matches!(assessment.verdict, Verdict::DeviceLost | Verdict::Hang)
}

impl Testers {
    /// Testers under which each device may be reset `max_resets` times.
    pub fn new(limits: Limits, max_resets: u32, flights: Option<PathBuf>) -> Self {
        let (suspects, idle, turn, reset_turn, devices) = Default::default();
        Self { limits, max_resets, flights, suspects, idle, turn, reset_turn, devices }
    }

    /// Runs a case beside whatever else is running, in a worker that is there already if one suits.
    pub(super) fn run(
        &self,
        setup: &Arc<Setup>,
        limits: Limits,
        request: Request,
    ) -> Result<Assessment, NoVerdict> {
        self.guarded(setup, false, request, |device| {
            let mut idle = lock(&self.idle);
            let at = idle.iter().rposition(|(tester, _)| tester.runner.suits(setup));
            let used = at.map(|at| idle.remove(at)).filter(|(_, resets)| *resets == device.resets);
            drop(idle);
            let mut tester = used.map_or_else(|| Tester::new(Arc::clone(setup), limits), |it| it.0);
            tester.switch(Arc::clone(setup), limits);
            let assessment = self.test(&mut tester, request);
            lock(&self.idle).push((tester, device.resets));
            assessment
        })
    }

    /// Runs a case in a worker that has seen nothing else, and perhaps with nothing else running. A run
    /// that only seeks a failure again spares the debugger and the validation layer.
    pub(super) fn run_afresh(
        &self,
        setup: &Arc<Setup>,
        limits: Limits,
        is_alone: bool,
        request: Request,
    ) -> Result<Assessment, NoVerdict> {
        let layer = if request.scrutiny.is_provisional() { Layer::Never } else { Layer::OnFailure };
        self.guarded(setup, is_alone, request, |_| {
            let mut tester = Tester { layer, ..Tester::new(Arc::clone(setup), limits) };
            self.test(&mut tester, request)
        })
    }

    fn test(&self, tester: &mut Tester, request: Request) -> Result<Assessment, NoVerdict> {
        let assessment = tester.test(request.case, request.expected, request.scrutiny);
        if tester.runner.take_dropped() {
            lock(&self.suspects).extend(request.flight(&tester.setup));
        }
        assessment
    }

    /// The runs during which a connection has dropped, since the last call.
    pub fn take_suspects(&self) -> Vec<Flight> {
        std::mem::take(&mut lock(&self.suspects))
    }

    /// Waits until no other job is confirming a failure that resets a device.
    pub(super) fn reset_turn(&self) -> MutexGuard<'_, ()> {
        lock(&self.reset_turn)
    }

    /// Says that the target cannot run at all, if it fails the plainest scenes with the machine to
    /// itself.
    pub(super) fn ensure_target_works(&self, setup: &Arc<Setup>) -> Result<(), NoVerdict> {
        if self.canary_failure(setup)?.is_none() {
            return Ok(());
        }
        self.recover(setup)?;
        let _alone = self.turn.write().unwrap_or_else(PoisonError::into_inner);
        let Some(why) = self.canary_failure(setup)? else { return Ok(()) };
        let target = &setup.target;
        Err(Unavailable(format!("the target {target} fails even the plainest shaders: {why}"))
            .into())
    }

    fn canary_failure(&self, setup: &Arc<Setup>) -> Result<Option<String>, NoVerdict> {
        Tester::new(Arc::clone(setup), self.limits).canary_failure()
    }

    fn guarded(
        &self,
        setup: &Arc<Setup>,
        mut is_alone: bool,
        request: Request,
        mut test: impl FnMut(Device) -> Result<Assessment, NoVerdict>,
    ) -> Result<Assessment, NoVerdict> {
        let mut may_retry = setup.hardware().is_some();
        loop {
            self.recover(setup)?;
            let (_alone, _shared);
            match is_alone {
                true => _alone = self.turn.write().unwrap_or_else(PoisonError::into_inner),
                false => _shared = self.turn.read().unwrap_or_else(PoisonError::into_inner),
            }
            let device = self.device(setup);
            if device.is_lost {
                continue;
            }
            let folder = self.flights.as_ref().filter(|_| setup.hardware().is_some());
            let _flight =
                folder.and_then(|it| Some(request.flight(setup)?.record(it))).transpose()?;
            match test(device) {
                // Another run may just have taken the device down, and must not do so again.
                Err(NoVerdict::Unavailable(_)) if std::mem::take(&mut may_retry) => {
                    self.lose(setup);
                    is_alone = true;
                }
                result => {
                    if result.as_ref().is_ok_and(|it| resets_hardware(setup, it)) {
                        self.lose(setup);
                    }
                    return result;
                }
            }
        }
    }

    /// Holds up every run until a lost device passes a plain scene again.
    fn recover(&self, setup: &Arc<Setup>) -> Result<(), NoVerdict> {
        let Some(name) = setup.hardware().filter(|_| self.device(setup).is_lost) else {
            return Ok(());
        };
        let _alone = self.turn.write().unwrap_or_else(PoisonError::into_inner);
        let (Device { resets, is_lost: true }, start) = (self.device(setup), Instant::now()) else {
            return Ok(());
        };
        if resets >= self.max_resets {
            let times = isoshade_tools::counted(resets + 1, "time");
            return Err(Unavailable(format!("{name} was lost {times}; see --max-resets")).into());
        }
        while let Some(why) = self.canary_failure(setup)? {
            if start.elapsed() > self.limits.time.saturating_mul(RECOVERY_PATIENCE) {
                return Err(
                    Unavailable(format!("{name} was lost, and has not come back: {why}")).into()
                );
            }
            std::thread::sleep(RECOVERY_PAUSE);
        }
        lock(&self.devices).insert(name.to_owned(), Device { resets: resets + 1, is_lost: false });
        Ok(())
    }

    fn lose(&self, setup: &Setup) {
        if let Some(name) = setup.hardware() {
            lock(&self.devices).entry(name.to_owned()).or_default().is_lost = true;
        }
    }

    fn device(&self, setup: &Setup) -> Device {
        setup.hardware().and_then(|name| lock(&self.devices).get(name).copied()).unwrap_or_default()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
