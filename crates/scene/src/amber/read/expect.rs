//! `EXPECT`.

use super::words::Literal;
use super::{Reader, initialisers};
use crate::amber::keywords::COMPARATORS;
use crate::load::Problem;
use crate::{Check, Comparison, Expectation, Measure, Region, ResourceId, Tolerance};

impl Reader<'_> {
    pub(super) fn expectation(&mut self) -> Result<(), Problem> {
        let resource = self.buffer_name()?;
        let checks = match self.words.take() {
            "IDX" => match self.words.number()? {
                x if self.words.peek().and_then(u32::parse).is_some() => {
                    vec![self.colour_check(x)?]
                }
                offset => self.value_checks(resource, offset as usize)?,
            },
            word @ ("EQ_BUFFER" | "RMSE_BUFFER" | "EQ_HISTOGRAM_EMD_BUFFER") => {
                let other = self.buffer_name()?;
                let measure = match word {
                    "EQ_BUFFER" => Measure::Same,
                    "RMSE_BUFFER" => Measure::Rmse(self.rms_limit(resource)?),
                    _ => Measure::Histogram(self.limit()?),
                };
                vec![Check::Buffer { other, measure }]
            }
            word => return Err(self.words.unexpected(word, "IDX or a comparison of buffers")),
        };
        self.spend(checks.len() * 2 * size_of::<Expectation>())?;
        for check in checks {
            self.scene.expectations.push(Expectation {
                after: self.scene.commands.len(),
                resource,
                check,
            });
            self.positions.expectations.push(self.words.position());
        }
        Ok(())
    }

    fn limit(&mut self) -> Result<f64, Problem> {
        self.words.keyed("TOLERANCE")
    }

    /// A scene counts padding among the components, which brings their mean down.
    fn rms_limit(&mut self, resource: ResourceId) -> Result<f64, Problem> {
        let limit = self.limit()?;
        let (element, channel) = (self.element(resource), self.scene[resource].format.channel);
        if element.fields.len() > 16 || element.channel().is_none() {
            return Err(self
                .words
                .unsupported("RMSE_BUFFER on a large struct, or one of several types"));
        }
        Ok(limit * ((element.fields.len() * channel.bytes()) as f64 / element.size as f64).sqrt())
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

    /// One check for each run of values of one type with no padding between them.
    fn value_checks(&mut self, resource: ResourceId, start: usize) -> Result<Vec<Check>, Problem> {
        // Amber uses only the first.
        let tolerance = self.tolerance()?.first().copied();
        let comparison = self.words.keyword(COMPARATORS)?;
        if tolerance.is_some() && comparison != Comparison::Equal {
            return Err(self.words.error("only EQ can have a TOLERANCE"));
        }
        let (element, mut words) = (self.element(resource), self.words.clone());
        if !start.is_multiple_of(element.size) {
            let name = &self.scene[resource].name;
            return Err(words.error(format!("`{name}` has no element that starts at byte {start}")));
        }
        let mut checks = Vec::new();
        for (at, its_channel) in element.places(start) {
            let word = words.take();
            let value = initialisers::value(&words, word, its_channel)?;
            match checks.last_mut() {
                Some(Check::Values { offset, channel, values, .. })
                    if *channel == its_channel
                        && *offset + values.len() * channel.bytes() == at =>
                {
                    values.push(value);
                }
                _ => checks.push(Check::Values {
                    offset: at,
                    channel: its_channel,
                    comparison,
                    values: vec![value],
                    tolerance,
                }),
            }
            if words.peek().is_none() {
                break;
            }
        }
        self.words = words;
        Ok(checks)
    }

    fn tolerance(&mut self) -> Result<Vec<Tolerance>, Problem> {
        let parse = |word: &str| match word.strip_suffix('%') {
            Some(percent) => f64::parse(percent).map(Tolerance::Percent),
            None => f64::parse(word).map(Tolerance::Absolute),
        };
        let mut all = Vec::new();
        let is_given = self.words.accept("TOLERANCE");
        while is_given
            && all.len() < 4
            && (all.is_empty() || self.words.peek().and_then(parse).is_some())
        {
            let word = self.words.take();
            all.push(
                match parse(word).ok_or_else(|| self.words.unexpected(word, "a tolerance"))? {
                    Tolerance::Absolute(percent) if self.words.accept("%") => {
                        Tolerance::Percent(percent)
                    }
                    tolerance => tolerance,
                },
            );
        }
        Ok(all)
    }
}
