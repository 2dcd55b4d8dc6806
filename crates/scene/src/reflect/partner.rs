//! The other stage of a graphics pipeline, made to match a bare shader.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::values::Values;
use crate::interface::{Interface, Varying};
use crate::{Number, Shader, Stage};
use isoshade_spirv::{Decoration, Definitions, Id, Scalar, StorageClass, Type, Version, text};

/// The start of the name of a partner, by which one is known again in an Amber script.
pub const NAME_PREFIX: &str = "partner_";

/// More locations than any device has.
const MAX_LOCATIONS: usize = 64;

/// A vertex shader that passes the position at location 0 through, and does nothing else.
pub fn passthrough() -> Shader {
    let mut partner = Partner::default();
    partner.copy_position();
    partner.finish(Stage::Vertex).expect("its text is fixed")
}

/// A fragment shader that does nothing, for a pipeline that has none.
pub fn idle_fragment() -> Shader {
    Partner::default().finish(Stage::Fragment).expect("its text is fixed")
}

/// A vertex shader that passes the position through, and gives a value to each input of
/// `fragment`. An interpolated float runs across the frame; its first two components run from 0 to
/// 1 along x and y, as texture coordinates do. An input that is `fixed` has those components.
pub fn vertex_for(
    fragment: &Interface,
    values: &mut Values,
    fixed: &FxHashMap<Id, Vec<Number>>,
) -> Result<Shader, String> {
    let defs = &fragment.definitions;
    let mut partner = Partner::default();
    partner.copy_position();
    for input in fragment.varyings(StorageClass::Input) {
        let variable = partner.mirror(defs, input, "Output")?;
        let is_flat = defs.has(input.variable, Decoration::Flat);
        let mut fixed = fixed.get(&input.variable).into_iter().flatten();
        for Part { path, scalar, count } in parts(defs, input.ty)? {
            let components: Vec<String> = (0..count)
                .map(|component| match (fixed.next(), scalar) {
                    (Some(&number), _) => partner.constant(scalar, number.into()),
                    (_, Scalar::Float(_)) if !is_flat => partner.gradient(component, values),
                    _ => partner.constant(scalar, values.scalar(scalar)),
                })
                .collect();
            let value = partner.construct(scalar, &components);
            let pointer = partner.chain("Output", &variable, &path, (scalar, count));
            partner.body.push(format!("OpStore {pointer} {value}"));
        }
    }
    partner.finish(Stage::Vertex)
}

/// A fragment shader that writes each output of `vertex` to an attachment of its own, and the type
/// of each attachment. The first shows the depth and the coverage. Outputs past `most` are unseen.
pub fn fragment_for(vertex: &Interface, most: usize) -> Result<(Shader, Vec<Scalar>), String> {
    let defs = &vertex.definitions;
    let mut partner = Partner::default();
    let vec4 = partner.vector(Scalar::F32, 4);
    let place = partner.variable("Input", &vec4, ["BuiltIn FragCoord".to_owned()]);
    let mut shown = vec![(Scalar::F32, partner.compute("OpLoad", &vec4, &place))];
    for output in vertex.varyings(StorageClass::Output) {
        let variable = partner.mirror(defs, output, "Input")?;
        for Part { path, scalar, count } in parts(defs, output.ty)? {
            let pointer = partner.chain("Input", &variable, &path, (scalar, count));
            let ty = partner.vector(scalar, count);
            let mut pieces = vec![partner.compute("OpLoad", &ty, &pointer)];
            pieces.extend((count..4).map(|_| partner.constant(scalar, 1.0)));
            let ty = partner.vector(scalar, 4);
            let op = if count == 4 { "OpCopyObject" } else { "OpCompositeConstruct" };
            shown.push((scalar, partner.compute(op, &ty, &pieces.join(" "))));
        }
    }
    shown.truncate(most);
    for (location, (scalar, value)) in shown.iter().enumerate() {
        let ty = partner.vector(*scalar, 4);
        let output = partner.variable("Output", &ty, [format!("Location {location}")]);
        partner.body.push(format!("OpStore {output} {value}"));
    }
    Ok((partner.finish(Stage::Fragment)?, shown.into_iter().map(|(scalar, _)| scalar).collect()))
}

/// What takes one location of an input or output: a scalar or a vector.
pub struct Part {
    /// The indices that lead to it.
    path: Vec<u32>,
    /// The type of its components.
    pub scalar: Scalar,
    /// Their number.
    pub count: u32,
}

/// The parts of an input or output of the type `ty`, in the order of their locations.
pub fn parts(defs: &Definitions, ty: Id) -> Result<Vec<Part>, String> {
    let too_large = || format!("an input or output of more than {MAX_LOCATIONS} locations");
    let mut parts = Vec::new();
    let mut pending = vec![(ty, Vec::new())];
    while let Some((ty, path)) = pending.pop() {
        let repeated = |part, count: u64| vec![part; count.min(MAX_LOCATIONS as u64 + 1) as usize];
        let inner = match (defs.components(ty), defs.ty(ty)) {
            (Some((scalar @ (Scalar::F32 | Scalar::I32 | Scalar::U32), count @ 1..=4)), _) => {
                parts.push(Part { path, scalar, count });
                continue;
            }
            (_, Some(&Type::Matrix { column, count })) => repeated(column, count.into()),
            (_, Some(&Type::Array { element, length })) => {
                repeated(element, defs.constant(length).unwrap_or(0))
            }
            (_, Some(Type::Struct { members })) => members.clone(),
            _ => Vec::new(),
        };
        if inner.is_empty() {
            return Err("an input or output that is not made of 32-bit numbers".to_owned());
        }
        let indexed = inner.into_iter().enumerate().rev();
        pending.extend(indexed.map(|(at, ty)| (ty, [&path[..], &[at as u32]].concat())));
        if parts.len() + pending.len() > MAX_LOCATIONS || path.len() > MAX_LOCATIONS {
            return Err(too_large());
        }
    }
    Ok(parts)
}

/// The decorations by which the two sides of an interface match, as `read` finds them.
fn matching(read: impl Fn(Decoration) -> (bool, Option<u32>)) -> Vec<String> {
    use Decoration::{Centroid, Component, Flat, Location, NoPerspective};
    let spell = |kind| match read(kind) {
        (_, Some(number)) => Some(format!("{kind:?} {number}")),
        (is_present, None) => is_present.then(|| format!("{kind:?}")),
    };
    [Location, Component, Flat, NoPerspective, Centroid].into_iter().filter_map(spell).collect()
}

/// A shader being written as assembly text. Methods return the names of ids.
#[derive(Default)]
struct Partner {
    interface: Vec<String>,
    decorations: Vec<String>,
    declared: BTreeSet<String>,
    declarations: Vec<String>,
    body: Vec<String>,
}

impl Partner {
    fn declare(&mut self, name: String, definition: &str) -> String {
        if self.declared.insert(name.clone()) {
            self.declarations.push(format!("{name} = {definition}"));
        }
        name
    }

    fn compute(&mut self, op: &str, ty: &str, operands: &str) -> String {
        let name = format!("%value{}", self.body.len());
        self.body.push(format!("{name} = {op} {ty} {operands}"));
        name
    }

    fn vector(&mut self, scalar: Scalar, count: u32) -> String {
        let component = match scalar {
            Scalar::Float(_) => self.declare("%float".to_owned(), "OpTypeFloat 32"),
            Scalar::Int(_) => self.declare("%int".to_owned(), "OpTypeInt 32 1"),
            _ => self.declare("%uint".to_owned(), "OpTypeInt 32 0"),
        };
        match count {
            1 => component,
            _ => self.declare(
                format!("{component}{count}"),
                &format!("OpTypeVector {component} {count}"),
            ),
        }
    }

    fn constant(&mut self, scalar: Scalar, value: f64) -> String {
        let ty = self.vector(scalar, 1);
        self.declare(format!("{ty}_{value}"), &format!("OpConstant {ty} {value}"))
    }

    fn construct(&mut self, scalar: Scalar, components: &[String]) -> String {
        let ty = self.vector(scalar, components.len() as u32);
        match components {
            [only] => only.clone(),
            _ => self.compute("OpCompositeConstruct", &ty, &components.join(" ")),
        }
    }

    fn pointer(&mut self, class: &str, ty: &str) -> String {
        self.declare(format!("{ty}_{class}"), &format!("OpTypePointer {class} {ty}"))
    }

    fn variable(
        &mut self,
        class: &str,
        ty: &str,
        marks: impl IntoIterator<Item = String>,
    ) -> String {
        let pointer = self.pointer(class, ty);
        let name = format!("%variable{}", self.interface.len());
        self.decorations.extend(marks.into_iter().map(|mark| format!("OpDecorate {name} {mark}")));
        self.interface.push(name.clone());
        self.declare(name, &format!("OpVariable {pointer} {class}"))
    }

    fn chain(&mut self, class: &str, base: &str, path: &[u32], part: (Scalar, u32)) -> String {
        if path.is_empty() {
            return base.to_owned();
        }
        let ty = self.vector(part.0, part.1);
        let pointer = self.pointer(class, &ty);
        let indices: Vec<_> =
            path.iter().map(|&at| self.constant(Scalar::I32, at.into())).collect();
        self.compute("OpAccessChain", &pointer, &format!("{base} {}", indices.join(" ")))
    }

    /// Declares the other side of `varying`.
    fn mirror(
        &mut self,
        defs: &Definitions,
        varying: Varying,
        class: &str,
    ) -> Result<String, String> {
        let has_integers = parts(defs, varying.ty)?.iter().any(|part| part.scalar != Scalar::F32);
        let id = varying.variable;
        let marks = matching(|kind| {
            let is_forced = kind == Decoration::Flat && has_integers;
            (defs.has(id, kind) || is_forced, defs.decoration(id, kind))
        });
        let ty = self.mirror_type(defs, varying.ty);
        Ok(self.variable(class, &ty, marks))
    }

    /// Declares a type that [`parts`] has taken.
    fn mirror_type(&mut self, defs: &Definitions, ty: Id) -> String {
        let name = format!("%type{}", ty.0);
        let definition = match defs.ty(ty) {
            _ if self.declared.contains(&name) => return name,
            Some(&Type::Matrix { column, count }) => {
                format!("OpTypeMatrix {} {count}", self.mirror_type(defs, column))
            }
            Some(&Type::Array { element, length }) => {
                let length = self.constant(Scalar::U32, defs.constant(length).unwrap_or(1) as f64);
                format!("OpTypeArray {} {length}", self.mirror_type(defs, element))
            }
            Some(Type::Struct { members }) => {
                if defs.has(ty, Decoration::Block) {
                    self.decorations.push(format!("OpDecorate {name} Block"));
                }
                let mut definition = "OpTypeStruct".to_owned();
                for (at, &member) in (0..).zip(members) {
                    let read = |kind| {
                        (defs.member_has(ty, at, kind), defs.member_decoration(ty, at, kind))
                    };
                    let marks = matching(read).into_iter();
                    self.decorations
                        .extend(marks.map(|m| format!("OpMemberDecorate {name} {at} {m}")));
                    definition += &format!(" {}", self.mirror_type(defs, member));
                }
                definition
            }
            _ => {
                let (scalar, count) = defs.components(ty).unwrap_or((Scalar::F32, 1));
                return self.vector(scalar, count);
            }
        };
        self.declare(name, &definition)
    }

    /// Copies location 0 to `Position`, and names it `%position`.
    fn copy_position(&mut self) {
        let vec4 = self.vector(Scalar::F32, 4);
        let input = self.variable("Input", &vec4, ["Location 0".to_owned()]);
        let output = self.variable("Output", &vec4, ["BuiltIn Position".to_owned()]);
        self.body.push(format!("%position = OpLoad {vec4} {input}"));
        self.body.push(format!("OpStore {output} %position"));
    }

    /// A value that stays between 0 and 1 as the position crosses the frame.
    fn gradient(&mut self, component: u32, values: &mut Values) -> String {
        let [x, y] = match component {
            0 => [0.5, 0.0],
            1 => [0.0, 0.5],
            _ => [(); 2].map(|()| (values.fraction() - 0.5) / 2.0),
        };
        let weights = [x, y, 0.0, 0.5].map(|weight| self.constant(Scalar::F32, weight));
        let weights = self.construct(Scalar::F32, &weights);
        self.compute("OpDot", "%float", &format!("%position {weights}"))
    }

    fn finish(self, stage: Stage) -> Result<Shader, String> {
        let (model, mode) = match stage {
            Stage::Fragment => ("Fragment", "OpExecutionMode %main OriginUpperLeft"),
            _ => ("Vertex", ""),
        };
        let interface = self.interface.join(" ");
        let [decorations, declarations, body] =
            [self.decorations, self.declarations, self.body].map(|lines| lines.join("\n"));
        let source = format!(
            "OpCapability Shader
             OpMemoryModel Logical GLSL450
             OpEntryPoint {model} %main \"main\" {interface}
             {mode}
             {decorations}
             %void = OpTypeVoid
             %signature = OpTypeFunction %void
             {declarations}
             %main = OpFunction %void None %signature
             %start = OpLabel
             {body}
             OpReturn
             OpFunctionEnd"
        );
        let module = text::assemble(&source, Some(Version::V1_0))
            .map_err(|error| format!("an interface that has no partner: {}", error.cause))?;
        let (name, entry) = (format!("{NAME_PREFIX}{stage}"), "main".to_owned());
        Ok(Shader { name, stage, entry, binary: module.encode(), is_partner: true })
    }
}
