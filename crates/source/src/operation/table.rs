//! The overloads of operators and built-in functions. [`Overload`] says how one is written.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Callee, Overload};
use crate::Feature;
use crate::syntax::{Binary, Unary};

const FLOAT_1: &str = "f: Tx -> Tx";
const FLOAT_2: &str = "f: Tx Tx -> Tx";
const FLOAT_3: &str = "f: Tx Tx Tx -> Tx";
const BITS: &str = "Iu: Tx -> Tx";
const DERIVATIVE: &str = "s: Tx -> Tx";
const ACROSS: &str = "IuF: Tx -> Tx";
const FROM_LANE: &str = "IuF: Tx I -> Tx";
const BY_DISTANCE: &str = "IuF: Tx U -> Tx";

macro_rules! builtins {
    ($($builtin:ident $name:literal $overloads:expr,)*) => {
        /// A built-in function that is no constructor and takes no texture.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Builtin {
            $($builtin,)*
        }

        impl Builtin {
            /// All of them.
            pub const ALL: &[Self] = &[$(Self::$builtin,)*];

            /// As it is written.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$builtin => $name,)*
                }
            }

            /// The function that is called `name`.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$builtin),)*
                    _ => None,
                }
            }

            fn overloads(self) -> &'static str {
                match self {
                    $(Self::$builtin => $overloads,)*
                }
            }
        }
    };
}

// The predicates below go by this order.
builtins! {
    All "all" "b: Tx -> T",
    Any "any" "b: Tx -> T",
    Select "select" "biuf: Tx Tx B -> Tx; biuf: Tn Tn Bn -> Tn",
    Abs "abs" "iuf: Tx -> Tx",
    Clamp "clamp" "iuf: Tx Tx Tx -> Tx",
    Dot "dot" "iuf: Tn Tn -> T",
    Max "max" "iuf: Tx Tx -> Tx",
    Min "min" "iuf: Tx Tx -> Tx",
    Sign "sign" "if: Tx -> Tx",
    CountLeadingZeros "countLeadingZeros" BITS,
    CountOneBits "countOneBits" BITS,
    CountTrailingZeros "countTrailingZeros" BITS,
    ExtractBits "extractBits" "Iu: Tx U U -> Tx",
    FirstLeadingBit "firstLeadingBit" BITS,
    FirstTrailingBit "firstTrailingBit" BITS,
    InsertBits "insertBits" "Iu: Tx Tx U U -> Tx",
    ReverseBits "reverseBits" BITS,
    Dot4U8Packed "dot4U8Packed" "u: U U -> U",
    Dot4I8Packed "dot4I8Packed" "u: U U -> S",
    Pack4xI8 "pack4xI8" "u: S4 -> U",
    Pack4xU8 "pack4xU8" "u: U4 -> U",
    Pack4xI8Clamp "pack4xI8Clamp" "u: S4 -> U",
    Pack4xU8Clamp "pack4xU8Clamp" "u: U4 -> U",
    Unpack4xI8 "unpack4xI8" "u: U -> S4",
    Unpack4xU8 "unpack4xU8" "u: U -> U4",
    Ceil "ceil" FLOAT_1,
    Floor "floor" FLOAT_1,
    Round "round" FLOAT_1,
    Saturate "saturate" FLOAT_1,
    Step "step" FLOAT_2,
    Transpose "transpose" "f: Tcr -> Trc",
    Trunc "trunc" FLOAT_1,
    Cross "cross" "f: T3 T3 -> T3",
    Determinant "determinant" "f: Tcc -> T",
    FaceForward "faceForward" "f: Tn Tn Tn -> Tn",
    Fma "fma" FLOAT_3,
    Fract "fract" FLOAT_1,
    Frexp "frexp" FLOAT_1,
    Ldexp "ldexp" "f: Tx Ex -> Tx",
    Mix "mix" "f: Tx Tx Tx -> Tx; f: Tn Tn T -> Tn",
    Modf "modf" FLOAT_1,
    QuantizeToF16 "quantizeToF16" "s: Tx -> Tx",
    Reflect "reflect" "f: Tn Tn -> Tn",
    Acos "acos" FLOAT_1,
    Acosh "acosh" FLOAT_1,
    Asin "asin" FLOAT_1,
    Asinh "asinh" FLOAT_1,
    Atan "atan" FLOAT_1,
    Atan2 "atan2" FLOAT_2,
    Atanh "atanh" FLOAT_1,
    Cos "cos" FLOAT_1,
    Cosh "cosh" FLOAT_1,
    Degrees "degrees" FLOAT_1,
    Distance "distance" "f: Tx Tx -> T",
    Exp "exp" FLOAT_1,
    Exp2 "exp2" FLOAT_1,
    InverseSqrt "inverseSqrt" FLOAT_1,
    Length "length" "f: Tx -> T",
    Log "log" FLOAT_1,
    Log2 "log2" FLOAT_1,
    Normalize "normalize" "f: Tn -> Tn",
    Pow "pow" FLOAT_2,
    Radians "radians" FLOAT_1,
    Refract "refract" "f: Tn Tn T -> Tn",
    Sin "sin" FLOAT_1,
    Sinh "sinh" FLOAT_1,
    Smoothstep "smoothstep" FLOAT_3,
    Sqrt "sqrt" FLOAT_1,
    Tan "tan" FLOAT_1,
    Tanh "tanh" FLOAT_1,
    Pack4x8Snorm "pack4x8snorm" "s: F4 -> U",
    Pack4x8Unorm "pack4x8unorm" "s: F4 -> U",
    Pack2x16Snorm "pack2x16snorm" "s: F2 -> U",
    Pack2x16Unorm "pack2x16unorm" "s: F2 -> U",
    Pack2x16Float "pack2x16float" "s: F2 -> U",
    Unpack4x8Snorm "unpack4x8snorm" "s: U -> F4",
    Unpack4x8Unorm "unpack4x8unorm" "s: U -> F4",
    Unpack2x16Snorm "unpack2x16snorm" "s: U -> F2",
    Unpack2x16Unorm "unpack2x16unorm" "s: U -> F2",
    Unpack2x16Float "unpack2x16float" "s: U -> F2",
    Dpdx "dpdx" DERIVATIVE,
    DpdxCoarse "dpdxCoarse" DERIVATIVE,
    DpdxFine "dpdxFine" DERIVATIVE,
    Dpdy "dpdy" DERIVATIVE,
    DpdyCoarse "dpdyCoarse" DERIVATIVE,
    DpdyFine "dpdyFine" DERIVATIVE,
    Fwidth "fwidth" DERIVATIVE,
    FwidthCoarse "fwidthCoarse" DERIVATIVE,
    FwidthFine "fwidthFine" DERIVATIVE,
    SubgroupAdd "subgroupAdd" ACROSS,
    SubgroupAll "subgroupAll" "b: T -> T",
    SubgroupAnd "subgroupAnd" BITS,
    SubgroupAny "subgroupAny" "b: T -> T",
    SubgroupBallot "subgroupBallot" "b: T -> U4",
    SubgroupBroadcast "subgroupBroadcast" FROM_LANE,
    SubgroupBroadcastFirst "subgroupBroadcastFirst" ACROSS,
    SubgroupMax "subgroupMax" ACROSS,
    SubgroupMin "subgroupMin" ACROSS,
    SubgroupMul "subgroupMul" ACROSS,
    SubgroupOr "subgroupOr" BITS,
    SubgroupXor "subgroupXor" BITS,
    SubgroupElect "subgroupElect" "b: -> B",
    SubgroupExclusiveAdd "subgroupExclusiveAdd" ACROSS,
    SubgroupExclusiveMul "subgroupExclusiveMul" ACROSS,
    SubgroupInclusiveAdd "subgroupInclusiveAdd" ACROSS,
    SubgroupInclusiveMul "subgroupInclusiveMul" ACROSS,
    SubgroupShuffle "subgroupShuffle" FROM_LANE,
    SubgroupShuffleDown "subgroupShuffleDown" BY_DISTANCE,
    SubgroupShuffleUp "subgroupShuffleUp" BY_DISTANCE,
    SubgroupShuffleXor "subgroupShuffleXor" BY_DISTANCE,
    QuadBroadcast "quadBroadcast" FROM_LANE,
    QuadSwapX "quadSwapX" ACROSS,
    QuadSwapY "quadSwapY" ACROSS,
    QuadSwapDiagonal "quadSwapDiagonal" ACROSS,
    ArrayLength "arrayLength" "",
    AtomicLoad "atomicLoad" "",
    AtomicStore "atomicStore" "",
    AtomicAdd "atomicAdd" "",
    AtomicSub "atomicSub" "",
    AtomicMax "atomicMax" "",
    AtomicMin "atomicMin" "",
    AtomicAnd "atomicAnd" "",
    AtomicOr "atomicOr" "",
    AtomicXor "atomicXor" "",
    AtomicExchange "atomicExchange" "",
    AtomicCompareExchangeWeak "atomicCompareExchangeWeak" "",
    WorkgroupUniformLoad "workgroupUniformLoad" "",
    StorageBarrier "storageBarrier" "",
    TextureBarrier "textureBarrier" "",
    WorkgroupBarrier "workgroupBarrier" "",
}

impl Builtin {
    /// Whether a constant expression may call it.
    pub fn is_constant(self) -> bool {
        self < Self::Dpdx
    }

    /// Whether it never rounds a float.
    pub fn is_exact(self) -> bool {
        self <= Self::Trunc && self != Self::Dot
    }

    /// Whether WGSL lets its result be off even where the true one is a float of its type.
    pub fn is_approximate(self) -> bool {
        (Self::Acos..=Self::Unpack2x16Unorm).contains(&self) && self != Self::Pack2x16Float
    }

    pub fn is_derivative(self) -> bool {
        (Self::Dpdx..=Self::FwidthFine).contains(&self)
    }

    /// Whether it works across a subgroup or a quad.
    pub fn is_subgroup(self) -> bool {
        (Self::SubgroupAdd..=Self::QuadSwapDiagonal).contains(&self)
    }

    /// Whether it gives every invocation of a subgroup the same result.
    pub fn is_subgroup_reduction(self) -> bool {
        (Self::SubgroupAdd..=Self::SubgroupXor).contains(&self)
    }

    /// Whether it takes a pointer or is a barrier, and so has no overloads in the table.
    pub fn is_of_memory(self) -> bool {
        self >= Self::ArrayLength
    }

    pub fn is_atomic(self) -> bool {
        (Self::AtomicLoad..=Self::AtomicCompareExchangeWeak).contains(&self)
    }

    /// Whether it waits for the whole workgroup.
    pub fn is_barrier(self) -> bool {
        self >= Self::WorkgroupUniformLoad
    }

    /// What a compiler must have for it.
    pub fn feature(self) -> Option<Feature> {
        match self {
            _ if self.is_subgroup() => Some(Feature::Subgroups),
            Self::Frexp | Self::Modf => Some(Feature::SplitFloats),
            Self::TextureBarrier => Some(Feature::ReadableStorageTextures),
            _ => (Self::Dot4U8Packed..=Self::Unpack4xU8)
                .contains(&self)
                .then_some(Feature::PackedIntegers),
        }
    }
}

fn of_binary(operator: Binary) -> String {
    const NUMBERS: &str = "iuf: Tx Tx -> Tx; iuf: Tn T -> Tn; iuf: T Tn -> Tn";
    match operator {
        Binary::Add | Binary::Subtract => format!("{NUMBERS}; f: Tcr Tcr -> Tcr"),
        Binary::Multiply => format!(
            "{NUMBERS}; f: Tcr T -> Tcr; f: T Tcr -> Tcr; f: Tcr Tc -> Tr; f: Tr Tcr -> Tc; \
             f: Tkr Tck -> Tcr"
        ),
        Binary::Divide | Binary::Remainder => NUMBERS.to_owned(),
        Binary::ShiftLeft | Binary::ShiftRight => "iu: Tx Ux -> Tx".to_owned(),
        Binary::Equal | Binary::NotEqual => "biuf: Tx Tx -> Bx".to_owned(),
        Binary::BitAnd | Binary::BitOr => "biu: Tx Tx -> Tx".to_owned(),
        Binary::BitXor => "iu: Tx Tx -> Tx".to_owned(),
        Binary::And | Binary::Or => "b: T T -> T".to_owned(),
        _ => "iuf: Tx Tx -> Bx".to_owned(),
    }
}

impl Callee {
    /// Every operator and built-in function.
    pub fn all() -> impl Iterator<Item = Self> {
        let (unary, binary) = (Unary::ALL.iter().copied(), Binary::ALL.iter().copied());
        let builtins = Builtin::ALL.iter().copied().map(Self::Builtin);
        unary.map(Self::Unary).chain(binary.map(Self::Binary)).chain(builtins)
    }

    /// Its overloads. One that takes a pointer has none.
    pub fn overloads(self) -> &'static [Overload] {
        static TABLE: LazyLock<FxHashMap<Callee, Vec<Overload>>> = LazyLock::new(|| {
            let parsed =
                |callee: Callee| callee.spelt().split_terminator(';').map(Overload::new).collect();
            Callee::all().map(|it| (it, parsed(it))).collect()
        });
        &TABLE[&self]
    }

    fn spelt(self) -> String {
        match self {
            Self::Unary(Unary::Negate) => "if: Tx -> Tx".to_owned(),
            Self::Unary(Unary::Not) => "b: Tx -> Tx".to_owned(),
            Self::Unary(Unary::Complement) => "iu: Tx -> Tx".to_owned(),
            Self::Unary(_) => String::new(),
            Self::Binary(operator) => of_binary(operator),
            Self::Builtin(function) => function.overloads().to_owned(),
        }
    }
}
