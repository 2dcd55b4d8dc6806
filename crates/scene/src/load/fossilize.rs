//! Fossilize's archives. One is like a folder, with a file `HASH.spv` for each of its modules.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;

use super::files::MAX_BYTES;

/// What an archive starts with, before its version.
const MAGIC: &[u8] = b"\x81FOSSILIZEDB\0\0\0";

const VERSIONS: std::ops::RangeInclusive<u8> = 5..=6;

/// The tag of the entries that hold modules.
const MODULE: u128 = 4;

/// Where an entry's payload is.
#[derive(Clone, Copy)]
struct Entry {
    start: u64,
    size: u32,
    is_deflated: bool,
    /// Of the stored bytes, or 0.
    checksum: u32,
}

type Index = Arc<BTreeMap<String, Entry>>;

/// The modules of each archive that has been opened, by the names of their files.
static INDICES: Mutex<BTreeMap<PathBuf, Index>> = Mutex::new(BTreeMap::new());

/// What stands before the words of a module.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    shader_modules: BTreeMap<String, Words>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Words {
    varint_offset: usize,
    varint_size: usize,
}

pub fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("foz")) && path.is_file()
}

/// The paths of the modules in `archive`.
pub fn modules(archive: &Path) -> io::Result<Vec<PathBuf>> {
    let all = Vec::from_iter(index(archive)?.keys().map(|name| archive.join(name)));
    if all.is_empty() {
        Err(io::Error::other("this archive holds no shader modules"))
    } else {
        Ok(all)
    }
}

fn index(archive: &Path) -> io::Result<Index> {
    let mut indices = INDICES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = indices.get(archive) {
        return Ok(Arc::clone(known));
    }
    let (mut file, length) = (BufReader::new(File::open(archive)?), archive.metadata()?.len());
    let mut head = [0; 16];
    match (file.read_exact(&mut head), head.split_last()) {
        (Ok(()), Some((version, MAGIC))) if VERSIONS.contains(version) => {}
        (Ok(()), Some((version, MAGIC))) => {
            return Err(io::Error::other(format!(
                "Fossilize's format {version} is not read; 5 and 6 are"
            )));
        }
        _ => return Err(io::Error::other("it does not start as an archive of Fossilize does")),
    }
    let (mut entries, mut start, mut head) = (BTreeMap::new(), head.len() as u64, [0; 56]);
    // A program that is ended while it records leaves a last entry that is cut off.
    while file.read_exact(&mut head).is_ok() {
        let number = |digits| u128::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let (Some(tag), Some(hash)) = (number(&head[..24]), number(&head[24..40])) else {
            return Err(io::Error::other(format!("the entry at byte {start} is damaged")));
        };
        let word = |at: usize| u32::from_le_bytes(head[40..].as_chunks().0[at]);
        let entry = Entry {
            start: start + head.len() as u64,
            size: word(0),
            is_deflated: word(1) == 2,
            checksum: word(2),
        };
        start = entry.start + u64::from(entry.size);
        entries.extend(
            (tag == MODULE && start <= length).then(|| (format!("{hash:016x}.spv"), entry)),
        );
        file.seek_relative(entry.size.into())?;
    }
    Ok(Arc::clone(indices.entry(archive.to_owned()).or_insert(entries.into())))
}

/// The bytes of the module at `path`, if that is within an archive.
pub fn module(path: &Path) -> Option<io::Result<Vec<u8>>> {
    let (archive, name) = (path.parent().filter(|it| is_archive(it))?, path.file_name()?.to_str()?);
    let read = || {
        let entry = *index(archive)?.get(name).ok_or(io::ErrorKind::NotFound)?;
        let (mut file, mut stored, mut checksum) =
            (File::open(archive)?, Vec::new(), flate2::Crc::new());
        file.seek(io::SeekFrom::Start(entry.start))?;
        file.take(MAX_BYTES.min(entry.size.into())).read_to_end(&mut stored)?;
        checksum.update(&stored);
        if ![0, checksum.sum()].contains(&entry.checksum) {
            return Err(io::Error::other("its checksum is wrong"));
        }
        let mut inflated = Vec::new();
        if entry.is_deflated {
            flate2::read::ZlibDecoder::new(&stored[..])
                .take(MAX_BYTES)
                .read_to_end(&mut inflated)?;
        }
        words_of(if entry.is_deflated { &inflated } else { &stored })
            .ok_or(io::Error::other("its entry holds no module"))
    };
    Some(read())
}

/// A payload is JSON, a zero, and words of seven bits to a byte.
fn words_of(payload: &[u8]) -> Option<Vec<u8>> {
    let (json, rest) = payload.split_at(payload.iter().position(|&it| it == 0)?);
    let (_, Words { varint_offset, varint_size }) =
        serde_json::from_slice::<Payload>(json).ok()?.shader_modules.pop_first()?;
    let encoded = rest[1..].get(varint_offset..)?.get(..varint_size)?;
    let word =
        |bytes: &[u8]| bytes.iter().rfold(0u32, |high, byte| high << 7 | u32::from(byte & 0x7f));
    Some(
        encoded
            .split_inclusive(|it| it & 0x80 == 0)
            .flat_map(|it| word(it).to_le_bytes())
            .collect(),
    )
}
