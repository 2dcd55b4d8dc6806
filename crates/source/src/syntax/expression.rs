//! The grammar of expressions.

use super::lex::{Class, Token};
use super::parse::Parser;
use super::{Binary, Expr, Form, Handle, Unary};
use crate::Result;
use crate::error::ensure;

/// An expression, and the number of levels in it.
pub(super) struct Measured {
    pub expr: Expr,
    height: usize,
}

type Reader<'t> = fn(&mut Parser<'t>, Measured) -> Result<Measured>;

impl<'t> Parser<'t> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        Ok(self.measured()?.expr)
    }

    /// A name, perhaps with a template list.
    pub(super) fn type_name(&mut self) -> Result<Expr> {
        Ok(self.name()?.expr)
    }

    pub(super) fn template(&mut self) -> Result<Vec<Expr>> {
        Ok(self.measured_template()?.into_iter().map(|it| it.expr).collect())
    }

    fn measured_template(&mut self) -> Result<Vec<Measured>> {
        if self.peek().class != Class::TemplateStart {
            return Ok(Vec::new());
        }
        self.at += 1;
        let (start, all) = (self.here(), self.list(">", Self::measured)?);
        ensure!(!all.is_empty(), start, "a template list cannot be empty");
        Ok(all)
    }

    fn node(
        &self,
        handle: Handle,
        form: Form,
        operands: impl IntoIterator<Item = Measured>,
    ) -> Result<Measured> {
        let mut height = 1;
        let operands =
            operands.into_iter().map(|it| (height = height.max(it.height + 1), it.expr).1);
        let expr = Expr { handle, form, operands: operands.collect() };
        self.check_depth(height).map(|()| Measured { expr, height })
    }

    /// The operator that comes next, if it is one that `fits`.
    fn operator(&mut self, fits: impl Fn(Binary) -> bool) -> Option<(Handle, Binary)> {
        let (handle, token) = (self.here(), self.peek());
        if token.text == "--" && fits(Binary::Subtract) {
            // `a--b` subtracts `-b`.
            self.tokens[self.at] = Token { text: "-", offset: token.offset + 1, ..token };
            return Some((handle, Binary::Subtract));
        }
        let operator =
            Binary::of(token.text).filter(|&it| token.class == Class::Sign && fits(it))?;
        self.at += 1;
        Some((handle, operator))
    }

    /// Goes on from `left` with up to `most` operators that `fit`. `rest` reads a right operand from
    /// its first unary expression on.
    fn chain(
        &mut self,
        mut left: Measured,
        most: usize,
        fits: impl Fn(Binary) -> bool,
        rest: Reader<'t>,
    ) -> Result<Measured> {
        for _ in 0..most {
            let Some((handle, operator)) = self.operator(&fits) else { break };
            let first = self.unary()?;
            let right = rest(self, first)?;
            left = self.node(handle, Form::Binary(operator), [left, right])?;
        }
        Ok(left)
    }

    fn measured(&mut self) -> Result<Measured> {
        let first = self.unary()?;
        let next =
            |it: &Self| Binary::of(it.peek().text).filter(|_| it.peek().class == Class::Sign);
        let whole = match next(self) {
            Some(same) if same.is_bitwise() => {
                self.chain(first, usize::MAX, |it| it == same, |_, it| Ok(it))?
            }
            _ => {
                let left = self.comparison(first)?;
                let same = next(self).filter(|it| it.is_short_circuit());
                self.chain(left, usize::MAX, |it| Some(it) == same, Self::comparison)?
            }
        };
        let sign = self.peek().text;
        ensure!(
            next(self).is_none(),
            self.here(),
            "`{sign}` needs parentheses around what is before it"
        );
        Ok(whole)
    }

    fn comparison(&mut self, first: Measured) -> Result<Measured> {
        let left = self.shift(first)?;
        self.chain(left, 1, Binary::is_comparison, Self::shift)
    }

    fn shift(&mut self, first: Measured) -> Result<Measured> {
        if matches!(self.peek().text, "<<" | ">>") {
            return self.chain(first, 1, Binary::is_shift, |_, it| Ok(it));
        }
        let left = self.product(first)?;
        self.chain(left, usize::MAX, Binary::is_arithmetic, Self::product)
    }

    fn product(&mut self, first: Measured) -> Result<Measured> {
        self.chain(first, usize::MAX, Binary::is_multiplicative, |_, it| Ok(it))
    }

    pub(super) fn unary(&mut self) -> Result<Measured> {
        let handle = self.here();
        if let Some(operator) = Unary::of(self.peek().text) {
            self.at += 1;
            let operand = self.nested(Self::unary)?;
            return self.node(handle, Form::Unary(operator), [operand]);
        }
        let mut base = self.nested(Self::primary)?;
        loop {
            let handle = self.here();
            base = if self.accept("[") {
                let index = self.nested(Self::measured)?;
                self.expect("]")?;
                self.node(handle, Form::Index, [base, index])?
            } else if self.accept(".") {
                let member = self.word()?;
                self.node(handle, Form::Member(member), [base])?
            } else {
                return Ok(base);
            };
        }
    }

    fn primary(&mut self) -> Result<Measured> {
        let (handle, Token { class, text, .. }) = (self.here(), self.peek());
        match class {
            _ if class == Class::Number || matches!(text, "true" | "false") => {
                self.at += 1;
                self.node(handle, Form::Literal(text.into()), [])
            }
            Class::Word => {
                let (name, handle) = (self.name()?, self.here());
                if !self.accept("(") {
                    return Ok(name);
                }
                let arguments = self.list(")", Self::measured)?;
                self.node(handle, Form::Call, [name].into_iter().chain(arguments))
            }
            _ if self.accept("(") => {
                let inner = self.measured()?;
                self.expect(")")?;
                self.node(handle, Form::Parentheses, [inner])
            }
            _ => Err(self.expected("an expression")),
        }
    }

    fn name(&mut self) -> Result<Measured> {
        let (handle, name) = (self.here(), self.word()?);
        let template = self.measured_template()?;
        self.node(handle, Form::Name(name), template)
    }
}
