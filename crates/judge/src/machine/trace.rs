//! What the runs of one program during one command have shown, and the regions that they skip.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::memory::Memories;
use crate::profile::Seen;
use crate::program::{Action, Exit, Program};

/// Whether a block runs. Later variants say more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Never,
    /// It lies behind a branch too close to call.
    Perhaps,
    Surely,
}

/// One place where control flow must be uniform for a derivative.
#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    /// How often the present batch has passed it.
    pub passes: u32,
    /// How often the first batch of the present primitive did.
    pub expected: Option<u32>,
    /// Whether it is known not to be uniform.
    pub is_divergent: bool,
}

/// What lies between a branch and the first block that all its ways lead to.
#[derive(Debug)]
pub struct Region {
    /// That block, unless no way leads to the end of the shader.
    pub join: Option<usize>,
    /// The registers that may be written on the way.
    pub written: Vec<Range<u32>>,
    /// Whether a fragment may be discarded on the way.
    pub discards: bool,
    /// Whether there is a control barrier on the way.
    pub waits: bool,
}

/// What the runs of one program during one command have shown. It only grows.
#[derive(Debug)]
pub struct Trace {
    /// For each block.
    pub reach: Vec<Reach>,
    /// For each of [`Program::probes`].
    pub seen: Vec<Seen>,
    /// For each derivative.
    pub sites: Vec<Site>,
    /// For each index that must be uniform, its value by workgroup and pass; or none, if it varies.
    pub indices: Vec<Option<FxHashMap<(u32, u32), u64>>>,
    /// Whether the judge cannot tell if control flow is uniform at derivatives.
    pub doubts_derivatives: bool,
    /// The most back edges that one invocation took.
    pub most_iterations: u64,
    /// Whether an operand that a compiler may turn into a condition has been undefined.
    pub chooses_by_undefined: bool,
    /// Whether a loop lies behind a branch too close to call, or is left by one.
    pub skips_loop: bool,
    /// By the block that ends in the branch.
    regions: FxHashMap<usize, Rc<Region>>,
}

impl Trace {
    /// Nothing has run.
    pub fn new(program: &Program) -> Self {
        Self {
            reach: vec![Reach::Never; program.blocks.len()],
            seen: vec![Seen::Nothing; program.probes.len()],
            sites: vec![Site::default(); program.derivative_sites],
            indices: vec![Some(FxHashMap::default()); program.uniform_sites],
            doubts_derivatives: false,
            most_iterations: 0,
            chooses_by_undefined: false,
            skips_loop: false,
            regions: FxHashMap::default(),
        }
    }

    /// Notes that `block` may run in a way that the judge does not follow.
    pub fn suspect(&mut self, program: &Program, block: usize, memories: &mut Memories) {
        self.reach[block] = self.reach[block].max(Reach::Perhaps);
        for step in &program.blocks[block].steps {
            match step.action {
                Action::Observe { probe, .. } => self.seen[probe] = Seen::Several,
                Action::Converged { .. } => self.doubt_derivatives(memories),
                _ => {}
            }
            if let Some(place) = step.action.stored() {
                memories.doubt(place.memory, place.span.clone());
            }
        }
    }

    /// Gives up on derivatives, and has the command run again without them.
    pub fn doubt_derivatives(&mut self, memories: &mut Memories) {
        memories.has_new_doubts |= !std::mem::replace(&mut self.doubts_derivatives, true);
    }

    /// The region of the branch that ends `branch`, all of which is suspected from now on.
    ///
    /// Adds the number of blocks and steps looked at to `work`.
    pub fn region(
        &mut self,
        program: &Program,
        branch: usize,
        memories: &mut Memories,
        work: &mut u64,
    ) -> Rc<Region> {
        if let Some(region) = self.regions.get(&branch) {
            return region.clone();
        }
        *work += program.blocks.len() as u64;
        let (join, inside) = find_join(program, branch);
        let mut region = Region { join, written: Vec::new(), discards: false, waits: false };
        for &block in inside.iter().chain([&branch]) {
            let copies = program.blocks[block].exit.edges().iter().flat_map(|edge| &edge.copies);
            region.written.extend(copies.map(|(to, _)| to.0..to.0 + 1));
        }
        for &block in &inside {
            self.suspect(program, block, memories);
            self.skips_loop |= successors(program, block).any(|to| to <= block && Some(to) != join);
            let block = &program.blocks[block];
            *work += block.steps.len() as u64;
            region.discards |= matches!(block.exit, Exit::Kill);
            for step in &block.steps {
                region.discards |= matches!(step.action, Action::Demote);
                region.waits |= matches!(step.action, Action::Barrier { waits: true, .. });
                region.written.push(step.action.written());
            }
        }
        region.written.sort_by_key(|range| range.start);
        region.written.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
        self.regions.entry(branch).or_insert(region.into()).clone()
    }
}

fn successors<'p>(program: &'p Program, block: usize) -> impl Iterator<Item = usize> + 'p {
    program.blocks[block].exit.edges().iter().map(|edge| edge.target)
}

/// The blocks of one way from `branch` to the end; or, if there is none, all that it leads to.
fn way_out(program: &Program, branch: usize) -> Result<Vec<usize>, Vec<usize>> {
    let mut came_from = vec![None; program.blocks.len()];
    let (mut reached, mut next, mut block) = (Vec::new(), 0, branch);
    while !matches!(program.blocks[block].exit, Exit::Finish) {
        for target in successors(program, block) {
            if came_from[target].is_none() {
                came_from[target] = Some(block);
                reached.push(target);
            }
        }
        let Some(&following) = reached.get(next) else { return Err(reached) };
        (block, next) = (following, next + 1);
    }
    let before = |&block: &usize| came_from[block].filter(|&from| from != branch);
    let mut way: Vec<_> = std::iter::successors(Some(block), before).collect();
    way.reverse();
    Ok(way)
}

/// The first block that every way from `branch` to the end passes, and the blocks before it.
///
/// It is the first block on any one such way that nothing before it jumps past.
fn find_join(program: &Program, branch: usize) -> (Option<usize>, Vec<usize>) {
    let way = match way_out(program, branch) {
        Ok(way) => way,
        Err(reached) => return (None, reached),
    };
    let mut place = vec![None; program.blocks.len()];
    for (at, &block) in way.iter().enumerate() {
        place[block] = Some(at);
    }
    let (mut inside, mut is_inside) = (Vec::new(), vec![false; program.blocks.len()]);
    let (mut stack, mut furthest) = (vec![branch], 0);
    for (at, &candidate) in way.iter().enumerate() {
        while let Some(block) = stack.pop() {
            for target in successors(program, block) {
                if let Some(place) = place[target] {
                    furthest = furthest.max(place);
                } else if !std::mem::replace(&mut is_inside[target], true) {
                    inside.push(target);
                    stack.push(target);
                }
            }
        }
        if furthest == at {
            return (Some(candidate), inside);
        }
        inside.push(candidate);
        stack.push(candidate);
    }
    (None, inside)
}
