//! An abstract or float constant overflows, a conversion cannot hold it, or a constant divisor,
//! count or index is out of range.

use crate::program::transform::kit::*;

forms!(AbstractInt, AbstractFloat, Float, Conversion, Shift, Divisor, Count, Index);

impl Rewrite for Form {
    const SUMMARY: &str = "Adds a constant expression that has no value";
    const EXAMPLE: &str = "out[0] = out[1];";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let (x, name) =
            (site.pure().filter(|it| matches!(it.ty, Type::I32 | Type::U32))?, edit.name("wrong"));
        let all: &[String] = &match self {
            Self::AbstractInt => [
                "(9223372036854775807 + 1) / 9223372036854775807",
                "4294967296 * 4294967296 - 1",
                "-9223372036854775807 - 2 + 9223372036854775807",
            ]
            .map(str::to_owned),
            Self::AbstractFloat => {
                ["1e308 * 10.0 * 1e-300", "(1.7e308 + 1.7e308) * 1e-300", "exp2(5000.0)"]
                    .map(str::to_owned)
            }
            Self::Float => ["1e38f * 10.0f", "3e38f + 3e38f", "vec2<f32>(1.0f, 1e30f) * 1e30f"]
                .map(str::to_owned),
            Self::Conversion => ["f32(1e40)", "1u + -1", "1i + 4294967296"].map(str::to_owned),
            Self::Shift => ["2147483647i << 1u", "3u << 31u", "(1 << 63) >> 63"].map(str::to_owned),
            Self::Divisor => {
                [format!("{x} / 0"), format!("{x} % (1 - 1)"), "i32(-2147483648) / -1i".to_owned()]
            }
            Self::Count => {
                [format!("{x} << 32u"), format!("{x} >> 33u"), format!("extractBits({x}, 30u, 3u)")]
            }
            Self::Index => [
                format!("vec2({x})[2]"),
                format!("array({x}, {x})[-1]"),
                "mat2x2<f32>()[2]".to_owned(),
            ],
        };
        let value = edit.pick(all)?;
        edit.plant(ErrorKind::Constant);
        edit.insert(site.host()?, &format!("let {name} = {value};"))
    }
}
