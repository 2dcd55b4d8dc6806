//! Putting scenes through one target, in a worker that is replaced when it dies.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::session::{Means, Session};
use super::step::{Hop, Language, Made, Role, TRACING, Text};
use super::{Conditions, Fault, Outcome, Phase, Product, Setup, Stop, Unavailable};
use isoshade_scene::{Scene, ShaderId};
use isoshade_spirv::Binary;
use isoshade_tools::Limits;
use isoshade_tools::Validity;

/// How much of a target a scene goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The steps alone.
    Steps,
    /// The steps and the executor.
    Whole,
}

/// Runs scenes on one target.
#[derive(Debug)]
pub struct Runner {
    setup: Arc<Setup>,
    limits: Limits,
    session: Option<Session>,
}

impl Runner {
    /// A runner that starts its first worker when it needs one.
    pub fn new(setup: Arc<Setup>, limits: Limits) -> Self {
        Self { setup, limits, session: None }
    }

    /// Goes on with another target, in the same worker if that suits it.
    pub fn switch(&mut self, setup: Arc<Setup>) {
        let (old, new) = (&self.setup.target, &setup.target);
        if (&old.executor, &old.conditions) != (&new.executor, &new.conditions) {
            self.session = None;
        }
        self.setup = setup;
    }

    /// Puts `scene` through the target. The executors `none` and `interp` run nothing here.
    pub fn run(
        &mut self,
        scene: &Scene,
        extent: Extent,
        means: Means,
    ) -> Result<Outcome, Unavailable> {
        let (target, mut outcome) = (&self.setup.target, Outcome::default());
        let runs_device = extent == Extent::Whole && target.executor.has_device();
        let mut hops = match target.route() {
            Ok(hops) => hops,
            Err(why) => {
                outcome.stop = Some((Phase::Step(0), Fault::Unsupported.because(why)));
                return Ok(outcome);
            }
        };
        hops.retain(|hop| runs_device || hop.phase != Phase::Executor);
        if hops.is_empty() && !runs_device {
            return Ok(outcome);
        }
        let mut session = match self.session.take() {
            Some(used) => used,
            None => Session::start(target).map_err(cannot_start)?,
        };
        session.begin_scene();
        let mut texts = BTreeMap::new();
        let mut stop = hops.iter().find_map(|hop| {
            let (shader, stop) =
                self.take((hop, means), &mut session, scene, &mut texts, &mut outcome).err()?;
            outcome.culprit = Some(shader);
            Some((hop.phase, hop.interpret(stop)))
        });
        let mut is_device_sound = true;
        if runs_device && stop.is_none() {
            match session.execute(&target.executor, outcome.latest(scene), self.device_limits()) {
                Ok(outputs) => outcome.outputs = outputs,
                Err(why) => {
                    is_device_sound = matches!(why.fault, Fault::Unsupported | Fault::Rejected);
                    stop = Some((Phase::Executor, why));
                }
            }
        }
        if let Some((_, Stop { fault: Fault::Environment, message, .. })) = stop {
            return Err(Unavailable(format!("the target {target} cannot run: {message}")));
        }
        outcome.stop = stop.map(|(phase, stop)| (phase, stop.generalised()));
        self.session = Some(session).filter(|it| is_device_sound && it.is_fit());
        Ok(outcome)
    }

    /// What the library of `spirv-val` says of `module`, if the worker of the last run can ask it.
    pub fn validate(&mut self, module: &Binary) -> Option<Validity> {
        let validity = self.session.as_mut()?.validate(module, self.limits);
        self.session.take_if(|it| !it.is_fit());
        validity
    }

    /// Puts each shader through one hop. `texts` has what each was last written as.
    fn take(
        &self,
        (hop, means): (&Hop, Means),
        session: &mut Session,
        scene: &Scene,
        texts: &mut BTreeMap<ShaderId, Text>,
        outcome: &mut Outcome,
    ) -> Result<(), (ShaderId, Stop)> {
        let mut product = outcome.latest(scene).clone();
        let limits = self.limits_under(hop.own.as_ref().map(|own| &own.conditions));
        for id in scene.subjects() {
            let text = texts.get(&id).filter(|_| hop.tool.input() != Language::Spv);
            // An executor reads the text that is checked for it.
            if hop.role == Role::Step || (hop.role, hop.phase) == (Role::Check, Phase::Executor) {
                outcome.sources.extend(text.map(|text| (hop.phase, id, text.clone())));
            }
            match session
                .compile(hop, &product[id], text, (limits, means))
                .map_err(|stop| (id, stop))?
            {
                _ if hop.role == Role::Validate => {}
                Made::Module(binary) => product[id].binary = binary,
                Made::Text(text) => {
                    if hop.role == Role::Step {
                        outcome.writings.push((hop.phase, id, text.clone()));
                    }
                    texts.insert(id, text);
                }
            }
        }
        if hop.tool.output() == Language::Spv {
            outcome.products.push(Product { phase: hop.phase, role: hop.role, scene: product });
        }
        Ok(())
    }

    /// What the validation layer says when the executor runs `scene` in a fresh worker under it.
    pub fn complaints(&self, scene: &Scene) -> Result<String, Unavailable> {
        let target = &self.setup.target;
        let mut session = Session::start_validated(target).map_err(cannot_start)?;
        // The layer has spoken by the time that a shader starts to run, so a hang is not sat out.
        let mut limits = self.device_limits();
        limits.time = limits.time.min(Limits::default().time);
        // The layer is no part of the target, so how this run ends says nothing.
        let _ = session.execute(&target.executor, scene, limits);
        Ok(session.complaints())
    }

    /// The frames of the program that crashes on `scene` in a step, if a debugger can tell.
    pub fn stack(&self, scene: &Scene) -> Option<String> {
        let mut setup = Setup::clone(&self.setup);
        setup.target.conditions.environment.insert(TRACING.to_owned(), "1".to_owned());
        let limits = Limits { time: self.limits.time.max(isoshade_tools::PATIENCE), ..self.limits };
        let (_, stop) = Self::new(Arc::new(setup), limits)
            .run(scene, Extent::Steps, Means::Program)
            .ok()?
            .stop?;
        (stop.message == TRACING).then_some(stop.log)
    }

    fn device_limits(&self) -> Limits {
        self.limits_under(self.setup.target.executor.own_driver().map(|own| &own.conditions))
    }

    /// The limits on a part of the target that has `conditions` of its own.
    fn limits_under(&self, conditions: Option<&Conditions>) -> Limits {
        let configured = conditions.and_then(|it| it.time).or(self.setup.target.conditions.time);
        let patience = self.limits.time.div_duration_f64(self.setup.usual_time);
        let scaled = |time: Duration| Duration::try_from_secs_f64(time.as_secs_f64() * patience);
        let time = configured.map_or(self.limits.time, |it| scaled(it).unwrap_or(it));
        Limits { time, ..self.limits }
    }
}

fn cannot_start(error: std::io::Error) -> Unavailable {
    Unavailable(format!("cannot start a worker: {error}"))
}
