//! The device that a worker holds.

use serde::{Deserialize, Serialize};

use crate::scene::{Outputs, Scene};
use crate::target::gpu::{self, Adapter, Gpu};
use crate::target::step::naga;
use crate::target::{Executor, Stop};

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
}

impl Device {
    pub fn open(executor: &Executor) -> Result<(Self, Opened), String> {
        let gpu = Gpu::open(executor)?;
        let (adapter, route) = (gpu.adapter.clone(), format!("through wgpu {}", naga::VERSION));
        let validation_layer = executor.driver().and_then(|_| gpu::validation_layer());
        Ok((Self::Wgpu(gpu), Opened { adapter, route, validation_layer }))
    }

    /// The outputs, unless it only compiles.
    pub fn run(&mut self, scene: &Scene) -> Result<Option<Outputs>, Stop> {
        match self {
            Self::Wgpu(gpu) => gpu.run(scene).map(Some),
        }
    }
}
