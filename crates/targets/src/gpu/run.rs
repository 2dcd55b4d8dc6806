//! A scene's commands on a device.

use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::addresses::Addressed;
use super::pipeline::Compiled;
use super::resources::Resources;
use super::{Adapter, Gpu, support, upright};
use crate::compiler::naga;
use crate::executor::Device;
use crate::{Fault, Stop};
use isoshade_scene::{Command, Outputs, PipelineId, Scene, Shader};

/// The most commands that wait to be submitted.
const BATCH: usize = 256;

/// The last scene that has run to its end, and its pipelines. They serve again if only the inputs change.
#[derive(Default)]
pub struct LastRun(Mutex<Option<(Scene, FxHashMap<PipelineId, Compiled>)>>);

impl fmt::Debug for LastRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LastRun").finish_non_exhaustive()
    }
}

impl Device for Gpu {
    fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    fn version(&self) -> String {
        format!("through wgpu {}", naga::VERSION)
    }

    fn run(&mut self, scene: &Scene) -> Result<Option<Outputs>, Stop> {
        if let Some(text) = scene.invalid_shader().and_then(|it| self.text_of(it)) {
            return self
                .read(text)
                .and(Err(Fault::Accepted.because(text.error.clone().unwrap_or_default())));
        }
        let is_text = |shader: &Shader| self.text_of(shader).is_some();
        upright::run(scene, is_text, |scene| Gpu::run(self, scene)).map(Some)
    }
}

impl Gpu {
    /// Runs `scene` in this process, which a driver's fault may end or block for ever.
    pub fn run(&self, scene: &Scene) -> Result<Outputs, Stop> {
        support::check_requirements(self, scene)?;
        let addressed =
            (!scene.addresses.is_empty()).then(|| Addressed::new(self, scene)).transpose()?;
        let scene = addressed.as_ref().map_or(scene, |it| &it.1);
        let mut resources = Resources::new(self, scene);
        let mut last = self.last_run.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A scene that is run again is compiled again, since a compiler's fault may come and go.
        let kept = last.take().filter(|(earlier, _)| scene.differs_only_in_contents(earlier));
        let mut pipelines = kept.map(|(_, pipelines)| pipelines).unwrap_or_default();
        for (done, &command) in (1usize..).zip(&scene.commands) {
            match command {
                Command::Copy { from, to } => resources.copy(from, to)?,
                Command::Clear { pipeline, colour: [r, g, b, a], depth, stencil } => {
                    let values = (wgpu::Color { r, g, b, a }, depth, stencil.into());
                    resources.begin_pass(&scene[pipeline], Some(values))?;
                }
                Command::Draw { pipeline, .. } | Command::Dispatch { pipeline, .. } => {
                    let compiled = match pipelines.entry(pipeline) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => {
                            new.insert(Compiled::new(self, scene, &scene[pipeline])?)
                        }
                    };
                    match &addressed {
                        Some((all, _)) => {
                            all.around(&mut resources, |it| compiled.run(self, it, command))?
                        }
                        None => compiled.run(self, &mut resources, command)?,
                    }
                }
            }
            if done.is_multiple_of(BATCH) {
                resources.submit()?;
            }
        }
        let outputs = resources.into_outputs()?;
        *last = Some((scene.clone(), pipelines));
        Ok(outputs)
    }
}
