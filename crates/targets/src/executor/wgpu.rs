//! The executor `wgpu`: wgpu's ordinary route, through naga.

use std::collections::BTreeMap;
use std::sync::Arc;

use isoshade_scene::Language;
use serde::{Deserialize, Serialize};
use wgpu::Backends;

use super::{BuiltIn, Device, Executor, Work};
use crate::compiler::naga;
use crate::gpu::Gpu;
use crate::{Driver, Step};

pub const EXECUTOR: BuiltIn = BuiltIn {
    name: "wgpu",
    parse: |option| {
        Some(match option {
            Some("gl") => (Arc::new(Wgpu::Gl), None),
            Some("metal") => (Arc::new(Wgpu::Metal), None),
            Some("dx12") => (Arc::new(Wgpu::Dx12), None),
            driver => (Arc::new(Wgpu::Native), driver),
        })
    },
    listed: &["wgpu", "wgpu:gl", "wgpu:metal", "wgpu:dx12"],
};

/// wgpu, by the API under it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Wgpu {
    /// The system's own; with a driver named, Vulkan.
    Native,
    Gl,
    Metal,
    Dx12,
}

#[typetag::serde]
impl Executor for Wgpu {
    fn name(&self) -> String {
        match self {
            Self::Native => "wgpu",
            Self::Gl => "wgpu:gl",
            Self::Metal => "wgpu:metal",
            Self::Dx12 => "wgpu:dx12",
        }
        .to_owned()
    }

    fn work(&self) -> Work {
        Work::Running
    }

    fn reads(&self, language: Language) -> bool {
        matches!(language, Language::Spv | Language::Wgsl)
    }

    fn open(&self, driver: &Driver) -> Result<Box<dyn Device>, String> {
        let backends = match self {
            Self::Native if *driver == Driver::Any => Backends::PRIMARY,
            Self::Native => Backends::VULKAN,
            Self::Gl => Backends::GL,
            Self::Metal => Backends::METAL,
            Self::Dx12 => Backends::DX12,
        };
        Ok(Box::new(Gpu::through_naga(backends, driver)?))
    }

    fn takes_driver(&self) -> bool {
        *self == Self::Native
    }

    fn environment(&self, _: &Driver) -> BTreeMap<String, String> {
        // Every desktop OpenGL draws to floats, but wgpu believes it only of one that names this.
        let name = "MESA_EXTENSION_OVERRIDE";
        let more = std::env::var(name).unwrap_or("+GL_ARB_color_buffer_float".to_owned());
        BTreeMap::from_iter((*self == Self::Gl).then(|| (name.to_owned(), more)))
    }

    fn script_runner(&self) -> Option<&'static str> {
        Some(if *self == Self::Gl { crate::gpu::ON_WGPU_GL } else { crate::gpu::ON_WGPU })
    }

    fn inner_steps(&self) -> Vec<Step> {
        let writers = [Some(Language::Spv), (*self == Self::Gl).then_some(Language::Glsl)];
        writers.into_iter().flatten().map(naga::writer).map(Step::new).collect()
    }
}
