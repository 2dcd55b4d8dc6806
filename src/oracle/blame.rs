//! Whose fault it is when a hop or the executor stops, or a product is wrong.

use isoshade_targets::{Fault, Hop, Outcome, Part, Role, Stop};
use isoshade_tools::Unavailable;

use super::{Assessment, Blame, NoVerdict, Oracle, Verdict};

impl Oracle<'_> {
    /// The verdict on the stop of the hop `at`, or of the executor.
    pub fn stopped(
        &self,
        outcome: &Outcome,
        at: usize,
        stop: &Stop,
    ) -> Result<Assessment, NoVerdict> {
        let (hop, writer) = (outcome.route.get(at), outcome.writer_before(at));
        let (verdict, culprits) = match (stop.fault, hop.map(|it| it.role), writer) {
            (Fault::Ours, ..) => return Err(NoVerdict::SelfCheck(stop.message.clone())),
            (Fault::Stopped, ..) => return Err(NoVerdict::Stopped),
            (Fault::Environment, ..) => {
                let why = format!("the target {} cannot run: {}", self.setup.target, stop.message);
                return Err(Unavailable(why).into());
            }
            (Fault::Unsupported, ..) => {
                let detail = hop.and_then(task).unwrap_or_default() + &stop.message;
                return Ok(Assessment::new(Verdict::Unsupported, detail));
            }
            (fault, _, Some(_)) if fault.is_refusal() && asks_for_extension(&stop.message) => {
                let detail = format!("an extension that the text asks for: {}", stop.message);
                return Ok(Assessment::new(Verdict::Unsupported, detail));
            }
            (Fault::Rejected | Fault::RefusedText, Some(Role::Validate), _) => {
                (Verdict::InvalidOutput, vec![at - 1])
            }
            (Fault::InvalidInput, _, Some(writer)) => (Verdict::InvalidOutput, vec![writer]),
            (Fault::RefusedText, Some(Role::Check | Role::Return), Some(writer)) => {
                (Verdict::InvalidOutput, vec![writer, at])
            }
            (Fault::RefusedText, _, Some(writer)) => (Verdict::Rejected, vec![writer, at]),
            (Fault::Rejected | Fault::RefusedText | Fault::InvalidInput, ..) => {
                (Verdict::Rejected, vec![at])
            }
            (Fault::Hang, None, Some(writer)) if self.setup.target.executor.is_reference() => {
                (Verdict::Hang, vec![writer])
            }
            (Fault::Accepted, ..) => (Verdict::AcceptedInvalid, vec![at]),
            (Fault::Crash, ..) => (Verdict::Crash, vec![at]),
            (Fault::Hang, ..) => (Verdict::Hang, vec![at]),
            (Fault::InvalidOutput, ..) => (Verdict::InvalidOutput, vec![at]),
            (Fault::DeviceLost, ..) => (Verdict::DeviceLost, vec![at]),
        };
        Ok(Assessment {
            blame: Some(self.blame(outcome, &culprits, at)),
            failing_shader: outcome.failing_shader,
            log: stop.log.clone(),
            is_refusal: stop.fault.is_refusal(),
            ..Assessment::new(verdict, &stop.message)
        })
    }

    /// The verdict on a program that has `error`. The part that reads it must refuse it.
    pub fn on_invalid(&self, error: &str, outcome: &Outcome) -> Result<Assessment, NoVerdict> {
        match &outcome.stop {
            Some((at, stop)) if !stop.fault.is_refusal() && stop.fault != Fault::Unsupported => {
                self.stopped(outcome, *at, stop)
            }
            _ => Ok(Assessment::new(Verdict::Pass, format!("refused, as it must be: {error}"))),
        }
    }

    /// The blame of `culprits`, for a failure that the hop `seen_at` has shown.
    pub(super) fn blame(&self, outcome: &Outcome, culprits: &[usize], seen_at: usize) -> Blame {
        let part = |at: usize| outcome.route.get(at).map_or(Part::Executor, |hop| hop.part);
        let name = |&at: &usize| {
            outcome.route.get(at).map_or_else(|| self.setup.blamed_executor(), |it| it.name.clone())
        };
        let mut names: Vec<String> = culprits.iter().map(name).collect();
        names.dedup();
        Blame {
            hops: culprits.to_vec(),
            name: names.join("+"),
            parts: culprits.iter().map(|&at| part(at)).collect(),
            seen_at: Some(part(seen_at)),
        }
    }

    /// The blame of all the steps and the executor, where nothing tells them apart.
    pub(super) fn whole_target(&self, outcome: &Outcome) -> Blame {
        let end = outcome.route.len();
        let is_part = |&at: &usize| outcome.route.get(at).is_none_or(|hop| hop.role == Role::Step);
        self.blame(outcome, &Vec::from_iter((0..=end).filter(is_part)), end)
    }
}

/// The hops that answer for what the product of the hop `at` means.
pub(super) fn makers(outcome: &Outcome, at: usize) -> Vec<usize> {
    let hop = &outcome.route[at];
    match outcome.writer_before(at).filter(|_| hop.role != Role::Step) {
        Some(writer) if hop.compiler.is_reference() => vec![writer],
        Some(writer) => vec![writer, at],
        None => vec![at],
    }
}

/// How a message starts that is not the step's own.
fn task(hop: &Hop) -> Option<String> {
    Some(match hop.role {
        Role::Step => return None,
        Role::Bridge => format!("the bridge to {}: ", hop.compiler.output()),
        Role::Validate => "the validator: ".to_owned(),
        Role::Check | Role::Return => format!("the way back from {}: ", hop.compiler.input()),
    })
}

/// Whether a reader has met the `#error` with which a writer ends a list of extensions that would each do.
fn asks_for_extension(message: &str) -> bool {
    message.split_once("#error").is_some_and(|(_, said)| said.to_lowercase().contains("extension"))
}
