//! The fixed functions of a graphics pipeline. The default of each does nothing.

use serde::{Deserialize, Serialize};

use super::ResourceId;

/// All that a graphics pipeline has beyond its shaders, vertex inputs and colour attachments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The buffer of unsigned integers that an indexed draw reads.
    pub indices: Option<ResourceId>,
    /// The depth and stencil attachment. Without one, neither test takes place.
    pub depth_image: Option<ResourceId>,
    /// Where clip space lands. Without one, on the whole framebuffer, with depths from 0 to 1.
    pub viewport: Option<Viewport>,
    /// How triangles are drawn.
    pub polygon_mode: PolygonMode,
    /// The depth test.
    pub depth: Depth,
    /// The stencil test, of front and of back faces.
    pub stencil: Option<[StencilFace; 2]>,
    /// How colour and alpha are blended into every attachment.
    pub blend: Option<[Blend; 2]>,
}

/// Where clip space lands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    /// Of the top left corner, in pixels.
    pub position: [f32; 2],
    /// In pixels.
    pub size: [f32; 2],
    /// The depths of the near and the far plane.
    pub depths: [f32; 2],
}

impl State {
    /// The viewport, in a framebuffer of `frame` pixels.
    pub fn viewport_in(&self, frame: [u32; 2]) -> Viewport {
        let size = frame.map(|side| side as f32);
        self.viewport.unwrap_or(Viewport { position: [0.0; 2], size, depths: [0.0, 1.0] })
    }
}

/// How triangles are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PolygonMode {
    /// Whole.
    #[default]
    Fill,
    /// As their edges.
    Line,
    /// As their vertices.
    Point,
}

/// When a new value passes against a stored one. Vulkan's `VkCompareOp`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    #[default]
    Always,
}

impl Comparison {
    /// Whether it holds of two values in this order.
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Never => false,
            Self::Less => order.is_lt(),
            Self::Equal => order.is_eq(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::NotEqual => order.is_ne(),
            Self::GreaterOrEqual => order.is_ge(),
            Self::Always => true,
        }
    }
}

/// The depth test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Depth {
    /// Whether it takes place. If not, nothing is written either.
    pub is_tested: bool,
    /// Whether a fragment that passes writes its depth.
    pub is_written: bool,
    /// When a fragment passes.
    pub comparison: Comparison,
    /// Whether depths are clamped to the viewport's, instead of primitives being clipped.
    pub is_clamped: bool,
    /// What is added to the depth of a triangle.
    pub bias: Bias,
}

/// What is added to the depth of a triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bias {
    /// The multiple of the least difference that the attachment resolves.
    pub constant: f32,
    /// The limit of the sum, unless it is 0.
    pub clamp: f32,
    /// The multiple of the triangle's slope.
    pub slope: f32,
}

/// The stencil test of one face. Vulkan's `VkStencilOpState`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StencilFace {
    pub on_fail: StencilOp,
    pub on_pass: StencilOp,
    pub on_depth_fail: StencilOp,
    pub comparison: Comparison,
    pub compare_mask: u8,
    pub write_mask: u8,
    pub reference: u8,
}

impl Default for StencilFace {
    fn default() -> Self {
        Self {
            on_fail: StencilOp::Keep,
            on_pass: StencilOp::Keep,
            on_depth_fail: StencilOp::Keep,
            comparison: Comparison::Always,
            compare_mask: u8::MAX,
            write_mask: u8::MAX,
            reference: 0,
        }
    }
}

/// What happens to a stencil value. Vulkan's `VkStencilOp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StencilOp {
    Keep,
    Zero,
    Replace,
    IncrementAndClamp,
    DecrementAndClamp,
    Invert,
    IncrementAndWrap,
    DecrementAndWrap,
}

/// How a fragment's colour, or its alpha, is combined with the attachment's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blend {
    /// The weight of the fragment.
    pub source: BlendFactor,
    /// The weight of the attachment.
    pub destination: BlendFactor,
    /// What is done with the two.
    pub operation: BlendOp,
}

impl Default for Blend {
    fn default() -> Self {
        Self { source: BlendFactor::One, destination: BlendFactor::Zero, operation: BlendOp::Add }
    }
}

/// Vulkan's `VkBlendFactor`. Amber cannot set a constant colour, so those factors are 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlendFactor {
    Zero,
    One,
    Source,
    OneMinusSource,
    Destination,
    OneMinusDestination,
    SourceAlpha,
    OneMinusSourceAlpha,
    DestinationAlpha,
    OneMinusDestinationAlpha,
    SourceAlphaSaturated,
    Second,
    OneMinusSecond,
    SecondAlpha,
    OneMinusSecondAlpha,
}

/// Vulkan's `VkBlendOp`, without extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlendOp {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
}
