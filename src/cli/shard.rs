//! Which shard this process is: by its options, or by a scheduler's variables.

use std::num::NonZeroU32;

use crate::store::Shard;

/// How the tests are shared out.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Clusters")]
pub struct Options {
    /// Run only every Nth test, from test I on [default: from Slurm's array variables]
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The number of shards, where Kubernetes or Slurm gives the index
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    shards: Option<NonZeroU32>,
}

impl Options {
    /// The shard, given the value of each variable.
    pub fn shard(&self, variable: impl Fn(&str) -> Option<String>) -> Result<Shard, String> {
        let number = |name: &str| {
            let parse =
                |it: String| it.parse().map_err(|_| format!("{name} is `{it}`, and no number"));
            variable(name).map(parse).transpose()
        };
        if let Some(shard) = self.shard {
            return Ok(shard);
        }
        let (task, pod): (Option<u32>, _) =
            (number("SLURM_ARRAY_TASK_ID")?, number("JOB_COMPLETION_INDEX")?);
        match (task.or(pod), self.shards) {
            (None, None) => Ok(Shard::WHOLE),
            (Some(index), Some(count)) => Shard::new(index, count.get()),
            (None, Some(_)) => {
                Err("--shards needs SLURM_ARRAY_TASK_ID or JOB_COMPLETION_INDEX; give --shard I/N"
                    .to_owned())
            }
            (Some(index), None) => {
                let [first, last, count, step] = ["MIN", "MAX", "COUNT", "STEP"]
                    .map(|it| number(&format!("SLURM_ARRAY_TASK_{it}")));
                let (first, last, step) = (first?.unwrap_or(0), last?, step?.unwrap_or(1).max(1));
                let is_even = |count| {
                    last.is_none_or(|last| {
                        (last.saturating_sub(first) / step).checked_add(1) == Some(count)
                    })
                };
                match count?.filter(|&count| task.is_some() && is_even(count)) {
                    Some(count) => Shard::new(index.saturating_sub(first) / step, count),
                    None => Err(format!(
                        "this is task {index} of a job that does not tell how many shards there are; \
                         give --shards N, or --shard 0/1 to run all the tests"
                    )),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shard(shards: u32, variables: &str) -> Result<String, String> {
        let variable = |name: &str| {
            let name = name.trim_start_matches("SLURM_ARRAY_TASK_");
            variables
                .split(' ')
                .find_map(|it| it.strip_prefix(name)?.strip_prefix('='))
                .map(str::to_owned)
        };
        Options { shard: None, shards: NonZeroU32::new(shards) }
            .shard(variable)
            .map(|it| it.to_string())
    }

    #[test]
    fn a_scheduler_names_the_shard() {
        assert_eq!(shard(0, "").unwrap(), "0/1");
        assert_eq!(shard(0, "ID=3 MIN=0 MAX=3 COUNT=4 STEP=1").unwrap(), "3/4");
        assert_eq!(shard(0, "ID=5 MIN=1 MAX=7 COUNT=4 STEP=2").unwrap(), "2/4");
        assert_eq!(shard(4, "ID=2 MIN=2 MAX=2 COUNT=1").unwrap(), "2/4");
        assert_eq!(shard(8, "JOB_COMPLETION_INDEX=7").unwrap(), "7/8");
        for unclear in ["JOB_COMPLETION_INDEX=7", "ID=5 MIN=1 MAX=7 COUNT=3 STEP=1"] {
            assert!(shard(0, unclear).unwrap_err().contains("give --shards N"));
        }
        assert_eq!(shard(0, "ID=x").unwrap_err(), "SLURM_ARRAY_TASK_ID is `x`, and no number");
    }
}
