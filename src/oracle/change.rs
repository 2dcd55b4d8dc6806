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
    /// Judges `product`, which was made from `original` and is to meet `standard`.
    pub fn of(original: &Scene, standard: &Judgement, product: &Scene) -> Self {
        let broken = |how| Self::Broken { how, witness: None };
        let later = match interp::judge(product, &Options::default()) {
            Ok(later) => later,
            Err(Refusal::Undefined(how)) => {
                return broken(format!("it adds undefined behaviour: {how}"));
            }
            Err(Refusal::OutOfFuel) if ends_soon(original) => {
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

/// Whether `scene` needs so little fuel that no honest compiler could make it need all.
fn ends_soon(scene: &Scene) -> bool {
    let usual = Options::default();
    let scant = Options {
        fuel: usual.fuel / FUEL_MARGIN,
        scene_fuel: usual.scene_fuel / FUEL_MARGIN,
        ..usual
    };
    interp::judge(scene, &scant).is_ok()
}
