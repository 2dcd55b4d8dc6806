//! What can be cut from a program. A cut need not keep its meaning: each candidate is read and judged
//! anew, and one that is not valid is dropped.

mod declarations;
mod expressions;
mod inlining;
mod statements;

use std::hash::{Hash, Hasher};

use isoshade_judge::Profile;
use isoshade_reducer::Cuts;
use isoshade_scene::{Shader, wgsl};
use isoshade_source::print::Style;
use isoshade_source::syntax::{
    Action, Declaration, Expr, Form, Handle, Part, PartMut, Statement, Tree, parse_expression,
    parse_statements,
};
use isoshade_source::{Program, Value, lower};
use rustc_hash::FxHashMap;

use super::Draft;
use super::site::Site;

/// A way to cut: what it finds at a site, and whether its cuts can be made together.
#[derive(Clone, Copy)]
pub struct Pass(fn(&Subject, Site) -> Vec<Vec<Change>>, Combining);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Combining {
    Together,
    Singly,
}

/// The boldest come first.
pub const PASSES: &[Pass] = {
    use Combining::*;
    &[
        Pass(statements::removed, Together),
        Pass(declarations::unused, Together),
        Pass(expressions::observed, Together),
        Pass(statements::unwrapped, Singly),
        Pass(expressions::plain, Together),
        Pass(expressions::operands, Singly),
        Pass(declarations::unused, Together),
        Pass(statements::trimmed, Singly),
        Pass(inlining::values, Singly),
        Pass(inlining::calls, Singly),
        Pass(declarations::fields, Singly),
        Pass(expressions::named, Singly),
        Pass(statements::simplified, Singly),
        Pass(declarations::trimmings, Together),
        Pass(idioms, Singly),
    ]
};

/// The handle of a new expression, which no change is to.
const NEW: Handle = Handle::Made { serial: 0, key: 0 };

/// One change to the node with a handle.
#[derive(Clone)]
enum Change {
    /// It goes from the list that it is in.
    Remove(Handle),
    Expr(Handle, Expr),
    Statements(Handle, Vec<Statement>),
    /// The program is printed in this style.
    Style(Style),
}

/// Some changes, which are known by the text of their site, so that other cuts leave their identity alone.
struct Cut {
    key: (String, usize),
    changes: Vec<Change>,
}

impl Hash for Cut {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

/// The program that is being cut.
pub struct Subject {
    shader: Shader,
    /// Of a text with an error, only the tree is known.
    draft: Draft,
    /// What the judge has seen each expression to be, where that is always the same.
    observed: FxHashMap<Handle, Value>,
}

impl Subject {
    /// The subject of a shader that has source. `profile` is of its module.
    pub fn new(shader: &Shader, profile: &Profile) -> Option<Self> {
        let text = shader.source.as_ref()?;
        let unchecked = |tree| Draft {
            tree,
            program: Program::default(),
            given: text.clone(),
            has_error: false,
        };
        let draft = Draft::new(text).or_else(|_| text.tree().map(unchecked)).ok()?;
        let entry = draft.program.entry_points.iter().find(|it| *it.name == shader.entry);
        let mut seen: FxHashMap<Handle, Option<&Vec<u64>>> = FxHashMap::default();
        for (handle, id) in entry
            .and_then(|it| lower(&draft.program, it).ok())
            .into_iter()
            .flat_map(|it| it.results)
        {
            // A conversion has the node of its operand, and comes after that.
            seen.insert(handle, profile.constants.get(&id));
        }
        let observed = seen.into_iter().filter_map(|(handle, bits)| {
            let ((scalar, lanes), bits) = (draft.program.facts.get(&handle)?.ty.lanes()?, bits?);
            let value: Value = bits.iter().map(|&it| Value::of_bits(it, scalar)).collect();
            let is_fit = bits.len() == usize::from(lanes)
                && !scalar.is_abstract()
                && !value.any(&|it| !it.float().is_finite());
            is_fit.then(|| (handle, if lanes == 1 { value.part(0).clone() } else { value }))
        });
        Some(Self { shader: shader.clone(), observed: observed.collect(), draft })
    }

    /// The shaders that `pass` makes.
    pub fn cuts(&self, Pass(find, combining): Pass) -> Cuts<'_, Shader> {
        let (mut all, mut counts) = (Vec::new(), FxHashMap::<String, usize>::default());
        for site in Site::all(&self.draft) {
            for changes in find(self, site) {
                let text = text_of(site.part);
                let count = *counts.entry(text.clone()).and_modify(|it| *it += 1).or_default();
                all.push(Cut { key: (text, count), changes });
            }
        }
        let make = |cuts: &[&Cut]| self.shader_with(cuts.iter().flat_map(|it| &it.changes));
        match combining {
            Combining::Together => Cuts::together(all, make),
            Combining::Singly => Cuts::singly(all, move |it| make(&[it])),
        }
    }

    fn shader_with<'c>(&self, changes: impl Iterator<Item = &'c Change> + Clone) -> Option<Shader> {
        if let Some(Change::Style(style)) = changes.clone().next() {
            let mut shader = self.shader.clone();
            shader.source.as_mut()?.printing.as_mut()?.style = *style;
            return Some(shader);
        }
        let mut tree = self.draft.tree.clone();
        apply(&mut tree, changes);
        let text = tree.to_string();
        let Some(error) = self.shader.error() else { return self.shader.with_text(&text).ok() };
        let shader = wgsl::invalid_shader(&text).filter(|it| it.error() == Some(error))?;
        Some(Shader { name: self.shader.name.clone(), ..shader })
    }
}

/// Each idiom that a program is printed with.
fn idioms(subject: &Subject, site: Site) -> Vec<Vec<Change>> {
    let is_first = matches!(site.part, Part::Declaration(it) if std::ptr::eq(it, &subject.draft.tree.declarations[0]));
    let printing = subject.draft.given.printing.filter(|_| is_first);
    each(printing.into_iter().flat_map(|it| it.style.plainer()).map(Change::Style))
}

fn text_of(part: Part) -> String {
    match part {
        Part::Declaration(Declaration::Function(it)) => it.name.to_string(),
        Part::Declaration(it) => it.to_string(),
        Part::Variable(it) => it.to_string(),
        Part::Field(it) => it.to_string(),
        Part::Statement(it) => it.to_string(),
        Part::Expr(it) => it.to_string(),
        Part::Tree(_) | Part::Attributes(_) | Part::Block(_) => String::new(),
    }
}

fn apply<'c>(tree: &mut Tree, changes: impl Iterator<Item = &'c Change>) {
    let changes = FxHashMap::from_iter(changes.filter_map(|change| match change {
        Change::Remove(it) | Change::Expr(it, _) | Change::Statements(it, _) => Some((*it, change)),
        Change::Style(_) => None,
    }));
    let stays = |handle: Handle| !matches!(changes.get(&handle), Some(Change::Remove(_)));
    let drop_unless_it_stays = |it: &mut Option<Expr>| _ = it.take_if(|it| !stays(it.handle));
    tree.rewrite(&mut |part| match part {
        PartMut::Tree(tree) => tree.declarations.retain(|it| stays(it.handle())),
        PartMut::Attributes(all) => all.retain(|it| stays(it.handle)),
        PartMut::Declaration(Declaration::Struct { members, .. }) => {
            members.retain(|it| stays(it.handle))
        }
        PartMut::Declaration(Declaration::Function(function)) => {
            function.parameters.retain(|it| stays(it.handle));
            function.result.take_if(|it| !stays(it.handle));
        }
        PartMut::Variable(variable) => {
            [&mut variable.ty, &mut variable.value].into_iter().for_each(drop_unless_it_stays)
        }
        PartMut::Expr(expr) => match changes.get(&expr.handle) {
            Some(Change::Expr(_, new)) => *expr = new.clone(),
            _ => expr.operands.retain(|it| stays(it.handle)),
        },
        PartMut::Block(block) => {
            let each =
                std::mem::take(&mut block.statements).into_iter().flat_map(|it| {
                    match changes.get(&it.handle) {
                        Some(Change::Statements(_, new)) => new.clone(),
                        _ => Vec::from_iter(stays(it.handle).then_some(it)),
                    }
                });
            block.statements = each.collect();
        }
        _ => {}
    });
}

/// The size of the source of `shader`: the weight of its nodes and its idioms, and then the length of its text.
pub fn size(shader: &Shader) -> (usize, usize) {
    let Some(text) = &shader.source else { return (0, 0) };
    let mut weight = text.printing.map_or(0, |it| it.style.0.count_ones() as usize);
    text.tree().unwrap_or_default().part().walk(&mut |part| {
        weight += match part {
            Part::Expr(Expr { form: Form::Literal(_) | Form::Parentheses, .. }) => 1,
            Part::Expr(Expr { form: Form::Name(_), .. }) | Part::Variable(_) => 2,
            Part::Statement(Statement { action: Action::Declare(_), .. }) => 1,
            Part::Statement(it) if it.is_loop() => 8,
            Part::Declaration(Declaration::Function(_)) => 16,
            Part::Expr(_) | Part::Statement(_) | Part::Declaration(_) | Part::Field(_) => 4,
            Part::Attributes(all) => {
                // Fewer invocations make other cuts safe from races.
                let sizes = all
                    .iter()
                    .filter(|it| *it.name == *"workgroup_size")
                    .flat_map(|it| &it.arguments);
                all.len() + sizes.filter(|it| it.to_string() != "1").count()
            }
            Part::Tree(_) | Part::Block(_) => 0,
        }
    });
    (weight, text.bytes.len())
}

/// The change that puts the expression `text` in the place of `old`.
fn replacing(old: &Expr, text: &str) -> Option<Change> {
    let mut new = parse_expression(text).ok()?;
    PartMut::Expr(&mut new).each_handle(&mut |it| *it = NEW);
    Some(Change::Expr(old.handle, new))
}

/// The change that puts the statements `text` in the place of `old`.
fn rewriting(old: &Statement, text: &str) -> Option<Change> {
    Some(Change::Statements(old.handle, parse_statements(text).ok()?))
}

/// A letter that is no word of the program.
fn fresh_name(site: Site) -> Option<String> {
    let text = site.draft.tree.to_string();
    let is_fresh = |it: &String| !text.split(|c: char| !c.is_alphanumeric()).any(|word| word == it);
    ('a'..='z').map(String::from).find(is_fresh)
}

/// Each change as a cut of its own.
fn each(changes: impl IntoIterator<Item = Change>) -> Vec<Vec<Change>> {
    changes.into_iter().map(|it| vec![it]).collect()
}
