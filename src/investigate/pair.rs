//! Comparing two scenes that a user says are equivalent.

use isoshade_judge::{Case, Relation};

use super::{Scrutiny, Tester};
use crate::oracle::{Assessment, NoVerdict, Verdict};

impl Tester {
    /// The verdict on two named cases that must give the same outputs, and the case that it is of.
    pub fn compare<'c>(
        &mut self,
        [(a_name, a), (b_name, b)]: [(&str, &'c Case); 2],
    ) -> Result<(&'c Case, Assessment), NoVerdict> {
        let about = |name: &str, it: Assessment| Assessment {
            detail: format!("in {name}, {}", it.detail),
            ..it
        };
        if let (Ok(first), Ok(second)) = (&a.standard, &b.standard)
            && let Relation::Broken(how) = isoshade_judge::compare(first, second)
        {
            let detail = format!("the shaders themselves differ: {how}");
            return Ok((b, Assessment::new(Verdict::Mismatch, detail)));
        }
        let first = self.test(a, None, Scrutiny::Full)?;
        if first.verdict != Verdict::Pass {
            return Ok((a, about(a_name, first)));
        }
        // Unless both are judged, only their outputs can be compared.
        let standard =
            if b.standard.is_ok() && a.standard.is_err() { &a.standard } else { &b.standard };
        let compared = Case { scene: b.scene.clone(), standard: standard.clone() };
        let expected = first.outputs.filter(|_| compared.needs_baseline());
        let second = self.test(&compared, expected.as_ref(), Scrutiny::Full)?;
        let assessment = match second.verdict {
            Verdict::Pass if compared.standard.is_err() && expected.is_none() => Assessment::new(
                Verdict::Unsupported,
                "outputs that can be neither judged nor compared",
            ),
            Verdict::Pass => second,
            // Nothing shows that the two are equivalent.
            Verdict::Mismatch if expected.is_some() => {
                Assessment { blame: None, ..about(b_name, second) }
            }
            _ => about(b_name, second),
        };
        Ok((b, assessment))
    }
}
