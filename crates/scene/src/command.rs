//! What happens in a scene.

use serde::{Deserialize, Serialize};

use super::{PipelineId, ResourceId};

/// One thing that happens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    /// Fills a pipeline's attachments. The colour is as a shader would see it.
    Clear { pipeline: PipelineId, colour: [f64; 4], depth: f32, stencil: u8 },
    /// Draws.
    Draw { pipeline: PipelineId, vertices: Vertices },
    /// Runs this many workgroups along each axis.
    Dispatch { pipeline: PipelineId, groups: [u32; 3] },
    /// Copies all the bytes of one resource to another of the same size.
    Copy { from: ResourceId, to: ResourceId },
}

impl Command {
    /// A clear to `colour`, and to the far plane.
    pub fn clear(pipeline: PipelineId, colour: [f64; 4]) -> Self {
        Self::Clear { pipeline, colour, depth: 1.0, stencil: 0 }
    }

    /// The pipeline that it uses.
    pub fn pipeline(self) -> Option<PipelineId> {
        match self {
            Self::Clear { pipeline, .. }
            | Self::Draw { pipeline, .. }
            | Self::Dispatch { pipeline, .. } => Some(pipeline),
            Self::Copy { .. } => None,
        }
    }
}

/// How vertices make primitives. No index restarts a strip or a fan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topology {
    /// Each three make a triangle.
    TriangleList,
    /// Each makes a triangle with the two before it.
    TriangleStrip,
    /// Each makes a triangle with the one before it and the first.
    TriangleFan,
    /// Each is a point.
    PointList,
    /// Each two make a line.
    LineList,
    /// Each makes a line with the one before it.
    LineStrip,
    /// Each four make a line, of the middle two.
    LineListWithAdjacency,
    /// A strip without its first and its last vertex.
    LineStripWithAdjacency,
    /// Each six make a triangle, of the even ones.
    TriangleListWithAdjacency,
    /// A strip of the even vertices.
    TriangleStripWithAdjacency,
}

impl Topology {
    /// The number of vertices in a primitive.
    pub fn corners(self) -> usize {
        match self {
            Self::PointList => 1,
            Self::LineList
            | Self::LineStrip
            | Self::LineListWithAdjacency
            | Self::LineStripWithAdjacency => 2,
            _ => 3,
        }
    }

    /// Which of `count` vertices make each primitive, with the provoking one first. Only the first
    /// [`Self::corners`] of each count.
    pub fn primitives(self, count: usize) -> impl Iterator<Item = [usize; 3]> {
        let (first, step) = match self {
            Self::PointList => (1, 1),
            Self::LineList => (2, 2),
            Self::LineStrip => (2, 1),
            Self::LineListWithAdjacency => (4, 4),
            Self::LineStripWithAdjacency => (4, 1),
            Self::TriangleList => (3, 3),
            Self::TriangleStrip | Self::TriangleFan => (3, 1),
            Self::TriangleListWithAdjacency => (6, 6),
            Self::TriangleStripWithAdjacency => (6, 2),
        };
        (0..(count + 1).saturating_sub(first)).step_by(step).map(move |at| match self {
            Self::TriangleStrip if at % 2 == 1 => [at, at + 2, at + 1],
            Self::TriangleFan => [at + 1, at + 2, 0],
            Self::LineListWithAdjacency | Self::LineStripWithAdjacency => [at + 1, at + 2, 0],
            Self::TriangleStripWithAdjacency if at % 4 == 2 => [at, at + 4, at + 2],
            Self::TriangleListWithAdjacency | Self::TriangleStripWithAdjacency => {
                [at, at + 2, at + 4]
            }
            _ => [at, at + 1, at + 2],
        })
    }
}

/// `count` numbers from `first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// The first number.
    pub first: u32,
    /// How many there are.
    pub count: u32,
}

impl Run {
    /// Only 0.
    pub const ONE: Self = Self { first: 0, count: 1 };

    /// The numbers.
    pub fn range(self) -> std::ops::Range<u32> {
        self.first..self.first.saturating_add(self.count)
    }
}

/// The vertices of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Vertices {
    /// A rectangle in pixels, as a strip. Its [corners](Vertices::corners) are at location 0, and
    /// the pipeline's own attributes are not used.
    Rect { position: [f32; 2], size: [f32; 2] },
    /// The same, as a list of two triangles for each of so many columns and rows.
    Grid { position: [f32; 2], size: [f32; 2], cells: [u32; 2] },
    /// Vertices of the pipeline's attributes. `run` holds each `VertexIndex`; or, if it is indexed,
    /// the first `count` indices each do, once `first` is added to them.
    Array { topology: Topology, run: Run, is_indexed: bool, instances: Run },
}

impl Vertices {
    /// One instance of the first `count` vertices.
    pub fn array(topology: Topology, count: u32) -> Self {
        let run = Run { first: 0, count };
        Self::Array { topology, run, is_indexed: false, instances: Run::ONE }
    }

    /// How they make primitives.
    pub fn topology(self) -> Topology {
        match self {
            Self::Rect { .. } => Topology::TriangleStrip,
            Self::Grid { .. } => Topology::TriangleList,
            Self::Array { topology, .. } => topology,
        }
    }

    /// The vertices of a rectangle or a grid in a framebuffer of `frame` pixels: in clip space, in
    /// Amber's order, and rounded as Amber rounds them. An array has none.
    pub fn corners(self, frame: [u32; 2]) -> Option<Vec<[f32; 2]>> {
        let (position, size, cells) = match self {
            Self::Rect { position, size } => (position, size, None),
            Self::Grid { position, size, cells } => (position, size, Some(cells)),
            Self::Array { .. } => return None,
        };
        let [x, y] = [0, 1].map(|axis| position[axis] / frame[axis] as f32 * 2.0 - 1.0);
        let [width, height] = [0, 1].map(|axis| size[axis] / frame[axis] as f32 * 2.0);
        let Some([columns, rows]) = cells else {
            return Some(vec![[x, y + height], [x, y], [x + width, y + height], [x + width, y]]);
        };
        let cell = |row: u32, column: u32| {
            let [x0, x1] = [column, column + 1].map(|at| x + width / columns as f32 * at as f32);
            let [y0, y1] = [row, row + 1].map(|at| y + height / rows as f32 * at as f32);
            [[x1, y1], [x0, y1], [x0, y0], [x1, y1], [x0, y0], [x1, y0]]
        };
        Some((0..rows).flat_map(|row| (0..columns).flat_map(move |at| cell(row, at))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn primitives_are_vulkans() {
        let of = |topology: Topology, count| {
            let all = topology.primitives(count).map(|it| it[..topology.corners()].to_vec());
            all.collect::<Vec<_>>()
        };
        assert_eq!(of(Topology::TriangleList, 5), [[0, 1, 2]]);
        assert_eq!(of(Topology::TriangleStrip, 4), [[0, 1, 2], [1, 3, 2]]);
        assert_eq!(of(Topology::TriangleFan, 4), [[1, 2, 0], [2, 3, 0]]);
        assert_eq!(of(Topology::TriangleStripWithAdjacency, 9), [[0, 2, 4], [2, 6, 4]]);
        assert_eq!(of(Topology::LineStripWithAdjacency, 5), [[1, 2], [2, 3]]);
        assert_eq!(of(Topology::PointList, 2), [[0], [1]]);
        assert!(of(Topology::TriangleFan, 2).is_empty());
    }
}
