//! A shader that is ready to be transformed.

use std::sync::Arc;

use super::kit::Observed;
use super::{Draft, Transformation};
use isoshade_judge::Profile;
use isoshade_spirv::Module;
use isoshade_spirv::edit::{Editor, Lane, Literal, Uneditable};

/// A module with its analyses and facts, prepared once for any number of variants.
#[derive(Clone, Debug)]
pub struct Reference {
    draft: Draft,
}

/// Why a module can be run but not transformed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the shader cannot be transformed: {0}")]
pub struct Untransformable(#[from] Uneditable);

/// What a list of transformations makes of a reference.
#[derive(Clone, Debug)]
pub struct Replayed {
    /// The variant.
    pub module: Module,
    /// The indices of the transformations whose preconditions held.
    pub applied: Vec<usize>,
}

impl Reference {
    /// Analyses `module`.
    pub fn new(module: &Module) -> Result<Self, Untransformable> {
        Ok(Self { draft: Draft::new(Editor::new(module)?) })
    }

    /// Offers the facts in the module's `profile` to proposals. Recipes made afterwards hold only
    /// for the scene that was profiled; replaying them needs no profile.
    pub fn observe(&mut self, profile: &Profile) {
        let draft = &self.draft;
        let mut observed = Observed::default();
        for node in (0..draft.node_count()).filter_map(|index| draft.node(index)) {
            let Some(id) = draft.original_id(node) else { continue };
            observed.dead.extend(profile.dead_blocks.contains(&id).then_some(node));
            if let (Some(bits), Some(shape)) = (profile.constants.get(&id), draft.shape_of(node))
                && bits.len() == usize::from(shape.lanes)
                && !draft.is_decorated(node)
                && (shape.lane != Lane::Float
                    || bits.iter().all(|&it| f32::from_bits(it as u32).is_normal()))
            {
                observed
                    .values
                    .insert(node, Literal::from_fn(shape, |at| bits[usize::from(at)] as u32));
                observed.nodes.push(node);
            }
        }
        self.draft.facts.observed = Arc::new(observed);
    }

    /// A variant to which nothing has been done yet.
    pub fn draft(&self) -> Draft {
        self.draft.clone()
    }

    /// One whose transformations are numbered from `serial`, so that they can follow another's.
    pub fn draft_from(&self, serial: u32) -> Draft {
        let mut draft = self.draft();
        draft.first_serial = serial;
        draft
    }

    /// Applies `transformations` in order, skipping those that no longer apply.
    pub fn replay(&self, transformations: &[Transformation]) -> Replayed {
        let mut draft = self.draft();
        let applied = (0..transformations.len()).filter(|&at| draft.apply(&transformations[at]));
        Replayed { applied: applied.collect(), module: draft.to_module() }
    }
}
