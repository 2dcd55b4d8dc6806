//! What stands at module scope.

use isoshade_source::operation::convert;
use isoshade_source::types::{Access, Length, Space, Type, View};
use isoshade_source::{Feature, Phase, Term};

use super::expression::{Want, as_concrete};
use super::{Callee, Expr, Frame, Motif, Synth, Variable};

impl Synth<'_, '_> {
    /// Writes a whole program, of about `size` statements.
    pub(super) fn declare_module(&mut self, size: usize) {
        if self.style.has(Motif::Halves) {
            self.declare("enable f16;");
        }
        let has_subgroups = self.style.has(Motif::Subgroups);
        if has_subgroups {
            self.declare("enable subgroups;");
        }
        if self.style.has(Motif::DescriptorArrays) {
            self.declare("enable wgpu_binding_array;");
        }
        let is_blended = !self.style.lacks(Feature::DualSourceBlending)
            && self.sometimes(Motif::Interfaces, 1, 4);
        if is_blended {
            self.declare("enable dual_source_blending;");
        }
        type Way<S> = fn(&mut S);
        let all: [(Motif, usize, Way<Self>); 7] = [
            (Motif::Structs, 3, |this| {
                let ty = this.declare_struct(|_| true, None);
                this.module.structs.push(ty);
            }),
            (Motif::Constants, 3, Self::declare_constant),
            (Motif::Overrides, 2, Self::declare_override),
            (Motif::Privates, 3, Self::declare_private),
            (Motif::Workgroup, 2, Self::declare_workgroup),
            (Motif::Buffers, 2, Self::declare_buffer),
            (Motif::Textures, 1, Self::declare_textures),
        ];
        self.declare_inputs_and_outputs();
        for (motif, most, declare) in all {
            for _ in 0..self.style.weigh(motif, self.choices.between(1, most)) {
                declare(self);
            }
        }
        let callees = self.style.weigh(Motif::Calls, self.choices.between(1, 1 + size / 24));
        (0..callees).for_each(|_| self.declare_callee(size / 8 + 1));
        self.declare_entry_point(size.saturating_sub(callees * (size / 8)) / 2);
        if has_subgroups || self.style.has(Motif::Uncalled) {
            self.declare_uncalled();
        }
        if self.style.has(Motif::Interfaces) {
            self.declare_unused_interface(is_blended);
        }
    }

    fn constant_value(&mut self, ty: &Type) -> Expr {
        let want = Want { is_constant: true, ..self.want() };
        self.expr(ty, want)
    }

    fn declare_constant(&mut self) {
        let (ty, name) = (self.any_type(), self.name("c"));
        let Expr { text: value, mut term } = self.constant_value(&ty);
        if self.style.lacks(Feature::AbstractConstants) || self.choices.chance(1, 2) {
            self.declare(format!("const {name}: {ty} = {value};"));
            term = convert(term, &ty).expect("it becomes one");
        } else {
            self.declare(format!("const {name} = {value};"));
        }
        self.module.variables.push(Variable { text: name, term, space: None });
    }

    fn declare_override(&mut self) {
        let (ty, name) = (Type::Scalar(self.scalar()), self.name("o"));
        let (value, id) =
            (self.constant_value(&ty), self.choices.chance(1, 3).then_some(self.module.names));
        self.declare(format!(
            "{}override {name}: {ty} = {value};",
            id.map_or(String::new(), |it| format!("@id({it}) "))
        ));
        let mut term = as_concrete(value, &ty).term;
        term.phase = Phase::Override;
        self.module.variables.push(Variable { text: name, term, space: None });
    }

    /// A size, or now and then an override that has it.
    pub(super) fn maybe_override(&mut self, size: usize) -> String {
        if !self.sometimes(Motif::Overrides, 1, 2) {
            return size.to_string();
        }
        let (name, less) = (self.name("size"), self.choices.below(2));
        self.declare(format!("override {name} = {}u;", size - less));
        if less == 0 { name } else { format!("{name} + 1") }
    }

    /// Lets later code name a variable at module scope: all of it, or only the entry point.
    fn admit(&mut self, name: String, ty: Type, space: Option<Space>) {
        let is_reserved = space.is_some() && self.sometimes(Motif::Pointers, 1, 2);
        let all = if is_reserved { &mut self.module.reserved } else { &mut self.module.variables };
        all.push(Variable { text: name, term: Term::run_time(ty), space });
    }

    fn declare_private(&mut self) {
        let (ty, name) = (self.any_type(), self.name("own"));
        let value = if self.sometimes(Motif::Zeroes, 1, 2) {
            String::new()
        } else {
            format!(" = {}", self.constant_value(&ty))
        };
        self.declare(format!("var<private> {name}: {ty}{value};"));
        self.admit(name, ty, Some(Space::Private));
    }

    /// A lone invocation can use workgroup memory as it likes.
    fn declare_workgroup(&mut self) {
        if self.invocations == 1 {
            let (ty, name) = (self.any_type(), self.name("group"));
            self.declare(format!("var<workgroup> {name}: {ty};"));
            self.admit(name, ty, Some(Space::Workgroup));
        }
    }

    fn declare_buffer(&mut self) {
        let (name, is_uniform) = (self.name("buffer"), self.choices.chance(1, 3));
        let element = self.type_that(Type::is_host_shareable);
        let open = (!is_uniform && element.stride() <= 64 && self.choices.chance(1, 4))
            .then(|| Type::Array(element.clone().into(), Length::Runtime));
        let ty = if self.sometimes(Motif::Structs, 2, 3) {
            self.declare_struct(Type::is_host_shareable, open)
        } else {
            open.unwrap_or(element)
        };
        let is_written = !is_uniform && self.invocations == 1;
        let space = match () {
            () if is_uniform
                && !(ty.traits().is_dense && self.style.lacks(Feature::StandardUniformLayout)) =>
            {
                "uniform"
            }
            () if is_written => "storage, read_write",
            () => "storage",
        };
        let binding = self.binding();
        self.declare(format!("{binding} var<{space}> {name}: {ty};"));
        self.admit(name, ty, is_written.then_some(Space::Storage));
    }

    fn parameter(&mut self) -> Type {
        if !self.sometimes(Motif::Pointers, 1, 2) {
            return self.any_type();
        }
        let is_free = !self.style.lacks(Feature::PointerParameters);
        let global = self.choices.pick(&self.module.reserved).cloned();
        let global = global.filter(|it| {
            (is_free || it.space == Some(Space::Private)) && self.choices.chance(1, 2)
        });
        let (space, store) = match global {
            Some(global) if is_free => {
                (global.space, self.some_part(&global, false, Want::LEAF).term.ty)
            }
            Some(global) => (global.space, global.term.ty),
            None if self.choices.chance(1, 2) => (None, Type::Scalar(self.scalar())),
            None => (None, self.any_type()),
        };
        Type::Pointer(
            View { space: space.unwrap_or(Space::Function), store, access: Access::ReadWrite }
                .into(),
        )
    }

    fn declare_callee(&mut self, size: usize) {
        let (name, globals) = (self.name("callee"), self.module.variables.len());
        let parameters = Vec::from_iter((0..self.choices.below(4)).map(|_| self.parameter()));
        let result = self.choices.chance(4, 5).then(|| {
            if self.choices.chance(1, 2) { Type::Scalar(self.scalar()) } else { self.any_type() }
        });
        let mut texts = Vec::new();
        for ty in &parameters {
            let name = self.name("a");
            texts.push(format!("{name}: {ty}"));
            self.module.variables.push(match ty.view() {
                Some(view) => Variable {
                    text: format!("(*{name})"),
                    term: Term::run_time(view.store.clone()),
                    space: Some(view.space),
                },
                None => Variable { text: name, term: Term::run_time(ty.clone()), space: None },
            });
        }
        self.frame = Frame { result: result.clone(), budget: size, cost: 1, ..Frame::default() };
        self.statements(size);
        if let Some(ty) = &result {
            let want = self.want();
            let value = self.argument(ty, want);
            self.write(format!("return {value};"));
        }
        let (Frame { text: body, cost, .. }, arrow) =
            (std::mem::take(&mut self.frame), result.as_ref().map(|it| format!("-> {it}")));
        self.declare(format!(
            "fn {name}({}) {} {{ {body} }}",
            texts.join(", "),
            arrow.unwrap_or_default()
        ));
        self.module.variables.truncate(globals);
        self.module.callees.push(Callee { name, parameters, result, cost });
    }
}
