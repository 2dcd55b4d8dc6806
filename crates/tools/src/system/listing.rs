//! Systems other than Linux: the processes below one, from a list of all.

use std::time::Duration;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::Usage;

/// A process and its descendants.
#[derive(Debug)]
pub struct Tree(Pid);

impl Tree {
    pub fn of(root: u32) -> Self {
        Self(Pid::from_u32(root))
    }

    /// The descendants that have not ended.
    #[cfg(unix)]
    pub fn descendants(&mut self) -> Vec<u32> {
        let mut all = Vec::new();
        self.visit(|process| {
            if process.pid() != self.0 && process.status() != ProcessStatus::Zombie {
                all.push(process.pid().as_u32());
            }
        });
        all
    }

    pub fn usage(&mut self) -> Usage {
        let mut sum = Usage::default();
        self.visit(|process| {
            sum.cpu += Duration::from_millis(process.accumulated_cpu_time());
            sum.resident += process.memory();
            // Windows lists each process as running.
            sum.is_runnable |= cfg!(unix) && process.status() == ProcessStatus::Run;
        });
        sum
    }

    fn visit(&self, take: impl FnMut(&Process)) {
        let Ok(mut system) = System::new() else { return };
        let wanted = ProcessRefreshKind::nothing().with_memory().with_cpu().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let is_member = |process: &&Process| {
            let parent = |&pid: &Pid| system.process(pid)?.parent();
            // Windows reuses the ids of parents that have ended, so the chain can be a loop.
            std::iter::successors(Some(process.pid()), parent).take(64).any(|pid| pid == self.0)
        };
        system.processes().values().filter(is_member).for_each(take);
    }
}
