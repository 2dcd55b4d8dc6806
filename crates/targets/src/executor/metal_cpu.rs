//! The executor `metal-cpu`: compute MSL as C++, on the processor.

use std::sync::Arc;

use isoshade_scene::{Language, Scene, Stage, Text};
use serde::{Deserialize, Serialize};

use super::{BuiltIn, Device, Executor, Work};
use crate::Driver;

pub const EXECUTOR: BuiltIn = BuiltIn {
    name: "metal-cpu",
    parse: |option| match option {
        Some(WRAPPING) => Some((Arc::new(MetalCpu { wraps: true }), None)),
        other => Some((Arc::new(MetalCpu { wraps: false }), other)),
    },
    listed: &["metal-cpu", "metal-cpu:wrapping"],
};

/// The option with which signed integers wrap, for a writer that leaves their overflow undefined everywhere.
const WRAPPING: &str = "wrapping";

#[derive(Debug, Serialize, Deserialize)]
struct MetalCpu {
    wraps: bool,
}

#[typetag::serde]
impl Executor for MetalCpu {
    fn name(&self) -> String {
        if self.wraps { format!("{}:{WRAPPING}", EXECUTOR.name) } else { EXECUTOR.name.to_owned() }
    }

    fn work(&self) -> Work {
        Work::Running
    }

    fn open(&self, _: &Driver) -> Result<Box<dyn Device>, String> {
        Ok(Box::new(crate::metal::MetalCpu::open(self.wraps)?))
    }

    fn input(&self) -> Option<Language> {
        Some(Language::Msl)
    }

    fn takes_driver(&self) -> bool {
        false
    }

    /// Its header has no texture and no sampler, which even a function that nothing calls would need.
    fn suits(&self, scene: &Scene) -> bool {
        let has_handles =
            |it: &Text| ["texture_", "sampler"].iter().any(|word| it.as_str().contains(word));
        scene
            .shaders
            .iter()
            .all(|it| it.stage == Stage::Compute && !it.source.as_ref().is_some_and(has_handles))
            && scene.resources.iter().all(|it| it.image().is_none())
    }

    fn is_reference(&self) -> bool {
        true
    }

    fn remark(&self) -> Option<&'static str> {
        Some(
            "`metal-cpu` is not Apple's compiler. It runs the MSL as C++ under clang, with isoshade's own header for Metal's library.",
        )
    }
}
