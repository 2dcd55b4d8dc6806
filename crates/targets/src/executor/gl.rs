//! The executor `gl`: an OpenGL driver, which gets GLSL as isoshade prints it.

use std::sync::Arc;

use isoshade_scene::{Api, Language};
use serde::{Deserialize, Serialize};

use super::{BuiltIn, Device, Executor, Work};
use crate::Driver;
use crate::catalogue::is_plain_name;
use crate::gpu::OpenGlDevice;

pub const EXECUTOR: BuiltIn = BuiltIn {
    name: "gl",
    parse: |option| {
        option
            .is_none_or(is_plain_name)
            .then(|| (Arc::new(Gl { renderer: option.map(str::to_owned) }) as _, None))
    },
    listed: &["gl"],
};

#[derive(Debug, Serialize, Deserialize)]
struct Gl {
    /// What the renderer must have in its name. Without it, a software one comes first.
    renderer: Option<String>,
}

#[typetag::serde]
impl Executor for Gl {
    fn name(&self) -> String {
        self.renderer.as_ref().map_or(EXECUTOR.name.to_owned(), |it| format!("gl:{it}"))
    }

    fn work(&self) -> Work {
        Work::Running
    }

    fn open(&self, _: &Driver) -> Result<Box<dyn Device>, String> {
        Ok(Box::new(OpenGlDevice::open(self.renderer.as_deref())?))
    }

    /// A module goes through the bridge to WGSL, which is then printed.
    fn input(&self) -> Option<Language> {
        Some(Language::Wgsl)
    }

    fn reads(&self, language: Language) -> bool {
        language == Language::Glsl
    }

    fn api(&self) -> Api {
        Api::OpenGl
    }

    fn takes_driver(&self) -> bool {
        false
    }
}
