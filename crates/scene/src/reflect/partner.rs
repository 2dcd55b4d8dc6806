//! The other stage of a graphics pipeline, made to match a bare shader.

use rustc_hash::FxHashMap;

use super::values::Values;
use crate::interface::{Interface, Varying};
use crate::{Number, Shader, Stage};
use isoshade_spirv::StorageClass::{self, Input, Output};
use isoshade_spirv::{
    Builder, BuiltIn, Capability, Decoration, Definitions, ENTRY, ExecutionMode, ExecutionModel,
    Id, Instruction, Op, Operand, Scalar, Section, Type, Version, ids, numbered_by_first_mention,
};

/// The start of the name of a partner, by which one is known again in an Amber script.
pub const NAME_PREFIX: &str = "partner_";

/// More locations than any device has.
const MAX_LOCATIONS: usize = 64;

/// A vertex shader that passes the position at location 0 through, and does nothing else.
pub fn passthrough() -> Shader {
    let mut partner = Partner::new();
    partner.copy_position();
    partner.finish(Stage::Vertex)
}

/// A fragment shader that does nothing, for a pipeline that has none.
pub fn idle_fragment() -> Shader {
    Partner::new().finish(Stage::Fragment)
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
    let mut partner = Partner::new();
    let position = partner.copy_position();
    for input in fragment.varyings(Input) {
        let variable = partner.mirror(defs, input, Output)?;
        let is_flat = defs.has(input.variable, Decoration::Flat);
        let mut fixed = fixed.get(&input.variable).into_iter().flatten();
        for part @ Part { scalar, count, .. } in parts(defs, input.ty)? {
            let (own, scalar) = (scalar, single(scalar));
            let components: Vec<Id> = (0..count)
                .map(|component| match (fixed.next(), scalar) {
                    (Some(&number), _) => partner.constant(scalar, number.into()),
                    (_, Scalar::Float(_)) if !is_flat => {
                        partner.gradient(position, component, values)
                    }
                    _ => partner.constant(scalar, values.scalar(scalar)),
                })
                .collect();
            let value = partner.construct(scalar, &components);
            let value = partner.convert(value, [scalar, own], count);
            let pointer = partner.chain(Output, variable, &part);
            partner.out.effect(Op::Store, ids(&[pointer, value]));
        }
    }
    Ok(partner.finish(Stage::Vertex))
}

/// A fragment shader that writes each output of `vertex` to an attachment of its own, and the type
/// of each attachment. The first shows the depth and the coverage. Outputs past `most` are unseen.
/// If it `hides_y`, it does not show which way is up.
pub fn fragment_for(
    vertex: &Interface,
    most: usize,
    hides_y: bool,
) -> Result<(Shader, Vec<Scalar>), String> {
    let defs = &vertex.definitions;
    let mut partner = Partner::new();
    let vec4 = partner.out.vector_type(Scalar::F32, 4);
    let place =
        partner.variable(Input, vec4, &[(Decoration::BuiltIn, Some(BuiltIn::FragCoord as u32))]);
    let mut place = partner.out.value(Op::Load, vec4, ids(&[place]));
    if hides_y {
        place = partner.out.value(
            Op::VectorShuffle,
            vec4,
            isoshade_spirv::ids_and_words(&[place, place], &[0, 0, 2, 3]),
        );
    }
    let mut shown = vec![(Scalar::F32, place)];
    for output in vertex.varyings(Output) {
        let variable = partner.mirror(defs, output, Input)?;
        for part @ Part { scalar, count, .. } in parts(defs, output.ty)? {
            let pointer = partner.chain(Input, variable, &part);
            let ty = partner.out.vector_type(scalar, count);
            let value = partner.out.value(Op::Load, ty, ids(&[pointer]));
            let (own, scalar) = (scalar, single(scalar));
            let mut pieces = vec![partner.convert(value, [own, scalar], count)];
            pieces.extend((count..4).map(|_| partner.constant(scalar, 1.0)));
            let ty = partner.out.vector_type(scalar, 4);
            let op = if count == 4 { Op::CopyObject } else { Op::CompositeConstruct };
            shown.push((scalar, partner.out.value(op, ty, ids(&pieces))));
        }
    }
    shown.truncate(most);
    for (location, &(scalar, value)) in (0..).zip(&shown) {
        let ty = partner.out.vector_type(scalar, 4);
        let output = partner.variable(Output, ty, &[(Decoration::Location, Some(location))]);
        partner.out.effect(Op::Store, ids(&[output, value]));
    }
    Ok((partner.finish(Stage::Fragment), shown.into_iter().map(|(scalar, _)| scalar).collect()))
}

impl Shader {
    /// Whether it is a partner that does not show which way is up. No other has a shuffle.
    pub fn hides_y(&self) -> bool {
        self.is_partner
            && self.binary.module().is_ok_and(|it| it.all(Op::VectorShuffle).next().is_some())
    }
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
            (Some((scalar, count @ 1..=4)), _) if scalar != Scalar::Bool && scalar.bits() >= 16 => {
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
            return Err(
                "an input or output that is not made of numbers of 16 bits or more".to_owned()
            );
        }
        let indexed = inner.into_iter().enumerate().rev();
        pending.extend(indexed.map(|(at, ty)| (ty, [&path[..], &[at as u32]].concat())));
        if parts.len() + pending.len() > MAX_LOCATIONS || path.len() > MAX_LOCATIONS {
            return Err(too_large());
        }
    }
    Ok(parts)
}

/// The type of 32 bits that is of the same kind.
fn single(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Float(_) => Scalar::F32,
        Scalar::Int(_) => Scalar::I32,
        _ => Scalar::U32,
    }
}

/// The decorations by which the two sides of an interface match, as `read` finds them.
fn matching(read: impl Fn(Decoration) -> (bool, Option<u32>)) -> Vec<(Decoration, Option<u32>)> {
    use Decoration::{Centroid, Component, Flat, Location, NoPerspective};
    let found = |kind| {
        let (is_present, number) = read(kind);
        is_present.then_some((kind, number))
    };
    [Location, Component, Flat, NoPerspective, Centroid].into_iter().filter_map(found).collect()
}

/// A partner being written. A scene's fingerprint covers its words, so the order in which it
/// declares things must stay as it is.
struct Partner {
    out: Builder,
    main: Id,
    entry: Id,
    /// For each composite type of the other stage, the partner's own.
    mirrored: FxHashMap<Id, Id>,
    /// Those that numbers of other widths need.
    capabilities: Vec<Capability>,
}

impl Partner {
    fn new() -> Self {
        let mut out = Builder::new(Version::V1_0);
        let void = out.declare(Op::TypeVoid, None, []);
        let ((main, _), entry) = (out.open_function(void, 0, &[]), out.fresh_id());
        out.label(entry);
        Self { out, main, entry, mirrored: FxHashMap::default(), capabilities: Vec::new() }
    }

    fn constant(&mut self, scalar: Scalar, value: f64) -> Id {
        let bits = match scalar {
            Scalar::Float(_) => (value as f32).to_bits(),
            _ => value as i64 as u32,
        };
        self.out.splat(scalar, 1, bits.into())
    }

    /// `value`, which has `count` components, in another width.
    fn convert(&mut self, value: Id, [from, to]: [Scalar; 2], count: u32) -> Id {
        let op = match to {
            _ if from == to => return value,
            Scalar::Float(_) => Op::FConvert,
            Scalar::Int(_) => Op::SConvert,
            _ => Op::UConvert,
        };
        let capability = match if from.bits() == 32 { to } else { from } {
            other if other.bits() == 16 => Some(Capability::StorageInputOutput16),
            other => other.capability(),
        };
        self.capabilities.extend(capability.filter(|it| !self.capabilities.contains(it)));
        let ty = self.out.vector_type(to, count);
        self.out.value(op, ty, ids(&[value]))
    }

    fn construct(&mut self, scalar: Scalar, components: &[Id]) -> Id {
        let ty = self.out.vector_type(scalar, components.len() as u32);
        match *components {
            [only] => only,
            _ => self.out.value(Op::CompositeConstruct, ty, ids(components)),
        }
    }

    fn variable(&mut self, class: StorageClass, ty: Id, marks: &[(Decoration, Option<u32>)]) -> Id {
        let variable = self.out.variable(class, ty, None);
        marks
            .iter()
            .for_each(|(kind, number)| self.out.decorate(variable, *kind, number.as_slice()));
        variable
    }

    fn chain(&mut self, class: StorageClass, base: Id, part: &Part) -> Id {
        if part.path.is_empty() {
            return base;
        }
        let ty = self.out.vector_type(part.scalar, part.count);
        let pointer = self.out.pointer_type(class, ty);
        let indices: Vec<_> =
            part.path.iter().map(|&at| self.constant(Scalar::I32, at.into())).collect();
        self.out.value(Op::AccessChain, pointer, ids(&[base]).chain(ids(&indices)))
    }

    /// Declares the other side of `varying`.
    fn mirror(
        &mut self,
        defs: &Definitions,
        varying: Varying,
        class: StorageClass,
    ) -> Result<Id, String> {
        let is_whole = |part: &Part| !matches!(part.scalar, Scalar::Float(16 | 32));
        let has_integers = parts(defs, varying.ty)?.iter().any(is_whole);
        let id = varying.variable;
        let marks = matching(|kind| {
            let is_forced = kind == Decoration::Flat && has_integers;
            (defs.has(id, kind) || is_forced, defs.decoration(id, kind))
        });
        let ty = self.mirror_type(defs, varying.ty);
        Ok(self.variable(class, ty, &marks))
    }

    /// Declares a type that [`parts`] has taken.
    fn mirror_type(&mut self, defs: &Definitions, ty: Id) -> Id {
        if let Some(&own) = self.mirrored.get(&ty) {
            return own;
        }
        let own = self.out.fresh_id();
        let (op, operands) = match defs.ty(ty) {
            Some(&Type::Matrix { column, count }) => {
                (Op::TypeMatrix, vec![self.mirror_type(defs, column).into(), Operand::Word(count)])
            }
            Some(&Type::Array { element, length }) => {
                let length = self.out.uint(defs.constant(length).unwrap_or(1) as u32);
                (Op::TypeArray, vec![self.mirror_type(defs, element).into(), length.into()])
            }
            Some(Type::Struct { members }) => {
                if defs.has(ty, Decoration::Block) {
                    self.out.decorate(own, Decoration::Block, &[]);
                }
                let member = |(at, &member)| {
                    let read = |kind| {
                        (defs.member_has(ty, at, kind), defs.member_decoration(ty, at, kind))
                    };
                    for (kind, number) in matching(read) {
                        self.out.decorate_member(own, at, kind, number.as_slice());
                    }
                    self.mirror_type(defs, member).into()
                };
                (Op::TypeStruct, (0..).zip(members).map(member).collect())
            }
            _ => {
                let (scalar, count) = defs.components(ty).unwrap_or((Scalar::F32, 1));
                return self.out.vector_type(scalar, count);
            }
        };
        self.out.append(Section::Globals, Instruction::untyped(op, own, operands));
        self.mirrored.insert(ty, own);
        own
    }

    /// Copies location 0 to `Position`, and returns the value.
    fn copy_position(&mut self) -> Id {
        let vec4 = self.out.vector_type(Scalar::F32, 4);
        let input = self.variable(Input, vec4, &[(Decoration::Location, Some(0))]);
        let output =
            self.variable(Output, vec4, &[(Decoration::BuiltIn, Some(BuiltIn::Position as u32))]);
        let position = self.out.value(Op::Load, vec4, ids(&[input]));
        self.out.effect(Op::Store, ids(&[output, position]));
        position
    }

    /// A value that stays between 0 and 1 as `position` crosses the frame.
    fn gradient(&mut self, position: Id, component: u32, values: &mut Values) -> Id {
        let [x, y] = match component {
            0 => [0.5, 0.0],
            1 => [0.0, 0.5],
            _ => [(); 2].map(|()| (values.fraction() - 0.5) / 2.0),
        };
        let weights = [x, y, 0.0, 0.5].map(|weight| self.constant(Scalar::F32, weight));
        let (weights, float) =
            (self.construct(Scalar::F32, &weights), self.out.vector_type(Scalar::F32, 1));
        self.out.value(Op::Dot, float, ids(&[position, weights]))
    }

    fn finish(mut self, stage: Stage) -> Shader {
        let (model, mode) = match stage {
            Stage::Fragment => {
                (ExecutionModel::Fragment, Some((ExecutionMode::OriginUpperLeft, &[][..])))
            }
            _ => (ExecutionModel::Vertex, None),
        };
        self.out.effect(Op::Return, []);
        self.out.close_function(self.entry);
        let mut module = self.out.finish(model, self.main, mode);
        for capability in self.capabilities {
            module.version = Version::V1_3;
            module
                .instructions
                .insert(1, Instruction::new(Op::Capability, [Operand::Word(capability as u32)]));
        }
        let binary = numbered_by_first_mention(module).encode();
        let (name, entry) = (format!("{NAME_PREFIX}{stage}"), ENTRY.to_owned());
        Shader { name, stage, entry, binary, source: None, is_partner: true }
    }
}
