//! Descriptors: what a pipeline's shaders find where.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Resource, ResourceId, SamplerId};

/// Where a shader finds a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    /// The `DescriptorSet`.
    pub set: u32,
    /// The `Binding`.
    pub binding: u32,
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "set {} binding {}", self.set, self.binding)
    }
}

/// One descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    /// Where it is.
    pub slot: Slot,
    /// What it is.
    pub bound: Bound,
    /// How much of its resource a shader sees.
    pub view: View,
}

impl Binding {
    /// A descriptor that shows all of its resource.
    pub fn new(slot: Slot, bound: Bound) -> Self {
        Self { slot, bound, view: View::Whole }
    }
}

/// The part of a resource that a descriptor shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum View {
    /// All of it.
    Whole,
    /// These bytes of a uniform or storage buffer, which has them all.
    Bytes { offset: usize, size: usize },
    /// The levels of an image from this one on.
    FromLevel(u32),
}

impl View {
    /// The bytes that it shows of `resource`.
    pub fn bytes(self, resource: &Resource) -> std::ops::Range<usize> {
        match self {
            Self::Bytes { offset, size } => offset..offset + size,
            _ => 0..resource.data.len(),
        }
    }
}

/// What a descriptor holds. An image may be bound as a buffer, which then holds its data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Bound {
    /// A uniform buffer.
    Uniform(ResourceId),
    /// A storage buffer.
    Storage(ResourceId),
    /// An image that is sampled or fetched from.
    Texture(ResourceId),
    /// An image that is read and written.
    StorageImage(ResourceId),
    /// A sampler.
    Sampler(SamplerId),
    /// An image together with its sampler.
    Combined(ResourceId, SamplerId),
    /// A buffer whose elements are fetched as texels.
    UniformTexels(ResourceId),
    /// A buffer whose elements are read and written as texels.
    StorageTexels(ResourceId),
}

impl Bound {
    /// The resource, if it has one.
    pub fn resource(self) -> Option<ResourceId> {
        match self {
            Self::Uniform(id)
            | Self::Storage(id)
            | Self::Texture(id)
            | Self::StorageImage(id)
            | Self::UniformTexels(id)
            | Self::StorageTexels(id)
            | Self::Combined(id, _) => Some(id),
            Self::Sampler(_) => None,
        }
    }

    /// The resource, if a shader may write it.
    pub fn stored(self) -> Option<ResourceId> {
        match self {
            Self::Storage(id) | Self::StorageImage(id) | Self::StorageTexels(id) => Some(id),
            _ => None,
        }
    }
}
