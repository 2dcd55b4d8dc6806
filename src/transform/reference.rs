//! A shader that is ready to be transformed.

use super::{Draft, Transformation};
use crate::spirv::Module;
use crate::spirv::edit::{Editor, Uneditable};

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

    /// A variant to which nothing has been done yet.
    pub fn draft(&self) -> Draft {
        self.draft.clone()
    }

    /// Applies `transformations` in order, skipping those that no longer apply.
    pub fn replay(&self, transformations: &[Transformation]) -> Replayed {
        let mut draft = self.draft();
        let applied = (0..transformations.len()).filter(|&at| draft.apply(&transformations[at]));
        Replayed { applied: applied.collect(), module: draft.to_module() }
    }
}
