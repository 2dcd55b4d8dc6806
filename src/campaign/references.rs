//! The references of a campaign, each judged and analysed when it is first drawn.

use std::sync::{Arc, OnceLock};

use super::Plan;
use crate::choice::Choices;
use crate::generate::{self, Settings, Variant};
use crate::interp::{Options, judge};
use crate::oracle::Case;
use crate::scene::load::Loaded;
use crate::scene::{Outputs, ShaderId};
use crate::transform::Reference;

/// A scene that is ready to have variants made of it.
#[derive(Debug)]
pub struct Prepared {
    /// Where it came from.
    pub name: String,
    /// The scene, judged.
    pub case: Case,
    /// Each shader that can be transformed; or why none can.
    shaders: Result<Vec<(ShaderId, Reference)>, String>,
}

impl Prepared {
    /// Prepares an input, or says what it needs that a scene cannot hold.
    pub fn new(loaded: &Loaded) -> Result<Self, String> {
        let case = Case::of(&loaded.input)?;
        let (mut shaders, mut refusal) = (Vec::new(), "it has no shader to transform".to_owned());
        for id in case.scene.subjects() {
            let module = case.scene[id].binary.decode().map_err(|error| error.to_string())?;
            match Reference::new(&module) {
                Ok(mut reference) => {
                    let options = Options { profile: Some(id), ..Options::default() };
                    if case.standard.is_ok()
                        && let Ok(judgement) = judge(&case.scene, &options)
                        && let Some(profile) = judgement.profile()
                    {
                        reference.observe(profile);
                    }
                    shaders.push((id, reference));
                }
                Err(why) => refusal = why.to_string(),
            }
        }
        let shaders = if shaders.is_empty() { Err(refusal) } else { Ok(shaders) };
        Ok(Self { name: loaded.name.clone(), case, shaders })
    }

    /// Why no variant can be made, if none can.
    pub fn untransformable(&self) -> Option<&str> {
        self.shaders.as_ref().err().map(String::as_str)
    }

    /// The analysed form of a shader that can be transformed.
    pub fn reference(&self, shader: ShaderId) -> Option<&Reference> {
        self.shaders.iter().flatten().find(|(id, _)| *id == shader).map(|(_, reference)| reference)
    }

    /// A variant of one of the shaders, unless none can be transformed.
    pub fn variant(
        &self,
        settings: &Settings,
        choices: &mut Choices,
    ) -> Option<(ShaderId, Variant)> {
        let (shader, reference) = choices.pick(self.shaders.as_ref().ok()?)?;
        Some((*shader, generate::variant(reference, settings, choices)))
    }
}

/// How a reference fared on one target.
#[derive(Debug)]
pub enum Baseline {
    /// Its variants can be tested there. If the judge cannot run it, these were its outputs.
    Live(Option<Outputs>),
    /// It failed, or the target does not take it, so its variants would teach nothing.
    Retired,
}

/// A reference, and how it fared on each target.
#[derive(Debug)]
pub struct Entry {
    pub prepared: Prepared,
    pub is_synthesised: bool,
    pub baselines: Vec<OnceLock<Baseline>>,
}

impl Entry {
    pub fn new(prepared: Prepared, is_synthesised: bool, targets: usize) -> Arc<Self> {
        let baselines = (0..targets).map(|_| OnceLock::new()).collect();
        Arc::new(Self { prepared, is_synthesised, baselines })
    }
}

/// The references that a campaign was given.
pub struct Pool<'p> {
    plan: &'p Plan,
    entries: Vec<OnceLock<Option<Arc<Entry>>>>,
}

impl<'p> Pool<'p> {
    pub fn new(plan: &'p Plan) -> Self {
        Self { plan, entries: plan.references.iter().map(|_| OnceLock::new()).collect() }
    }

    /// The reference at `index`, unless it has no scene. The first caller is told what is amiss.
    pub fn get(&self, index: usize, warn: impl FnOnce(String)) -> Option<Arc<Entry>> {
        let loaded = &self.plan.references[index];
        let prepare = || match Prepared::new(loaded) {
            Ok(prepared) => {
                if let Some(why) = prepared.untransformable() {
                    warn(format!("{} is only run: {why}", loaded.name));
                } else if let Err(why) = &prepared.case.standard {
                    warn(format!("{} is not judged: {why}", loaded.name));
                }
                Some(Entry::new(prepared, false, self.plan.targets.len()))
            }
            Err(what) => {
                warn(format!("skipped {}: unsupported: {what}", loaded.name));
                None
            }
        };
        self.entries[index].get_or_init(prepare).clone()
    }
}
