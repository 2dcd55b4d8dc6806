//! The keywords of each enumeration, for the reader and the writer alike.

use crate::{
    AddressMode, BlendFactor, BlendOp, Border, BorderColour, Bound, Comparison, Filter, ImageKind,
    PolygonMode, Requirement, ResourceId, Stage, StencilOp, Topology,
};

pub type Keywords<T> = &'static [(&'static str, T)];

/// The first keyword for `value`.
pub fn keyword<T: PartialEq>(keywords: Keywords<T>, value: T) -> &'static str {
    keywords.iter().find(|(_, known)| *known == value).map_or("", |(keyword, _)| keyword)
}

pub const SWITCH: Keywords<bool> = &[("on", true), ("off", false)];

pub const STAGES: Keywords<Stage> = Stage::NAMED;

pub const REQUIREMENTS: Keywords<fn(String) -> Requirement> = &[
    ("INSTANCE_EXTENSION", Requirement::InstanceExtension),
    ("DEVICE_EXTENSION", Requirement::DeviceExtension),
    ("DEVICE_FEATURE", Requirement::Feature),
    ("DEVICE_PROPERTY", Requirement::Property),
];

/// The descriptors that hold a resource and nothing else.
pub const DESCRIPTORS: Keywords<fn(ResourceId) -> Bound> = &[
    ("uniform", Bound::Uniform),
    ("storage", Bound::Storage),
    ("uniform_dynamic", Bound::Uniform),
    ("storage_dynamic", Bound::Storage),
    ("sampled_image", Bound::Texture),
    ("storage_image", Bound::StorageImage),
    ("uniform_texel_buffer", Bound::UniformTexels),
    ("storage_texel_buffer", Bound::StorageTexels),
];

pub const FILTERS: Keywords<Filter> = &[("nearest", Filter::Nearest), ("linear", Filter::Linear)];

pub const ADDRESS_MODES: Keywords<AddressMode> = &[
    ("repeat", AddressMode::Repeat),
    ("mirrored_repeat", AddressMode::MirroredRepeat),
    ("clamp_to_edge", AddressMode::ClampToEdge),
    ("clamp_to_border", AddressMode::ClampToBorder),
];

pub const BORDERS: Keywords<Border> = &[
    (
        "float_transparent_black",
        Border { colour: BorderColour::TransparentBlack, is_integer: false },
    ),
    ("float_opaque_black", Border { colour: BorderColour::OpaqueBlack, is_integer: false }),
    ("float_opaque_white", Border { colour: BorderColour::OpaqueWhite, is_integer: false }),
    ("int_transparent_black", Border { colour: BorderColour::TransparentBlack, is_integer: true }),
    ("int_opaque_black", Border { colour: BorderColour::OpaqueBlack, is_integer: true }),
    ("int_opaque_white", Border { colour: BorderColour::OpaqueWhite, is_integer: true }),
];

/// The last three are isoshade's own: Amber has no layers.
pub const IMAGE_KINDS: Keywords<ImageKind> = &[
    ("DIM_1D", ImageKind::D1),
    ("DIM_2D", ImageKind::D2),
    ("DIM_3D", ImageKind::D3),
    ("DIM_2D_ARRAY", ImageKind::D2Array),
    ("DIM_CUBE", ImageKind::Cube),
    ("DIM_CUBE_ARRAY", ImageKind::CubeArray),
];

pub const TOPOLOGIES: Keywords<Topology> = &[
    ("TRIANGLE_LIST", Topology::TriangleList),
    ("TRIANGLE_STRIP", Topology::TriangleStrip),
    ("TRIANGLE_FAN", Topology::TriangleFan),
    ("POINT_LIST", Topology::PointList),
    ("LINE_LIST", Topology::LineList),
    ("LINE_STRIP", Topology::LineStrip),
    ("LINE_LIST_WITH_ADJACENCY", Topology::LineListWithAdjacency),
    ("LINE_STRIP_WITH_ADJACENCY", Topology::LineStripWithAdjacency),
    ("TRIANGLE_LIST_WITH_ADJACENCY", Topology::TriangleListWithAdjacency),
    ("TRIANGLE_STRIP_WITH_ADJACENCY", Topology::TriangleStripWithAdjacency),
];

pub const POLYGON_MODES: Keywords<PolygonMode> =
    &[("fill", PolygonMode::Fill), ("line", PolygonMode::Line), ("point", PolygonMode::Point)];

pub const COMPARE_OPS: Keywords<Comparison> = &[
    ("never", Comparison::Never),
    ("less", Comparison::Less),
    ("equal", Comparison::Equal),
    ("less_or_equal", Comparison::LessOrEqual),
    ("greater", Comparison::Greater),
    ("not_equal", Comparison::NotEqual),
    ("greater_or_equal", Comparison::GreaterOrEqual),
    ("always", Comparison::Always),
];

pub const COMPARATORS: Keywords<Comparison> = &[
    ("EQ", Comparison::Equal),
    ("NE", Comparison::NotEqual),
    ("LT", Comparison::Less),
    ("LE", Comparison::LessOrEqual),
    ("GT", Comparison::Greater),
    ("GE", Comparison::GreaterOrEqual),
];

pub const STENCIL_OPS: Keywords<StencilOp> = &[
    ("keep", StencilOp::Keep),
    ("zero", StencilOp::Zero),
    ("replace", StencilOp::Replace),
    ("increment_and_clamp", StencilOp::IncrementAndClamp),
    ("decrement_and_clamp", StencilOp::DecrementAndClamp),
    ("invert", StencilOp::Invert),
    ("increment_and_wrap", StencilOp::IncrementAndWrap),
    ("decrement_and_wrap", StencilOp::DecrementAndWrap),
];

pub const BLEND_FACTORS: Keywords<BlendFactor> = &[
    ("zero", BlendFactor::Zero),
    ("one", BlendFactor::One),
    ("src_color", BlendFactor::Source),
    ("one_minus_src_color", BlendFactor::OneMinusSource),
    ("dst_color", BlendFactor::Destination),
    ("one_minus_dst_color", BlendFactor::OneMinusDestination),
    ("src_alpha", BlendFactor::SourceAlpha),
    ("one_minus_src_alpha", BlendFactor::OneMinusSourceAlpha),
    ("dst_alpha", BlendFactor::DestinationAlpha),
    ("one_minus_dst_alpha", BlendFactor::OneMinusDestinationAlpha),
    ("src_alpha_saturate", BlendFactor::SourceAlphaSaturated),
    ("src1_color", BlendFactor::Second),
    ("one_minus_src1_color", BlendFactor::OneMinusSecond),
    ("src1_alpha", BlendFactor::SecondAlpha),
    ("one_minus_src1_alpha", BlendFactor::OneMinusSecondAlpha),
    ("constant_color", BlendFactor::Zero),
    ("one_minus_constant_color", BlendFactor::One),
    ("constant_alpha", BlendFactor::Zero),
    ("one_minus_constant_alpha", BlendFactor::One),
    // As Amber's parser spells it.
    ("costant_alpha", BlendFactor::Zero),
];

pub const BLEND_OPS: Keywords<BlendOp> = &[
    ("add", BlendOp::Add),
    ("substract", BlendOp::Subtract),
    ("reverse_substract", BlendOp::ReverseSubtract),
    ("min", BlendOp::Min),
    ("max", BlendOp::Max),
];
