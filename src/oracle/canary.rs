//! Scenes so plain that a target which fails them all is broken, and has no bug worth a report.

use std::sync::LazyLock;

use super::{Case, Examiner, Halt, Validation};
use isoshade_scene::load;

const SOURCES: [&str; 2] = [
    "@group(0) @binding(0) var<storage, read_write> out: u32;
     @compute @workgroup_size(1) fn main() { out = 1; }",
    "@fragment fn main() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }",
];

static CANARIES: LazyLock<[Case; 2]> = LazyLock::new(|| {
    SOURCES.map(|source| {
        let loaded = load::contents("canary.wgsl".as_ref(), source.as_bytes());
        Case::of(&loaded.expect("the source is fixed")[0].input).expect("the source is fixed")
    })
});

impl Examiner {
    /// Why the target fails even the plainest scenes, if it does.
    pub fn ailment(&mut self) -> Option<String> {
        let mut why = String::new();
        for case in &*CANARIES {
            why = match self.examine(case, None, Validation::OnFailure) {
                Ok(it) if it.verdict.is_failure() => format!("{}: {}", it.verdict, it.detail),
                Err(Halt::Unavailable(why)) => why.to_string(),
                _ => return None,
            };
        }
        Some(why)
    }
}
