//! Operations by name, and what rewrites need to know of each.

use std::fmt;

use isoshade_spirv::edit::{Editor, Node};
use isoshade_spirv::{GlslStd450Op as Glsl, Op};
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};

use Operation::{Core, Extended};

/// An opcode, or a function of `GLSL.std.450`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Operation {
    Core(Op),
    Extended(Glsl),
}

impl Operation {
    pub fn of(editor: &Editor, node: Node) -> Self {
        let op = editor.op(node);
        let function = (op == Op::ExtInst && editor.is_glsl(node)).then(|| editor.word(node, 1));
        function.flatten().and_then(Glsl::from_u32).map_or(Core(op), Extended)
    }

    /// The operation with this name, which has no `Op` in front.
    pub fn named(name: &str) -> Option<Self> {
        let name = StrDeserializer::<Error>::new(name);
        Op::deserialize(name).map(Core).or_else(|_| Glsl::deserialize(name).map(Extended)).ok()
    }

    pub fn is_extended(self) -> bool {
        matches!(self, Extended(_))
    }

    /// Whether this is an opcode from `first` to `last`.
    pub fn is_between(self, first: Op, last: Op) -> bool {
        matches!(self, Core(op) if (first..=last).contains(&op))
    }

    pub fn is_comparison(self) -> bool {
        self.is_between(Op::IEqual, Op::FUnordGreaterThanEqual)
    }

    /// Whether the place of an operand says nothing: the operands commute, or form a list.
    pub fn is_unordered(self) -> bool {
        use {Glsl::*, Op::*};
        matches!(self, Core(IAdd | IMul | FAdd | FMul | Dot | IAddCarry))
            || matches!(self, Core(UMulExtended | SMulExtended | IEqual | INotEqual))
            || matches!(self, Core(Phi | CompositeConstruct | FunctionCall))
            || matches!(self, Core(AccessChain | InBoundsAccessChain))
            || matches!(self, Extended(FMin | UMin | SMin | NMin | FMax | UMax | SMax | NMax))
            || self.is_between(LogicalEqual, LogicalAnd)
            || self.is_between(FOrdEqual, FUnordNotEqual)
            || self.is_between(BitwiseOr, BitwiseAnd)
    }

    /// Whether the operation only moves values, and so takes numbers and booleans alike.
    pub fn only_moves(self) -> bool {
        self.is_between(Op::VectorExtractDynamic, Op::CopyObject)
            || matches!(self, Core(Op::Select | Op::Phi))
    }

    /// Whether each part of the result depends on the same part of the operands alone.
    pub fn is_componentwise(self) -> bool {
        use {Glsl::*, Op::*};
        match self {
            Extended(function) => {
                (Round..=InverseSqrt).contains(&function)
                    || ((FMin..=Fma).contains(&function) && function != IMix)
                    || matches!(function, Ldexp | FindILsb | FindSMsb | FindUMsb)
                    || matches!(function, NMin | NMax | NClamp)
            }
            Core(op) => {
                matches!(op, CopyObject | Phi)
                    || self.is_between(ConvertFToU, QuantizeToF16)
                    || self.is_between(Bitcast, FMod)
                    || self.is_between(IsNan, BitCount)
                    || self.is_between(DPdx, FwidthCoarse)
            }
        }
    }

    /// Whether integers are read as signed, unless that makes no difference.
    pub fn reads_signed(self) -> Option<bool> {
        use {Glsl::*, Op::*};
        match self {
            Core(SDiv | SRem | SMod | SNegate | SMulExtended | ConvertSToF | ConvertFToS)
            | Core(SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual)
            | Core(ShiftRightArithmetic | BitFieldSExtract)
            | Extended(SMin | SMax | SClamp | SAbs | SSign | FindSMsb | Ldexp) => Some(true),
            Core(
                UDiv | UMod | ConvertUToF | ConvertFToU | ShiftRightLogical | BitFieldUExtract,
            )
            | Core(ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual)
            | Extended(UMin | UMax | UClamp | FindUMsb)
            | Extended(
                PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16,
            )
            | Extended(UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackHalf2x16)
            | Extended(UnpackSnorm2x16 | UnpackUnorm2x16) => Some(false),
            _ => None,
        }
    }

    /// Whether the argument `at` is an index or a number of bits, whose type is free of the others.
    pub fn counts_with(self, at: usize) -> bool {
        use Op::*;
        match self {
            Core(VectorExtractDynamic | BitFieldSExtract | BitFieldUExtract) => at >= 1,
            Core(VectorInsertDynamic | BitFieldInsert) => at >= 2,
            _ => self.is_between(ShiftRightLogical, ShiftLeftLogical) && at == 1,
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Core(op) => write!(f, "Op{op:?}"),
            Extended(function) => write!(f, "{function:?}"),
        }
    }
}

impl From<Operation> for String {
    fn from(operation: Operation) -> Self {
        operation.to_string()
    }
}

impl TryFrom<String> for Operation {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::named(name.strip_prefix("Op").unwrap_or(&name))
            .ok_or_else(|| format!("no operation is named `{name}`"))
    }
}
