//! The device that a worker holds.

use serde::{Deserialize, Serialize};

use crate::gpu::{self, Adapter, Dawn, Gpu, Radv};
use crate::step::naga;
use crate::{Executor, Stop};
use isoshade_scene::{Outputs, Scene};

/// What a device has turned out to be.
#[derive(Debug, Serialize, Deserialize)]
pub struct Opened {
    pub adapter: Adapter,
    /// What stands between isoshade and the driver, with its version.
    pub route: String,
    /// The version of the Khronos validation layer, if it is there and the API is Vulkan.
    pub validation_layer: Option<String>,
}

/// An open executor.
pub enum Device {
    Wgpu(Gpu),
    Dawn(Dawn),
    Radv(Box<Radv>),
}

impl Device {
    pub fn open(executor: &Executor) -> Result<(Self, Opened), String> {
        let (adapter, route, device) = match executor {
            Executor::Dawn(_) => {
                let (dawn, adapter, version) = Dawn::open(executor)?;
                (adapter, version, Self::Dawn(dawn))
            }
            Executor::Radv { .. } => {
                let radv = Radv::open(executor.has_robust_access())?;
                (radv.adapter.clone(), "compiles only".to_owned(), Self::Radv(Box::new(radv)))
            }
            _ => {
                let gpu = Gpu::open(executor)?;
                (gpu.adapter.clone(), format!("through wgpu {}", naga::VERSION), Self::Wgpu(gpu))
            }
        };
        let validation_layer = executor.driver().and_then(|_| gpu::validation_layer());
        Ok((device, Opened { adapter, route, validation_layer }))
    }

    /// The outputs, unless it only compiles.
    pub fn run(&mut self, scene: &Scene) -> Result<Option<Outputs>, Stop> {
        match self {
            Self::Wgpu(gpu) => gpu.run(scene).map(Some),
            Self::Dawn(dawn) => dawn.run(scene).map(Some),
            Self::Radv(radv) => radv.compile(scene).map(|()| None),
        }
    }
}
