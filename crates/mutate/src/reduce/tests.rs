use std::sync::atomic::{AtomicUsize, Ordering};

use super::fitness::validity;
use super::study::Study;
use super::study::operation_names;
use super::{Budget, Demand, Reduced, case};
use isoshade_judge::Case;
use isoshade_scene::corpus::corpus;
use isoshade_scene::{Command, Program, Scene};
use isoshade_spirv::{Instruction, Module, Op};
use isoshade_testing::program;
use isoshade_tools::Unavailable;
use isoshade_tools::Validity;

fn reference(name: &str) -> Option<Case> {
    program("spirv-val")?;
    let loaded = corpus().unwrap().into_iter().find(|it| it.name.contains(name)).unwrap();
    Some(Case::of(&loaded.input).unwrap())
}

fn module(scene: &Scene) -> Module {
    scene[scene.subjects()[0]].binary.decode().unwrap()
}

fn has(op: Op) -> impl Fn(&Case) -> Result<bool, Unavailable> + Copy {
    move |case| Ok(module(&case.scene).all(op).next().is_some())
}

fn reduced(
    start: &Case,
    demand: Demand,
    fails: impl Fn(&Case) -> Result<bool, Unavailable> + Send,
) -> Reduced<Case> {
    assert!(fails(start).unwrap());
    case(start, (demand, super::Vetting::First), Budget::of(2000), &mut [fails], |_| Ok(()))
        .unwrap()
}

#[test]
fn no_reference_sets_off_a_fault() {
    assert_eq!(Study::of_corpus().shown_by_references(), [""; 0]);
}

#[test]
fn a_finding_of_each_fault_becomes_small() {
    let Some(_) = program("spirv-val") else { return };
    let study = Study::of_corpus();
    let findings = Vec::from_iter((0..3 * Study::FAULTS).map(|it| study.finding(it).unwrap()));
    let median = |value: fn(&_) -> usize| {
        let mut all = Vec::from_iter(findings.iter().map(value));
        all.sort_unstable();
        all[all.len() / 2]
    };
    assert!(median(|it| it.distance) <= 4 && median(|it| it.recipe_runs) <= 35, "{findings:?}");
    assert!(median(|it| it.instructions) <= 40, "{findings:?}");
    assert!(findings.iter().all(|it| (200..=400).contains(&it.transformations)));
    assert_eq!(findings.iter().filter(|it| it.verdict == "mismatch").count(), findings.len() / 2);
    let of = |fault| findings.iter().find(|it| it.fault == fault).unwrap();
    let donated = of("fract-in-compute");
    assert!(donated.distance <= 20 && donated.operations.iter().eq(["Fract"]), "{donated:?}");
    assert!(of("cancelled-sum").operations.iter().eq(["OpIAdd", "OpISub"]));
}

#[test]
fn a_trial_sees_only_what_is_valid_and_ends() {
    let Some(start) = reference("heap_sort") else { return };
    let best = reduced(&start, Demand::Defined, |case| {
        let binary = &case.scene[case.scene.subjects()[0]].binary;
        assert_eq!(validity(binary).unwrap(), Validity::Valid);
        assert!(case.standard.is_ok());
        has(Op::LoopMerge)(case)
    });
    let smallest = module(&best.best.scene);
    assert!(best.is_finished && smallest.instructions.len() <= 24, "{smallest:?}");
    assert_eq!(smallest.all(Op::LoopMerge).count(), 1);
}

#[test]
fn a_condition_outlives_its_branch() {
    let Some(start) = reference("heap_sort") else { return };
    let smallest = module(&reduced(&start, Demand::Valid, has(Op::ULessThan)).best.scene);
    assert!(
        operation_names(&smallest).iter().eq(["OpULessThan"]) && smallest.instructions.len() <= 14
    );
}

#[test]
fn the_scene_keeps_only_what_the_module_needs() {
    let Some(start) = reference("texture_blur") else { return };
    let scene = reduced(&start, Demand::Defined, has(Op::FAdd)).best.scene;
    assert!(matches!(scene.commands[..], [Command::Draw { .. }]));
    assert!(matches!(scene.pipelines[0].program, Program::Graphics { size: [1, 1], .. }));
    assert!(scene.pipelines[0].bindings.is_empty() && scene.samplers.is_empty());
    assert!(
        scene.shaders.iter().map(|it| &it.name).eq(start.scene.shaders.iter().map(|it| &it.name))
    );
}

#[test]
fn the_result_is_the_same_with_more_jobs() {
    let Some(start) = reference("crc32") else { return };
    let [one, three] = [1, 3].map(|jobs| {
        let trials = &mut vec![has(Op::BitwiseXor); jobs];
        case(&start, (Demand::Valid, super::Vetting::First), Budget::of(25), trials, |_| Ok(()))
            .unwrap()
            .map(|it| it.scene)
    });
    assert_eq!(one, three);
}

#[test]
fn a_stopped_reduction_goes_on_from_its_best() {
    let Some(start) = reference("switch_lexer") else { return };
    let (found, mut saved) = (AtomicUsize::new(0), None);
    let is_stopped = || found.load(Ordering::Relaxed) == 6;
    let budget = Budget::of(2000).until(&is_stopped);
    let stopped = case(
        &start,
        (Demand::Valid, super::Vetting::First),
        budget,
        &mut [has(Op::Switch)],
        |best| {
            found.fetch_add(1, Ordering::Relaxed);
            saved = Some(best.clone());
            Ok(())
        },
    );
    let (stopped, saved) = (stopped.unwrap(), saved.unwrap());
    assert!(!stopped.is_finished && stopped.best.scene == saved.scene);
    let resumed = reduced(&saved, Demand::Valid, has(Op::Switch));
    assert!(resumed.is_finished && module(&resumed.best.scene).instructions.len() <= 20);
}

#[test]
fn a_module_that_is_not_valid_may_stay_so() {
    let Some(start) = reference("crc32") else { return };
    let mut spoilt = module(&start.scene);
    let at = spoilt.instructions.iter().position(|inst| inst.op == Op::TypeVoid).unwrap();
    let twin = Instruction::untyped(Op::TypeVoid, spoilt.fresh_id(), []);
    spoilt.instructions.insert(at, twin);
    let start = Case::new(start.scene.with_binary(start.scene.subjects()[0], spoilt.encode()));
    let has_twins = |case: &Case| Ok(module(&case.scene).all(Op::TypeVoid).count() == 2);
    let smallest = module(&reduced(&start, Demand::Valid, has_twins).best.scene);
    assert!(smallest.instructions.len() <= 11, "{smallest:?}");
}

#[test]
fn a_descriptor_that_is_chosen_keeps_its_decoration_and_its_capabilities() {
    use isoshade_spirv::{Capability, Decoration, Definitions};
    let Some(_) = program("spirv-val") else { return };
    let text = "enable wgpu_binding_array;
        @group(0) @binding(0) var<storage, read_write> out: array<u32, 2>;
        @group(1) @binding(0) var images: binding_array<texture_2d<u32>, 2>;
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) id: u32) {
            out[id] = textureLoad(images[id], vec2(0), 0).x;
        }";
    let shader = isoshade_scene::wgsl::first_shader(text).unwrap();
    let start = Case::new(isoshade_scene::reflect(&shader, 0).unwrap().without_sources());
    let Reduced { best, .. } = reduced(&start, Demand::Defined, has(Op::ImageFetch));
    let module = module(&best.scene);
    let image = module.all(Op::ImageFetch).next().and_then(|it| it.id_at(0)).unwrap();
    assert!(Definitions::of(&module).has(image, Decoration::NonUniform));
    assert!(module.capabilities().any(|it| it == Capability::SampledImageArrayNonUniformIndexing));
}

#[test]
fn members_go_though_the_index_of_the_last_is_needed_elsewhere() {
    let Some(_) = program("spirv-val") else { return };
    let text = "OpCapability Shader\nOpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%int = OpTypeInt 32 1\n%five = OpConstant %int 5
        %Many = OpTypeStruct %int %int %int %int %int %int
        %pMany = OpTypePointer Private %Many\n%pInt = OpTypePointer Private %int
        %many = OpVariable %pMany Private\n%main = OpFunction %void None %fn\n%entry = OpLabel
        %place = OpAccessChain %pInt %many %five\nOpStore %place %five\nOpReturn\nOpFunctionEnd";
    let loaded = isoshade_scene::load::contents("a.spvasm".as_ref(), text.as_bytes()).unwrap();
    let best = reduced(&Case::of(&loaded[0].input).unwrap(), Demand::Defined, |case| {
        let module = module(&case.scene);
        let known = isoshade_spirv::Definitions::of(&module);
        let stores_five = |it: &Instruction| known.constant(it.id_at(1).unwrap()) == Some(5);
        Ok(module.all(Op::TypeStruct).count() == 1
            && has(Op::AccessChain)(case)?
            && module.all(Op::Store).any(stores_five))
    });
    assert_eq!(module(&best.best.scene).all(Op::TypeStruct).next().unwrap().operands.len(), 1);
}
