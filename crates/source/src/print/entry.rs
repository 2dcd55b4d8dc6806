//! `main`, which fills in variables, passes the inputs to the program's function, and hands on its outputs.

use isoshade_spirv::BuiltIn;

use super::place::{Place, Root};
use super::types::member;
use super::{Dialect, HLSL_GROUPS, Printer, Result, bare};
use crate::operation::Builtin;
use crate::program::{BuiltInValue, Port};
use crate::types::{Space, Type};
use crate::{EntryPoint, Stage};

/// A built-in value's variable in GLSL for Vulkan, and its semantic in HLSL.
fn built_in(value: BuiltIn, stage: Stage) -> Option<[&'static str; 2]> {
    Some(match value {
        BuiltIn::Position if stage == Stage::Fragment => ["gl_FragCoord", "SV_Position"],
        BuiltIn::Position => ["gl_Position", "SV_Position"],
        BuiltIn::VertexIndex => ["uint(gl_VertexIndex)", "SV_VertexID"],
        BuiltIn::InstanceIndex => ["uint(gl_InstanceIndex)", "SV_InstanceID"],
        BuiltIn::FrontFacing => ["gl_FrontFacing", "SV_IsFrontFace"],
        BuiltIn::FragDepth => ["gl_FragDepth", "SV_Depth"],
        BuiltIn::LocalInvocationId => ["gl_LocalInvocationID", "SV_GroupThreadID"],
        BuiltIn::LocalInvocationIndex => ["gl_LocalInvocationIndex", "SV_GroupIndex"],
        BuiltIn::GlobalInvocationId => ["gl_GlobalInvocationID", "SV_DispatchThreadID"],
        BuiltIn::WorkgroupId => ["gl_WorkGroupID", "SV_GroupID"],
        BuiltIn::NumWorkgroups => ["gl_NumWorkGroups", ""],
        _ => return None,
    })
}

impl Printer<'_> {
    pub(super) fn entry_point(&mut self, entry: &EntryPoint) -> Result<()> {
        let (function, mut parameters) = (&self.program.functions[entry.function], Vec::new());
        let (body, ()) = self.apart(|this| {
            this.fill_variables(entry, &mut parameters)?;
            let mut arguments = Vec::new();
            for slot in &function.parameters {
                let ports = slot.ports().into_iter().filter_map(|(_, ty, port)| Some((ty, port?)));
                let each = ports.map(|(ty, port)| this.port(ty, port, "in", &mut parameters));
                let mut parts = each.collect::<Result<Vec<_>>>()?;
                arguments.push(if slot.port.is_some() {
                    parts.remove(0)
                } else {
                    this.construct(&slot.ty, &parts)?
                });
            }
            let result = this.call_with(entry.function, vec![None; arguments.len()], arguments)?;
            if function.result.ty == Type::Void {
                this.line(result + ";");
                return Ok(());
            }
            let result = this.keep(&function.result.ty, result)?;
            for (at, (_, ty, port)) in function.result.ports().into_iter().enumerate() {
                let Some(port) = port else { continue };
                let name = this.port(ty, port, "out", &mut parameters)?;
                this.line(match &function.result.ty {
                    Type::Struct(it) => format!("{name} = {result}.{};", member(it, at)),
                    _ => format!("{name} = {result};"),
                });
            }
            Ok(())
        })?;
        if entry.stage == Stage::Compute {
            let size = |at: usize| entry.workgroup_size.get(at).and_then(|it| it.value.as_ref());
            let [x, y, z] = [0, 1, 2].map(|at| size(at).map_or(1, |it| it.int()));
            let glsl =
                format!("layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;");
            self.line(self.either(glsl, format!("[numthreads({x}, {y}, {z})]")));
        }
        self.line(format!("void main({}) {{", parameters.join(", ")));
        self.indented(&body);
        self.declarations += &(std::mem::take(&mut self.frame.text) + "}\n");
        Ok(())
    }

    /// Gives workgroup memory its zeros, and private variables the values that their declarations lack.
    fn fill_variables(&mut self, entry: &EntryPoint, parameters: &mut Vec<String>) -> Result<()> {
        let mut zeroing = String::new();
        for &index in &self.program.functions[entry.function].globals {
            let global = &self.program.globals[index];
            let (store, place) =
                (&global.view.store, Place { root: Root::Global(index), path: Vec::new() });
            if global.view.space == Space::Workgroup {
                zeroing += &format!("{} = {};\n", self.spelt(&place)?, bare(&self.zero(store)?));
            } else if global.view.space == Space::Private && self.initialiser(index)?.is_none() {
                let value = match &global.initial {
                    Some(term) => self.value(term)?,
                    None => self.zero(store)?,
                };
                self.store(&place, store, &value).map(|it| self.line(it + ";"))?;
            }
        }
        if !zeroing.is_empty() {
            let port = Port::BuiltIn {
                value: BuiltInValue::Plain(BuiltIn::LocalInvocationIndex),
                is_invariant: false,
            };
            let index = self.port(&Type::U32, port, "in", parameters)?;
            self.line(format!("if ({index} == 0u) {{"));
            self.indented(&zeroing);
            let barrier = self.barrier(Builtin::WorkgroupBarrier);
            self.line(format!("}}\n{barrier};"));
        }
        Ok(())
    }

    /// Declares an input or an output, and gives what names it. In HLSL it is one of `parameters`.
    fn port(
        &mut self,
        ty: &Type,
        port: Port,
        direction: &str,
        parameters: &mut Vec<String>,
    ) -> Result<String> {
        let name = self.ty(ty)?;
        let (qualifiers, own, semantic) = match port {
            Port::BuiltIn { value: BuiltInValue::Plain(value), is_invariant }
                if let Some([variable, semantic]) = built_in(value, self.stage) =>
            {
                match self.dialect {
                    Dialect::Hlsl if value == BuiltIn::NumWorkgroups => {
                        self.directive(HLSL_GROUPS);
                        return Ok("isoshade_groups".to_owned());
                    }
                    Dialect::Hlsl => (String::new(), semantic.to_lowercase(), semantic.to_owned()),
                    _ => {
                        if is_invariant && direction == "out" {
                            self.directive("invariant gl_Position;");
                        }
                        let is_renamed =
                            self.dialect == Dialect::OpenGl && self.stage == Stage::Vertex;
                        return Ok(if is_renamed {
                            variable.replace("Index", "ID")
                        } else {
                            variable.to_owned()
                        });
                    }
                }
            }
            Port::Location { location, interpolation, blend_source: None } => {
                let is_between_stages = (direction == "in") == (self.stage == Stage::Fragment);
                let it = interpolation.filter(|_| is_between_stages).unwrap_or_default();
                let words = [
                    (it.is_flat, self.either("flat ", "nointerpolation ")),
                    (it.is_linear, "noperspective "),
                    (it.is_at_centroid, "centroid "),
                    (it.is_per_sample, "sample "),
                ];
                let words = String::from_iter(words.iter().filter(|it| it.0).map(|it| it.1));
                let own = format!("{direction}put{location}");
                if !self.is_hlsl() {
                    self.declarations += &format!(
                        "layout(location = {location}) {words}{direction} {name} {own};\n"
                    );
                    return Ok(own);
                }
                let is_colour = self.stage == Stage::Fragment && direction == "out";
                let semantic =
                    format!("{}{location}", if is_colour { "SV_Target" } else { "TEXCOORD" });
                (format!("[[vk::location({location})]] {words}"), own, semantic)
            }
            other => return Err(format!("the input or output {other:?}")),
        };
        let parameter = format!("{qualifiers}{direction} {name} {own} : {semantic}");
        parameters.extend(Some(parameter).filter(|it| !parameters.contains(it)));
        // Direct3D gives the clip position's `w`, and WGSL its reciprocal.
        let is_inverted = semantic == "SV_Position" && direction == "in";
        Ok(if is_inverted { format!("float4({own}.xyz, 1.0f / {own}.w)") } else { own })
    }
}
