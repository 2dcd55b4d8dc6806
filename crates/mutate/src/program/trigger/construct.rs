//! What a trigger can name in a program.

use std::fmt;

use isoshade_source::Phase;
use isoshade_source::operation::{Builtin, TextureFunction};
use isoshade_source::syntax::{Action, Binary, Expr, Form, Keyword, Part, Unary};
use isoshade_source::types::{Scalar, Space, Type};
use serde::{Deserialize, Serialize};

use super::experiments::{COMPARISONS, OPERATORS};
use crate::program::Draft;
use crate::program::site::Site;

/// The phase that a reduction leaves only if constants would not do.
pub const AT_RUN_TIME: &str = "at run time";

/// The name of `a += b` and its like, whatever the operator.
pub const COMPOUND: &str = "a compound assignment";

const ANY_OPERATOR: &str = "an operator";
const ANY_COMPARISON: &str = "a comparison";

/// An operation, a statement or a declaration, with what is needed of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Construct {
    pub rank: Rank,
    pub name: String,
    /// The scalar type that it works on; or `integers` or `floats`, where any of those will do; or its kind of texture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<String>,
    /// `vectors` or `matrices`, unless scalars will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<String>,
    /// When it is evaluated, unless any time will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
}

/// How much a construct tells of a bug, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rank {
    /// Few programs need it.
    Rare,
    /// It is an ordinary operator.
    Common,
    /// It is control flow or an address space, which cannot be taken out.
    Setting,
    /// It moves values, and so is in most programs.
    Plumbing,
}

impl Construct {
    pub fn named(rank: Rank, name: impl Into<String>) -> Self {
        Self { rank, name: name.into(), of: None, shape: None, phase: None }
    }

    /// An operation whose first operand, or else whose result, has the type `ty`.
    fn on(rank: Rank, name: impl Into<String>, ty: &Type, phase: Phase) -> Self {
        // No experiment shows which properties of plumbing matter.
        let ty = if rank == Rank::Plumbing { &Type::Void } else { ty };
        let shape = match ty {
            Type::Vector(..) => Some("vectors"),
            Type::Matrix { .. } => Some("matrices"),
            _ => None,
        };
        let phase =
            Some(["as a constant", "as an override", AT_RUN_TIME][phase as usize].to_owned());
        Self {
            of: ty.scalar().map(|it| it.to_string()),
            shape: shape.map(str::to_owned),
            phase,
            ..Self::named(rank, name)
        }
    }

    fn of(site: Site) -> Option<Self> {
        let rare = |name: &str| Some(Self::named(Rank::Rare, name));
        let setting = |name: &str| Some(Self::named(Rank::Setting, name));
        match site.part {
            Part::Expr(_) => Self::of_expression(site),
            Part::Field(field) => {
                match field.attributes.iter().find(|it| matches!(&*it.name, "align" | "size")) {
                    Some(it) => rare(&format!("`@{}`", it.name)),
                    None => site.fact()?.ty.view().and_then(|it| {
                        setting(&format!("a pointer parameter to `{}`", it.space.name()))
                    }),
                }
            }
            Part::Variable(it) => {
                match site.fact()?.own_type.view().filter(|_| it.keyword == Keyword::Var) {
                    Some(view) if view.space == Space::Function => {
                        it.value.is_none().then(|| rare("a `var` with no value"))?
                    }
                    Some(view) if view.space == Space::Workgroup => setting("workgroup memory"),
                    Some(view) if view.space == Space::Uniform && view.store.traits().depth > 1 => {
                        setting("a composite in a uniform buffer")
                    }
                    _ => (it.keyword == Keyword::Override).then(|| setting("an `override`"))?,
                }
            }
            Part::Statement(statement) => match &statement.action {
                Action::Assign { target: Some(target), operator: Some(operator), .. } => {
                    let ty = &site.fact_of(target.handle)?.own_type;
                    Some(Self::operator(
                        *operator,
                        ty.view().map_or(ty, |it| &it.store),
                        Phase::Run,
                    ))
                }
                Action::Return(_) | Action::Break | Action::Continue
                    if site.statement().is_some() && site.rest.len() > 1 =>
                {
                    setting("code that is never reached")
                }
                Action::Discard => rare("`discard`"),
                Action::Switch { .. } => setting("`switch`"),
                Action::Continue => setting("`continue`"),
                Action::BreakIf(_) => setting("`break if`"),
                _ => statement.is_loop().then(|| setting("a loop"))?,
            },
            _ => None,
        }
    }

    fn operator(operator: Binary, ty: &Type, phase: Phase) -> Self {
        let is_rare = operator.is_shift()
            || matches!(operator, Binary::Divide | Binary::Remainder)
            || ty.lanes().is_none();
        let rank = if is_rare { Rank::Rare } else { Rank::Common };
        Self::on(rank, format!("`{}`", operator.sign()), ty, phase)
    }

    fn of_expression(site: Site) -> Option<Self> {
        let (expr, fact) = (site.expr()?, site.fact()?);
        let types = Vec::from_iter(
            expr.arguments().iter().filter_map(|it| site.fact_of(it.handle)).map(|it| &it.ty),
        );
        let (ty, phase) = (&fact.own_type, fact.phase);
        let first = types.iter().copied().find(|it| it.scalar().is_some()).unwrap_or(ty);
        let widest = types.iter().copied().max_by_key(|it| it.traits().depth).unwrap_or(ty);
        Some(match &expr.form {
            Form::Binary(operator) => {
                Self::operator(*operator, &widest.with_scalar(first.scalar()?), phase)
            }
            Form::Unary(Unary::AddressOf | Unary::Indirection) => return None,
            Form::Unary(_) if matches!(expr.operands[0].form, Form::Literal(_)) => return None,
            Form::Unary(operator) => {
                Self::on(Rank::Common, format!("unary `{}`", operator.sign()), ty, phase)
            }
            Form::Index if site.fact_of(expr.operands[1].handle)?.phase > Phase::Constant => {
                let place = if ty.view().is_some() { "memory" } else { "a value" };
                Self::named(Rank::Plumbing, format!("a late index into {place}"))
            }
            Form::Member(name) if name.len() > 1 && first.lanes().is_some() => {
                Self::on(Rank::Plumbing, "a swizzle", ty, phase)
            }
            Form::Call
                if site.draft.program.declarations.contains_key(&expr.operands[0].handle) =>
            {
                Self::named(
                    Rank::Plumbing,
                    if phase == Phase::Run {
                        "a call or a structure"
                    } else {
                        "a constant structure"
                    },
                )
            }
            Form::Call => match expr.name().map(|it| &**it)? {
                "select" => Self::on(Rank::Common, "`select`", first, phase),
                name if Builtin::named(name).is_some() => {
                    Self::on(Rank::Rare, format!("`{name}`"), first, phase)
                }
                name if TextureFunction::named(name).is_some() => {
                    let texture = types.iter().find(|it| matches!(it, Type::Texture(_)))?;
                    let of = texture.to_string().split('<').next().map(|it| format!("a `{it}`"));
                    Self { of, ..Self::named(Rank::Rare, format!("`{name}`")) }
                }
                name if types.len() == 1 && first.traits().depth == ty.traits().depth
                    || name == "bitcast" =>
                {
                    let is_plain = [first, ty].iter().all(|it| {
                        it.scalar().is_some_and(|it| !it.is_float() && !it.is_abstract())
                    });
                    let what = if name == "bitcast" { "`bitcast`" } else { "a conversion" };
                    let to = ty.scalar().map(|it| {
                        if it.is_integer() { "an integer".to_owned() } else { it.to_string() }
                    })?;
                    Self::on(
                        if is_plain { Rank::Plumbing } else { Rank::Rare },
                        format!("{what} to {to}"),
                        first,
                        phase,
                    )
                }
                _ => Self::on(
                    Rank::Plumbing,
                    if types.is_empty() { "a zero value" } else { "a constructor" },
                    ty,
                    phase,
                ),
            },
            _ => return None,
        })
    }

    /// The name of all the operations that are like it, and the operators among those.
    fn class(&self) -> (&'static str, &'static [&'static str]) {
        match COMPARISONS.contains(&self.name.trim_matches('`')) {
            true => (ANY_COMPARISON, &COMPARISONS),
            false => (ANY_OPERATOR, &OPERATORS),
        }
    }

    /// The operators that may take its place.
    pub fn substitutes(&self) -> impl Iterator<Item = &'static str> {
        self.class().1.iter().copied().filter(|&it| it != self.name.trim_matches('`'))
    }

    /// What it is called once those are known to do as well. That is never taken out, since a program without
    /// its operators would show no bug at all.
    pub fn as_carrier(&self) -> Self {
        Self { rank: Rank::Setting, name: self.class().0.to_owned(), ..self.clone() }
    }

    pub fn is_carrier(&self) -> bool {
        [ANY_OPERATOR, ANY_COMPARISON].contains(&&*self.name)
    }

    pub fn matches(&self, other: &Self) -> bool {
        let class = other
            .of
            .as_deref()
            .and_then(Scalar::named)
            .map(|it| if it.is_float() { "floats" } else { "integers" });
        (self.name == other.name || other.rank <= Rank::Common && self.name == other.class().0)
            && (self.phase.is_none() || self.phase == other.phase)
            && (self.of.is_none()
                || self.of == other.of
                || self.of.as_deref() == class.filter(|_| other.of.as_deref() != Some("bool")))
            && (self.shape.is_none() || self.shape == other.shape)
    }
}

impl fmt::Display for Construct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.shape.iter().chain(&self.of).try_for_each(|it| write!(f, " of {it}"))?;
        self.phase.iter().try_for_each(|it| write!(f, " {it}"))
    }
}

/// The rare form that an ordinary construct has at `site`, if it has one.
fn form(site: Site) -> Option<Construct> {
    let makes_vector =
        |it: &Expr| it.form == Form::Call && it.name().is_some_and(|it| it.starts_with("vec"));
    let name = match (site.part, site.parent) {
        _ if let Some(Action::Assign { operator: Some(_), .. }) =
            site.statement().map(|it| &it.action) =>
        {
            COMPOUND
        }
        (Part::Expr(part), Part::Expr(whole))
            if makes_vector(part)
                && part.arguments().is_empty()
                && makes_vector(whole)
                && whole.arguments().len() > 1 =>
        {
            "a zero vector inside a vector"
        }
        _ => return None,
    };
    Some(Construct::named(Rank::Rare, name))
}

/// Each construct of `draft`, with its site. A compound assignment is also its operator, and a zero vector a
/// zero value.
pub fn constructs(draft: &Draft) -> Vec<(Site<'_>, Construct)> {
    let of_site = |site| [Construct::of(site), form(site)].map(|it| Some((site, it?)));
    Site::all(draft).into_iter().flat_map(of_site).flatten().collect()
}
