//! What kinds are written with. Each imports all of it.

mod calls;
mod container;
mod copy;
mod draw;
mod effects;
mod expansion;
mod guard;
mod helper;
mod identity;
mod interface;
mod observation;
mod operation;
pub mod pointers;
mod region;
mod site;
mod splice;
mod structured_loop;
mod term;
mod variables;
mod workgroup;

pub use serde::{Deserialize, Serialize};

pub use super::Draft;
pub use super::handle::{Handle, Use, Value};
pub use calls::Callee;
pub use container::Container;
pub use copy::Copies;
pub use draw::{Draw, Palette};
pub use expansion::{Expand, Expansion, Original};
pub use guard::Guard;
pub use helper::Helper;
pub use identity::{Identity, Rebuild};
pub use interface::Interface;
pub use isoshade_spirv::Feature;
pub use isoshade_spirv::Opcode;
pub(crate) use isoshade_spirv::args;
pub use isoshade_spirv::edit::{Arg, Args, Block, Lane, Literal, Node, Shape, Ty};
pub use isoshade_spirv::{Decoration, GlslStd450Op as Glsl, Op, StorageClass};
pub use observation::{Observation, Observed};
pub use operation::Operation;
pub use region::{Escape, Extent, Isolated, Region};
pub use site::{Role, Site};
pub use structured_loop::Loop;
pub use term::{Builder, Term};

/// A kind of transformation. A value of it is plain data, and holds no randomness.
pub trait Rewrite: Sized {
    /// What it does, in one line.
    const SUMMARY: &'static str;
    /// What a target must take for it to be of use.
    const NEEDS: Option<Feature> = None;
    /// How many times as often as most kinds it is drawn. One with many forms needs more draws.
    const SHARE: usize = 1;
    /// What the precondition finds out for the edit.
    type Plan;

    /// Draws a candidate, in time that does not grow with the module. It need not apply.
    fn propose(draw: &mut Draw) -> Option<Self>;

    /// The precondition. It must not panic on any data or any module, and alone answers for the
    /// edit keeping the module valid and its outputs the same: a recipe may have been cut or
    /// edited since `propose` ran.
    fn plan(&self, draft: &Draft) -> Option<Self::Plan>;

    /// The edit, with the facts that it establishes.
    fn apply(&self, plan: Self::Plan, draft: &mut Draft);
}
