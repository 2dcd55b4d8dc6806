//! What the kinds of transformation of programs are written with.

pub use std::slice::from_ref;

pub use isoshade_source::syntax::{
    Action, Attribute, Binary, Case, Declaration, Expr, Field, Form as Syntax, Function, Keyword,
    Part, PartMut, Statement,
};
pub use isoshade_source::types::{Scalar, Space, Type};
pub use isoshade_source::{ErrorKind, Phase, Value as Constant, hexadecimal};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) use crate::program::construct;
pub use crate::program::edit::Edit;
pub use crate::program::site::{Piece, Run, Site};

/// The most scalars in a value that a kind copies, or writes out.
pub const MAX_COPIED_SCALARS: u64 = 64;

/// The forms that one kind of transformation has. [`forms!`] declares them.
pub trait Forms: Copy + Default + PartialEq + Serialize + DeserializeOwned + 'static {
    const ALL: &[Self];
}

/// A kind of transformation.
pub trait Rewrite: Forms {
    /// What it does, in one line.
    const SUMMARY: &str;
    /// Statements to which its first form applies, for the manual and the tests. They may use
    /// `out: array<u32, 4>`, and have declarations and a ` | ` before them.
    #[cfg_attr(not(test), expect(dead_code))]
    const EXAMPLE: &str;

    /// Makes the edit at `site`, unless the precondition fails. It must be safe at any site of any
    /// program, and use no choice but those of `edit`, which also says what need not be checked here.
    fn apply(self, site: Site, edit: &mut Edit) -> Option<()>;
}

/// Declares the enum `Form` of a kind. The first is left out of a recipe.
macro_rules! forms {
    ($first:ident $(, $other:ident)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Form {
            #[default]
            $first,
            $($other,)*
        }

        impl Forms for Form {
            const ALL: &[Self] = &[Self::$first, $(Self::$other,)*];
        }
    };
}

pub(super) use forms;

/// Goes on only if `holds`.
pub fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

/// The condition and the two arms of an `if`.
pub fn arms(statement: &Statement) -> Option<(Piece, Run<'_>, Run<'_>)> {
    let Action::If { condition, then, otherwise } = &statement.action else { return None };
    let otherwise = otherwise.as_deref().map_or(Run(&[]), |it| match &it.action {
        Action::Block(block) => Run::of(block),
        _ => Run(from_ref(it)),
    });
    Some((Piece(condition.handle), Run::of(then), otherwise))
}

/// Gives what is declared at `site` another name. An entry point keeps its own.
pub fn rename(site: Site, edit: &mut Edit, name: &str) -> Option<()> {
    let (old, handle) =
        (site.part.declared_name().filter(|it| !it.is_empty())?, site.part.handle()?);
    let is_member = matches!(site.parent, Part::Declaration(Declaration::Struct { .. }));
    require(
        **old != *name
            && !matches!(site.part, Part::Declaration(Declaration::Function(it)) if it.is_entry_point()),
    )?;
    let holds_it = |base: &Expr| {
        let ty = site
            .fact_of(base.handle)
            .map(|it| it.own_type.view().map_or(&it.own_type, |it| &it.store));
        matches!(ty, Some(Type::Struct(it)) if Some(&it.name) == site.parent.declared_name())
    };
    edit.tree().rewrite(&mut |part| match part {
        PartMut::Expr(Expr { form: Syntax::Member(own), operands, .. })
            if is_member && own == old && holds_it(&operands[0]) =>
        {
            *own = name.into();
        }
        PartMut::Expr(Expr { form: Syntax::Name(own), handle: at, .. })
            if site.draft.program.declarations.get(at) == Some(&handle) =>
        {
            *own = name.into();
        }
        PartMut::Variable(isoshade_source::syntax::Variable { handle: at, name: own, .. })
        | PartMut::Field(Field { handle: at, name: own, .. })
        | PartMut::Declaration(
            Declaration::Function(Function { handle: at, name: own, .. })
            | Declaration::Struct { handle: at, name: own, .. }
            | Declaration::Alias { handle: at, name: own, .. },
        ) if *at == handle => *own = name.into(),
        _ => {}
    });
    Some(())
}

/// The locals that some code names and does not declare, as the parameters of a function for it.
pub struct Locals<'s> {
    pub parameters: String,
    pub arguments: String,
    /// The identifiers that stand for variables, which are passed by pointer.
    variables: Vec<&'s Expr>,
}

impl<'s> Locals<'s> {
    pub fn of(site: Site<'s>, code: &[Part<'s>]) -> Option<Self> {
        let globals = site.draft.tree.declarations.iter().map(Declaration::handle);
        let mut passed = FxHashSet::default();
        let own = FxHashSet::from_iter(
            code.iter().flat_map(|it| it.collect(Part::handle)).chain(globals),
        );
        let (mut parameters, mut arguments, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        for expr in code.iter().flat_map(|it| it.expressions()) {
            let Some(declaration) =
                site.draft.program.declarations.get(&expr.handle).filter(|it| !own.contains(it))
            else {
                continue;
            };
            let (name, ty) = (expr.word()?, &site.fact_of(*declaration)?.own_type);
            let stored = ty.view().map_or(ty, |it| &it.store);
            require(!ty.is_abstract() && !stored.to_string().contains("__"))?;
            let is_variable = matches!(ty, Type::Reference(_));
            variables.extend(is_variable.then_some(expr));
            if passed.insert(declaration) {
                parameters.push(
                    ty.view()
                        .map_or_else(|| format!("{name}: {ty}"), |it| format!("{name}: ptr<{it}>")),
                );
                arguments.push(format!("{}{name}", if is_variable { "&" } else { "" }));
            }
        }
        Some(Self { parameters: parameters.join(", "), arguments: arguments.join(", "), variables })
    }

    /// Makes the code fit to stand in that function.
    pub fn pass(&self, edit: &mut Edit) -> Option<()> {
        edit.rebind();
        self.variables.iter().try_for_each(|it| edit.replace(it, &format!("*{}", it.word()?)))
    }
}
