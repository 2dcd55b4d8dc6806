//! From a tree to WGSL: a statement on each line, and only the parentheses that are needed or written.

use std::fmt::{self, Display, Formatter};

use super::*;

/// A structure that takes no more characters than this is printed on one line.
const LINE: usize = 100;

/// Items with a separator between them.
struct Joined<'l, T>(&'l [T], &'static str);

impl<T: Display> Display for Joined<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (at, item) in self.0.iter().enumerate() {
            f.write_str(if at == 0 { "" } else { self.1 })?;
            item.fmt(f)?;
        }
        Ok(())
    }
}

fn enclosed(
    f: &mut Formatter,
    expr: &Expr,
    needs_parentheses: impl Fn(&Form) -> bool,
) -> fmt::Result {
    let mut inner = expr;
    while let Form::Comment(_) = inner.form {
        inner = &inner.operands[0];
    }
    if needs_parentheses(&inner.form) { write!(f, "({expr})") } else { expr.fmt(f) }
}

/// Arguments. A `<` in one would make a template list with a `>` in a later one.
fn arguments(f: &mut Formatter, all: &[Expr]) -> fmt::Result {
    for (at, argument) in all.iter().enumerate() {
        f.write_str(if at == 0 { "" } else { ", " })?;
        let may_open =
            |it: &Form| matches!(it, Form::Binary(Binary::Less | Binary::And | Binary::Or));
        enclosed(f, argument, |it| at + 1 < all.len() && may_open(it))?;
    }
    Ok(())
}

fn template(f: &mut Formatter, all: &[Expr]) -> fmt::Result {
    for (at, argument) in all.iter().enumerate() {
        f.write_str(if at == 0 { "<" } else { ", " })?;
        enclosed(f, argument, |it| matches!(it, Form::Binary(it) if !it.is_arithmetic()))?;
    }
    f.write_str(if all.is_empty() { "" } else { ">" })
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let operands = &self.operands;
        let is_operation = |it: &Form| matches!(it, Form::Unary(_) | Form::Binary(_));
        let is_no_base = |it: &Form| is_operation(it) || matches!(it, Form::Literal(_));
        match &self.form {
            Form::Literal(text) => f.write_str(text),
            Form::Name(name) => f.write_str(name).and_then(|()| template(f, operands)),
            Form::Call => {
                write!(f, "{}(", operands[0])?;
                arguments(f, &operands[1..]).and_then(|()| f.write_str(")"))
            }
            Form::Unary(operator) => {
                f.write_str(operator.sign())?;
                let would_fuse = matches!(operator, Unary::Negate | Unary::AddressOf);
                enclosed(f, &operands[0], |it| match it {
                    Form::Unary(inner) => would_fuse && inner == operator,
                    _ => is_operation(it),
                })
            }
            Form::Binary(operator) => {
                let is_looser = |is_left| move |it: &Form| matches!(it, Form::Binary(it) if !operator.takes(*it, is_left));
                enclosed(f, &operands[0], is_looser(true))?;
                write!(f, " {} ", operator.sign())?;
                enclosed(f, &operands[1], is_looser(false))
            }
            Form::Index => {
                enclosed(f, &operands[0], is_no_base).and_then(|()| write!(f, "[{}]", operands[1]))
            }
            Form::Member(name) => {
                enclosed(f, &operands[0], is_no_base).and_then(|()| write!(f, ".{name}"))
            }
            Form::Parentheses => write!(f, "({})", operands[0]),
            Form::Comment(text) => write!(f, "{text} {}", operands[0]),
        }
    }
}

impl Display for Attribute {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.name)?;
        if !self.arguments.is_empty() {
            f.write_str("(")?;
            arguments(f, &self.arguments)?;
            f.write_str(")")?;
        }
        f.write_str(" ")
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let colon = if self.name.is_empty() { "" } else { ": " };
        write!(f, "{}{}{colon}{}", Joined(&self.attributes, ""), self.name, self.ty)
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", Joined(&self.attributes, ""), self.keyword.word())?;
        template(f, &self.template)?;
        write!(f, " {}", self.name)?;
        self.ty.iter().try_for_each(|it| write!(f, ": {it}"))?;
        self.value.iter().try_for_each(|it| write!(f, " = {it}"))
    }
}

/// Writes statements at some depth.
struct Printer<'p, 'f> {
    f: &'p mut Formatter<'f>,
    depth: usize,
}

impl Printer<'_, '_> {
    fn new_line(&mut self) -> fmt::Result {
        write!(self.f, "\n{:1$}", "", 2 * self.depth)
    }

    /// Braces around what `inside` writes, which starts each of its lines itself.
    fn braces(
        &mut self,
        is_empty: bool,
        inside: impl FnOnce(&mut Self) -> fmt::Result,
    ) -> fmt::Result {
        if is_empty {
            return self.f.write_str("{}");
        }
        self.f.write_str("{")?;
        self.depth += 1;
        inside(self)?;
        self.depth -= 1;
        self.new_line().and_then(|()| self.f.write_str("}"))
    }

    fn block(&mut self, block: &Block) -> fmt::Result {
        self.loop_body(block, None)
    }

    fn loop_body(&mut self, block: &Block, continuing: Option<&Block>) -> fmt::Result {
        Joined(&block.attributes, "").fmt(self.f)?;
        self.braces(block.statements.is_empty() && continuing.is_none(), |this| {
            for statement in &block.statements {
                this.new_line()?;
                this.statement(statement, ";")?;
            }
            continuing.iter().try_for_each(|block| {
                this.new_line()?;
                this.f.write_str("continuing ").and_then(|()| this.block(block))
            })
        })
    }

    fn case(&mut self, Case { selectors, body }: &Case) -> fmt::Result {
        let spelt = |it: &Option<Expr>| it.as_ref().map_or("default".to_owned(), Expr::to_string);
        self.new_line()?;
        match &selectors[..] {
            [None] => self.f.write_str("default: ")?,
            _ => {
                write!(self.f, "case {}: ", Vec::from_iter(selectors.iter().map(spelt)).join(", "))?
            }
        }
        self.block(body)
    }

    /// Writes `statement`, and `end` after one that has no braces.
    fn statement(&mut self, statement: &Statement, end: &str) -> fmt::Result {
        let f = &mut *self.f;
        Joined(&statement.attributes, "").fmt(f)?;
        match &statement.action {
            Action::Block(block) => self.block(block),
            Action::Declare(variable) => write!(f, "{variable}{end}"),
            Action::Assign { target: None, value, .. } => write!(f, "_ = {value}{end}"),
            Action::Assign { target: Some(target), operator, value } => {
                write!(f, "{target} {}= {value}{end}", operator.map_or("", Binary::sign))
            }
            Action::Step { target, operator } => write!(f, "{target}{0}{0}{end}", operator.sign()),
            Action::Call(call) => write!(f, "{call}{end}"),
            Action::If { condition, then, otherwise } => {
                write!(f, "if {condition} ")?;
                self.block(then)?;
                otherwise.iter().try_for_each(|it| {
                    self.f.write_str(" else ").and_then(|()| self.statement(it, end))
                })
            }
            Action::Switch { selector, cases } => {
                write!(f, "switch {selector} ")?;
                self.braces(false, |this| cases.iter().try_for_each(|it| this.case(it)))
            }
            Action::Loop { body, continuing } => {
                f.write_str("loop ").and_then(|()| self.loop_body(body, continuing.as_ref()))
            }
            Action::For { start, condition, update, body } => {
                f.write_str("for (")?;
                start.iter().try_for_each(|it| self.statement(it, ""))?;
                self.f.write_str(";")?;
                condition.iter().try_for_each(|it| write!(self.f, " {it}"))?;
                self.f.write_str(if update.is_some() { "; " } else { ";" })?;
                update.iter().try_for_each(|it| self.statement(it, ""))?;
                self.f.write_str(") ").and_then(|()| self.block(body))
            }
            Action::While { condition, body } => {
                write!(f, "while {condition} ").and_then(|()| self.block(body))
            }
            Action::Break => write!(f, "break{end}"),
            Action::BreakIf(condition) => write!(f, "break if {condition}{end}"),
            Action::Continue => write!(f, "continue{end}"),
            Action::Discard => write!(f, "discard{end}"),
            Action::Return(None) => write!(f, "return{end}"),
            Action::Return(Some(value)) => write!(f, "return {value}{end}"),
            Action::Assert(condition) => write!(f, "const_assert {condition}{end}"),
            Action::Filler(text) => f.write_str(text),
        }
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer { f, depth: 0 }.statement(self, ";")
    }
}

impl Display for Declaration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(variable) => write!(f, "{variable};"),
            Self::Function(Function { attributes, name, parameters, result, body, .. }) => {
                write!(f, "{}fn {name}({}) ", Joined(attributes, ""), Joined(parameters, ", "))?;
                result.iter().try_for_each(|it| write!(f, "-> {it} "))?;
                Printer { f, depth: 0 }.block(body)
            }
            Self::Struct { name, members, .. } => {
                match format!("struct {name} {{ {} }}", Joined(members, ", ")) {
                    line if line.len() <= LINE => f.write_str(&line),
                    _ => write!(f, "struct {name} {{\n  {},\n}}", Joined(members, ",\n  ")),
                }
            }
            Self::Alias { name, ty, .. } => write!(f, "alias {name} = {ty};"),
            Self::Assert { condition, .. } => write!(f, "const_assert {condition};"),
        }
    }
}

impl Display for Tree {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for Attribute { name, arguments, .. } in &self.directives {
            match &**name {
                "diagnostic" => writeln!(f, "{name}({});", Joined(arguments, ", "))?,
                _ => writeln!(f, "{name} {};", Joined(arguments, ", "))?,
            }
        }
        self.declarations.iter().try_for_each(|it| writeln!(f, "{it}"))
    }
}
