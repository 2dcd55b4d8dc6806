//! The list of kinds.

use std::fmt;
use std::str::FromStr;

use isoshade_scene::Language;
use serde::{Deserialize, Serialize};

use super::Draft;
use super::kit::{Draw, Feature, Rewrite};
use crate::program::{self, At, transform as programs};

macro_rules! catalogue {
    (
        modules { $($family:ident $folder:ident { $($name:literal $file:ident :: $kind:ident,)* })* }
        programs { $($group:ident $place:ident { $($word:literal $source:ident :: $sort:ident,)* })* }
    ) => {
        /// A group of kinds that work on the same part of a compiler.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Family {
            $($family,)*
            $($group,)*
        }

        impl fmt::Display for Family {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$family => stringify!($folder),)*
                    $(Self::$group => stringify!($place),)*
                })
            }
        }

        /// A sort of transformation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Kind {
            $($(#[serde(rename = $name)] $kind,)*)*
            $($(#[serde(rename = $word)] $sort,)*)*
        }

        impl Kind {
            /// Every kind that transforms a module, family by family.
            pub const OF_MODULES: &[Self] = &[$($(Self::$kind,)*)*];
            /// Every kind that transforms a program.
            pub const OF_PROGRAMS: &[Self] = &[$($(Self::$sort,)*)*];

            /// Its name in a recipe and on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $($(Self::$kind => $name,)*)*
                    $($(Self::$sort => $word,)*)*
                }
            }

            /// Its family.
            pub fn family(self) -> Family {
                match self {
                    $($(Self::$kind => Family::$family,)*)*
                    $($(Self::$sort => Family::$group,)*)*
                }
            }

            /// What it does, in one line.
            pub fn summary(self) -> &'static str {
                match self {
                    $($(Self::$kind => <super::$folder::$file::$kind as Rewrite>::SUMMARY,)*)*
                    $($(Self::$sort => <programs::$place::$source::Form as programs::Rewrite>::SUMMARY,)*)*
                }
            }

            /// What a target must take for this kind to be of use.
            pub fn needs(self) -> Option<Feature> {
                match self {
                    $($(Self::$kind => <super::$folder::$file::$kind as Rewrite>::NEEDS,)*)*
                    _ => None,
                }
            }

            /// How many times as often as most kinds it is drawn.
            pub fn share(self) -> usize {
                match self {
                    $($(Self::$kind => <super::$folder::$file::$kind as Rewrite>::SHARE,)*)*
                    _ => 1,
                }
            }

            pub(super) fn propose(self, draw: &mut Draw) -> Option<Edit> {
                match self {
                    $($(Self::$kind => Rewrite::propose(draw).map(Edit::$kind),)*)*
                    _ => None,
                }
            }

            pub(super) fn draw_on_program(self, draw: &mut program::Draw) -> Option<(Edit, program::Draft)> {
                match self {
                    $($(Self::$sort => At::draw(draw).map(|(it, next)| (Edit::$sort(it), next)),)*)*
                    _ => None,
                }
            }

            /// The example of a kind of programs, and what its first form makes of that.
            #[cfg(test)]
            pub(crate) fn example(self) -> Option<[String; 2]> {
                match self {
                    $($(Self::$sort => program::example::<programs::$place::$source::Form>(),)*)*
                    _ => None,
                }
            }
        }

        /// The data of a transformation of any kind.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "kind")]
        pub enum Edit {
            $($(#[serde(rename = $name)] $kind(super::$folder::$file::$kind),)*)*
            $($(#[serde(rename = $word)] $sort(At<programs::$place::$source::Form>),)*)*
        }

        impl Edit {
            pub fn kind(&self) -> Kind {
                match self {
                    $($(Self::$kind(_) => Kind::$kind,)*)*
                    $($(Self::$sort(_) => Kind::$sort,)*)*
                }
            }

            /// Makes the edit if its precondition holds, and says whether it did.
            pub fn attempt(&self, draft: &mut Draft) -> bool {
                match self {
                    $($(Self::$kind(it) => it.plan(draft).map(|plan| it.apply(plan, draft)).is_some(),)*)*
                    _ => false,
                }
            }

            /// What the edit makes of a program, if its precondition holds.
            pub(super) fn on_program(&self, draft: &program::Draft, serial: u32) -> Option<program::Draft> {
                match self {
                    $($(Self::$sort(it) => it.apply(draft, serial),)*)*
                    _ => None,
                }
            }
        }
    };
}

catalogue! {
    modules {
        Dead dead {
            "dead-block" dead_block::DeadBlock,
            "dead-break" dead_break::DeadBreak,
            "dead-call" dead_call::DeadCall,
            "dead-continue" dead_continue::DeadContinue,
            "dead-exit" dead_exit::DeadExit,
            "dead-store" dead_store::DeadStore,
            "scramble-operand" scramble_operand::ScrambleOperand,
            "unreachable-code" unreachable_code::UnreachableCode,
            "unreachable-edge" unreachable_edge::UnreachableEdge,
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
            "through-subgroup" through_subgroup::ThroughSubgroup,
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
            "through-width" through_width::ThroughWidth,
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
            "atomic-after-loop" atomic_after_loop::AtomicAfterLoop,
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
            "through-large-type" through_large_type::ThroughLargeType,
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
            "debug-line" debug_line::DebugLine,
            "function-control" function_control::FunctionControl,
            "hostile-name" hostile_name::HostileName,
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
    programs {
        Unused unused {
            "dead-assignment" dead_assignment::DeadAssignment,
            "dead-copy" dead_copy::DeadCopy,
            "dead-function" dead_function::DeadFunction,
            "dead-jump" dead_jump::DeadJump,
            "dead-operand" dead_operand::DeadOperand,
            "dead-tail" dead_tail::DeadTail,
            "live-loop" live_loop::LiveLoop,
            "save-and-restore" save_and_restore::SaveAndRestore,
            "unused-value" unused_value::UnusedValue,
        }
        Identities identities {
            "bound-by-itself" bound_by_itself::BoundByItself,
            "convert-and-back" convert_and_back::ConvertAndBack,
            "de-morgan" de_morgan::DeMorgan,
            "divide-and-restore" divide_and_restore::DivideAndRestore,
            "negate-comparison" negate_comparison::NegateComparison,
            "negate-twice" negate_twice::NegateTwice,
            "neutral-operator" neutral_operator::NeutralOperator,
            "rebuild-bits" rebuild_bits::RebuildBits,
            "reduce-booleans" reduce_booleans::ReduceBooleans,
            "select-same" select_same::SelectSame,
            "swap-operands" swap_operands::SwapOperands,
            "wrap-shift-count" wrap_shift_count::WrapShiftCount,
        }
        Composites composites {
            "as-vector" as_vector::AsVector,
            "assign-by-parts" assign_by_parts::AssignByParts,
            "by-components" by_components::ByComponents,
            "pack-variable" pack_variable::PackVariable,
            "swizzle-to-index" swizzle_to_index::SwizzleToIndex,
            "swizzle-twice" swizzle_twice::SwizzleTwice,
            "through-array" through_array::ThroughArray,
            "through-matrix" through_matrix::ThroughMatrix,
            "through-struct" through_struct::ThroughStruct,
            "through-vector" through_vector::ThroughVector,
        }
        Control control {
            "closing-jump" closing_jump::ClosingJump,
            "extend-continuing" extend_continuing::ExtendContinuing,
            "for-to-loop" for_to_loop::ForToLoop,
            "if-to-switch" if_to_switch::IfToSwitch,
            "nest-conditions" nest_conditions::NestConditions,
            "rearrange-cases" rearrange_cases::RearrangeCases,
            "rewrite-while" rewrite_while::RewriteWhile,
            "short-circuit-to-if" short_circuit_to_if::ShortCircuitToIf,
            "swap-branches" swap_branches::SwapBranches,
            "wrap-in-if" wrap_in_if::WrapInIf,
            "wrap-in-loop" wrap_in_loop::WrapInLoop,
            "wrap-in-switch" wrap_in_switch::WrapInSwitch,
        }
        Calls calls {
            "add-parameter" add_parameter::AddParameter,
            "assign-in-function" assign_in_function::AssignInFunction,
            "outline-expression" outline_expression::OutlineExpression,
            "outline-statements" outline_statements::OutlineStatements,
            "through-function" through_function::ThroughFunction,
        }
        Evaluation evaluation {
            "abstract-arithmetic" abstract_arithmetic::AbstractArithmetic,
            "abstract-literal" abstract_literal::AbstractLiteral,
            "assert-constant" assert_constant::AssertConstant,
            "concrete-literal" concrete_literal::ConcreteLiteral,
            "constant-to-override" constant_to_override::ConstantToOverride,
            "constant-to-run-time" constant_to_run_time::ConstantToRunTime,
            "fold-constant" fold_constant::FoldConstant,
            "infer-constructor" infer_constructor::InferConstructor,
            "name-constant" name_constant::NameConstant,
        }
        Declarations declarations {
            "alias-type" alias_type::AliasType,
            "change-keyword" change_keyword::ChangeKeyword,
            "move-declaration" move_declaration::MoveDeclaration,
            "name-value" name_value::NameValue,
            "restate-layout" restate_layout::RestateLayout,
            "shadow-value" shadow_value::ShadowValue,
            "split-initialiser" split_initialiser::SplitInitialiser,
            "variable-to-private" variable_to_private::VariableToPrivate,
            "write-type" write_type::WriteType,
            "write-zero" write_zero::WriteZero,
        }
        Assignments assignments {
            "effect-in-place" effect_in_place::EffectInPlace,
            "expand-compound" expand_compound::ExpandCompound,
            "make-compound" make_compound::MakeCompound,
            "name-pointer" name_pointer::NamePointer,
            "ordered-effects" ordered_effects::OrderedEffects,
            "through-address" through_address::ThroughAddress,
        }
        Spelling spelling {
            "add-comment" add_comment::AddComment,
            "add-parentheses" add_parentheses::AddParentheses,
            "filter-diagnostic" filter_diagnostic::FilterDiagnostic,
            "foreign-name" foreign_name::ForeignName,
            "helper-name" helper_name::HelperName,
            "predeclared-name" predeclared_name::PredeclaredName,
            "respell-number" respell_number::RespellNumber,
            "template-lookalike" template_lookalike::TemplateLookalike,
            "type-shorthand" type_shorthand::TypeShorthand,
            "unicode-name" unicode_name::UnicodeName,
        }
        Planted planted {
            "plant-alias" plant_alias::PlantAlias,
            "plant-divergence" plant_divergence::PlantDivergence,
            "plant-overflow" plant_overflow::PlantOverflow,
            "plant-type-error" plant_type_error::PlantTypeError,
        }
    }
}

impl Kind {
    /// Every kind.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::OF_MODULES.iter().chain(Self::OF_PROGRAMS).copied()
    }

    /// The form of shader that it transforms.
    pub fn language(self) -> Language {
        if (self as usize) < Self::OF_MODULES.len() { Language::Spv } else { Language::Wgsl }
    }

    /// Whether it makes a program that a compiler must refuse.
    pub fn plants_error(self) -> bool {
        self.family() == Family::Planted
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
        let kind = Self::all().find(|kind| kind.name() == name);
        kind.ok_or_else(|| {
            format!(
                "`{name}` is not a kind of transformation; `isoshade transformations` lists them"
            )
        })
    }
}
