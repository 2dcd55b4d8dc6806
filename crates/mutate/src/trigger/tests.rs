use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::LazyLock;

use isoshade_choices::Choices;
use isoshade_judge::{Case, Options, Refusal, Relation, compare, judge};
use isoshade_scene::Scene;
use isoshade_scene::corpus::corpus;
use isoshade_scene::load::Input;
use isoshade_spirv::edit::{Lane, Node};
use isoshade_spirv::{Binary, Module, Op};
use isoshade_tools::{Unavailable, Validity};

use super::of_modules::*;
use super::operation::Operation;
use super::property::Property;
use super::rewrite::{Hiding, Recast, Rewriter};
use super::search::find;
use super::{Trial, hints, operands};
use crate::generate::{Settings, specialised, synthesise, variant};
use crate::reduce::study::faults::{self, Effect, FAULTS, TWINS};
use crate::reduce::{self, Budget, Demand, Vetting};
use crate::transform::Reference;

/// The references of the corpus, from the shortest.
static REFERENCES: LazyLock<Vec<(Case, Reference)>> = LazyLock::new(|| {
    let each = corpus().into_iter().flatten().filter_map(|loaded| {
        let case = Case::of(&loaded.input).ok().filter(|it| it.standard.is_ok())?;
        let reference = Reference::new(&module(&case.scene)).ok()?;
        Some((case, reference))
    });
    let mut all = Vec::from_iter(each);
    all.sort_by_cached_key(|(case, _)| module(&case.scene).instructions.len());
    all
});

fn module(scene: &Scene) -> Module {
    scene[scene.subjects()[0]].binary.decode().unwrap()
}

fn with_module(scene: &Scene, module: &Module) -> Scene {
    scene.with_binary(scene.subjects()[0], module.encode())
}

fn validity(binary: &Binary) -> Validity {
    isoshade_tools::validate(&binary.to_bytes(), binary.vulkan_minor()).unwrap()
}

/// A variant of one of the `choice` shortest references.
fn corpus_variant(choice: usize, choices: &mut Choices) -> Scene {
    let (case, reference) = &REFERENCES[choices.below(choice)];
    let settings = Settings { transformations: 100, ..Settings::default() };
    with_module(&case.scene, &variant(reference, &settings, choices).module)
}

fn assert_equivalent(old: &Case, new: &Scene, what: &str) {
    assert_eq!(validity(&new[new.subjects()[0]].binary), Validity::Valid, "{what}");
    let new = judge(new, &Options::default()).unwrap_or_else(|why| panic!("{what}: {why:?}"));
    let relation = compare(old.standard.as_ref().unwrap(), &new);
    assert!(!matches!(relation, Relation::Broken(_)), "{what}: {relation:?}");
}

fn cases_to_rewrite() -> impl Iterator<Item = (u64, Case)> {
    (0..isoshade_testing::rounds(10, 240)).map(|seed| {
        let mut choices = Choices::seeded("rewrites", &[seed]);
        if seed % 4 > 0 {
            return (seed, Case::new(corpus_variant(REFERENCES.len(), &mut choices)));
        }
        let shader = synthesise(&BTreeMap::new(), &mut choices).0;
        (seed, Case::of(&Input::Bare(shader)).unwrap())
    })
}

#[test]
fn each_rewrite_keeps_the_meaning() {
    type Edit = fn(&mut Rewriter, Node) -> Option<()>;
    fn recast(it: &mut Rewriter, node: Node, how: Recast) -> Option<()> {
        // A float that the judge knows only as a range has no certain bits.
        let is_open = matches!(how, Recast::Class(_)) && Property::Floats.holds(it, node);
        let producers = operands::operands(it, node, "").into_iter();
        let with =
            producers.map(|one| Property::Operand(one.path, operands::Source::of(it, one.value)));
        let with = with.collect();
        (!is_open).then(|| it.recast_in_turn(node, &[how], &with))?.map(drop)
    }
    let edits: [(&str, Edit); 6] = [
        ("strip", Rewriter::strip),
        ("estrange", Rewriter::estrange),
        ("properties", |it, node| {
            let all = Property::details(it, node).into_iter().chain(Property::constructs(it, node));
            let all = Vec::from_iter(all);
            it.drop_property(node, all.get(node.index() % all.len().max(1))?, &BTreeSet::new())
                .map(drop)
        }),
        ("hints", |it, node| {
            let name = *hints::of(it, node).first()?;
            hints::exchange(it, node, name)
        }),
        ("types", |it, node| {
            let all = [Recast::Split, Recast::Widen, Recast::Flip, Recast::Sign(Lane::Int)];
            recast(it, node, all[node.index() % all.len()])
        }),
        ("classes", |it, node| {
            let lane =
                *[Lane::Float, Lane::Uint, Lane::Float, Lane::Bool].get(node.index() % 16)?;
            recast(it, node, Recast::Class(lane))
        }),
    ];
    if isoshade_testing::program("spirv-val").is_none() {
        return;
    }
    let mut applied = BTreeSet::new();
    for (seed, case) in cases_to_rewrite() {
        let (_, editor) = editors(&case.scene).next().unwrap();
        // Other classes take the bits of each value, which only synthesised shaders all define.
        for (name, edit) in edits.into_iter().filter(|it| it.0 != "classes" || seed % 4 == 0) {
            let hiding = if seed % 8 == 1 { Hiding::Indexed } else { Hiding::Plain };
            let mut rewriter = Rewriter::new(editor.clone(), hiding);
            for node in nodes(&editor) {
                applied.extend(edit(&mut rewriter, node).map(|()| name));
            }
            let scene = with_module(&case.scene, &rewriter.to_module());
            assert_equivalent(&case, &scene, &format!("{name} on seed {seed}"));
        }
    }
    assert_eq!(applied, edits.iter().map(|it| it.0).collect());
}

/// Operations, their result type, their operands, and the code that makes words of the result `%r`.
#[rustfmt::skip]
const FORMULAS: [(&str, &str, &[&str], &str); 16] = [
    ("IAdd ISub BitwiseAnd BitwiseOr BitwiseXor UMin UMax SMin SMax UMod SDiv", "%u4", &["%edges %odd", "%odd %small"], WORDS),
    ("SRem SMod ShiftLeftLogical ShiftRightLogical", "%u4", &["%counts %small", "%small %small"], WORDS),
    ("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic", "%u4", &["%odd %counts", "%edges %small"], WORDS),
    ("SNegate Not BitReverse BitCount SAbs SSign FindILsb FindUMsb FindSMsb", "%u4", &["%edges", "%odd"], WORDS),
    ("UClamp SClamp", "%u4", &["%edges %counts %large", "%odd %counts %large"], WORDS),
    ("BitFieldUExtract BitFieldSExtract", "%u4", &["%odd %0 %32", "%odd %32 %0", "%odd %1 %31", "%odd %7 %7"], WORDS),
    ("BitFieldInsert", "%u4", &["%odd %edges %0 %32", "%odd %edges %32 %0", "%edges %odd %7 %7"], WORDS),
    ("IAddCarry ISubBorrow UMulExtended SMulExtended", "%pair", &["%odd %odd", "%edges %odd"],
        "%a = OpCompositeExtract %u4 %r 0\n%b = OpCompositeExtract %u4 %r 1\n%w = OpISub %u4 %a %b"),
    ("IEqual INotEqual ULessThan UGreaterThanEqual SGreaterThan SLessThanEqual", "%b4", &["%edges %counts"], TRUTHS),
    ("FOrdEqual FOrdNotEqual FUnordEqual FUnordNotEqual FOrdLessThan", "%b4", &["%x %y"], TRUTHS),
    ("LogicalAnd LogicalOr LogicalEqual LogicalNotEqual", "%b4", &["%p %q"], TRUTHS),
    ("FNegate FAbs FSign Floor Ceil Trunc Round Fract", "%f4", &["%x", "%y"], FLOATS),
    ("FAdd FSub FMin FMax NMin NMax Step", "%f4", &["%x %y"], FLOATS),
    ("Fma FMix FClamp NClamp", "%f4", &["%x %y %z"], FLOATS),
    // A remainder is not exact, so it is scaled off the whole numbers and rounded.
    ("FMod FRem", "%f4", &["%x %z"], "%a = OpVectorTimesScalar %f4 %r %fd\n%b = OpCompositeConstruct %f4 %fd %fd %fd %fd
        %c = OpFAdd %f4 %a %b\n%d = OpExtInst %f4 %glsl Floor %c\n%w = OpBitcast %u4 %d"),
    ("MatrixTimesMatrix", "%m4", &["%m %n"], "%t = OpTranspose %m4 %r\n%o = OpOuterProduct %m4 %x %y
        %a = OpMatrixTimesVector %f4 %t %y\n%b = OpVectorTimesMatrix %f4 %a %o\n%w = OpBitcast %u4 %b"),
];
const WORDS: &str = "%w = OpNot %u4 %r";
const FLOATS: &str = "%a = OpFAdd %f4 %r %z\n%w = OpBitcast %u4 %a";
const TRUTHS: &str = "%w = OpSelect %u4 %r %small %large";

fn compute_case(code: &str) -> Case {
    let words = [0u32, 1, 7, 31, 32, 1 << 31, u32::MAX, 0x9e37_79b9, 0x7fff_fff0];
    let words = words.map(|it| format!("%{it} = OpConstant %u {it}\n")).concat();
    let floats = [("a", -2.25), ("b", 0.0), ("c", 1.0), ("d", 2.75), ("e", 4.0)];
    let floats = floats.map(|(name, it)| format!("%f{name} = OpConstant %f {it}\n")).concat();
    let text = format!(
        "OpCapability Shader\n%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block BufferBlock\nOpMemberDecorate %block 0 Offset 0
        OpDecorate %out DescriptorSet 0\nOpDecorate %out Binding 0
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%b4 = OpTypeVector %bool 4
        %u = OpTypeInt 32 0\n%u4 = OpTypeVector %u 4\n%pair = OpTypeStruct %u4 %u4
        %f = OpTypeFloat 32\n%f4 = OpTypeVector %f 4\n%m4 = OpTypeMatrix %f4 4\n{words}{floats}
        %no = OpConstantFalse %bool\n%yes = OpConstantTrue %bool
        %p = OpConstantComposite %b4 %no %no %yes %yes\n%q = OpConstantComposite %b4 %no %yes %no %yes
        %edges = OpConstantComposite %u4 %0 %2147483648 %4294967295 %1
        %odd = OpConstantComposite %u4 %4294967295 %2654435769 %2147483632 %7
        %counts = OpConstantComposite %u4 %0 %1 %7 %31\n%small = OpConstantComposite %u4 %7 %31 %1 %7
        %large = OpConstantComposite %u4 %32 %32 %2147483632 %32
        %x = OpConstantComposite %f4 %fa %fc %fd %fc\n%y = OpConstantComposite %f4 %fc %fc %fa %fd
        %z = OpConstantComposite %f4 %fe %fe %fe %fe
        %m = OpConstantComposite %m4 %x %y %z %x\n%n = OpConstantComposite %m4 %y %z %x %x
        %block = OpTypeStruct %u4\n%to_block = OpTypePointer Uniform %block
        %to_u4 = OpTypePointer Uniform %u4\n%out = OpVariable %to_block Uniform
        %main = OpFunction %void None %fn\n%entry = OpLabel\n{code}
        %at = OpAccessChain %to_u4 %out %0\nOpStore %at %w\nOpReturn\nOpFunctionEnd"
    );
    // Names that are numbers would be taken for ids.
    let text = regex::Regex::new(r"%(\d)").unwrap().replace_all(&text, "%n$1").into_owned();
    let shader = isoshade_scene::Shader {
        name: "test".into(),
        stage: isoshade_scene::Stage::Compute,
        entry: "main".into(),
        binary: isoshade_spirv::text::assemble(&text, None).unwrap().encode(),
        source: None,
        is_partner: false,
    };
    Case::of(&Input::Bare(shader)).unwrap()
}

#[test]
fn formulas_give_the_same_results_at_the_edges() {
    for (names, ty, operand_sets, to_words) in FORMULAS {
        for (name, operands) in
            names.split(' ').flat_map(|it| operand_sets.iter().map(move |set| (it, set)))
        {
            let operation = Operation::named(name).unwrap();
            let call = match operation.is_extended() {
                true => format!("OpExtInst {ty} %glsl {name}"),
                false => format!("Op{name} {ty}"),
            };
            let case = compute_case(&format!("%r = {call} {operands}\n{to_words}"));
            let (_, editor) = editors(&case.scene).next().unwrap();
            let mut rewriter = Rewriter::new(editor.clone(), Hiding::Plain);
            for node in
                nodes(&editor).filter(|&it| editor.is_pure(it) && editor.op(it) != Op::Bitcast)
            {
                assert_eq!(rewriter.replace(node), Some(()), "{name}");
            }
            let new = Case::new(with_module(&case.scene, &rewriter.to_module())).standard.unwrap();
            let old = case.standard.unwrap();
            let relation = compare(&old, &new);
            assert_eq!(
                (old.constrained().constrained, relation),
                (4, Relation::Within),
                "{name} {operands}"
            );
        }
    }
}

/// What a compiler with the faults `effects` makes of `scene`: whether it fails outright, or else
/// its product if that differs.
fn compile(effects: &[&Effect], scene: &Scene) -> Result<Option<Scene>, ()> {
    let id = scene.subjects()[0];
    let mut module = faults::module::Module::decode(scene[id].binary.words());
    for effect in effects {
        match effect {
            Effect::Hang(is_hit) | Effect::InvalidOutput(is_hit) if is_hit(&module) => {
                return Err(());
            }
            _ => effect.apply(&mut module).map_err(drop)?,
        }
    }
    Ok(Some(scene.with_binary(id, module.encode().into())).filter(|it| it != scene))
}

fn fails(effects: &[&Effect], case: &Case) -> bool {
    match (compile(effects, &case.scene), &case.standard) {
        (Ok(Some(product)), Ok(expected)) => {
            match judge(&product, &Options::for_times(4, expected)) {
                Ok(actual) => matches!(compare(expected, &actual), Relation::Broken(_)),
                Err(refusal) => matches!(refusal, Refusal::Undefined(_)),
            }
        }
        (outcome, _) => outcome.is_err(),
    }
}

/// Variants that `effect` fails on.
fn findings<'e>(name: &'e str, effect: &'e Effect) -> impl Iterator<Item = Case> + 'e {
    let scenes = (0..).map(move |seed| corpus_variant(12, &mut Choices::seeded(name, &[seed])));
    let hit = scenes.filter(move |scene| compile(&[effect], scene) != Ok(None));
    hit.map(Case::new).filter(move |case| fails(&[effect], case))
}

fn reduced(effect: &Effect, case: &Case) -> Case {
    let is_mismatch = matches!(effect, Effect::Mismatch(..));
    let demand = if is_mismatch { Demand::Judged } else { Demand::Defined };
    let trial = |it: &Case| Ok::<_, Unavailable>(fails(&[effect], it));
    let reduce = |vetting| {
        reduce::case(case, (demand, vetting), Budget::of(2000), &mut [trial], |_| Ok(())).unwrap()
    };
    // Validating each candidate would take most of the time, and few cuts are not valid.
    let best = reduce(Vetting::ByTrial).best;
    let is_valid = validity(&best.scene[best.scene.subjects()[0]].binary) == Validity::Valid;
    if is_valid { best } else { reduce(Vetting::First).best }
}

fn trigger(effects: &[&Effect], case: &Case) -> ModuleTrigger {
    let mut trials = 0;
    let trial = |it: &Case| {
        trials += 1;
        assert!(it.standard.is_ok());
        Ok::<_, Infallible>(if fails(effects, it) { Trial::Fails } else { Trial::Passes })
    };
    let found = find(case, trial).unwrap();
    let text = isoshade_spirv::text::disassemble(&module(&case.scene));
    assert!(trials <= 48, "{trials} trials for\n{text}");
    found.unwrap_or_else(|| panic!("no trigger in\n{text}"))
}

const EXPECTED: [(&str, &str); 18] = [
    ("fract-in-compute", "Fract"),
    ("fma-in-fragment", "Fma"),
    ("loop-not-inlined", "OpFunction with DontInline"),
    ("empty-bit-field", "OpBitFieldInsert with operand 3 the constant 0, operand 4 the constant 0"),
    ("false-continue", "OpBranchConditional with operand 1 the constant false, a continue"),
    ("specialised-index", "OpAccessChain with an operand a specialisation constant"),
    ("copy-of-copy", "OpCopyObject with operand 1 from OpCopyObject"),
    ("negated-comparison", "OpLogicalNot with operand 1 from OpUGreaterThanEqual"),
    ("cancelled-sum", "OpISub with operand 1 from OpIAdd, operands 1.* and 2 the same"),
    ("constant-select", "OpSelect with operand 1 the constant false"),
    ("dynamic-component", "OpVectorExtractDynamic with operand 2 constant"),
    ("double-reverse", "OpBitReverse with operand 1 from OpBitReverse"),
    ("likely-arm-first", "OpBranchConditional with rising weights"),
    ("shuffle-of-shuffle", "OpVectorShuffle with operand 1 from OpVectorShuffle"),
    ("add-vectors", "OpIAdd with an operand from OpBitwiseOr, vectors"),
    ("add-signed", "OpIAdd with an operand from OpBitwiseOr, signed types, scalars"),
    ("hang-on-reverse", "OpBitReverse"),
    ("hang-on-weights", "OpBranchConditional with a hint"),
];

#[test]
fn a_specialised_workgroup_is_a_trigger_and_keeps_its_size_without_it() {
    let has_size = |scene: &Scene| module(scene).all(Op::SpecConstantComposite).count() > 0;
    let cases = (0..40).filter_map(|seed| {
        let choices = &mut Choices::seeded("sizes", &[seed]);
        let shader = specialised(&synthesise(&BTreeMap::new(), choices).0, choices)?;
        Case::of(&Input::Bare(shader)).ok().filter(|it| has_size(&it.scene))
    });
    let trigger = super::Trigger::of_operation("OpSpecConstantComposite").unwrap();
    let cases = Vec::from_iter(cases.take(4));
    assert_eq!(cases.len(), 4);
    for case in cases {
        let without = super::without(&[&trigger], &case.scene).unwrap();
        assert!(!has_size(&without));
        if isoshade_testing::program("spirv-val").is_some() {
            assert_equivalent(&case, &without, "the size");
        }
    }
}

#[test]
fn each_fault_has_one_trigger_that_cures_no_other() {
    if isoshade_testing::program("spirv-val").is_none() {
        return;
    }
    let mut all = Vec::new();
    for ((name, effect), expected) in FAULTS.iter().chain(&TWINS).zip(EXPECTED) {
        let cases = Vec::from_iter(findings(name, effect).take(3));
        let reduced = Vec::from_iter(cases.iter().map(|case| reduced(effect, case)));
        let mut found = None;
        for (small, case) in reduced.iter().zip(&cases) {
            let trigger = trigger(&[effect], small);
            assert_eq!((*name, &*trigger.to_string()), expected);
            if name.starts_with("add-") {
                assert_eq!(self::trigger(&[&TWINS[0].1, &TWINS[1].1], small), trigger, "with both");
            }
            assert!(trigger.is_in(&case.scene), "{name}");
            let cured = without(&[&trigger], &case.scene).unwrap();
            assert_equivalent(case, &cured, name);
            assert!(!trigger.is_in(&cured) && !fails(&[effect], &Case::new(cured)), "{name}");
            let control = trigger.rewritten_elsewhere(&case.scene).unwrap();
            assert!(fails(&[effect], &Case::new(control)), "the control of {name}");
            found = Some(trigger);
        }
        all.push((*name, effect, found.unwrap(), cases));
    }
    // The sites of the first of each pair are among those of the second.
    let nested = [("double-reverse", "hang-on-reverse"), ("likely-arm-first", "hang-on-weights")];
    for (name, effect, _, cases) in &all {
        let others = all.iter().filter(|it| it.0 != *name && !nested.contains(&(name, it.0)));
        let others = others.filter(|it| !nested.contains(&(it.0, name)));
        let triggers = Vec::from_iter(others.map(|it| &it.2));
        for scene in cases.iter().filter_map(|case| without(&triggers, &case.scene)) {
            assert_eq!(triggers.iter().find(|it| it.is_in(&scene)), None, "beside {name}");
            assert!(fails(&[effect], &Case::new(scene)), "another trigger cures {name}");
        }
    }
}

#[test]
fn the_corpus_barely_sets_off_the_twins() {
    let hits =
        |(_, effect): &(_, Effect)| REFERENCES.iter().filter(|it| fails(&[effect], &it.0)).count();
    assert_eq!(TWINS.each_ref().map(hits), [0, 0, 1, 0]);
}

fn parsed(json: &str) -> ModuleTrigger {
    serde_json::from_str(json).unwrap()
}

#[test]
fn json_has_names() {
    let json = r#"{"operation":"OpISub","with":[{"operand":["1",{"result":"SAbs"}]},{"decorated":"NoSignedWrap"},"vectors"]}"#;
    assert_eq!(serde_json::to_string(&parsed(json)).unwrap(), json);
    assert_eq!(parsed(json).to_string(), "OpISub with operand 1 from SAbs, NoSignedWrap, vectors");
    assert!(serde_json::from_str::<ModuleTrigger>(r#"{"operation":"OpOops","with":[]}"#).is_err());
}

#[test]
fn triggers_resemble_those_of_their_group_alone() {
    let groups: [&[(&str, &str)]; 6] = [
        &[
            ("OpSwitch", r#"{"form":"fall-through"}"#),
            ("OpSwitch", r#"{"form":"case-is-default"}"#),
        ],
        &[("OpSwitch", r#"{"form":"break"}"#)],
        &[("OpSMod", r#"{"operand":["1","constant"]},"unsigned""#), ("OpSMod", r#""vectors""#)],
        &[("OpSRem", r#""unsigned""#)],
        &[("SMax", r#""unsigned""#), ("UMin", r#""signed""#), ("SAbs", r#""mixed-signs""#)],
        &[("SSign", r#""signed""#)],
    ];
    let all = groups.iter().enumerate().flat_map(|(group, members)| {
        let json = |(op, with): &(&str, &str)| format!(r#"{{"operation":"{op}","with":[{with}]}}"#);
        members.iter().map(move |it| (group, parsed(&json(it))))
    });
    for (a, b) in all.clone().flat_map(|a| all.clone().map(move |b| (a.clone(), b))) {
        assert_eq!(a.1.resembles(&b.1), a.0 == b.0, "{} and {}", a.1, b.1);
    }
}

#[test]
fn arrays_in_workgroup_memory_become_plain_variables() {
    let Some(_) = isoshade_testing::program("spirv-val") else { return };
    let with = [Property::Form(super::forms::Form::SharedComposite)].into();
    let trigger =
        ModuleTrigger { operation: Operation::Core(Op::Variable), with, is_family: false };
    let having = Vec::from_iter(REFERENCES.iter().filter(|(case, _)| trigger.is_in(&case.scene)));
    assert!(having.len() >= 4, "{}", having.len());
    for (at, (case, _)) in having.into_iter().enumerate() {
        let rewritten = without(&[&trigger], &case.scene).unwrap();
        assert!(!trigger.is_in(&rewritten), "{at}");
        assert_equivalent(case, &rewritten, &format!("reference {at}"));
    }
}

#[test]
fn rewrites_that_bring_in_more_sites_than_they_take_out_come_to_an_end() {
    let extractions = (0..32).map(|at| format!("%m{at} = OpCompositeExtract %uint %all {at}\n"));
    let text = format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%uint = OpTypeInt 32 0
        %Wide = OpTypeStruct {}\n%null = OpConstantNull %Wide
        %main = OpFunction %void None %fn\n%entry = OpLabel\n%all = OpCopyObject %Wide %null
        {}OpReturn\nOpFunctionEnd",
        "%uint ".repeat(32),
        String::from_iter(extractions),
    );
    let loaded = isoshade_scene::load::contents("wide.spvasm".as_ref(), text.as_bytes()).unwrap();
    let case = Case::of(&loaded[0].input).unwrap();
    let operation = Operation::Core(Op::CompositeExtract);
    let with = BTreeSet::from([Property::Shared("1".to_owned(), operation)]);
    let scene =
        mostly_without(&[&ModuleTrigger { operation, with, is_family: false }], &case.scene)
            .unwrap();
    let size = module(&scene).instructions.len();
    assert!((10_000..20_000).contains(&size), "{size}");
    assert_equivalent(&case, &scene, "a structure whose members are each extracted");
}
