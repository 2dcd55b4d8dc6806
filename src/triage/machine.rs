//! Sharing the machine and its devices among runs, any of which may take a device down.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use super::load;
use crate::oracle::{Assessment, Case, Examiner, Halt, Validation, Verdict};
use crate::store::{Errand, Flight};
use isoshade_scene::Outputs;
use isoshade_targets::{Limits, Phase, Setup, Unavailable};

/// A lost device has this many times the time limit to come back.
const RECOVERY_PATIENCE: u32 = 12;

/// How long a lost device is left alone between two tries.
const RECOVERY_PAUSE: Duration = Duration::from_millis(500);

/// Every run goes through this.
#[derive(Debug)]
pub struct Machine {
    /// What one phase of a run may take.
    pub limits: Limits,
    max_resets: u32,
    /// Where runs on hardware are recorded while they last.
    flights: Option<PathBuf>,
    /// A run that must be alone holds this for writing, and any other for reading.
    turn: RwLock<()>,
    /// By the adapter's name.
    devices: Mutex<BTreeMap<String, Device>>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Device {
    resets: u32,
    is_lost: bool,
}

/// An examiner, whose worker is replaced when its device has been reset.
#[derive(Debug)]
pub struct Seat {
    /// The examiner.
    pub examiner: Examiner,
    limits: Limits,
    resets: u32,
}

/// One run.
#[derive(Clone, Copy)]
pub struct Run<'r> {
    /// What is run.
    pub case: &'r Case,
    /// What its outputs are held against, for want of a judgement.
    pub expected: Option<&'r Outputs>,
    /// When the validator runs.
    pub validation: Validation<'r>,
    /// What it is for.
    pub errand: &'r Errand,
}

/// Whether a run with this result has left hardware in need of a reset.
pub fn resets_hardware(setup: &Setup, assessment: &Assessment) -> bool {
    let phase = assessment.phase();
    setup.hardware().is_some()
        && phase == Some(Phase::Executor)
        && matches!(assessment.verdict, Verdict::DeviceLost | Verdict::Hang)
}

impl Machine {
    /// A machine each of whose devices may be reset `max_resets` times.
    pub fn new(limits: Limits, max_resets: u32, flights: Option<PathBuf>) -> Self {
        Self { limits, max_resets, flights, turn: RwLock::default(), devices: Mutex::default() }
    }

    /// A seat for runs on `setup`.
    pub fn seat(&self, setup: Arc<Setup>) -> Seat {
        self.seat_under(setup, self.limits)
    }

    /// The same, with limits of its own.
    pub fn seat_under(&self, setup: Arc<Setup>, limits: Limits) -> Seat {
        Seat { resets: self.device(&setup).resets, examiner: Examiner::new(setup, limits), limits }
    }

    /// Runs a case beside whatever else is running.
    pub fn run(&self, seat: &mut Seat, run: Run) -> Result<Assessment, Halt> {
        let setup = Arc::clone(&seat.examiner.setup);
        self.guarded(&setup, false, run, |device| {
            if seat.resets != device.resets {
                *seat = self.seat_under(Arc::clone(&setup), seat.limits);
            }
            seat.examiner.examine(run.case, run.expected, run.validation)
        })
    }

    /// Runs a case in a worker that has seen nothing else, and perhaps with nothing else running.
    /// Other programs go on running then, so the time limit is stretched to make up for them.
    /// A run that only seeks a failure again spares the debugger and the validation layer.
    pub fn run_afresh(
        &self,
        setup: &Arc<Setup>,
        (limits, is_alone): (Limits, bool),
        run: Run,
    ) -> Result<Assessment, Halt> {
        self.guarded(setup, is_alone, run, |_| {
            let slowdown = if is_alone { load::slowdown() } else { 1 };
            let limits = Limits { time: limits.time.saturating_mul(slowdown), ..limits };
            let mut examiner = match run.validation {
                Validation::Seeking(_) => Examiner::new(Arc::clone(setup), limits),
                _ => Examiner::confirming(Arc::clone(setup), limits),
            };
            examiner.examine(run.case, run.expected, run.validation)
        })
    }

    /// Says that the target cannot run at all, if it fails the plainest scenes with the machine to
    /// itself.
    pub fn check(&self, setup: &Arc<Setup>) -> Result<(), Unavailable> {
        let ailment = || Examiner::new(Arc::clone(setup), self.limits).ailment();
        if ailment().is_none() {
            return Ok(());
        }
        self.recover(setup)?;
        let _alone = self.turn.write().unwrap_or_else(PoisonError::into_inner);
        ailment().map_or(Ok(()), |why| {
            let target = &setup.target;
            Err(Unavailable(format!("the target {target} fails even the plainest shaders: {why}")))
        })
    }

    fn guarded(
        &self,
        setup: &Arc<Setup>,
        mut is_alone: bool,
        run: Run,
        mut examine: impl FnMut(Device) -> Result<Assessment, Halt>,
    ) -> Result<Assessment, Halt> {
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
            let flight =
                self.flights.as_ref().filter(|_| setup.hardware().is_some()).map(|folder| {
                    let (errand, scene) = (run.errand.clone(), run.case.scene.clone());
                    Flight { errand, target: setup.target.to_string(), scene }.record(folder)
                });
            let _flight = flight.transpose()?;
            match examine(device) {
                // Another run may just have taken the device down, and must not do so again.
                Err(Halt::Unavailable(_)) if std::mem::take(&mut may_retry) => {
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
    fn recover(&self, setup: &Arc<Setup>) -> Result<(), Unavailable> {
        let Some(name) = setup.hardware().filter(|_| self.device(setup).is_lost) else {
            return Ok(());
        };
        let _alone = self.turn.write().unwrap_or_else(PoisonError::into_inner);
        let (Device { resets, is_lost: true }, start) = (self.device(setup), Instant::now()) else {
            return Ok(());
        };
        if resets >= self.max_resets {
            let times = resets + 1;
            return Err(Unavailable(format!("{name} was lost {times} times; see --max-resets")));
        }
        while let Some(why) = Examiner::new(Arc::clone(setup), self.limits).ailment() {
            if start.elapsed() > self.limits.time.saturating_mul(RECOVERY_PATIENCE) {
                return Err(Unavailable(format!("{name} was lost, and has not come back: {why}")));
            }
            std::thread::sleep(RECOVERY_PAUSE);
        }
        self.devices().insert(name.to_owned(), Device { resets: resets + 1, is_lost: false });
        Ok(())
    }

    fn lose(&self, setup: &Setup) {
        if let Some(name) = setup.hardware() {
            self.devices().entry(name.to_owned()).or_default().is_lost = true;
        }
    }

    fn device(&self, setup: &Setup) -> Device {
        setup.hardware().and_then(|name| self.devices().get(name).copied()).unwrap_or_default()
    }

    fn devices(&self) -> MutexGuard<'_, BTreeMap<String, Device>> {
        self.devices.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
