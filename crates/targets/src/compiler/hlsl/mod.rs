//! The readers of HLSL: the steps `slang` and `dxc`, and the way back from what a compiler has written.

mod dxc;
mod module;
mod slang;
mod text;

use std::sync::Arc;

use isoshade_scene::Text;
use isoshade_tools::Program;
use serde::{Deserialize, Serialize};

pub(super) use self::dxc::STEP as DXC;
pub(super) use self::slang::STEP as SLANG;
use super::{Code, Compiler, Job};
use crate::{Fault, Stop};

/// What the reader of a report must know of the way back.
const WAY_BACK: &str = "To read the HLSL back, isoshade gives each input, output and storage image the place \
    and the format that the script has for it, declares samplers and the number of workgroups as Vulkan \
    has them, and defines `clamp`, `smoothstep` and `frexp` as DXC does for Direct3D.";

/// Why a reader of HLSL is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Purpose {
    /// It is under test, and gets printed text as it is.
    Step,
    /// It says what a writer's text means to Direct3D.
    WayBack,
}

/// The way back from HLSL: DXC where the user has it, and otherwise Slang.
pub fn reader() -> Arc<dyn Compiler> {
    match Program::Dxc.command() {
        Ok(_) => Arc::new(dxc::Dxc(Purpose::WayBack)),
        Err(_) => Arc::new(slang::Slang(Purpose::WayBack)),
    }
}

impl Purpose {
    /// The text that the reader gets for `job`.
    fn text(self, job: &Job) -> Result<Text, Stop> {
        let text = job.text.ok_or_else(|| Fault::Ours.because("there is no HLSL to read"))?;
        match self {
            Self::Step => Ok(text.clone()),
            Self::WayBack => text::for_vulkan(text, job.shader),
        }
    }

    /// The reader's `code`, as it stands for the text in the job's scene.
    fn fitted(self, code: Code, text: &Text) -> Code {
        let Code::Module(binary) = &code else { return code };
        let Ok(mut module) = binary.decode() else { return code };
        module::count_from_zero(&mut module);
        if self == Self::WayBack {
            module::define_as_hlsl_does(&mut module);
            text::result_location(text)
                .into_iter()
                .for_each(|it| module::place_output(&mut module, it));
        }
        Code::Module(module.encode())
    }
}
