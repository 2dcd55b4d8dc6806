//! Small changes of a program that nothing checks, for a fuzzer that keeps what its compiler takes.
//!
//! Most leave one error, which reaches a compiler's own checks. The rest are valid in ways that synthesis is not.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use isoshade_choices::Choices;
use isoshade_scene::{Shader, ShaderId};
use isoshade_source::operation::{Builtin, TextureFunction};
use isoshade_source::syntax::{
    Attribute, Binary, Declaration, Expr, Form, Name, Part, PartMut, Statement, Tree, Unary, parse,
};
use isoshade_source::{Feature, is_predeclared};

use super::{Reference, synthesise};
use crate::Mutator;
use crate::generate::{Settings, weighted};

/// One change in this many is a whole new program.
const FRESH: usize = 16;

/// The bound of the variant that half of the new programs are.
const TRANSFORMATIONS: usize = 36;

/// The number of synthesised programs that lend their parts.
const SYNTHESISED_DONORS: u64 = 100;

const LITERALS: &str = "0 1 2 3 4 0u 1u 1i 32u 256 0.0 1.0 1f 1h 1li 1lu 1lf true 2147483648 \
    4294967295u 0x7fffffffffffffff 1e38 1e308 65504h 0x1p-149f";

const NUMBERS: [&str; 7] = ["i32", "u32", "f32", "f16", "i64", "u64", "f64"];

/// The corpus's programs, and synthesised ones with every feature.
static DONORS: LazyLock<Vec<Tree>> = LazyLock::new(|| {
    let written = isoshade_scene::corpus::with_sources().into_iter().flatten().filter_map(|it| {
        if let isoshade_scene::load::Input::Bare(shader) = it.input { Some(shader) } else { None }
    });
    let synthesised = (0..SYNTHESISED_DONORS)
        .map(|seed| new_shader(&BTreeSet::new(), &mut Choices::seeded("donor", &[seed])));
    written.chain(synthesised).filter_map(|it| it.source?.tree().ok()).collect()
});

/// The words of the language that a program can name: those that are no function, and those that are.
static WORDS: LazyLock<[Vec<Name>; 2]> = LazyLock::new(|| {
    let mut all = BTreeSet::from_iter(Builtin::ALL.iter().map(|it| Name::from(it.name())));
    for tree in &*DONORS {
        let (own, named) = (declared(tree), tree.part().expressions());
        all.extend(named.iter().filter_map(|it| it.name()).filter(|it| !own.contains(it)).cloned());
    }
    let (functions, others) = all.into_iter().partition(|it| is_function(it));
    [others, functions]
});

/// `text` with one part changed. Now and then, and if it is no program, it is a new one instead, which as a rule
/// has none of `lacks`.
pub fn changed(text: &str, lacks: &BTreeSet<Feature>, choices: &mut Choices) -> String {
    let old = parse(text).ok().filter(|it| !it.declarations.is_empty());
    let Some(old) = old.filter(|_| !choices.chance(1, FRESH)) else {
        return new_program(lacks, choices);
    };
    let donor = choices.pick(&DONORS).filter(|_| choices.chance(1, 2)).unwrap_or(&old);
    let way: fn(&mut Change) = weighted(
        choices,
        [
            (3, (|it| it.swap_word()) as fn(&mut Change)),
            (1, |it| it.swap_word_throughout()),
            (2, |it| it.alter_expression()),
            (1, |it| it.wrap_in_call()),
            (2, |it| it.graft_expression()),
            (1, |it| it.graft_type()),
            (1, |it| it.graft_attribute()),
            (1, |it| it.graft_statement()),
            (1, |it| it.graft_declaration()),
            (3, |it| it.cut()),
        ],
    );
    let mut change = Change { tree: old.clone(), names: declared(&old), donor, choices };
    way(&mut change);
    change.tree.to_string()
}

fn new_shader(lacks: &BTreeSet<Feature>, choices: &mut Choices) -> Shader {
    synthesise(&Default::default(), lacks, choices).scene[ShaderId(0)].clone()
}

/// A donor, a synthesised program or a variant of one.
fn new_program(lacks: &BTreeSet<Feature>, choices: &mut Choices) -> String {
    if let Some(donor) = choices.pick(&DONORS).filter(|_| choices.chance(1, 8)) {
        return donor.to_string();
    }
    let shader = new_shader(lacks, choices);
    let settings =
        Settings { transformations: TRANSFORMATIONS, lacks: lacks.clone(), ..Settings::default() };
    let reference = choices.chance(1, 2).then(|| Reference::new(&shader).ok()).flatten();
    let shader = reference.map_or(shader, |it| it.make(&settings, choices).0);
    shader.source.map(|it| it.as_str().into_owned()).unwrap_or_default()
}

fn declared(tree: &Tree) -> Vec<Name> {
    tree.part().collect(|it| it.declared_name().filter(|name| !name.is_empty()).cloned())
}

fn is_function(name: &str) -> bool {
    Builtin::named(name).is_some() || TextureFunction::named(name).is_some()
}

/// A word that is a function if `name` is one.
fn word_like(name: &Name, choices: &mut Choices) -> Name {
    choices.pick(&WORDS[usize::from(is_function(name))]).unwrap_or(name).clone()
}

/// The word of the language that `part` names.
fn word(part: PartMut<'_>) -> Option<&mut Name> {
    match &mut part.into_expr()?.form {
        Form::Name(name) if is_predeclared(name) || WORDS[0].contains(name) => Some(name),
        _ => None,
    }
}

fn written_type(part: PartMut<'_>) -> Option<&mut Expr> {
    match part {
        PartMut::Field(it) => Some(&mut it.ty),
        PartMut::Variable(it) => it.ty.as_mut(),
        _ => None,
    }
}

fn attributes(part: PartMut<'_>) -> Option<&mut Vec<Attribute>> {
    if let PartMut::Attributes(all) = part { Some(all).filter(|it| !it.is_empty()) } else { None }
}

fn statements(part: PartMut<'_>) -> Option<&mut Vec<Statement>> {
    if let PartMut::Block(block) = part { Some(&mut block.statements) } else { None }
}

/// A program that is being changed.
struct Change<'c, 'data> {
    tree: Tree,
    /// What it declares.
    names: Vec<Name>,
    /// What lends a part: another program, or this one as it was.
    donor: &'c Tree,
    choices: &'c mut Choices<'data>,
}

impl Change<'_, '_> {
    /// Has `edit` change one of the things that `pick` finds.
    fn one<T>(
        &mut self,
        pick: fn(PartMut<'_>) -> Option<&mut T>,
        edit: impl FnOnce(&mut T, &mut Choices),
    ) {
        let mut count = 0;
        self.tree.rewrite(&mut |it| count += usize::from(pick(it).is_some()));
        let (chosen, mut numbers, mut edit) = (self.choices.below(count), 0.., Some(edit));
        self.tree.rewrite(&mut |part| {
            if let Some(it) = pick(part).filter(|_| numbers.next() == Some(chosen))
                && let Some(edit) = edit.take()
            {
                edit(it, self.choices);
            }
        });
    }

    /// A copy of one of the donor's `parts`, in which each name that is not declared here is one that is.
    fn borrow<T: Clone>(&mut self, parts: &[&T], part: fn(&mut T) -> PartMut<'_>) -> Option<T> {
        let (mut copy, foreign) = (T::clone(self.choices.pick(parts)?), declared(self.donor));
        part(&mut copy).rewrite(&mut |it| {
            if let PartMut::Expr(Expr { form: Form::Name(name), .. }) = it
                && foreign.contains(name)
                && !self.names.contains(name)
                && let Some(own) = self.choices.pick(&self.names)
            {
                name.clone_from(own);
            }
        });
        Some(copy)
    }

    fn swap_word(&mut self) {
        self.one(word, |name, choices| *name = word_like(name, choices));
    }

    /// A type of number is swapped so as often as all the other words, since the program may then stay valid.
    fn swap_word_throughout(&mut self) {
        let mut pair = [(); 2].map(|()| Name::from(self.choices.one_of(NUMBERS)));
        if self.choices.chance(1, 2) {
            self.one(word, |name, choices| pair = [name.clone(), word_like(name, choices)]);
        }
        let [old, new] = pair;
        self.tree.rewrite(&mut |it| {
            word(it).into_iter().filter(|it| **it == old).for_each(|it| it.clone_from(&new))
        });
    }

    /// Changes an operator, a name or a count of arguments; or leaves an operand or a literal.
    fn alter_expression(&mut self) {
        let names = self.names.clone();
        self.one(
            |it| it.into_expr(),
            |expr, choices| {
                let operand = choices.pick(expr.arguments()).cloned();
                match (choices.below(3), &mut expr.form, operand) {
                    (0, _, Some(operand)) => *expr = operand,
                    (1.., Form::Binary(it), _) => *it = *choices.pick(Binary::ALL).unwrap_or(it),
                    (1.., Form::Unary(it), _) => *it = *choices.pick(Unary::ALL).unwrap_or(it),
                    (1, Form::Name(it), _) => *it = choices.pick(&names).unwrap_or(it).clone(),
                    (1, Form::Call, Some(operand)) => expr.operands.push(operand),
                    (2, Form::Call, Some(_)) => drop(expr.operands.pop()),
                    _ => {
                        let literals = Vec::from_iter(LITERALS.split(' '));
                        expr.form = Form::Literal(literals[choices.below(literals.len())].into());
                        expr.operands.clear();
                    }
                }
            },
        );
    }

    fn wrap_in_call(&mut self) {
        self.one(
            |it| it.into_expr(),
            |expr, choices| {
                let words = &WORDS[usize::from(choices.chance(3, 4))];
                let form = Form::Name(words[choices.below(words.len())].clone());
                let callee = Expr { handle: expr.handle, form, operands: Vec::new() };
                let arguments = vec![expr.clone(); choices.one_of([1, 1, 1, 2, 2, 3])];
                (expr.form, expr.operands) = (Form::Call, [vec![callee], arguments].concat());
            },
        );
    }

    fn graft_expression(&mut self) {
        if let Some(new) = self.borrow(&self.donor.part().expressions(), |it| PartMut::Expr(it)) {
            self.one(|it| it.into_expr(), |old, _| *old = new);
        }
    }

    fn graft_type(&mut self) {
        let types = self.donor.part().collect(|part| match part {
            Part::Field(it) => Some(&it.ty),
            Part::Variable(it) => it.ty.as_ref(),
            _ => None,
        });
        if let Some(new) = self.borrow(&types, |it| PartMut::Expr(it)) {
            self.one(written_type, |old, _| *old = new);
        }
    }

    fn graft_attribute(&mut self) {
        let lists = (self.donor.part())
            .collect(|part| if let Part::Attributes(all) = part { all.last() } else { None });
        self.one(attributes, |all, choices| {
            if choices.chance(1, 2) {
                all.remove(choices.below(all.len()));
            }
            all.extend(choices.pick(&lists).copied().cloned());
        });
    }

    fn graft_statement(&mut self) {
        let new = self.borrow(&self.donor.part().statements(), |it| PartMut::Statement(it));
        self.one(statements, |all, choices| {
            new.into_iter().for_each(|it| all.insert(choices.below(all.len() + 1), it))
        });
    }

    fn graft_declaration(&mut self) {
        let all = Vec::from_iter(&self.donor.declarations);
        let new = self.borrow(&all, |it| PartMut::Declaration(it));
        self.tree.declarations.extend(new);
    }

    /// Ends some blocks early, and drops what is then unused. A small program is quick, and likelier to stay valid.
    fn cut(&mut self) {
        let one_in = self.choices.one_of([2, 4, 16]);
        self.tree.rewrite(&mut |part| {
            if let Some(all) = statements(part).filter(|_| self.choices.chance(1, one_in)) {
                all.truncate(self.choices.below(all.len()));
            }
        });
        let named = self.tree.part().expressions().into_iter().filter_map(Expr::name);
        let used = BTreeSet::from_iter(named.cloned());
        self.tree.declarations.retain(|it| match it {
            Declaration::Function(function) if function.is_entry_point() => true,
            _ => it.name().is_some_and(|it| used.contains(it)),
        });
    }
}

#[cfg(test)]
mod tests {
    use isoshade_scene::wgsl::first_shader;

    use super::*;

    #[test]
    fn most_changes_are_small_and_many_are_valid_and_many_are_not() {
        let choices = &mut Choices::seeded("unchecked", &[]);
        let (mut small, mut valid, mut invalid) = (0, 0, 0);
        for _ in 0..40 {
            let old = changed("no program", &BTreeSet::new(), choices);
            assert!(first_shader(&old).is_ok(), "{old}");
            for _ in 0..10 {
                let new = changed(&old, &BTreeSet::new(), choices);
                let lines = BTreeSet::from_iter(old.lines());
                small += usize::from(new.lines().filter(|it| !lines.contains(it)).count() <= 3);
                if new != old {
                    *if first_shader(&new).is_ok() { &mut valid } else { &mut invalid } += 1;
                }
            }
        }
        assert!(small > 300 && valid > 80 && invalid > 80, "{small} {valid} {invalid}");
    }
}
