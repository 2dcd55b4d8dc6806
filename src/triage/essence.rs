//! What a reduced shader does, apart from carrying values from its inputs to its outputs.
//!
//! A wrong output has no message, but reduction leaves only the instructions that the fault needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::oracle::{Assessment, Verdict};
use isoshade_mutate::reduce::{self, Rarity};
use isoshade_scene::{Scene, ShaderId};
use isoshade_spirv::{Id, Module, Op};

/// The names of the operations that tell one cause from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Essence(BTreeSet<String>);

impl Essence {
    /// That of the shaders that are under test in `scene`.
    pub fn of(scene: &Scene) -> Self {
        Self(modules(scene).flat_map(|module| reduce::essence(&module)).collect())
    }

    /// That of a failure. If a step keeps ids, what it has passed on unchanged only carries the
    /// wrong value to an output, and is left out.
    pub fn of_failure(scene: &Scene, failure: &Assessment) -> Self {
        if failure.verdict == Verdict::Rejected {
            return Self::of_refusal(modules(scene)).unwrap_or_else(|| Self::of(scene));
        }
        let changed = |id: ShaderId| {
            let product = failure.product.as_ref()?;
            let [before, after] = [scene, product].map(|it| it[id].binary.decode().ok());
            let (before, after) = (before?, after?);
            let kept = FxHashSet::from_iter(&after.instructions);
            // What has been folded may be left behind, unused.
            let dropped = &used(&before) - &used(&after);
            let changed = reduce::named_operations(&before).filter(|(_, it)| {
                // Any block that has got its id has the same label.
                it.op == Op::Label
                    || !kept.contains(it)
                    || it.id.is_some_and(|id| dropped.contains(&id))
            });
            Some(Vec::from_iter(changed.map(|(name, _)| name)))
        };
        let names = BTreeSet::from_iter(scene.subjects().into_iter().filter_map(changed).flatten());
        if names.is_empty() { Self::of(scene) } else { Self(names) }
    }

    /// That of modules that are refused, unless they only branch. An operation is refused also where
    /// it does not run, and a branch may be there only to keep it from running.
    fn of_refusal(modules: impl Iterator<Item = Module>) -> Option<Self> {
        let mut names = BTreeSet::new();
        for module in modules {
            let all = reduce::named_operations(&module);
            let rest =
                all.filter(|(_, it)| !matches!(it.op, Op::BranchConditional | Op::LoopMerge));
            names.extend(rest.map(|(name, _)| name));
        }
        (!names.is_empty()).then_some(Self(names))
    }

    /// The operations of which `after` has more or fewer than `before`.
    pub fn of_change(before: &Module, after: &Module) -> Self {
        let mut balance = BTreeMap::<String, isize>::new();
        for (module, sign) in [(before, -1), (after, 1)] {
            reduce::named_operations(module)
                .for_each(|(name, _)| *balance.entry(name).or_default() += sign);
        }
        Self(balance.into_iter().filter(|(_, count)| *count != 0).map(|(name, _)| name).collect())
    }

    /// Whether both have operations, and none of the same.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        !self.0.is_empty() && !other.0.is_empty() && self.0.is_disjoint(&other.0)
    }

    /// Whether one of its operations is so odd that the others do not count.
    pub fn is_telling(&self) -> bool {
        self.rarity() > Rarity::Common
    }

    /// Whether `other` has all of these operations that count.
    pub fn is_in(&self, other: &Self) -> bool {
        self.counting().all(|it| other.0.contains(it))
    }

    fn counting(&self) -> impl Iterator<Item = &str> {
        // One odd operation is cause enough.
        let (rarest, most) = (self.rarity(), if self.is_telling() { 1 } else { usize::MAX });
        self.0.iter().map(String::as_str).filter(move |it| Rarity::of(it) == rarest).take(most)
    }

    fn rarity(&self) -> Rarity {
        self.0.iter().map(|it| Rarity::of(it)).max().unwrap_or_default()
    }
}

fn modules(scene: &Scene) -> impl Iterator<Item = Module> {
    scene.subjects().into_iter().filter_map(|id| scene[id].binary.decode().ok())
}

fn used(module: &Module) -> FxHashSet<Id> {
    module.instructions.iter().flat_map(|it| it.operand_ids()).collect()
}

impl fmt::Display for Essence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Vec::from_iter(self.counting())[..] {
            [] => f.write_str("loads and stores alone"),
            ref names => f.write_str(&names.join(", ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use isoshade_spirv::text::assemble;

    #[test]
    fn the_branch_that_keeps_a_refused_operation_from_running_does_not_count() {
        let of = |code: &str| {
            let text = format!(
                "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%void = OpTypeVoid
                %fn = OpTypeFunction %void\n%int = OpTypeInt 32 1\n%zero = OpConstant %int 0
                %bool = OpTypeBool\n%no = OpConstantFalse %bool
                %main = OpFunction %void None %fn\n%entry = OpLabel\nOpBranch %loop
                %loop = OpLabel\nOpLoopMerge %end %next None\nOpBranchConditional %no %body %end
                %body = OpLabel\n{code}\nOpReturn\n%next = OpLabel\nOpBranch %loop
                %end = OpLabel\nOpReturn\nOpFunctionEnd"
            );
            Essence::of_refusal(assemble(&text, None).into_iter()).map(|it| it.to_string())
        };
        assert_eq!(of("%x = OpSMod %int %zero %zero").unwrap(), "OpSMod");
        assert_eq!(of(""), None);
    }

    #[test]
    fn only_the_rarest_operations_count() {
        let names = [
            "OpIAdd",
            "OpNot",
            "mixed-sign division",
            "mixed-sign shift",
            "a loop that never continues",
            "a switch that continues a loop",
        ];
        let of = |count| Essence(names[..count].iter().map(|&it| it.to_owned()).collect());
        assert_eq!(of(2).to_string(), "OpIAdd, OpNot");
        assert_eq!(of(4).to_string(), "mixed-sign division");
        assert_eq!(of(5).to_string(), "a loop that never continues");
        assert_eq!(of(6).to_string(), "a switch that continues a loop");
    }
}
