//! In a compute shader, `x` becomes `atomicStore(s[local_index], k); atomicXor(s[local_index], x);`
//! and then `atomicLoad(s[local_index]) ^ k`, or the like with another atomic operation.
//!
//! The array is new, and each invocation has its own element, so no result depends on order.

use crate::transform::kit::*;

pub type ThroughAtomic = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    op: Op,
    /// What the word holds at first, unless the operation has a neutral element.
    start: u32,
    /// Whether the word's type is.
    signed: bool,
}

const OPS: [Op; 13] = [
    Op::AtomicXor,
    Op::AtomicIAdd,
    Op::AtomicISub,
    Op::AtomicExchange,
    Op::AtomicOr,
    Op::AtomicAnd,
    Op::AtomicUMax,
    Op::AtomicUMin,
    Op::AtomicSMax,
    Op::AtomicSMin,
    Op::AtomicIIncrement,
    Op::AtomicIDecrement,
    Op::AtomicCompareExchange,
];

impl Identity for Form {
    const SUMMARY: &str = "Takes an integer through atomic operations that nothing contends";

    fn suits(draft: &Draft, site: Site) -> bool {
        super::through_workgroup::Form::suits(draft, site)
    }

    fn draw(draw: &mut Draw, _: Site) -> Option<Self> {
        let op = draw.one_of(OPS);
        let signed = match op {
            Op::AtomicSMax | Op::AtomicSMin => !draw.mixes_signs(),
            Op::AtomicUMax | Op::AtomicUMin => draw.mixes_signs(),
            _ => draw.chance(1, 2),
        };
        Some(Self { op, start: draw.integer(), signed })
    }

    fn holds(&self, _: &Draft, _: Site) -> bool {
        OPS.contains(&self.op)
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (builder, n) = (x.builder, x.bitcast(if self.signed { Lane::Int } else { Lane::Uint }));
        let word = builder.shared_word(n.ty(), false);
        let [scope, relaxed] =
            [spirv::Scope::Workgroup as u32, 0].map(|it| builder.splat(Shape::UINT, it));
        let start = n.constant(match self.op {
            Op::AtomicOr | Op::AtomicUMax => 0,
            Op::AtomicAnd | Op::AtomicUMin => u32::MAX,
            Op::AtomicSMax => i32::MIN as u32,
            Op::AtomicSMin => i32::MAX as u32,
            _ => self.start,
        });
        let (first, rest): (_, &[Arg]) = match self.op {
            Op::AtomicIIncrement | Op::AtomicIDecrement => (n, &[]),
            Op::AtomicCompareExchange => (start, &args![relaxed, n, start]),
            _ => (start, &args![n]),
        };
        builder.statement(Op::AtomicStore, &args![word, scope, relaxed, first]);
        let old = builder.emit(self.op, n.ty(), &[&args![word, scope, relaxed], rest].concat());
        let new = builder.emit(Op::AtomicLoad, n.ty(), &args![word, scope, relaxed]);
        let same = match self.op {
            Op::AtomicXor => new ^ old,
            Op::AtomicIAdd => new - old,
            Op::AtomicISub => old - new,
            Op::AtomicIIncrement => new - 1,
            Op::AtomicIDecrement => new + 1,
            _ => new,
        };
        same.bitcast(x.shape().lane)
    }
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn subtracts_what_was_there() {
        assert_snapshot!(compute().diff(&[r#"through-atomic {"operand": [%sum, 1], "form": {"op": "AtomicIAdd", "start": 7, "signed": false}}"#]), @"
        + %n1 = OpTypeArray %uint %u8
        + %n2 = OpTypePointer Workgroup %n1
        + %n3 = OpVariable %n2 Workgroup
        + %n4 = OpTypePointer Workgroup %uint
        ...
          %old = OpLoad %uint %word
        - %sum = OpIAdd %uint %index %old
        + %n5 = OpLoad %uint %id
        + %n6 = OpAccessChain %n4 %n3 %n5
        + OpAtomicStore %n6 %u2 %u0 %u7
        + %n7 = OpAtomicIAdd %uint %n6 %u2 %u0 %old
        + %n8 = OpAtomicLoad %uint %n6 %u2 %u0
        + %n9 = OpISub %uint %n8 %n7
        + %sum = OpIAdd %uint %index %n9
          OpStore %word %sum
        ");
    }

    #[test]
    fn refuses_an_operation_on_floats() {
        assert!(compute().refuses(&[
            r#"through-atomic {"operand": [%sum, 1], "form": {"op": "AtomicFAddEXT", "start": 7, "signed": false}}"#
        ]));
    }
}
