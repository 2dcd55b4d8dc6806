//! Joining scenes and dropping their parts, which changes ids.

use super::{Bound, Check, Command, Pipeline, Program, Scene};

/// The lists of a scene that ids point into.
#[derive(Clone, Copy)]
enum List {
    Shaders,
    Resources,
    Samplers,
    Pipelines,
}

type Visit<'v> = &'v mut dyn FnMut(List, &mut usize);

impl Scene {
    /// Adds all of `other`, to run afterwards on parts of its own. Its names must be new.
    pub fn append(&mut self, mut other: Self) {
        let lengths = self.lengths();
        other.visit_all(&mut |list, id| *id += lengths[list as usize]);
        other.expectations.iter_mut().for_each(|it| it.after += self.commands.len());
        self.requirements.extend(other.requirements);
        self.shaders.extend(other.shaders);
        self.resources.extend(other.resources);
        self.samplers.extend(other.samplers);
        self.pipelines.extend(other.pipelines);
        self.commands.extend(other.commands);
        self.expectations.extend(other.expectations);
        self.addresses.extend(other.addresses);
        self.subgroups = self.subgroups.or(other.subgroups);
    }

    /// This scene without the pipelines that no command uses, and the shaders, resources and
    /// samplers that nothing else mentions. What stays keeps its order and its name.
    pub fn without_unused(&self) -> Self {
        let mut scene = self.clone();
        let mut is_used = scene.lengths().map(|length| vec![false; length]);
        scene.visit_steps(&mut |list, id| is_used[list as usize][*id] = true);
        retain(&mut scene.pipelines, &is_used[List::Pipelines as usize]);
        let mut unreached = std::mem::take(&mut scene.addresses);
        scene.visit_all(&mut |list, id| is_used[list as usize][*id] = true);
        self.unrun().for_each(|id| is_used[List::Shaders as usize][id.0] = true);
        let resources = &mut is_used[List::Resources as usize];
        let mut count = 0;
        while std::mem::replace(&mut count, unreached.len()) != unreached.len() {
            let reached = Vec::from_iter(unreached.extract_if(.., |it| resources[it.holder.0]));
            reached.iter().for_each(|it| resources[it.target.0] = true);
        }
        scene.addresses.extend(self.addresses.iter().filter(|it| resources[it.holder.0]));
        retain(&mut scene.shaders, &is_used[List::Shaders as usize]);
        retain(&mut scene.resources, &is_used[List::Resources as usize]);
        retain(&mut scene.samplers, &is_used[List::Samplers as usize]);
        let new_ids = is_used.map(|list| {
            let before = |kept: &mut usize, is_used| {
                Some(std::mem::replace(kept, *kept + usize::from(is_used)))
            };
            list.into_iter().scan(0, before).collect::<Vec<_>>()
        });
        scene.visit_all(&mut |list, id| *id = new_ids[list as usize][*id]);
        scene
    }

    fn lengths(&self) -> [usize; 4] {
        [self.shaders.len(), self.resources.len(), self.samplers.len(), self.pipelines.len()]
    }

    fn visit_all(&mut self, visit: Visit) {
        self.visit_steps(visit);
        self.pipelines.iter_mut().for_each(|pipeline| visit_pipeline(pipeline, visit));
        let addressed = self.addresses.iter_mut().flat_map(|it| [&mut it.holder, &mut it.target]);
        addressed.for_each(|id| visit(List::Resources, &mut id.0));
    }

    /// Visits the ids in commands and expectations.
    fn visit_steps(&mut self, visit: Visit) {
        for command in &mut self.commands {
            match command {
                Command::Clear { pipeline, .. }
                | Command::Draw { pipeline, .. }
                | Command::Dispatch { pipeline, .. } => visit(List::Pipelines, &mut pipeline.0),
                Command::Copy { from, to } => {
                    [from, to].into_iter().for_each(|id| visit(List::Resources, &mut id.0));
                }
            }
        }
        for expectation in &mut self.expectations {
            visit(List::Resources, &mut expectation.resource.0);
            if let Check::Buffer { other, .. } = &mut expectation.check {
                visit(List::Resources, &mut other.0);
            }
        }
    }
}

fn retain<T>(list: &mut Vec<T>, is_used: &[bool]) {
    let mut is_used = is_used.iter();
    list.retain(|_| is_used.next() == Some(&true));
}

fn visit_pipeline(pipeline: &mut Pipeline, visit: Visit) {
    let mut resources = Vec::from_iter(&mut pipeline.push_constants);
    match &mut pipeline.program {
        Program::Compute { shader } => visit(List::Shaders, &mut shader.0),
        Program::Graphics { vertex, fragment, attributes, attachments, state, size: _ } => {
            [vertex, fragment].into_iter().for_each(|id| visit(List::Shaders, &mut id.0));
            resources.extend(attributes.iter_mut().map(|it| &mut it.buffer));
            for attachment in attachments {
                resources.push(&mut attachment.image);
                resources.extend(&mut attachment.resolve);
            }
            resources.extend(state.indices.iter_mut().chain(&mut state.depth_image));
        }
    }
    for binding in &mut pipeline.bindings {
        match &mut binding.bound {
            Bound::Uniform(id)
            | Bound::Storage(id)
            | Bound::Texture(id)
            | Bound::StorageImage(id)
            | Bound::UniformTexels(id)
            | Bound::StorageTexels(id) => resources.push(id),
            Bound::Sampler(id) => visit(List::Samplers, &mut id.0),
            Bound::Combined(image, sampler) => {
                resources.push(image);
                visit(List::Samplers, &mut sampler.0);
            }
        }
    }
    resources.into_iter().for_each(|id| visit(List::Resources, &mut id.0));
}

#[cfg(test)]
mod tests {
    use crate::{corpus, load::Input, reflect};

    #[test]
    fn a_scene_that_was_appended_is_what_stays_without_the_first_ones_commands() {
        let scenes = corpus::corpus().unwrap().into_iter().map(|loaded| match loaded.input {
            Input::Bare(shader) => reflect(&shader, 0).unwrap(),
            Input::Script(scene) => scene,
        });
        for [first, second] in scenes.collect::<Vec<_>>().array_windows() {
            let mut both = first.clone();
            both.append(second.clone());
            assert_eq!(both.without_unused(), both);
            both.commands.drain(..first.commands.len());
            assert_eq!(both.without_unused(), *second);
        }
    }
}
