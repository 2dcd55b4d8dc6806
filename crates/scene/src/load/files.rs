//! Finding files, and reading them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::language::{self, Language};
use super::{LoadError, Problem, fossilize, front_end, pasted};
use isoshade_spirv::Binary;

/// The largest file that is read.
pub(super) const MAX_BYTES: u64 = 128 << 20;

/// How much of a file in a folder is looked at, when its name does not tell.
const SNIFFED_BYTES: u64 = 1 << 20;

/// Extensions under which people keep shaders, and other things too.
const VAGUE: [&str; 11] = ["", "asm", "bin", "dis", "fs", "fsh", "glsl", "out", "txt", "vs", "vsh"];

/// The files that `paths` name. A folder stands for the shaders in it, at any depth, but not
/// for those in hidden folders or in one that `is_excluded`.
pub fn files(paths: &[PathBuf], is_excluded: fn(&Path) -> bool) -> Vec<Result<PathBuf, LoadError>> {
    let mut all = Vec::new();
    for path in paths {
        if !path.is_dir() {
            all.extend(unpacked(path.clone()));
            continue;
        }
        let before = all.len();
        let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let is_passed = |it: &walkdir::DirEntry| {
            it.file_name().as_encoded_bytes().starts_with(b".")
                || it.file_type().is_dir() && is_excluded(it.path())
        };
        for entry in walk.filter_entry(|it| it.depth() == 0 || !is_passed(it)) {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_shader(entry.path()) => {
                    all.extend(unpacked(entry.into_path()));
                }
                Ok(_) => {}
                Err(cause) => all.push(Err(Problem::invalid(cause.to_string()).of(path))),
            }
        }
        if all.len() == before {
            let cause = format!("this folder holds no shaders; {}", language::OTHERS);
            all.push(Err(Problem::invalid(cause).of(path)));
        }
    }
    all
}

/// The modules of an archive, or else the file itself.
fn unpacked(path: PathBuf) -> Vec<Result<PathBuf, LoadError>> {
    match fossilize::is_archive(&path).then(|| fossilize::modules(&path)) {
        Some(Ok(all)) => all.into_iter().map(Ok).collect(),
        Some(Err(cause)) => vec![Err(Problem::invalid(cause.to_string()).of(&path))],
        None => vec![Ok(path)],
    }
}

/// Whether the name of a file shows a shader.
pub fn has_shader_name(path: &Path) -> bool {
    Language::of_name(path).is_some() || front_end::for_file(path).next().is_some()
}

fn is_shader(path: &Path) -> bool {
    if has_shader_name(path) || fossilize::is_archive(path) {
        return true;
    }
    let extension = path.extension().unwrap_or_default();
    if !VAGUE.iter().any(|vague| extension.eq_ignore_ascii_case(vague)) {
        return false;
    }
    let bytes = read_start(path, SNIFFED_BYTES).unwrap_or_default();
    if Binary::has_magic(&bytes) {
        return true;
    }
    let decoded = pasted::with_line_feeds(decode(&bytes));
    let text = pasted::clean(&decoded);
    if text.contains('\0') {
        return false;
    }
    let is_log = language::is_log(&text);
    if is_log {
        isoshade_tools::note(&format!("skipped {}: {}", path.display(), language::LOG));
    }
    !is_log && Language::of_text(&text).is_some()
}

/// At most the first `most` bytes of a file.
pub fn read_start(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(most).read_to_end(&mut bytes).map(|_| bytes)
}

/// The contents of a file, unless it is over the limit.
pub fn read(path: &Path) -> Result<Vec<u8>, LoadError> {
    let unreadable = |cause| Problem::invalid(format!("cannot read it: {cause}")).of(path);
    if let Some(module) = fossilize::module(path) {
        return module.map_err(unreadable);
    }
    if fossilize::is_archive(path) {
        let first = fossilize::modules(path).map_err(unreadable)?.remove(0);
        return Err(Problem::invalid(format!(
            "it is an archive; name one of its modules, as in {}",
            first.display()
        ))
        .of(path));
    }
    // A pipe or a device tells no size.
    if path.metadata().map_err(unreadable)?.len() <= MAX_BYTES {
        let bytes = read_start(path, MAX_BYTES + 1).map_err(unreadable)?;
        if bytes.len() as u64 <= MAX_BYTES {
            return Ok(bytes);
        }
    }
    Err(Problem::invalid(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20))
        .of(path))
}

/// The text of a file: UTF-8, or what its byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
