//! The list of kinds.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::kit::{Draw, Feature, Rewrite};
use super::{Draft, dead, flow, instructions, memory, synonyms};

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
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $($($kind,)*)*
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
                match self { $($(Self::$kind => <$folder::$file::$kind as Rewrite>::SUMMARY,)*)* }
            }

            /// What a target must take for this kind to be of use.
            pub fn needs(self) -> Option<Feature> {
                match self { $($(Self::$kind => <$folder::$file::$kind as Rewrite>::NEEDS,)*)* }
            }

            pub(super) fn propose(self, draw: &mut Draw) -> Option<Edit> {
                match self { $($(Self::$kind => Rewrite::propose(draw).map(Edit::$kind),)*)* }
            }
        }

        /// The data of a transformation of any kind.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "kind")]
        pub enum Edit {
            $($(#[serde(rename = $name)] $kind($folder::$file::$kind),)*)*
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
        "scramble-operand" scramble_operand::ScrambleOperand,
    }
    Flow flow {
        "split-block" split_block::SplitBlock,
        "merge-blocks" merge_blocks::MergeBlocks,
        "swap-arms" swap_arms::SwapArms,
    }
    Synonyms synonyms {
        "copy-value" copy_value::CopyValue,
        "duplicate-constant" duplicate_constant::DuplicateConstant,
        "equation" equation::Equation,
        "use-synonym" use_synonym::UseSynonym,
        "neutral-operand" neutral_operand::NeutralOperand,
        "guarded-select" guarded_select::GuardedSelect,
    }
    Memory memory {
        "access-chain" access_chain::AccessChain,
        "dead-load" dead_load::DeadLoad,
        "hide-index" hide_index::HideIndex,
    }
    Instructions instructions {
        "invert-comparison" invert_comparison::InvertComparison,
        "commute" commute::Commute,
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
