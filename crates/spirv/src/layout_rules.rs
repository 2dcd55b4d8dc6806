//! Vulkan 1.1's rules for the offsets and strides in a block, which `scalarBlockLayout` lifts.

use rustc_hash::FxHashMap;

use super::{Decoration, Definitions, Id, Module, Op, StorageClass, Type};

/// A vector must not straddle a multiple of this, and a uniform block aligns its aggregates to it.
const ROW: u64 = 16;

/// Whether some block breaks Vulkan 1.1's rules of layout, so that only a device with
/// `scalarBlockLayout` can take the module.
pub fn needs_scalar_layout(module: &Module) -> bool {
    use StorageClass::{PhysicalStorageBuffer, PushConstant, StorageBuffer, Uniform};
    let definitions = Definitions::of(module);
    let variables = module.all(Op::Variable).filter_map(|inst| definitions.pointee(inst.id?));
    let addresses =
        module.all(Op::TypePointer).filter_map(|inst| match definitions.ty(inst.id?)? {
            &Type::Pointer { class: class @ PhysicalStorageBuffer, pointee } => {
                Some((class, pointee))
            }
            _ => None,
        });
    let mut layouts = Layouts { definitions: &definitions, known: FxHashMap::default() };
    variables.chain(addresses).any(|(class, ty)| {
        let ty = definitions.descriptor_type(ty);
        let is_extended = class == Uniform && !definitions.is_storage_buffer(class, ty);
        matches!(class, Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer)
            && matches!(definitions.ty(ty), Some(Type::Struct { .. }))
            && layouts.extent(Placed { ty, phase: 0, is_extended, matrix: None }).is_none()
    })
}

/// A type at a place in a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Placed {
    ty: Id,
    /// The offset from the last multiple of [`ROW`].
    phase: u64,
    /// Whether the block is a uniform block.
    is_extended: bool,
    /// The `MatrixStride` of the member that holds the type, and whether that is `RowMajor`.
    matrix: Option<(u64, bool)>,
}

#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    alignment: u64,
}

struct Layouts<'d> {
    definitions: &'d Definitions<'d>,
    known: FxHashMap<Placed, Option<Extent>>,
}

impl Layouts<'_> {
    /// The extent of a type, unless it breaks a rule. What lacks a decoration breaks none here.
    fn extent(&mut self, placed: Placed) -> Option<Extent> {
        if let Some(&known) = self.known.get(&placed) {
            return known;
        }
        let extent = self.measure(placed);
        self.known.insert(placed, extent);
        extent
    }

    fn measure(&mut self, placed: Placed) -> Option<Extent> {
        let definitions = self.definitions;
        let least_alignment = if placed.is_extended { ROW } else { 1 };
        let vector = |bytes: usize, count: u32| Extent {
            size: bytes as u64 * u64::from(count),
            alignment: bytes as u64 * u64::from(count).next_power_of_two(),
        };
        match definitions.ty(placed.ty) {
            Some(Type::Struct { members }) => self.structure(placed, members),
            Some(&Type::Matrix { column, count })
                if let Some((scalar, rows)) = definitions.components(column)
                    && let Some((stride, is_row_major)) = placed.matrix =>
            {
                let (lines, length) = if is_row_major { (rows, count) } else { (count, rows) };
                let alignment = vector(scalar.bytes(), length).alignment.max(least_alignment);
                stride
                    .is_multiple_of(alignment)
                    .then_some(Extent { size: stride * u64::from(lines), alignment })
            }
            Some(kind @ &(Type::Array { element, .. } | Type::RuntimeArray { element })) => {
                let length = match *kind {
                    Type::Array { length, .. } => definitions.constant(length).unwrap_or(1),
                    _ => ROW,
                };
                let stride =
                    definitions.decoration(placed.ty, Decoration::ArrayStride).map_or(0, u64::from);
                let at = |index| Placed {
                    ty: element,
                    phase: (placed.phase + index * stride) % ROW,
                    ..placed
                };
                let each = (1..length.min(ROW))
                    .fold(self.extent(at(0)), |all, index| all.and(self.extent(at(index))))?;
                let size =
                    stride.saturating_mul(length.saturating_sub(1)).saturating_add(each.size);
                let alignment = each.alignment.max(least_alignment);
                stride.is_multiple_of(alignment).then_some(Extent { size, alignment })
            }
            _ => Some(match definitions.components(placed.ty) {
                Some((scalar, count)) => vector(scalar.bytes(), count),
                None => Extent { size: 8, alignment: 8 },
            }),
        }
    }

    fn structure(&mut self, placed: Placed, members: &[Id]) -> Option<Extent> {
        let definitions = self.definitions;
        let given =
            |member, kind| definitions.member_decoration(placed.ty, member, kind).map(u64::from);
        let mut members: Vec<_> = (0..)
            .zip(members)
            .filter_map(|(member, &ty)| Some((given(member, Decoration::Offset)?, member, ty)))
            .collect();
        members.sort_unstable();
        let mut whole = Extent { size: 0, alignment: if placed.is_extended { ROW } else { 1 } };
        let mut free = 0;
        for (offset, member, ty) in members {
            let is_row_major = definitions.member_has(placed.ty, member, Decoration::RowMajor);
            let matrix =
                given(member, Decoration::MatrixStride).map(|stride| (stride, is_row_major));
            let phase = (placed.phase + offset) % ROW;
            let Extent { size, alignment } = self.extent(Placed { ty, phase, matrix, ..placed })?;
            let end = offset.saturating_add(size);
            // Nothing may lie in the padding after a structure, an array or a matrix.
            let (is_aligned, next) = match definitions.components(ty) {
                Some(_) => (phase == 0 || phase + size <= ROW, end),
                None => (
                    offset.is_multiple_of(alignment),
                    end.checked_next_multiple_of(alignment).unwrap_or(end),
                ),
            };
            if !is_aligned || offset < free {
                return None;
            }
            (whole, free) = (Extent { size: end, alignment: whole.alignment.max(alignment) }, next);
        }
        Some(whole)
    }
}

#[cfg(test)]
mod tests {
    use super::needs_scalar_layout;
    use crate::text::assemble;
    use isoshade_tools::Validity;

    /// Each block is the type and the offset of its second member, which follows `first`.
    #[test]
    fn it_agrees_with_the_validator() {
        let has_validator = isoshade_testing::program("spirv-val").is_some();
        for (class, first, second, offset, expected) in [
            ("StorageBuffer", "f32", "vec3", 4, false),
            ("StorageBuffer", "vec2", "vec3", 8, true),
            ("StorageBuffer", "f32", "floats", 4, false),
            ("Uniform", "f32", "floats", 16, true),
            ("PushConstant", "f32", "floats", 4, false),
            ("StorageBuffer", "f32", "packed", 16, true),
            ("Uniform", "f32", "spaced", 16, false),
            ("StorageBuffer", "f32", "spaced", 4, true),
            ("StorageBuffer", "vec3", "f32", 12, false),
            ("StorageBuffer", "spaced", "f32", 28, true),
            ("StorageBuffer", "f32", "inner", 16, false),
            ("StorageBuffer", "f32", "inner", 8, true),
            ("StorageBuffer", "f32", "mat2", 8, false),
            ("Uniform", "f32", "mat2", 16, true),
        ] {
            let matrix =
                "OpMemberDecorate %block 1 ColMajor  OpMemberDecorate %block 1 MatrixStride 8";
            let binding = "OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 0";
            let text = format!(
                "OpCapability Shader  OpMemoryModel Logical GLSL450
                 OpEntryPoint GLCompute %main \"main\"  OpExecutionMode %main LocalSize 1 1 1  {} {}
                 OpDecorate %floats ArrayStride 4  OpDecorate %packed ArrayStride 12  OpDecorate %spaced ArrayStride 16
                 OpMemberDecorate %inner 0 Offset 0  OpMemberDecorate %inner 1 Offset 4  OpDecorate %block Block
                 OpMemberDecorate %block 0 Offset 0  OpMemberDecorate %block 1 Offset {offset}
                 %void = OpTypeVoid  %function = OpTypeFunction %void  %u32 = OpTypeInt 32 0  %two = OpConstant %u32 2
                 %f32 = OpTypeFloat 32  %vec2 = OpTypeVector %f32 2  %vec3 = OpTypeVector %f32 3
                 %mat2 = OpTypeMatrix %vec2 2  %floats = OpTypeArray %f32 %two  %packed = OpTypeArray %vec3 %two
                 %spaced = OpTypeArray %vec3 %two  %inner = OpTypeStruct %f32 %vec2  %block = OpTypeStruct %{first} %{second}
                 %pointer = OpTypePointer {class} %block  %buffer = OpVariable %pointer {class}
                 %main = OpFunction %void None %function  %entry = OpLabel  OpReturn  OpFunctionEnd",
                if second == "mat2" { matrix } else { "" },
                if class == "PushConstant" { "" } else { binding },
            );
            let module = assemble(&text, Some(crate::Version::V1_3)).unwrap();
            let name = format!("{class}: {first}, and {second} at {offset}");
            assert_eq!(needs_scalar_layout(&module), expected, "{name}");
            if has_validator {
                let validity = isoshade_tools::validate(&module.encode().to_bytes(), 1).unwrap();
                assert_eq!(validity != Validity::Valid, expected, "{name}: {validity:?}");
            }
        }
    }
}
