//! The syntax tree of WGSL: what was written, with no names resolved and no types.

mod expression;
mod handle;
mod lex;
mod operator;
mod parse;
mod print;
mod walk;
mod words;

use std::sync::Arc;

pub use handle::Handle;
pub use operator::{Binary, Unary};
pub use parse::{
    MAX_BYTES, MAX_DEPTH, MAX_LARGE_DEPTH, parse, parse_expression, parse_large, parse_statements,
};
pub use walk::{Part, PartMut};
pub use words::is_declarable;

/// An identifier, or the spelling of a literal or a comment.
pub type Name = Arc<str>;

/// A whole text.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// `enable`, `requires` and `diagnostic`, which have the form of attributes.
    pub directives: Vec<Attribute>,
    pub declarations: Vec<Declaration>,
}

/// `@name(arguments)`.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub handle: Handle,
    pub name: Name,
    pub arguments: Vec<Expr>,
}

/// What stands at module scope.
#[derive(Clone, Debug)]
pub enum Declaration {
    Variable(Variable),
    Function(Function),
    Struct { handle: Handle, name: Name, members: Vec<Field> },
    Alias { handle: Handle, name: Name, ty: Expr },
    Assert { handle: Handle, condition: Expr },
}

/// The word that declares a variable or a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Const,
    Override,
    Let,
    Var,
}

/// `keyword<template> name: ty = value`.
#[derive(Clone, Debug)]
pub struct Variable {
    pub handle: Handle,
    pub attributes: Vec<Attribute>,
    pub keyword: Keyword,
    /// The address space and the access mode.
    pub template: Vec<Expr>,
    pub name: Name,
    pub ty: Option<Expr>,
    pub value: Option<Expr>,
}

/// A member of a structure, a parameter, or a function's result, whose name is empty.
#[derive(Clone, Debug)]
pub struct Field {
    pub handle: Handle,
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub ty: Expr,
}

/// `fn name(parameters) -> result { body }`.
#[derive(Clone, Debug)]
pub struct Function {
    pub handle: Handle,
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub parameters: Vec<Field>,
    pub result: Option<Field>,
    pub body: Block,
}

/// Statements in braces.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub attributes: Vec<Attribute>,
    pub statements: Vec<Statement>,
}

/// One statement.
#[derive(Clone, Debug)]
pub struct Statement {
    pub handle: Handle,
    pub attributes: Vec<Attribute>,
    pub action: Action,
}

/// What a statement does.
#[derive(Clone, Debug)]
pub enum Action {
    Block(Block),
    Declare(Box<Variable>),
    /// With no target, `_ = value`.
    Assign {
        target: Option<Expr>,
        operator: Option<Binary>,
        value: Expr,
    },
    /// `++` or `--`.
    Step {
        target: Expr,
        operator: Binary,
    },
    Call(Expr),
    /// What follows `else` is a block or another `if`.
    If {
        condition: Expr,
        then: Block,
        otherwise: Option<Box<Statement>>,
    },
    Switch {
        selector: Expr,
        cases: Vec<Case>,
    },
    Loop {
        body: Block,
        continuing: Option<Block>,
    },
    For {
        start: Option<Box<Statement>>,
        condition: Option<Expr>,
        update: Option<Box<Statement>>,
        body: Block,
    },
    While {
        condition: Expr,
        body: Block,
    },
    Break,
    BreakIf(Expr),
    Continue,
    Discard,
    Return(Option<Expr>),
    Assert(Expr),
    /// A comment, blank space or a lone `;`, which is printed as it is. The parser keeps none.
    Filler(Name),
}

/// A clause of a `switch`.
#[derive(Clone, Debug)]
pub struct Case {
    /// `None` is `default`.
    pub selectors: Vec<Option<Expr>>,
    pub body: Block,
}

/// An expression, or a type.
#[derive(Clone, Debug)]
pub struct Expr {
    pub handle: Handle,
    pub form: Form,
    pub operands: Vec<Expr>,
}

/// What an expression is made of, beside its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Literal(Name),
    /// The operands are the template's arguments.
    Name(Name),
    /// The first operand is what is called.
    Call,
    Unary(Unary),
    Binary(Binary),
    Index,
    Member(Name),
    Parentheses,
    /// A comment that is printed before the operand. The parser keeps none.
    Comment(Name),
}

impl Declaration {
    /// Its node.
    pub fn handle(&self) -> Handle {
        match self {
            Self::Variable(Variable { handle, .. })
            | Self::Function(Function { handle, .. })
            | Self::Struct { handle, .. }
            | Self::Alias { handle, .. }
            | Self::Assert { handle, .. } => *handle,
        }
    }

    /// What it declares.
    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::Variable(Variable { name, .. })
            | Self::Function(Function { name, .. })
            | Self::Struct { name, .. }
            | Self::Alias { name, .. } => Some(name),
            Self::Assert { .. } => None,
        }
    }
}

impl Keyword {
    /// As it is written.
    pub fn word(self) -> &'static str {
        match self {
            Self::Const => "const",
            Self::Override => "override",
            Self::Let => "let",
            Self::Var => "var",
        }
    }
}

impl Function {
    /// Whether it has the attribute of a stage.
    pub fn is_entry_point(&self) -> bool {
        self.attributes.iter().any(|it| matches!(&*it.name, "vertex" | "fragment" | "compute"))
    }
}

impl Statement {
    /// Whether it is a `loop`, a `for` or a `while`.
    pub fn is_loop(&self) -> bool {
        matches!(self.action, Action::Loop { .. } | Action::For { .. } | Action::While { .. })
    }
}

impl Expr {
    /// The identifier that it is, or that it calls.
    pub fn name(&self) -> Option<&Name> {
        match &self.form {
            Form::Name(name) => Some(name),
            Form::Call => self.operands[0].name(),
            _ => None,
        }
    }

    /// The identifier, if it is nothing else.
    pub fn word(&self) -> Option<&str> {
        match &self.form {
            Form::Name(name) if self.operands.is_empty() => Some(name),
            _ => None,
        }
    }

    /// The expression inside any parentheses and comments.
    pub fn bare(&self) -> &Self {
        match self.form {
            Form::Parentheses | Form::Comment(_) => self.operands[0].bare(),
            _ => self,
        }
    }

    /// The arguments, if it is a call; or else the operands that are values.
    pub fn arguments(&self) -> &[Self] {
        match self.form {
            Form::Call => &self.operands[1..],
            Form::Name(_) => &[],
            _ => &self.operands,
        }
    }
}
