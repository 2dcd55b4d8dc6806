//! Cutting the modules and the scene of a case.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::OnceLock;

use isoshade_reducer::{Cuts, Problem, reduce};

use super::fitness::{Demand, Judge, Vetting, validity};
use super::module::{self, Subject};
use super::size::Size;
use super::{Budget, Reduced, scene};
use crate::program::reduce as program;
use isoshade_judge::Case;
use isoshade_judge::Refusal;
use isoshade_scene::interface::Interface;
use isoshade_scene::{Language, Scene, Shader, ShaderId};
use isoshade_spirv::Module;
use isoshade_tools::Unavailable;
use isoshade_tools::Validity;

/// The test of a reduction.
pub trait Reproducer: Send {
    /// What ends the reduction.
    type Error: Send + From<Unavailable>;

    /// Whether `case` still fails in the way that is being reduced.
    fn fails(&mut self, case: &Case) -> Result<bool, Self::Error>;
}

impl<E: Send + From<Unavailable>, F: FnMut(&Case) -> Result<bool, E> + Send> Reproducer for F {
    type Error = E;

    fn fails(&mut self, case: &Case) -> Result<bool, E> {
        self(case)
    }
}

/// The smallest case found that still fails, without the scene's own expectations. Shaders keep
/// their names. Each candidate's judgement is its own, so what it must output changes with it.
///
/// Each of `reproducers` is one parallel job. `on_best` gets each
/// improvement; to resume, start from the last.
///
/// A module is valid in every candidate if it is at the start. A module that the validator cannot
/// vouch for is not cut, since a compiler may do anything with one that is not valid; but under
/// [`Demand::Valid`] one that it refuses is, with no regard for validity.
pub fn case<E: Send + From<Unavailable>>(
    start: &Case,
    (demand, vetting): (Demand, Vetting),
    budget: Budget,
    reproducers: &mut [impl Reproducer<Error = E>],
    mut on_best: impl FnMut(&Case) -> Result<(), E>,
) -> Result<Reduced<Case>, E> {
    let mut start = start.clone();
    start.scene.expectations.clear();
    let mut search = Search::new(&start, demand, vetting)?;
    let trials = reproducers.iter_mut().map(|test| |it: &Candidate| test.fails(&it.case));
    let mut trials = Vec::from_iter(trials);
    let mut on_best = |best: &Candidate| on_best(&best.case);
    let modules = start.scene.shaders.iter().map(decoded).collect();
    let start = Candidate::new(start, modules);

    let Reduced { best, runs, is_finished, .. } =
        reduce(&search, start, budget, &mut trials, &mut on_best)?;
    // Ids change last, since the search knows its sites by them.
    search.passes = (0..search.shaders.len()).map(Pass::Renumber).collect();
    let mut renumbered = reduce(&search, best, budget.less(runs), &mut trials, &mut on_best)?;
    renumbered.runs += runs;
    renumbered.is_finished &= is_finished;
    Ok(renumbered.map(|best| match best.case {
        // The search gave it less than the usual fuel.
        Case { scene, standard: Err(Refusal::OutOfFuel) } => Case::new(scene),
        case => case,
    }))
}

fn decoded(shader: &Shader) -> Option<Module> {
    (!shader.is_partner && shader.source.is_none()).then(|| shader.binary.decode().ok())?
}

/// `scene` with a shader's source cut. A vertex shader that gives its partner less gets a new scene.
fn with_source(scene: &Scene, id: ShaderId, shader: Shader) -> Option<Scene> {
    let cut = scene.with_shader(id, shader);
    if cut.link() >= scene.link() { Some(cut) } else { isoshade_scene::reflect(&cut[id], 0).ok() }
}

struct Draft(Scene);

impl Hash for Draft {
    fn hash<H: Hasher>(&self, state: &mut H) {
        postcard::to_stdvec(&self.0).ok().hash(state);
    }
}

struct Candidate {
    case: Case,
    size: WholeSize,
    /// By shader. A partner has none, and nor has a shader with source.
    modules: Vec<Option<Module>>,
    /// By shader, once a pass has asked.
    subjects: Vec<OnceLock<Subject>>,
    /// The same for shaders with source.
    programs: Vec<OnceLock<Option<program::Subject>>>,
}

impl Candidate {
    fn new(case: Case, modules: Vec<Option<Module>>) -> Self {
        let subjects = modules.iter().map(|_| OnceLock::new()).collect();
        let programs = modules.iter().map(|_| OnceLock::new()).collect();
        Self { size: size(&case.scene, &modules), case, modules, subjects, programs }
    }
}

/// That of the sources, of the modules, and of the rest.
type WholeSize = ((usize, usize), Size, scene::Size);

fn size(scene: &Scene, modules: &[Option<Module>]) -> WholeSize {
    let sources =
        scene.shaders.iter().map(program::size).fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    (sources, modules.iter().flatten().map(Size::of).sum(), scene::Size::of(scene))
}

/// A pass over the scene, or over one of [`Search::shaders`].
#[derive(Clone, Copy)]
enum Pass {
    Scene(scene::Pass),
    Module(usize, module::Pass),
    Expose(usize),
    Renumber(usize),
    /// One over the largest source.
    Program(program::Pass),
}

struct Search<E> {
    demand: Demand,
    vetting: Vetting,
    judge: Judge,
    /// The names of the shaders that may be cut, and whether each must stay valid.
    shaders: Vec<(String, bool)>,
    passes: Vec<Pass>,
    error: PhantomData<fn() -> E>,
}

impl<E> Search<E> {
    fn new(start: &Case, demand: Demand, vetting: Vetting) -> Result<Self, Unavailable> {
        let mut shaders = Vec::new();
        for shader in start.scene.shaders.iter().filter(|it| !it.is_partner && it.source.is_none())
        {
            match validity(&shader.binary)? {
                Validity::Valid => shaders.push((shader.name.clone(), true)),
                Validity::Invalid(_) if demand == Demand::Valid => {
                    shaders.push((shader.name.clone(), false))
                }
                Validity::Invalid(_) | Validity::Unknown => {}
            }
        }
        let all = || 0..shaders.len();
        let each = |&pass: &module::Pass| all().map(move |at| Pass::Module(at, pass));
        // A small scene makes every later run cheap.
        let mut passes = Vec::from_iter(scene::PASSES.iter().copied().map(Pass::Scene));
        if start.scene.language() != Language::Spv {
            passes.extend(program::PASSES.iter().copied().map(Pass::Program));
        }
        if demand != Demand::Judged {
            passes.extend(module::FOR_DEAD_CODE.iter().flat_map(each));
        }
        passes.extend(module::PASSES.iter().flat_map(each));
        if demand == Demand::Judged {
            passes.extend(all().map(Pass::Expose));
        }
        for at in all().filter(|&at| !shaders[at].1) {
            passes.extend(module::FOR_INVALID_CODE.iter().map(|&pass| Pass::Module(at, pass)));
        }
        let judge = Judge::for_cuts_of(start, demand);
        Ok(Self { demand, vetting, judge, shaders, passes, error: PhantomData })
    }

    /// One of the shaders in `best`, unless it is gone or cannot be decoded.
    fn subject<'c>(&self, at: usize, best: &'c Candidate) -> Option<(ShaderId, &'c Subject)> {
        let place = best.case.scene.shaders.iter().position(|it| it.name == self.shaders[at].0)?;
        let (id, module) = (ShaderId(place), best.modules[place].as_ref()?);
        let new = || Subject::new(module.clone(), self.judge.profile(&best.case, id));
        Some((id, best.subjects[place].get_or_init(new)))
    }

    fn scenes<'c>(&self, pass: Pass, best: &'c Candidate) -> Option<Cuts<'c, Scene>> {
        let scene = &best.case.scene;
        let with = |id| move |module: Module| Some(scene.with_binary(id, module.encode()));
        Some(match pass {
            Pass::Scene(pass) => pass(&best.case).map(|scene| Some(scene.without_unused())),
            Pass::Program(pass) => {
                let id = *scene.subjects().iter().max_by_key(|&&id| program::size(&scene[id]))?;
                let new = || program::Subject::new(&scene[id], &self.judge.profile(&best.case, id));
                best.programs[id.0]
                    .get_or_init(new)
                    .as_ref()?
                    .cuts(pass)
                    .map(move |it| with_source(scene, id, it))
            }
            Pass::Module(at, pass) => {
                self.subject(at, best).map(|(id, it)| pass(it).map(with(id)))?
            }
            Pass::Expose(at) => {
                self.subject(at, best).and_then(|(id, it)| scene::expose(scene, id, it))?
            }
            Pass::Renumber(at) => {
                let (id, subject) = self.subject(at, best)?;
                Cuts::singly(vec![()], |()| {
                    Some(isoshade_spirv::numbered_in_order(subject.module()))
                })
                .map(with(id))
            }
        })
    }
}

impl<E: Send + From<Unavailable>> Problem for Search<E> {
    type Draft = Draft;
    type Candidate = Candidate;
    type Error = E;

    fn cuts<'c>(&'c self, pass: usize, best: &'c Candidate) -> Option<Cuts<'c, Draft>> {
        let scenes = self.scenes(*self.passes.get(pass)?, best);
        let none = || Cuts::singly(Vec::new(), |(): &()| None);
        Some(scenes.unwrap_or_else(none).map(|scene| Some(Draft(scene))))
    }

    /// The cheapest checks come first.
    fn vet(&self, Draft(scene): Draft, best: &Candidate) -> Result<Option<Candidate>, E> {
        let modules: Vec<_> = scene.shaders.iter().map(decoded).collect();
        let keeps_language = scene.language() == best.case.scene.language();
        if !keeps_language
            || size(&scene, &modules) >= best.size
            || scene.shaders.iter().all(|it| it.is_partner)
        {
            return Ok(None);
        }
        let mut changed = Vec::new();
        for (shader, module) in scene.shaders.iter().zip(&modules) {
            let mut old = best.case.scene.shaders.iter().zip(&best.modules);
            let Some((old, Some(old_module))) = old.find(|it| it.0.name == shader.name) else {
                continue;
            };
            let has_entry = |module, shader| Interface::of_shader(module, shader).is_ok();
            match module {
                _ if shader.binary == old.binary => {}
                Some(module) if has_entry(module, shader) || !has_entry(old_module, old) => {
                    let must_be_valid = self.shaders.iter().any(|it| it.0 == shader.name && it.1);
                    changed.extend(must_be_valid.then(|| shader.binary.clone()));
                }
                _ => return Ok(None),
            }
        }
        let case = Case { standard: self.judge.standard(&scene), scene };
        if !self.demand.is_met(&case, &best.case) {
            return Ok(None);
        }
        for binary in changed.into_iter().filter(|_| self.vetting == Vetting::First) {
            if validity(&binary)? != Validity::Valid {
                return Ok(None);
            }
        }
        Ok(Some(Candidate::new(case, modules)))
    }
}
