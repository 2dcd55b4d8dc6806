//! The messages between a worker and its parent. Both are the same binary, so the form is private.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use isoshade_scene::{Outputs, Scene, Shader, Text};
use isoshade_spirv::Binary;
use isoshade_tools::{Library, Validity};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::compiler::Code;
use crate::gpu::Adapter;
use crate::{Driver, Executor, Hop};

/// What a worker is asked, once it has been sent the [`Tools`](isoshade_tools::Tools) to use. It
/// answers each with a `Result<Reply, Stop>`.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// List the Vulkan adapters.
    Adapters,
    /// Open the device that later scenes run on.
    Open(Arc<dyn Executor>, Driver),
    /// Put `text`, or else the shader's module, through a hop, with files in the folder `scratch`; and
    /// perhaps only by the compiler's shared library.
    Compile {
        hop: Hop,
        shader: Box<Shader>,
        text: Option<Box<Text>>,
        scratch: PathBuf,
        is_for_library: bool,
    },
    /// Run a scene.
    Run(Scene),
    /// Do the work of `spirv-val` in its library.
    Validate(Library, Binary),
}

/// The answer to a [`Request`].
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Adapters(Vec<Adapter>),
    Opened(Opened),
    Compiled(Code),
    Ran(Option<Outputs>),
    Validated(Validity),
    /// A library has no answer that its program would not put better.
    AskTheProgram,
}

/// What a device has turned out to be.
#[derive(Debug, Serialize, Deserialize)]
pub struct Opened {
    pub adapter: Adapter,
    /// What stands between isoshade and the driver, with its version.
    pub route: String,
    /// The version of the Khronos validation layer, if it is there and the API is Vulkan.
    pub validation_layer: Option<String>,
    /// The shared libraries that the device has loaded.
    pub libraries: Vec<PathBuf>,
}

/// The bytes of a message: its length, then itself.
pub fn frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    Ok([&(body.len() as u64).to_le_bytes()[..], &body].concat())
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all(&frame(message)?)?;
    to.flush()
}

pub fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let mut body = Vec::new();
    from.take(u64::from_le_bytes(length)).read_to_end(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}
