//! wgslsmith's generator with its default settings, and with its guards against undefined results.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use isoshade::internals::{Bound, Case, Choices, on_large_stack, reflect, shader_of_wgsl};

use crate::{Peer, Trouble};

/// The path of the generator.
pub struct Wgslsmith(pub PathBuf);

impl Peer for Wgslsmith {
    fn make(&self, choices: &mut Choices) -> Result<Option<Case>, Trouble> {
        let seed = choices.below(1 << 31).to_string();
        let ended = Command::new(&self.0).args([&seed, "--recondition"]).output();
        let ended = ended.map_err(|error| format!("cannot run {}: {error}", self.0.display()))?;
        let text = String::from_utf8(ended.stdout)?;
        let read = on_large_stack(|| reflect(&shader_of_wgsl(&text).ok()?, 0).ok());
        let Ok(Some(mut scene)) = read else { return Ok(None) };

        // The first line is a comment with the bytes of each uniform buffer, by `GROUP:BINDING`.
        let first = text.lines().next().unwrap_or_default();
        let inputs: BTreeMap<String, Vec<u8>> =
            serde_json::from_str(first.trim_start_matches('/'))?;
        for binding in scene.pipelines[0].bindings.clone() {
            let given = inputs.get(&format!("{}:{}", binding.slot.set, binding.slot.binding));
            if let (Bound::Uniform(buffer), Some(bytes)) = (binding.bound, given) {
                scene[buffer].data.iter_mut().zip(bytes).for_each(|(byte, given)| *byte = *given);
            }
        }
        // Most branch on a value that WGSL leaves open. A compiler must still take those.
        Ok(Some(Case::new(scene)))
    }
}
