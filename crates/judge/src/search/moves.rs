//! The changes of inputs that are worth a try, given what a value is made from.

use isoshade_scene::Scene;
use isoshade_scene::reflect::Member;
use isoshade_spirv::Scalar;

use super::flow::Sources;

/// How many of the nearest members, and of the nearest constants of each kind, are tried.
const NEAREST_MEMBERS: usize = 12;
const NEAREST_CONSTANTS: usize = 4;

/// Integers that sizes and modes often have.
const USUAL_INTEGERS: [f64; 6] = [1.0, 0.0, 2.0, 16.0, 64.0, 256.0];

/// The largest magnitude that an input is given.
const LARGEST: f64 = 65536.0;

/// What becomes of each value of a member.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    To(f64),
    /// Only that of every other element becomes this, so that both sides of a branch may run.
    Alternately(f64),
    /// It becomes the index of its element, as in a table of offsets.
    Ramp,
    Plus(f64),
    Times(f64),
}

/// One change of one or more members.
#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    members: Vec<usize>,
    change: Change,
}

impl Move {
    pub fn applied(&self, scene: &Scene, members: &[Member]) -> Scene {
        let mut scene = scene.clone();
        for &at in &self.members {
            members[at].change(&mut scene, |index, old| match self.change {
                Change::To(value) => value,
                Change::Alternately(value) => {
                    if index % 2 == 0 {
                        value
                    } else {
                        old
                    }
                }
                Change::Ramp => index as f64,
                Change::Plus(value) => (old + value).clamp(-LARGEST, LARGEST),
                Change::Times(value) => (old * value).clamp(-LARGEST, LARGEST),
            });
        }
        scene
    }
}

/// The moves of the members among `sources`, the likeliest first.
pub fn moves(sources: &Sources, members: &[Member]) -> Vec<Move> {
    let nearest = |all: &[f64]| {
        Vec::from_iter(
            all.iter()
                .copied()
                .filter(|it| *it != 0.0 && it.abs() <= LARGEST)
                .take(NEAREST_CONSTANTS),
        )
    };
    let (integers, floats) = (nearest(&sources.integers), nearest(&sources.floats));
    let is_float = |&at: &usize| matches!(members[at].scalar, Scalar::Float(_));
    let (real, whole): (Vec<_>, Vec<_>) = sources.members.iter().copied().partition(is_float);

    let compared =
        integers.iter().flat_map(|&it| [it, 2.0 * it]).chain([integers.iter().product()]);
    let values = compared.filter(|it| it.abs() <= LARGEST).chain(USUAL_INTEGERS);
    let of_integers = Vec::from_iter(values.map(Change::To));
    let compared =
        floats.iter().flat_map(|&it| [Change::Plus(-it), Change::Plus(it), Change::To(it)]);
    let usual = [
        Change::Times(1.0 / 16.0),
        Change::To(0.0),
        Change::To(1.0),
        Change::Times(16.0),
        Change::Plus(-0.5),
        Change::Times(-1.0),
    ];
    let of_floats = Vec::from_iter(usual.into_iter().chain(compared));

    let mut all = Vec::new();
    let mut add = |members: &[usize], changes: &[Change]| {
        for &change in changes.iter().filter(|_| !members.is_empty()) {
            let new = Move { members: members.to_vec(), change };
            all.extend((!all.contains(&new)).then_some(new));
        }
    };
    for &at in sources.members.iter().take(NEAREST_MEMBERS) {
        let own = if is_float(&at) { &of_floats } else { &of_integers };
        let halved = own.iter().filter_map(|it| {
            if let Change::To(value) = *it { Some(Change::Alternately(value)) } else { None }
        });
        if members[at].is_repeated() {
            add(&[at], &Vec::from_iter(halved.take(NEAREST_CONSTANTS).chain([Change::Ramp])));
        }
        add(&[at], own);
    }
    // Sizes and coordinates often pass a guard only together.
    let single = Vec::from_iter(whole.iter().copied().filter(|&at| !members[at].is_repeated()));
    add(&single, &of_integers);
    add(&whole, &of_integers);
    let is_flat = |&at: &usize| members[at].path.last().is_some_and(|&it| it < 2);
    add(&Vec::from_iter(real.iter().copied().filter(is_flat)), &of_floats);
    add(&real, &of_floats);
    all
}

/// The moves that give another size or stride to each of the single integers among `members`.
pub fn resized(members: &[Member]) -> Vec<Move> {
    let is_size =
        |&at: &usize| !matches!(members[at].scalar, Scalar::Float(_)) && !members[at].is_repeated();
    let changes = [
        Change::Times(16.0),
        Change::To(2.0),
        Change::To(3.0),
        Change::Times(4.0),
        Change::To(0.0),
    ];
    let each = |change| {
        (0..members.len()).filter(is_size).map(move |at| Move { members: vec![at], change })
    };
    changes.into_iter().flat_map(each).collect()
}
