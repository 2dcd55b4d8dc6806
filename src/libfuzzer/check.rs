//! What a variant, and a compiler's product, are held to.

use super::{Harness, Test};
use crate::investigate::Known;
use crate::logs::Signature;
use crate::oracle::{Assessment, Change, Verdict};
use isoshade_judge::Case;
use isoshade_scene::{Scene, Shader, load};
use isoshade_spirv::{Binary, Module};
use isoshade_tools::{Panic, Validity};

/// Says whether a variant is worth keeping, or how it fails.
pub type Check<'c> = &'c dyn Fn(&Candidate) -> Result<bool, Failure>;

/// How a variant has failed.
pub struct Failure {
    pub signature: Signature,
    pub detail: String,
}

impl Failure {
    /// A failure of `part`.
    pub fn new(verdict: Verdict, part: &str, detail: String) -> Self {
        let signature = Signature::placed(&Assessment::new(verdict, &detail)).blaming(part);
        Self { signature, detail }
    }
}

/// A test's variant, or what reduction has left of it.
pub struct Candidate<'c> {
    pub harness: Harness,
    pub test: &'c Test,
    pub known: &'c Known,
    binary: Binary,
}

impl<'c> Candidate<'c> {
    pub fn new(harness: Harness, test: &'c Test, known: &'c Known, module: &Module) -> Self {
        Self { harness, test, known, binary: module.encode() }
    }

    /// Another variant of the same reference.
    pub fn with(&self, module: &Module) -> Self {
        Self { binary: module.encode(), ..*self }
    }

    pub fn shader(&self) -> Shader {
        Shader { binary: self.binary.clone(), ..self.reference().scene[self.test.shader].clone() }
    }

    fn reference(&self) -> &Case {
        &self.test.prepared.case
    }

    fn scene(&self, binary: &Binary) -> Scene {
        self.reference().scene.with_binary(self.test.shader, binary.clone())
    }

    /// What `work` returns; nothing if it panics in a known way.
    pub fn survives<T>(&self, work: impl FnOnce() -> T) -> Result<Option<T>, Failure> {
        survives(self.harness, self.known, work)
    }

    /// Holds what `compile` makes of the variant against the reference. The variant itself is
    /// judged only before the compiler is blamed, which saves half of the judge's work.
    pub fn compiles(&self, compile: impl Fn(&Shader) -> Option<Binary>) -> Result<bool, Failure> {
        let Some(Some(product)) = self.survives(|| compile(&self.shader()))? else {
            return Ok(false);
        };
        self.holds(&product, self.harness.blames(), self.test.is_sampled)
    }

    /// Holds the variant against the reference.
    pub fn is_faithful(&self, validates: bool) -> Result<bool, Failure> {
        self.holds(&self.binary, Harness::Transformations.blames(), validates)
    }

    /// Whether the judge could run `made`, or how `part` has broken it.
    fn holds(&self, made: &Binary, part: &str, validates: bool) -> Result<bool, Failure> {
        let standard = self.reference().standard.as_ref().expect("the corpus is tested");
        let change = Change::of(standard, &self.scene(made));
        let is_kept = matches!(change, Change::Kept { .. });
        if let Some(why) = (validates || !is_kept).then(|| invalidity(made)).flatten() {
            return Err(Failure::new(Verdict::InvalidOutput, part, why));
        }
        match change {
            Change::Broken { how, .. } => Err(Failure::new(Verdict::Mismatch, part, how)),
            _ => Ok(is_kept),
        }
    }
}

/// What `work` returns; nothing if it panics in a `known` way.
pub fn survives<T>(
    harness: Harness,
    known: &Known,
    work: impl FnOnce() -> T,
) -> Result<Option<T>, Failure> {
    let crash = |panic: Panic| Failure::new(Verdict::Crash, harness.blames(), panic.to_string());
    match isoshade_tools::catch(work).map_err(crash) {
        Err(failure) if known.matching(&failure.signature).is_some() => Ok(None),
        result => result.map(Some),
    }
}

/// Why `binary` is not valid, as far as can be told on this machine.
fn invalidity(binary: &Binary) -> Option<String> {
    if let Err(error) = binary.decode() {
        return Some(error.cause);
    }
    match load::validity(binary) {
        Ok(Validity::Invalid(why)) => Some(why),
        _ => None,
    }
}
