//! One edit of a program. New code is written as WGSL, in which placeholders stand for old nodes.
//!
//! An edit counts only if its result is valid, every identifier that is left stands for what it did,
//! and every expression that is left has the type that it had. So a kind's own precondition need say
//! nothing of scopes, constants, aliases or uniformity.

use isoshade_source::syntax::{
    self, Action, Expr, Form, Handle, MAX_DEPTH, Part, PartMut, Statement, Tree,
};
use isoshade_source::types::{Scalar, Type};
use isoshade_source::{ErrorKind, Program, is_predeclared};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Draft;
use super::site::{Piece, Run};

/// No edit leaves a tree that nests more deeply than this, unless it did. WGSL promises 127 levels of
/// braces, and Tint counts expressions and `else`s too.
const MAX_NESTING: usize = MAX_DEPTH / 8;

/// How a zero is kept from a compiler's front end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guard {
    /// It is not: it is a literal.
    #[default]
    Literal,
    /// A function returns it.
    Call,
    /// A private variable holds it.
    Private,
    Override,
}

impl Guard {
    pub const ALL: [Self; 4] = [Self::Literal, Self::Call, Self::Private, Self::Override];
}

/// The changes of one transformation so far.
pub struct Edit<'e> {
    before: &'e Draft,
    /// A copy of the tree, once something has been changed.
    tree: Option<Tree>,
    serial: u32,
    next_key: u32,
    /// The number of new declarations. They come last until the end, so that a node is found before its copies.
    declared: usize,
    /// The choices that were offered, and what has been taken of them.
    offered: (Guard, usize),
    taken: (Guard, usize),
    /// The type that each new expression must be used in.
    expected: Vec<(Handle, Type)>,
    /// Whether identifiers may come to stand for what this edit declares.
    may_rebind: bool,
    planted: Option<ErrorKind>,
}

impl<'e> Edit<'e> {
    pub fn new(before: &'e Draft, serial: u32, guard: Guard, number: usize) -> Self {
        let (offered, taken, expected) = ((guard, number), Default::default(), Vec::new());
        Self {
            before,
            tree: None,
            serial,
            next_key: 0,
            declared: 0,
            offered,
            taken,
            expected,
            may_rebind: false,
            planted: None,
        }
    }

    /// The guard and the number, as far as they have mattered.
    pub fn choices_made(&self) -> (Guard, usize) {
        self.taken
    }

    /// The transformation's number, which is below `end`. An edit has only one.
    pub fn number(&mut self, end: usize) -> usize {
        self.taken.1 = self.offered.1 % end.max(1);
        self.taken.1
    }

    /// The one of `items` that the number stands for.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.number(items.len())).cloned()
    }

    /// A name that no other transformation makes.
    pub fn name(&self, stem: &str) -> String {
        format!("{stem}_{}", self.serial)
    }

    /// A scalar or a vector of the type `ty` that is zero, behind the guard. An edit has only one.
    pub fn zero(&mut self, ty: &Type) -> Option<String> {
        let (name, scalar) = (self.name("zero"), ty.lanes()?.0);
        self.taken.0 = self.offered.0;
        let word = match self.taken.0 {
            Guard::Literal => "0u".to_owned(),
            Guard::Call => self
                .declare(&format!("fn {name}() -> u32 {{ return 0u; }}"))
                .map(|()| format!("{name}()"))?,
            Guard::Private => self.declare(&format!("var<private> {name}: u32;")).map(|()| name)?,
            Guard::Override => self.declare(&format!("override {name} = 0u;")).map(|()| name)?,
        };
        let one = match scalar {
            Scalar::U32 => word,
            Scalar::Bool => format!("{word} != 0u"),
            _ => format!("{scalar}({word})"),
        };
        Some(if matches!(ty, Type::Scalar(_)) {
            format!("({one})")
        } else {
            format!("{ty}({one})")
        })
    }

    /// `false`, behind the guard.
    pub fn falsehood(&mut self) -> Option<String> {
        self.zero(&Type::BOOL)
    }

    /// Lets identifiers come to stand for what this edit declares.
    pub fn rebind(&mut self) {
        self.may_rebind = true;
    }

    /// Says that the result must have an error of this kind.
    pub fn plant(&mut self, kind: ErrorKind) {
        self.planted = Some(kind);
    }

    pub fn tree(&mut self) -> &mut Tree {
        self.tree.get_or_insert_with(|| self.before.tree.clone())
    }

    /// Changes the node `handle` in place.
    pub fn change(
        &mut self,
        handle: Handle,
        change: impl FnOnce(PartMut) -> Option<()>,
    ) -> Option<()> {
        let (mut change, mut result) = (Some(change), None);
        self.tree().rewrite(&mut |mut part| {
            if part.shared().handle() == Some(handle)
                && let Some(change) = change.take()
            {
                result = change(part.reborrow());
            }
        });
        result
    }

    /// Changes the declaration of a variable or a value.
    pub fn change_variable(
        &mut self,
        handle: Handle,
        change: impl FnOnce(&mut syntax::Variable),
    ) -> Option<()> {
        self.change(handle, |part| {
            let PartMut::Variable(variable) = part else { return None };
            change(variable);
            Some(())
        })
    }

    /// Changes what a statement does.
    pub fn change_action(
        &mut self,
        handle: Handle,
        change: impl FnOnce(&mut Action) -> Option<()>,
    ) -> Option<()> {
        self.change(handle, |part| {
            if let PartMut::Statement(it) = part { change(&mut it.action) } else { None }
        })
    }

    /// Has a statement do `action`.
    pub fn set_action(&mut self, handle: Handle, action: Action) -> Option<()> {
        self.change_action(handle, |old| {
            *old = action;
            Some(())
        })
    }

    /// The expression or the type `text`.
    pub fn expression(&mut self, text: &str) -> Option<Expr> {
        let mut expr = written(syntax::parse_expression(text), text)?;
        self.fill(PartMut::Expr(&mut expr));
        Some(expr)
    }

    pub fn statements(&mut self, text: &str) -> Option<Vec<Statement>> {
        let mut block = syntax::Block {
            attributes: Vec::new(),
            statements: written(syntax::parse_statements(text), text)?,
        };
        self.fill(PartMut::Block(&mut block));
        Some(block.statements)
    }

    /// Adds declarations at module scope.
    pub fn declare(&mut self, text: &str) -> Option<()> {
        let mut new = written(syntax::parse(text), text)?;
        self.fill(PartMut::Tree(&mut new));
        self.declared += new.declarations.len();
        self.tree().declarations.extend(new.declarations);
        Some(())
    }

    /// Puts `text` in the place of an expression. If that has a value, the new one is used in its type.
    pub fn replace(&mut self, old: &Expr, text: &str) -> Option<()> {
        let new = self.expression(text)?;
        let ty = self
            .before
            .program
            .facts
            .get(&old.handle)
            .map(|it| &it.ty)
            .filter(|it| it.view().is_none());
        self.expected.extend(ty.map(|it| (new.handle, it.clone())));
        self.change(old.handle, |part| {
            let PartMut::Expr(expr) = part else { return None };
            *expr = new;
            Some(())
        })
    }

    /// Puts `text` in the place of some statements.
    pub fn replace_run(&mut self, Run(old): Run, text: &str) -> Option<()> {
        let (first, mut new) = (old.first()?.handle, Some(self.statements(text)?));
        self.tree().rewrite(&mut |part| {
            if let PartMut::Block(block) = part
                && let Some(at) = block.statements.iter().position(|it| it.handle == first)
                && let Some(new) = new.take()
            {
                block.statements.splice(at..at + old.len(), new);
            }
        });
        new.is_none().then_some(())
    }

    pub fn replace_statement(&mut self, old: &Statement, text: &str) -> Option<()> {
        self.replace_run(Run(std::slice::from_ref(old)), text)
    }

    /// Puts `text` before a statement of a block.
    pub fn insert(&mut self, before: &Statement, text: &str) -> Option<()> {
        self.replace_statement(before, &format!("{text} {}", Run(std::slice::from_ref(before))))
    }

    /// A handle for a new node.
    pub fn fresh(&mut self) -> Handle {
        self.next_key += 1;
        Handle::Made { serial: self.serial, key: self.next_key - 1 }
    }

    /// Gives handles to the nodes of `new`, and puts a copy of its node in the place of each placeholder.
    fn fill(&mut self, mut new: PartMut) {
        new.reborrow().each_handle(&mut |it| *it = self.fresh());
        let piece = |expr: &Expr| expr.name().and_then(|it| Piece::named(it)).map(|it| it.0);
        let wanted = FxHashSet::from_iter(new.shared().expressions().into_iter().filter_map(piece));
        let mut pieces = FxHashMap::default();
        for tree in [Some(&self.before.tree), self.tree.as_ref()]
            .into_iter()
            .flatten()
            .filter(|_| !wanted.is_empty())
        {
            tree.part().walk(&mut |part| {
                pieces.extend(part.handle().filter(|it| wanted.contains(it)).map(|it| (it, part)))
            });
        }
        new.rewrite(&mut |part| match part {
            PartMut::Expr(it)
                if it.word().is_some()
                    && let Some(Part::Expr(old)) = piece(it).and_then(|it| pieces.get(&it)) =>
            {
                *it = Expr::clone(old);
            }
            PartMut::Statement(it)
                if let Action::Call(call) = &it.action
                    && let Some(Part::Statement(old)) =
                        piece(call).and_then(|it| pieces.get(&it)) =>
            {
                *it = Statement::clone(old);
            }
            _ => {}
        });
    }

    /// The draft after the edit, unless that is not what it must be.
    pub fn finish(mut self) -> Option<Draft> {
        let (mut tree, before) = (self.tree.take()?, self.before);
        // The node that each copy is of.
        let (mut seen, mut originals) = (FxHashSet::default(), FxHashMap::default());
        PartMut::Tree(&mut tree).each_handle(&mut |handle| {
            if !seen.insert(*handle) {
                let original = std::mem::replace(handle, self.fresh());
                originals.insert(*handle, original);
            }
        });
        tree.declarations.rotate_right(self.declared);
        let depth = nesting(tree.part());
        if depth > MAX_NESTING && depth > nesting(before.tree.part()) {
            return None;
        }
        let (program, has_error) = match (before.given.program(&tree), self.planted) {
            (Ok(program), None) if self.keeps_meaning(&tree, &program, &originals) => {
                (program, false)
            }
            (Err(error), Some(kind)) if error.kind == kind => (Program::default(), true),
            _ => return None,
        };
        Some(Draft { tree, program, given: before.given.clone(), has_error })
    }

    fn keeps_meaning(
        &self,
        tree: &Tree,
        new: &Program,
        originals: &FxHashMap<Handle, Handle>,
    ) -> bool {
        let old = &self.before.program;
        let original = |handle: &Handle| *originals.get(handle).unwrap_or(handle);
        let is_new =
            |handle: Handle| matches!(handle, Handle::Made { serial, .. } if serial == self.serial);
        let scalar = |ty: &Type| ty.view().map_or(ty, |it| &it.store).scalar();
        let is_changed = |Expr { handle, form, .. }: &Expr| {
            let (own, declaration) = (original(handle), new.declarations.get(handle).map(original));
            match form {
                Form::Name(name) if is_new(own) => declaration.is_some() && is_predeclared(name),
                _ if is_new(own) => false,
                Form::Name(_) if declaration.as_ref() != old.declarations.get(&own) => {
                    !(self.may_rebind && declaration.is_some_and(is_new))
                }
                _ => (old.facts.get(&own).zip(new.facts.get(handle)))
                    .is_some_and(|(a, b)| scalar(&a.own_type) != scalar(&b.own_type)),
            }
        };
        let gives_the_same =
            |it: &isoshade_scene::Override| new.overrides.iter().any(|new| *new.name == it.name);
        (new.override_error.is_none() || old.override_error.is_some())
            && self.before.given.overrides.iter().all(gives_the_same)
            && self
                .expected
                .iter()
                .all(|(handle, ty)| new.facts.get(handle).is_some_and(|it| it.ty == *ty))
            && !tree.part().any(|part| matches!(part, Part::Expr(it) if is_changed(it)))
    }
}

/// What was parsed of a kind's own text. It can only be too deep.
fn written<T>(parsed: isoshade_source::Result<T>, text: &str) -> Option<T> {
    parsed
        .inspect_err(|it| {
            assert!(it.kind == ErrorKind::Limit, "a transformation has written `{text}`: {it}")
        })
        .ok()
}

fn nesting(part: Part) -> usize {
    let mut deepest = 0;
    part.each_child(&mut |it| deepest = deepest.max(nesting(it)));
    deepest + usize::from(matches!(part, Part::Statement(_) | Part::Expr(_)))
}
