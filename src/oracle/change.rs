//! What a compiler has done to the meaning of a scene.

use crate::interp::{self, Judgement, Options, Refusal, Relation};
use crate::scene::{Outputs, Scene};

/// How many times longer than before a shader must run for a step to be blamed for it.
const FUEL_MARGIN: u64 = 64;

/// A compiler's product, held against what it was given.
#[derive(Debug)]
pub enum Change {
    /// The outputs can be the same.
    Kept {
        /// What the product may output.
        later: Judgement,
        /// Whether some are less constrained than they were, which blames nobody.
        is_wider: bool,
    },
    /// The compiler is wrong.
    Broken {
        /// In words.
        how: String,
        /// Outputs that the product may have, if it has any.
        witness: Option<Outputs>,
    },
    /// The judge cannot run the product.
    Unknown(Refusal),
}

impl Change {
    /// Judges `product`, which is to meet the `standard` of what it was made from.
    pub fn of(standard: &Judgement, product: &Scene) -> Self {
        Self::under(&Options::default(), standard, product)
    }

    /// The same, but it gives up sooner on a product that does not end, and so may blame one that
    /// is merely slow.
    pub fn in_haste(standard: &Judgement, product: &Scene) -> Self {
        Self::under(&Options::for_times(FUEL_MARGIN, standard), standard, product)
    }

    fn under(options: &Options, standard: &Judgement, product: &Scene) -> Self {
        let broken = |how| Self::Broken { how, witness: None };
        let later = match interp::judge(product, options) {
            Ok(later) => later,
            Err(Refusal::Undefined(how)) => {
                return broken(format!("it adds undefined behaviour: {how}"));
            }
            Err(Refusal::OutOfFuel) if standard.leaves_room_for(FUEL_MARGIN) => {
                return broken(
                    "it makes a shader that ends soon into one that does not end".into(),
                );
            }
            Err(refusal) => return Self::Unknown(refusal),
        };
        match interp::compare(standard, &later) {
            Relation::Broken(how) => {
                Self::Broken { how: how.to_string(), witness: Some(later.witness()) }
            }
            relation => Self::Kept { later, is_wider: matches!(relation, Relation::Wider) },
        }
    }
}
