//! The C interface of Slang, which loads its core module once for a session.

use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::{ptr, slice};

use super::{Handle, Loaded};

impl Loaded {
    /// A session, if this is the Slang of `version`. It lasts as long as the process.
    pub(super) fn start_slang(&self, version: &str) -> Option<Handle> {
        // SAFETY: the types are those of `slang.h`, and the tag is static.
        unsafe {
            let tag: unsafe extern "C" fn() -> *const c_char =
                self.function("spGetBuildTagString")?;
            let create: unsafe extern "C" fn(*const c_char) -> Handle =
                self.function("spCreateSession")?;
            let is_its = CStr::from_ptr(tag()).to_string_lossy() == version;
            is_its.then(|| create(ptr::null())).filter(|it| !it.is_null())
        }
    }

    /// What `slangc` would write with `arguments`, or what it would print as it fails.
    pub fn compile_slang<'a>(
        &self,
        arguments: impl Iterator<Item = &'a OsStr>,
    ) -> Option<Result<Vec<u8>, String>> {
        type Configure = unsafe extern "C" fn(Handle, *const *const c_char, c_int) -> c_int;
        type Code = unsafe extern "C" fn(Handle, c_int, *mut usize) -> *const u8;
        let arguments: Vec<CString> =
            arguments.map(|it| CString::new(it.as_encoded_bytes()).ok()).collect::<Option<_>>()?;
        let pointers = Vec::from_iter(arguments.iter().map(|it| it.as_ptr()));
        // SAFETY: the types are those of `slang-deprecated.h`. The request owns the log and the code, which
        // are copied before it is destroyed.
        unsafe {
            let create: unsafe extern "C" fn(Handle) -> Handle =
                self.function("spCreateCompileRequest")?;
            let compile: unsafe extern "C" fn(Handle) -> c_int = self.function("spCompile")?;
            let log: unsafe extern "C" fn(Handle) -> *const c_char =
                self.function("spGetDiagnosticOutput")?;
            let request = self.own(create(self.session), "spDestroyCompileRequest")?;
            let configure = self.function::<Configure>("spProcessCommandLineArguments")?;
            (configure(request.0, pointers.as_ptr(), pointers.len() as c_int) >= 0).then_some(())?;
            if compile(request.0) < 0 {
                let log = Some(log(request.0)).filter(|it| !it.is_null())?;
                return Some(Err(CStr::from_ptr(log).to_string_lossy().into_owned()));
            }
            let mut size = 0;
            let code = self.function::<Code>("spGetEntryPointCode")?(request.0, 0, &mut size);
            (!code.is_null()).then(|| Ok(slice::from_raw_parts(code, size).to_vec()))
        }
    }
}
