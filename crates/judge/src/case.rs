//! A scene together with the standard that its outputs are held to.

use crate::machine::Fuel;
use crate::{Allowed, Judgement, Options, Refusal, Relation};
use isoshade_scene::load::Input;
use isoshade_scene::{ResourceId, Scene, Shader, ShaderId, Subgroups};

/// The number of input sets that are tried on a bare shader.
pub const INPUT_SETS: u32 = 8;

/// A variant may be found endless only if the usual fuel is enough for this many times its reference.
const ENDLESS_MARGIN: u64 = 64;

/// Transformations add loops, so such a variant is first run again on this many times the fuel.
const ENDLESS_RETRY: u64 = 16;

/// What the judge makes of a scene.
pub type Standard = Result<Judgement, Refusal>;

/// How a variant fails to be equivalent to its reference, which is a mistake of isoshade's.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotEquivalent(pub String);

/// Where the inputs of a bare shader come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inputs {
    /// From reflection alone, as suits a shader that was written for that.
    Reflected,
    /// From a search, if reflection's fall short.
    Searched,
}

/// A judged scene.
#[derive(Clone, Debug)]
pub struct Case {
    /// The scene.
    pub scene: Scene,
    /// What it may output, or why that is not known.
    pub standard: Standard,
}

impl Case {
    /// Judges `scene`.
    pub fn new(scene: Scene) -> Self {
        Self { standard: crate::judge(&scene, &Options::default()), scene }
    }

    /// The case of an input, or what the input needs that a scene cannot hold.
    ///
    /// A bare shader gets the first input set on which it ends without undefined behaviour.
    pub fn of(input: &Input) -> Result<Self, String> {
        let shader = match input {
            Input::Script(scene) => return Ok(Self::new(scene.clone())),
            Input::Bare(shader) => shader,
        };
        let first = Self::new(isoshade_scene::reflect(shader, 0)?);
        let later_sets = match first.standard {
            Ok(_) | Err(Refusal::Unsupported(_) | Refusal::Misfit(_)) => return Ok(first),
            Err(Refusal::OverLimit(_) | Refusal::Stopped) => return Ok(first),
            Err(Refusal::Undefined(_)) => (1..INPUT_SETS).step_by(1),
            // Each attempt may burn all its fuel, so only ever smaller values are tried.
            Err(Refusal::OutOfFuel) => (4..INPUT_SETS).step_by(3),
        };
        let mut later =
            later_sets.filter_map(|set| isoshade_scene::reflect(shader, set).ok()).map(Self::new);
        let is_last = |case: &Self| {
            matches!(case.standard, Ok(_) | Err(Refusal::OverLimit(_) | Refusal::Stopped))
        };
        Ok(later.find(is_last).unwrap_or(first))
    }

    /// [`Self::of`], with these `inputs` for a bare shader.
    pub fn with(input: &Input, inputs: Inputs) -> Result<Self, String> {
        match (input, inputs) {
            (Input::Bare(shader), Inputs::Searched) if shader.error().is_none() => {
                Self::of(&Input::Bare(shader.with_shared_constants())).map(crate::search::improved)
            }
            _ => Self::of(input),
        }
    }

    /// The case of a variant of this reference, once the judge has found no difference.
    pub fn variant(&self, id: ShaderId, shader: Shader) -> Result<Self, NotEquivalent> {
        if shader.error().is_some() {
            // Such a shader is only compiled, so none of the reference's scene is needed.
            return Self::of(&Input::Bare(shader)).map_err(NotEquivalent);
        }
        let scene = self.scene.with_shader(id, shader);
        let reference = match &self.standard {
            Ok(judgement) => judgement,
            Err(refusal) => return Ok(Self { scene, standard: Err(refusal.clone()) }),
        };
        let attempt = |options: Options| {
            let mut fuel = Fuel::new(&options);
            (crate::judge_on(&mut fuel, &scene, &options), fuel.has_run_out_in_a_batch())
        };
        let usual = Options::default();
        let (standard, seems_endless) = attempt(usual);
        check_equivalence(reference, &standard)?;
        if seems_endless && reference.leaves_room_for(ENDLESS_MARGIN) {
            let (patient, is_endless) =
                attempt(Options { fuel: usual.fuel * ENDLESS_RETRY, ..usual });
            if is_endless {
                return Err(NotEquivalent(
                    "the variant never ends, though its reference does".into(),
                ));
            }
            check_equivalence(reference, &patient)?;
        }
        Ok(Self { scene, standard })
    }

    /// This case on a device that forms `subgroups`.
    pub fn with_subgroups(&self, subgroups: Subgroups) -> Self {
        Self::new(Scene { subgroups: Some(subgroups), ..self.scene.clone() })
    }

    /// Whether the outputs of source text may rest on the zeros in its workgroup memory.
    pub fn relies_on_zeroes(&self) -> bool {
        let mut scene = self.scene.clone();
        for shader in scene.shaders.iter_mut().filter(|it| it.source.is_some()) {
            let Ok(mut module) = shader.binary.decode() else { return true };
            isoshade_scene::wgsl::leave_workgroup_memory_unset(&mut module);
            shader.binary = module.encode();
        }
        let is_the_same = |own: &Judgement| {
            let other = crate::judge(&scene, &Options::default());
            other.is_ok_and(|it| {
                !matches!(crate::compare(own, &it), Relation::Broken(_) | Relation::Wider)
            })
        };
        scene != self.scene && !self.standard.as_ref().is_ok_and(is_the_same)
    }

    /// Whether the judge has found undefined behaviour.
    pub fn is_undefined(&self) -> bool {
        matches!(self.standard, Err(Refusal::Undefined(_)))
    }

    /// Whether the judge allows only one content for an output.
    pub fn is_exact(&self, output: ResourceId) -> bool {
        let is_exact = |(_, _, allowed)| matches!(allowed, Allowed::Exact(_));
        self.standard.as_ref().is_ok_and(|judgement| judgement.components(output).all(is_exact))
    }

    /// Whether the judge cannot run the scene, but one run's outputs can be held against another's.
    /// With atomics they depend on timing, and with addresses on where buffers lie.
    pub fn needs_baseline(&self) -> bool {
        let has_atomics = |id: ShaderId| {
            self.scene[id].interface().map_or(true, |it| !it.atomic_variables().is_empty())
        };
        matches!(
            self.standard,
            Err(Refusal::Unsupported(_) | Refusal::OutOfFuel | Refusal::OverLimit(_))
        ) && self.scene.addresses.is_empty()
            && self.scene.unrun().next().is_none()
            && !self.scene.subjects().into_iter().any(has_atomics)
    }
}

fn check_equivalence(reference: &Judgement, variant: &Standard) -> Result<(), NotEquivalent> {
    match variant.as_ref().map(|judgement| crate::compare(reference, judgement)) {
        Ok(Relation::Broken(how)) => {
            Err(NotEquivalent(format!("the variant differs from its reference: {how}")))
        }
        Err(Refusal::Undefined(how)) => {
            Err(NotEquivalent(format!("the variant has undefined behaviour: {how}")))
        }
        _ => Ok(()),
    }
}
