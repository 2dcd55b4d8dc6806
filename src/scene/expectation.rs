//! What a scene says of its own outputs: Amber's `EXPECT`.

use serde::{Deserialize, Serialize};

use super::ResourceId;

/// A check on one resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// The number of commands that have run when it is checked.
    pub after: usize,
    /// The resource that is checked.
    pub resource: ResourceId,
    /// What must hold.
    pub check: Check,
}

/// A rectangle of pixels, from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// The first column.
    pub x: u32,
    /// The first row.
    pub y: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

/// How far a value may be from the expected one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tolerance {
    /// By this much.
    Absolute(f64),
    /// By this percentage of the expected value.
    Percent(f64),
}

/// What must hold of a resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Check {
    /// `EQ_RGB` and `EQ_RGBA`: every pixel of a region has these 3 or 4 components, out of 255.
    Colour { region: Region, colour: Vec<f64>, tolerance: Vec<Tolerance> },
    /// `EQ`: the components from this byte on have these values.
    Values { offset: usize, values: Vec<f64>, tolerance: Vec<Tolerance> },
    /// `EQ_BUFFER`: it holds the same bytes as another.
    Same { other: ResourceId },
    /// `RMSE_BUFFER`: the root of the mean squared difference from another is within a limit.
    Rmse { other: ResourceId, limit: f64 },
    /// `EQ_HISTOGRAM_EMD_BUFFER`: its histograms are within a distance of another's.
    Histogram { other: ResourceId, limit: f64 },
}
