use proptest::prelude::*;

use super::*;
use crate::Op;
use crate::text::{assemble, disassemble};

const SORT: &str = include_str!("../../../../corpus/merge_sort.spvasm");

fn module(text: &str) -> Module {
    assemble(text, None).unwrap()
}

fn shuffled(text: &str) -> impl Strategy<Value = Module> {
    let module = module(text);
    let ids: Vec<Id> = (1..module.bound).map(Id).collect();
    Just(ids.clone()).prop_shuffle().prop_map(move |new| {
        renumbered(&module, ids.iter().copied().zip(new).collect(), module.bound)
    })
}

/// `module` with a copy of its `n`th load before that load.
fn with_extra_load(mut module: Module, n: usize) -> Module {
    let loads = module.instructions.iter().enumerate().filter(|(_, inst)| inst.op == Op::Load);
    let at = loads.map(|(at, _)| at).cycle().nth(n).unwrap();
    let mut copy = module.instructions[at].clone();
    copy.id = Some(module.fresh_id());
    module.instructions.insert(at, copy);
    module
}

fn changed_lines(diff: &str) -> Vec<&str> {
    diff.lines().skip(2).filter(|line| line.starts_with(['+', '-'])).collect()
}

proptest! {
    #![proptest_config(isoshade_testing::seeded(24))]

    #[test]
    fn the_old_ids_leave_no_trace(other in shuffled(SORT)) {
        let expected = canonical(&module(SORT));
        prop_assert_eq!(&canonical(&other), &expected);
        prop_assert_eq!(&expected.encode().decode().unwrap(), &expected);
        prop_assert_eq!(diff(&other, &expected, ["a", "b"]), "");
    }

    #[test]
    fn an_edit_changes_few_lines(other in shuffled(SORT), n in 0..100usize) {
        let (before, after) = (module(SORT), with_extra_load(other, n));
        let shown = diff(&before, &after, ["a", "b"]);
        prop_assert_eq!(changed_lines(&shown).len(), 1, "{}", shown);
        let [before, after] = [before, after].map(|it| disassemble(&canonical(&it)));
        let lost = before.lines().filter(|line| !after.lines().any(|it| it == *line)).count();
        prop_assert!(lost * 20 < before.lines().count(), "{lost} lines changed");
    }
}

#[test]
fn a_changed_constant_is_one_line_under_the_first_modules_ids() {
    let text = |ids: [u32; 3], value| {
        let [int, constant, sum] = ids;
        format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%{int} = OpTypeInt 32 0
             %{constant} = OpConstant %{int} {value}
             %{sum} = OpSpecConstantOp %{int} IAdd %{constant} %{constant}"
        )
    };
    let shown = diff(&module(&text([1, 2, 3], 7)), &module(&text([9, 1, 2], 8)), ["a", "b"]);
    assert!(shown.starts_with("--- a\n+++ b\n@@ "), "{shown}");
    assert_eq!(changed_lines(&shown), ["-%2 = OpConstant %1 7", "+%2 = OpConstant %1 8"]);
}

#[test]
fn a_module_with_an_unknown_opcode_keeps_its_ids() {
    let module = module("OpCapability Shader\n%7 = OpTypeVoid\n!0x2fff0 !7");
    assert_eq!(canonical(&module), module);
}
