//! Ways from a variable to its parts.

use isoshade_source::syntax::Handle;
use isoshade_source::types::{Length, Space, Type};
use isoshade_source::{Feature, Phase, Term, Value, operation};

use super::expression::Want;
use super::literal::exactly;
use super::{Expr, Motif, Synth, Variable};

/// The node of every term, since none is of a tree.
pub const NOWHERE: Handle = Handle::Original(0);

/// The length that stands for a runtime-sized array's, which is greater.
const LEAST_RUNTIME_LENGTH: u32 = 4;

/// The type of each part of a composite.
pub fn parts(ty: &Type) -> impl Iterator<Item = Type> {
    (0..length(ty) as usize).filter_map(|at| ty.part(at))
}

fn length(ty: &Type) -> u32 {
    let is_open = matches!(ty, Type::Array(_, Length::Runtime));
    ty.parts().unwrap_or(if is_open { LEAST_RUNTIME_LENGTH } else { 0 })
}

/// Whether `whole` is a `part`, or has one at any depth.
pub fn holds(whole: &Type, part: &Type) -> bool {
    whole == part
        || match whole {
            Type::Struct(it) => it.members.iter().any(|it| holds(&it.ty, part)),
            _ => whole.part(0).is_some_and(|it| holds(&it, part)),
        }
}

impl Synth<'_, '_> {
    /// One of the variables that `fit`. The latest are the likeliest.
    pub(super) fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let all = Vec::from_iter(self.module.variables.iter().filter(|it| fits(it)));
        let among = if self.choices.chance(1, 2) { all.len().min(4) } else { all.len() };
        all.iter().nth_back(self.choices.below(among)).map(|&it| it.clone())
    }

    /// An index into `count` elements.
    fn index(&mut self, count: u32, want: Want) -> Expr {
        let ty = if self.choices.chance(1, 2) { Type::I32 } else { Type::U32 };
        if want.height == 0 || want.is_constant || self.choices.chance(1, 2) {
            return exactly(ty, Value::Int(self.choices.below(count as usize) as i128));
        }
        let any = self.concrete(&ty, want.lower());
        let (any, last, unit) =
            (self.hidden(any), count - 1, if ty == Type::U32 { "u" } else { "i" });
        Expr::run_time(
            &ty,
            match self.choices.below(3) {
                0 if ty == Type::U32 && self.style.has(Motif::Division) => {
                    format!("({any} % {count}u)")
                }
                1 if count.is_power_of_two() => format!("({any} & {last}{unit})"),
                _ if ty == Type::U32 => format!("min({any}, {last}u)"),
                _ => format!("clamp({any}, 0i, {last}i)"),
            },
        )
    }

    /// A part of `whole`, which is concrete or a constant. Of a structure, it is a member that `fits`.
    pub(super) fn step(&mut self, whole: Expr, fits: &dyn Fn(&Type) -> bool, want: Want) -> Expr {
        let (Expr { text, term }, count) = (whole.clone(), length(&whole.term.ty));
        let name = match &term.ty {
            Type::Struct(it) => {
                let members = Vec::from_iter(it.members.iter().filter(|it| fits(&it.ty)));
                self.choices.pick(&members).map(|it| it.name.to_string())
            }
            Type::Vector(..) if self.choices.chance(2, 3) => {
                let at = self.choices.below(count as usize);
                Some(self.choices.one_of(["xyzw", "xyzw", "rgba"])[at..=at].to_owned())
            }
            _ => None,
        };
        let (text, term) = match name {
            Some(name) => (format!("{text}.{name}"), operation::member(NOWHERE, term, &name, Ok)),
            None => {
                // An abstract composite would take its own concrete type under a late index.
                let index = self.index(
                    count,
                    Want { is_constant: want.is_constant || term.ty.is_abstract(), ..want },
                );
                (format!("{text}[{index}]"), operation::index(NOWHERE, term, index.term))
            }
        };
        Expr { text, term: term.expect("the part is there") }
    }

    /// A part of `whole` that is a `ty`, which it holds.
    pub(super) fn descend(&mut self, mut whole: Expr, ty: &Type, want: Want) -> Expr {
        while whole.term.ty.concrete() != *ty {
            whole = self.step(whole, &|it| holds(it, ty), want);
        }
        whole
    }

    /// A variable's value or a part of that, which is a `ty`.
    pub(super) fn read(&mut self, ty: &Type, want: Want) -> Option<Expr> {
        let fits = |it: &Variable| {
            (!want.is_constant || it.term.phase == Phase::Constant)
                && holds(&it.term.ty.concrete(), ty)
        };
        let Variable { text, term, .. } = self.variable(fits)?;
        Some(self.descend(Expr { text, term }, ty, want))
    }

    /// A part of `variable` that can be loaded, and is a component only if it `may_be_component`.
    pub(super) fn some_part(
        &mut self,
        variable: &Variable,
        may_be_component: bool,
        want: Want,
    ) -> Expr {
        let mut part = Expr { text: variable.text.clone(), term: variable.term.clone() };
        while !part.term.ty.is_constructible()
            || part.term.ty.parts().is_some()
                && (may_be_component || part.term.ty.lanes().is_none())
                && self.choices.chance(2, 3)
        {
            part = self.step(part, &|_| true, want);
        }
        part
    }

    /// A pointer to a `store` in `space`, into none of the variables that are `taken`, which it joins.
    pub(super) fn pointer(
        &mut self,
        space: Space,
        store: &Type,
        taken: &mut Vec<String>,
        want: Want,
    ) -> Option<String> {
        let is_whole = self.style.lacks(Feature::PointerParameters);
        let reaches = |ty: &Type| if is_whole { ty == store } else { holds_addressable(ty, store) };
        // A name for a pointer would hide what it points to, and a callee may name any global that is not reserved.
        let is_free = |it: &Variable| !it.text.starts_with('(') && !taken.contains(&it.text);
        let reserved = Vec::from_iter(self.module.reserved.iter().map(|it| it.text.clone()));
        let is_apart = |it: &Variable| space == Space::Function || reserved.contains(&it.text);
        let variable = self.variable(|it| {
            it.space == Some(space) && is_free(it) && is_apart(it) && reaches(&it.term.ty)
        })?;
        let mut part = Expr { text: variable.text.clone(), term: Term::run_time(variable.term.ty) };
        while part.term.ty != *store {
            part = self.step(part, &|it| holds_addressable(it, store), want);
        }
        taken.push(variable.text);
        Some(format!("&{part}"))
    }
}

/// [`holds`], but for the components of vectors, which have no address.
fn holds_addressable(whole: &Type, part: &Type) -> bool {
    whole == part
        || match whole {
            Type::Struct(it) => it.members.iter().any(|it| holds_addressable(&it.ty, part)),
            Type::Vector(..) => false,
            _ => whole.part(0).is_some_and(|it| holds_addressable(&it, part)),
        }
}
