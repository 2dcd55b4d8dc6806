//! Blocks, declarations and assignments.

use isoshade_scene::Stage;
use isoshade_source::operation::{Callee, convert};
use isoshade_source::types::{Space, Type};
use isoshade_source::{Feature, Term};

use super::expression::{Want, is_approximate};
use super::{Expr, Motif, Nesting, Synth, Variable};
use crate::generate::weighted;

/// The most that statements nest.
const MAX_DEPTH: usize = 3;

impl Synth<'_, '_> {
    /// Writes up to `most` statements, and observes most of what they declare.
    pub(super) fn statements(&mut self, most: usize) {
        let outer = self.module.variables.clone();
        for _ in 0..most {
            if self.frame.budget == 0 {
                break;
            }
            self.frame.budget -= 1;
            self.frame.cost += self.frame.place.repeats + 1;
            self.statement();
        }
        let is_new = |it: &Variable| outer.iter().all(|old| old.text != it.text);
        for variable in std::mem::replace(&mut self.module.variables, outer.clone())
            .iter()
            .filter(|it| is_new(it))
        {
            if variable.space.is_some() || self.choices.chance(1, 2) {
                self.observe_variable(variable);
            }
        }
    }

    /// Writes a few statements one level further in, with no braces.
    pub(super) fn body(&mut self, place: Nesting) {
        let outer =
            std::mem::replace(&mut self.frame.place, Nesting { depth: place.depth + 1, ..place });
        let most = self.choices.between(1, 4);
        self.statements(most);
        self.frame.place = outer;
    }

    /// The same, in braces.
    pub(super) fn block(&mut self, place: Nesting) {
        self.write("{");
        self.body(place);
        self.write("}");
    }

    fn statement(&mut self) {
        type Way<S> = fn(&mut S) -> Option<()>;
        let (style, nests) = (&self.style, usize::from(self.frame.place.depth < MAX_DEPTH));
        let (top, is_fragment) =
            (usize::from(self.is_at_top()), usize::from(self.stage == Stage::Fragment));
        let ways: [(usize, Way<Self>); 18] = [
            (6, Self::declaration),
            (7, Self::assignment),
            (3, Self::observation),
            (style.probes, Self::probe_operation),
            (style.weigh(Motif::Conversions, style.probes.div_ceil(4)), Self::probe_conversion),
            (style.weigh(Motif::Calls, 2), Self::call_statement),
            (style.weigh(Motif::Pointers, 1), Self::pointer_declaration),
            (3 * nests, Self::conditional),
            (style.weigh(Motif::Switches, 2 * nests), Self::switch),
            (style.weigh(Motif::Loops, 3 * nests), Self::looping),
            (style.weigh(Motif::Jumps, 2), Self::jump),
            (style.weigh(Motif::Shadows, nests), Self::shadowing),
            (style.weigh(Motif::Derivatives, 2 * top * is_fragment), Self::probe_derivative),
            (style.weigh(Motif::Discards, is_fragment), Self::discard),
            (style.weigh(Motif::Textures, 4), Self::probe_texture),
            (style.weigh(Motif::Workgroup, 2 * top), Self::exchange),
            (style.weigh(Motif::Atomics, 2 * top), Self::atomics),
            (style.weigh(Motif::Subgroups, 6 * top), Self::across_subgroup),
        ];
        if weighted(self.choices, ways)(self).is_none() {
            self.declaration();
        }
    }

    fn observation(&mut self) -> Option<()> {
        let (ty, want) = (self.any_type(), self.want());
        let value = self.concrete(&ty, want);
        self.observe(value);
        Some(())
    }

    fn declaration(&mut self) -> Option<()> {
        let (ty, want, name) = (self.any_type(), self.want(), self.name("v"));
        let mut variable = Variable {
            text: name.clone(),
            term: Term::run_time(ty.clone()),
            space: Some(Space::Function),
        };
        let is_constant =
            self.sometimes(Motif::Constants, 1, 4) && !self.style.lacks(Feature::LocalConstants);
        let (value, is_typed) =
            (self.expr(&ty, Want { is_constant, ..want }), self.choices.chance(1, 3));
        let stays_abstract = is_constant && !is_typed && self.may_name_constant(&value);
        let is_inferred =
            stays_abstract || !is_typed && !is_constant && value.term.ty.concrete() == ty;
        let written = if is_inferred { format!(" = {value}") } else { format!(": {ty} = {value}") };
        let text = if is_constant {
            let term = if stays_abstract { value.term } else { convert(value.term, &ty).ok()? };
            (variable.term, variable.space) = (term, None);
            format!("const {name}{written};")
        } else if self.choices.chance(1, 3) {
            variable.space = None;
            format!("let {name}{written};")
        } else if self.sometimes(Motif::Zeroes, 1, 3) {
            format!("var {name}: {ty};")
        } else {
            format!("var {name}{written};")
        };
        self.write(text);
        self.module.variables.push(variable);
        Some(())
    }

    /// A block in which a variable's name means another, which starts from the outer one's value.
    fn shadowing(&mut self) -> Option<()> {
        let outer = self.variable(|it| {
            !it.text.starts_with(['(', 'g'])
                && it.term.ty.is_constructible()
                && !it.term.ty.is_abstract()
                && it.text != "seed"
        })?;
        let (all, name) = (self.module.variables.clone(), &outer.text);
        self.write(format!("{{ var {name} = {name};"));
        let inner = Variable {
            text: name.clone(),
            term: Term::run_time(outer.term.ty.clone()),
            space: Some(Space::Function),
        };
        self.module.variables.retain(|it| it.text != *name);
        self.module.variables.push(inner.clone());
        self.body(self.frame.place);
        self.observe_variable(&inner);
        self.write("}");
        self.module.variables = all;
        Some(())
    }

    fn pointer_declaration(&mut self) -> Option<()> {
        let (variable, want, name) =
            (self.variable(|it| it.space.is_some())?, self.want(), self.name("p"));
        let place = self.some_part(&variable, false, want);
        self.write(format!("let {name} = &{place};"));
        self.module.variables.push(Variable {
            text: format!("(*{name})"),
            term: place.term,
            ..variable
        });
        Some(())
    }

    fn assignment(&mut self) -> Option<()> {
        let (variable, want) = (self.variable(|it| it.space.is_some())?, self.want());
        let mut place = self.some_part(&variable, true, want);
        if let Type::Vector(scalar, 3..) = place.term.ty
            && !self.style.lacks(Feature::SwizzleAssignment)
            && self.choices.chance(1, 4)
        {
            place = Expr::run_time(
                &scalar.times(2),
                format!("{place}.{}", self.choices.one_of(["zx", "xy", "gb"])),
            );
        }
        let ty = place.term.ty.clone();
        let text = match self.choices.below(6) {
            0 if matches!(ty, Type::I32 | Type::U32) => {
                format!("{place}{};", self.choices.one_of(["++", "--"]))
            }
            1..=3 if let Some(text) = self.compound_assignment(&place, want) => text,
            _ => format!("{place} = {};", self.argument(&ty, want)),
        };
        self.write(text);
        Some(())
    }

    fn compound_assignment(&mut self, place: &Expr, want: Want) -> Option<String> {
        let ty = &place.term.ty;
        let is_fit = |it: &Callee| matches!(it, Callee::Binary(it) if !it.is_comparison() && !it.is_short_circuit());
        let operators = Vec::from_iter(self.style.callees.iter().copied().filter(is_fit));
        let callee = *self.choices.pick(&operators)?;
        let (_, parameters) = self
            .overload(callee, ty)
            .filter(|it| it.1[0] == *ty && !is_approximate(callee, it.0))?;
        let operands = vec![Expr::run_time(ty, String::new()), self.expr(&parameters[1], want)];
        let applied = self.applied(callee, operands, &parameters, Some(ty), want)?.text;
        // With no left operand, that is `( op value)`.
        let value = applied.strip_prefix(&format!("( {callee} "))?.strip_suffix(')')?;
        Some(format!("{place} {callee}= {value};"))
    }

    fn call_statement(&mut self) -> Option<()> {
        let want = self.want();
        let call = self.call_of(|_| true, want)?;
        self.write(format!("{call};"));
        Some(())
    }
}
