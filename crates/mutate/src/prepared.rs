//! A reference, judged and analysed.

use crate::generate::{self, Settings, Variant};
use crate::mutator::{ModuleMutator, Mutator};
use crate::transform::{Recipe, Reference, Transformation};
use isoshade_choices::Choices;
use isoshade_judge::Case;
use isoshade_judge::{Inputs, Options, judge};
use isoshade_scene::ShaderId;
use isoshade_scene::load::Loaded;

/// A scene that is ready to have variants made of it.
#[derive(Debug)]
pub struct Prepared {
    /// Where it came from.
    pub name: String,
    /// The scene, judged.
    pub case: Case,
    /// Each shader that can be transformed; or why none can.
    shaders: Result<Mutators, String>,
}

type Mutators = Vec<(ShaderId, Box<dyn Mutator>)>;

impl Prepared {
    /// Prepares an input, or says what it needs that a scene cannot hold.
    pub fn new(loaded: &Loaded) -> Result<Self, String> {
        Self::with(loaded, Inputs::Reflected)
    }

    /// The same, with these `inputs` for a bare shader.
    pub fn with(loaded: &Loaded, inputs: Inputs) -> Result<Self, String> {
        Self::of(&loaded.name, Case::with(&loaded.input, inputs)?)
    }

    /// Prepares a scene that has been judged.
    pub fn of(name: &str, case: Case) -> Result<Self, String> {
        let (mut shaders, mut refusal) = (Vec::new(), "it has no shader to transform".to_owned());
        for id in case.scene.subjects() {
            if case.scene[id].source.is_some() {
                crate::replayer(&case.scene[id])
                    .map_or_else(|why| refusal = why, |it| shaders.push((id, it)));
                continue;
            }
            let module = case.scene[id].binary.module().map_err(|error| error.to_string())?;
            match Reference::new(module) {
                Ok(mut reference) => {
                    let options = Options { profile: Some(id), ..Options::default() };
                    if case.standard.is_ok()
                        && let Ok(judgement) = judge(&case.scene, &options)
                        && let Some(profile) = judgement.profile()
                    {
                        reference.observe(profile);
                    }
                    shaders.push((
                        id,
                        Box::new(ModuleMutator { shader: case.scene[id].clone(), reference }),
                    ));
                }
                Err(why) => refusal = why.to_string(),
            }
        }
        let shaders = if shaders.is_empty() { Err(refusal) } else { Ok(shaders) };
        Ok(Self { name: name.to_owned(), case, shaders })
    }

    /// Why no variant can be made, if none can.
    pub fn untransformable(&self) -> Option<&str> {
        self.shaders.as_ref().err().map(String::as_str)
    }

    /// The analysed module of a shader, if that is what is transformed.
    pub fn reference(&self, shader: ShaderId) -> Option<&Reference> {
        self.mutator(shader)?.reference()
    }

    /// What makes the variants of a shader that can be transformed.
    pub fn mutator(&self, shader: ShaderId) -> Option<&dyn Mutator> {
        self.shaders.iter().flatten().find(|(id, _)| *id == shader).map(|(_, it)| &**it)
    }

    /// The recipe that applies `transformations` to `shader`.
    pub fn recipe(&self, shader: ShaderId, transformations: Vec<Transformation>) -> Recipe {
        Recipe::new(self.case.scene.fingerprint(), shader, transformations)
    }

    /// One of the shaders, unless none can be transformed.
    pub fn draw_shader(&self, choices: &mut Choices) -> Option<(ShaderId, &dyn Mutator)> {
        let (shader, mutator) = choices.pick(self.shaders.as_ref().ok()?)?;
        Some((*shader, &**mutator))
    }

    /// A variant of one of the modules, unless none can be transformed.
    pub fn variant(
        &self,
        settings: &Settings,
        choices: &mut Choices,
    ) -> Option<(ShaderId, Variant)> {
        let (shader, mutator) = self.draw_shader(choices)?;
        Some((shader, generate::variant(mutator.reference()?, settings, choices)))
    }
}
