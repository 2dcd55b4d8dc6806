//! The judge on modules that are not valid.

use crate::{Options, judge};
use isoshade_choices::Choices;
use isoshade_scene::corpus::corpus;
use isoshade_scene::load::Input;
use isoshade_scene::{ShaderId, reflect};
use isoshade_spirv::{Module, Operand};

/// Changes one opcode, type or operand to one that is found elsewhere, or to an extreme.
fn damage(module: &mut Module, choices: &mut Choices) {
    let count = module.instructions.len();
    let donor = module.instructions[choices.between(0, count - 1)].clone();
    let inst = &mut module.instructions[choices.between(0, count - 1)];
    let at = choices.between(0, inst.operands.len().max(1) - 1);
    match (choices.between(0, 5), inst.operands.get_mut(at)) {
        (0, _) if inst.ty.is_some() && donor.ty.is_some() => inst.ty = donor.ty,
        (1, _) if inst.ty.is_some() && donor.ty.is_some() => inst.op = donor.op,
        (_, Some(Operand::Id(id))) => *id = donor.id.unwrap_or(*id),
        (_, Some(Operand::Word(word))) => {
            let extremes = [0, 1, 5, 16, 64, word.wrapping_add(1), 1 << 16, 1 << 31, u32::MAX];
            *word = extremes[choices.between(0, extremes.len() - 1)];
        }
        _ => {}
    }
}

#[test]
fn damaged_modules_are_judged_or_refused() {
    let mut choices = Choices::seeded("damage", &[]);
    let options = Options {
        fuel: 20_000,
        scene_fuel: 200_000,
        profile: Some(ShaderId(0)),
        ..Options::default()
    };
    let mut judged = 0;
    for loaded in corpus().unwrap() {
        let Input::Bare(shader) = loaded.input else { continue };
        let (scene, sound) = (reflect(&shader, 0).unwrap(), shader.binary.decode().unwrap());
        for round in 0..40 {
            let mut module = sound.clone();
            (0..=round % 3).for_each(|_| damage(&mut module, &mut choices));
            if let Ok(judgement) = judge(&scene.with_binary(ShaderId(0), module.encode()), &options)
            {
                assert_eq!(judgement.check(&judgement.witness()), None, "{}", loaded.name);
                judged += 1;
            }
        }
    }
    assert!(judged > 100, "only {judged} damaged modules ran");
}
