//! Entry points, and their inputs and outputs.

use isoshade_spirv::BuiltIn;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::attribute::find;
use crate::error::{ensure, refuse};
use crate::operation::{concretise, convert};
use crate::program::{BuiltInValue, Interpolation, Port, Slot};
use crate::syntax::{Attribute, Expr, Handle};
use crate::types::{Length, Scalar, Space, Type};
use crate::{EntryPoint, ErrorKind, Feature, Phase, Result, Stage, Term};

/// The name of a built-in value, its type, and the stages that take it in and that give it out.
type Row = (&'static str, BuiltInValue, (Scalar, u8), &'static [Stage], &'static [Stage]);

const BUILT_IN_VALUES: [Row; 20] = {
    use {BuiltIn::*, BuiltInValue::*, Stage::*};
    const WORD: (Scalar, u8) = (Scalar::U32, 1);
    const TRIPLE: (Scalar, u8) = (Scalar::U32, 3);
    [
        ("position", Plain(Position), (Scalar::F32, 4), &[Fragment], &[Vertex]),
        ("vertex_index", Plain(VertexIndex), WORD, &[Vertex], &[]),
        ("instance_index", Plain(InstanceIndex), WORD, &[Vertex], &[]),
        ("clip_distances", Plain(ClipDistance), (Scalar::F32, 1), &[], &[Vertex]),
        ("front_facing", Plain(FrontFacing), (Scalar::Bool, 1), &[Fragment], &[]),
        ("frag_depth", Plain(FragDepth), (Scalar::F32, 1), &[], &[Fragment]),
        ("primitive_index", Plain(PrimitiveId), WORD, &[Fragment], &[]),
        ("sample_index", Plain(SampleId), WORD, &[Fragment], &[]),
        ("sample_mask", Plain(SampleMask), WORD, &[Fragment], &[Fragment]),
        ("local_invocation_id", Plain(LocalInvocationId), TRIPLE, &[Compute], &[]),
        ("local_invocation_index", Plain(LocalInvocationIndex), WORD, &[Compute], &[]),
        ("global_invocation_id", Plain(GlobalInvocationId), TRIPLE, &[Compute], &[]),
        ("global_invocation_index", GlobalInvocationIndex, WORD, &[Compute], &[]),
        ("workgroup_id", Plain(WorkgroupId), TRIPLE, &[Compute], &[]),
        ("workgroup_index", WorkgroupIndex, WORD, &[Compute], &[]),
        ("num_workgroups", Plain(NumWorkgroups), TRIPLE, &[Compute], &[]),
        (
            "subgroup_invocation_id",
            Plain(SubgroupLocalInvocationId),
            WORD,
            &[Fragment, Compute],
            &[],
        ),
        ("subgroup_size", Plain(SubgroupSize), WORD, &[Fragment, Compute], &[]),
        ("subgroup_id", Plain(SubgroupId), WORD, &[Compute], &[]),
        ("num_subgroups", Plain(NumSubgroups), WORD, &[Compute], &[]),
    ]
};

/// Built-in values of extensions that are not read.
const FOREIGN: [&str; 3] = ["barycentric", "draw_index", "view_index"];

impl Slot {
    /// The inputs or outputs that it is or has, with their names and types.
    pub fn ports(&self) -> Vec<(&str, &Type, Option<Port>)> {
        match &self.ty {
            Type::Void => Vec::new(),
            Type::Struct(it) => it.members.iter().map(|it| (&*it.name, &it.ty, it.port)).collect(),
            ty => vec![(&self.name, ty, self.port)],
        }
    }
}

fn interpolation(Attribute { handle, arguments, .. }: &Attribute) -> Result<Interpolation> {
    let word = |at: usize| arguments.get(at).map(|it| it.word().unwrap_or_default());
    let (kind, sampling) = (word(0).unwrap_or_default(), word(1));
    let is_known = match kind {
        "flat" => matches!(sampling, None | Some("first" | "either")),
        "perspective" | "linear" => {
            matches!(sampling, None | Some("center" | "centroid" | "sample"))
        }
        _ => false,
    };
    ensure!(is_known, *handle, "there is no such interpolation");
    Ok(Interpolation {
        is_flat: kind == "flat",
        is_linear: kind == "linear",
        is_at_centroid: sampling == Some("centroid"),
        is_per_sample: sampling == Some("sample"),
    })
}

impl Checker<'_> {
    /// The input or output that `attributes` make of something of the type `ty`.
    pub(super) fn port(
        &mut self,
        attributes: &[Attribute],
        ty: &Type,
        at: Handle,
    ) -> Result<Option<Port>> {
        let (location, blend_source) =
            (self.number(attributes, "location")?, self.number(attributes, "blend_src")?);
        let interpolation = find(attributes, "interpolate").map(interpolation).transpose()?;
        let value = find(attributes, "builtin")
            .map(|it| self.built_in_value(&it.arguments, ty))
            .transpose()?;
        let is_invariant = find(attributes, "invariant").is_some();
        let is_position = value == Some(BuiltInValue::Plain(BuiltIn::Position));
        ensure!(!is_invariant || is_position, at, "only the position can be `@invariant`");
        let Some(location) = location else {
            ensure!(
                interpolation.is_none() && blend_source.is_none(),
                at,
                "this needs a `@location`"
            );
            return Ok(value.map(|value| Port::BuiltIn { value, is_invariant }));
        };
        ensure!(value.is_none(), at, "a built-in value has no `@location`");
        ensure!(
            ty.lanes().is_some_and(|it| it.0 != Scalar::Bool),
            at,
            "{ty} cannot have a `@location`"
        );
        if let Some(source) = blend_source {
            self.needs(Feature::DualSourceBlending, at)?;
            ensure!(source <= 1 && location == 0, at, "`@blend_src` is 0 or 1, at `@location(0)`");
        }
        Ok(Some(Port::Location { location, interpolation, blend_source }))
    }

    fn built_in_value(&mut self, arguments: &[Expr], ty: &Type) -> Result<BuiltInValue> {
        let (at, name) = (arguments[0].handle, arguments[0].word().unwrap_or_default());
        let Some(&(_, value, (scalar, lanes), ..)) = BUILT_IN_VALUES.iter().find(|it| it.0 == name)
        else {
            return Err(match FOREIGN.contains(&name) {
                true => ErrorKind::Unsupported.at(at, format!("the built-in value {name}")),
                false => ErrorKind::Invalid
                    .at(at, format!("there is no built-in value `{}`", arguments[0])),
            });
        };
        if let Some(mode) = arguments.get(1) {
            let is_known = name == "frag_depth" && matches!(mode.word(), Some("less" | "greater"));
            ensure!(is_known, mode.handle, "`{name}` has no such mode");
            self.uses(Feature::FragmentDepth);
        }
        match name {
            "clip_distances" => self.needs(Feature::ClipDistances, at)?,
            "primitive_index" => self.needs(Feature::PrimitiveIndex, at)?,
            "global_invocation_index" | "workgroup_index" => self.uses(Feature::LinearIndexing),
            "subgroup_id" | "num_subgroups" => {
                self.needs(Feature::Subgroups, at).map(|()| self.uses(Feature::SubgroupId))?
            }
            _ if name.starts_with("subgroup") => self.needs(Feature::Subgroups, at)?,
            _ => {}
        }
        let is_fit = match ty {
            Type::Array(element, Length::Fixed(1..=8)) => {
                name == "clip_distances" && **element == Type::F32
            }
            _ => name != "clip_distances" && *ty == scalar.times(lanes),
        };
        ensure!(is_fit, at, "`{name}` cannot be {ty}");
        Ok(value)
    }

    /// Checks the function with this index as an entry point, if its `attributes` make it one.
    pub(super) fn entry_point(&mut self, attributes: &[Attribute], index: usize) -> Result<()> {
        let all =
            [("vertex", Stage::Vertex), ("fragment", Stage::Fragment), ("compute", Stage::Compute)];
        let stages = Vec::from_iter(all.into_iter().filter(|it| find(attributes, it.0).is_some()));
        let (at, size) = (self.program.functions[index].handle, find(attributes, "workgroup_size"));
        let is_compute = stages.iter().any(|it| it.1 == Stage::Compute);
        ensure!(size.is_some() == is_compute, at, "`@compute` and `@workgroup_size` go together");
        let (word, stage) = match stages[..] {
            [] => return Ok(()),
            [only] => only,
            _ => refuse!(at, "an entry point has one stage"),
        };
        let workgroup_size = size.map_or(Ok(Vec::new()), |it| self.workgroup_size(it))?;
        let function = &self.program.functions[index];
        if let Some((at, what)) = &self.effects[index].lacks[stage as usize] {
            refuse!(*at, "a {word} shader cannot use {what}");
        }
        check_ports(&function.parameters, stage, false, at)?;
        check_ports(std::slice::from_ref(&function.result), stage, true, at)?;
        let (mut slots, mut immediates) = (FxHashMap::default(), 0);
        for global in function.globals.iter().map(|&it| &self.program.globals[it]) {
            if let Some(other) = global.binding.and_then(|it| slots.insert(it, &global.name)) {
                refuse!(at, "`{other}` and `{}` have one binding", global.name);
            }
            immediates += usize::from(global.view.space == Space::Immediate);
            // WebGPU forbids it, and wgpu has it as a feature.
            if stage == Stage::Vertex && global.view.is_writable_storage() {
                self.program.features.insert(Feature::VertexStorage);
            }
        }
        ensure!(immediates <= 1, at, "an entry point can use only one `immediate` variable");
        let name = function.name.clone();
        self.program.entry_points.push(EntryPoint { name, stage, function: index, workgroup_size });
        Ok(())
    }

    fn workgroup_size(
        &mut self,
        Attribute { handle, arguments, .. }: &Attribute,
    ) -> Result<Vec<Term>> {
        let sizes: Vec<Term> = arguments
            .iter()
            .map(|it| self.early(it, Phase::Override, None))
            .collect::<Result<_>>()?;
        let ty = sizes.iter().find(|it| !it.ty.is_abstract()).map_or(Type::I32, |it| it.ty.clone());
        ensure!(ty == Type::I32 || ty == Type::U32, *handle, "a workgroup's size is of integers");
        let checked = |size: Term| {
            let size = self.finished(concretise(convert(size, &ty)?))?;
            let is_positive =
                size.phase != Phase::Constant || size.value.as_ref().is_some_and(|it| it.int() > 0);
            ensure!(is_positive, size.handle, "a workgroup's size must be above 0");
            Ok(size)
        };
        sizes.into_iter().map(checked).collect()
    }
}

/// Checks the inputs of the entry point at a node, or its outputs.
fn check_ports(slots: &[Slot], stage: Stage, are_outputs: bool, at: Handle) -> Result<()> {
    let (mut values, mut locations) = (Vec::new(), FxHashSet::default());
    let is_varying = stage == if are_outputs { Stage::Vertex } else { Stage::Fragment };
    for (name, ty, port) in slots.iter().flat_map(Slot::ports) {
        match port {
            None => refuse!(at, "`{name}` needs `@location` or `@builtin`"),
            Some(Port::BuiltIn { value, .. }) => {
                let row = BUILT_IN_VALUES.iter().find(|it| it.1 == value);
                let is_there =
                    row.is_some_and(|it| if are_outputs { it.4 } else { it.3 }.contains(&stage));
                let name = row.map_or("", |it| it.0);
                ensure!(
                    is_there && !values.contains(&value),
                    at,
                    "`{name}` cannot stand here, or is there twice"
                );
                values.push(value);
            }
            Some(Port::Location { location, interpolation, blend_source }) => {
                ensure!(stage != Stage::Compute, at, "a compute shader has no `@location`");
                ensure!(
                    locations.insert((location, blend_source)),
                    at,
                    "`@location({location})` is there twice"
                );
                let is_flat = interpolation.is_some_and(|it| it.is_flat);
                let is_integer = ty.scalar().is_some_and(Scalar::is_integer);
                ensure!(
                    !is_varying || !is_integer || is_flat,
                    at,
                    "the integer `{name}` needs `@interpolate(flat)`"
                );
                let may_blend = are_outputs && stage == Stage::Fragment;
                ensure!(
                    blend_source.is_none() || may_blend,
                    at,
                    "only a fragment's output has `@blend_src`"
                );
            }
        }
    }
    let sources = locations.iter().filter(|it| it.1.is_some()).count();
    ensure!(
        sources == 0 || sources == 2 && locations.len() == 2,
        at,
        "`@blend_src` needs two outputs, and no other"
    );
    let has_position = values.contains(&BuiltInValue::Plain(BuiltIn::Position));
    ensure!(
        has_position || !(are_outputs && stage == Stage::Vertex),
        at,
        "a vertex shader must return a position"
    );
    Ok(())
}
