//! The inputs and outputs of each stage, and the entry point.

use isoshade_scene::Stage;
use isoshade_source::types::{Length, Type};
use isoshade_source::{Phase, Term};

use super::observe::{RETURNED_SLOTS, SLOTS};
use super::{Expr, Frame, Synth, Variable};

const WORDS: &str = "vec4<u32>(words[0], words[1], words[2], words[3])";
const REALS: &str = "vec4<f32>(reals[0], reals[1], reals[2], reals[3])";

impl Synth<'_, '_> {
    /// Declares `given`, whose integers are from 1 to 15; `seed`, which tells invocations apart; and the outputs.
    pub(super) fn declare_inputs_and_outputs(&mut self) {
        let members = [("count", Type::U32), ("step", Type::I32), ("share", Type::F32)];
        let (given, binding) = (
            Type::structure("Given", members.map(|(name, ty)| (name.into(), ty, (None, None)))),
            self.binding(),
        );
        self.declare(format!("struct Given {{ count: u32, step: i32, share: f32 }} {binding} var<uniform> given: Given;"));
        self.declare("var<private> seed: u32;");
        let inputs = [("given", given), ("seed", Type::U32)];
        self.module.variables.extend(inputs.map(|(name, ty)| Variable {
            text: name.to_owned(),
            term: Term::run_time(ty),
            space: None,
        }));
        for (name, ty) in [("words", Type::U32), ("reals", Type::F32)] {
            let text = match self.invocations {
                0 => format!("var<private> {name}: array<{ty}, {RETURNED_SLOTS}>;"),
                count => format!(
                    "{} var<storage, read_write> {name}: array<{ty}, {}>;",
                    self.binding(),
                    count * SLOTS
                ),
            };
            self.declare(text);
        }
        if self.invocations > 1 {
            self.declare("var<private> first: u32;");
        }
    }

    pub(super) fn declare_entry_point(&mut self, size: usize) {
        let (head, start, end) = match self.stage {
            Stage::Compute => {
                let (count, first) = (self.invocations, format!("first = seed * {SLOTS}u;"));
                let (input, index) = self.choices.one_of([
                    ("local_invocation_index) id: u32", "id"),
                    ("local_invocation_id) id: vec3<u32>", "id.x"),
                    ("local_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>", "id.x * groups.y"),
                ]);
                let size = self.maybe_override(count);
                let head = format!("@compute @workgroup_size({size}) fn main(@builtin({input})");
                (
                    head,
                    format!("seed = {index}; {}", if count > 1 { &first } else { "" }),
                    String::new(),
                )
            }
            Stage::Fragment => {
                self.declare("struct Outputs { @location(0) words: vec4<u32>, @location(1) reals: vec4<f32> }");
                let head = "@fragment fn main(@builtin(position) position: vec4<f32>, @location(0) @interpolate(flat) own: u32) -> Outputs";
                let start = "seed = u32(position.x) + 4u * u32(position.y) + own;";
                // The floats go to a colour, which shows those from -8 to 8.
                (
                    head.to_owned(),
                    start.to_owned(),
                    format!("return Outputs({WORDS}, {REALS} * 0.0625f + 0.5f);"),
                )
            }
            _ => {
                let invariant = self.choices.one_of(["", "", "@invariant"]);
                self.declare(format!(
                    "struct Outputs {{ @builtin(position) {invariant} position: vec4<f32>, \
                     @location(0) @interpolate(flat) words: vec4<u32>, @location(1) @interpolate(flat) reals: vec4<f32> }}",
                ));
                let head = "@vertex fn main(@location(0) corner: vec4<f32>, @builtin(vertex_index) index: u32, \
                    @builtin(instance_index) instance: u32) -> Outputs";
                (
                    head.to_owned(),
                    "seed = index + instance;".to_owned(),
                    format!("return Outputs(corner, {WORDS}, {REALS});"),
                )
            }
        };
        self.module.variables.extend(self.module.reserved.clone());
        self.frame = Frame { text: start, is_entry_point: true, budget: size, ..Frame::default() };
        self.statements(size);
        for variable in self.module.variables.clone() {
            self.observe_global(&variable);
        }
        let body = std::mem::take(&mut self.frame.text);
        self.declare(format!("{head} {{ {body} {end} }}"));
    }

    fn observe_global(&mut self, variable: &Variable) {
        let open = match &variable.term.ty {
            Type::Struct(it) if variable.term.ty.traits().has_runtime_length => {
                it.members.last().map(|it| format!(".{}", it.name))
            }
            ty => matches!(ty, Type::Array(_, Length::Runtime)).then(String::new),
        };
        if let Some(member) = open {
            self.observe(Expr::run_time(
                &Type::U32,
                format!("arrayLength(&{}{member})", variable.text),
            ));
        }
        if variable.term.phase == Phase::Run && !["given", "seed"].contains(&&*variable.text) {
            self.observe_variable(variable);
        }
    }
}
