//! A shader whose buffers are laid out anew. Reflection puts each value where the decorations say, so its scene
//! has the same values at other places.

use rustc_hash::FxHashMap;

use isoshade_choices::Choices;
use isoshade_scene::Shader;
use isoshade_spirv::{Decoration, Definitions, Id, Instruction, Op, Type};

/// The size and the alignment of a type, in bytes.
type Extent = (u32, u32);

/// `shader` with other offsets and strides, and perhaps with row-major matrices or scalar layout; unless it
/// has no buffer, or one that cannot be laid out.
pub fn relaid(shader: &Shader, choices: &mut Choices) -> Option<Shader> {
    let old = shader.binary.decode().ok()?;
    let defs = Definitions::of(&old);
    let (is_scalar, is_row_major, matrix_gap) =
        (choices.chance(1, 3), choices.chance(1, 2), choices.below(2) as u32);
    // Vulkan 1.0 would need an extension for some of those offsets.
    let is_scalar = is_scalar && old.version >= isoshade_spirv::Version::V1_3;
    // Uniform buffers have the strictest rules, and a type may be in buffers of both kinds.
    let aggregate = |align: u32| if is_scalar { align } else { align.max(16) };
    let vector = |bytes: u32, count: u32| {
        (bytes * count, if is_scalar { bytes } else { bytes * count.next_power_of_two() })
    };
    // The stride and the number of its columns or rows, and its alignment.
    let matrix = |column, columns| {
        let (scalar, rows) = defs.components(column)?;
        let (across, down) = if is_row_major { (rows, columns) } else { (columns, rows) };
        let (size, align) = vector(scalar.bytes() as u32, down);
        Some((
            size.next_multiple_of(aggregate(align)) + matrix_gap * aggregate(align),
            across,
            aggregate(align),
        ))
    };
    let mut module = old.clone();
    let is_layout = |it: &Instruction| {
        use Decoration::{ArrayStride, ColMajor, MatrixStride, Offset, RowMajor};
        let kind =
            it.word_at(1 + usize::from(it.op == Op::MemberDecorate)).and_then(Decoration::from_u32);
        matches!(it.op, Op::Decorate | Op::MemberDecorate)
            && matches!(kind, Some(ArrayStride | ColMajor | MatrixStride | Offset | RowMajor))
    };
    module.instructions.retain(|it| !is_layout(it));
    let mut extents = FxHashMap::<Id, Extent>::default();
    for id in old.instructions.iter().filter(|it| it.op.is_type()).filter_map(|it| it.id) {
        let extent = match *defs.ty(id)? {
            Type::Scalar(_) | Type::Vector { .. } => {
                defs.components(id).map(|it| vector(it.0.bytes() as u32, it.1))?
            }
            Type::Matrix { column, count } => {
                matrix(column, count).map(|(stride, count, align)| (stride * count, align))?
            }
            Type::Array { element, .. } | Type::RuntimeArray { element }
                if defs.has(id, Decoration::ArrayStride) =>
            {
                let (size, align) = extents.get(&element).map(|it| (it.0, aggregate(it.1)))?;
                let stride = size
                    .checked_next_multiple_of(align)?
                    .checked_add(align * choices.below(2) as u32)?;
                module.decorate(id, Decoration::ArrayStride, &[stride]);
                let length = defs.get(id)?.id_at(1).map_or(Some(1), |it| defs.length(it))?;
                (stride.checked_mul(length.try_into().ok()?)?, align)
            }
            Type::Struct { ref members } if defs.member_has(id, 0, Decoration::Offset) => {
                let (mut end, mut most) = (0u32, aggregate(1));
                for (at, &member) in (0..).zip(members) {
                    let (size, align) = *extents.get(&member)?;
                    let offset = end
                        .checked_next_multiple_of(align)?
                        .checked_add(align * choices.one_of([0, 0, 1, 3]))?;
                    module.decorate_member(id, at, Decoration::Offset, &[offset]);
                    if let Some(&Type::Matrix { column, count }) = defs.ty(innermost(&defs, member))
                    {
                        module.decorate_member(
                            id,
                            at,
                            if is_row_major { Decoration::RowMajor } else { Decoration::ColMajor },
                            &[],
                        );
                        module.decorate_member(
                            id,
                            at,
                            Decoration::MatrixStride,
                            &[matrix(column, count)?.0],
                        );
                    }
                    (end, most) = (offset.checked_add(size)?, most.max(align));
                }
                (end.checked_next_multiple_of(most)?, most)
            }
            _ if defs.has(id, Decoration::ArrayStride) => return None,
            _ => continue,
        };
        extents.insert(id, extent);
    }
    old.instructions.iter().any(is_layout).then(|| shader.with_binary(module.encode()))
}

/// The type that is left of `ty` without the arrays around it.
fn innermost(defs: &Definitions, ty: Id) -> Id {
    match defs.ty(ty) {
        Some(&Type::Array { element, .. } | &Type::RuntimeArray { element }) => {
            innermost(defs, element)
        }
        _ => ty,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use isoshade_judge::{Allowed, Case};
    use isoshade_scene::corpus::corpus;
    use isoshade_scene::load::{self, Input};
    use isoshade_tools::Validity;

    #[test]
    fn the_corpus_stays_valid_and_writes_the_same_at_other_places() {
        let (mut scalar, mut moved) = (0, 0);
        for (seed, loaded) in (0..).zip(corpus().unwrap()) {
            let Input::Bare(shader) = &loaded.input else { continue };
            let Some(new) = relaid(shader, &mut Choices::seeded("layout", &[seed])) else {
                continue;
            };
            let validity = load::validity(&new.binary).unwrap();
            assert!(!matches!(validity, Validity::Invalid(_)), "{}: {validity:?}", loaded.name);
            scalar += usize::from(load::has_scalar_layout(&new.binary));
            let [old, new] = [&loaded.input, &Input::Bare(new)].map(|it| Case::of(it).unwrap());
            let values = |case: &Case| {
                let all = case
                    .scene
                    .outputs()
                    .into_iter()
                    .flat_map(|id| case.standard.as_ref().unwrap().components(id));
                let bits = all.filter_map(|it| {
                    if let Allowed::Exact(bits @ 1..) = it.2 { Some(bits) } else { None }
                });
                // A row-major matrix has them in another order.
                let mut bits = Vec::from_iter(bits);
                bits.sort_unstable();
                bits
            };
            assert_eq!(values(&old), values(&new), "{}", loaded.name);
            moved += usize::from(old.scene.resources != new.scene.resources);
        }
        assert!(scalar > 0 && moved > 20, "{scalar} and {moved}");
    }
}
