//! What each name stands for.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Checker, specifier};
use crate::error::ensure;
use crate::operation::{Builtin, TextureFunction};
use crate::syntax::{Handle, Name, is_declarable};
use crate::types::{Access, Space, TexelFormat, Type};
use crate::{Result, Term};

/// What a declaration has made of a name.
#[derive(Clone, Debug)]
pub enum Symbol {
    Type(Type),
    /// A `const` or an `override`.
    Constant(Arc<Term>),
    Global(usize),
    Function(usize),
    /// A parameter, a `let` or a `var`, whose type is a reference.
    Local(usize, Type),
}

#[derive(Debug)]
struct Entry {
    symbol: Symbol,
    declaration: Handle,
    depth: usize,
}

/// The scopes that are open.
#[derive(Debug, Default)]
pub struct Scopes {
    /// The innermost comes last.
    entries: FxHashMap<Name, Vec<Entry>>,
    /// The names that each scope within the module's has declared.
    inner: Vec<Vec<Name>>,
}

impl Scopes {
    pub fn open(&mut self) {
        self.inner.push(Vec::new());
    }

    pub fn close(&mut self) {
        for name in self.inner.pop().unwrap_or_default() {
            self.entries.get_mut(&name).and_then(Vec::pop);
        }
    }

    pub fn declare(&mut self, name: &Name, declaration: Handle, symbol: Symbol) -> Result<()> {
        ensure!(is_declarable(name), declaration, "`{name}` is reserved");
        let (depth, all) = (self.inner.len(), self.entries.entry(name.clone()).or_default());
        ensure!(
            all.last().is_none_or(|it| it.depth < depth),
            declaration,
            "`{name}` is declared twice"
        );
        all.push(Entry { symbol, declaration, depth });
        self.inner.last_mut().into_iter().for_each(|it| it.push(name.clone()));
        Ok(())
    }
}

impl Checker<'_> {
    /// What the identifier `name` at a node stands for, unless it is predeclared or unknown.
    pub(super) fn resolve(&mut self, name: &str, at: Handle) -> Option<Symbol> {
        let entry = self.scopes.entries.get(name)?.last()?;
        self.program.declarations.insert(at, entry.declaration);
        Some(entry.symbol.clone())
    }
}

/// Whether `name` means something where nothing has declared it.
pub fn is_predeclared(name: &str) -> bool {
    specifier::is_type_name(name)
        || name == "bitcast"
        || super::buffer::FUNCTIONS.contains(&name)
        || Builtin::named(name).is_some()
        || TextureFunction::named(name).is_some()
        || Space::named(name).is_some()
        || Access::named(name).is_some()
        || TexelFormat::named(name).is_some()
}
