//! The executor `dawn`: Tint and Dawn, in Node.js.

use std::collections::BTreeMap;
use std::sync::Arc;

use isoshade_scene::Language;
use isoshade_tools::Tools;
use serde::{Deserialize, Serialize};

use super::{BuiltIn, Device, Executor, Work};
use crate::Driver;
use crate::driver::are_drivers_chosen;
use crate::gpu::DawnDevice;

pub const EXECUTOR: BuiltIn =
    BuiltIn { name: "dawn", parse: |option| Some((Arc::new(Dawn), option)), listed: &["dawn"] };

#[derive(Debug, Serialize, Deserialize)]
struct Dawn;

#[typetag::serde]
impl Executor for Dawn {
    fn name(&self) -> String {
        EXECUTOR.name.to_owned()
    }

    fn work(&self) -> Work {
        Work::Running
    }

    fn open(&self, driver: &Driver) -> Result<Box<dyn Device>, String> {
        Ok(Box::new(DawnDevice::open(driver)?))
    }

    fn input(&self) -> Option<Language> {
        Some(Language::Wgsl)
    }

    fn environment(&self, driver: &Driver) -> BTreeMap<String, String> {
        // The lavapipe of many systems is too old for Dawn.
        let is_free = *driver == Driver::Any && !are_drivers_chosen();
        let usual = Tools::installed().kit().filter(|_| is_free).and_then(|it| it.drivers().last());
        let each =
            usual.map(|(_, path)| ("VK_DRIVER_FILES".to_owned(), path.display().to_string()));
        BTreeMap::from_iter(each)
    }
}
