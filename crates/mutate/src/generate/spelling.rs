//! The variant that a fuzzer's bytes spell out.
//!
//! A fuzzer gets on by small changes, so these must leave most of a variant as it was. If each
//! transformation were drawn on what the earlier ones had made, one change would move the sites of
//! all that follow. So the bytes are cut into *strands*. Each is drawn on the reference alone, and
//! then replayed by its handles after the strands before it.
//!
//! In a strand, one byte picks a kind and two seed its choices.

use super::{CORPUS_DONORS, Variant};
use crate::transform::{Feature, Kind, Palette, Reference};
use isoshade_choices::Choices;
use isoshade_choices::strands::{self, FIRST_SEPARATOR};

const _: () =
    assert!(Kind::OF_MODULES.len() <= FIRST_SEPARATOR as usize, "a byte must name any kind");

/// How many proposals of a kind are drawn before it is given up.
const TRIES: usize = 4;

/// The variant of `reference` that `bytes` spell out, which has none of the features in `avoid`.
pub fn spelt(reference: &Reference, avoid: &[Feature], bytes: &[u8]) -> Variant {
    let (mut whole, mut transformations, mut serial) = (reference.draft(), Vec::new(), 0);
    for strand in strands::of(bytes) {
        let (mut spelling, mut alone) = (Choices::from_bytes(strand), reference.draft_from(serial));
        while !spelling.is_exhausted() {
            let kind = Kind::OF_MODULES[spelling.below(Kind::OF_MODULES.len())];
            let mut choices = Choices::seeded(kind.name(), &[spelling.below(1 << 16) as u64]);
            if kind.needs().is_some_and(|it| avoid.contains(&it)) {
                continue;
            }
            let palette = Palette { avoid, focus: choices.between(1, 5), donors: &CORPUS_DONORS };
            if let Some(it) = (0..TRIES).find_map(|_| alone.try_kind(kind, palette, &mut choices)) {
                serial += 1;
                transformations.extend(whole.apply(&it).then_some(it));
            }
        }
    }
    Variant { module: whole.to_module(), transformations }
}
