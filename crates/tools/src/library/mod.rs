//! The shared libraries that compilers and `spirv-val` are fronts for. Starting such a program takes many
//! times as long as its work on a small shader.
//!
//! A library may crash or hang, so only a worker calls one.
#![expect(unsafe_code, reason = "these are the C interfaces of SPIRV-Tools, glslang and Slang")]

mod glslang;
mod slang;
mod spirv_tools;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{fs, ptr};

use serde::{Deserialize, Serialize};

pub use self::glslang::GlslStage;
use super::Program;

/// The libraries that a program is linked to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Library {
    paths: Vec<PathBuf>,
    program: Program,
    /// The program's, which the library must have too.
    version: String,
}

impl Library {
    /// That of `spirv-val`.
    pub fn validator() -> Option<&'static Self> {
        Self::of(Program::SpirvVal, &["SPIRV-Tools"])
    }

    /// That of `spirv-opt`.
    pub fn optimiser() -> Option<&'static Self> {
        Self::of(Program::SpirvOpt, &["SPIRV-Tools-opt"])
    }

    /// That of `glslangValidator`.
    pub fn glslang() -> Option<&'static Self> {
        Self::of(Program::Glslang, &["glslang", "glslang-default-resource-limits"])
    }

    /// That of `slangc`.
    pub fn slang() -> Option<&'static Self> {
        Self::of(Program::Slang, &["slang-compiler"])
    }

    /// Those in the folder of `program` or in `lib` beside that, if the program's file names them.
    fn of(program: Program, stems: &[&str]) -> Option<&'static Self> {
        static FOUND: [OnceLock<Option<Library>>; Program::COUNT] = [const { OnceLock::new() }; _];
        let find = || {
            let file = program.path()?.canonicalize().ok()?;
            let (code, folder) = (fs::read(&file).ok()?, file.parent()?);
            let path = |stem: &&str| {
                let name = libloading::library_filename(stem);
                let name = name.as_encoded_bytes();
                code.windows(name.len()).any(|it| it == name).then_some(())?;
                let entries = [folder.with_file_name("lib"), folder.to_owned()]
                    .into_iter()
                    .flat_map(fs::read_dir);
                let mut entries = entries.flatten().flatten();
                entries
                    .find(|it| it.file_name().as_encoded_bytes().starts_with(name))?
                    .path()
                    .canonicalize()
                    .ok()
            };
            Some(Self {
                paths: stems.iter().map(path).collect::<Option<_>>()?,
                program,
                version: program.version().ok()?,
            })
        };
        FOUND[program as usize].get_or_init(find).as_ref()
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
pub struct Loaded {
    files: Vec<libloading::Library>,
    /// Slang's.
    session: Handle,
}

type Handle = *mut c_void;
type Destroy = unsafe extern "C" fn(Handle);

/// An object of the library's, with the function that frees it.
struct Owned(Handle, Destroy);

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: `Loaded::own` has paired them, and none outlives a call to the library.
        unsafe { (self.1)(self.0) }
    }
}

impl Loaded {
    fn new(Library { paths, program, version }: &Library) -> Option<Self> {
        // SAFETY: the program would run the same initialisers.
        let open = |path| unsafe { libloading::Library::new(path).ok() };
        let mut this = Self {
            files: paths.iter().map(open).collect::<Option<_>>()?,
            session: ptr::null_mut(),
        };
        match program {
            Program::Glslang => this.start_glslang()?,
            Program::Slang => this.session = this.start_slang(version)?,
            _ => this.is_spirv_tools(version)?,
        }
        Some(this)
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
        self.files.iter().find_map(|it| unsafe { it.get::<F>(name.as_bytes()).ok().map(|it| *it) })
    }
}
