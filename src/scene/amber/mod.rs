//! AmberScript, as specified in google/amber's `docs/amber_script.md`.

mod read;
#[cfg(test)]
mod tests;
mod write;

pub use read::read;
pub use write::write;

use super::{AddressMode, Filter, ImageKind, Stage, Topology};

/// The keywords of one enumeration, for the reader and the writer alike.
type Keywords<T> = &'static [(&'static str, T)];

const STAGES: Keywords<Stage> =
    &[("vertex", Stage::Vertex), ("fragment", Stage::Fragment), ("compute", Stage::Compute)];

const FILTERS: Keywords<Filter> = &[("nearest", Filter::Nearest), ("linear", Filter::Linear)];

const ADDRESS_MODES: Keywords<AddressMode> = &[
    ("repeat", AddressMode::Repeat),
    ("mirrored_repeat", AddressMode::MirroredRepeat),
    ("clamp_to_edge", AddressMode::ClampToEdge),
];

const IMAGE_KINDS: Keywords<ImageKind> =
    &[("DIM_1D", ImageKind::D1), ("DIM_2D", ImageKind::D2), ("DIM_3D", ImageKind::D3)];

const TOPOLOGIES: Keywords<Topology> =
    &[("TRIANGLE_LIST", Topology::TriangleList), ("TRIANGLE_STRIP", Topology::TriangleStrip)];
