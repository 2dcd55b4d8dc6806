//! The judge: an interpreter that knows what a scene is allowed to output.
//!
//! Each command's shaders are lowered to a [`program`] of scalar steps, which a [`machine`] runs
//! for many invocations in lockstep, on [`value`]s that are exact, ranges, unknown or undefined.
//! `docs/judge.md` states the model and its limits.

mod addresses;
mod case;
mod judgement;
mod lower;
mod machine;
mod memory;
mod meter;
mod profile;
mod program;
mod refusal;
mod rules;
mod sampling;
mod search;
mod sensitivity;
mod stage;
mod support;
#[cfg(test)]
mod tests;
mod texel;
mod value;

use std::collections::BTreeMap;

pub use case::{Case, INPUT_SETS, Inputs, NotEquivalent, Standard};
pub use judgement::{Blocks, Judgement, Relation, compare};
pub use memory::Allowed;
pub use profile::Profile;
pub use refusal::{Cause, Invocation, Refusal, Undefined};
pub use rules::Rules;
pub use sensitivity::Sensitivity;

use addresses::AddressMap;
use judgement::Output;
use lower::{Setting, lower};
use machine::{Fuel, Reach, World};
use memory::{Class, Contents, Memories};
use meter::{Meter, Reserved};
use profile::Seen;
use stage::Running;

use isoshade_scene::{Bound, Command, PipelineId, Program, Scene, ShaderId};
use isoshade_spirv::{Id, Instruction, Module, Op};
use isoshade_tools::Limits;

/// How to judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The most scalar steps that one invocation takes, with those of the up to 63 that run in
    /// lockstep with it and branch otherwise.
    pub fuel: u64,
    /// The most steps in the whole scene, each for eight invocations.
    pub scene_fuel: u64,
    /// The shader to take a [`Profile`] of.
    pub profile: Option<ShaderId>,
    /// Whose rules say what floats may be, unless the scene's own language is looser.
    pub rules: Rules,
    /// Whether a division by zero only gives an undefined value, as in GLSL.
    pub has_loose_division: bool,
    /// The processor time and the memory that the judge may take. The default is the process's.
    pub limits: Option<Limits>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            fuel: 1 << 22,
            scene_fuel: 1 << 31,
            profile: None,
            rules: Rules::Vulkan,
            has_loose_division: false,
            limits: Limits::installed(),
        }
    }
}

impl Options {
    /// The usual options, with fuel for a scene that takes `times` as long as the one of `judgement`.
    /// That is rounded up to a power of two, and is never more than the usual.
    pub fn for_times(times: u64, judgement: &Judgement) -> Self {
        /// The usual fuel is halved at most this often.
        const MAX_SHIFT: u32 = 9;
        let (usual, (batch, scene)) = (Self::default(), judgement.fuel_used);
        let is_enough = |shift: &u32| {
            usual.fuel >> shift >= batch.saturating_mul(times)
                && usual.scene_fuel >> shift >= scene.saturating_mul(times)
        };
        let shift = (0..=MAX_SHIFT).rfind(is_enough).unwrap_or(0);
        Self { fuel: usual.fuel >> shift, scene_fuel: usual.scene_fuel >> shift, ..usual }
    }
}

/// Finds what `scene` is allowed to output.
pub fn judge(scene: &Scene, options: &Options) -> Result<Judgement, Refusal> {
    judge_on(&mut Fuel::new(options), scene, options)
}

/// [`judge`], which leaves in `fuel` what has been used.
fn judge_on(fuel: &mut Fuel, scene: &Scene, options: &Options) -> Result<Judgement, Refusal> {
    if let Some(id) = scene.unrun().next() {
        return Err(Refusal::unsupported(format!("a {} shader", scene[id].stage)));
    }
    let mut options = Options { rules: options.rules.max(Rules::of(scene)), ..*options };
    // What a profile shows would hold only for the judge's own addresses and subgroups.
    options.profile.take_if(|&mut id| {
        !scene.addresses.is_empty()
            || scene.shaders.get(id.0).is_some_and(|it| it.binary.has_subgroups())
    });
    if scene.addresses.is_empty() {
        return judge_with(AddressMap::First, fuel, scene, &options);
    }
    let mut with = |map: AddressMap| {
        let (mut placed, addressed) = (scene.clone(), scene.addressed());
        placed.place_addresses(|id| map.start(addressed.partition_point(|&it| it < id)));
        judge_with(map, fuel, &placed, &options)
    };
    let first = with(AddressMap::First)?;
    Ok(with(AddressMap::Second)?.where_it_agrees_with(&first))
}

/// [`judge_on`], for a scene whose buffers have the addresses of `map`.
fn judge_with(
    map: AddressMap,
    fuel: &mut Fuel,
    scene: &Scene,
    options: &Options,
) -> Result<Judgement, Refusal> {
    let meter = Meter::start(options.limits);
    let _scene = meter.reserve(footprint(scene))?;
    let decoded = scene.shaders.iter().map(|shader| {
        meter.poll()?;
        shader.binary.module().map_err(|error| {
            Refusal::unsupported(format!("`{}`, which is not a module: {error}", shader.name))
        })
    });
    let modules = decoded.collect::<Result<Vec<_>, _>>()?;
    let contents = scene.resources.iter().map(|resource| {
        meter.poll().map(|()| Contents::new(&resource.data, resource.format.channel))
    });
    let mut memories = Memories::new(contents.collect::<Result<_, _>>()?);
    let mut runner =
        Runner { scene, options, map, modules: &modules, lowered: None, record: Record::default() };
    for &command in &scene.commands {
        meter.poll()?;
        runner.run(
            command,
            &mut World { memories: &mut memories, fuel, meter: &meter, epochs: [0; 3] },
        )?;
    }
    let record = runner.record;
    let outputs = scene.outputs().into_iter().map(|id| {
        let contents = std::mem::replace(&mut memories[id.into()].contents, Contents::undefined(0));
        (
            id,
            Output {
                name: scene[id].name.clone(),
                image: scene[id].image(),
                format: scene[id].format,
                contents,
            },
        )
    });
    Ok(Judgement {
        outputs: outputs.collect(),
        blocks: record.blocks(scene, &modules),
        executed: record.reach.iter().filter(|it| *it.1 == Reach::Surely).map(|it| *it.0).collect(),
        max_loop_iterations: record.most_iterations,
        chooses_by_undefined: record.chooses_by_undefined,
        skips_loop: record.skips_loop,
        fuel_used: (fuel.most, options.scene_fuel - fuel.left),
        profile: options
            .profile
            .and_then(|shader| Some(record.profile(shader, modules.get(shader.0)?))),
    })
}

/// The bytes that judging `scene` takes before any command runs.
fn footprint(scene: &Scene) -> usize {
    // Beside its contents, a resource has its data in the scene and perhaps a witness.
    let resources =
        scene.resources.iter().map(|it| Contents::footprint(it.data.len()) + 2 * it.data.len());
    // An instruction has about four words, and is indexed by its id.
    let modules =
        scene.shaders.iter().map(|it| it.binary.words().len() * size_of::<Instruction>() / 2);
    resources.chain(modules).sum()
}

/// Runs the commands of a scene, one after another.
struct Runner<'a> {
    scene: &'a Scene,
    options: &'a Options,
    map: AddressMap,
    modules: &'a [&'a Module],
    /// The programs of the latest pipeline. A program holds the values of the resources that its
    /// pipeline only reads, so it lasts until a command of another pipeline or a copy.
    lowered: Option<(PipelineId, Vec<program::Program<'a>>)>,
    record: Record,
}

impl Runner<'_> {
    fn run(&mut self, command: Command, world: &mut World) -> Result<(), Refusal> {
        let scene = self.scene;
        let id = match command {
            Command::Copy { from, to } => {
                self.lowered = None;
                world.burn(scene[from].data.len() as u64 / 64)?;
                world.memories.copy(from.into(), to.into());
                return Ok(());
            }
            Command::Clear { pipeline, .. }
            | Command::Draw { pipeline, .. }
            | Command::Dispatch { pipeline, .. } => pipeline,
        };
        let pipeline = &scene[id];
        self.lowered.take_if(|(latest, _)| *latest != id);
        support::check_attachments(scene, pipeline)?;
        if !matches!(command, Command::Clear { .. }) {
            support::check_aliases(scene, pipeline)?;
        }
        for bound in pipeline.bindings.iter().map(|binding| binding.bound) {
            let class =
                if matches!(bound, Bound::Storage(_)) { Class::Buffer } else { Class::Image };
            bound.stored().inspect(|&id| world.memories[id.into()].class = class);
        }
        match (command, &pipeline.program) {
            (Command::Clear { colour, depth, .. }, _) => {
                stage::clear(scene, pipeline, colour, depth, world)
            }
            (Command::Draw { vertices, .. }, &Program::Graphics { vertex, fragment, .. }) => {
                support::check_draw(scene, pipeline, vertices)?;
                self.with_programs(id, [vertex, fragment], world, |running, world| {
                    stage::draw(scene, pipeline, running, vertices, world)
                })
            }
            (Command::Dispatch { groups, .. }, &Program::Compute { shader }) => {
                self.with_programs(id, [shader], world, |[running], world| {
                    stage::dispatch(running, groups, world)
                })
            }
            _ => Err(Refusal::unsupported(format!(
                "a command that `{}` is the wrong kind of pipeline for",
                pipeline.name
            ))),
        }
    }

    /// Calls `run` on the programs of the pipeline `id`, and records what they show.
    fn with_programs<const N: usize>(
        &mut self,
        id: PipelineId,
        shaders: [ShaderId; N],
        world: &mut World,
        run: impl FnOnce([&mut Running; N], &mut World) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let Self { scene, options, map, modules, .. } = *self;
        let meter = world.meter;
        let (_, programs) = self.lowered.get_or_insert((id, Vec::new()));
        let mut reserved: Vec<Reserved> = Vec::new();
        for (at, shader) in shaders.into_iter().enumerate() {
            if programs.len() == at {
                let setting = Setting {
                    scene,
                    pipeline: &scene[id],
                    memories: world.memories,
                    options,
                    meter,
                    map,
                };
                programs.push(lower(setting, shader, modules[shader.0])?);
            }
            reserved.push(meter.reserve(programs[at].footprint())?);
            world.burn(16 * programs[at].registers.len() as u64)?;
        }
        let mut running: [Running; N] = std::array::from_fn(|at| Running::new(&programs[at]));
        run(running.each_mut(), world)?;
        running.iter().for_each(|running| self.record.add(running));
        Ok(())
    }
}

/// What all the commands have shown of their shaders, by the modules' own ids.
#[derive(Default)]
struct Record {
    /// The blocks that may run.
    reach: BTreeMap<(ShaderId, Id), Reach>,
    /// The components of the values of the shader that is profiled.
    seen: BTreeMap<Id, Vec<Seen>>,
    most_iterations: u64,
    chooses_by_undefined: bool,
    skips_loop: bool,
}

impl Record {
    fn add(&mut self, Running { program, trace }: &Running) {
        for (block, &reach) in program.blocks.iter().zip(&trace.reach) {
            if let Some(label) = block.label.filter(|_| reach != Reach::Never) {
                let known = self.reach.entry((program.shader, label)).or_insert(reach);
                *known = reach.max(*known);
            }
        }
        for (&(id, component), &seen) in program.probes.iter().zip(&trace.seen) {
            let all = self.seen.entry(id).or_default();
            all.resize(all.len().max(component + 1), Seen::Nothing);
            all[component] = all[component].with(seen);
        }
        self.most_iterations = self.most_iterations.max(trace.most_iterations);
        self.chooses_by_undefined |= trace.chooses_by_undefined;
        self.skips_loop |= trace.skips_loop;
    }

    fn reach_of(&self, shader: ShaderId, module: &Module) -> impl Iterator<Item = (Id, Reach)> {
        let labels = module.all(Op::Label).filter_map(|inst| inst.id);
        labels.map(move |label| {
            (label, self.reach.get(&(shader, label)).copied().unwrap_or(Reach::Never))
        })
    }

    fn blocks(&self, scene: &Scene, modules: &[&Module]) -> Blocks {
        let mut blocks = Blocks::default();
        for (_, reach) in
            scene.subjects().into_iter().flat_map(|shader| self.reach_of(shader, modules[shader.0]))
        {
            blocks.total += 1;
            blocks.executed += usize::from(reach == Reach::Surely);
            blocks.undecided += usize::from(reach == Reach::Perhaps);
        }
        blocks
    }

    fn profile(&self, shader: ShaderId, module: &Module) -> Profile {
        let dead = self.reach_of(shader, module).filter(|&(_, reach)| reach == Reach::Never);
        Profile::new(dead.map(|(label, _)| label).collect(), &self.seen)
    }
}
