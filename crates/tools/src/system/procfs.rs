//! Linux: the processes below one, from `/proc`.
#![expect(unsafe_code, reason = "the standard library has no `sysconf`")]

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::DirEntryExt;
use std::sync::LazyLock;
use std::time::Duration;

use super::Usage;

/// A process and its descendants.
///
/// Not every kernel lists a process's children, so `/proc` is listed. A process outside the tree
/// stays outside, and is read only once.
#[derive(Debug)]
pub struct Tree {
    root: u32,
    /// The id of each process outside, with the inode that tells it from a later one with that id.
    outsiders: HashMap<u32, u64>,
}

impl Tree {
    pub fn of(root: u32) -> Self {
        Self { root, outsiders: HashMap::new() }
    }

    /// The descendants that have not ended.
    pub fn descendants(&mut self) -> Vec<u32> {
        let alive = self.members().into_iter().filter(|(_, stat)| !stat.has_ended());
        alive.map(|(id, _)| id).filter(|&id| id != self.root).collect()
    }

    pub fn usage(&mut self) -> Usage {
        // SAFETY: this touches no memory.
        static UNITS: LazyLock<[u64; 2]> = LazyLock::new(|| unsafe {
            [libc::_SC_CLK_TCK, libc::_SC_PAGESIZE].map(|name| libc::sysconf(name).max(1) as u64)
        });
        let (members, [ticks_per_second, page_bytes]) = (self.members(), *UNITS);
        let sum = |field: fn(&Stat) -> u64| members.iter().map(|(_, it)| field(it)).sum::<u64>();
        Usage {
            cpu: Duration::from_millis(sum(|it| it.ticks) * 1000 / ticks_per_second),
            resident: sum(|it| it.pages) * page_bytes,
            is_runnable: members.iter().any(|(_, stat)| stat.state == b'R')
                || members.iter().any(|(id, stat)| stat.threads > 1 && has_runnable_thread(*id)),
        }
    }

    fn members(&mut self) -> Vec<(u32, Stat)> {
        let (known, mut unplaced) = (std::mem::take(&mut self.outsiders), Vec::new());
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let Some(id) = entry.file_name().to_str().and_then(|it| it.parse().ok()) else {
                continue;
            };
            if known.get(&id) == Some(&entry.ino()) {
                self.outsiders.insert(id, entry.ino());
            } else if let Some(stat) = Stat::read(&format!("/proc/{id}/stat")) {
                unplaced.push((id, entry.ino(), stat));
            }
        }
        // A process whose parent has just ended stays unplaced, and is read again the next time.
        let (mut members, mut ids) = (Vec::new(), HashSet::new());
        loop {
            let before = unplaced.len();
            unplaced.retain(|&(id, inode, stat)| {
                if id == self.root || ids.contains(&stat.parent) {
                    ids.insert(id);
                    members.push((id, stat));
                } else if stat.parent == 0 || self.outsiders.contains_key(&stat.parent) {
                    self.outsiders.insert(id, inode);
                } else {
                    return true;
                }
                false
            });
            if unplaced.len() == before {
                return members;
            }
        }
    }
}

fn has_runnable_thread(process: u32) -> bool {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let mut stats = threads.filter_map(|it| Stat::read(&format!("{}/stat", it.path().display())));
    stats.any(|stat| stat.state == b'R')
}

/// Some fields of a `stat` file.
#[derive(Clone, Copy, Debug)]
struct Stat {
    state: u8,
    parent: u32,
    /// CPU time, with that of the children that have been waited for.
    ticks: u64,
    threads: u64,
    /// Resident pages.
    pages: u64,
}

impl Stat {
    fn read(path: &str) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        // The second field is the program's name in brackets, which may hold any byte.
        let rest = &bytes[bytes.iter().rposition(|&byte| byte == b')')? + 1..];
        let fields: Vec<_> = str::from_utf8(rest).ok()?.split_ascii_whitespace().collect();
        // Fields are numbered as in proc(5).
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        Some(Self {
            state: *fields.first()?.as_bytes().first()?,
            parent: field(4)?.try_into().ok()?,
            ticks: (14..=17).map(field).sum::<Option<_>>()?,
            threads: field(20)?,
            pages: field(24)?,
        })
    }

    /// A process whose first thread has ended looks like a zombie, though its others go on.
    fn has_ended(&self) -> bool {
        self.state == b'Z' && self.threads <= 1
    }
}
