//! What all the makers of variants are given.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use isoshade::internals::{
    Config, Limits, Prepared, Scrutiny, Setup, ShaderId, Tester, Verdict, corpus,
};
use tempfile::TempDir;

use crate::Trouble;

/// A reference of the corpus that spirv-fuzz takes, and that every target passes.
pub struct Reference {
    pub prepared: Prepared,
    /// Its shaders under test, each with a file of its module.
    pub modules: Vec<(ShaderId, PathBuf)>,
}

pub struct Field {
    pub targets: Vec<Arc<Setup>>,
    pub references: Vec<Reference>,
    pub spirv_fuzz: PathBuf,
    /// The list of the references' modules, which are spirv-fuzz's donors.
    pub donors: PathBuf,
    pub scratch: TempDir,
}

impl Field {
    pub fn new(config: &Config, targets: &[String], spirv_fuzz: &Path) -> Result<Self, Trouble> {
        let probe = |name: &String| -> Result<_, Trouble> {
            Ok(Arc::new(Setup::probe(config.catalogue.target(name, None)?)?))
        };
        let targets = targets.iter().map(probe).collect::<Result<Vec<_>, _>>()?;
        let mut testers =
            Vec::from_iter(targets.iter().map(|it| Tester::new(it.clone(), Limits::default())));
        let (scratch, mut references, mut list) = (TempDir::new()?, Vec::new(), String::new());
        for loaded in corpus()? {
            let prepared = Prepared::new(&loaded)?;
            let scene = &prepared.case.scene;
            // spirv-fuzz reads its input as SPIR-V 1.3.
            let is_taken = |&id: &ShaderId| scene[id].binary.vulkan_minor() <= 1;
            let passes = |tester: &mut Tester| {
                let run = tester.test(&prepared.case, None, Scrutiny::Full);
                run.is_ok_and(|it| it.verdict == Verdict::Pass)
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
            references.push(Reference { prepared, modules });
        }
        if references.is_empty() {
            return Err("no reference passes on all the targets".into());
        }
        let donors = scratch.path().join("donors.txt");
        std::fs::write(&donors, list)?;
        Ok(Self { targets, references, spirv_fuzz: spirv_fuzz.to_owned(), donors, scratch })
    }
}
