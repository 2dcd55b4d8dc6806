//! The same pipelines on other inputs.

use isoshade_choices::Choices;

use crate::{ResourceId, Scene};

/// One word in this many is changed.
const CHANGED: usize = 3;

impl Scene {
    /// This scene with other contents in the buffers that shaders are bound to, and with no expectations.
    /// Words change places or lose low bits, which keeps most values of the sort that they were. Nothing
    /// vouches for the result, so it must be judged.
    pub fn with_other_inputs(&self, choices: &mut Choices) -> Option<Self> {
        let mut scene = Self { expectations: Vec::new(), ..self.clone() };
        for id in (0..self.resources.len()).map(ResourceId).filter(|&id| self.is_bound_buffer(id)) {
            let (words, _) = scene[id].data.as_chunks_mut::<4>();
            for at in 0..words.len() {
                match choices.below(2 * CHANGED) {
                    0 => words.swap(at, choices.below(words.len())),
                    1 => words[at][0] ^= choices.between(1, 7) as u8,
                    _ => {}
                }
            }
        }
        (scene.resources != self.resources).then_some(scene)
    }

    /// Whether `other` has the same shaders, pipelines and commands, and other contents in some resource.
    pub fn differs_only_in_contents(&self, other: &Self) -> bool {
        let pairs = || self.resources.iter().zip(&other.resources);
        let frame = |it: &Self| (it.resources.len(), it.subgroups);
        frame(self) == frame(other)
            && (&self.shaders, &self.samplers) == (&other.shaders, &other.samplers)
            && (&self.pipelines, &self.commands) == (&other.pipelines, &other.commands)
            && pairs().all(|(a, b)| {
                (a.shape, a.format, a.data.len()) == (b.shape, b.format, b.data.len())
            })
            && pairs().any(|(a, b)| a.data != b.data)
    }

    fn is_bound_buffer(&self, id: ResourceId) -> bool {
        let is_bound = self.pipelines.iter().any(|pipeline| {
            pipeline.push_constants == Some(id)
                || pipeline.bindings.iter().any(|it| it.bound.resource() == Some(id))
        });
        is_bound && self[id].image().is_none() && self.addresses.iter().all(|it| it.holder != id)
    }
}
