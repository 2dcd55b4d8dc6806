//! The devices of the executors: a scene on a real driver, through wgpu or Dawn, or on Vulkan or OpenGL itself.

mod addresses;
mod bindings;
mod compile_only;
mod dawn;
mod device;
mod entries;
mod features;
mod formats;
mod lower;
mod lowerings;
mod opengl;
mod pipeline;
mod resources;
mod run;
mod state;
mod support;
mod transfer;
mod upright;
mod vertices;
mod vulkan;

pub use self::dawn::script::{ON_DAWN, ON_WGPU, ON_WGPU_GL, Probe, webgpu_script};
pub use compile_only::{CompileOnlyDevice, failed_validation};
pub use dawn::DawnDevice;
pub use device::{Adapter, Gpu, adapters};
pub use lowerings::lowerings;
pub use opengl::{OpenGlDevice, printed as printed_for_opengl};
pub use vulkan::validation_layer;

use super::{Fault, Stop};

fn unsupported<T>(what: impl Into<String>) -> Result<T, Stop> {
    Err(Fault::Unsupported.because(what))
}
