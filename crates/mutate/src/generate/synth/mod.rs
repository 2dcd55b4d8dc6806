//! Synthesised references: random programs that end, and in which nothing is undefined.
//!
//! A program is written in one pass. Each function keeps a running hash, into which it folds what
//! it computes, and the entry point writes its hash to an integer output. Every operand is forced
//! into the domain of its instruction, every variable is initialised, and every loop is counted.
//!
//! Wherever the writing recurses, the first choice is one that does not, so it ends when the
//! choices are exhausted.

mod addresses;
mod calls;
mod cursor;
mod descriptors;
mod emitter;
mod expression;
mod float;
mod integer;
mod loops;
mod memory;
mod paths;
mod selection;
mod sharing;
mod stage;
mod statement;
mod style;
mod subgroup;
#[cfg(test)]
mod tests;
mod ty;
mod widths;

use std::collections::BTreeMap;

use self::calls::{Callee, Frame};
use self::cursor::Rows;
use self::descriptors::Arrays;
use self::emitter::Emitter;
use self::memory::Home;
use self::sharing::Shared;
use self::stage::Ports;
pub use self::style::Motif;
use self::style::Style;
pub(crate) use self::style::weighted;
use isoshade_choices::{Choices, Weight};
use isoshade_scene::{Shader, Stage};
use isoshade_spirv::{ENTRY, Version};

/// The range of the number of instructions after which a program starts no new statement.
const SIZES: (usize, usize) = (100, 480);

/// Makes a bare shader whose outputs are fully determined, whatever its inputs, and says which
/// motifs it was free to use. Those with `weights` are drawn less than usual.
pub fn synthesise(
    weights: &BTreeMap<Motif, Weight>,
    choices: &mut Choices,
) -> (Shader, Vec<Motif>) {
    let stage = weighted(choices, [(5, Stage::Compute), (4, Stage::Fragment), (1, Stage::Vertex)]);
    let versions = [
        (4, Version::V1_0),
        (5, Version::V1_3),
        (1, Version::V1_4),
        (1, Version::V1_5),
        (1, Version::V1_6),
    ];
    let mut out = Emitter::new(weighted(choices, versions));
    let style = Style::draw(weights, choices).within(stage, out.version);
    let size = choices.between(SIZES.0, SIZES.1);
    let ports = Ports::declare(stage, &mut out, choices);
    let (shared, arrays, globals, rows, callees, frame) = Default::default();
    let mut synth =
        Synth { choices, style, out, ports, shared, arrays, globals, rows, callees, frame };
    synth.declare_globals();
    synth.declare_rows();
    if synth.style.has(Motif::Calls) {
        for _ in 0..synth.choices.between(1, 1 + size / 250) {
            synth.write_callee(size / 6);
        }
    }
    let main = synth.write_main(size);
    let binary = synth.ports.finish(synth.out, main).encode();
    let (name, entry) = ("synthesised".to_owned(), ENTRY.to_owned());
    (Shader { name, stage, entry, binary, source: None, is_partner: false }, synth.style.motifs)
}

/// A program being written. Each file of this module adds the methods for one part of it.
struct Synth<'c, 'data> {
    choices: &'c mut Choices<'data>,
    style: Style,
    out: Emitter,
    ports: Ports,
    shared: Shared,
    arrays: Arrays,
    /// The global variables that statements read and write.
    globals: Vec<Home>,
    /// What each kind of cursor points into.
    rows: Vec<Rows>,
    /// The finished functions.
    callees: Vec<Callee>,
    /// The open function.
    frame: Frame,
}

impl Synth<'_, '_> {
    /// True `times` in `of`, if `motif` is on.
    fn sometimes(&mut self, motif: Motif, times: usize, of: usize) -> bool {
        self.style.has(motif) && self.choices.chance(times, of)
    }

    fn is_compute(&self) -> bool {
        self.ports.stage == Stage::Compute
    }

    /// A control mask. For loops, selections and functions alike, 1 asks for the construct to be
    /// dissolved and 2 for it to be kept.
    fn hint(&mut self) -> u32 {
        if self.style.has(Motif::Hints) { self.choices.one_of([0, 1, 2]) } else { 0 }
    }
}
