//! What can be cut from a module.
//!
//! A pass lists its sites, and says what goes from a [`Tree`] at those that are chosen. [`mend`]
//! and [`sweep`] see to the rest. What comes out is most often valid, but only the validator knows.

mod branches;
mod constants;
mod declarations;
mod flow;
mod functions;
mod isolate;
mod loops;
mod members;
mod memory;
mod mend;
pub mod output;
mod sweep;
mod tree;
mod values;

use std::hash::Hash;

use rustc_hash::FxHashSet;

use flow::Flow;
pub use functions::with_entry_point;
use isoshade_judge::Profile;
use isoshade_spirv::{Definitions, ExecutionModel, Id, Instruction, Module, Op, StorageClass};
use tree::Tree;

pub type Cuts<'s> = isoshade_reducer::Cuts<'s, Module>;
pub type Pass = for<'s> fn(&'s Subject) -> Cuts<'s>;

/// The passes for a failure that any code may set off, whether or not an output depends on it.
pub const FOR_DEAD_CODE: &[Pass] = &[
    branches::flatten,
    values::delete_alone,
    functions::promote,
    branches::take_alone::<0>,
    branches::take_alone::<1>,
];

/// The passes for a module that is not valid.
pub const FOR_INVALID_CODE: &[Pass] = &[declarations::anything];

/// The passes for every failure, the boldest first.
pub const PASSES: &[Pass] = &[
    declarations::debug_information,
    declarations::unneeded,
    branches::orphans,
    branches::observed,
    values::observed,
    values::effects,
    branches::skip,
    branches::take::<0>,
    branches::take::<1>,
    functions::inline,
    loops::once,
    branches::join,
    memory::forward,
    values::unwrap,
    values::zero,
    values::source::<0>,
    values::source::<1>,
    values::constant::<false>,
    values::constant::<true>,
    branches::stop,
    branches::cases,
    branches::bypass,
    memory::split,
    functions::signatures,
    members::members,
    declarations::options,
    declarations::annotations,
    declarations::twins,
];

/// A module to cut, with what is known of it.
pub struct Subject {
    module: Module,
    tree: Tree,
    /// What nothing needs. The failure may, so it goes only when a pass chooses it.
    unneeded: Vec<Id>,
    profile: Profile,
}

impl Subject {
    /// `profile` is empty if the judge cannot run the module.
    pub fn new(module: Module, profile: Profile) -> Self {
        let mut tree = Tree::of(&module);
        for function in &tree.functions {
            let (flow, landmarks) = (Flow::of(function), function.landmarks());
            let blocks = function.blocks.iter().enumerate();
            let orphans = blocks.filter(|&(at, block)| {
                let is_stub = landmarks.contains(&block.label) && block.body.is_empty();
                !flow.is_reachable(at) && !is_stub
            });
            tree.orphans.extend(orphans.map(|(_, block)| block.label));
        }
        let needed = sweep::needed(&tree, &sweep::own_variables(&tree), []);
        // The next stage may read an output of a vertex shader, whether or not it is written.
        let is_vertex = module.entry_points().any(|entry| entry.model == ExecutionModel::Vertex);
        let is_passed_on = |inst: &Instruction| {
            is_vertex
                && inst.op == Op::Variable
                && inst.word_at(0) == Some(StorageClass::Output as u32)
        };
        let unneeded = tree
            .instructions()
            .filter_map(|inst| inst.id.filter(|id| !needed.contains(id) || is_passed_on(inst)))
            .collect();
        Self { module, tree, unneeded, profile }
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    fn definitions(&self) -> Definitions<'_> {
        Definitions::of(&self.module)
    }

    /// The module after `edit`, mended. If there are `roots`, all goes that neither they nor an
    /// entry point need.
    fn edited(
        &self,
        known: &Definitions,
        roots: Option<&[Id]>,
        edit: impl FnOnce(&mut Tree) -> Option<()>,
    ) -> Option<Module> {
        let mut tree = self.tree.clone();
        edit(&mut tree)?;
        mend::mend(&mut tree, &self.tree, known);
        if let Some(roots) = roots {
            sweep::sweep(&mut tree, roots.iter().copied());
        }
        mend::forget(&mut tree, known);
        Some(tree.into_module())
    }

    /// Cuts that can be made together, and that take along all that only they needed.
    fn together<'s, S: Hash + Sync + 's>(
        &'s self,
        sites: impl IntoIterator<Item = S>,
        edit: impl Fn(&mut Tree, &[&S], &Definitions) + Sync + 's,
    ) -> Cuts<'s> {
        self.together_keeping(Some(&self.unneeded), sites, edit)
    }

    /// Cuts that can be made together. If there are no `roots`, what they needed stays.
    fn together_keeping<'s, S: Hash + Sync + 's>(
        &'s self,
        roots: Option<&'s [Id]>,
        sites: impl IntoIterator<Item = S>,
        edit: impl Fn(&mut Tree, &[&S], &Definitions) + Sync + 's,
    ) -> Cuts<'s> {
        let known = self.definitions();
        Cuts::together(sites.into_iter().collect(), move |chosen| {
            self.edited(&known, roots, |tree| {
                edit(tree, chosen, &known);
                Some(())
            })
        })
    }

    /// Likewise, for cuts that are made one at a time.
    fn singly<'s, S: Hash + Sync + 's>(
        &'s self,
        sites: impl IntoIterator<Item = S>,
        edit: impl Fn(&mut Tree, &S, &Definitions) -> Option<()> + Sync + 's,
    ) -> Cuts<'s> {
        let known = self.definitions();
        Cuts::singly(sites.into_iter().collect(), move |site| {
            self.edited(&known, Some(&self.unneeded), |tree| edit(tree, site, &known))
        })
    }
}

/// The chosen sites, as a set.
fn set<S: Copy + Eq + Hash>(chosen: &[&S]) -> FxHashSet<S> {
    chosen.iter().map(|&&site| site).collect()
}

/// The chosen sites, as a map.
fn map<K: Copy + Eq + Hash, V: Copy>(chosen: &[&(K, V)]) -> rustc_hash::FxHashMap<K, V> {
    chosen.iter().map(|&&site| site).collect()
}

/// `sites` from the last to the first, so that users go before what they use.
fn backwards<S>(sites: impl IntoIterator<Item = S>) -> Vec<S> {
    let mut sites = Vec::from_iter(sites);
    sites.reverse();
    sites
}
