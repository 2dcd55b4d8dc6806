//! The messages between a worker, its parent and the host. All are one version of isoshade, so the form
//! is private. Only the greeting stays the same in every version.

use std::collections::BTreeMap;
use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use isoshade_scene::{ResourceId, Scene, Shader, Text};
use isoshade_spirv::Binary;
use isoshade_tools::{Library, Tools, Validity};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::compiler::Code;
use crate::gpu::Adapter;
use crate::{Driver, Executor, Hop, Stop};

/// What stands before the version in the first line that each side sends.
const GREETING: &str = "This is isoshade, version ";

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The most bytes that a login script or a library may print before the greeting.
const MAX_NOISE: u64 = 1 << 20;

/// What a worker prints before a reply that [needs its log](needs_log), since that has a pipe of its own.
pub const END_OF_LOG: &str = "\0answered\0";

/// Whether what the worker has printed is a part of `reply`. A device that only compiles may just print its errors.
pub fn needs_log(reply: &Result<Reply, Stop>) -> bool {
    matches!(reply, Err(_) | Ok(Reply::Ran(None)))
}

/// What a worker is started with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    /// Variables, over those of its parent.
    pub environment: BTreeMap<String, String>,
    /// Whether the validation layer watches its device.
    pub is_validated: bool,
}

/// The first message from a worker's parent.
#[derive(Debug, Serialize, Deserialize)]
pub struct Start {
    pub tools: Tools,
    /// A folder for the files of compilers.
    pub scratch: PathBuf,
}

/// What a worker is asked. It answers each with a `Result<Reply, Stop>`.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// List the Vulkan adapters.
    Adapters,
    /// Tell the version of a hop's compiler.
    Version(Hop),
    /// Hash the programs of these hops, the libraries that those need, and these further libraries.
    Hash(Vec<Hop>, Vec<PathBuf>),
    /// Open the device that later scenes run on.
    Open(Arc<dyn Executor>, Driver),
    /// Put `text`, or else the shader's module, through a hop; perhaps only by the compiler's shared library.
    Compile { hop: Hop, shader: Box<Shader>, text: Option<Box<Text>>, is_for_library: bool },
    /// Run a scene.
    Run(Scene),
    /// Do the work of `spirv-val` in its library.
    Validate(Library, Binary),
    /// Tell what the validation layer has said. The parent answers this, even for a worker that has died.
    Complaints,
}

/// The answer to a [`Request`].
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Adapters(Vec<Adapter>),
    Version(String),
    Hashes(BTreeMap<PathBuf, String>),
    Opened(Opened),
    Compiled(Code),
    /// A device that only compiles gives no outputs.
    Ran(Option<BTreeMap<ResourceId, ByteBuf>>),
    Validated(Validity),
    Complaints(String),
    /// A library has no answer that its program would not put better.
    AskTheProgram,
}

/// What an agent says to a request, which comes with its [limits](isoshade_tools::Limits).
#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    pub reply: Result<Reply, Stop>,
    /// Whether its worker can take another.
    pub is_alive: bool,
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
    /// Those of the worker's variables that choose a driver or change its code.
    pub variables: BTreeMap<String, String>,
}

pub fn greeting() -> Vec<u8> {
    format!("{GREETING}{VERSION}\n").into()
}

/// Reads up to the end of the other side's greeting. The error is `InvalidData` if that is not this side's.
pub fn await_greeting(from: &mut impl BufRead) -> io::Result<()> {
    let refusal = |why: String| Err(io::Error::new(ErrorKind::InvalidData, why));
    for line in from.take(MAX_NOISE).split(b'\n') {
        match String::from_utf8_lossy(&line?).split_once(GREETING) {
            None => {}
            Some((_, VERSION)) => return Ok(()),
            Some((_, version)) if version.ends_with('\r') => {
                return refusal("the connection has a terminal, which changes bytes".to_owned());
            }
            Some((_, version)) => {
                return refusal(format!(
                    "the other side is isoshade {version}, and this is {VERSION}"
                ));
            }
        }
    }
    Err(ErrorKind::UnexpectedEof.into())
}

/// The bytes of a message: its length, then itself. That of `()` has only a length, and is a sign of life.
pub fn frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    Ok([&(body.len() as u64).to_le_bytes()[..], &body].concat())
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all(&frame(message)?)?;
    to.flush()
}

/// The next message that is more than a sign of life. The error is `InvalidData` if it is whole and wrong.
pub fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    while length == [0; 8] {
        from.read_exact(&mut length)?;
    }
    let (length, mut body) = (u64::from_le_bytes(length), Vec::new());
    if from.take(length).read_to_end(&mut body)? as u64 != length {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&body).map_err(|error| {
        let why = format!("a message of the other side is not of this build of isoshade: {error}");
        io::Error::new(ErrorKind::InvalidData, why)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_greeting_is_found_after_noise_and_must_be_our_own() {
        let heard = |bytes: &[u8]| await_greeting(&mut &*bytes).map_err(|it| it.to_string());
        assert_eq!(heard(&[b"Welcome\n\xff$ ", &greeting()[..]].concat()), Ok(()));
        assert_eq!(
            heard(format!("{GREETING}9.1.0\n").as_bytes()),
            Err(format!("the other side is isoshade 9.1.0, and this is {VERSION}"))
        );
        assert!(
            heard(format!("{GREETING}{VERSION}\r\n").as_bytes()).unwrap_err().contains("terminal")
        );
    }

    #[test]
    fn a_message_that_is_cut_off_is_no_wrong_message() {
        let bytes = [frame(&()).unwrap(), frame(&"text").unwrap()].concat();
        assert_eq!(receive::<String>(&mut &bytes[..]).unwrap(), "text");
        let error = receive::<String>(&mut &bytes[..bytes.len() - 1]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnexpectedEof);
    }
}
