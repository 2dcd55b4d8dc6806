//! The executors `vulkan` and `wgpu`: a scene on a real driver, through wgpu.

mod bindings;
mod device;
mod formats;
mod lower;
mod pipeline;
mod resources;
mod support;
mod vulkan;

pub use device::{Adapter, Gpu, adapters};
pub use vulkan::validation_layer;

use self::pipeline::Compiled;
use self::resources::Resources;
use super::{Fault, Stop};
use crate::scene::{Command, Outputs, Scene};

impl Gpu {
    /// Runs `scene` in this process, which a driver's fault may end or block for ever.
    pub fn run(&self, scene: &Scene) -> Result<Outputs, Stop> {
        let resources = Resources::new(self, scene)?;
        let mut encoder = self.device.create_command_encoder(&Default::default());
        for command in &scene.commands {
            match *command {
                Command::Clear { pipeline, colour: [r, g, b, a], .. } => {
                    let clear = wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a });
                    resources.begin_pass(&mut encoder, &scene[pipeline], clear);
                }
                Command::Draw { pipeline, vertices } => {
                    let compiled = Compiled::new(self, &resources, &scene[pipeline])?;
                    compiled.draw(&mut encoder, vertices)?;
                }
                Command::Copy { .. } => return unsupported("COPY"),
                Command::Dispatch { pipeline, groups } => {
                    let compiled = Compiled::new(self, &resources, &scene[pipeline])?;
                    compiled.dispatch(&mut encoder, groups)?;
                }
            }
        }
        resources.read_back(encoder)
    }
}

fn unsupported<T>(what: impl Into<String>) -> Result<T, Stop> {
    Err(Fault::Unsupported.because(what))
}
