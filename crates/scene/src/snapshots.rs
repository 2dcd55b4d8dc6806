//! Executors return only what the outputs hold at the end. An expectation that is due earlier is
//! checked on a copy that is made at its time.

use rustc_hash::FxHashMap;

use super::{Check, Command, Expectation, ResourceId, Scene};

/// The most that the copies may take, in bytes.
const MAX_BYTES: usize = 256 << 20;

impl Scene {
    /// A scene whose expectations say the same, and can all be checked after its last command;
    /// nothing, if this is one. A copy comes after the other resources, and has its original's name.
    pub fn with_snapshots(&self) -> Result<Option<Self>, String> {
        let mut last_writes = FxHashMap::default();
        for (at, &command) in self.commands.iter().enumerate() {
            last_writes.extend(self.written_by(command).into_iter().map(|id| (id, at)));
        }
        let changes_after = |id, done: usize| last_writes.get(&id).is_some_and(|&at| at >= done);
        if !self.expectations.iter().any(|it| it.resources().any(|id| changes_after(id, it.after)))
        {
            return Ok(None);
        }
        let mut scene = Self { commands: Vec::new(), ..self.clone() };
        let mut expectations = std::mem::take(&mut scene.expectations);
        expectations.sort_by_key(|it| it.after);
        let (mut copies, mut done, mut bytes) = (FxHashMap::default(), 0, 0);
        for Expectation { after, resource, check } in &mut expectations {
            for &command in &self.commands[done..*after] {
                self.written_by(command).iter().for_each(|id| _ = copies.remove(id));
                scene.commands.push(command);
            }
            done = *after;
            let other = if let Check::Buffer { other, .. } = check { Some(other) } else { None };
            for id in [resource].into_iter().chain(other).filter(|id| changes_after(**id, done)) {
                let from = *id;
                *id = *copies.entry(from).or_insert_with(|| {
                    bytes += self[from].data.len();
                    let to = scene.add_resource(self[from].clone());
                    scene.commands.push(Command::Copy { from, to });
                    to
                });
            }
            if bytes > MAX_BYTES {
                return Err(format!(
                    "expectations between commands on more than {} MiB",
                    MAX_BYTES >> 20
                ));
            }
        }
        scene.commands.extend(&self.commands[done..]);
        let after = scene.commands.len();
        scene.expectations =
            expectations.into_iter().map(|it| Expectation { after, ..it }).collect();
        Ok(Some(scene))
    }

    fn written_by(&self, command: Command) -> Vec<ResourceId> {
        match command {
            Command::Copy { to, .. } => vec![to],
            Command::Clear { pipeline, .. } => self[pipeline].drawn().collect(),
            Command::Draw { pipeline, .. } | Command::Dispatch { pipeline, .. } => {
                self[pipeline].outputs().collect()
            }
        }
    }
}
