//! The bugs that have been met, which all the jobs share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use isoshade_judge::Case;
use isoshade_mutate::transform::Kind;

use super::{Cause, Finding, Known, KnownBug};
use crate::logs::Signature;

/// The most reports of one symptom for which no trigger was found. Later findings are investigated as
/// fully, and then counted with the last.
const MAX_UNEXPLAINED: usize = 3;

/// Findings that share a cause.
#[derive(Clone, Debug)]
pub struct Bucket {
    /// What its report is named by. That of a report from before causes were found by experiment is
    /// not its cause's.
    pub signature: Signature,
    /// The cause.
    pub cause: Cause,
    /// Further causes, which are taken for other forms of the same bug.
    pub forms: Vec<Cause>,
    /// The kind of transformation that its report's recipe ends with.
    pub kind: Option<Kind>,
    /// Whether its report is written, or is being worked on.
    pub has_report: bool,
    /// Whether a finding of it waits in a campaign's queue, with a report that is not reduced.
    pub is_waiting: bool,
    /// Whether a fresh process has shown it with today's compilers.
    pub is_confirmed: bool,
    /// The entry of the known bugs whose witness still fails with this cause.
    pub witnessed: Option<Signature>,
    /// The name of the folder in isoshade's own `reports/` that describes it.
    pub described: Option<String>,
    /// The smallest case of a known or described bug, which has failed in this run.
    pub witness: Option<Arc<Case>>,
}

impl Bucket {
    /// A bucket with nothing in it.
    pub fn of(cause: Cause) -> Self {
        let signature = cause.signature();
        Self {
            signature,
            cause,
            forms: Vec::new(),
            kind: None,
            has_report: false,
            is_waiting: false,
            is_confirmed: false,
            witnessed: None,
            described: None,
            witness: None,
        }
    }

    fn causes(&self) -> impl Iterator<Item = &Cause> {
        std::iter::once(&self.cause).chain(&self.forms)
    }

    /// Whether `cause` is that of one of its further forms.
    pub(super) fn has_form(&self, cause: &Cause) -> bool {
        self.forms.iter().any(|it| it.is_same(cause))
    }

    fn add_form(&mut self, form: Cause) {
        if !self.causes().any(|it| *it == form) {
            self.forms.push(form);
        }
    }
}

/// Where the bucket of `cause` is.
fn position(all: &[Bucket], cause: &Cause) -> Option<usize> {
    let own = all.iter().position(|it| it.cause.is_same(cause));
    own.or_else(|| all.iter().position(|it| it.has_form(cause)))
}

/// The same, for a finding. A form of a described bug first joins the bucket of another form that is reported or
/// known, or one that lists it.
fn destination(all: &mut Vec<Bucket>, cause: &Cause) -> Option<usize> {
    let at = position(all, cause)?;
    let (own, is_reported) = (&all[at], |it: &Bucket| it.has_report || it.is_waiting);
    let is_sibling = |it: &Bucket| {
        let is_alike = it.described == own.described && it.cause.is_of_one_kind_with(&own.cause);
        (is_reported(it) || it.witnessed.is_some()) && is_alike || it.has_form(&own.cause)
    };
    let may_join = own.described.is_some() && own.witnessed.is_none() && !is_reported(own);
    let Some(sibling) = all.iter().position(is_sibling).filter(|_| may_join) else {
        return Some(at);
    };
    let (joining, sibling) = (all.remove(at), sibling - usize::from(at < sibling));
    joining.causes().for_each(|it| all[sibling].add_form(it.clone()));
    Some(sibling)
}

/// Every bucket.
#[derive(Debug, Default)]
pub struct Buckets(Mutex<Vec<Bucket>>);

/// The right to write a bucket's report. Unless it is kept, another failure gets it.
pub struct Claim<'b> {
    buckets: &'b Buckets,
    bucket: Bucket,
    is_kept: bool,
}

impl Buckets {
    /// Adds a bucket that an earlier run or a witness has shown, or what it adds to one that is there.
    pub fn add(&self, new: Bucket) {
        let mut all = self.lock();
        match all.iter_mut().find(|it| it.cause.is_same(&new.cause)) {
            Some(old) => {
                new.forms.into_iter().for_each(|it| old.add_form(it));
                old.is_confirmed |= new.is_confirmed;
                old.witnessed = old.witnessed.take().or(new.witnessed);
                old.described = old.described.take().or(new.described);
                old.kind = new.kind.filter(|_| new.witness.is_some()).or(old.kind);
                old.witness = old.witness.take().or(new.witness);
                if old.cause.trigger.is_none() && new.cause.trigger.is_some() {
                    (old.cause.trigger, old.cause.pass) = (new.cause.trigger, new.cause.pass);
                    old.cause.languages = new.cause.languages;
                }
            }
            None => all.push(new),
        }
    }

    /// Each bucket once for each of its causes for which `test` holds, with that as its cause.
    pub fn by_cause(&self, test: impl Fn(&Cause) -> bool) -> Vec<Bucket> {
        let all = self.lock();
        let pairs = all.iter().flat_map(|bucket| bucket.causes().map(move |it| (bucket, it)));
        let with =
            |(bucket, cause): (&Bucket, &Cause)| Bucket { cause: cause.clone(), ..bucket.clone() };
        pairs.filter(|(_, cause)| test(cause)).map(with).collect()
    }

    /// Those for which `test` holds.
    pub fn filtered(&self, test: impl Fn(&Bucket) -> bool) -> Vec<Bucket> {
        self.lock().iter().filter(|it| test(it)).cloned().collect()
    }

    /// The bucket of `signature`.
    pub fn get(&self, signature: &Signature) -> Option<Bucket> {
        self.filtered(|it| it.signature == *signature).pop()
    }

    /// The known bug that the bucket of `signature` is. One that an experiment has named is known only
    /// while its witness fails.
    pub fn known<'k>(&self, signature: &Signature, known: &'k Known) -> Option<&'k KnownBug> {
        match self.get(signature) {
            Some(bucket) if bucket.cause.is_by_experiment() => known.matching(&bucket.witnessed?),
            _ => known.matching(signature),
        }
    }

    /// Marks a confirmed failure's bucket as waiting; or gives its signature, if it needs no such finding.
    pub(super) fn reserve(&self, new: Bucket) -> Result<Bucket, Signature> {
        let mut all = self.lock();
        let bucket = match destination(&mut all, &new.cause) {
            Some(at) => &mut all[at],
            None => all.push_mut(new),
        };
        bucket.is_confirmed = true;
        if bucket.has_report || std::mem::replace(&mut bucket.is_waiting, true) {
            return Err(bucket.signature.clone());
        }
        Ok(bucket.clone())
    }

    /// Says that no finding of the bucket of `signature` waits any more.
    pub fn release(&self, signature: &Signature) {
        let mut all = self.lock();
        all.iter_mut().filter(|it| it.signature == *signature).for_each(|it| it.is_waiting = false);
    }

    /// Takes on the report of a confirmed failure's bucket; or gives the signature of the one that it has.
    pub(super) fn claim(&self, new: Bucket) -> Result<Claim<'_>, Signature> {
        let mut all = self.lock();
        let is_alike =
            |it: &Bucket| it.cause.case.is_some() && it.cause.symptom == new.cause.symptom;
        let is_crowded =
            is_alike(&new) && all.iter().filter(|it| is_alike(it)).count() >= MAX_UNEXPLAINED;
        let has_like_form = |it: &Bucket| {
            (it.has_report || it.witness.is_some())
                && it.causes().any(|own| own.is_form_of(&new.cause))
        };
        let same = destination(&mut all, &new.cause).or_else(|| {
            let at = all.iter().position(has_like_form)?;
            all[at].add_form(new.cause.clone());
            Some(at)
        });
        let at = same.or_else(|| all.iter().rposition(is_alike).filter(|_| is_crowded));
        let bucket = match at {
            Some(at) => &mut all[at],
            None => all.push_mut(new),
        };
        bucket.is_confirmed = true;
        match std::mem::replace(&mut bucket.has_report, true) {
            true => Err(bucket.signature.clone()),
            false => Ok(Claim { buckets: self, bucket: bucket.clone(), is_kept: false }),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Bucket>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Claim<'_> {
    pub fn bucket(&self) -> &Bucket {
        &self.bucket
    }

    /// Gives the bucket what its first finding has shown.
    pub fn keep(mut self, finding: &Finding) {
        self.bucket.cause.clone_from(&finding.cause);
        if !finding.is_witness {
            self.bucket.kind = finding.recipe.last().map(|it| it.kind());
        }
        self.is_kept = true;
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        for bucket in
            self.buckets.lock().iter_mut().filter(|it| it.signature == self.bucket.signature)
        {
            (bucket.has_report, bucket.kind) = (self.is_kept, self.bucket.kind);
            bucket.cause.clone_from(&self.bucket.cause);
        }
    }
}

#[cfg(test)]
mod tests {
    use isoshade_mutate::trigger::Trigger;

    use super::*;

    #[test]
    fn a_form_with_a_message_is_known_by_that_alone() {
        let said = |it| Cause::bare(format!("rejected in naga: {it}").parse().unwrap());
        let (first, form) =
            (said("a switch has two defaults"), said("a case falls out of its switch"));
        let explained = Cause { trigger: Trigger::of_operation("OpSwitch"), ..form.clone() };
        let buckets = Buckets::default();
        buckets.add(Bucket {
            forms: vec![explained],
            has_report: true,
            ..Bucket::of(first.clone())
        });
        assert_eq!(buckets.claim(Bucket::of(form)).err(), Some(first.signature()));
    }
}
