//! The C interface of SPIRV-Tools.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{ptr, slice};

use super::{Handle, Loaded};
use crate::Validity;

type Consumer = extern "C" fn(c_int, *const c_char, *const c_void, *const c_char);

const SUCCESS: c_int = 0;

/// `spv_diagnostic_t`.
#[repr(C)]
struct Diagnostic {
    line: usize,
    column: usize,
    instruction: usize,
    message: *const c_char,
    is_about_text: bool,
}

/// `spv_binary_t`.
#[repr(C)]
struct Words {
    start: *const u32,
    count: usize,
}

impl Loaded {
    /// Whether this is the SPIRV-Tools of `version`.
    pub(super) fn is_spirv_tools(&self, version: &str) -> Option<()> {
        // SAFETY: the type is that of `libspirv.h`, and the string is static.
        unsafe {
            let own: unsafe extern "C" fn() -> *const c_char =
                self.function("spvSoftwareVersionDetailsString")?;
            (CStr::from_ptr(own()).to_string_lossy().trim() == version).then_some(())
        }
    }

    /// What `spirv-val` would say, less its warnings and all its errors but the last.
    pub fn validate(&self, module: &[u32], vulkan_minor: u32) -> Option<Validity> {
        // SAFETY: the types are those of `libspirv.h`, and each pointer is live while it is used.
        unsafe {
            let create: unsafe extern "C" fn(c_int) -> Handle =
                self.function("spvContextCreate")?;
            let defaults: unsafe extern "C" fn() -> Handle =
                self.function("spvValidatorOptionsCreate")?;
            let name_ids: unsafe extern "C" fn(Handle, bool) =
                self.function("spvValidatorOptionsSetFriendlyNames")?;
            let validate: unsafe extern "C" fn(Handle, Handle, *const Words, *mut Handle) -> c_int =
                self.function("spvValidateWithOptions")?;
            let context = self.own(create(self.environment(vulkan_minor)?), "spvContextDestroy")?;
            let options = self.own(defaults(), "spvValidatorOptionsDestroy")?;
            let words = Words { start: module.as_ptr(), count: module.len() };
            let complaint = |has_names| {
                name_ids(options.0, has_names);
                let mut said = ptr::null_mut();
                let result = validate(context.0, options.0, &words, &mut said);
                Some(self.own(said, "spvDiagnosticDestroy")).filter(|_| result != SUCCESS)
            };
            // Naming the ids takes a quarter of the time, and only a message needs them.
            let Some(said) = complaint(false).and_then(|_| complaint(true)) else {
                return Some(Validity::Valid);
            };
            let Diagnostic { instruction, message, .. } = &*said.as_ref()?.0.cast();
            let message = CStr::from_ptr(*message).to_string_lossy();
            Some(Validity::Invalid(format!("instruction {instruction}: {}", message.trim_end())))
        }
    }

    /// What `spirv-opt` would write with `flags`, if it would succeed.
    pub fn optimise(
        &self,
        module: &[u32],
        vulkan_minor: u32,
        flags: &[String],
    ) -> Option<Vec<u32>> {
        type Run = unsafe extern "C" fn(Handle, *const u32, usize, *mut Handle, Handle) -> c_int;
        extern "C" fn ignore(_: c_int, _: *const c_char, _: *const c_void, _: *const c_char) {}

        // SAFETY: the types are those of `libspirv.h`, and each pointer is live while it is used.
        unsafe {
            let create: unsafe extern "C" fn(c_int) -> Handle =
                self.function("spvOptimizerCreate")?;
            let listen: unsafe extern "C" fn(Handle, Consumer) =
                self.function("spvOptimizerSetMessageConsumer")?;
            let add_pass: unsafe extern "C" fn(Handle, *const c_char) -> bool =
                self.function("spvOptimizerRegisterPassFromFlag")?;
            let defaults: unsafe extern "C" fn() -> Handle =
                self.function("spvOptimizerOptionsCreate")?;
            let run: Run = self.function("spvOptimizerRun")?;

            let optimiser =
                self.own(create(self.environment(vulkan_minor)?), "spvOptimizerDestroy")?;
            listen(optimiser.0, ignore);
            for flag in flags {
                let flag = CString::new(flag.as_str()).ok()?;
                add_pass(optimiser.0, flag.as_ptr()).then_some(())?;
            }
            let options = self.own(defaults(), "spvOptimizerOptionsDestroy")?;
            let mut made = ptr::null_mut();
            let result = run(optimiser.0, module.as_ptr(), module.len(), &mut made, options.0);
            let made = self.own(made, "spvBinaryDestroy").filter(|_| result == SUCCESS)?;
            let Words { start, count } = &*made.0.cast();
            Some(slice::from_raw_parts(*start, *count).to_vec())
        }
    }

    /// The `spv_target_env` of Vulkan `1.minor`.
    fn environment(&self, minor: u32) -> Option<c_int> {
        let (name, mut found) = (CString::new(format!("vulkan1.{minor}")).ok()?, 0);
        // SAFETY: the type is that of `libspirv.h`, and both pointers outlive the call.
        unsafe {
            let parse: unsafe extern "C" fn(*const c_char, *mut c_int) -> bool =
                self.function("spvParseTargetEnv")?;
            parse(name.as_ptr(), &mut found).then_some(found)
        }
    }
}
