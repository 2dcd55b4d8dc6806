//! A scene's samplers and fixed functions in wgpu's terms.

use super::{formats, unsupported};
use crate::Stop;
use isoshade_scene::{
    AddressMode, Bias, Blend, BlendFactor, BlendOp, BorderColour, Comparison, Filter, Format,
    PolygonMode, Sampler, State, StencilFace, StencilOp,
};

pub fn sampler(sampler: &Sampler) -> Result<wgpu::SamplerDescriptor<'static>, Stop> {
    let [address_mode_u, address_mode_v, address_mode_w] = sampler.address.map(|mode| match mode {
        AddressMode::Repeat => wgpu::AddressMode::Repeat,
        AddressMode::MirroredRepeat => wgpu::AddressMode::MirrorRepeat,
        AddressMode::ClampToEdge => wgpu::AddressMode::ClampToEdge,
        AddressMode::ClampToBorder => wgpu::AddressMode::ClampToBorder,
    });
    let [mag_filter, min_filter] =
        [sampler.mag_filter, sampler.min_filter].map(|filter| match filter {
            Filter::Nearest => wgpu::FilterMode::Nearest,
            Filter::Linear => wgpu::FilterMode::Linear,
        });
    let border_color = match sampler.border.colour {
        _ if !sampler.address.contains(&AddressMode::ClampToBorder) => None,
        _ if sampler.border.is_integer => {
            return unsupported("a border of integers, which wgpu lacks");
        }
        BorderColour::TransparentBlack => Some(wgpu::SamplerBorderColor::TransparentBlack),
        BorderColour::OpaqueBlack => Some(wgpu::SamplerBorderColor::OpaqueBlack),
        BorderColour::OpaqueWhite => Some(wgpu::SamplerBorderColor::OpaqueWhite),
    };
    // Every level of detail up to 0 magnifies the first level.
    let [lod_min_clamp, lod_max_clamp] = sampler.lod.map(|lod| lod.max(0.0));
    Ok(wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        address_mode_w,
        mag_filter,
        min_filter,
        border_color,
        lod_min_clamp,
        lod_max_clamp,
        compare: sampler.comparison.map(compare),
        ..Default::default()
    })
}

fn compare(comparison: Comparison) -> wgpu::CompareFunction {
    match comparison {
        Comparison::Never => wgpu::CompareFunction::Never,
        Comparison::Less => wgpu::CompareFunction::Less,
        Comparison::Equal => wgpu::CompareFunction::Equal,
        Comparison::LessOrEqual => wgpu::CompareFunction::LessEqual,
        Comparison::Greater => wgpu::CompareFunction::Greater,
        Comparison::NotEqual => wgpu::CompareFunction::NotEqual,
        Comparison::GreaterOrEqual => wgpu::CompareFunction::GreaterEqual,
        Comparison::Always => wgpu::CompareFunction::Always,
    }
}

pub fn polygon_mode(mode: PolygonMode) -> wgpu::PolygonMode {
    match mode {
        PolygonMode::Fill => wgpu::PolygonMode::Fill,
        PolygonMode::Line => wgpu::PolygonMode::Line,
        PolygonMode::Point => wgpu::PolygonMode::Point,
    }
}

/// The face whose masks and reference hold for both, since wgpu has only one set of those.
pub fn leading_face(state: &State) -> Result<StencilFace, Stop> {
    let numbers = |it: StencilFace| (it.compare_mask, it.write_mask, it.reference);
    let is_idle = |it: StencilFace| {
        it.comparison == Comparison::Always
            && [it.on_pass, it.on_depth_fail] == [StencilOp::Keep; 2]
    };
    match state.stencil.unwrap_or_default() {
        [front, back] if is_idle(front) => Ok(back),
        [front, back] if is_idle(back) || numbers(front) == numbers(back) => Ok(front),
        _ => unsupported("stencil masks or references that differ by face, which wgpu lacks"),
    }
}

pub fn depth_stencil(
    state: &State,
    format: Format,
    has_triangles: bool,
) -> Result<wgpu::DepthStencilState, Stop> {
    let (format, depth) = (formats::texture(format)?, state.depth);
    let Bias { constant, clamp, slope } = if has_triangles { depth.bias } else { Bias::default() };
    if constant.fract() != 0.0 {
        return unsupported("a fraction as the constant of a depth bias, which wgpu lacks");
    }
    let mut stencil = wgpu::StencilState::default();
    if let Some(faces) = state.stencil.filter(|_| format.has_stencil_aspect()) {
        let ([front, back], leading) = (faces.map(stencil_face), leading_face(state)?);
        let (read_mask, write_mask) = (leading.compare_mask.into(), leading.write_mask.into());
        stencil = wgpu::StencilState { front, back, read_mask, write_mask };
    }
    let has_depth = format.has_depth_aspect();
    let comparison = if depth.is_tested { depth.comparison } else { Comparison::Always };
    Ok(wgpu::DepthStencilState {
        format,
        depth_write_enabled: has_depth.then_some(depth.is_tested && depth.is_written),
        depth_compare: has_depth.then_some(compare(comparison)),
        stencil,
        bias: wgpu::DepthBiasState { constant: constant as i32, slope_scale: slope, clamp },
    })
}

fn stencil_face(face: StencilFace) -> wgpu::StencilFaceState {
    let [fail_op, pass_op, depth_fail_op] =
        [face.on_fail, face.on_pass, face.on_depth_fail].map(|op| match op {
            StencilOp::Keep => wgpu::StencilOperation::Keep,
            StencilOp::Zero => wgpu::StencilOperation::Zero,
            StencilOp::Replace => wgpu::StencilOperation::Replace,
            StencilOp::IncrementAndClamp => wgpu::StencilOperation::IncrementClamp,
            StencilOp::DecrementAndClamp => wgpu::StencilOperation::DecrementClamp,
            StencilOp::Invert => wgpu::StencilOperation::Invert,
            StencilOp::IncrementAndWrap => wgpu::StencilOperation::IncrementWrap,
            StencilOp::DecrementAndWrap => wgpu::StencilOperation::DecrementWrap,
        });
    wgpu::StencilFaceState { compare: compare(face.comparison), fail_op, depth_fail_op, pass_op }
}

pub fn blend(both: [Blend; 2]) -> wgpu::BlendState {
    let [color, alpha] = both.map(|blend| {
        let operation = match blend.operation {
            BlendOp::Add => wgpu::BlendOperation::Add,
            BlendOp::Subtract => wgpu::BlendOperation::Subtract,
            BlendOp::ReverseSubtract => wgpu::BlendOperation::ReverseSubtract,
            BlendOp::Min => wgpu::BlendOperation::Min,
            BlendOp::Max => wgpu::BlendOperation::Max,
        };
        let [src_factor, dst_factor] =
            [blend.source, blend.destination].map(|factor| match factor {
                // These ignore their factors, and wgpu wants that said.
                _ if matches!(blend.operation, BlendOp::Min | BlendOp::Max) => {
                    wgpu::BlendFactor::One
                }
                BlendFactor::Zero => wgpu::BlendFactor::Zero,
                BlendFactor::One => wgpu::BlendFactor::One,
                BlendFactor::Source => wgpu::BlendFactor::Src,
                BlendFactor::OneMinusSource => wgpu::BlendFactor::OneMinusSrc,
                BlendFactor::Destination => wgpu::BlendFactor::Dst,
                BlendFactor::OneMinusDestination => wgpu::BlendFactor::OneMinusDst,
                BlendFactor::SourceAlpha => wgpu::BlendFactor::SrcAlpha,
                BlendFactor::OneMinusSourceAlpha => wgpu::BlendFactor::OneMinusSrcAlpha,
                BlendFactor::DestinationAlpha => wgpu::BlendFactor::DstAlpha,
                BlendFactor::OneMinusDestinationAlpha => wgpu::BlendFactor::OneMinusDstAlpha,
                BlendFactor::SourceAlphaSaturated => wgpu::BlendFactor::SrcAlphaSaturated,
                BlendFactor::Second => wgpu::BlendFactor::Src1,
                BlendFactor::OneMinusSecond => wgpu::BlendFactor::OneMinusSrc1,
                BlendFactor::SecondAlpha => wgpu::BlendFactor::Src1Alpha,
                BlendFactor::OneMinusSecondAlpha => wgpu::BlendFactor::OneMinusSrc1Alpha,
            });
        wgpu::BlendComponent { src_factor, dst_factor, operation }
    });
    wgpu::BlendState { color, alpha }
}
