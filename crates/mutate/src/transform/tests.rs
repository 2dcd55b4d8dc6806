//! Tests of recipes as a whole.

use super::testing::{FRAGMENT, Fixture};
use super::*;
use crate::generate::{Settings, variant};
use isoshade_choices::Choices;
use isoshade_scene::ShaderId;
use isoshade_spirv::{Instruction, numbered_by_first_mention, text};

fn generated(seed: u64) -> (Reference, crate::generate::Variant) {
    let reference = Reference::new(&Fixture::new(FRAGMENT).module).unwrap();
    let variant =
        variant(&reference, &Settings::default(), &mut Choices::seeded("recipe", &[seed]));
    (reference, variant)
}

#[test]
fn a_recipe_turns_the_sample_reference_into_its_variant() {
    if isoshade_testing::shared("").is_none() {
        return;
    }
    let [reference, expected] = ["samples/pair-reference.spvasm", "samples/pair-variant.spvasm"]
        .map(isoshade_testing::shared_text);
    let expected = text::assemble(&expected, None).unwrap();
    let variant = Fixture::new(&reference).after(&[
        r#"duplicate-constant {"constant": %165}"#,
        r#"duplicate-constant {"constant": %192}"#,
        r#"equation {"before": %220+1, "op": "ISub", "left": "@1.0", "right": "@0.0"}"#,
        r#"access-chain {"before": %220+1, "base": %254, "indices": [3], "in_bounds": false}"#,
        r#"hide-index {"index": ["@3.0", 1]}"#,
        r#"access-chain {"before": %1021, "base": "@3.0", "indices": [], "in_bounds": true}"#,
        r#"dead-load {"before": %1000, "pointer": "@5.0"}"#,
        r#"invert-comparison {"instruction": %1000, "form": "negated"}"#,
    ]);
    let [variant, expected] =
        [variant, expected].map(|it| numbered_by_first_mention(it).instructions);
    assert_eq!(variant, expected);
}

#[test]
fn json_replays_byte_for_byte() {
    for seed in 0..20 {
        let (reference, variant) = generated(seed);
        let recipe = Recipe::new("hash".into(), ShaderId(1), variant.transformations);
        let json = recipe.to_json();
        assert_eq!(json.lines().count(), recipe.transformations.len() + 7);
        let read = Recipe::from_json(&json).unwrap();
        assert_eq!(read, recipe);
        let replayed = reference.replay(&read.transformations);
        assert_eq!(replayed.applied.len(), recipe.transformations.len());
        assert_eq!(replayed.module.encode(), variant.module.encode());
    }
}

#[test]
fn an_empty_recipe_changes_nothing() {
    let module = Fixture::new(FRAGMENT).module;
    assert_eq!(Reference::new(&module).unwrap().replay(&[]).module, module);
}

#[test]
fn a_newer_format_is_refused_before_its_kinds_are_read() {
    let json = r#"{"format_version": 2, "transformations": [{"kind": "unheard-of"}]}"#;
    assert_eq!(
        Recipe::from_json(json).unwrap_err().to_string(),
        "the recipe has format_version 2, and this isoshade reads up to 1"
    );
}

#[test]
fn dependencies_follow_serial_numbers() {
    let json = r#"[
        {"serial": 4, "kind": "split-block", "before": "@70"},
        {"serial": 7, "kind": "split-block", "before": "@5.1"},
        {"serial": 9, "kind": "dead-load", "before": "@7.1", "pointer": "@4.0"}
    ]"#;
    let transformations: Vec<Transformation> = serde_json::from_str(json).unwrap();
    assert_eq!(dependencies(&transformations), [vec![], vec![], vec![0, 1]]);
}

#[test]
fn an_unknown_opcode_is_untransformable() {
    let mut module = Fixture::new(FRAGMENT).module;
    module.instructions.insert(1, Instruction::opaque(&[0x1_fff0]));
    assert_eq!(
        Reference::new(&module).unwrap_err().to_string(),
        "the shader cannot be transformed: opcode 65520 is outside the SPIR-V grammar that \
         isoshade knows"
    );
}
