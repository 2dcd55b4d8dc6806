//! The built-in functions on values.

use super::expression::letters;
use super::operator::HOLES;
use super::types::part_of;
use super::{Printer, Result, call};
use crate::Term;
use crate::operation::Builtin::{self, *};
use crate::syntax::Binary;
use crate::types::{Scalar, Type};

/// In a spelling, `$T` is the result's type, and `$U` the first argument's with unsigned components.
/// One with no argument in it is a function's name.
fn spellings(function: Builtin) -> Option<[&'static str; 2]> {
    let both = |it| [it; 2];
    Some(match function {
        Sign => ["sign", "$T(sign($a))"],
        CountLeadingZeros => ["$T(31 - findMSB($U($a)))", "$T(31u - firstbithigh($U($a)))"],
        CountOneBits => ["$T(bitCount($a))", "$T(countbits($U($a)))"],
        CountTrailingZeros => {
            ["$T(min($U(findLSB($a)), 32u))", "$T(min(firstbitlow($U($a)), 32u))"]
        }
        FirstLeadingBit => ["$T(findMSB($a))", "$T(firstbithigh($a))"],
        FirstTrailingBit => ["$T(findLSB($a))", "$T(firstbitlow($U($a)))"],
        ReverseBits => ["bitfieldReverse", "$T(reversebits($U($a)))"],
        // The offset and the count are within the word by now.
        ExtractBits => [
            "bitfieldExtract($a, int($b), int($c))",
            "$c == 0u ? ($T)0 : $T($U($a) << (32u - $b - $c & 31u)) >> (32u - $c & 31u)",
        ],
        InsertBits => [
            "bitfieldInsert($a, $b, int($c), int($d))",
            "$d == 0u ? $a : $a ^ $T(($U($a) ^ $U($b) << ($c & 31u)) & ~0u >> (32u - $d & 31u) << ($c & 31u))",
        ],
        // Slang may round a half either way.
        Round => {
            ["roundEven", "select(abs($a - trunc($a)) == 0.5f, 2.0f * round(0.5f * $a), round($a))"]
        }
        Saturate => ["clamp($a, 0.0, 1.0)", "saturate"],
        FaceForward => both("faceforward"),
        Fma => ["fma", "mad"],
        Fract => ["fract", "frac"],
        Ldexp => ["ldexp", "ldexp($a, $T($b))"],
        Mix => ["mix", "lerp"],
        Acosh => ["acosh", "log($a + sqrt($a * $a - 1.0f))"],
        Asinh => ["asinh", "log($a + sqrt($a * $a + 1.0f))"],
        Atanh => ["atanh", "log((1.0f + $a) / (1.0f - $a)) * 0.5f"],
        Atan2 => ["atan", "atan2"],
        InverseSqrt => ["inversesqrt", "rsqrt"],
        Pack4x8Snorm => [
            "packSnorm4x8",
            "dot(uint4(int4(floor(0.5f + 127.0f * clamp($a, -1.0f, 1.0f)))) & 255u, uint4(1u, 256u, 65536u, 16777216u))",
        ],
        Pack4x8Unorm => [
            "packUnorm4x8",
            "dot(uint4(floor(0.5f + 255.0f * saturate($a))), uint4(1u, 256u, 65536u, 16777216u))",
        ],
        Pack2x16Snorm => [
            "packSnorm2x16",
            "dot(uint2(int2(floor(0.5f + 32767.0f * clamp($a, -1.0f, 1.0f)))) & 65535u, uint2(1u, 65536u))",
        ],
        Pack2x16Unorm => [
            "packUnorm2x16",
            "dot(uint2(floor(0.5f + 65535.0f * saturate($a))), uint2(1u, 65536u))",
        ],
        Pack2x16Float => ["packHalf2x16", "f32tof16($a.x) | f32tof16($a.y) << 16u"],
        Unpack4x8Snorm => [
            "unpackSnorm4x8",
            "max(float4(int4($a << uint4(24u, 16u, 8u, 0u)) >> 24u) / 127.0f, -1.0f)",
        ],
        Unpack4x8Unorm => {
            ["unpackUnorm4x8", "float4($a << uint4(24u, 16u, 8u, 0u) >> 24u) / 255.0f"]
        }
        Unpack2x16Snorm => {
            ["unpackSnorm2x16", "max(float2(int2($a << uint2(16u, 0u)) >> 16u) / 32767.0f, -1.0f)"]
        }
        Unpack2x16Unorm => ["unpackUnorm2x16", "float2($a << uint2(16u, 0u) >> 16u) / 65535.0f"],
        Unpack2x16Float => ["unpackHalf2x16", "f16tof32(uint2($a & 65535u, $a >> 16u))"],
        Dpdx => ["dFdx", "ddx"],
        DpdxCoarse => ["dFdxCoarse", "ddx_coarse"],
        DpdxFine => ["dFdxFine", "ddx_fine"],
        Dpdy => ["dFdy", "ddy"],
        DpdyCoarse => ["dFdyCoarse", "ddy_coarse"],
        DpdyFine => ["dFdyFine", "ddy_fine"],
        FwidthCoarse => ["fwidthCoarse", "abs(ddx_coarse($a)) + abs(ddy_coarse($a))"],
        FwidthFine => ["fwidthFine", "abs(ddx_fine($a)) + abs(ddy_fine($a))"],
        _ => return None,
    })
}

impl Printer<'_> {
    /// The value of `term`, which calls `function` on `values`.
    pub(super) fn builtin(
        &mut self,
        function: Builtin,
        term: &Term,
        values: &[String],
    ) -> Result<String> {
        let (ty, first) =
            (&term.ty.concrete(), &term.operands.first().unwrap_or(term).ty.concrete());
        let (scalar, lanes) = first.lanes().unwrap_or((Scalar::F32, 0));
        let mut values = values.to_vec();
        match function {
            _ if function.is_subgroup() => return Err("the operations of subgroups".to_owned()),
            All | Any if lanes == 1 => return Ok(values.remove(0)),
            Abs if !scalar.is_signed() => return Ok(values.remove(0)),
            Select => {
                return Ok(self.choose((&values[2], &term.operands[2].ty), &values[1], &values[0]));
            }
            // Either language's own is undefined for bounds that cross.
            Clamp if scalar.is_integer() => {
                return Ok(call("min", &[&call("max", &values[..2]), &values[2]]));
            }
            Dot if scalar.is_integer() => return self.dot(first, &values[0], &values[1]),
            Smoothstep => return self.smoothstep(ty, &values),
            Frexp | Modf => return self.split(function, ty, &values[0]),
            QuantizeToF16 => return self.quantised(ty, &values[0]),
            _ if (Dot4U8Packed..=Unpack4xU8).contains(&function) => {
                return self.of_bytes(function, (ty, first), &values);
            }
            ExtractBits | InsertBits => {
                let at = values.len() - 2;
                values[at] = call("min", &[&values[at], "32u"]);
                values[at + 1] = call("min", &[&values[at + 1], &format!("32u - {}", values[at])]);
            }
            _ => {}
        }
        let spelling =
            spellings(function).map_or(function.name(), |[glsl, hlsl]| self.either(glsl, hlsl));
        if !spelling.contains('$') {
            return Ok(call(spelling, &values));
        }
        let unsigned = self.ty(&first.with_scalar(Scalar::U32))?;
        let body = spelling.replace("$T", &self.ty(ty)?).replace("$U", &unsigned);
        let holes = HOLES.iter().zip(&values);
        // GLSL folds a built-in function of constants, but no helper.
        if holes.clone().all(|it| body.matches(it.0).count() == 1) {
            let text = holes.fold(body, |all, (hole, value)| all.replace(hole, value));
            return Ok(if spelling.starts_with("$T(") { text } else { format!("({text})") });
        }
        let arguments = term.operands.iter().zip(&values).map(|(it, value)| (&it.ty, &**value));
        self.formula(function.name(), ty, &Vec::from_iter(arguments), &body)
    }

    fn dot(&mut self, ty: &Type, a: &str, b: &str) -> Result<String> {
        let (scalar, mut sum) = (part_of(ty, 0), None::<String>);
        for lane in letters(0..ty.parts().unwrap_or(0)).chars() {
            let product = self.plain(
                Binary::Multiply,
                &scalar,
                &format!("$a.{lane}"),
                &format!("$b.{lane}"),
            )?;
            sum = Some(sum.map_or(Ok(product.clone()), |it| {
                self.plain(Binary::Add, &scalar, &it, &product)
            })?);
        }
        self.formula("dot", &scalar, &[(ty, a), (ty, b)], &sum.unwrap_or_default())
    }

    /// Either language's own is undefined for edges that fall.
    fn smoothstep(&mut self, ty: &Type, values: &[String]) -> Result<String> {
        let arguments = Vec::from_iter(values.iter().map(|it| (ty, &**it)));
        let share =
            self.formula("share", ty, &arguments, "clamp(($c - $a) / ($b - $a), 0.0f, 1.0f)")?;
        self.formula("smooth", ty, &[(ty, &share)], "$a * $a * ($a * -2.0f + 3.0f)")
    }

    /// `frexp` or `modf`, whose second result is an `out` parameter.
    fn split(&mut self, function: Builtin, ty: &Type, value: &str) -> Result<String> {
        let (float, second) = (part_of(ty, 0), part_of(ty, 1));
        let name = self.temporary_name();
        let value = self.keep(&float, value.to_owned())?;
        self.declare(&second, &name, None, false)?;
        let mut first = call(function.name(), &[&value, &name]);
        if function == Frexp && self.is_hlsl() {
            // DXC's fraction has no sign, and Slang's has.
            first = format!("abs({first}) * {}(sign({value}))", self.ty(&float)?);
        }
        let parts = [self.keep(&float, first)?, name];
        self.construct(ty, &parts)
    }

    fn quantised(&mut self, ty: &Type, value: &str) -> Result<String> {
        if self.is_hlsl() {
            return Ok(format!("f16tof32({})", call("f32tof16", &[value])));
        }
        let one = |it: &str| format!("unpackHalf2x16(packHalf2x16(vec2({it}, 0.0))).x");
        let Some(lanes) = ty.parts() else { return Ok(one(value)) };
        let parts = Vec::from_iter(letters(0..lanes).chars().map(|it| one(&format!("$a.{it}"))));
        let body = call(&self.ty(ty)?, &parts);
        self.formula("quantise", ty, &[(ty, value)], &body)
    }

    /// A function of four bytes in a word.
    fn of_bytes(
        &mut self,
        function: Builtin,
        (ty, first): (&Type, &Type),
        values: &[String],
    ) -> Result<String> {
        let (words, bytes) = (Scalar::U32.times(4), ty.scalar().unwrap_or(Scalar::U32).times(4));
        let (name, target) = (self.ty(&words)?, self.ty(&bytes)?);
        let mut unpacked = |word: &String| {
            let copies = self.spread(word.clone(), &Type::U32, &words)?;
            Ok::<_, String>(format!("({target}({copies} << {name}(24u, 16u, 8u, 0u)) >> 24u)"))
        };
        let vector = match function {
            Unpack4xI8 | Unpack4xU8 => return unpacked(&values[0]),
            Dot4I8Packed | Dot4U8Packed => {
                let (a, b) = (unpacked(&values[0])?, unpacked(&values[1])?);
                return self.dot(&bytes, &a, &b);
            }
            Pack4xI8Clamp => call("clamp", &[&values[0], "-128", "127"]),
            Pack4xU8Clamp => call("min", &[&values[0], "255u"]),
            _ => values[0].clone(),
        };
        let low = format!("({} & 255u)", self.cast(&vector, first, Scalar::U32)?);
        self.dot(&words, &low, &format!("{name}(1u, 256u, 65536u, 16777216u)"))
    }
}
