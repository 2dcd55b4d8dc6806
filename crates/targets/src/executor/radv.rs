//! The executor `radv`: Mesa's compiler for a family of AMD's GPUs, with no GPU to run on.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{BuiltIn, Device, Executor, Work};
use crate::Driver;
use crate::catalogue::{is_plain_name, split};
use crate::gpu::RadvDevice;

pub const EXECUTOR: BuiltIn = BuiltIn {
    name: "radv",
    parse: |option| {
        let (family, driver) = split(option.unwrap_or("navi21"));
        is_plain_name(family).then(|| (Arc::new(Radv { family: family.to_owned() }) as _, driver))
    },
    listed: &["radv:navi21"],
};

#[derive(Debug, Serialize, Deserialize)]
struct Radv {
    /// As `RADV_FORCE_FAMILY` has it.
    family: String,
}

#[typetag::serde]
impl Executor for Radv {
    fn name(&self) -> String {
        format!("radv:{}", self.family)
    }

    fn work(&self) -> Work {
        Work::Compiling
    }

    fn open(&self, driver: &Driver) -> Result<Box<dyn Device>, String> {
        Ok(Box::new(RadvDevice::open(driver.has_robust_access())?))
    }

    fn environment(&self, _: &Driver) -> BTreeMap<String, String> {
        let checks = std::env::var("ACO_DEBUG").unwrap_or("validateir,validatera".to_owned());
        let all = [("RADV_FORCE_FAMILY", self.family.clone()), ("ACO_DEBUG", checks)];
        all.map(|(name, value)| (name.to_owned(), value)).into()
    }

    fn command(&self, script: &Path, vulkan_minor: u32) -> Option<Command> {
        super::vulkan().command(script, vulkan_minor)
    }
}
