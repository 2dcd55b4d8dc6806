//! spirv-fuzz with its default settings, on isoshade's corpus.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use isoshade::internals::{
    Binary, Case, Choices, Limits, RunError, Scene, Scrutiny, Setup, ShaderId, Tester, Verdict,
    corpus, run_within,
};
use tempfile::TempDir;

use crate::{Peer, Trouble};

/// spirv-fuzz is given up on after this long with one variant.
const PATIENCE: Duration = Duration::from_secs(10);

/// The file that lists the references' modules, which are the donors too.
const DONORS: &str = "donors.txt";

/// A reference of the corpus that spirv-fuzz takes, and that every target passes.
struct Reference {
    scene: Scene,
    /// Its shaders under test, each with a file of its module.
    modules: Vec<(ShaderId, PathBuf)>,
}

pub struct SpirvFuzz {
    program: PathBuf,
    references: Vec<Reference>,
    scratch: TempDir,
}

impl SpirvFuzz {
    pub fn new(program: PathBuf, targets: &[Arc<Setup>]) -> Result<Self, Trouble> {
        let mut testers =
            Vec::from_iter(targets.iter().map(|it| Tester::new(it.clone(), Limits::default())));
        let (scratch, mut references, mut list) = (TempDir::new()?, Vec::new(), String::new());
        for loaded in corpus()? {
            let case = Case::of(&loaded.input)?;
            let scene = &case.scene;
            // spirv-fuzz reads its input as SPIR-V 1.3.
            let is_taken = |&id: &ShaderId| scene[id].binary.vulkan_minor() <= 1;
            let passes = |tester: &mut Tester| {
                tester.test(&case, None, Scrutiny::Full).is_ok_and(|it| it.verdict == Verdict::Pass)
            };
            if !scene.subjects().iter().all(is_taken) || !testers.iter_mut().all(passes) {
                continue;
            }
            let mut modules = Vec::new();
            for id in scene.subjects() {
                let file = scratch.path().join(format!("{}-{}.spv", references.len(), id.0));
                std::fs::write(&file, scene[id].binary.to_bytes())?;
                list += &format!("{}\n", file.display());
                modules.push((id, file));
            }
            references.push(Reference { scene: case.scene, modules });
        }
        if references.is_empty() {
            return Err("no reference passes on all the targets".into());
        }
        println!("spirv-fuzz has {} references", references.len());
        std::fs::write(scratch.path().join(DONORS), list)?;
        Ok(Self { program, references, scratch })
    }
}

impl Peer for SpirvFuzz {
    /// Half of the variants keep to what it knows WGSL compilers to take.
    fn make(&self, choices: &mut Choices) -> Result<Option<Case>, Trouble> {
        let Reference { scene, modules } = &self.references[choices.below(self.references.len())];
        let (id, input) = &modules[choices.below(modules.len())];
        let output = self.scratch.path().join("variant.spv");
        let mut command = Command::new(&self.program);
        command.arg(input).arg("-o").arg(&output).args([
            format!("--donors={}", self.scratch.path().join(DONORS).display()),
            format!("--seed={}", choices.below(1 << 31)),
            format!("--fuzzing-target={}", choices.one_of(["wgsl", "spir-v"])),
        ]);
        match run_within(command, Vec::new(), Limits { time: PATIENCE, ..Limits::default() }) {
            Ok(finished) if finished.status.success() => {}
            Err(RunError::Io(error)) => {
                return Err(format!("cannot run {}: {error}", self.program.display()).into());
            }
            _ => return Ok(None),
        }
        let binary = Binary::from_bytes(&std::fs::read(&output)?)?;
        Ok(Some(Case::new(scene.with_binary(*id, binary))).filter(|it| !it.is_undefined()))
    }
}
