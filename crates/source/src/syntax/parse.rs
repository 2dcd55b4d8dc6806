//! The grammar of declarations and statements.

use super::lex::{Class, Token, lex};
use super::*;
use crate::error::{ensure, over_limit, refuse};
use crate::{Error, ErrorKind, Result};

/// The most bytes in a text.
pub const MAX_BYTES: usize = 4 << 20;
/// The most that statements and expressions nest. Each link of a chain of operators or of `else`s is
/// one level. Tint's limits are no higher.
pub const MAX_DEPTH: usize = 512;

/// The same for a text that is only checked and lowered.
pub const MAX_LARGE_DEPTH: usize = 5000;

/// Reads a whole text.
pub fn parse(text: &str) -> Result<Tree> {
    Parser::whole(text, MAX_DEPTH, Parser::tree)
}

/// The same up to [`MAX_LARGE_DEPTH`]. Such a tree needs a large stack for all that is done with it.
pub fn parse_large(text: &str) -> Result<Tree> {
    Parser::whole(text, MAX_LARGE_DEPTH, Parser::tree)
}

/// Reads one expression or type.
pub fn parse_expression(text: &str) -> Result<Expr> {
    Parser::whole(text, MAX_DEPTH, Parser::expression)
}

/// Reads statements that have no braces around them.
pub fn parse_statements(text: &str) -> Result<Vec<Statement>> {
    Parser::whole(text, MAX_DEPTH, Parser::statements)
}

pub(super) struct Parser<'t> {
    pub tokens: Vec<Token<'t>>,
    pub at: usize,
    /// The number of nodes that are open.
    pub depth: usize,
    /// The greatest depth.
    limit: usize,
}

impl<'t> Parser<'t> {
    fn whole<T>(text: &'t str, limit: usize, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        if text.len() > MAX_BYTES {
            let limit = format!("{} MiB", MAX_BYTES >> 20);
            return Err(over_limit(Handle::Original(0), "the size of the text", limit));
        }
        let mut parser = Self { tokens: lex(text)?, at: 0, depth: 0, limit };
        let result = read(&mut parser)?;
        if parser.peek().class == Class::End { Ok(result) } else { Err(parser.expected("the end")) }
    }

    pub fn peek(&self) -> Token<'t> {
        self.tokens[self.at]
    }

    /// The handle of a node whose own token is the next one.
    pub fn here(&self) -> Handle {
        Handle::Original(self.peek().offset)
    }

    pub fn accept(&mut self, text: &str) -> bool {
        let is_there = self.peek().text == text;
        self.at += usize::from(is_there);
        is_there
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, what: &str) -> Box<Error> {
        let found = match self.peek() {
            Token { class: Class::End, .. } => "the end".to_owned(),
            Token { text, .. } => format!("`{text:.40}`"),
        };
        ErrorKind::Invalid.at(self.here(), format!("expected {what}, found {found}"))
    }

    pub fn word(&mut self) -> Result<Name> {
        let Token { class: Class::Word, text, .. } = self.peek() else {
            return Err(self.expected("a name"));
        };
        self.at += 1;
        Ok(text.into())
    }

    /// Refuses a node that is `height` levels high, if that is too much where it stands.
    pub fn check_depth(&self, height: usize) -> Result<()> {
        let what = "a chain of operators or of `else`s, or the depth of nesting,";
        if self.depth + height > self.limit {
            Err(over_limit(self.here(), what, self.limit))
        } else {
            Ok(())
        }
    }

    /// Reads something one level further down.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.check_depth(0)?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Items with commas between them and perhaps after the last, up to and with `end`.
    pub fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        while !self.accept(end) {
            all.push(item(self)?);
            if !self.accept(",") {
                self.expect(end)?;
                break;
            }
        }
        Ok(all)
    }

    fn optional<T>(&mut self, mark: &str, read: fn(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.accept(mark).then(|| read(self)).transpose()
    }

    fn tree(&mut self) -> Result<Tree> {
        let mut tree = Tree::default();
        while let word @ ("enable" | "requires" | "diagnostic") = self.peek().text {
            let mut directive = self.attribute()?;
            match word {
                "diagnostic" => self.expect(";")?,
                _ => directive.arguments = self.list(";", Self::expression)?,
            }
            tree.directives.push(directive);
        }
        while self.peek().class != Class::End {
            if !self.accept(";") {
                tree.declarations.push(self.declaration()?);
            }
        }
        Ok(tree)
    }

    fn attribute(&mut self) -> Result<Attribute> {
        let (handle, name) = (self.here(), self.word()?);
        let arguments = self.optional("(", |it| it.list(")", Self::expression))?;
        Ok(Attribute { handle, name, arguments: arguments.unwrap_or_default() })
    }

    fn attributes(&mut self) -> Result<Vec<Attribute>> {
        std::iter::from_fn(|| self.optional("@", Self::attribute).transpose()).collect()
    }

    fn declaration(&mut self) -> Result<Declaration> {
        let attributes = self.attributes()?;
        let (handle, word) = (self.here(), self.peek().text);
        let declaration = match word {
            "var" | "override" | "const" => Declaration::Variable(self.variable(attributes)?),
            "fn" => return self.function(attributes).map(Declaration::Function),
            "struct" | "alias" | "const_assert" if !attributes.is_empty() => {
                refuse!(attributes[0].handle, "`{word}` takes no attribute")
            }
            _ if self.accept("struct") => {
                let (handle, name) = (self.here(), self.word()?);
                self.expect("{")?;
                let members = self.list("}", Self::field)?;
                return Ok(Declaration::Struct { handle, name, members });
            }
            _ if self.accept("alias") => {
                let (handle, name) = (self.here(), self.word()?);
                self.expect("=")?;
                Declaration::Alias { handle, name, ty: self.type_name()? }
            }
            _ if self.accept("const_assert") => {
                Declaration::Assert { handle, condition: self.expression()? }
            }
            "enable" | "requires" | "diagnostic" => {
                refuse!(handle, "`{word}` must come before every declaration")
            }
            _ => return Err(self.expected("a declaration")),
        };
        self.expect(";").map(|()| declaration)
    }

    fn variable(&mut self, attributes: Vec<Attribute>) -> Result<Variable> {
        let keyword = match &*self.word()? {
            "const" => Keyword::Const,
            "override" => Keyword::Override,
            "let" => Keyword::Let,
            _ => Keyword::Var,
        };
        let template = if keyword == Keyword::Var { self.template()? } else { Vec::new() };
        let (handle, name) = (self.here(), self.word()?);
        let (ty, value) =
            (self.optional(":", Self::type_name)?, self.optional("=", Self::expression)?);
        Ok(Variable { handle, attributes, keyword, template, name, ty, value })
    }

    fn field(&mut self) -> Result<Field> {
        let (attributes, handle, name) = (self.attributes()?, self.here(), self.word()?);
        self.expect(":")?;
        Ok(Field { handle, attributes, name, ty: self.type_name()? })
    }

    fn function(&mut self, attributes: Vec<Attribute>) -> Result<Function> {
        self.expect("fn")?;
        let (handle, name) = (self.here(), self.word()?);
        self.expect("(")?;
        let (parameters, arrow) = (self.list(")", Self::field)?, self.here());
        let result = self.optional("->", |it| Ok((it.attributes()?, it.type_name()?)))?;
        let result =
            result.map(|(attributes, ty)| Field { handle: arrow, attributes, name: "".into(), ty });
        Ok(Function { handle, attributes, name, parameters, result, body: self.block()? })
    }

    fn block(&mut self) -> Result<Block> {
        let block = self.open_block()?;
        self.expect("}").map(|()| block)
    }

    /// A block up to its `}`, or to a `continuing` before that.
    fn open_block(&mut self) -> Result<Block> {
        let attributes = self.attributes()?;
        self.expect("{")?;
        Ok(Block { attributes, statements: self.statements()? })
    }

    fn statements(&mut self) -> Result<Vec<Statement>> {
        let mut all = Vec::new();
        while !matches!(self.peek().text, "}" | "continuing" | "") {
            if !self.accept(";") {
                all.push(self.nested(Self::statement)?);
            }
        }
        Ok(all)
    }

    fn statement(&mut self) -> Result<Statement> {
        let (attributes, handle) = (self.attributes()?, self.here());
        let action = match self.peek().text {
            "{" => Action::Block(self.block()?),
            _ if self.accept("if") => self.conditional()?,
            _ if self.accept("switch") => self.switch()?,
            _ if self.accept("loop") => {
                let (body, continuing) =
                    (self.open_block()?, self.optional("continuing", Self::block)?);
                self.expect("}")?;
                Action::Loop { body, continuing }
            }
            _ if self.accept("for") => self.for_loop()?,
            _ if self.accept("while") => {
                Action::While { condition: self.expression()?, body: self.block()? }
            }
            _ if !attributes.is_empty() => refuse!(handle, "this statement takes no attribute"),
            _ => {
                let statement = self.plain_statement()?;
                return self.expect(";").map(|()| statement);
            }
        };
        Ok(Statement { handle, attributes, action })
    }

    fn conditional(&mut self) -> Result<Action> {
        let (condition, then) = (self.expression()?, self.block()?);
        let otherwise = self.optional("else", |it| match it.peek().text {
            "if" | "{" | "@" => it.nested(Self::statement).map(Box::new),
            _ => Err(it.expected("`if` or `{`")),
        })?;
        if let Some(it) = &otherwise {
            let is_fit = matches!(it.action, Action::Block(_))
                || matches!(it.action, Action::If { .. }) && it.attributes.is_empty();
            ensure!(is_fit, it.handle, "expected `if` or `{{` after `else`");
        }
        Ok(Action::If { condition, then, otherwise })
    }

    fn switch(&mut self) -> Result<Action> {
        let (selector, attributes) = (self.expression()?, self.attributes()?);
        self.expect("{")?;
        let mut cases = Vec::new();
        while !self.accept("}") {
            let mut selectors = Vec::new();
            if self.accept("default") {
                selectors.push(None);
            } else {
                self.expect("case")?;
                while selectors.is_empty()
                    || self.accept(",") && !matches!(self.peek().text, ":" | "{" | "@")
                {
                    selectors
                        .push((!self.accept("default")).then(|| self.expression()).transpose()?);
                }
            }
            self.accept(":");
            let mut body = self.block()?;
            // A filter on all the cases means the same on each that has none for its rule.
            if body.attributes.is_empty() {
                body.attributes.clone_from(&attributes);
            }
            cases.push(Case { selectors, body });
        }
        Ok(Action::Switch { selector, cases })
    }

    fn for_loop(&mut self) -> Result<Action> {
        self.expect("(")?;
        let start = self.for_clause(";")?;
        let condition = (self.peek().text != ";").then(|| self.expression()).transpose()?;
        self.expect(";")?;
        let update = self.for_clause(")")?;
        if let Some(it) = &update {
            let declares = matches!(it.action, Action::Declare(_));
            ensure!(!declares, it.handle, "the update of a `for` cannot declare anything");
        }
        Ok(Action::For { start, condition, update, body: self.block()? })
    }

    fn for_clause(&mut self, end: &str) -> Result<Option<Box<Statement>>> {
        let clause = (self.peek().text != end).then(|| self.updating_statement()).transpose()?;
        self.expect(end).map(|()| clause.map(Box::new))
    }

    /// A statement that ends with a `;`, without that.
    fn plain_statement(&mut self) -> Result<Statement> {
        let handle = self.here();
        let action = match () {
            () if self.accept("break") => {
                self.optional("if", Self::expression)?.map_or(Action::Break, Action::BreakIf)
            }
            () if self.accept("continue") => Action::Continue,
            () if self.accept("discard") => Action::Discard,
            () if self.accept("const_assert") => Action::Assert(self.expression()?),
            () if self.accept("return") => {
                Action::Return((self.peek().text != ";").then(|| self.expression()).transpose()?)
            }
            () => return self.updating_statement(),
        };
        Ok(Statement { handle, attributes: Vec::new(), action })
    }

    /// A declaration, an assignment or a call.
    fn updating_statement(&mut self) -> Result<Statement> {
        let made = |handle, action| Ok(Statement { handle, attributes: Vec::new(), action });
        if matches!(self.peek().text, "var" | "let" | "const") {
            return made(self.here(), Action::Declare(self.variable(Vec::new())?.into()));
        }
        let target = (!self.accept("_")).then(|| self.unary()).transpose()?.map(|it| it.expr);
        let (handle, sign) = (self.here(), self.peek().text);
        let compound = sign.strip_suffix('=').and_then(Binary::of).filter(|it| !it.is_comparison());
        let action = match (target, sign) {
            (Some(target), "++" | "--") if self.accept(sign) => {
                let operator = if sign == "++" { Binary::Add } else { Binary::Subtract };
                Action::Step { target, operator }
            }
            (target, _)
                if (sign == "=" || target.is_some() && compound.is_some()) && self.accept(sign) =>
            {
                Action::Assign { target, operator: compound, value: self.expression()? }
            }
            (Some(call), _) if call.form == Form::Call => Action::Call(call),
            _ => return Err(self.expected("an assignment")),
        };
        made(handle, action)
    }
}
