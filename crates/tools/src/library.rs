//! The shared libraries that `spirv-val` and `spirv-opt` are fronts for. Starting either program
//! takes many times as long as its work on a small module.
//!
//! A library may crash or hang, so only a worker calls one.
#![expect(unsafe_code, reason = "this is the C interface of SPIRV-Tools")]

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{fs, ptr, slice};

use serde::{Deserialize, Serialize};

use super::{Program, Validity};

/// A library that a program is linked to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Library {
    path: PathBuf,
    /// The program's, which the library must have too.
    version: String,
}

impl Library {
    /// That of `spirv-val`.
    pub fn validator() -> Option<&'static Self> {
        static FOUND: OnceLock<Option<Library>> = OnceLock::new();
        FOUND.get_or_init(|| Self::of(Program::SpirvVal, "SPIRV-Tools")).as_ref()
    }

    /// That of `spirv-opt`.
    pub fn optimiser() -> Option<&'static Self> {
        static FOUND: OnceLock<Option<Library>> = OnceLock::new();
        FOUND.get_or_init(|| Self::of(Program::SpirvOpt, "SPIRV-Tools-opt")).as_ref()
    }

    /// The one in `lib`, beside the folder of `program`, if the program's file names it.
    fn of(program: Program, stem: &str) -> Option<Self> {
        let name = libloading::library_filename(stem);
        let file = program.path()?.canonicalize().ok()?;
        let path = file.parent()?.parent()?.join("lib").join(&name).canonicalize().ok()?;
        let name = name.as_encoded_bytes();
        let is_linked = fs::read(file).ok()?.windows(name.len()).any(|it| it == name);
        is_linked.then_some(Self { path, version: program.version().ok()? })
    }
}

/// The libraries that this process has tried to load.
#[derive(Default)]
pub struct Loader(BTreeMap<Library, Option<Loaded>>);

impl Loader {
    /// `library`, if it loads and is of its program's version.
    pub fn load(&mut self, library: Library) -> Option<&Loaded> {
        self.0.entry(library).or_insert_with_key(Loaded::new).as_ref()
    }
}

/// A library in this process.
pub struct Loaded(libloading::Library);

type Handle = *mut c_void;
type Destroy = unsafe extern "C" fn(Handle);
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

/// An object of the library's, with the function that frees it.
struct Owned(Handle, Destroy);

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: `Loaded::own` has paired them, and none outlives a call to the library.
        unsafe { (self.1)(self.0) }
    }
}

impl Loaded {
    fn new(library: &Library) -> Option<Self> {
        // SAFETY: the program would run the same initialisers. The type is that of `libspirv.h`,
        // and the string is static.
        unsafe {
            let loaded = Self(libloading::Library::new(&library.path).ok()?);
            let version: unsafe extern "C" fn() -> *const c_char =
                loaded.function("spvSoftwareVersionDetailsString")?;
            (CStr::from_ptr(version()).to_string_lossy().trim() == library.version)
                .then_some(loaded)
        }
    }

    /// What `spirv-val` would say, less its warnings and all its errors but the last.
    pub fn validate(&self, module: &[u32], vulkan_minor: u32) -> Option<Validity> {
        // SAFETY: the types are those of `libspirv.h`, and each pointer is live while it is used.
        unsafe {
            let create: unsafe extern "C" fn(c_int) -> Handle =
                self.function("spvContextCreate")?;
            let validate: unsafe extern "C" fn(Handle, *const u32, usize, *mut Handle) -> c_int =
                self.function("spvValidateBinary")?;
            let context = self.own(create(self.environment(vulkan_minor)?), "spvContextDestroy")?;
            let mut said = ptr::null_mut();
            let result = validate(context.0, module.as_ptr(), module.len(), &mut said);
            let said = self.own(said, "spvDiagnosticDestroy");
            if result == SUCCESS {
                return Some(Validity::Valid);
            }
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

    /// # Safety
    ///
    /// `object` must be null, or else something that the function `destroy` frees.
    unsafe fn own(&self, object: Handle, destroy: &str) -> Option<Owned> {
        // SAFETY: each function that frees an object takes just its pointer.
        let destroy = unsafe { self.function(destroy)? };
        (!object.is_null()).then(|| Owned(object, destroy))
    }

    /// # Safety
    ///
    /// `F` must be the function's type, and must not outlive the library.
    unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller vouches for both.
        unsafe { self.0.get::<F>(name.as_bytes()).ok().map(|it| *it) }
    }
}
