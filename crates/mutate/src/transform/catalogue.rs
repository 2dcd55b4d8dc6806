//! The list of kinds.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Draft;
use super::kit::{Draw, Feature, Rewrite};

macro_rules! catalogue {
    ($($family:ident $folder:ident { $($name:literal $file:ident :: $kind:ident,)* })*) => {
        /// A group of kinds that work on the same part of a compiler.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Family {
            $($family,)*
        }

        impl fmt::Display for Family {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$family => stringify!($folder),)* })
            }
        }

        /// A sort of transformation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Kind {
            $($(#[serde(rename = $name)] $kind,)*)*
        }

        impl Kind {
            /// Every kind, family by family.
            pub const ALL: &[Self] = &[$($(Self::$kind,)*)*];

            /// Its name in a recipe and on the command line.
            pub fn name(self) -> &'static str {
                match self { $($(Self::$kind => $name,)*)* }
            }

            /// Its family.
            pub fn family(self) -> Family {
                match self { $($(Self::$kind => Family::$family,)*)* }
            }

            /// What it does, in one line.
            pub fn summary(self) -> &'static str {
                match self { $($(Self::$kind => <super::$folder::$file::$kind as Rewrite>::SUMMARY,)*)* }
            }

            /// What a target must take for this kind to be of use.
            pub fn needs(self) -> Option<Feature> {
                match self { $($(Self::$kind => <super::$folder::$file::$kind as Rewrite>::NEEDS,)*)* }
            }

            /// How many times as often as most kinds it is drawn.
            pub fn share(self) -> usize {
                match self { $($(Self::$kind => <super::$folder::$file::$kind as Rewrite>::SHARE,)*)* }
            }

            pub(super) fn propose(self, draw: &mut Draw) -> Option<Edit> {
                match self { $($(Self::$kind => Rewrite::propose(draw).map(Edit::$kind),)*)* }
            }
        }

        /// The data of a transformation of any kind.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "kind")]
        pub enum Edit {
            $($(#[serde(rename = $name)] $kind(super::$folder::$file::$kind),)*)*
        }

        impl Edit {
            pub fn kind(&self) -> Kind {
                match self { $($(Self::$kind(_) => Kind::$kind,)*)* }
            }

            /// Makes the edit if its precondition holds, and says whether it did.
            pub fn attempt(&self, draft: &mut Draft) -> bool {
                match self {
                    $($(Self::$kind(it) => it.plan(draft).map(|plan| it.apply(plan, draft)),)*)*
                }
                .is_some()
            }
        }
    };
}

catalogue! {
    Dead dead {
        "dead-block" dead_block::DeadBlock,
        "dead-break" dead_break::DeadBreak,
        "dead-call" dead_call::DeadCall,
        "dead-continue" dead_continue::DeadContinue,
        "dead-exit" dead_exit::DeadExit,
        "dead-store" dead_store::DeadStore,
        "scramble-operand" scramble_operand::ScrambleOperand,
        "unreachable-code" unreachable_code::UnreachableCode,
    }
    Flow flow {
        "flatten-branch" flatten_branch::FlattenBranch,
        "merge-blocks" merge_blocks::MergeBlocks,
        "select-to-branch" select_to_branch::SelectToBranch,
        "skip-block" skip_block::SkipBlock,
        "split-block" split_block::SplitBlock,
        "swap-arms" swap_arms::SwapArms,
        "wrap-selection" wrap_selection::WrapSelection,
    }
    Loops loops {
        "accumulate" accumulate::Accumulate,
        "branch-to-switch" branch_to_switch::BranchToSwitch,
        "deep-break" deep_break::DeepBreak,
        "fall-through" fall_through::FallThrough,
        "peel-loop" peel_loop::PeelLoop,
        "rotate-loop" rotate_loop::RotateLoop,
        "shift-switch" shift_switch::ShiftSwitch,
        "unroll-loop" unroll_loop::UnrollLoop,
        "wrap-loop" wrap_loop::WrapLoop,
        "wrap-switch" wrap_switch::WrapSwitch,
    }
    Divergence divergence {
        "divergent-index" divergent_index::DivergentIndex,
        "divergent-switch" divergent_switch::DivergentSwitch,
        "duplicate-region" duplicate_region::DuplicateRegion,
        "take-turns" take_turns::TakeTurns,
        "uneven-loop" uneven_loop::UnevenLoop,
    }
    Functions functions {
        "constant-to-parameter" constant_to_parameter::ConstantToParameter,
        "inline" inline::Inline,
        "merge-returns" merge_returns::MergeReturns,
        "outline" outline::Outline,
        "pack-parameters" pack_parameters::PackParameters,
        "parameter-to-global" parameter_to_global::ParameterToGlobal,
        "permute-parameters" permute_parameters::PermuteParameters,
        "through-call" through_call::ThroughCall,
        "wrap-kill" wrap_kill::WrapKill,
    }
    Donation donation {
        "donate-dead" donate_dead::DonateDead,
        "donate-live" donate_live::DonateLive,
    }
    Synonyms synonyms {
        "copy-value" copy_value::CopyValue,
        "duplicate-constant" duplicate_constant::DuplicateConstant,
        "equation" equation::Equation,
        "guarded-select" guarded_select::GuardedSelect,
        "juggle" juggle::Juggle,
        "neutral-operand" neutral_operand::NeutralOperand,
        "reassemble" reassemble::Reassemble,
        "shuffle-twice" shuffle_twice::ShuffleTwice,
        "through-composite" through_composite::ThroughComposite,
        "through-phi" through_phi::ThroughPhi,
        "use-synonym" use_synonym::UseSynonym,
    }
    Arithmetic arithmetic {
        "biased-comparison" biased_comparison::BiasedComparison,
        "bit-field" bit_field::BitField,
        "bit-scan" bit_scan::BitScan,
        "bitwise-arithmetic" bitwise_arithmetic::BitwiseArithmetic,
        "boolean-as-number" boolean_as_number::BooleanAsNumber,
        "exact-float" exact_float::ExactFloat,
        "extreme-bound" extreme_bound::ExtremeBound,
        "flip-signedness" flip_signedness::FlipSignedness,
        "known-answer" known_answer::KnownAnswer,
        "long-multiplication" long_multiplication::LongMultiplication,
        "mask-and-merge" mask_and_merge::MaskAndMerge,
        "neutral-float" neutral_float::NeutralFloat,
        "quotient-remainder" quotient_remainder::QuotientRemainder,
        "shift-and-restore" shift_and_restore::ShiftAndRestore,
        "sign-and-magnitude" sign_and_magnitude::SignAndMagnitude,
        "split-constant" split_constant::SplitConstant,
        "weaken-strength" weaken_strength::WeakenStrength,
        "wrap-around" wrap_around::WrapAround,
    }
    Instructions instructions {
        "carry-arithmetic" carry_arithmetic::CarryArithmetic,
        "commute" commute::Commute,
        "dynamic-component" dynamic_component::DynamicComponent,
        "expand-extended" expand_extended::ExpandExtended,
        "expand-linear-algebra" expand_linear_algebra::ExpandLinearAlgebra,
        "expand-reduction" expand_reduction::ExpandReduction,
        "invert-comparison" invert_comparison::InvertComparison,
        "scalar-as-vector" scalar_as_vector::ScalarAsVector,
        "stray-result" stray_result::StrayResult,
        "vector-as-scalars" vector_as_scalars::VectorAsScalars,
    }
    Memory memory {
        "access-chain" access_chain::AccessChain,
        "copy-memory" copy_memory::CopyMemory,
        "copy-pointer" copy_pointer::CopyPointer,
        "dead-load" dead_load::DeadLoad,
        "expand-copy" expand_copy::ExpandCopy,
        "hide-index" hide_index::HideIndex,
        "initialise" initialise::Initialise,
        "local-to-private" local_to_private::LocalToPrivate,
        "overwrite-and-restore" overwrite_and_restore::OverwriteAndRestore,
        "private-to-local" private_to_local::PrivateToLocal,
        "split-access" split_access::SplitAccess,
        "split-variable" split_variable::SplitVariable,
        "through-aggregate" through_aggregate::ThroughAggregate,
        "through-atomic" through_atomic::ThroughAtomic,
        "through-variable" through_variable::ThroughVariable,
        "through-workgroup" through_workgroup::ThroughWorkgroup,
        "wrap-variable" wrap_variable::WrapVariable,
    }
    Profile profile {
        "constant-from-observed" constant_from_observed::ConstantFromObserved,
        "drop-dead-store" drop_dead_store::DropDeadStore,
        "fold-observed" fold_observed::FoldObserved,
        "never-runs" never_runs::NeverRuns,
        "opaque-neutral" opaque_neutral::OpaqueNeutral,
    }
    Pressure pressure {
        "live-chain" live_chain::LiveChain,
        "scatter-bits" scatter_bits::ScatterBits,
    }
    Order order {
        "hoist" hoist::Hoist,
        "permute-phi" permute_phi::PermutePhi,
        "push-through-phi" push_through_phi::PushThroughPhi,
        "sink" sink::Sink,
        "swap-accesses" swap_accesses::SwapAccesses,
        "swap-blocks" swap_blocks::SwapBlocks,
        "swap-declarations" swap_declarations::SwapDeclarations,
        "swap-functions" swap_functions::SwapFunctions,
    }
    Hints hints {
        "branch-weights" branch_weights::BranchWeights,
        "function-control" function_control::FunctionControl,
        "loop-control" loop_control::LoopControl,
        "memory-operands" memory_operands::MemoryOperands,
        "no-contraction" no_contraction::NoContraction,
        "relaxed-precision" relaxed_precision::RelaxedPrecision,
        "selection-control" selection_control::SelectionControl,
    }
    Versions versions {
        "copy-logical" copy_logical::CopyLogical,
        "no-wrap" no_wrap::NoWrap,
        "raise-version" raise_version::RaiseVersion,
        "select-composite" select_composite::SelectComposite,
        "spec-constant" spec_constant::SpecConstant,
        "spec-constant-op" spec_constant_op::SpecConstantOp,
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let kind = Self::ALL.iter().copied().find(|kind| kind.name() == name);
        kind.ok_or_else(|| {
            format!(
                "`{name}` is not a kind of transformation; `isoshade transformations` lists them"
            )
        })
    }
}
