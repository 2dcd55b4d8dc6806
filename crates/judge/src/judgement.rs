//! What a scene is allowed to output, and how outputs and other judgements stand to that.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::memory::Contents;
use super::{Allowed, Options, Profile};
use isoshade_scene::{Channel, Format, ImageShape, Outputs, ResourceId, ShaderId};
use isoshade_spirv::Id;

/// What a scene is allowed to output.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub(super) outputs: BTreeMap<ResourceId, Output>,
    pub(super) blocks: Blocks,
    /// The labels of the blocks that ran, in order.
    pub(super) executed: Vec<(ShaderId, Id)>,
    pub(super) max_loop_iterations: u64,
    pub(super) chooses_by_undefined: bool,
    pub(super) skips_loop: bool,
    /// The least `fuel` and `scene_fuel` that would have been enough.
    pub(super) fuel_used: (u64, u64),
    pub(super) profile: Option<Profile>,
}

#[derive(Clone, Debug)]
pub(super) struct Output {
    pub name: String,
    pub image: Option<ImageShape>,
    pub format: Format,
    pub contents: Contents,
}

/// How many blocks of the shaders under test ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocks {
    /// Those that the judge ran.
    pub executed: usize,
    /// Those that it did not, though they may run: they lie behind a branch too close to call.
    pub undecided: usize,
    /// All of them.
    pub total: usize,
}

/// How many components of the outputs the judge can hold a driver to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constrained {
    /// Those that a shader or a clear writes, or may write.
    pub written: usize,
    /// Those of the written that have an exact value or a range.
    pub constrained: usize,
    /// All of them. Those not written must keep their values.
    pub total: usize,
}

/// Components of one output that hold what they may not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Violation {
    /// The first output that is wrong.
    pub resource: ResourceId,
    /// Its name.
    pub name: String,
    /// The byte offset of its first wrong component.
    pub offset: usize,
    /// In an image, that component's pixel and layer.
    pub pixel: Option<[u32; 3]>,
    /// How that component is stored.
    pub channel: Channel,
    /// What is allowed: in that component of a buffer, or in each of that pixel's, red first.
    pub allowed: Vec<Allowed>,
    /// What was found in the same.
    pub found: Vec<Allowed>,
    /// The byte offsets of all the output's wrong components, in order.
    pub offsets: Vec<usize>,
}

/// How the judgement of a module stands to that of the module it was made from.
#[derive(Clone, Debug, PartialEq)]
pub enum Relation {
    /// It allows nothing that the earlier one does not.
    Within,
    /// It allows more, but the two can still agree. This blames nobody.
    Wider,
    /// The two cannot agree, or a defined output has become an undefined value.
    Broken(Box<Violation>),
}

/// How one component stands to another. Later variants are worse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Within,
    Wider,
    Broken,
}

fn fit(earlier: Allowed, later: Allowed, channel: Channel) -> Fit {
    match (earlier, later) {
        _ if earlier == later => Fit::Within,
        (Allowed::Undefined, _) => Fit::Within,
        (Allowed::Unconstrained, Allowed::Undefined) => Fit::Wider,
        (Allowed::Unconstrained, _) => Fit::Within,
        (_, Allowed::Undefined) => Fit::Broken,
        // Zeros of opposite signs differ in their bits only, and drivers may ignore the sign.
        (Allowed::Exact(_), Allowed::Exact(_)) if !matches!(channel, Channel::Float(_)) => {
            Fit::Broken
        }
        _ => match (earlier.bounds(channel), later.bounds(channel)) {
            (Some((lo, hi)), Some((least, most))) if lo <= least && most <= hi => Fit::Within,
            (Some((lo, hi)), Some((least, most))) if lo <= most && least <= hi => Fit::Wider,
            (_, Some(_)) => Fit::Broken,
            (_, None) => Fit::Wider,
        },
    }
}

impl Output {
    /// The violation whose wrong components start at `offsets`, the first being a `channel`.
    fn violation(
        &self,
        resource: ResourceId,
        channel: Channel,
        offsets: Vec<usize>,
        found: impl Fn(usize, Channel) -> Allowed,
    ) -> Option<Violation> {
        let offset = *offsets.first()?;
        let texel = offset / self.format.bytes();
        let pixel = self.image.map(|ImageShape { width, height, .. }| {
            let (width, height) = (width.max(1) as usize, height.max(1) as usize);
            [texel % width, texel / width % height, texel / width / height].map(|at| at as u32)
        });
        let (channel, shown) = match pixel {
            Some(_) => {
                let all = (0..self.format.count.into())
                    .map(|at| texel * self.format.bytes() + self.format.offset(at));
                (
                    self.format.channel,
                    all.filter(|&at| self.contents.holds(at, self.format.channel)).collect(),
                )
            }
            None => (channel, vec![offset]),
        };
        let allowed = shown.iter().map(|&at| self.contents.get(at, channel)).collect();
        let found = shown.iter().map(|&at| found(at, channel)).collect();
        Some(Violation {
            resource,
            name: self.name.clone(),
            offset,
            pixel,
            channel,
            allowed,
            found,
            offsets,
        })
    }
}

impl Judgement {
    /// This judgement, with each component unconstrained that `other`, of the same scene, has otherwise.
    pub(super) fn where_it_agrees_with(mut self, other: &Self) -> Self {
        for (Output { contents, .. }, Output { contents: others, .. }) in
            self.outputs.values_mut().zip(other.outputs.values())
        {
            let differing = contents.components().chain(others.components());
            let differing = differing
                .filter(|&(at, channel, _)| contents.get(at, channel) != others.get(at, channel));
            for (offset, channel, _) in Vec::from_iter(differing) {
                contents.set(offset, channel, Allowed::Unconstrained);
            }
        }
        self
    }

    /// Whether the judge has followed every loop to its end. It skips one that a branch too close to call
    /// leads to or leaves.
    pub fn surely_ends(&self) -> bool {
        !self.skips_loop
    }

    /// Whether the scene surely ends, and the usual fuel is enough for one that takes `times` as long.
    pub fn leaves_room_for(&self, times: u64) -> bool {
        let (usual, (batch, scene)) = (Options::default(), self.fuel_used);
        self.surely_ends() && batch <= usual.fuel / times && scene <= usual.scene_fuel / times
    }

    /// The first of `outputs` that holds what it may not. A missing byte is wrong.
    pub fn check(&self, outputs: &Outputs) -> Option<Violation> {
        self.outputs.iter().find_map(|(&id, output)| {
            let data = outputs.get(&id).map_or(&[][..], Vec::as_slice);
            if output.contents.plainly_allows(data) {
                return None;
            }
            let found = |offset: usize, channel: Channel| match data
                .get(offset..offset + channel.bytes())
            {
                Some(bytes) => Allowed::Exact(channel.load(bytes)),
                None => Allowed::Undefined,
            };
            let is_wrong = |&(offset, channel, allowed): &_| {
                fit(allowed, found(offset, channel), channel) == Fit::Broken
            };
            let mut wrong = output.contents.components().filter(is_wrong).peekable();
            let &(_, channel, _) = wrong.peek()?;
            output.violation(id, channel, wrong.map(|(offset, ..)| offset).collect(), found)
        })
    }

    /// One result that is allowed: the middle of each range, and zero where anything is allowed.
    pub fn witness(&self) -> Outputs {
        self.outputs.iter().map(|(&id, output)| (id, output.contents.witness())).collect()
    }

    /// The components of an output in order, each with its byte offset.
    ///
    /// Those of a buffer are typed as a shader wrote them, or else by the buffer's format.
    pub fn components(
        &self,
        resource: ResourceId,
    ) -> impl Iterator<Item = (usize, Channel, Allowed)> {
        self.outputs.get(&resource).into_iter().flat_map(|output| output.contents.components())
    }

    /// How many components are constrained.
    pub fn constrained(&self) -> Constrained {
        let mut counts = Constrained::default();
        for Output { contents, .. } in self.outputs.values() {
            let (written, constrained) = contents.count_written();
            counts.total += contents.count();
            counts.written += written;
            counts.constrained += constrained;
        }
        counts
    }

    /// The number of different values other than zero that written components are held to, up to `most`.
    pub(super) fn variety(&self, most: usize) -> usize {
        let mut seen = Vec::new();
        for (channel, allowed) in self.outputs.values().flat_map(|it| it.contents.written()) {
            let is_new = |it: &(f64, f64)| !(it.0..=it.1).contains(&0.0) && !seen.contains(it);
            seen.extend(allowed.bounds(channel).filter(is_new));
            if seen.len() == most {
                break;
            }
        }
        seen.len()
    }

    /// How many blocks of the shaders under test ran.
    pub fn blocks(&self) -> Blocks {
        self.blocks
    }

    /// The most back edges that any one invocation took, in all its loops together.
    pub fn max_loop_iterations(&self) -> u64 {
        self.max_loop_iterations
    }

    /// Whether an operand that a compiler may turn into a condition has been undefined.
    pub fn chooses_by_undefined(&self) -> bool {
        self.chooses_by_undefined
    }

    /// The profile of the shader that [`Options::profile`](super::Options::profile) named.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }
}

/// Holds the judgement of a scene against that of the scene that it was made from.
pub fn compare(earlier: &Judgement, later: &Judgement) -> Relation {
    let mut worst = Fit::Within;
    for (&id, old) in &earlier.outputs {
        let Some(new) =
            later.outputs.get(&id).filter(|new| new.contents.size() == old.contents.size())
        else {
            worst = Fit::Wider;
            continue;
        };
        if old.contents == new.contents {
            continue;
        }
        // The two may have written the same bytes as different types. A range has meaning in its own.
        let ranges =
            new.contents.components().filter(|(.., allowed)| matches!(allowed, Allowed::Range(..)));
        let mut wrong = Vec::new();
        let mut first: Option<(usize, Channel)> = None;
        for (offset, channel, _) in old.contents.components().chain(ranges) {
            let fit =
                fit(old.contents.get(offset, channel), new.contents.get(offset, channel), channel);
            worst = worst.max(fit);
            if fit == Fit::Broken {
                wrong.push(offset);
                first = first.filter(|&(least, _)| least <= offset).or(Some((offset, channel)));
            }
        }
        wrong.sort();
        wrong.dedup();
        let found = |offset, channel| new.contents.get(offset, channel);
        if let Some(violation) =
            first.and_then(|(_, channel)| old.violation(id, channel, wrong, found))
        {
            return Relation::Broken(violation.into());
        }
    }
    if worst == Fit::Within { Relation::Within } else { Relation::Wider }
}

impl Violation {
    fn describe(&self, components: &[Allowed]) -> String {
        let number = |x: f64| {
            if matches!(self.channel, Channel::Float(16 | 32)) {
                (x as f32).to_string()
            } else {
                x.to_string()
            }
        };
        let one = |allowed: &Allowed| match (*allowed, allowed.bounds(self.channel)) {
            (Allowed::Exact(bits), _) if self.channel == Channel::Uint(64) => bits.to_string(),
            (Allowed::Exact(bits), _) if self.channel == Channel::Sint(64) => {
                (bits as i64).to_string()
            }
            (_, Some((lo, hi))) if lo < hi => format!("{} to {}", number(lo), number(hi)),
            (_, Some((x, _))) => number(x),
            (Allowed::Undefined, _) => "undefined".into(),
            _ => "anything".into(),
        };
        let all = components.iter().map(one).collect::<Vec<_>>().join(", ");
        if components.len() == 1 { all } else { format!("({all})") }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pixel {
            Some([x, y, 0]) => write!(f, "`{}` at ({x}, {y})", self.name)?,
            Some([x, y, z]) => write!(f, "`{}` at ({x}, {y}, {z})", self.name)?,
            None => write!(f, "`{}` at byte {}", self.name, self.offset)?,
        }
        write!(
            f,
            ": expected {}, got {}",
            self.describe(&self.allowed),
            self.describe(&self.found)
        )?;
        match self.offsets.len() {
            1 => Ok(()),
            count => write!(f, "; {count} components are wrong"),
        }
    }
}
