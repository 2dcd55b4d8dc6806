//! The hash by which a recipe knows its scene.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{
    Attachment, Attribute, Bound, Command, Program, Run, Sampler, Scene, State, Vertices, View,
};

impl Scene {
    /// A hash of all that decides what the shaders compute. Names and expectations do not count,
    /// nor do subgroups, on which no recipe rests.
    ///
    /// Stored recipes hold it, so what it covers is spelt out here and must stay as it is for every
    /// scene that an earlier version could express.
    pub fn fingerprint(&self) -> String {
        let mut hash = Sha256::new();
        let mut bytes = |bytes: &[u8]| {
            hash.update((bytes.len() as u64).to_le_bytes());
            hash.update(bytes);
        };
        for shader in &self.shaders {
            let module = shader.binary.to_bytes();
            // Of the header, only the version has a meaning.
            bytes(module.get(4..8).unwrap_or_default());
            bytes(module.get(20..).unwrap_or_default());
            bytes(shader.entry.as_bytes());
            shader.source.iter().for_each(|text| bytes(&text.bytes));
        }
        for resource in &self.resources {
            bytes(resource.format.to_string().as_bytes());
            bytes(&resource.data);
        }
        for numbers in self.structure() {
            bytes(&numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>());
        }
        self.departures().iter().for_each(|departure| bytes(departure));
        hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The settings that are not at their defaults, each with its place among all the settings.
    fn departures(&self) -> Vec<Vec<u8>> {
        fn unless(is_default: bool, setting: &impl Serialize) -> Option<Vec<u8>> {
            (!is_default).then(|| postcard::to_stdvec(setting).ok())?
        }
        let shapes = self.resources.iter().filter_map(|resource| resource.image());
        let mut all: Vec<_> =
            shapes.map(|it| unless((it.levels, it.samples) == (1, 1), &it)).collect();
        let settings = |it: &Sampler| (it.border, it.lod, it.comparison);
        let usual = settings(&Sampler::new(String::new()));
        all.extend(self.samplers.iter().map(settings).map(|it| unless(it == usual, &it)));
        for pipeline in &self.pipelines {
            all.extend(pipeline.bindings.iter().map(|it| unless(it.view == View::Whole, it)));
            if let Program::Graphics { attributes, attachments, state, .. } = &pipeline.program {
                let usual =
                    |it: &Attribute| Attribute::new(it.location, it.buffer, self[it.buffer].format);
                all.extend(attributes.iter().map(|it| unless(*it == usual(it), it)));
                all.extend(
                    attachments
                        .iter()
                        .map(|it| unless(*it == Attachment::new(it.location, it.image), it)),
                );
                all.push(unless(*state == State::default(), state));
            }
        }
        all.extend(self.commands.iter().map(|command| {
            let is_default = match *command {
                Command::Clear { pipeline, colour, .. } => {
                    *command == Command::clear(pipeline, colour)
                }
                Command::Draw {
                    vertices: Vertices::Array { is_indexed, instances, .. }, ..
                } => !is_indexed && instances == Run::ONE,
                Command::Draw { vertices: Vertices::Grid { .. }, .. } => false,
                _ => true,
            };
            unless(is_default, command)
        }));
        all.extend(self.addresses.iter().map(|it| unless(false, it)));
        let placed = |(at, setting): (u64, Option<Vec<u8>>)| {
            Some([&at.to_le_bytes()[..], &setting?].concat())
        };
        (0..).zip(all).filter_map(placed).collect()
    }

    /// How the parts are joined and run, as lists of numbers that each start with a tag.
    fn structure(&self) -> Vec<Vec<u64>> {
        let mut lists = Vec::new();
        let mut add = |tag: u64, ids: &[usize], words: &[u32]| {
            let (ids, words) = (ids.iter().map(|&n| n as u64), words.iter().map(|&n| n.into()));
            lists.push([tag].into_iter().chain(ids).chain(words).collect());
        };
        for shape in self.resources.iter().filter_map(|resource| resource.image()) {
            add(1, &[], &[shape.width, shape.height, shape.depth]);
        }
        for sampler in &self.samplers {
            let filters = [sampler.mag_filter, sampler.min_filter].map(|filter| filter as usize);
            add(2, &filters, &sampler.address.map(|mode| mode as u32));
        }
        for pipeline in &self.pipelines {
            add(3, &pipeline.shaders().iter().map(|id| id.0).collect::<Vec<_>>(), &[]);
            pipeline.push_constants.inspect(|buffer| add(4, &[buffer.0], &[]));
            for binding in &pipeline.bindings {
                let slot = [binding.slot.set, binding.slot.binding];
                match binding.bound {
                    Bound::Uniform(id) | Bound::Storage(id) => add(5, &[id.0], &slot),
                    Bound::Texture(id) | Bound::StorageImage(id) => add(6, &[id.0], &slot),
                    Bound::UniformTexels(id) | Bound::StorageTexels(id) => add(17, &[id.0], &slot),
                    Bound::Sampler(id) => add(7, &[id.0], &slot),
                    Bound::Combined(image, sampler) => add(8, &[image.0, sampler.0], &slot),
                }
            }
            if let Program::Graphics { attributes, attachments, .. } = &pipeline.program {
                attributes.iter().for_each(|it| add(9, &[it.buffer.0], &[it.location]));
                attachments.iter().for_each(|it| add(10, &[it.image.0], &[it.location]));
            }
        }
        for command in &self.commands {
            match *command {
                Command::Clear { pipeline, colour, .. } => {
                    add(11, &[pipeline.0], &colour.map(|value| (value as f32).to_bits()));
                }
                Command::Draw { pipeline, vertices: Vertices::Rect { position, size } } => {
                    add(
                        12,
                        &[pipeline.0],
                        [position, size].map(|v| v.map(f32::to_bits)).as_flattened(),
                    );
                }
                Command::Draw { pipeline, vertices: Vertices::Array { topology, run, .. } } => {
                    add(13, &[pipeline.0], &[topology as u32, run.first, run.count]);
                }
                Command::Draw { pipeline, .. } => add(15, &[pipeline.0], &[]),
                Command::Copy { from, to } => add(16, &[from.0, to.0], &[]),
                Command::Dispatch { pipeline, groups } => add(14, &[pipeline.0], &groups),
            }
        }
        lists
    }
}
