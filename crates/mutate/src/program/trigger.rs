//! The triggers of programs: the constructs that a reduced program cannot do without.
//!
//! Each candidate has a judgement of its own, so taking a construct out need not keep its value. It keeps
//! the flow of data instead: an operation becomes one of its operands.

use std::collections::BTreeSet;
use std::fmt;

use isoshade_judge::Case;
use isoshade_scene::{Scene, ShaderId};
use isoshade_source::Phase;
use isoshade_source::operation::{Builtin, TextureFunction};
use isoshade_source::syntax::{Action, Binary, Form, Keyword, Part, Statement, Unary};
use isoshade_source::types::{Scalar, Space, Type};
use serde::{Deserialize, Serialize};

use super::Draft;
use super::construct::{applied, by_components};
use super::edit::{Edit, Guard};
use super::site::{Piece, Site, Value};
use crate::trigger::Trial;

/// The most constructs in a trigger.
const MAX_CONSTRUCTS: usize = 3;

/// The phase that a reduction leaves only if constants would not do.
const AT_RUN_TIME: &str = "at run time";

/// Some constructs, the most telling first. Only that one is taken out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProgramTrigger {
    constructs: Vec<Construct>,
}

/// An operation, a statement or a declaration, with what is needed of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Construct {
    rank: Rank,
    name: String,
    /// The scalar type that it works on; or `integers` or `floats`, where any of those will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    of: Option<String>,
    /// `vectors` or `matrices`, unless scalars will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shape: Option<String>,
    /// When it is evaluated, unless any time will do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    phase: Option<String>,
}

/// How much a construct tells of a bug, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Rank {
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
    fn named(rank: Rank, name: impl Into<String>) -> Self {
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
                name if Builtin::named(name).is_some()
                    || TextureFunction::named(name).is_some() =>
                {
                    Self::on(Rank::Rare, format!("`{name}`"), first, phase)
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

    fn matches(&self, other: &Self) -> bool {
        let class = other
            .of
            .as_deref()
            .and_then(Scalar::named)
            .map(|it| if it.is_float() { "floats" } else { "integers" });
        self.name == other.name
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

impl fmt::Display for ProgramTrigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, construct) in self.constructs.iter().enumerate() {
            write!(f, "{}{construct}", ["", " with ", " and "][at.min(2)])?;
        }
        Ok(())
    }
}

/// The shaders under test that have valid source.
fn drafts(scene: &Scene) -> impl Iterator<Item = (ShaderId, Draft)> {
    scene
        .subjects()
        .into_iter()
        .filter_map(|id| Some((id, Draft::new(scene[id].source.as_ref()?).ok()?)))
}

fn constructs(draft: &Draft) -> Vec<(Site<'_>, Construct)> {
    Site::all(draft).into_iter().filter_map(|site| Some((site, Construct::of(site)?))).collect()
}

impl ProgramTrigger {
    /// What its most telling construct is called.
    pub fn name(&self) -> &str {
        self.constructs.first().map_or("", |it| &it.name)
    }

    pub fn is_in(&self, scene: &Scene) -> bool {
        drafts(scene).any(|(_, draft)| self.is_among(&constructs(&draft)))
    }

    fn is_among(&self, all: &[(Site, Construct)]) -> bool {
        self.constructs.iter().all(|own| all.iter().any(|it| own.matches(&it.1)))
    }

    pub fn can_be_taken_out(&self) -> bool {
        self.constructs.first().is_some_and(|it| it.rank <= Rank::Common)
    }

    pub fn without_properties(&self) -> Self {
        let plain = |it: &Construct| Construct { of: None, shape: None, ..it.clone() };
        Self { constructs: self.constructs.iter().take(1).map(plain).collect() }
    }

    pub fn resembles(&self, other: &Self) -> bool {
        self.constructs.first().map(|it| &it.name) == other.constructs.first().map(|it| &it.name)
    }
}

/// `scene` with `change` made at each site that `pick` gives, the innermost first, if any is made.
fn rewritten(
    scene: &Scene,
    pick: impl for<'d> Fn(Vec<(Site<'d>, Construct)>) -> Vec<Site<'d>>,
    change: fn(Site, &mut Edit) -> Option<()>,
) -> Option<Scene> {
    let mut changed: Option<Scene> = None;
    for (id, draft) in drafts(scene) {
        let mut edit = Edit::new(&draft, 0, Guard::Literal, 0);
        if pick(constructs(&draft))
            .into_iter()
            .rev()
            .filter_map(|site| change(site, &mut edit))
            .count()
            > 0
        {
            let shader = scene[id].with_text(&edit.tree().to_string()).ok()?;
            changed = Some(changed.as_ref().unwrap_or(scene).with_shader(id, shader));
        }
    }
    changed
}

fn matching<'d>(all: Vec<(Site<'d>, Construct)>, wanted: &[&Construct]) -> Vec<Site<'d>> {
    all.into_iter()
        .filter(|it| wanted.iter().any(|own| own.matches(&it.1)))
        .map(|it| it.0)
        .collect()
}

/// The scene without the first construct of each of `triggers` that it has.
pub fn without(triggers: &[&ProgramTrigger], scene: &Scene) -> Option<Scene> {
    rewritten(
        scene,
        |all| {
            let present = triggers.iter().filter(|it| it.can_be_taken_out() && it.is_among(&all));
            let first = Vec::from_iter(present.map(|it| &it.constructs[0]));
            matching(all, &first)
        },
        take_out,
    )
}

fn take_out(site: Site, edit: &mut Edit) -> Option<()> {
    match site.part {
        Part::Expr(expr) if let Some(value) = site.any_value() => {
            edit.replace(expr, &stand_in(value))
        }
        Part::Expr(expr) => match site.fact()? {
            fact if let Some(value) = &fact.value => edit.replace(expr, &value.spelt(&fact.ty)),
            fact if fact.ty == Type::Void => {
                edit.set_action(site.parent.handle()?, Action::Filler("".into()))
            }
            _ => edit.replace(expr, &Piece(expr.arguments().first()?.handle).to_string()),
        },
        Part::Variable(variable) => {
            let zero = edit.expression(&format!("{}()", site.fact()?.ty))?;
            edit.change_variable(variable.handle, |it| it.value = Some(zero))
        }
        Part::Field(field) => edit.change(field.handle, |part| {
            let isoshade_source::syntax::PartMut::Field(it) = part else { return None };
            it.attributes.retain(|it| !matches!(&*it.name, "align" | "size"));
            Some(())
        }),
        Part::Statement(Statement { handle, action: Action::Assign { value, .. }, .. }) => {
            let value = edit.expression(&Piece(value.handle).to_string())?;
            edit.set_action(*handle, Action::Assign { target: None, operator: None, value })
        }
        _ => edit.set_action(site.part.handle()?, Action::Filler("".into())),
    }
}

/// What takes the place of an operation: its value if that is known, or else an operand, or else a constant.
fn stand_in(value: Value) -> String {
    let ty = &value.ty;
    let same = || {
        value
            .expr
            .arguments()
            .iter()
            .filter_map(|it| value.other(it))
            .filter(|it| it.ty == *ty)
            .max_by_key(|it| it.phase)
    };
    match (&value.value, same()) {
        (Some(known), _) => known.spelt(ty),
        (None, Some(operand)) if operand.phase == value.phase => operand.to_string(),
        // A zero might be a divisor.
        _ if let Some((scalar, _)) = ty.lanes() => format!("{ty}({scalar}(1))"),
        _ => format!("{ty}()"),
    }
}

/// The operation at `site` on the other kind of integer, or on `f32`s in the place of `f16`s.
fn on_other_type(site: Site, edit: &mut Edit) -> Option<()> {
    let whole = site.any_value()?;
    let operands = whole.operands()?;
    let own = operands.first()?.ty.scalar()?;
    let other = match own {
        Scalar::I32 => Scalar::U32,
        Scalar::U32 => Scalar::I32,
        Scalar::F16 => Scalar::F32,
        _ => return None,
    };
    let counts = match (&whole.expr.form, whole.predeclared_callee()) {
        (Form::Binary(it), _) if it.is_shift() => 1,
        (_, Some("extractBits" | "insertBits")) => 2,
        _ => 0,
    };
    let each = operands.iter().enumerate().map(|(at, it)| {
        match it.ty.scalar() == Some(own) && at + counts < operands.len() {
            true => format!("{}({it})", it.ty.with_scalar(other)),
            false => it.to_string(),
        }
    });
    edit.replace(whole.expr, &format!("{}({})", whole.ty, applied(whole, &Vec::from_iter(each))?))
}

/// `a = a + b` in the place of `a += b`.
fn expand(site: Site, edit: &mut Edit) -> Option<()> {
    let Action::Assign { target: Some(target), operator: Some(operator), value } =
        &site.statement()?.action
    else {
        return None;
    };
    let [target, value] = [target, value].map(|it| Piece(it.handle));
    edit.replace_statement(
        site.statement()?,
        &format!("{target} = {target} {} ({value});", operator.sign()),
    )
}

fn on_scalars(site: Site, edit: &mut Edit) -> Option<()> {
    let whole = site.any_value()?;
    edit.replace(whole.expr, &by_components(whole)?)
}

/// The operation at `site`, on a first operand that only a run tells.
fn at_run_time(site: Site, edit: &mut Edit) -> Option<()> {
    let (whole, name) = (site.value()?, format!("late{}", Piece(site.part.handle()?)));
    let mut operands = Vec::from_iter(whole.operands()?.iter().map(Value::to_string));
    let ty = &whole.operands()?.first()?.ty.clone();
    edit.declare(&format!("fn {name}(it: {ty}) -> {ty} {{ return it; }}"))?;
    operands[0] = format!("{name}({})", operands[0]);
    edit.replace(whole.expr, &applied(whole, &operands)?)
}

/// What the failure of the reduced case `start` needs, if anything can be named. If the compiler has made
/// something `is_undefined`, what goes on to use that is no part of it.
pub fn find<E>(
    start: &Case,
    is_undefined: bool,
    mut trial: impl FnMut(&Case) -> Result<Trial, E>,
) -> Result<Option<ProgramTrigger>, E> {
    // An operator can be tried on other types only where it stands in an expression.
    let expanded = rewritten(&start.scene, |all| all.into_iter().map(|it| it.0).collect(), expand)
        .map(Case::new);
    let start = match &expanded {
        Some(case) if trial(case)? == Trial::Fails => case,
        _ => start,
    };
    let mut all = Vec::new();
    for (_, draft) in drafts(&start.scene) {
        let mut own = constructs(&draft);
        // An operand comes before what uses it.
        own.sort_by_cached_key(|(site, it)| {
            (it.rank, is_undefined.then(|| site.part.expressions().len()), it.name.clone())
        });
        all.extend(own.into_iter().map(|it| it.1));
    }
    let mut seen = BTreeSet::new();
    all.retain(|it| seen.insert(it.name.clone()));
    let mut attempt = |construct: &Construct, change| {
        let scene = rewritten(&start.scene, |all| matching(all, &[construct]), change);
        scene.map_or(Ok(Trial::Unclear), |it| trial(&Case::new(it)))
    };
    let mut needed = BTreeSet::new();
    for mut construct in all {
        let is_outranked = construct.rank == Rank::Plumbing
            && needed.first().is_some_and(|it: &Construct| it.rank < Rank::Plumbing);
        let is_source_known =
            is_undefined && needed.first().is_some_and(|it| it.rank == Rank::Rare);
        if needed.len() == MAX_CONSTRUCTS || is_outranked || is_source_known {
            break;
        }
        // Beside something rare, an ordinary operator only carries the wrong value.
        if construct.rank == Rank::Common && needed.first().is_some_and(|it| it.rank == Rank::Rare)
        {
            continue;
        }
        if construct.rank <= Rank::Common {
            if attempt(&construct, take_out)? == Trial::Fails {
                continue;
            }
            let is_any_shape =
                construct.shape.is_some() && attempt(&construct, on_scalars)? == Trial::Fails;
            let is_any_phase = construct.phase.as_ref().is_some_and(|it| it != AT_RUN_TIME)
                && attempt(&construct, at_run_time)? == Trial::Fails;
            if attempt(&construct, on_other_type)? == Trial::Fails {
                construct.of = construct
                    .of
                    .map(|it| if it.starts_with('f') { "floats" } else { "integers" }.to_owned());
            }
            construct.shape.take_if(|_| is_any_shape);
            construct.phase.take_if(|_| is_any_phase);
        }
        needed.insert(construct);
    }
    Ok((!needed.is_empty()).then(|| ProgramTrigger { constructs: needed.into_iter().collect() }))
}
