//! A program that is being transformed, and the one way in which a transformation is made on it.

use std::collections::BTreeSet;

use isoshade_choices::Choices;
use isoshade_scene::Text;
use isoshade_source::syntax::{Handle, Tree};
use isoshade_source::{Feature, Program, Result};
use serde::{Deserialize, Serialize};

use super::edit::{Edit, Guard};
use super::site::Site;
use super::transform::Rewrite;

/// The most sites at which a proposal is made and checked in vain.
const MAX_REFUSALS: usize = 3;

/// A tree, and what is known of it.
#[derive(Debug)]
pub struct Draft {
    pub tree: Tree,
    pub program: Program,
    /// The values of overrides, with no text.
    pub given: Text,
    /// Whether an error has been planted. Nothing is known of such a tree, and nothing more is done to it.
    pub has_error: bool,
}

/// What a transformation is drawn from.
pub struct Draw<'d, 'data> {
    pub draft: &'d Draft,
    pub serial: u32,
    /// What it must not bring in.
    pub lacks: &'d BTreeSet<Feature>,
    pub choices: &'d mut Choices<'data>,
}

/// The data of a transformation of a program, whose kind has the forms `F`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct At<F> {
    at: Handle,
    #[serde(default, skip_serializing_if = "is_usual", bound = "F: Rewrite")]
    form: F,
    /// How what the kind needs to be zero or false is hidden.
    #[serde(default, skip_serializing_if = "is_usual")]
    guard: Guard,
    /// The kind's one free choice, such as a count of statements or a place in a list of names.
    #[serde(default, skip_serializing_if = "is_usual")]
    number: usize,
}

fn is_usual<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Draft {
    pub fn new(text: &Text) -> Result<Self> {
        let tree = text.tree()?;
        let given = Text { bytes: Vec::new(), ..text.clone() };
        Ok(Self { program: text.program(&tree)?, tree, given, has_error: false })
    }
}

impl<F: Rewrite> At<F> {
    /// The transformation of `form` at a node, with the plainest choices.
    #[cfg(test)]
    pub fn plain(at: Handle, form: F) -> Self {
        Self { at, form, guard: Guard::Call, number: 1 }
    }

    /// One that applies, if one is found, and the draft that it makes.
    pub fn draw(
        &mut Draw { draft, serial, lacks, ref mut choices }: &mut Draw,
    ) -> Option<(Self, Draft)> {
        let (form, guard) = (*choices.pick(F::ALL)?, choices.one_of(Guard::ALL));
        let (mut sites, number) = (Site::all(draft), choices.below(1 << 12));
        let is_new = |it: &Feature| lacks.contains(it) && !draft.program.features.contains(it);
        let mut refusals = 0;
        while !sites.is_empty() && refusals < MAX_REFUSALS {
            let site = sites.swap_remove(choices.below(sites.len()));
            let mut edit = Edit::new(draft, serial, guard, number);
            if form.apply(site, &mut edit).is_some() {
                let (guard, number) = edit.choices_made();
                match edit.finish().filter(|it| !it.program.features.iter().any(is_new)) {
                    Some(next) => {
                        return Some((Self { at: site.part.handle()?, form, guard, number }, next));
                    }
                    None => refusals += 1,
                }
            }
        }
        None
    }

    /// The draft that it makes, if its precondition holds.
    pub fn apply(&self, draft: &Draft, serial: u32) -> Option<Draft> {
        let site = Site::all(draft).into_iter().find(|it| it.part.handle() == Some(self.at))?;
        let mut edit = Edit::new(draft, serial, self.guard, self.number);
        self.form.apply(site, &mut edit)?;
        edit.finish()
    }
}
