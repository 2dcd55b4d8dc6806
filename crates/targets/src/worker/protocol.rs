//! The messages between a worker and its parent. Both are the same binary, so the form is private.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Opened;
use crate::Executor;
use crate::gpu::Adapter;
use crate::step::{Hop, Made, Text};
use isoshade_scene::{Outputs, Scene, Shader};
use isoshade_spirv::Binary;
use isoshade_tools::{Library, Validity};

/// What a worker is asked, once it has been sent the [`Tools`](isoshade_tools::Tools) to use. It
/// answers each with a `Result<Reply, Stop>`.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// List the Vulkan adapters.
    Adapters,
    /// Open the device that later scenes run on.
    Open(Executor),
    /// Put `text`, or else the shader's module, through a hop, with files in the folder `scratch`.
    Compile { hop: Hop, shader: Shader, text: Option<Text>, scratch: PathBuf },
    /// Run a scene.
    Run(Scene),
    /// Do the work of `spirv-opt` in its library.
    Optimise { library: Library, module: Binary, flags: Vec<String> },
    /// Do the work of `spirv-val` in its library.
    Validate { library: Library, module: Binary },
}

/// The answer to the request of the same place in [`Request`].
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Adapters(Vec<Adapter>),
    Opened(Opened),
    Compiled(Made),
    Ran(Option<Outputs>),
    /// Nothing, if it takes the program to tell.
    Optimised(Option<Binary>),
    /// Nothing, if it takes the program to tell.
    Validated(Option<Validity>),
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
