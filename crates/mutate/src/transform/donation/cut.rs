//! Cutting pieces out of donors.

use super::import::Import;
use super::piece::{Piece, empty};
use super::tame::tame;
use crate::transform::kit::*;
use isoshade_choices::Choices;
use isoshade_spirv::edit::Editor;
use isoshade_spirv::{Module, Version};

/// Pieces of other shaders' functions.
#[derive(Debug, Default)]
pub struct Donors {
    /// As they were found. They may have undefined behaviour, or never end.
    pub(super) wild: Vec<Piece>,
    /// Those that have been made safe to run.
    pub(super) tame: Vec<Piece>,
}

/// How many regions of each donor are looked at, and how many of the largest are cut out.
const SAMPLES: usize = 48;
const PIECES: usize = 6;
const MOST_PARAMETERS: usize = 4;

impl Donors {
    /// Only `piece`, which is given to live code too if it `is_tame`.
    pub(in crate::transform) fn only(piece: &Piece, is_tame: bool) -> Self {
        Self { wild: vec![piece.clone()], tame: Vec::from_iter(is_tame.then(|| piece.clone())) }
    }

    /// Cuts the same pieces from the same modules every time. One that uses SPIR-V 1.4 or later
    /// gives none, since a reference may be older.
    pub fn of(modules: impl IntoIterator<Item = Module>) -> Self {
        let mut donors = Self::default();
        let older = modules.into_iter().filter(|module| module.version < Version::V1_4);
        for donor in older.filter_map(|module| Editor::new(&module).ok()).map(Draft::new) {
            let mut choices = Choices::seeded("donor", &[]);
            let palette = Palette { avoid: &[], focus: 0, donors: &Self::default() };
            let mut draw = Draw::new(&donor, palette, &mut choices);
            let regions = (0..SAMPLES).filter_map(|_| Extent::draw(&mut draw)?.0.find(&donor));
            let mut regions: Vec<_> =
                regions.filter(|it| it.nodes.iter().all(|&it| is_portable(&donor, it))).collect();
            regions.sort_by_key(|region| (std::cmp::Reverse(region.nodes.len()), region.first));
            regions.dedup_by_key(|region| region.end);
            for mut piece in regions.iter().filter_map(|region| cut(&donor, region)).take(PIECES) {
                donors.wild.extend(Piece::of(&piece));
                donors.tame.extend(tame(&mut piece).and_then(|()| Piece::of(&piece)));
            }
        }
        donors
    }
}

/// Whether any target takes `node` anywhere. Some lack the instructions that yield a pair.
fn is_portable(donor: &Draft, node: Node) -> bool {
    donor.is_solitary(node) && !donor.op(node).yields_pair()
}

/// What `region` takes from around it: values, and pointers that lead out of it.
fn needs(donor: &Draft, region: &Region) -> Vec<Node> {
    let leads_out = |&node: &Node| {
        let base = donor.arg(node, 0).and_then(|base| donor.pointee(base));
        donor.op(node).is_access_chain() && !base.is_some_and(|(_, ty)| donor.is_data(ty))
    };
    let (mut needs, copied): (Vec<_>, Vec<_>) = region.nodes.iter().copied().partition(leads_out);
    for input in copied.iter().flat_map(|&node| donor.inputs(node)) {
        let is_value = donor.ty(input).is_some() && !donor.op(input).is_constant();
        if is_value && !copied.contains(&input) && !needs.contains(&input) {
            needs.push(input);
        }
    }
    needs
}

/// A module whose one function runs `region`, and returns a hash of what that computes.
fn cut(donor: &Draft, region: &Region) -> Option<Draft> {
    let (needs, mut donor, mut piece) = (needs(donor, region), donor.clone(), empty());
    let Isolated { last, tail, blocks, .. } = region.isolate(&mut donor);
    let result = piece.shape_type(Shape::UINT);
    let new = piece.add_function(result, &[]);
    let (first, mut import) = (piece.add_block(new.entry), Import::new(&donor));
    let exit = piece.add_block(first);
    piece.branch(new.entry, first);
    import.stand_ins.insert(donor.label(tail), piece.label(exit));

    let (mut results, mut parameters) = (Vec::new(), 0);
    for need in needs {
        let pointee = donor.pointee(need).map(|(_, ty)| ty);
        let ty =
            import.ty(&mut piece, pointee.or(donor.ty(need))?).filter(|&ty| piece.is_small(ty))?;
        let is_passed = piece.shape(ty).is_some() && parameters < MOST_PARAMETERS;
        parameters += usize::from(is_passed);
        let mut stand_in =
            if is_passed { piece.add_parameter(new.entry, ty) } else { piece.zero(ty) };
        if pointee.is_some() {
            let (variable, end) = (piece.add_local_variable(new.entry, ty), piece.end(new.entry));
            piece.insert(end, Op::Store, None, &args![variable, stand_in]);
            stand_in = variable;
            results
                .extend(donor.users(need).any(|it| donor.op(it) != Op::Load).then_some(variable));
        }
        import.stand_ins.insert(need, stand_in);
    }
    piece.update_function_type(new.function);
    import.blocks(&mut piece, &blocks, first)?;

    let latest = donor.body(last).filter(|&node| donor.shape_of(node).is_some()).last();
    results.extend(latest.and_then(|node| import.stand_ins.get(&node)));
    results.reverse();
    let end = piece.end(exit);
    let hashed: Vec<_> = results
        .iter()
        .take(3)
        .map(|&result| piece.build(end, |it| word_of(it.term(result))))
        .collect();
    let (&first, rest) = hashed.split_first()?;
    let hash =
        piece.build(end, |it| rest.iter().fold(it.term(first), |hash, &word| hash ^ it.term(word)));
    piece.rewrite(end, Op::ReturnValue, &args![hash]);
    piece.settle();
    Some(piece)
}

/// The first scalar in a value or a variable, as an unsigned integer.
fn word_of(mut term: Term) -> Term {
    if term.builder.with(|draft| draft.pointee(term.node).is_some()) {
        term = term.load();
    }
    while term.builder.with(|draft| draft.shape_of(term.node).is_none()) {
        term = term.part(0);
    }
    term.fit(Shape::UINT)
}
