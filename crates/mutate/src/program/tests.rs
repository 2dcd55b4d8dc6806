//! What every kind of transformation of programs must do, and the page that shows them.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use isoshade_choices::Choices;
use isoshade_judge::Case;
use isoshade_scene::corpus::with_sources;
use isoshade_scene::load::Input;
use isoshade_scene::{Language, Shader, ShaderId, wgsl};
use isoshade_tools::Validity;

use super::site::Site;
use super::transform::Rewrite;
use super::{At, Draft, Reference};
use crate::Mutator;
use crate::generate::Settings;
use crate::transform::testing::manual;
use crate::transform::{Kind, Recipe};

const OUTPUT: &str = "@group(0) @binding(0) var<storage, read_write> out: array<u32, 4>;";

/// The shader of declarations, a ` | `, and statements over `out`.
pub fn shader(example: &str) -> Shader {
    let (declarations, body) = example.split_once(" | ").unwrap_or(("", example));
    let text =
        format!("{OUTPUT} {declarations} @compute @workgroup_size(1) fn main() {{ {body} }}");
    wgsl::first_shader(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The example of a kind, and what its first form makes of that at the last site where it applies.
pub fn example<F: Rewrite>() -> Option<[String; 2]> {
    let before = Draft::new(shader(F::EXAMPLE).source.as_ref()?).unwrap();
    let sites = Site::all(&before).into_iter().rev().filter_map(|it| it.part.handle());
    let after = sites.filter_map(|at| At::plain(at, F::default()).apply(&before, 0)).next()?;
    Some([before, after].map(|it| it.tree.to_string()))
}

/// Holds a variant to the judge and the validator.
pub fn check_variant(reference: &Case, id: ShaderId, variant: &Shader) {
    let text = variant.source.as_ref().unwrap().as_str();
    let case = reference.variant(id, variant.clone()).unwrap_or_else(|how| panic!("{how}\n{text}"));
    assert!(case.standard.is_ok(), "{:?}\n{text}", case.standard.err());
    if let Ok(Validity::Invalid(why)) = isoshade_scene::load::validity(&variant.binary) {
        panic!("{why}\n{text}");
    }
}

#[test]
fn each_kind_changes_its_example_and_keeps_the_meaning_or_plants_an_error() {
    let lacking = Vec::from_iter(Kind::OF_PROGRAMS.iter().filter(|it| it.example().is_none()));
    assert!(lacking.is_empty(), "these do not apply to their examples: {lacking:?}");
    for kind in Kind::OF_PROGRAMS {
        let [before, after] = kind.example().unwrap();
        assert_ne!(before, after, "{kind}");
        assert_eq!(wgsl::invalid_shader(&after).is_some(), kind.plants_error(), "{kind}:\n{after}");
        if !kind.plants_error() {
            let [before, after] = [before, after].map(|it| wgsl::first_shader(&it).unwrap());
            check_variant(&Case::of(&Input::Bare(before)).unwrap(), ShaderId(0), &after);
        }
    }
}

#[test]
fn variants_of_the_corpus_keep_their_meaning_and_replay_from_any_subsequence() {
    let corpus =
        with_sources().unwrap().into_iter().filter(|it| it.input.language() == Language::Wgsl);
    let mut kinds = BTreeSet::new();
    for (seed, loaded) in (0..).zip(corpus) {
        let case = Case::of(&loaded.input).unwrap();
        let id = case.scene.subjects()[0];
        let (reference, choices) =
            (Reference::new(&case.scene[id]).unwrap(), &mut Choices::seeded("test", &[seed]));
        let (variant, recipe) = reference.make(&Settings::default(), choices);
        check_variant(&case, id, &variant);

        let stored = Recipe::new(case.scene.fingerprint(), id, recipe).to_json();
        let mut recipe = Recipe::from_json(&stored).unwrap().transformations;
        assert_eq!(reference.replay(&recipe), (variant, recipe.len()), "{}", loaded.name);
        kinds.extend(recipe.iter().map(|it| it.kind()));

        recipe.retain(|_| choices.chance(1, 2));
        check_variant(&case, id, &reference.replay(&recipe).0);
    }
    assert!(kinds.len() >= 50, "only {} kinds were drawn", kinds.len());
}

const INTRODUCTION: &str = "\
# Transformations of programs

Each kind of transformation of [WGSL](wgsl.md#transformations), with why it is safe and what it makes of a few
statements. `out` is an `array<u32, 4>` in a storage buffer. `--only KIND,...` limits a variant to the kinds named.

This page is generated: `ISOSHADE_UPDATE_DOCS=1 cargo test --workspace manual` writes it.
";

#[test]
fn the_manual_is_current() {
    let (mut page, folder) = (String::from(INTRODUCTION), Path::new("src/program/transform"));
    manual::write_kinds(&mut page, folder, Kind::OF_PROGRAMS, |page, kind| {
        let [before, after] = kind.example().unwrap();
        let changes = similar::TextDiff::from_lines(&before, &after);
        let lines = changes
            .iter_all_changes()
            .filter(|it| it.tag() != similar::ChangeTag::Equal && !it.value().trim().is_empty());
        writeln!(
            page,
            "\n```diff\n{}```",
            String::from_iter(lines.map(|it| format!("{} {}", it.tag(), it.value())))
        )
        .unwrap();
    });
    manual::check("program-transformations.md", &page);
}
