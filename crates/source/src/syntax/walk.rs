//! Visiting every part of a tree, in the order of the text.

use super::*;

macro_rules! part {
    ($(#[$doc:meta])* $part:ident, $($mutable:ident)?) => {
        $(#[$doc])*
        pub enum $part<'t> {
            Tree(&'t $($mutable)? Tree),
            Declaration(&'t $($mutable)? Declaration),
            Variable(&'t $($mutable)? Variable),
            Field(&'t $($mutable)? Field),
            Attributes(&'t $($mutable)? Vec<Attribute>),
            Block(&'t $($mutable)? Block),
            Statement(&'t $($mutable)? Statement),
            Expr(&'t $($mutable)? Expr),
        }

        impl<'t> $part<'t> {
            /// Calls `visit` on each part that stands directly within this one.
            pub fn each_child(self, visit: &mut dyn FnMut(Self)) {
                fn each<'t, T: 't>(
                    all: impl IntoIterator<Item = &'t $($mutable)? T>,
                    part: fn(&'t $($mutable)? T) -> $part<'t>,
                    visit: &mut dyn FnMut($part<'t>),
                ) {
                    all.into_iter().for_each(|it| visit(part(it)));
                }
                match self {
                    Self::Expr(Expr { operands, .. }) => each(operands, Self::Expr, visit),
                    Self::Tree(Tree { directives, declarations }) => {
                        visit(Self::Attributes(directives));
                        each(declarations, Self::Declaration, visit);
                    }
                    Self::Declaration(Declaration::Variable(it)) => visit(Self::Variable(it)),
                    Self::Declaration(Declaration::Function(it)) => {
                        let Function { attributes, parameters, result, body, .. } = it;
                        visit(Self::Attributes(attributes));
                        each(parameters, Self::Field, visit);
                        each(result, Self::Field, visit);
                        visit(Self::Block(body));
                    }
                    Self::Declaration(Declaration::Struct { members, .. }) => {
                        each(members, Self::Field, visit);
                    }
                    Self::Declaration(
                        Declaration::Alias { ty: it, .. } | Declaration::Assert { condition: it, .. },
                    ) => visit(Self::Expr(it)),
                    Self::Variable(Variable { attributes, template, ty, value, .. }) => {
                        visit(Self::Attributes(attributes));
                        each(template, Self::Expr, visit);
                        each(ty, Self::Expr, visit);
                        each(value, Self::Expr, visit);
                    }
                    Self::Field(Field { attributes, ty, .. }) => {
                        visit(Self::Attributes(attributes));
                        visit(Self::Expr(ty));
                    }
                    Self::Attributes(all) => {
                        for Attribute { arguments, .. } in all {
                            each(arguments, Self::Expr, visit);
                        }
                    }
                    Self::Block(Block { attributes, statements }) => {
                        visit(Self::Attributes(attributes));
                        each(statements, Self::Statement, visit);
                    }
                    Self::Statement(Statement { attributes, action, .. }) => {
                        visit(Self::Attributes(attributes));
                        Self::each_part_of(action, visit);
                    }
                }
            }

            fn each_part_of(action: &'t $($mutable)? Action, visit: &mut dyn FnMut(Self)) {
                let inner = |it: &'t $($mutable)? Option<Box<Statement>>| match it {
                    Some(it) => Some(Self::Statement(it)),
                    None => None,
                };
                let optional = |it: &'t $($mutable)? Option<Expr>| it.into_iter().next().map(Self::Expr);
                let mut all = |parts: &mut [Option<Self>]| {
                    parts.iter_mut().filter_map(Option::take).for_each(&mut *visit);
                };
                match action {
                    Action::Block(it) => visit(Self::Block(it)),
                    Action::Declare(it) => visit(Self::Variable(it)),
                    Action::Assign { target, value, .. } => {
                        all(&mut [optional(target), Some(Self::Expr(value))]);
                    }
                    Action::Step { target: it, .. }
                    | Action::Call(it)
                    | Action::BreakIf(it)
                    | Action::Assert(it)
                    | Action::Return(Some(it)) => visit(Self::Expr(it)),
                    Action::If { condition, then, otherwise } => {
                        all(&mut [Some(Self::Expr(condition)), Some(Self::Block(then)), inner(otherwise)]);
                    }
                    Action::Switch { selector, cases } => {
                        visit(Self::Expr(selector));
                        for Case { selectors, body } in cases {
                            selectors.into_iter().filter_map(optional).for_each(&mut *visit);
                            visit(Self::Block(body));
                        }
                    }
                    Action::Loop { body, continuing } => {
                        all(&mut [Some(Self::Block(body)), continuing.into_iter().next().map(Self::Block)]);
                    }
                    Action::For { start, condition, update, body } => {
                        all(&mut [inner(start), optional(condition), inner(update), Some(Self::Block(body))]);
                    }
                    Action::While { condition, body } => {
                        all(&mut [Some(Self::Expr(condition)), Some(Self::Block(body))]);
                    }
                    Action::Break
                    | Action::Continue
                    | Action::Discard
                    | Action::Return(None)
                    | Action::Filler(_) => {}
                }
            }
        }
    };
}

part! {
    /// Any part of a tree.
    #[derive(Clone, Copy)]
    Part,
}

part! {
    /// Any part of a tree that may be changed.
    PartMut, mut
}

impl<'t> Part<'t> {
    /// Calls `visit` on this part and on all within it, but for what is within a part for which
    /// `visit` says false.
    pub fn walk_while(self, visit: &mut dyn FnMut(Self) -> bool) {
        if visit(self) {
            self.each_child(&mut |it| it.walk_while(visit));
        }
    }

    /// Calls `visit` on this part and on all within it.
    pub fn walk(self, visit: &mut dyn FnMut(Self)) {
        self.walk_while(&mut |it| (visit(it), true).1);
    }

    /// What `pick` gives for this part and for each within it.
    pub fn collect<T>(self, mut pick: impl FnMut(Self) -> Option<T>) -> Vec<T> {
        let mut all = Vec::new();
        self.walk(&mut |it| all.extend(pick(it)));
        all
    }

    /// Whether `test` holds for this part or for one within it.
    pub fn any(self, mut test: impl FnMut(Self) -> bool) -> bool {
        let mut is_found = false;
        self.walk_while(&mut |it| (is_found = is_found || test(it), !is_found).1);
        is_found
    }

    /// Every expression within it.
    pub fn expressions(self) -> Vec<&'t Expr> {
        self.collect(|it| if let Self::Expr(it) = it { Some(it) } else { None })
    }

    /// Every statement within it.
    pub fn statements(self) -> Vec<&'t Statement> {
        self.collect(|it| if let Self::Statement(it) = it { Some(it) } else { None })
    }

    /// The node, if it is one. The declaration of a variable is none, and has one within it.
    pub fn handle(self) -> Option<Handle> {
        match self {
            Self::Tree(_) | Self::Attributes(_) | Self::Block(_) => None,
            Self::Declaration(Declaration::Variable(_)) => None,
            Self::Declaration(it) => Some(it.handle()),
            Self::Variable(Variable { handle, .. })
            | Self::Field(Field { handle, .. })
            | Self::Statement(Statement { handle, .. })
            | Self::Expr(Expr { handle, .. }) => Some(*handle),
        }
    }

    /// The name that it declares.
    pub fn declared_name(self) -> Option<&'t Name> {
        match self {
            Self::Declaration(Declaration::Variable(_)) => None,
            Self::Declaration(it) => it.name(),
            Self::Variable(Variable { name, .. }) | Self::Field(Field { name, .. }) => Some(name),
            _ => None,
        }
    }
}

impl<'t> PartMut<'t> {
    /// The expression that it is.
    pub fn into_expr(self) -> Option<&'t mut Expr> {
        if let Self::Expr(it) = self { Some(it) } else { None }
    }

    /// The same part, to be read.
    pub fn shared(&self) -> Part<'_> {
        match self {
            Self::Tree(it) => Part::Tree(it),
            Self::Declaration(it) => Part::Declaration(it),
            Self::Variable(it) => Part::Variable(it),
            Self::Field(it) => Part::Field(it),
            Self::Attributes(it) => Part::Attributes(it),
            Self::Block(it) => Part::Block(it),
            Self::Statement(it) => Part::Statement(it),
            Self::Expr(it) => Part::Expr(it),
        }
    }

    /// The same part, for a shorter time.
    pub fn reborrow(&mut self) -> PartMut<'_> {
        match self {
            Self::Tree(it) => PartMut::Tree(it),
            Self::Declaration(it) => PartMut::Declaration(it),
            Self::Variable(it) => PartMut::Variable(it),
            Self::Field(it) => PartMut::Field(it),
            Self::Attributes(it) => PartMut::Attributes(it),
            Self::Block(it) => PartMut::Block(it),
            Self::Statement(it) => PartMut::Statement(it),
            Self::Expr(it) => PartMut::Expr(it),
        }
    }

    /// Calls `visit` on all within this part, and then on the part. So `visit` never meets what it has
    /// put in.
    pub fn rewrite(mut self, visit: &mut dyn FnMut(PartMut)) {
        self.reborrow().each_child(&mut |it| it.rewrite(visit));
        visit(self);
    }

    /// Calls `visit` on the handle of each node within it.
    pub fn each_handle(self, visit: &mut dyn FnMut(&mut Handle)) {
        self.rewrite(&mut |part| match part {
            PartMut::Attributes(all) => all.iter_mut().for_each(|it| visit(&mut it.handle)),
            PartMut::Declaration(
                Declaration::Function(Function { handle, .. })
                | Declaration::Struct { handle, .. }
                | Declaration::Alias { handle, .. }
                | Declaration::Assert { handle, .. },
            )
            | PartMut::Variable(Variable { handle, .. })
            | PartMut::Field(Field { handle, .. })
            | PartMut::Statement(Statement { handle, .. })
            | PartMut::Expr(Expr { handle, .. }) => visit(handle),
            _ => {}
        });
    }
}

impl Tree {
    /// The tree as a part.
    pub fn part(&self) -> Part<'_> {
        Part::Tree(self)
    }

    /// [`PartMut::rewrite`] on the whole tree.
    pub fn rewrite(&mut self, visit: &mut dyn FnMut(PartMut)) {
        PartMut::Tree(self).rewrite(visit);
    }

    /// Its functions.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.declarations.iter().filter_map(|it| match it {
            Declaration::Function(function) => Some(function),
            _ => None,
        })
    }
}
