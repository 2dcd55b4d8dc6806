//! What a candidate must be before a test may see it.

use std::io::ErrorKind;

use isoshade_judge::{Case, Standard};
use isoshade_judge::{Judgement, Options, Refusal};
use isoshade_scene::{Scene, ShaderId};
use isoshade_spirv::Binary;
use isoshade_tools::Unavailable;
use isoshade_tools::Validity;

/// What every candidate must be, besides failing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// Valid. Only steps or a user's command see it.
    Valid,
    /// An executor runs it, so it also gains no undefined behaviour and no endless loop.
    Defined,
    /// It shows a mismatch, so the judge must also run it to its end.
    Judged,
}

impl Demand {
    /// Whether the judge's word on `candidate` lets it take the place of `best`.
    pub(super) fn is_met(self, candidate: &Case, best: &Case) -> bool {
        let is_sound = match (self, &candidate.standard, &best.standard) {
            (Self::Valid, ..) => return true,
            (Self::Judged, Ok(judgement), _) => {
                // No run can show an output to be wrong that may be anything.
                let outputs = judgement.constrained();
                outputs.constrained > 0 || outputs.written == 0
            }
            (Self::Judged, Err(_), _) => false,
            (_, Ok(_), _) | (_, _, Err(Refusal::Undefined(_))) => true,
            (_, Err(new), Err(old)) => std::mem::discriminant(new) == std::mem::discriminant(old),
            (_, Err(_), Ok(_)) => false,
        };
        let ends = |it: &Case| it.standard.as_ref().is_ok_and(Judgement::surely_ends);
        // The judge skips a loop whose end is too close to call, and would not see a cut make it endless.
        let may_not_end = self != Self::Judged && !ends(best);
        is_sound && (ends(candidate) || may_not_end) && candidate.scene.link() >= best.scene.link()
    }
}

/// Who makes sure that a candidate is valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vetting {
    /// The search, before a trial sees it.
    First,
    /// The trial, once it has seen the candidate fail. Most do not, and a run of a step costs less
    /// than one of the validator.
    ByTrial,
}

/// What the validator says. A module that makes it die, or on which it is stopped, counts as not valid.
pub fn validity(binary: &Binary) -> Result<Validity, Unavailable> {
    match isoshade_scene::load::validity_like(binary, binary) {
        Ok(validity) => Ok(validity),
        Err(error) if matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::Interrupted) => {
            Ok(Validity::Invalid(error.to_string()))
        }
        Err(error) => Err(Unavailable(format!("cannot run spirv-val: {error}"))),
    }
}

/// The judge, on not much more fuel than a start needs: many cuts make a loop endless.
pub struct Judge(Options);

impl Judge {
    /// How many times longer than the start a candidate may take.
    const MARGIN: u64 = 8;
    /// A start that the judge cannot run is cut with the usual fuel divided by this, if only its
    /// validity matters.
    const THRIFT: u64 = 512;

    pub fn for_cuts_of(start: &Case, demand: Demand) -> Self {
        let usual = Options::default();
        Self(match (&start.standard, demand) {
            (Ok(judgement), _) => Options::for_times(Self::MARGIN, judgement),
            (Err(_), Demand::Valid) => Options {
                fuel: usual.fuel / Self::THRIFT,
                scene_fuel: usual.scene_fuel / Self::THRIFT,
                ..usual
            },
            (Err(_), _) => usual,
        })
    }

    pub fn standard(&self, scene: &Scene) -> Standard {
        isoshade_judge::judge(scene, &self.0)
    }

    /// What is certain of a shader; nothing, if the judge cannot run it.
    pub fn profile(&self, case: &Case, shader: ShaderId) -> isoshade_judge::Profile {
        let options = Options { profile: Some(shader), ..self.0 };
        let judged = case.standard.is_ok().then(|| isoshade_judge::judge(&case.scene, &options));
        judged.and_then(|it| it.ok()?.profile().cloned()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use isoshade_scene::{Link, reflect, wgsl};

    use super::*;

    #[test]
    fn no_cut_of_a_mismatch_keeps_a_loop_that_the_judge_skips() {
        let case = |code: &str| {
            let text = format!(
                "@group(0) @binding(0) var<storage, read_write> out: u32;
                 @compute @workgroup_size(1) fn main() {{ out = 1; var x = 3.0; {code} }}"
            );
            Case::new(reflect(&wgsl::first_shader(&text).unwrap(), 0).unwrap())
        };
        let best = case("if x / 3.0 < 1.0 { while x > 0.0 { x -= 1.0; } }");
        let endless = case("if x / 3.0 < 1.0 { while x > 0.0 { } }");
        assert!(!endless.standard.as_ref().unwrap().surely_ends());
        assert!(!Demand::Judged.is_met(&endless, &best));
        assert!(Demand::Judged.is_met(&case("while x > 0.0 { x -= 1.0; }"), &best));
    }

    #[test]
    fn no_cut_leaves_a_vertex_shader_fitting_its_partner_worse() {
        let shader = |output: &str| {
            let text = format!(
                "struct Out {{ @builtin(position) place: vec4f, {output} }}
                 @vertex fn main() -> Out {{ return Out(); }}"
            );
            wgsl::first_shader(&text).unwrap()
        };
        let flat = |ty: &str| format!("@location(0) @interpolate(flat) value: {ty}");
        let best = Case::new(reflect(&shader(&flat("vec3i")), 0).unwrap());
        for (output, link) in [
            (flat("vec3i"), Link::Exact),
            (flat("vec4i"), Link::Resized),
            (String::new(), Link::Missing),
            (flat("vec3u"), Link::Mistyped),
        ] {
            let cut = Case::new(best.scene.with_shader(best.scene.subjects()[0], shader(&output)));
            assert_eq!(cut.scene.link(), link);
            assert_eq!(Demand::Defined.is_met(&cut, &best), link == Link::Exact, "{link:?}");
        }
    }
}
