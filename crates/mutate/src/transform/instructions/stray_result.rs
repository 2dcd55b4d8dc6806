//! An integer `x` becomes `true ? x : bits(f(a, b))`, where `f` is any of about 80 instructions on
//! floats, matrices and bit fields, with operands of any types that it takes.
//!
//! The guard always picks `x`, so the result of `f` may be anything, and none of them has undefined
//! behaviour on these operands. A compiler must translate it all the same.

use super::stray::{self, Sizes, Slot};
use crate::transform::kit::*;

pub type StrayResult = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    guard: Guard,
    /// What hidden operands are made from.
    veil: Helper,
    op: Operation,
    sizes: Sizes,
    /// One for the result, and one for each operand.
    manners: Vec<Manner>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Manner {
    source: Source,
    /// Whether an integer that may have either signedness has the unusual one.
    flipped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Source {
    Constant,
    Null,
    Hidden,
}

impl Identity for Form {
    const SUMMARY: &str = "Selects an operand over the result of an instruction drawn at random";
    const SHARE: usize = 4;

    fn suits(draft: &Draft, site: Site) -> bool {
        site.has_shape(draft, Shape::is_integer)
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        use Source::*;
        let (op, sizes, slots) = draw.retry(|draw| {
            let (op, sizes) = (stray::draw(draw), Sizes::draw(draw));
            let is_taken = stray::needs(op, sizes).is_none_or(|it| draw.allows(it));
            Some((op, sizes, stray::slots(op, sizes).filter(|_| is_taken)?))
        })?;
        let manners = slots.iter().map(|_| Manner {
            source: draw.one_of([Constant, Constant, Null, Hidden, Hidden]),
            flipped: draw.mixes_signs(),
        });
        let manners = manners.collect();
        let (guard, veil) = (Guard::draw(draw, site.before), Helper::divergent(draw, site.before));
        Some(Self { guard, veil, op, sizes, manners })
    }

    fn helper(&self) -> Option<&Helper> {
        Some(&self.veil)
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        self.guard.is_available(draft, site.before)
            && stray::slots(self.op, self.sizes).is_some_and(|it| it.len() == self.manners.len())
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, slots) = (x.builder, stray::slots(self.op, self.sizes).unwrap_or_default());
        let mut parts = slots.into_iter().zip(&self.manners).map(|(slot, manner)| {
            (slot, builder.with(|draft| slot.declare(draft, manner.flipped)), manner.source)
        });
        let Some((_, ty, _)) = parts.next() else { return x };
        let operands = parts.enumerate().map(|(at, (slot, ty, source))| match (slot, source) {
            (Slot::Out(_), _) => builder.variable(StorageClass::Function, ty),
            (_, Source::Null) => {
                builder.term(builder.with(|draft| draft.declare(Op::ConstantNull, Some(ty), &[])))
            }
            _ => self.operand(builder, ty, at, source == Source::Hidden),
        });
        let other = bits(builder.apply(self.op, ty, &Vec::from_iter(operands))).fit(x.shape());
        self.guard.build(builder, true).select(x, other)
    }
}

impl Form {
    /// An integer is 0 or 1, which is within any vector and any word. Floats rise with `place`, as
    /// the bounds of a clamp must.
    fn operand<'b>(&self, builder: &'b Builder<'b>, ty: Ty, place: usize, hide: bool) -> Term<'b> {
        let Some(shape) = builder.with(|draft| draft.shape(ty)) else {
            let column = |at, ty| self.operand(builder, ty, place + at as usize, hide);
            return builder.construct(ty, column);
        };
        let bit = || self.veil.build(builder).fit(shape.of(Lane::Uint)) & 1;
        let real = || builder.splat(shape, (0.25 * (place + 1) as f32).to_bits());
        match (shape.lane, hide) {
            (Lane::Float, false) => real(),
            (Lane::Float, true) => {
                builder.op(Op::ConvertUToF, shape, &args![bit()]).binary(Op::FMul, real())
            }
            (Lane::Bool, true) => bit().compare(Op::INotEqual, 0),
            (lane, true) => bit().bitcast(lane),
            (_, false) => builder.splat(shape, 1),
        }
    }
}

/// An unsigned integer that depends on `value`.
fn bits(value: Term) -> Term {
    match value.builder.with(|draft| draft.shape_of(value.node)) {
        None => bits(value.part(0)) ^ bits(value.part(value.part_count() - 1)),
        Some(shape) => match shape.lane {
            Lane::Bool => value.select(value.builder.splat(shape.of(Lane::Uint), 1), 0),
            Lane::Float => value.bitcast(Lane::Uint),
            // A cast would hide a result of the wrong signedness.
            Lane::Int | Lane::Uint => (value + 1).bitcast(Lane::Uint),
        }
        .part(u32::from(shape.lanes) - 1),
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    fn stray(op: &str, lanes: u8, sources: &[&str]) -> String {
        let manners = sources.iter().map(|it| format!(r#"{{"source": "{it}", "flipped": true}}"#));
        format!(
            r#"stray-result {{"operand": [%product, 0], "form": {{"guard": "constant", "veil": %a,
            "op": {op}, "sizes": {{"lanes": {lanes}, "sides": [2, 2, 2]}}, "manners": [{}]}}}}"#,
            Vec::from_iter(manners).join(", ")
        )
    }

    #[test]
    fn scales_by_an_unsigned_exponent() {
        let ldexp = stray(r#"{"extended": "Ldexp"}"#, 1, &["null", "constant", "hidden"]);
        assert_snapshot!(diff(&[&ldexp]), @"
        + %n1 = OpConstant %float 0.25
        + %n2 = OpConstant %uint 1
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n3 = OpBitcast %uint %a
        + %n4 = OpBitwiseAnd %uint %n3 %n2
        + %n5 = OpExtInst %float %glsl Ldexp %n1 %n4
        + %n6 = OpBitcast %uint %n5
        + %n7 = OpBitcast %int %n6
        + %n8 = OpSelect %int %true %a %n7
        + %product = OpIMul %int %n8 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn joins_a_scalar_and_a_null_vector() {
        let join = stray(r#"{"core": "CompositeConstruct"}"#, 3, &["null", "constant", "null"]);
        let diff = diff(&[&join]);
        let line = |op| diff.lines().find(|it| it.contains(op)).unwrap();
        let null = line("OpConstantNull").split_whitespace().nth(1).unwrap();
        assert!(line("OpCompositeConstruct").ends_with(&format!("%true {null}")), "{diff}");
    }

    #[test]
    fn refuses_a_division_and_a_product_that_needs_a_vector() {
        assert!(refuses(&[&stray(r#"{"core": "SDiv"}"#, 1, &["null"; 3])]));
        assert!(refuses(&[&stray(r#"{"core": "Dot"}"#, 1, &["null"; 3])]));
    }
}
