//! The files of a report, which stands alone.

mod expect;
pub mod front_end;
pub mod image;
pub mod interesting;
mod json;
pub mod junit;
mod markdown;
pub mod overview;
mod piglit;
pub mod portable;
mod readme;
pub mod related;
mod reproduce;
mod scripts;
pub mod site;
mod values;
mod wording;

use crate::investigate::{Failure, Finding};
use crate::store::{Files, Flight};
use isoshade_judge::Case;
use isoshade_mutate::transform::Recipe;
use isoshade_scene::{Api, Channel, Scene, Shader, ShaderId, Text, amber};
use isoshade_spirv::{Binary, text};
use isoshade_targets::{Setup, Work, gpu};
use isoshade_tools::Limits;

/// All that the report of a bucket says.
#[derive(Clone, Debug)]
pub struct Report<'f> {
    /// The smallest case that fails, and its cause.
    pub finding: &'f Finding,
    /// What the target was held to.
    pub limits: Limits,
    /// A target that passes it.
    pub baseline: Option<&'f Setup>,
    /// Where the reference came from.
    pub origin: &'f str,
    /// The reference.
    pub reference: &'f Case,
    /// What makes the variant, after reduction.
    pub recipe: Recipe,
    /// The number of transformations before reduction.
    pub unreduced_length: usize,
    /// The test, if a campaign has found the failure.
    pub test: Option<TestNumber>,
}

/// Which of a campaign's tests.
#[derive(Clone, Copy, Debug)]
pub struct TestNumber {
    /// The campaign's seed.
    pub seed: u64,
    /// The index among the tests of all the shards.
    pub index: u64,
}

impl<'f> Report<'f> {
    /// The report on the `finding` of a case that no recipe has made.
    pub fn of_case(finding: &'f Finding, case: &'f Case, origin: &'f str, limits: Limits) -> Self {
        let smallest = &finding.failure.case.scene[finding.shader(None)];
        let shader = survivor(&case.scene, &smallest.name);
        let recipe = Recipe::new(case.scene.fingerprint(), shader, Vec::new());
        Self {
            finding,
            limits,
            baseline: None,
            origin,
            reference: case,
            recipe,
            unreduced_length: 0,
            test: None,
        }
    }

    /// The index of the failing shader in the smallest scene.
    fn minimal_id(&self) -> ShaderId {
        self.finding.shader(Some(self.recipe.shader))
    }

    /// The failing shader of the smallest scene.
    fn minimal(&self) -> &Shader {
        &self.finding.failure.case.scene[self.minimal_id()]
    }

    /// The name and the text of the file that the target's first part reads, unless that is a module.
    fn minimal_text(&self) -> Option<(String, Text)> {
        let text = self.finding.failure.setup.target.delivered(self.minimal())?.ok()?;
        Some((text.language.file_name("minimal", self.minimal().stage), text))
    }

    /// The name and the text of the failing module as source, if what is compiled from that fails too.
    fn written(&self) -> Option<(String, &Text)> {
        let written = self.finding.written.as_ref()?;
        let stem = if written.is_minimal { "minimal" } else { "written" };
        Some((format!("{stem}.{}", written.text.language.key()), &written.text))
    }

    fn title(&self) -> String {
        let Finding { signature, cause, failure, .. } = self.finding;
        wording::title(signature, Some(cause), failure.assessment.verdict)
    }

    fn explanation(&self) -> String {
        let Finding { cause, failure, .. } = self.finding;
        let is_float = self.wrong_values().iter().any(|it| matches!(it.channel, Channel::Float(_)));
        wording::explanation(
            cause,
            failure.assessment.verdict,
            failure.setup.target.language,
            is_float,
        )
    }

    /// The first few values of a wrong output, if any is certain.
    fn wrong_values(&self) -> Vec<values::WrongValue> {
        let Failure { case, assessment, .. } = &self.finding.failure;
        let difference = assessment.difference.as_ref().filter(|_| !assessment.is_undefined);
        difference.map(|it| values::wrong(case, it)).unwrap_or_default()
    }

    /// What was changed in the smallest scene, for a device to run it.
    fn lowered(&self) -> Vec<String> {
        let failure = &self.finding.failure;
        let executor = &failure.setup.target.executor;
        let is_direct = executor.is_reference()
            || executor.api() == Api::OpenGl
            || executor.work() == Work::Compiling;
        let has_run =
            failure.setup.adapter.is_some() && failure.failing_step().is_none() && !is_direct;
        if has_run { gpu::lowerings(&failure.case.scene) } else { Vec::new() }
    }

    /// The shaders of the reference, of the variant, and of the smallest case.
    fn shaders(&self) -> [&Shader; 3] {
        let variant = &self.finding.variant.scene;
        [
            &self.reference.scene[self.recipe.shader],
            variant.invalid_shader().unwrap_or_else(|| &variant[self.recipe.shader]),
            self.minimal(),
        ]
    }
}

pub use crate::investigate::survivor;

/// The number of instructions in a module.
pub fn instructions(binary: &Binary) -> Option<usize> {
    binary.decode().ok().map(|module| module.instructions.len())
}

/// The size of a shader, and its unit: the lines of the text that a compiler gets, or else its instructions.
pub fn size(shader: &Shader) -> (usize, &'static str) {
    match shader.delivered().and_then(Result::ok).or_else(|| shader.source.clone()) {
        Some(text) => (lines(&text.as_str()), "lines"),
        None => (instructions(&shader.binary).unwrap_or(0), "instructions"),
    }
}

/// The number of lines in `text` that are not blank.
fn lines(text: &str) -> usize {
    text.lines().filter(|it| !it.trim().is_empty()).count()
}

/// A module as text.
pub fn assembly(binary: &Binary) -> String {
    binary.decode().map_or_else(|error| format!("; {error}\n"), |module| text::disassemble(&module))
}

/// A module as `NAME.spv` and `NAME.spvasm`.
pub fn module(name: &str, binary: &Binary) -> Files {
    vec![
        (format!("{name}.spv"), binary.to_bytes()),
        (format!("{name}.spvasm"), assembly(binary).into()),
    ]
}

/// A shader's source as `NAME.wgsl`, after what is printed of that; or else its [`module`].
pub fn shader(name: &str, shader: &Shader) -> Files {
    let Some(source) = &shader.source else { return module(name, &shader.binary) };
    let printed = source.printing.and_then(|_| shader.delivered()?.ok());
    let each = printed.iter().chain([source]);
    each.map(|it| (it.language.file_name(name, shader.stage), it.bytes.clone())).collect()
}

/// The files of the report on a finding.
pub fn files(report: &Report) -> Files {
    let Failure { case, assessment, .. } = &report.finding.failure;
    let mut files = vec![("recipe.json".to_owned(), report.recipe.to_json().into())];
    for (name, own) in ["reference", "variant", "minimal"].into_iter().zip(report.shaders()) {
        files.extend(shader(name, own));
    }
    if let Some((name, text)) = report.minimal_text() {
        // OpenGL gets another text than Vulkan does.
        files.iter_mut().filter(|it| it.0 == name).for_each(|it| it.1.clone_from(&text.bytes));
    }
    if let Some(product) = &assessment.product {
        files.extend(module("compiled", &product[report.minimal_id()].binary));
    }
    let (scripts, no_script) = scripts::all(report);
    let text = report.written().map(|(name, it)| (name, it.as_str().into_owned()));
    let log = Some(("log.txt".to_owned(), assessment.log.clone())).filter(|(_, it)| !it.is_empty());
    let texts = scripts
        .into_iter()
        .chain(text)
        .chain(reproduce::script(report))
        .chain(piglit::shader_test(&report.finding.failure).map(|it| (piglit::FILE.to_owned(), it)))
        .chain(assessment.input_text.clone())
        .chain(assessment.output_text.clone())
        .chain(log);
    files.extend(texts.map(|(name, text)| (name, text.into())));
    if let Some(difference) = &assessment.difference {
        files.extend(image::comparison(&case.scene[difference.resource], difference));
    }
    let reproduction = reproduce::reproduction(report, no_script.as_deref());
    let json = json::report(report, &reproduction);
    files.push(("README.md".to_owned(), readme::readme(report, &files, reproduction).into()));
    json::add_to(&mut files, json);
    portable::make(&mut files);
    files
}

/// The files of a test that was in flight when the machine went down.
pub fn suspect(Flight { test, target, scene }: &Flight, event: &str) -> Files {
    let why =
        format!("{event} while {target} ran this scene, which was made from {}.", test.reference);
    let mut files = vec![("why.txt".to_owned(), format!("{why}\n").into())];
    files.extend(
        scene.subjects().into_iter().flat_map(|id| shader(&format!("shader{}", id.0), &scene[id])),
    );
    files.extend(amber::write(scene, &why).map(|script| ("test.amber".to_owned(), script.into())));
    files
}

/// The files that let a self-check failure be looked into.
pub fn self_check(
    reference: &Scene,
    recipe: &Recipe,
    variant: Option<&Shader>,
    why: &str,
) -> Files {
    let mut files = vec![
        ("why.txt".to_owned(), format!("isoshade {}: {why}\n", env!("CARGO_PKG_VERSION")).into()),
        ("recipe.json".to_owned(), recipe.to_json().into()),
    ];
    files.extend(shader("reference", &reference[recipe.shader]));
    files.extend(variant.into_iter().flat_map(|variant| shader("variant", variant)));
    let script = amber::write(reference, "The reference of a self-check failure.");
    files.extend(script.map(|script| ("reference.amber".to_owned(), script.into())));
    files
}
