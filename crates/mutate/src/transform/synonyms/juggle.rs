//! `x` is put into nested composites, which are shuffled, overwritten elsewhere, taken apart, put
//! together and stored, and is taken out of where it has ended up.
//!
//! The path to `x` is followed through every move. No other part is looked at, so those may be
//! undefined.

use crate::transform::kit::*;

pub type Juggle = Rebuild<Form>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    moves: Vec<(Move, Filler)>,
}

/// A `depth` is a number of indices along the path to `x`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Move {
    Construct(Container),
    Insert(Container),
    Extract {
        depth: usize,
    },
    /// Inserts filler into another part of what is at `depth`.
    Overwrite {
        depth: usize,
        at: u32,
    },
    /// Extracts, and inserts at the same place in filler.
    Transplant {
        depth: usize,
    },
    /// Extracts, overwrites that place, and inserts again.
    Restore {
        depth: usize,
    },
    /// With a vector of filler, which comes first if it `leads`.
    Shuffle {
        other: u8,
        leads: bool,
        picks: Vec<u32>,
    },
    /// Constructs a longer vector, with scalars around this one.
    Widen {
        before: u8,
        after: u8,
    },
    /// Stores it all, and loads what is at `depth`.
    Store {
        depth: usize,
    },
}

/// What the other parts hold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Filler {
    Ones,
    Null,
    Undefined,
}

/// With no more levels than this, a composite is still plain data.
const DEEPEST: usize = 3;

/// The component of a shuffle that is undefined.
const NO_PICK: u32 = u32::MAX;

/// Where `x` is.
struct Nest {
    element: Shape,
    /// From the outermost in.
    levels: Vec<Container>,
}

impl Nest {
    fn around(element: Shape) -> Self {
        Self { element, levels: Vec::new() }
    }

    /// That of the whole, if it is a scalar or a vector.
    fn shape(&self) -> Option<Shape> {
        self.levels.iter().rev().try_fold(self.element, |inner, it| it.shape(inner))
    }

    fn path(&self, depth: usize) -> impl Iterator<Item = u32> {
        self.levels.iter().take(depth).map(|it| it.at)
    }

    /// Follows `x` through a move. Nothing changes if that cannot be made.
    fn follow(&mut self, it: &Move) -> Option<()> {
        let count = self.levels.len();
        let vector = self.levels.first().copied().filter(|it| it.is_vector());
        match *it {
            Move::Construct(container) | Move::Insert(container) => {
                let fits = count < DEEPEST && container.fits(self.shape());
                fits.then(|| self.levels.insert(0, container))
            }
            Move::Extract { depth: depth @ 1.. } | Move::Store { depth } => {
                (depth <= count).then(|| drop(self.levels.drain(..depth)))
            }
            Move::Extract { depth: 0 } => None,
            Move::Overwrite { depth, at } => {
                self.levels.get(depth).filter(|it| at != it.at && at < it.length).map(drop)
            }
            Move::Transplant { depth } | Move::Restore { depth } => {
                (1..=count).contains(&depth).then_some(())
            }
            Move::Shuffle { other, leads, ref picks } => {
                let (vector, other) = (vector?, u32::from(other));
                let source = if leads { vector.at + other } else { vector.at };
                let at = picks.iter().position(|&it| it == source)?;
                let is_valid = (2..=4).contains(&other)
                    && picks.iter().all(|&it| it < vector.length + other || it == NO_PICK);
                self.become_vector(picks.len() as u32, at as u32, is_valid)
            }
            Move::Widen { before, after } => {
                let (vector, before, after) = (vector?, u32::from(before), u32::from(after));
                self.become_vector(
                    before + vector.length + after,
                    before + vector.at,
                    before + after > 0,
                )
            }
        }
    }

    fn become_vector(&mut self, length: u32, at: u32, is_valid: bool) -> Option<()> {
        let vector = Container::vector(length, at);
        (is_valid && vector.fits(Some(self.element))).then(|| self.levels[0] = vector)
    }

    fn draw_move(&self, draw: &mut Draw) -> Move {
        let depth = draw.between(0, self.levels.len());
        let vector = self.levels.first().filter(|it| it.is_vector());
        match (draw.below(12), vector) {
            (0..3, Some(vector)) => {
                let (other, count) = (draw.between(2, 4), draw.between(2, 4));
                let mut pick = |_| match draw.below(16) {
                    0 => NO_PICK,
                    _ => draw.below(vector.length as usize + other) as u32,
                };
                let picks = (0..count).map(&mut pick).collect();
                Move::Shuffle { other: other as u8, leads: draw.chance(1, 2), picks }
            }
            (3, Some(_)) => Move::Widen { before: draw.below(3) as u8, after: draw.below(2) as u8 },
            (4, _) => Move::Extract { depth },
            (5 | 6, _) => Move::Overwrite { depth, at: draw.below(4) as u32 },
            (7, _) => Move::Transplant { depth },
            (8, _) => Move::Restore { depth },
            (9, _) if depth > 0 => Move::Store { depth: depth - draw.below(2) },
            _ => {
                draw.one_of([Move::Construct, Move::Insert])(Container::around(draw, self.shape()))
            }
        }
    }
}

impl Identity for Form {
    const SUMMARY: &str = "Moves an operand about in nested composites, and takes it out again";
    const SHARE: usize = 2;

    fn suits(draft: &Draft, site: Site) -> bool {
        draft.shape(site.ty).is_some()
    }

    fn draw(draw: &mut Draw, site: Site) -> Option<Self> {
        use Filler::*;
        let (mut nest, mut moves) = (Nest::around(draw.draft.shape(site.ty)?), Vec::new());
        for _ in 0..draw.between(2, 6) {
            let it = draw
                .retry(|draw| Some(nest.draw_move(draw)).filter(|it| nest.follow(it).is_some()));
            moves.push((it?, draw.one_of([Ones, Ones, Null, Undefined])));
        }
        Some(Self { moves })
    }

    fn holds(&self, draft: &Draft, site: Site) -> bool {
        let Some(mut nest) = draft.shape(site.ty).map(Nest::around) else { return false };
        !self.moves.is_empty() && self.moves.iter().all(|(it, _)| nest.follow(it).is_some())
    }

    fn build<'b>(&self, x: Term<'b>) -> Term<'b> {
        let (mut nest, mut whole) = (Nest::around(x.shape()), x);
        for (it, filler) in &self.moves {
            whole = it.build(whole, &nest, *filler);
            nest.follow(it);
        }
        extract(whole, &Vec::from_iter(nest.path(DEEPEST)))
    }
}

impl Move {
    /// Makes it on `whole`, in which `nest` says where `x` is.
    fn build<'b>(&self, whole: Term<'b>, nest: &Nest, filler: Filler) -> Term<'b> {
        let (builder, ty) = (whole.builder, whole.ty());
        let fill = |ty| builder.term(builder.with(|draft| filler.declare(draft, ty)));
        let vector =
            |lanes| builder.with(|draft| draft.shape_type(Shape { lanes, ..nest.element }));
        let path = |depth| Vec::from_iter(nest.path(depth));
        let spoilt = |path: &[u32]| insert(fill(type_at(whole, path)), whole, path);
        match *self {
            Self::Construct(container) => {
                let outer = builder.with(|draft| container.ty(draft, ty));
                builder.construct(outer, |at, ty| if at == container.at { whole } else { fill(ty) })
            }
            Self::Insert(container) => {
                insert(whole, fill(builder.with(|draft| container.ty(draft, ty))), &[container.at])
            }
            Self::Extract { depth } => extract(whole, &path(depth)),
            Self::Overwrite { depth, at } => spoilt(&[path(depth), vec![at]].concat()),
            Self::Transplant { depth } => {
                insert(extract(whole, &path(depth)), fill(ty), &path(depth))
            }
            Self::Restore { depth } => {
                insert(extract(whole, &path(depth)), spoilt(&path(depth)), &path(depth))
            }
            Self::Shuffle { other, leads, ref picks } => {
                let other = fill(vector(other));
                let sources = if leads { args![other, whole] } else { args![whole, other] };
                let args =
                    Args::from_iter(sources.into_iter().chain(picks.iter().map(|&it| it.into())));
                builder.emit(Op::VectorShuffle, vector(picks.len() as u8), &args)
            }
            Self::Widen { before, after } => {
                let mut args = Args::from_elem(fill(vector(1)).into(), (before + after).into());
                args.insert(before.into(), whole.into());
                builder.emit(
                    Op::CompositeConstruct,
                    vector(before + whole.shape().lanes + after),
                    &args,
                )
            }
            Self::Store { depth } => {
                let variable = builder.variable(StorageClass::Function, ty);
                variable.store(whole);
                let indices =
                    Vec::from_iter(nest.path(depth).map(|at| builder.splat(Shape::UINT, at)));
                match depth {
                    0 => variable.load(),
                    _ => variable.chain(type_at(whole, &path(depth)), &indices).load(),
                }
            }
        }
    }
}

impl Filler {
    fn declare(self, draft: &mut Draft, ty: Ty) -> Node {
        match (self, draft.shape(ty)) {
            (Self::Null, _) => draft.declare(Op::ConstantNull, Some(ty), &[]),
            (Self::Undefined, _) => draft.add_global(Op::Undef, Some(ty), &[]),
            (Self::Ones, Some(shape)) => {
                draft.splat(shape, if shape.lane == Lane::Float { 1f32.to_bits() } else { 1 })
            }
            (Self::Ones, None) => {
                let count = draft.part_count(ty).unwrap_or(0);
                let types = Vec::from_iter((0..count).filter_map(|at| draft.part(ty, at)));
                let parts =
                    Args::from_iter(types.into_iter().map(|it| self.declare(draft, it).into()));
                draft.declare(Op::ConstantComposite, Some(ty), &parts)
            }
        }
    }
}

fn type_at(whole: Term, path: &[u32]) -> Ty {
    let ty = whole.ty();
    whole.builder.with(|draft| pointers::follow(draft, ty, path)).unwrap_or(ty)
}

fn extract<'b>(whole: Term<'b>, path: &[u32]) -> Term<'b> {
    let args = Args::from_iter(args![whole].into_iter().chain(path.iter().map(|&it| it.into())));
    match path {
        [] => whole,
        _ => whole.builder.emit(Op::CompositeExtract, type_at(whole, path), &args),
    }
}

fn insert<'b>(part: Term<'b>, whole: Term<'b>, path: &[u32]) -> Term<'b> {
    let args = args![part, whole].into_iter().chain(path.iter().map(|&it| it.into()));
    whole.builder.emit(Op::CompositeInsert, whole.ty(), &Args::from_iter(args))
}

#[cfg(test)]
mod tests {
    use crate::transform::testing::*;

    #[test]
    fn follows_a_component_through_a_shuffle_and_an_array() {
        assert_snapshot!(diff(&[r#"juggle {"operand": [%product, 0], "form": {"moves": [
            [{"insert": {"sort": "vector", "length": 2, "at": 1}}, "undefined"],
            [{"shuffle": {"other": 2, "leads": true, "picks": [3, 0]}}, "ones"],
            [{"construct": {"sort": "array", "length": 2, "at": 1}}, "null"],
            [{"overwrite": {"depth": 1, "at": 1}}, "ones"]]}}"#]), @"
        + %n1 = OpUndef %ivec2
        + %n2 = OpConstant %uint 2
        + %n3 = OpTypeArray %ivec2 %n2
        + %n4 = OpConstantNull %ivec2
        ...
          %b = OpIAdd %int %a %i3
        - %product = OpIMul %int %a %b
        + %n5 = OpCompositeInsert %ivec2 %a %n1 1
        + %n6 = OpVectorShuffle %ivec2 %ones %n5 3 0
        + %n7 = OpCompositeConstruct %n3 %n4 %n6
        + %n8 = OpCompositeInsert %n3 %i1 %n7 1 1
        + %n9 = OpCompositeExtract %int %n8 1 0
        + %product = OpIMul %int %n9 %b
          %index = OpBitwiseAnd %int %b %i3
        ");
    }

    #[test]
    fn refuses_to_overwrite_the_operand() {
        assert!(refuses(&[r#"juggle {"operand": [%product, 0], "form": {"moves": [
            [{"insert": {"sort": "vector", "length": 2, "at": 1}}, "null"],
            [{"overwrite": {"depth": 0, "at": 1}}, "ones"]]}}"#]));
    }
}
