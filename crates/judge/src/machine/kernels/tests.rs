//! Each kernel against the function that it stands for.

use proptest::prelude::*;

use super::*;
use crate::machine::registers::{LANES, lanes};
use crate::meter::Meter;
use crate::program::{Home, Program};
use crate::value::{Float, Integer};
use isoshade_scene::ShaderId;
use isoshade_spirv::{Module, Version};

/// Each function that has a kernel, with the types of its result and operands.
fn functions() -> Vec<(Function, Vec<Scalar>)> {
    use Integer::*;
    use Scalar::Bool;
    let (word, float) = (Scalar::U32, Scalar::F32);
    let mut all = vec![
        (Function::Index { length: 5, stride: 12 }, vec![Scalar::Uint(64), word, word]),
        (Function::Select, vec![float, Bool, float, float]),
        (Function::Select, vec![word, Bool, word, word]),
        (Function::Select, vec![Bool; 4]),
        (Function::Bitcast, vec![word, float]),
        (Function::Bitcast, vec![float, word]),
        (Function::DefinedIf, vec![float, float, Bool]),
        (Function::KnownIf, vec![word, word, Bool]),
    ];
    let mut add = |functions: &[Function], types: &[Scalar]| {
        all.extend(functions.iter().map(|&function| (function, types.to_vec())))
    };
    for int in [Scalar::Uint(16), word, Scalar::Uint(64)] {
        let ops = [
            Add,
            Sub,
            Mul,
            And,
            Or,
            Xor,
            ShiftLeft,
            ShiftRight,
            ShiftRightArithmetic,
            UMin,
            UMax,
            SMin,
            SMax,
            SDiv,
            SMod,
            UDiv,
            UMod,
        ];
        add(&ops.map(Function::Integer), &[int; 3]);
        add(&[UMulHigh, SMulHigh].map(Function::Integer), &[int; 3]);
        let unary = [ZeroExtend, SignExtend, Reverse, Count, LowestBit, UHighestBit, SHighestBit];
        add(&unary.map(Function::Integer), &[word, int]);
        add(&[UExtract, SExtract].map(Function::Integer), &[int, int, word, word]);
        add(&[Function::Integer(Insert)], &[int, int, word, word, int]);
        add(
            &[Equal, NotEqual, ULess, ULessEqual, SLess, SLessEqual].map(Function::Integer),
            &[Bool, int, int],
        );
        add(&[false, true].map(|is_signed| Function::FromInteger { is_signed }), &[float, int]);
        add(&[false, true].map(|is_signed| Function::ToInteger { is_signed }), &[int, float]);
    }
    for p in [Precision::Single, Precision::Relaxed] {
        let comparisons =
            [Comparison::Equal, Comparison::NotEqual, Comparison::Less, Comparison::LessEqual];
        add(&[Function::Add(p), Function::Sub(p), Function::Mul(p)], &[float; 3]);
        add(
            &[Function::LooseMin(p), Function::LooseMax(p), Function::KnownIfNormal(p)],
            &[float; 3],
        );
        add(&[Elementary::Pow, Elementary::Log].map(|f| Function::Elementary(f, p)), &[float; 3]);
        add(&[Function::Reciprocal(p), Function::Narrow(p)], &[float; 2]);
        add(
            &[Elementary::Sqrt, Elementary::InverseSqrt].map(|f| Function::Elementary(f, p)),
            &[float; 2],
        );
        add(&comparisons.map(|comparison| Function::Compare(comparison, p)), &[Bool, float, float]);
    }
    add(&[false, true].map(|is_signed| Function::RelaxInteger { is_signed }), &[word; 2]);
    add(&[Logic::And, Logic::Or, Logic::Xor].map(Function::Logic), &[Bool; 3]);
    add(&[Function::Min, Function::Max, Function::Either], &[float; 3]);
    add(&[Function::Negate, Function::Abs, Function::Settle], &[float; 2]);
    add(&[Rounding::Floor, Rounding::Ceil, Rounding::Trunc].map(Function::Round), &[float; 2]);
    all
}

fn value(seed: u64, scalar: Scalar) -> Value {
    let small = (seed >> 8) as i64 % 40 - 20;
    match (seed % 16, scalar) {
        (0, _) => Value::Undefined,
        (1, _) => Value::Unknown,
        (_, Scalar::Bool) => Value::Bits(seed >> 8 & 1),
        (2..=6, _) => Value::from_bits(seed >> 8, scalar),
        (7..=9, Scalar::Float(_)) => {
            Value::Float(Float::around(small as f64, small as f64, 0.0, 1e-3))
        }
        (_, Scalar::Float(_)) => Value::Float(Float::verbatim(small as f64 / 4.0)),
        (7..=9, _) => {
            Value::from_bits(((1u64 << (seed >> 58)) + (seed >> 8) % 3).wrapping_sub(1), scalar)
        }
        _ => Value::from_bits(small as u64, scalar),
    }
}

proptest! {
    #![proptest_config(isoshade_testing::seeded(40))]

    #[test]
    fn kernels_agree_with_their_functions(seeds in prop::collection::vec(any::<u64>(), 5 * LANES), mask: Mask) {
        let module = Module::new(Version::V1_0);
        for (function, types) in functions() {
            let homes = vec![Home::Own; types.len()];
            let program = Program { registers: types.clone(), homes, ..Program::empty(ShaderId(0), &module) };
            let (mut registers, _) = Registers::new(&program, LANES, 1, &Meter::start(None)).unwrap();
            let given = |reg: Reg, lane| value(seeds[reg.index() * LANES + lane], types[reg.index()]);
            for (reg, lane) in (0..types.len() as u32).flat_map(|reg| (0..LANES).map(move |lane| (Reg(reg), lane))) {
                registers.set(reg, lane, given(reg, lane));
            }
            let operands = [1, 2, 3, 4].map(|at| Reg(if at < types.len() { at as u32 } else { 1 }));
            let left = compute(&mut registers, function, Reg(0), operands, mask);
            for lane in lanes(mask & !left) {
                let expected = function.apply(operands.map(|reg| given(reg, lane)), types[1], types[0]);
                prop_assert_eq!(Ok(registers.get(Reg(0), lane)), expected, "{:?} on {:?}", function, types);
            }
            for lane in lanes(!mask) {
                prop_assert_eq!(registers.get(Reg(0), lane), given(Reg(0), lane));
            }
        }
    }
}
