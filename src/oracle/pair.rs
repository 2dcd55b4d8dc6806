//! Comparing two scenes that a user says are equivalent.

use super::{Assessment, Case, Examiner, Halt, Validation, Verdict};
use isoshade_judge::Relation;

impl Examiner {
    /// The verdict on two named cases that must give the same outputs.
    pub fn compare(
        &mut self,
        [(a_name, a), (b_name, b)]: [(&str, &Case); 2],
    ) -> Result<Assessment, Halt> {
        let about = |name: &str, it: Assessment| Assessment {
            detail: format!("in {name}, {}", it.detail),
            ..it
        };
        let relation = match (&a.standard, &b.standard) {
            (Ok(a), Ok(b)) => Some(isoshade_judge::compare(a, b)),
            _ => None,
        };
        if let Some(Relation::Broken(how)) = relation {
            return Ok(Assessment::new(
                Verdict::Mismatch,
                format!("the shaders themselves differ: {how}"),
            ));
        }
        let first = self.examine(a, None, Validation::Always)?;
        if first.verdict != Verdict::Pass {
            return Ok(about(a_name, first));
        }
        // Unless both are judged, only their outputs can be compared.
        let standard =
            if b.standard.is_ok() && a.standard.is_err() { &a.standard } else { &b.standard };
        let b = Case { scene: b.scene.clone(), standard: standard.clone() };
        let may_be_cut_short =
            [a, &b].iter().any(|it| it.standard.as_ref().is_err_and(|why| self.may_cut_short(why)));
        let baseline = first.outputs.filter(|_| b.needs_baseline() && !may_be_cut_short);
        let second = self.examine(&b, baseline.as_ref(), Validation::Always)?;
        Ok(match second.verdict {
            Verdict::Pass if b.standard.is_err() && baseline.is_none() => Assessment::new(
                Verdict::Unsupported,
                "outputs that can be neither judged nor compared",
            ),
            Verdict::Pass => second,
            // Nothing shows that the two are equivalent.
            Verdict::Mismatch if baseline.is_some() => {
                Assessment { blame: None, ..about(b_name, second) }
            }
            _ => about(b_name, second),
        })
    }
}
