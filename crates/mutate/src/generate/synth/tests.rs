use std::collections::BTreeSet;

use super::{Motif, synthesise};
use isoshade_choices::{Choices, Weight};
use isoshade_judge::{Allowed, Judgement, Options, Refusal};
use isoshade_scene::{Scene, Shader, ShaderId, reflect};
use isoshade_spirv::{Definitions, Instruction, Op, Scalar};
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
        assert!(counts.written > 0 && counts.constrained == counts.written, "{name}: {counts:?}");
        assert_eq!(judgement.blocks().undecided, 0, "{name}");
        assert!(judgement.max_loop_iterations() < 2000, "{name}");
        // The first attachment of a vertex shader's scene shows the rasteriser's work.
        let hashes = *scene.outputs().iter().last().unwrap();
        let is_exact = |(_, _, allowed)| matches!(allowed, Allowed::Exact(_));
        assert!(judgement.components(hashes).all(is_exact), "{name}");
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

/// Miscompiles one integer instruction that runs, by inverting its result. Says whether that shows.
fn shows_a_fault(seed: u64) -> bool {
    // A shader that has subgroups has no profile.
    let weights = [(Motif::Subgroups, Weight::NEVER)].into();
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
    assert_eq!(masked, [8, 10, 13, 15, 23, 24, 27, 31, 39, 46, 49]);
}
