//! `CLEAR`, `RUN` and `EXPECT`.

use super::Reader;
use crate::scene::amber::TOPOLOGIES;
use crate::scene::load::Problem;
use crate::scene::{
    Channel, Check, Command, Comparison, Expectation, Measure, Number, PipelineId, Program, Region,
    ResourceId, Run, Tolerance, Vertices,
};

impl Reader<'_> {
    fn graphics_name(&mut self) -> Result<PipelineId, Problem> {
        let pipeline = self.pipeline_name()?;
        match self.scene[pipeline].program {
            Program::Graphics { .. } => Ok(pipeline),
            Program::Compute { .. } => Err(self.words.error("this is not a graphics pipeline")),
        }
    }

    pub(super) fn clear_colour(&mut self) -> Result<(), Problem> {
        let pipeline = self.graphics_name()?;
        let colour = self.words.numbers::<u8, 4>()?.map(|level| f64::from(level) / 255.0);
        self.clear_colours.insert(pipeline, colour);
        Ok(())
    }

    pub(super) fn clear(&mut self) -> Result<(), Problem> {
        let pipeline = self.graphics_name()?;
        let colour = self.clear_colours.get(&pipeline).copied().unwrap_or_default();
        self.scene.commands.push(Command::clear(pipeline, colour));
        Ok(())
    }

    pub(super) fn run(&mut self) -> Result<(), Problem> {
        if self.words.accept("TIMED_EXECUTION") {
            return Err(self.words.unsupported("Amber's `TIMED_EXECUTION`"));
        }
        let pipeline = self.pipeline_name()?;
        let command = match &self.scene[pipeline].program {
            Program::Compute { .. } => {
                Command::Dispatch { pipeline, groups: self.words.numbers()? }
            }
            Program::Graphics { attributes, .. } => {
                let buffers = attributes.iter().map(|attribute| &self.scene[attribute.buffer]);
                let available =
                    buffers.map(|buffer| buffer.data.len() / buffer.format.bytes()).min();
                Command::Draw { pipeline, vertices: self.vertices(available)? }
            }
        };
        self.scene.commands.push(command);
        Ok(())
    }

    fn vertices(&mut self, available: Option<usize>) -> Result<Vertices, Problem> {
        if self.words.keyword(&[("DRAW_RECT", true), ("DRAW_ARRAY", false)])? {
            self.words.expect("POS")?;
            let position = self.words.numbers()?;
            self.words.expect("SIZE")?;
            return Ok(Vertices::Rect { position, size: self.words.numbers()? });
        }
        self.words.expect("AS")?;
        let topology = self.words.keyword(TOPOLOGIES)?;
        let first: u32 = if self.words.accept("START_IDX") { self.words.number()? } else { 0 };
        let available = available.map(|count| count as u32);
        let count = if self.words.accept("COUNT") {
            self.words.number()?
        } else {
            available.unwrap_or(0).saturating_sub(first)
        };
        if first.checked_add(count).is_none_or(|end| end > available.unwrap_or(u32::MAX)) {
            return Err(self.words.error("this draws more vertices than its buffers hold"));
        }
        Ok(Vertices::Array {
            topology,
            run: Run { first, count },
            is_indexed: false,
            instances: Run::ONE,
        })
    }

    pub(super) fn expectation(&mut self) -> Result<(), Problem> {
        let resource = self.buffer_name()?;
        let check = match self.words.take() {
            "EQ_BUFFER" => Check::Buffer { other: self.buffer_name()?, measure: Measure::Same },
            "RMSE_BUFFER" => Check::Buffer {
                other: self.buffer_name()?,
                measure: Measure::Rmse(self.words.keyed("TOLERANCE")?),
            },
            "EQ_HISTOGRAM_EMD_BUFFER" => Check::Buffer {
                other: self.buffer_name()?,
                measure: Measure::Histogram(self.words.keyed("TOLERANCE")?),
            },
            "IDX" => match self.words.number()? {
                x if self.next_is_number() => self.colour_check(x)?,
                offset => self.value_check(resource, offset as usize)?,
            },
            word => return Err(self.words.unexpected(word, "IDX or a comparison of buffers")),
        };
        let expectation = Expectation { after: self.scene.commands.len(), resource, check };
        expectation.fits(&self.scene).map_err(|cause| self.words.error(cause))?;
        self.scene.expectations.push(expectation);
        Ok(())
    }

    fn next_is_number(&self) -> bool {
        self.words
            .peek()
            .is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit() || c == '.'))
    }

    fn colour_check(&mut self, x: u32) -> Result<Check, Problem> {
        let y = self.words.number()?;
        self.words.expect("SIZE")?;
        let [width, height] = self.words.numbers()?;
        let count = self.words.keyword(&[("EQ_RGB", 3), ("EQ_RGBA", 4)])?;
        let colour = (0..count).map(|_| self.words.number::<u8>().map(f64::from));
        let colour = colour.collect::<Result<_, _>>()?;
        Ok(Check::Colour {
            region: Region { x, y, width, height },
            colour,
            tolerance: self.tolerance()?,
        })
    }

    fn value_check(&mut self, resource: ResourceId, offset: usize) -> Result<Check, Problem> {
        let tolerance = self.tolerance()?;
        self.words.expect("EQ")?;
        let channel = self.scene[resource].format.channel;
        let mut values = vec![self.next_value(channel)?];
        while self.words.peek().is_some() {
            values.push(self.next_value(channel)?);
        }
        let values = values
            .into_iter()
            .map(|value| match channel {
                Channel::Float(_) => Number::Float(value),
                _ => Number::Integer(value as i128),
            })
            .collect();
        Ok(Check::Values {
            offset,
            channel,
            comparison: Comparison::Equal,
            values,
            tolerance: tolerance.first().copied(),
        })
    }

    fn tolerance(&mut self) -> Result<Vec<Tolerance>, Problem> {
        let mut all = Vec::new();
        let is_given = self.words.accept("TOLERANCE");
        while is_given && (all.is_empty() || self.next_is_number()) {
            let word = self.words.take();
            let tolerance = match word.strip_suffix('%') {
                Some(percent) => percent.parse().map(Tolerance::Percent),
                None => word.parse().map(Tolerance::Absolute),
            };
            all.push(tolerance.map_err(|_| self.words.unexpected(word, "a tolerance"))?);
        }
        Ok(all)
    }
}
