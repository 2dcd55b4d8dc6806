//! The executor `dawn`: Tint and Dawn, in Node.js.

use std::collections::BTreeMap;
use std::sync::Arc;

use isoshade_scene::{Language, Scene};
use isoshade_spirv::{Decoration, Instruction, Op};
use isoshade_tools::Tools;
use serde::{Deserialize, Serialize};

use super::{BuiltIn, Device, Executor, Work};
use crate::compiler::dawn::STEP;
use crate::driver::are_drivers_chosen;
use crate::gpu::DawnDevice;
use crate::{Driver, Step};

pub const EXECUTOR: BuiltIn = BuiltIn {
    name: "dawn",
    parse: |option| {
        Some(if option == Some("gl") {
            (Arc::new(Dawn::OpenGl), None)
        } else {
            (Arc::new(Dawn::Native), option)
        })
    },
    listed: &["dawn", "dawn:gl"],
};

/// Dawn, by the API under it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Dawn {
    /// The system's own; with a driver named, Vulkan.
    Native,
    OpenGl,
}

#[typetag::serde]
impl Executor for Dawn {
    fn name(&self) -> String {
        EXECUTOR.listed[usize::from(*self == Self::OpenGl)].to_owned()
    }

    fn work(&self) -> Work {
        Work::Running
    }

    fn open(&self, driver: &Driver) -> Result<Box<dyn Device>, String> {
        Ok(Box::new(if *self == Self::OpenGl {
            DawnDevice::on_opengl()?
        } else {
            DawnDevice::open(driver)?
        }))
    }

    /// OpenGL ES takes a flat input from the last vertex, and a scene from the first.
    fn suits(&self, scene: &Scene) -> bool {
        let is_flat = |it: &Instruction| it.word_at(1) == Some(Decoration::Flat as u32);
        *self == Self::Native || !scene.modules().any(|it| it.all(Op::Decorate).any(is_flat))
    }

    fn takes_driver(&self) -> bool {
        *self == Self::Native
    }

    fn input(&self) -> Option<Language> {
        Some(Language::Wgsl)
    }

    fn script_runner(&self) -> Option<&'static str> {
        (*self == Self::Native).then_some(crate::gpu::ON_DAWN)
    }

    fn inner_steps(&self) -> Vec<Step> {
        vec![Step::new((STEP.plain)())]
    }

    fn environment(&self, driver: &Driver) -> BTreeMap<String, String> {
        match self {
            // There may be no display.
            Self::OpenGl => [("EGL_PLATFORM".to_owned(), "surfaceless".to_owned())].into(),
            Self::Native if *driver == Driver::Any => usual_driver(),
            Self::Native => BTreeMap::new(),
        }
    }
}

/// The variable that gives Dawn the kit's driver, unless the user has chosen one. The lavapipe of many
/// systems is too old for it.
pub fn usual_driver() -> BTreeMap<String, String> {
    let usual = Tools::installed()
        .kit()
        .filter(|_| !are_drivers_chosen())
        .and_then(|it| it.drivers().last());
    BTreeMap::from_iter(
        usual.map(|(_, path)| ("VK_DRIVER_FILES".to_owned(), path.display().to_string())),
    )
}
