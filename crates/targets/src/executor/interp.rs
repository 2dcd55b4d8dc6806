//! The executor `interp`: the judge.

use std::sync::Arc;

use isoshade_scene::Language;
use serde::{Deserialize, Serialize};

use super::{BuiltIn, Executor, Work};

pub const EXECUTOR: BuiltIn =
    BuiltIn { name: "interp", parse: |option| Some((interp(), option)), listed: &["interp"] };

/// The executor `interp`.
pub fn interp() -> Arc<dyn Executor> {
    Arc::new(Interp)
}

#[derive(Debug, Serialize, Deserialize)]
struct Interp;

#[typetag::serde]
impl Executor for Interp {
    fn name(&self) -> String {
        EXECUTOR.name.to_owned()
    }

    fn work(&self) -> Work {
        Work::Judging
    }

    fn reads(&self, language: Language) -> bool {
        matches!(language, Language::Spv | Language::Wgsl)
    }
}
