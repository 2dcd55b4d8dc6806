//! Whether a file that was found by searching may be obeyed. The rule is that of git's
//! `safe.directory`: whoever can leave a file in a shared folder must not get to run programs.

use std::path::Path;

use super::system;

/// Root may own the folder, as it does /tmp, where everybody has files of their own.
const ROOT: u32 = 0;

/// Whether `path`, what it links to, and its folder are this user's, or `also_trusted`'s. If not,
/// this says so, with the words that `allow` it.
pub fn is_trusted(path: &Path, also_trusted: Option<u32>, allow: &str) -> bool {
    let mut trusted = system::own_users();
    trusted.extend(also_trusted);
    let stranger = |found: std::io::Result<_>| {
        system::owner(&found.ok()?).filter(|owner| !trusted.contains(owner))
    };
    let of_folder = || stranger(path.parent()?.metadata()).filter(|&owner| owner != ROOT);
    let (owner, what) = match stranger(path.symlink_metadata()).or(stranger(path.metadata())) {
        Some(owner) => (owner, "it"),
        None => match of_folder() {
            Some(owner) => (owner, "its folder"),
            None => return true,
        },
    };
    let path = path.to_string_lossy();
    super::note(&format!(
        "passed over {path}, since user {owner} owns {what}; to use it: {allow}{}",
        shell_words::quote(&path)
    ));
    false
}
