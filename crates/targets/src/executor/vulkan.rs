//! The executor `vulkan`: wgpu with SPIR-V passthrough, so that the driver sees our words.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{BuiltIn, Device, Executor, Work};
use crate::Driver;
use crate::gpu::{CompileOnlyDevice, Gpu};

pub const EXECUTOR: BuiltIn =
    BuiltIn { name: "vulkan", parse: |option| Some((vulkan(), option)), listed: &["vulkan"] };

/// The executor `vulkan`.
pub fn vulkan() -> Arc<dyn Executor> {
    Arc::new(Vulkan(Work::Running))
}

#[derive(Debug, Serialize, Deserialize)]
struct Vulkan(Work);

#[typetag::serde]
impl Executor for Vulkan {
    fn name(&self) -> String {
        EXECUTOR.name.to_owned()
    }

    fn work(&self) -> Work {
        self.0
    }

    fn open(&self, driver: &Driver) -> Result<Box<dyn Device>, String> {
        Ok(match self.0 {
            Work::Compiling => Box::new(CompileOnlyDevice::open(driver, None)?),
            _ => Box::new(Gpu::passthrough(driver)?),
        })
    }

    fn compile_only(&self) -> Option<Arc<dyn Executor>> {
        Some(Arc::new(Self(Work::Compiling)))
    }

    fn gives_addresses(&self) -> bool {
        true
    }

    fn command(&self, script: &Path, vulkan_minor: u32) -> Option<Command> {
        let mut amber = Command::new("amber");
        amber.args(["-d", "-v", &format!("1.{}", vulkan_minor.max(1))]).arg(script);
        Some(amber)
    }
}
