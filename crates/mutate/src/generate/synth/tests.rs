use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::{Motif, synthesise};
use crate::generate::soak::{Subject, Tally};
use crate::generate::{Excluded, Exclusions};
use isoshade_choices::{Choices, Weight};
use isoshade_judge::{Allowed, Judgement, Options, Refusal};
use isoshade_scene::load::{Input, Loaded};
use isoshade_scene::{Channel, ResourceId, Scene, Shader, ShaderId, reflect};
use isoshade_spirv::{
    Capability, Decoration, Definitions, Feature, Instruction, Module, Op, Scalar, StorageClass,
    Type,
};
use isoshade_testing::rounds;
use isoshade_tools::Validity;

fn program(seed: u64) -> Shader {
    synthesise(&Default::default(), &mut Choices::seeded("synthesis", &[seed])).0
}

/// Programs from seeds, and from bytes that run out early, late or at once.
fn programs(count: u64) -> impl Iterator<Item = (String, Shader)> {
    let seeded = (0..count).map(|seed| (format!("seed {seed}"), program(seed)));
    let spelt = (0..count / 4).map(|seed| {
        let mut source = Choices::seeded("bytes", &[seed]);
        let bytes: Vec<_> = (0..seed % 50 * 20).map(|_| source.word() as u8).collect();
        (
            format!("bytes {seed}"),
            synthesise(&Default::default(), &mut Choices::from_bytes(&bytes)).0,
        )
    });
    let repeated = [1, 2, 3, 7, 11, 59, 119, 255].into_iter().map(|byte| {
        (
            format!("byte {byte} repeated"),
            synthesise(&Default::default(), &mut Choices::from_bytes(&[byte; 20_000])).0,
        )
    });
    seeded.chain(spelt).chain(repeated)
}

fn judge(scene: &Scene) -> Result<Judgement, Refusal> {
    isoshade_judge::judge(scene, &Options { profile: Some(ShaderId(0)), ..Options::default() })
}

/// The words of the outputs that hold addresses, whose bits are the device's own.
fn address_words(scene: &Scene) -> usize {
    2 * scene.addresses.iter().filter(|it| scene.outputs().contains(&it.holder)).count()
}

#[test]
fn the_same_choices_make_the_same_program() {
    assert_eq!(program(1), program(1));
    assert_ne!(program(1), program(2));
}

#[test]
fn programs_are_valid_and_of_moderate_size() {
    let Some(_) = isoshade_testing::program("spirv-val") else { return };
    for (name, Shader { binary, .. }) in programs(rounds(40, 200)) {
        let module = binary.decode().unwrap();
        let bytes = binary.to_bytes();
        let validity = isoshade_tools::validate(&bytes, module.version.vulkan_minor()).unwrap();
        assert_eq!(validity, Validity::Valid, "{name}");
        let size = module.instructions.len();
        assert!((100..1000).contains(&size), "{name} has {size} instructions");
    }
}

#[test]
fn the_judge_knows_every_bit_of_the_hashes() {
    for (at, (name, shader)) in (0..).zip(programs(rounds(40, 200))) {
        let scene = reflect(&shader, at % 8).unwrap();
        let judgement = judge(&scene).unwrap_or_else(|refusal| panic!("{name}: {refusal}"));
        let counts = judgement.constrained();
        let known = counts.constrained + address_words(&scene);
        assert!(counts.constrained > 0 && known == counts.written, "{name}: {counts:?}");
        assert_eq!(judgement.blocks().undecided, 0, "{name}");
        assert!(judgement.max_loop_iterations() < 2000, "{name}");
        // The first attachment of a vertex shader's scene shows the rasteriser's work. A float's zero has
        // either sign.
        let has_hashes = |&id: &ResourceId| {
            !matches!(scene[id].format.channel, Channel::Float(_))
                && scene.addresses.iter().all(|it| it.holder != id)
        };
        let hashes = Vec::from_iter(scene.outputs().into_iter().filter(has_hashes));
        let is_exact = |(_, _, allowed)| matches!(allowed, Allowed::Exact(_));
        assert!(!hashes.is_empty(), "{name}");
        assert!(hashes.iter().all(|&id| judgement.components(id).all(is_exact)), "{name}");
    }
}

#[test]
fn programs_use_many_instructions() {
    let mut ops = BTreeSet::new();
    for Shader { binary, .. } in (0..300).map(program) {
        ops.extend(binary.decode().unwrap().instructions.iter().map(|inst| inst.op as u32));
    }
    use Op::*;
    for op in [
        Phi,
        Switch,
        Kill,
        Unreachable,
        ControlBarrier,
        AtomicExchange,
        SMod,
        Dot,
        UConvert,
        GroupNonUniformBallot,
    ] {
        assert!(ops.contains(&(op as u32)), "no {op:?}");
    }
    assert!(ops.len() >= 120, "{} opcodes", ops.len());
}

/// The opcodes that yield a pointer of `class`, or a struct that starts with one.
fn pointer_makers(module: &Module, class: StorageClass) -> Vec<Op> {
    let known = Definitions::of(module);
    let is_pointer =
        |ty| matches!(known.ty(ty), Some(&Type::Pointer { class: own, .. }) if own == class);
    let holds = |ty| match known.ty(ty) {
        Some(Type::Struct { members }) => is_pointer(members[0]),
        _ => is_pointer(ty),
    };
    module.instructions.iter().filter(|it| it.ty.is_some_and(holds)).map(|it| it.op).collect()
}

/// The opcodes whose results are `NonUniform`, and those that have no length.
fn descriptor_choosers(module: &Module) -> Vec<Op> {
    let known = Definitions::of(module);
    let is_one = |it: &&Instruction| {
        it.op == Op::TypeRuntimeArray
            || it.id.is_some_and(|id| known.has(id, Decoration::NonUniform))
    };
    module.instructions.iter().filter(is_one).map(|it| it.op).collect()
}

/// For each of `wanted`, takes the first program among whose `opcodes` it is. That and its variants must be
/// valid, with the same outputs, all constrained.
fn assert_synthesised(opcodes: impl Fn(&Module) -> Vec<Op>, wanted: &[Op]) {
    static PROGRAMS: LazyLock<Vec<(Shader, Module)>> = LazyLock::new(|| {
        let decoded = |it: Shader| (it.binary.decode().map(|module| (it.clone(), module))).unwrap();
        (0..400).map(program).map(decoded).collect()
    });
    let Some(_) = isoshade_testing::program("spirv-val") else { return };
    let first = |op: &Op| {
        let found = PROGRAMS.iter().position(|(_, module)| opcodes(module).contains(op));
        found.unwrap_or_else(|| panic!("no {op:?}"))
    };
    let mut tally = Tally::default();
    for seed in BTreeSet::from_iter(wanted.iter().map(first)) {
        let (name, shader) = (format!("seed {seed}"), PROGRAMS[seed].0.clone());
        let scene = reflect(&shader, 0).unwrap();
        let counts = judge(&scene).unwrap_or_else(|why| panic!("{name}: {why}")).constrained();
        assert_eq!(counts.constrained + address_words(&scene), counts.written, "{name}");
        let subjects = Subject::all([Loaded { name, input: Input::Bare(shader) }]);
        let [subject] = &subjects[..] else { panic!("seed {seed} is not valid") };
        (0..rounds(2, 100)).for_each(|round| subject.test(&subject.recipe(200, round), &mut tally));
    }
    assert!(tally.faults.is_empty(), "{}", tally.faults.join("\n\n"));
    assert_eq!((tally.judged, tally.constrained[1]), (tally.variants, tally.constrained[0]));
}

#[test]
fn device_addresses_are_loaded_moved_converted_and_kept() {
    use Op::*;
    let made = [Load, AccessChain, PtrAccessChain, Bitcast, ConvertUToPtr, Select];
    let kept = [Phi, FunctionParameter, CompositeConstruct, CompositeExtract];
    let opcodes = |it: &Module| pointer_makers(it, StorageClass::PhysicalStorageBuffer);
    assert_synthesised(opcodes, &[&made[..], &kept].concat());
}

#[test]
fn variable_pointers_are_selected_moved_kept_and_passed() {
    use Op::*;
    let wanted = [Select, Phi, PtrAccessChain, Load, FunctionParameter];
    assert_synthesised(|it| pointer_makers(it, StorageClass::StorageBuffer), &wanted);
    assert_synthesised(|it| pointer_makers(it, StorageClass::Workgroup), &[PtrAccessChain]);
}

#[test]
fn arrays_of_descriptors_have_no_length_and_non_uniform_indices() {
    assert_synthesised(descriptor_choosers, &[Op::TypeRuntimeArray, Op::AccessChain, Op::Load]);
}

#[test]
fn floats_are_added_and_bounded_atomically() {
    let opcodes = |module: &Module| module.instructions.iter().map(|it| it.op).collect();
    assert_synthesised(opcodes, &[Op::AtomicFAddEXT, Op::AtomicFMinEXT, Op::AtomicFMaxEXT]);
}

#[test]
fn a_pointer_in_a_variable_comes_with_the_whole_capability() {
    let mut kept = 0;
    for seed in 0..300 {
        let shader = synthesise(&[].into(), &mut Choices::seeded("synthesis", &[seed])).0;
        let module = shader.binary.decode().unwrap();
        let known = Definitions::of(&module);
        let class = |it: &Instruction| Some(known.pointee(it.id?)?.0);
        if module.all(Op::Load).any(|it| class(it) == Some(StorageClass::StorageBuffer)) {
            kept += 1;
            assert!(
                module.capabilities().any(|it| it == Capability::VariablePointers),
                "seed {seed}"
            );
        }
    }
    assert!(kept > 5, "{kept}");
}

#[test]
fn an_optional_feature_is_left_out_for_a_target_and_by_name() {
    use Capability::*;
    let names = ["device-addresses", "variable-pointers", "descriptor-arrays", "float-atomics"];
    let weights = Exclusions(names.map(|it| it.parse::<Excluded>().unwrap()).into()).motifs();
    assert!(Motif::needing(&Feature::OF_REFERENCES).all(|it| weights.contains_key(&it)));
    let optional = [
        PhysicalStorageBufferAddresses,
        VariablePointers,
        VariablePointersStorageBuffer,
        RuntimeDescriptorArray,
        ShaderNonUniform,
        AtomicFloat32AddEXT,
        AtomicFloat32MinMaxEXT,
    ];
    for seed in 0..100 {
        let shader = synthesise(&weights, &mut Choices::seeded("synthesis", &[seed])).0;
        let module = shader.binary.decode().unwrap();
        assert_eq!(module.capabilities().find(|it| optional.contains(it)), None, "seed {seed}");
    }
}

/// Miscompiles one integer instruction that runs, by inverting its result. Says whether that shows.
fn shows_a_fault(seed: u64) -> bool {
    // A shader that has subgroups or addresses has no profile.
    let weights = [Motif::Subgroups, Motif::DeviceAddresses].map(|it| (it, Weight::NEVER)).into();
    let shader = synthesise(&weights, &mut Choices::seeded("synthesis", &[seed])).0;
    let mut scene = reflect(&shader, 0).unwrap();
    let right = judge(&scene).unwrap();
    let mut module = scene.shaders[0].binary.decode().unwrap();
    let definitions = Definitions::of(&module);
    let is_integer =
        |ty| matches!(definitions.components(ty), Some((Scalar::I32 | Scalar::U32, _)));
    let sites: Vec<_> = (module.functions().flat_map(|function| function.blocks()))
        .filter(|block| !right.profile().unwrap().dead_blocks.contains(&block.label))
        .flat_map(|block| block.instructions)
        .filter(|inst| inst.op != Op::Phi && inst.ty.is_some_and(is_integer))
        .map(|inst| (inst.ty.unwrap(), inst.id.unwrap()))
        .collect();
    let &(ty, id) = Choices::seeded("fault", &[seed]).pick(&sites).unwrap();
    let at = module.instructions.iter().position(|inst| inst.id == Some(id)).unwrap();
    let inner = module.fresh_id();
    module.instructions[at].id = Some(inner);
    module.instructions.insert(at + 1, Instruction::value(Op::Not, ty, id, [inner.into()]));
    scene.shaders[0].binary = module.encode();
    // A fault that brings undefined behaviour, or an endless loop, has been noticed too.
    let wrong = isoshade_judge::judge(&scene, &Options { fuel: 1 << 17, ..Options::default() });
    !wrong.is_ok_and(|wrong| wrong.witness() == right.witness())
}

#[test]
fn a_fault_shows_in_the_output_unless_the_program_masks_it() {
    let masked: Vec<_> = (0..50).filter(|&seed| !shows_a_fault(seed)).collect();
    assert_eq!(masked, [2, 3, 11, 15, 18, 31, 32, 36, 42]);
}
