//! `isoshade run`.

use std::path::PathBuf;

use super::status::{Error, Status};
use super::verdicts::{self, Verdicts};
use super::{Output, inputs, options};
use crate::investigate::{Layer, Tester};
use crate::oracle::{Assessment, Verdict};
use crate::report;
use crate::store::{Files, OutFolder};
use isoshade_judge::Case;
use isoshade_scene::load::{LoadError, Problem};
use isoshade_scene::{Language, Outputs, Scene};
use isoshade_tools::Unavailable;
use isoshade_tools::system;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Shaders, Amber scripts, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Give the target its shaders in this form [default: for a file of WGSL, wgsl, or the glsl or hlsl that the
    /// target reads in its place; otherwise spv]
    #[arg(long, value_name = "L", value_parser = options::language())]
    language: Option<Language>,
    /// Give Amber's own verdict: check the EXPECT lines, and do not ask the judge
    #[arg(long)]
    expect_only: bool,
    /// Save each output as DIR/N/NAME.bin, and each image as NAME.png too; N counts the results from 0
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run each scene once more under the Khronos validation layer, and stop at a misuse of Vulkan
    #[arg(long)]
    layer: bool,
    #[command(flatten)]
    naming: verdicts::Options,
    #[command(flatten)]
    targets: options::Targets,
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    let verdicts = Verdicts::new(&arguments.targets, &arguments.naming, output)?;
    let tester = |setup: &_| Tester::new(std::sync::Arc::clone(setup), arguments.targets.limits());
    let mut testers = Vec::from_iter(verdicts.setups.iter().map(tester));
    if arguments.layer {
        testers.iter_mut().try_for_each(put_under_layer)?;
    }
    let (mut status, mut results) = (Status::Fine, 0);
    let mut out = arguments.out.as_ref().map(|it| OutFolder::open(it, Vec::new));
    let unsupported = |what| Assessment::new(Verdict::Unsupported, what);
    for input in inputs::all(&arguments.paths) {
        let (file, case) = match input.and_then(|it| inputs::in_form(it, arguments.language)) {
            Ok(loaded) => {
                (loaded.name, Case::with(&loaded.input, inputs::source()).map_err(unsupported))
            }
            Err(LoadError { file, problem: Problem::Unsupported(what) }) => {
                (file, Err(unsupported(what)))
            }
            Err(LoadError { file, problem: Problem::FrontEnd(it) }) => (file, Err((&*it).into())),
            Err(error) => {
                status = status.max(Error::from(error).report());
                continue;
            }
        };
        for tester in &mut testers {
            let mut case = case.clone();
            if let (Ok(case), None) = (&mut case, arguments.language) {
                crate::language::print_for(&tester.setup.target, &mut case.scene);
            }
            let assessment = match &case {
                Ok(case) => tester.test_script(case, arguments.expect_only)?,
                Err(assessment) => assessment.clone(),
            };
            let scene = case.as_ref().ok().map(|case| &case.scene);
            if let (Some(folder), Some(scene), Some(outputs)) =
                (&mut out, scene, &assessment.outputs)
            {
                folder.write(&files(results, scene, outputs))?;
            }
            status = status.max(verdicts.print(
                &file,
                &tester.setup,
                case.as_ref().ok(),
                &assessment,
            )?);
            results += 1;
        }
    }
    Ok(status)
}

fn put_under_layer(tester: &mut Tester) -> Result<(), Unavailable> {
    if tester.setup.target.executor.takes_driver() && tester.setup.validation_layer.is_none() {
        let advice = system::install_advice("vulkan-validationlayers", "vulkan-validationlayers");
        return Err(Unavailable(format!("there is no validation layer; to get it: {advice}")));
    }
    tester.layer = Layer::Always;
    Ok(())
}

/// The files of the result with this `number`.
fn files(number: usize, scene: &Scene, outputs: &Outputs) -> Files {
    let mut files = Files::new();
    for (&id, data) in outputs {
        let resource = &scene[id];
        // A script's names are its author's, and must not lead out of the folder.
        let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let name = match resource.name.replace(|c| !is_plain(c), "_") {
            name if name == resource.name => name,
            name => format!("{name}.{}", id.0),
        };
        files.push((format!("{number}/{name}.bin"), data.clone()));
        let png = report::image::png(resource, data);
        files.extend(png.map(|png| (format!("{number}/{name}.png"), png)));
    }
    files
}
