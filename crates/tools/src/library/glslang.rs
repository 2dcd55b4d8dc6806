//! The C interface of glslang, which keeps its tables of built-in functions from one shader to the next.

use std::ffi::{CString, c_char, c_int};
use std::{ptr, slice};

use super::{Handle, Loaded};

/// The first major version whose `glslang_input_t` is [`Input`], and that tells its version.
const FIRST_VERSION: c_int = 15;

/// `GLSLANG_MSG_SPV_RULES_BIT` and `GLSLANG_MSG_VULKAN_RULES_BIT`.
const MESSAGES: c_int = 1 << 3 | 1 << 4;

/// `glslang_stage_t`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum GlslStage {
    Vertex = 0,
    Fragment = 4,
    Compute = 5,
}

/// `glslang_input_t`.
#[repr(C)]
struct Input {
    language: c_int,
    stage: GlslStage,
    client: c_int,
    client_version: u32,
    target_language: c_int,
    target_version: u32,
    code: *const c_char,
    default_version: c_int,
    default_profile: c_int,
    forces_defaults: c_int,
    is_forward_compatible: c_int,
    messages: c_int,
    limits: Handle,
    /// Three callbacks for `#include`, and their context.
    includer: [Handle; 4],
}

impl Loaded {
    /// Starts glslang, unless it is too old.
    pub(super) fn start_glslang(&self) -> Option<()> {
        // `glslang_version_t` is three numbers and a pointer.
        let mut version = [0u64; 3];
        // SAFETY: the types are those of `glslang_c_interface.h`, and `version` has the room.
        unsafe {
            self.function::<unsafe extern "C" fn(*mut [u64; 3])>("glslang_get_version")?(
                &mut version,
            );
            let start: unsafe extern "C" fn() -> c_int =
                self.function("glslang_initialize_process")?;
            (*version.as_ptr().cast::<c_int>() >= FIRST_VERSION && start() != 0).then_some(())
        }
    }

    /// What `glslangValidator` would write for Vulkan `1.minor` as SPIR-V of `version`, which is the word of
    /// a header, if it would succeed.
    pub fn compile_glsl(
        &self,
        source: &[u8],
        stage: GlslStage,
        minor: u32,
        version: u32,
    ) -> Option<Vec<u32>> {
        type Phase = unsafe extern "C" fn(Handle, *const Input) -> c_int;
        let code = CString::new(source).ok()?;
        // SAFETY: the types are those of `glslang_c_interface.h`, and each pointer is live while it is used.
        // The program is dropped before its shader.
        unsafe {
            let input = Input {
                language: 1,
                stage,
                client: 1,
                client_version: 1 << 22 | minor << 12,
                target_language: 1,
                target_version: version,
                code: code.as_ptr(),
                default_version: 100,
                default_profile: 1,
                forces_defaults: 0,
                is_forward_compatible: 0,
                messages: MESSAGES,
                limits: self
                    .function::<unsafe extern "C" fn() -> Handle>("glslang_default_resource")?(
                ),
                includer: [ptr::null_mut(); 4],
            };
            let create: unsafe extern "C" fn(*const Input) -> Handle =
                self.function("glslang_shader_create")?;
            let shader = self.own(create(&input), "glslang_shader_delete")?;
            for phase in ["glslang_shader_preprocess", "glslang_shader_parse"] {
                (self.function::<Phase>(phase)?(shader.0, &input) != 0).then_some(())?;
            }
            let create: unsafe extern "C" fn() -> Handle =
                self.function("glslang_program_create")?;
            let add: unsafe extern "C" fn(Handle, Handle) =
                self.function("glslang_program_add_shader")?;
            let link: unsafe extern "C" fn(Handle, c_int) -> c_int =
                self.function("glslang_program_link")?;
            let generate: unsafe extern "C" fn(Handle, GlslStage) =
                self.function("glslang_program_SPIRV_generate")?;
            let size: unsafe extern "C" fn(Handle) -> usize =
                self.function("glslang_program_SPIRV_get_size")?;
            let words: unsafe extern "C" fn(Handle) -> *const u32 =
                self.function("glslang_program_SPIRV_get_ptr")?;
            let program = self.own(create(), "glslang_program_delete")?;
            add(program.0, shader.0);
            (link(program.0, MESSAGES) != 0).then_some(())?;
            generate(program.0, stage);
            (size(program.0) > 0)
                .then(|| slice::from_raw_parts(words(program.0), size(program.0)).to_vec())
        }
    }
}
