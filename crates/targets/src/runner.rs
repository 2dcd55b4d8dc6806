//! Putting scenes through one target, in workers that are replaced when they die.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;
use std::time::Duration;

use isoshade_scene::{Language, Scene, Shader, ShaderId, Text};
use isoshade_spirv::Binary;
use isoshade_tools::{Limits, Validity};

use crate::compiler::{Code, TRACING, naga};
use crate::place::Place;
use crate::session::{Means, Session};
use crate::{
    Conditions, Fault, Outcome, Part, Product, Role, Setup, Step, Stop, Target, Written, executor,
};

/// The most time that a translation for people to read is worth.
const TRANSLATION_TIME: Duration = Duration::from_secs(2);

/// Runs scenes on one target.
#[derive(Debug)]
pub struct Runner {
    setup: Arc<Setup>,
    limits: Limits,
    sessions: BTreeMap<Place, Session>,
    has_dropped: bool,
}

impl Runner {
    /// A runner that starts its first worker when it needs one.
    pub fn new(setup: Arc<Setup>, limits: Limits) -> Self {
        Self { setup, limits, sessions: BTreeMap::new(), has_dropped: false }
    }

    /// Whether its worker can run `setup` too.
    pub fn suits(&self, setup: &Setup) -> bool {
        let needs = |Setup { target, .. }: &Setup| {
            (
                target.executor.work().has_device().then(|| target.executor_name()),
                target.conditions.environment.clone(),
                target.launcher.as_ref().map(|it| it.name.clone()),
            )
        };
        needs(&self.setup) == needs(setup)
    }

    /// The limits that it runs under.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Goes on with another target and other limits, in the same worker if that suits them.
    pub fn switch(&mut self, setup: Arc<Setup>, limits: Limits) {
        if !Arc::ptr_eq(&self.setup, &setup) && !self.suits(&setup) {
            self.sessions.clear();
        }
        (self.setup, self.limits) = (setup, limits);
    }

    /// Puts `scene` through the steps; and, if it `is_to_run`, through the executor's bridge.
    pub fn compile(&mut self, scene: &Scene, is_to_run: bool, means: Means) -> Outcome {
        let mut outcome = Outcome::default();
        match self.setup.target.route() {
            Ok(route) => outcome.route = route,
            Err(why) => outcome.stop = Some((0, Fault::Unsupported.because(why))),
        }
        outcome.route.retain(|hop| is_to_run || hop.part != Part::Executor);
        let source =
            |id: ShaderId| Some(self.setup.target.delivered(&scene[id])?.map(|it| (id, it)));
        let mut texts = match scene.subjects().into_iter().filter_map(source).collect() {
            Ok(texts) => texts,
            Err(what) => {
                return Outcome { stop: Some((0, Fault::Unsupported.because(what))), ..outcome };
            }
        };
        self.sessions.retain(|_, session| session.begin_scene());
        for at in 0..outcome.route.len() {
            if let Err(stop) = self.run_hop(at, means, scene, &mut texts, &mut outcome) {
                outcome.stop = Some((at, stop.generalised()));
                return outcome;
            }
        }
        outcome.failing_shader = None;
        outcome
    }

    /// Has the device run what the steps have made of `scene`.
    pub fn execute(&mut self, scene: &Scene, outcome: &mut Outcome) {
        let (setup, limits) = (Arc::clone(&self.setup), self.device_limits());
        let mut scene = outcome.latest(scene).clone();
        if setup.target.hands_text_on() || setup.target.executor.is_reference() {
            outcome.texts.iter().for_each(|it| scene[it.shader].source = Some(it.text.clone()));
        } else {
            scene = scene.without_sources();
        }
        let unrun = scene.unrun().next().map(|id| format!("a {} shader", scene[id].stage));
        let lacks_addresses =
            !scene.addresses.is_empty() && !setup.target.executor.gives_addresses();
        if let Some(what) = unrun.or(lacks_addresses.then(|| "device addresses".to_owned())) {
            outcome.stop = Some((outcome.route.len(), Fault::Unsupported.because(what)));
            return;
        }
        let place = setup.target.place_of_executor();
        match self.at(place, |it| it.execute(&setup.target, &scene, limits)) {
            Ok(outputs) => outcome.outputs = outputs,
            Err(stop) => {
                // wgpu and Dawn give up a device that has failed to make a pipeline.
                if !matches!(stop.fault, Fault::Unsupported | Fault::InvalidInput | Fault::Accepted)
                {
                    self.sessions.remove(&place);
                }
                outcome.stop = Some((outcome.route.len(), stop.generalised()));
            }
        }
    }

    /// What the library of `spirv-val` says of `module`, if the worker of the last run can ask it.
    pub fn validate(&mut self, module: &Binary) -> Option<Validity> {
        self.sessions
            .get_mut(&Place::Host)
            .filter(|it| it.is_alive())?
            .validate(module, self.limits)
    }

    /// Whether a connection has dropped during a scene, since the last call. The scene was then sent again.
    pub fn take_dropped(&mut self) -> bool {
        std::mem::take(&mut self.has_dropped)
    }

    /// Has the session at `place` do `work`.
    fn at<T>(
        &mut self,
        place: Place,
        work: impl FnOnce(&mut Session) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let session = match self.sessions.entry(place) {
            Entry::Occupied(it) => it.into_mut(),
            Entry::Vacant(it) => it.insert(Session::start(&self.setup.target, place)?),
        };
        let result = work(session);
        self.has_dropped |= session.take_dropped();
        result
    }

    /// Puts each shader through one hop. `texts` has what each was last written as.
    fn run_hop(
        &mut self,
        at: usize,
        means: Means,
        scene: &Scene,
        texts: &mut BTreeMap<ShaderId, Text>,
        outcome: &mut Outcome,
    ) -> Result<(), Stop> {
        let (hop, mut product) = (&outcome.route[at], outcome.latest(scene).clone());
        if self.setup.target.language == Language::Spv {
            product = product.without_sources();
        }
        let limits = self.limits_under(Some(&hop.settings.conditions));
        for id in scene.subjects() {
            outcome.failing_shader = Some(id);
            let text = texts.get(&id).filter(|_| hop.compiler.input() != Language::Spv);
            let place = self.setup.target.place_of(hop);
            match self.at(place, |it| it.compile(hop, &product[id], text, limits, means))? {
                _ if hop.role == Role::Validate => {}
                Code::Module(binary) => (product[id].binary, product[id].source) = (binary, None),
                Code::Text(text) => {
                    outcome.texts.push(Written { hop: at, shader: id, text: text.clone() });
                    texts.insert(id, text);
                }
            }
        }
        if hop.compiler.output() == Language::Spv {
            outcome.products.push(Product { hop: at, scene: product });
        }
        Ok(())
    }

    /// What the validation layer says when the executor runs `scene` in a fresh worker under it.
    pub fn complaints(&self, scene: &Scene) -> Result<String, Stop> {
        let target = &self.setup.target;
        let mut session = Session::start_validated(target)?;
        // The layer has spoken by the time that a shader starts to run, so a hang is not sat out.
        let mut limits = self.device_limits();
        limits.time = limits.time.min(Limits::default().time);
        match session.execute(target, scene, limits) {
            Err(stop) if stop.fault == Fault::Stopped => Err(stop),
            // The layer is no part of the target, so how this run ends says nothing.
            _ => session.complaints(),
        }
    }

    /// The frames of the program that crashes on `scene` in a step, if a debugger can tell.
    pub fn stack(&self, scene: &Scene) -> Option<String> {
        let mut setup = Setup::clone(&self.setup);
        setup.target.conditions.environment.insert(TRACING.to_owned(), "1".to_owned());
        let limits = Limits { time: self.limits.time.max(isoshade_tools::PATIENCE), ..self.limits };
        let (_, stop) =
            Self::new(Arc::new(setup), limits).compile(scene, true, Means::Program).stop?;
        (stop.message == TRACING).then_some(stop.log)
    }

    fn device_limits(&self) -> Limits {
        self.limits_under(self.setup.target.driver.own().map(|own| &own.conditions))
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

/// `shader`'s module in a language that people read, if naga writes one soon.
pub fn translation(shader: &Shader, limits: Limits) -> Option<Text> {
    let limits = Limits { time: limits.time.min(TRANSLATION_TIME), ..limits };
    [Language::Wgsl, Language::Glsl].into_iter().find_map(|language| {
        let target = Target::new(vec![Step::new(naga::writer(language))], executor::none());
        let (hop, mut session) =
            (target.route().ok()?.remove(0), Session::start(&target, Place::Host).ok()?);
        match session.compile(&hop, shader, None, limits, Means::Program).ok()? {
            Code::Text(text) => Some(text),
            Code::Module(_) => None,
        }
    })
}
