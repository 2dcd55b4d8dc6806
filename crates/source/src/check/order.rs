//! The order in which declarations are checked: each after those that it names.

use rustc_hash::FxHashMap;

use crate::Result;
use crate::error::{ensure, refuse};
use crate::syntax::{Action, Attribute, Declaration, Form, Part};

/// The attributes whose arguments are words of their own, and no identifiers.
const OF_WORDS: [&str; 3] = ["builtin", "diagnostic", "interpolate"];

/// The indices of `declarations`, in that order.
pub fn of(declarations: &[Declaration]) -> Result<Vec<usize>> {
    let mut places = FxHashMap::default();
    for (at, it) in declarations.iter().enumerate() {
        if let Some(name) = it.name() {
            ensure!(
                places.insert(&**name, at).is_none(),
                it.handle(),
                "`{name}` is declared twice"
            );
        }
    }
    let needs = |at: usize| {
        let mut search = Search {
            places: &places,
            hidden: FxHashMap::default(),
            locals: Vec::new(),
            found: Vec::new(),
        };
        search.declaration(&declarations[at]);
        search.found.into_iter()
    };
    // Whether each is done; or, while it is open, false.
    let (mut states, mut order) = (vec![None; declarations.len()], Vec::new());
    let mut open = vec![(None, Vec::from_iter(0..declarations.len()).into_iter())];
    while let Some((own, rest)) = open.last_mut() {
        match rest.next().map(|at| (at, states[at])) {
            Some((at, None)) => {
                states[at] = Some(false);
                open.push((Some(at), needs(at)));
            }
            Some((at, Some(false))) => {
                let name = declarations[at].name().map_or("", |it| it);
                refuse!(declarations[at].handle(), "`{name}` depends on itself");
            }
            Some(_) => {}
            None => {
                if let Some(at) = *own {
                    states[at] = Some(true);
                    order.push(at);
                }
                open.pop();
            }
        }
    }
    Ok(order)
}

/// Finds the declarations at module scope that one declaration names.
struct Search<'s, 't> {
    places: &'s FxHashMap<&'t str, usize>,
    /// How many locals hide each name of the module's.
    hidden: FxHashMap<&'t str, usize>,
    locals: Vec<&'t str>,
    found: Vec<usize>,
}

impl<'t> Search<'_, 't> {
    fn declaration(&mut self, declaration: &'t Declaration) {
        Part::Declaration(declaration).each_child(&mut |part| {
            if let (Declaration::Function(function), Part::Block(_)) = (declaration, part) {
                function.parameters.iter().for_each(|it| self.hide(&it.name));
            }
            self.visit(part);
        });
    }

    fn hide(&mut self, name: &'t str) {
        if self.places.contains_key(name) {
            *self.hidden.entry(name).or_default() += 1;
            self.locals.push(name);
        }
    }

    fn visit(&mut self, part: Part<'t>) {
        let outer = self.locals.len();
        match part {
            Part::Attributes(all) => {
                let has_values = |it: &&Attribute| !OF_WORDS.contains(&&*it.name);
                all.iter()
                    .filter(has_values)
                    .flat_map(|it| &it.arguments)
                    .for_each(|it| self.visit(Part::Expr(it)));
                return;
            }
            Part::Expr(expr) => {
                if let Form::Name(name) = &expr.form
                    && self.hidden.get(&**name).is_none_or(|&it| it == 0)
                {
                    self.found.extend(self.places.get(&**name));
                }
                part.each_child(&mut |it| self.visit(it));
            }
            Part::Statement(statement) => match &statement.action {
                Action::Declare(variable) => {
                    self.visit(Part::Variable(variable));
                    return self.hide(&variable.name);
                }
                // What the body declares is in scope in `continuing`.
                Action::Loop { body, continuing: Some(continuing) } => {
                    body.statements.iter().for_each(|it| self.visit(Part::Statement(it)));
                    self.visit(Part::Block(continuing));
                }
                _ => part.each_child(&mut |it| self.visit(it)),
            },
            _ => part.each_child(&mut |it| self.visit(it)),
        }
        for name in self.locals.drain(outer..) {
            self.hidden.entry(name).and_modify(|it| *it -= 1);
        }
    }
}
