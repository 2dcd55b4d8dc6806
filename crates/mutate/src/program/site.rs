//! The nodes of a program, each with where it stands.

use std::fmt;
use std::ops::Deref;

use isoshade_source::syntax::{
    Action, Binary, Block, Expr, Form, Function, Handle, Part, Statement, Variable,
};
use isoshade_source::types::{Scalar, Type};
use isoshade_source::{Fact, Phase};

use super::Draft;

/// One node.
#[derive(Clone, Copy)]
pub struct Site<'s> {
    pub draft: &'s Draft,
    pub part: Part<'s>,
    pub parent: Part<'s>,
    pub function: Option<&'s Function>,
    /// The statement of a block that it is or is in, and those after that.
    pub rest: &'s [Statement],
    /// Whether it may be evaluated less or more often than that statement is reached.
    pub is_conditional: bool,
}

/// An expression that has a value of a concrete type. It is shown as a placeholder that has this type
/// wherever it is put.
#[derive(Clone, Copy)]
pub struct Value<'s> {
    pub expr: &'s Expr,
    fact: &'s Fact,
    draft: &'s Draft,
}

/// What stands for a node in the text of an edit.
#[derive(Clone, Copy)]
pub struct Piece(pub Handle);

/// The same for some statements.
#[derive(Clone, Copy)]
pub struct Run<'s>(pub &'s [Statement]);

impl<'s> Site<'s> {
    /// Every node of `draft`, in the order of the text.
    pub fn all(draft: &'s Draft) -> Vec<Self> {
        let (part, mut all) =
            (draft.tree.part(), Vec::with_capacity(draft.program.facts.len() * 2));
        if !draft.has_error {
            Self { draft, part, parent: part, function: None, rest: &[], is_conditional: false }
                .collect(&mut all);
        }
        all
    }

    fn collect(mut self, all: &mut Vec<Self>) {
        all.extend(self.part.handle().map(|_| self));
        let (parent, mut index) = (self.part, 0);
        if let Part::Declaration(isoshade_source::syntax::Declaration::Function(function)) = parent
        {
            self.function = Some(function);
        }
        parent.each_child(&mut |part| {
            let mut child = Self { part, parent, ..self };
            match (parent, part) {
                (Part::Block(block), Part::Statement(_)) => {
                    (child.rest, child.is_conditional) = (&block.statements[index..], false)
                }
                (Part::Statement(it), _) => {
                    child.is_conditional |= it.is_loop() || matches!(part, Part::Statement(_))
                }
                (Part::Expr(Expr { form: Form::Binary(it), .. }), _) => {
                    child.is_conditional |= it.is_short_circuit() && index > 0
                }
                _ => {}
            }
            index += usize::from(!matches!(part, Part::Attributes(_)));
            child.collect(all);
        });
    }

    pub fn expr(self) -> Option<&'s Expr> {
        if let Part::Expr(it) = self.part { Some(it) } else { None }
    }

    pub fn fact(self) -> Option<&'s Fact> {
        self.draft.program.facts.get(&self.part.handle()?)
    }

    /// The value that it is, even where a constant is needed.
    pub fn any_value(self) -> Option<Value<'s>> {
        let is_dropped =
            matches!(self.parent, Part::Statement(Statement { action: Action::Call(_), .. }));
        Value::of(self.draft, self.expr().filter(|_| !is_dropped)?)
    }

    /// The value that it is, where any expression may stand.
    pub fn value(self) -> Option<Value<'s>> {
        self.any_value().filter(|it| !it.must_be_early)
    }

    /// The same, if it can be evaluated twice or not at all.
    pub fn pure(self) -> Option<Value<'s>> {
        self.value().filter(|it| !it.has_effects)
    }

    /// The same, if it is a scalar or a vector of integers.
    pub fn integer(self) -> Option<Value<'s>> {
        self.pure().filter(|it| it.is_integer())
    }

    /// The statement of a block that it is.
    pub fn statement(self) -> Option<&'s Statement> {
        self.rest
            .first()
            .filter(|_| matches!((self.parent, self.part), (Part::Block(_), Part::Statement(_))))
    }

    /// That statement and those after it, `count` in all or as many as there are.
    pub fn run(self, count: usize) -> Option<Run<'s>> {
        self.statement().map(|_| Run(&self.rest[..count.min(self.rest.len())]))
    }

    /// The statement before which it can be evaluated instead, with the same result.
    pub fn host(self) -> Option<&'s Statement> {
        let host = self.rest.first().filter(|_| !self.is_conditional)?;
        let mut is_calm = true;
        // A call that is the whole of a statement comes last in it.
        let last = if let Action::Call(call) = &host.action { Some(call.handle) } else { None };
        let has_effects =
            |it: &Expr| self.draft.program.facts.get(&it.handle).is_some_and(|it| it.has_effects);
        Part::Statement(host).walk_while(&mut |part| {
            is_calm &=
                !matches!(part, Part::Expr(it) if Some(it.handle) != last && has_effects(it));
            !matches!(part, Part::Block(_))
        });
        is_calm.then_some(host)
    }

    /// The declaration of a variable or a value that it is.
    pub fn variable(self) -> Option<&'s Variable> {
        if let Part::Variable(it) = self.part { Some(it) } else { None }
    }

    /// The same, if it is a statement of a block.
    pub fn local(self) -> Option<(&'s Statement, &'s Variable)> {
        let statement = self.statement()?;
        if let Action::Declare(it) = &statement.action { Some((statement, it)) } else { None }
    }

    /// The identifiers that stand for what is declared at a node.
    pub fn uses(self, declaration: Handle) -> Vec<&'s Expr> {
        let mut all = self.draft.tree.part().expressions();
        all.retain(|it| self.draft.program.declarations.get(&it.handle) == Some(&declaration));
        all
    }

    /// What is known of another expression or declaration.
    pub fn fact_of(self, handle: Handle) -> Option<&'s Fact> {
        self.draft.program.facts.get(&handle)
    }

    /// The value that another expression is.
    pub fn value_of(self, expr: &'s Expr) -> Option<Value<'s>> {
        Value::of(self.draft, expr)
    }
}

impl<'s> Value<'s> {
    pub fn of(draft: &'s Draft, expr: &'s Expr) -> Option<Self> {
        let fact = draft.program.facts.get(&expr.handle)?;
        // The results of `frexp` and its like have types with no name.
        let is_nameable = !matches!(&fact.ty, Type::Struct(it) if it.name.starts_with("__"));
        (is_nameable && !fact.ty.is_abstract() && fact.ty.is_constructible()).then_some(Self {
            expr,
            fact,
            draft,
        })
    }

    /// The type of its components, if it is a scalar or a vector.
    pub fn component(self) -> Option<Scalar> {
        self.ty.lanes().map(|it| it.0)
    }

    pub fn is_integer(self) -> bool {
        self.component().is_some_and(|it| it.is_integer() && it.bits() == 32)
    }

    pub fn is_constant(self) -> bool {
        self.phase == Phase::Constant
    }

    /// The value that another expression is.
    pub fn other(self, expr: &'s Expr) -> Option<Self> {
        Self::of(self.draft, expr)
    }

    /// Its operands or arguments, if each is a value.
    pub fn operands(self) -> Option<Vec<Self>> {
        self.expr.arguments().iter().map(|it| self.other(it)).collect()
    }

    /// The operator that it applies, and the two values that it applies it to.
    pub fn binary(self) -> Option<(Binary, Self, Self)> {
        let Form::Binary(operator) = self.expr.form else { return None };
        self.operands().map(|it| (operator, it[0], it[1]))
    }

    /// The predeclared name that it calls.
    pub fn predeclared_callee(self) -> Option<&'s str> {
        let callee = self.expr.operands.first().filter(|_| self.expr.form == Form::Call)?;
        callee
            .name()
            .map(|it| &**it)
            .filter(|_| !self.draft.program.declarations.contains_key(&callee.handle))
    }
}

impl Deref for Value<'_> {
    type Target = Fact;

    fn deref(&self) -> &Fact {
        self.fact
    }
}

impl<'s> Run<'s> {
    pub fn of(block: &'s Block) -> Self {
        Self(&block.statements)
    }

    /// Whether a `break` in it leaves it; and whether a `continue` does.
    pub fn jumps(self) -> (bool, bool) {
        let has = |is_jump: fn(&Action) -> bool, catches: fn(&Statement) -> bool| {
            let mut is_found = false;
            for statement in self.0 {
                Part::Statement(statement).walk_while(&mut |part| match part {
                    Part::Statement(it) => (is_found |= is_jump(&it.action), !catches(it)).1,
                    _ => matches!(part, Part::Block(_)),
                });
            }
            is_found
        };
        let catches_break =
            |it: &Statement| it.is_loop() || matches!(it.action, Action::Switch { .. });
        (
            has(|it| matches!(it, Action::Break), catches_break),
            has(|it| matches!(it, Action::Continue), Statement::is_loop),
        )
    }
}

impl fmt::Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // No program can declare a name that starts so.
        write!(f, "__{}", self.0.to_string()[1..].replace('.', "_"))
    }
}

impl Piece {
    /// The piece that `name` stands for.
    pub fn named(name: &str) -> Option<Self> {
        format!("@{}", name.strip_prefix("__")?.replace('_', ".")).parse().ok().map(Self)
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let piece = Piece(self.expr.handle);
        if self.own_type.is_abstract() { write!(f, "{}({piece})", self.ty) } else { piece.fmt(f) }
    }
}

impl fmt::Display for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|it| write!(f, "{}(); ", Piece(it.handle)))
    }
}
