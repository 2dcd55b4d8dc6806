//! Telling a writer's fault from its reader's, where that reader is not the standard for the language.

use std::sync::Arc;

use isoshade_judge::Case;
use isoshade_targets::{Hop, Outcome, Role, Setup, Step, Target, compiler};

use super::{Scrutiny, Tester};
use crate::oracle::{Assessment, NoVerdict, Verdict};

impl Tester {
    /// Holds `failure` against the writer alone, if it names a writer and its reader together, and that
    /// reader handles what another writer makes of the same shaders.
    pub(super) fn ask_other_writer(
        &mut self,
        failure: &mut Assessment,
        (case, outcome): (&Case, &Outcome),
        scrutiny: Scrutiny,
    ) -> Result<(), NoVerdict> {
        let Some(blame) = &mut failure.blame else { return Ok(()) };
        let hop = |at: &usize| outcome.route.get(*at);
        let [Some(writer), Some(Hop { role: Role::Check | Role::Return, .. })] =
            Vec::from_iter(blame.hops.iter().map(hop))[..]
        else {
            return Ok(());
        };
        let Some(other) = compiler::other_writer(&*writer.compiler) else { return Ok(()) };
        let target = Target::judging(vec![Step::new(other)]);
        if target
            .route()
            .unwrap_or_default()
            .iter()
            .any(|it| it.compiler.version(&it.settings).is_err())
        {
            return Ok(());
        }
        let is_before = |it: &&isoshade_targets::Product| {
            it.hop < blame.hops[0] && outcome.route[it.hop].role != Role::Check
        };
        let received = match outcome.products.iter().rfind(is_before) {
            Some(it) => &Case::new(it.scene.clone()),
            None => case,
        };
        // A refusal has no need of a fresh process, nor of the validator's words.
        let scrutiny =
            if scrutiny.is_provisional() { Scrutiny::Screening(None) } else { Scrutiny::OnFailure };
        let (own, limits) = (Arc::clone(&self.setup), self.runner.limits());
        self.switch(Arc::new(Setup::unprobed(target)), limits);
        let answer = super::passing_over(self.test_alone(received, None, scrutiny).map(Some));
        self.switch(own, limits);
        if answer?.is_some_and(|it| it.0.verdict == Verdict::Pass) {
            blame.hops.truncate(1);
            blame.parts.truncate(1);
            blame.name.clone_from(&writer.name);
        }
        Ok(())
    }
}
