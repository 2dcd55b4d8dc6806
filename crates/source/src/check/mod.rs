//! From a tree to a program: names, types, constants, and every rule that makes a text invalid.

mod attribute;
mod buffer;
mod call;
mod effects;
mod expression;
mod function;
mod interface;
mod order;
mod scope;
mod specifier;
mod statement;
mod uniformity;
mod variable;

use std::collections::BTreeSet;

use self::attribute::Filters;
use self::effects::Effects;
use self::function::Frame;
use self::scope::{Scopes, Symbol};
use crate::error::{ensure, over_limit, refuse};
use crate::syntax::{Attribute, Declaration, Expr, Handle, Tree};
use crate::types::Type;
use crate::{ErrorKind, Feature, Program, Result, Value};

pub use self::scope::is_predeclared;

/// The most steps of work, each about the copying of one scalar. Real shaders take a thousandth of it.
const MAX_WORK: u64 = 1 << 24;

/// Most programs have fewer expressions, so their tables need not grow.
const USUAL_EXPRESSIONS: usize = 800;

/// What is given beside the text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'o> {
    /// The values of overrides, by name. One that has none here and none of its own is 1.
    pub overrides: &'o [(&'o str, f64)],
    /// Whether control flow need not be provably uniform, as in a translation from SPIR-V.
    pub skips_uniformity: bool,
    /// Whether the tree may be one of [`parse_large`](crate::syntax::parse_large).
    pub has_large_stack: bool,
}

/// The program of `tree`, or its first error.
pub fn check(tree: &Tree, options: Options) -> Result<Program> {
    let mut checker = Checker { options, ..Checker::default() };
    checker.program.facts.reserve(USUAL_EXPRESSIONS);
    checker.program.declarations.reserve(USUAL_EXPRESSIONS / 4);
    checker.directives(&tree.directives)?;
    for at in order::of(&tree.declarations)? {
        checker.declaration(&tree.declarations[at])?;
    }
    if !options.skips_uniformity {
        uniformity::check(&checker.program)?;
    }
    Ok(checker.program)
}

/// A program being checked. Each file of this module adds the methods for one part of it.
#[derive(Default)]
struct Checker<'c> {
    options: Options<'c>,
    program: Program,
    scopes: Scopes,
    /// The extensions that directives have turned on.
    enabled: BTreeSet<Feature>,
    filters: Filters,
    /// Those of each function that has been checked.
    effects: Vec<Effects>,
    /// The function that is open.
    frame: Frame,
    /// Whether the expression that is open must be known before the shader runs.
    must_be_early: bool,
    work: u64,
}

impl Checker<'_> {
    fn directives(&mut self, directives: &[Attribute]) -> Result<()> {
        let (filters, lists): (Vec<_>, Vec<_>) =
            directives.iter().partition(|it| *it.name == *"diagnostic");
        self.filters = self.filtered(filters)?;
        for Attribute { handle, name: directive, arguments } in lists {
            ensure!(!arguments.is_empty(), *handle, "`{directive}` needs the name of an extension");
            for argument in arguments {
                let Some(name) = argument.word() else {
                    refuse!(argument.handle, "expected a name")
                };
                let is_enable = **directive == *"enable";
                let feature =
                    if is_enable { Feature::enabled_by(name) } else { Feature::required_by(name) };
                let Some(feature) = feature else {
                    return Err(unknown_extension(argument.handle, name));
                };
                self.enabled.insert(feature);
                self.program
                    .features
                    .extend([feature].into_iter().chain((!is_enable).then_some(Feature::Requires)));
            }
        }
        Ok(())
    }

    fn declaration(&mut self, declaration: &Declaration) -> Result<()> {
        match declaration {
            Declaration::Variable(variable) => self.global(variable),
            Declaration::Function(function) => self.function(function),
            Declaration::Struct { handle, name, members } => {
                let ty = self.structure(*handle, name, members)?;
                self.scopes.declare(name, *handle, Symbol::Type(ty))
            }
            Declaration::Alias { handle, name, ty } => {
                let ty = self.ty(ty)?;
                self.scopes.declare(name, *handle, Symbol::Type(ty))
            }
            Declaration::Assert { condition, .. } => self.assertion(condition),
        }
    }

    fn assertion(&mut self, condition: &Expr) -> Result<()> {
        self.uses(Feature::Assertions);
        let term = self.constant(condition)?;
        ensure!(term.ty == Type::BOOL, condition.handle, "expected bool, found {}", term.ty);
        ensure!(
            term.value == Some(Value::Bool(true)),
            condition.handle,
            "this `const_assert` fails"
        );
        Ok(())
    }

    fn uses(&mut self, feature: Feature) {
        self.program.features.insert(feature);
    }

    /// Refuses a use of an extension that no directive has turned on.
    fn needs(&mut self, feature: Feature, at: Handle) -> Result<()> {
        ensure!(self.enabled.contains(&feature), at, "this needs `enable {};`", feature.name());
        Ok(())
    }

    fn spend(&mut self, work: u64, at: Handle) -> Result<()> {
        self.work += work;
        if self.work > MAX_WORK {
            Err(over_limit(at, "the work of checking it, in steps,", MAX_WORK))
        } else {
            Ok(())
        }
    }
}

/// An extension that one of WGSL's compilers has is unsupported, and any other is an error.
fn unknown_extension(at: Handle, name: &str) -> Box<crate::Error> {
    const OTHERS: [&str; 4] =
        ["draw_index", "multisampled_array_textures", "subgroup_size_control", "texel_buffers"];
    match OTHERS.contains(&name) || name.starts_with("chromium_") || name.starts_with("wgpu_") {
        true => ErrorKind::Unsupported.at(at, format!("the WGSL extension {name}")),
        false => ErrorKind::Invalid.at(at, format!("there is no extension `{name}`")),
    }
}
