//! What variants leave out, so that a hop takes them.

use super::{Hop, Language, Made, Role, Tool, naga};
use crate::{Fault, Stop};
use isoshade_scene::{Shader, Stage};
use isoshade_spirv::Module;
use isoshade_spirv::{Avoid, Sieve};
use isoshade_tools::sheltered;

/// A bridge is not under test, so whatever it fails on is of no use.
const TO_WGSL: Sieve = Sieve {
    name: "the bridge to WGSL",
    takes: |module| matches!(through(module, Language::Wgsl), Some(Ok(Ok(())))),
};

const TO_MSL: Sieve = Sieve {
    name: "the bridge to MSL",
    takes: |module| matches!(through(module, Language::Msl), Some(Ok(_))),
};

/// naga is under test, so only what would be `unsupported` is left out.
const BACK_FROM_WGSL: Sieve = Sieve {
    name: "the way back from WGSL",
    takes: |module| {
        let is_limit = |it| matches!(it, Ok(Err(_)) | Err(Stop { fault: Fault::Unsupported, .. }));
        !through(module, Language::Wgsl).is_some_and(is_limit)
    },
};

impl Hop {
    /// What it is known not to take.
    pub fn avoid(&self) -> Avoid {
        let Tool::Naga { from, to, .. } = self.tool else { return Avoid::default() };
        let sifted = |sieve| Avoid::naga_to_text().with(&Avoid::sifted_by(sieve));
        match (self.role, from, to) {
            (Role::Bridge, _, Language::Wgsl) => sifted(TO_WGSL),
            (Role::Bridge, ..) => sifted(TO_MSL),
            (Role::Reread, ..) => sifted(BACK_FROM_WGSL),
            (_, Language::Spv, Language::Spv) => Avoid::naga(),
            (_, Language::Spv, _) => Avoid::naga_to_text(),
            _ => Avoid::default(),
        }
    }
}

/// How writing `module` ends, and then how reading it back does, if it is WGSL; unless naga panics.
fn through(module: &Module, language: Language) -> Option<Result<Result<(), Stop>, Stop>> {
    let entry = module.entry_points().next()?;
    let (stage, binary) = (Stage::of(entry.model)?, module.encode());
    let shader =
        Shader { name: String::new(), stage, entry: entry.name, binary, is_partner: false };
    let both_ways = || {
        Ok(match naga::translate(&shader, None, language)? {
            Made::Text(text) if language == Language::Wgsl => {
                naga::translate(&shader, Some(&text), Language::Spv).map(drop)
            }
            _ => Ok(()),
        })
    };
    sheltered(both_ways).ok()?
}
