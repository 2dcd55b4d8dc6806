//! `CLEAR`, `RUN`, `COPY` and `REPEAT`.

use super::Reader;
use crate::amber::keywords::TOPOLOGIES;
use crate::load::Problem;
use crate::{Command, PipelineId, Program, Run, Shape, Vertices};

/// The most times that a block is repeated.
const MAX_REPEATS: u32 = 100_000;

/// The most vertices, or instances, in a draw.
const MAX_VERTICES: u32 = 1 << 24;

/// The most columns, or rows, in a grid.
const MAX_CELLS: u32 = 1024;

/// What each byte of a repeated block counts as, in memory and in the time to read it again.
const REPEAT_COST: usize = 16;

impl Reader<'_> {
    /// Takes the rest of something that can be repeated, which starts with `word`.
    pub(super) fn step(&mut self, word: &str) -> Result<(), Problem> {
        let command = match word {
            "EXPECT" => return self.expectation(),
            "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" => return self.clear_value(word),
            "CLEAR" => {
                let pipeline = self.graphics_name()?;
                self.clears.get(&pipeline).copied().unwrap_or(Command::clear(pipeline, [0.0; 4]))
            }
            "COPY" => self.copy()?,
            "RUN" => self.run()?,
            _ => return Err(self.words.unexpected(word, "a command")),
        };
        self.scene.commands.push(command);
        self.positions.commands.push(self.words.position());
        Ok(())
    }

    /// A scene has no loops, so the block is read that many times.
    pub(super) fn repeat(&mut self) -> Result<(), Problem> {
        let count = self.words.count("the number of repeats", MAX_REPEATS)?;
        let start = self.words.clone();
        for round in 0..count {
            self.words = start.clone();
            while let Some(word) = self.words.in_block()? {
                self.step(word)?;
                self.words.end_line()?;
            }
            if round == 0 {
                self.spend(
                    (self.words.since(start.position()) * REPEAT_COST)
                        .saturating_mul(count as usize - 1),
                )?;
            }
        }
        Ok(())
    }

    fn graphics_name(&mut self) -> Result<PipelineId, Problem> {
        let pipeline = self.pipeline_name()?;
        match self.scene[pipeline].program {
            Program::Graphics { .. } => Ok(pipeline),
            Program::Compute { .. } => Err(self.words.error("this is not a graphics pipeline")),
        }
    }

    fn clear_value(&mut self, word: &str) -> Result<(), Problem> {
        let pipeline = self.graphics_name()?;
        if word != "CLEAR_COLOR" && self.scene[pipeline].state().depth_image.is_none() {
            return Err(self.words.error("this pipeline has no depth_stencil buffer"));
        }
        let clear = self.clears.entry(pipeline).or_insert(Command::clear(pipeline, [0.0; 4]));
        if let Command::Clear { colour, depth, stencil, .. } = clear {
            match word {
                "CLEAR_DEPTH" => *depth = self.words.number()?,
                "CLEAR_STENCIL" => *stencil = self.words.number()?,
                _ => *colour = self.words.numbers::<u8, 4>()?.map(|level| f64::from(level) / 255.0),
            }
        }
        Ok(())
    }

    fn copy(&mut self) -> Result<Command, Problem> {
        let from = self.buffer_name()?;
        self.words.expect("TO")?;
        let to = self.buffer_name()?;
        if from == to {
            return Err(self.words.error("a buffer cannot be copied to itself"));
        }
        // The destination takes the size of the source.
        let (source, size) = (&self.scene[from], self.scene[from].data.len());
        if self.scene[to].data.len() != size && !self.framed.contains(&to) {
            let is_alike = source.format.bytes() == self.scene[to].format.bytes();
            self.scene[to].shape = if is_alike { source.shape } else { Shape::Buffer };
            self.scene[to].data = self.allocate(size, 1)?;
        }
        Ok(Command::Copy { from, to })
    }

    fn run(&mut self) -> Result<Command, Problem> {
        self.words.accept("TIMED_EXECUTION");
        let pipeline = self.pipeline_name()?;
        let Program::Graphics { attributes, .. } = &self.scene[pipeline].program else {
            return Ok(Command::Dispatch { pipeline, groups: self.words.numbers()? });
        };
        let vertices = match (self.words.take(), attributes.len()) {
            ("DRAW_ARRAY", _) => self.array(pipeline)?,
            ("DRAW_RECT", 0..=1) => {
                let [position, size] = self.rectangle()?;
                Vertices::Rect { position, size }
            }
            ("DRAW_GRID", 0) => {
                let [position, size] = self.rectangle()?;
                self.words.expect("CELLS")?;
                let mut cells = || self.words.count("the number of cells", MAX_CELLS);
                Vertices::Grid { position, size, cells: [cells()?, cells()?] }
            }
            (word @ ("DRAW_RECT" | "DRAW_GRID"), _) => {
                return Err(self
                    .words
                    .error(format!("this pipeline has too much VERTEX_DATA for {word}")));
            }
            (word, _) => {
                return Err(self.words.unexpected(word, "DRAW_RECT, DRAW_GRID or DRAW_ARRAY"));
            }
        };
        Ok(Command::Draw { pipeline, vertices })
    }

    fn rectangle(&mut self) -> Result<[[f32; 2]; 2], Problem> {
        self.words.expect("POS")?;
        let position = self.words.numbers()?;
        self.words.expect("SIZE")?;
        Ok([position, self.words.numbers()?])
    }

    fn array(&mut self, pipeline: PipelineId) -> Result<Vertices, Problem> {
        self.words.expect("AS")?;
        let topology = self.words.keyword(TOPOLOGIES)?;
        let (mut first, mut count, mut is_indexed, mut instances) = (0u32, None, false, Run::ONE);
        loop {
            match self.words.take() {
                "" => break,
                "INDEXED" => is_indexed = true,
                "START_IDX" => first = self.words.number()?,
                "COUNT" => count = Some(self.words.count("the number of vertices", MAX_VERTICES)?),
                "START_INSTANCE" => instances.first = self.words.number()?,
                "INSTANCE_COUNT" => {
                    instances.count = self.words.count("the number of instances", MAX_VERTICES)?
                }
                word => return Err(self.words.unexpected(word, "a setting of a draw")),
            }
        }
        let counted = match &self.scene[pipeline].program {
            Program::Graphics { state, .. } if is_indexed => Some(
                state.indices.ok_or_else(|| self.words.error("this pipeline has no INDEX_DATA"))?,
            ),
            Program::Graphics { attributes, .. } => {
                attributes.iter().find(|it| !it.is_per_instance).map(|it| it.buffer)
            }
            Program::Compute { .. } => None,
        };
        let available =
            counted.map(|id| (self.scene[id].data.len() / self.element(id).size) as u32);
        let count = count.unwrap_or(available.unwrap_or(0).saturating_sub(first));
        if !(1..=MAX_VERTICES).contains(&count)
            || first.checked_add(count).is_none_or(|end| end > available.unwrap_or(u32::MAX))
        {
            return Err(self.words.error("this draws no vertices, or more than its buffers hold"));
        }
        Ok(Vertices::Array { topology, run: Run { first, count }, is_indexed, instances })
    }
}
