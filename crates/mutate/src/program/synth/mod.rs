//! Synthesised programs: random WGSL that ends, and in which nothing is undefined.
//!
//! A program is written as text, in one pass. Each expression carries its [`Term`], so the checker's own
//! rules say what type it has and whether a constant in it has a value. Every index is brought into
//! bounds, every loop is counted, and what is computed is [observed](observe).

mod composite;
mod declarations;
mod expression;
mod flow;
mod literal;
mod observe;
mod path;
mod probe;
mod sharing;
mod stage;
mod statement;
mod style;
#[cfg(test)]
mod tests;
mod texture;
mod uncalled;

use std::collections::{BTreeMap, BTreeSet};

use isoshade_choices::{Choices, Weight};
use isoshade_scene::{Scene, Stage, reflect, reflect_in_frame, wgsl};
use isoshade_source::syntax::{Expr as Node, Form, PartMut, parse};
use isoshade_source::types::{Space, Type};
use isoshade_source::{Feature, Term};

pub use self::style::Motif;
use self::style::Style;
use self::texture::Textures;
use crate::generate::weighted;

/// The size of a fragment shader's frame. Each pixel is an invocation that the judge must run.
pub const FRAME: [u32; 2] = [4, 4];
/// The invocations of a quad, which share a subgroup of any size.
const QUAD: usize = 4;
/// The range of the number of statements after which a program starts no new one.
const SIZES: (usize, usize) = (8, 80);

/// A program, in the scene that runs it.
#[derive(Debug)]
pub struct Synthesised {
    pub scene: Scene,
    /// What it was free to use.
    pub motifs: Vec<Motif>,
}

/// Makes a program that has none of `lacks`. Motifs with `weights` are drawn less than usual.
pub fn synthesise(
    weights: &BTreeMap<Motif, Weight>,
    lacks: &BTreeSet<Feature>,
    choices: &mut Choices,
) -> Synthesised {
    let stage = weighted(choices, [(6, Stage::Compute), (3, Stage::Fragment), (1, Stage::Vertex)]);
    let (style, size) = (Style::draw(weights, lacks, choices), choices.between(SIZES.0, SIZES.1));
    let invocations = match stage {
        Stage::Compute if style.has(Motif::Subgroups) => QUAD,
        Stage::Compute => choices.one_of([1, 1, 1, 2, 4]),
        _ => 0,
    };
    let mut synth = Synth {
        choices,
        style,
        stage,
        invocations,
        module: Module::default(),
        frame: Frame::default(),
    };
    synth.declare_module(size);
    let (text, keeps_parentheses) = (synth.module.text, synth.choices.chance(1, 8));
    let scene = tidied(&text, keeps_parentheses)
        .and_then(|it| wgsl::first_shader(&it))
        .map_err(|it| it.to_string());
    let scene = scene.and_then(|shader| reflect_in_frame(&shader, 0, Some(FRAME)));
    let scene =
        scene.unwrap_or_else(|why| panic!("a synthesised program is not valid: {why}\n{text}"));
    Synthesised {
        scene: if synth.style.has(Motif::Levels) { reflect::with_levels(scene) } else { scene },
        motifs: synth.style.motifs,
    }
}

/// `text` as the printer has it, and as a rule with only the parentheses that it needs.
fn tidied(text: &str, keeps_parentheses: bool) -> isoshade_source::Result<String> {
    let mut tree = parse(text)?;
    tree.rewrite(&mut |part| match part {
        PartMut::Expr(it @ Node { form: Form::Parentheses, .. }) if !keeps_parentheses => {
            *it = it.operands.remove(0)
        }
        _ => {}
    });
    Ok(tree.to_string())
}

/// A program being written. Each file of this module adds the methods for one part of it.
struct Synth<'c, 'data> {
    choices: &'c mut Choices<'data>,
    style: Style,
    stage: Stage,
    /// The size of a compute shader's one workgroup.
    invocations: usize,
    module: Module,
    frame: Frame,
}

/// What has been declared at module scope.
#[derive(Default)]
struct Module {
    text: String,
    /// The number of names that have been made.
    names: usize,
    structs: Vec<Type>,
    /// All that an expression can name. Those of the open function come last.
    variables: Vec<Variable>,
    /// Variables that only the entry point names, so that it can pass pointers to them.
    reserved: Vec<Variable>,
    callees: Vec<Callee>,
    textures: Vec<Textures>,
    bindings: usize,
    /// The number of outputs that have been written: words, and floats.
    observed: [usize; 2],
}

/// Something that has a name and a value.
#[derive(Clone, Debug)]
struct Variable {
    /// What names the value, such as `v3` or `(*p4)`.
    text: String,
    term: Term,
    /// Where it is, if it can be written.
    space: Option<Space>,
}

/// A function that has been written.
#[derive(Clone, Debug)]
struct Callee {
    name: String,
    parameters: Vec<Type>,
    result: Option<Type>,
    /// How many statements a call runs.
    cost: usize,
}

/// What is known of the function that is open.
#[derive(Default)]
struct Frame {
    text: String,
    is_entry_point: bool,
    result: Option<Type>,
    /// The statements that may still be started.
    budget: usize,
    /// The statements that a call runs, so far.
    cost: usize,
    place: Nesting,
}

/// Where in its function a statement stands.
#[derive(Clone, Copy, Default)]
struct Nesting {
    depth: usize,
    /// How often it may run in a call, less one.
    repeats: usize,
    may_break: bool,
    may_continue: bool,
    is_continuing: bool,
}

/// The text of an expression, which can stand as an operand, and its term.
#[derive(Clone, Debug)]
struct Expr {
    text: String,
    term: Term,
}

impl Expr {
    fn run_time(ty: &Type, text: String) -> Self {
        Self { text, term: Term::run_time(ty.clone()) }
    }
}

impl std::fmt::Display for Expr {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl Synth<'_, '_> {
    /// True `times` in `of`, if `motif` is on.
    fn sometimes(&mut self, motif: Motif, times: usize, of: usize) -> bool {
        self.style.has(motif) && self.choices.chance(times, of)
    }

    fn name(&mut self, stem: &str) -> String {
        self.module.names += 1;
        format!("{stem}{}", self.module.names)
    }

    /// Adds text to the open function.
    fn write(&mut self, text: impl AsRef<str>) {
        self.frame.text += text.as_ref();
        self.frame.text.push(' ');
    }

    /// Adds a declaration at module scope.
    fn declare(&mut self, text: impl AsRef<str>) {
        self.module.text += text.as_ref();
        self.module.text.push('\n');
    }

    /// The attributes of the next resource.
    fn binding(&mut self) -> String {
        self.module.bindings += 1;
        format!("@group(0) @binding({})", self.module.bindings - 1)
    }

    /// Whether the statement that is open runs once, in every invocation.
    fn is_at_top(&self) -> bool {
        self.frame.is_entry_point && self.frame.place.depth == 0
    }
}
