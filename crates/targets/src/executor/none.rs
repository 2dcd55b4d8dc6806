//! The executor `none`: nothing runs, and the steps are checked for crashes and invalid output.

use std::sync::Arc;

use isoshade_scene::Language;
use serde::{Deserialize, Serialize};

use super::{BuiltIn, Executor, Work};

pub const EXECUTOR: BuiltIn =
    BuiltIn { name: "none", parse: |option| Some((none(), option)), listed: &["none"] };

/// The executor `none`.
pub fn none() -> Arc<dyn Executor> {
    Arc::new(Nothing)
}

#[derive(Debug, Serialize, Deserialize)]
struct Nothing;

#[typetag::serde]
impl Executor for Nothing {
    fn name(&self) -> String {
        EXECUTOR.name.to_owned()
    }

    fn work(&self) -> Work {
        Work::Nothing
    }

    fn reads(&self, language: Language) -> bool {
        matches!(language, Language::Spv | Language::Wgsl)
    }

    fn input(&self) -> Option<Language> {
        None
    }
}
