//! The files of a report, which stands alone.

mod expect;
pub mod image;
mod json;
pub mod junit;
mod markdown;
mod readme;
mod reproduce;
mod scripts;

use crate::oracle::{Assessment, Case, Signature};
use crate::scene::{Scene, amber};
use crate::spirv::{Binary, text};
use crate::store::{Files, REPORT_JSON};
use crate::target::{Limits, Setup};
use crate::transform::Recipe;

/// All that is known of the first finding of a bucket.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'f> {
    /// The bucket's.
    pub signature: &'f Signature,
    /// The verdict on `variant`, in a fresh process.
    pub assessment: &'f Assessment,
    /// The target.
    pub setup: &'f Setup,
    /// What it was held to.
    pub limits: Limits,
    /// Where the reference came from.
    pub origin: &'f str,
    /// The reference.
    pub reference: &'f Case,
    /// What fails. With an empty recipe, it is the reference.
    pub variant: &'f Case,
    /// What makes the variant, after reduction.
    pub recipe: &'f Recipe,
    /// The number of transformations before reduction.
    pub unreduced_length: usize,
    /// Whether the campaign ended before the reduction did.
    pub is_cut_short: bool,
    /// The campaign's seed.
    pub seed: u64,
    /// The index of the test.
    pub test: u64,
}

impl Finding<'_> {
    /// The modules of the reference and of the variant.
    fn binaries(&self) -> [&Binary; 2] {
        [self.reference, self.variant].map(|case| &case.scene[self.recipe.shader].binary)
    }
}

fn assembly(binary: &Binary) -> String {
    binary.decode().map_or_else(|error| format!("; {error}\n"), |module| text::disassemble(&module))
}

fn add_module(files: &mut Files, name: &str, binary: &Binary) {
    files.push((format!("{name}.spv"), binary.to_bytes()));
    files.push((format!("{name}.spvasm"), assembly(binary).into()));
}

/// The files of the report on `finding`.
pub fn files(finding: &Finding) -> Files {
    let mut files = vec![
        ("recipe.json".to_owned(), finding.recipe.to_json().into()),
        (REPORT_JSON.to_owned(), json::report(finding).into()),
    ];
    let [reference, variant] = finding.binaries();
    add_module(&mut files, "reference", reference);
    add_module(&mut files, "variant", variant);
    if let Some(product) = &finding.assessment.product {
        add_module(&mut files, "compiled", &product[finding.recipe.shader].binary);
    }
    let scripts = scripts::all(finding);
    files.extend(
        scripts.iter().flatten().map(|(name, text)| ((*name).to_owned(), text.clone().into())),
    );
    if let Some(difference) = &finding.assessment.difference {
        files.extend(image::comparison(&finding.variant.scene[difference.resource], difference));
    }
    if !finding.assessment.log.is_empty() {
        files.push(("log.txt".to_owned(), finding.assessment.log.clone().into()));
    }
    let readme = readme::readme(finding, &files, scripts.err().as_deref());
    files.push(("README.md".to_owned(), readme.into()));
    files
}

/// The files that let a self-check failure be looked into.
pub fn self_check(
    reference: &Scene,
    recipe: &Recipe,
    variant: Option<&Binary>,
    why: &str,
) -> Files {
    let mut files = vec![
        ("why.txt".to_owned(), format!("isoshade {}: {why}\n", env!("CARGO_PKG_VERSION")).into()),
        ("recipe.json".to_owned(), recipe.to_json().into()),
    ];
    add_module(&mut files, "reference", &reference[recipe.shader].binary);
    variant.inspect(|variant| add_module(&mut files, "variant", variant));
    let script = amber::write(reference, "The reference of a self-check failure.");
    files.extend(script.map(|script| ("reference.amber".to_owned(), script.into())));
    files
}
