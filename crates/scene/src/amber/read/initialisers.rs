//! What a buffer starts with: `DATA`, `FILL`, `SERIES_FROM` and `FILE`.

use half::f16;

use super::Reader;
use super::types::Element;
use super::words::{Literal, Words};
use crate::load::Problem;
use crate::{Channel, Number};

/// The value of `channel` that the last word, `word`, is.
pub fn value(words: &Words, word: &str, channel: Channel) -> Result<Number, Problem> {
    match channel {
        Channel::Float(_) => words.parse(word).map(Number::Float),
        _ => words.parse(word).map(Number::Integer),
    }
}

/// The value of a fill or a series. Where an integer is wanted, Amber takes a fraction for 0.
fn lenient_value(words: &Words, word: &str, channel: Channel) -> Result<Number, Problem> {
    match value(words, word, channel) {
        Err(_) if word.contains('.') && f64::parse(word).is_some() => Ok(Number::Integer(0)),
        value => value,
    }
}

/// Amber cuts a half short, where Rust would round it.
fn store(number: Number, channel: Channel, bytes: &mut [u8]) {
    let number = match number {
        Number::Float(float) if channel.bits() == 16 && float.abs() >= f16::MIN_POSITIVE.into() => {
            Number::Float(f32::from_bits((float as f32).to_bits() & !0x1fff).into())
        }
        _ => number,
    };
    channel.store(number, bytes);
}

impl Reader<'_> {
    /// Room for `count` things of `size`, full of zeros.
    pub(super) fn allocate(&mut self, count: usize, size: usize) -> Result<Vec<u8>, Problem> {
        let bytes = count.saturating_mul(size);
        self.spend(bytes).map(|()| vec![0; bytes])
    }

    /// Takes the initialiser of `count` elements, or of as many as it gives.
    pub(super) fn contents(
        &mut self,
        element: &Element,
        count: Option<usize>,
    ) -> Result<Vec<u8>, Problem> {
        let data = match (self.words.take(), count) {
            ("", _) => self.allocate(count.unwrap_or(0), element.size)?,
            ("FILL", Some(count)) => self.fill(element, count)?,
            ("SERIES_FROM", Some(count)) => self.series(element, count)?,
            ("DATA", _) => {
                let mut words = self.words.clone();
                let data = self.listed(&mut words, element, true)?;
                self.words = words;
                data
            }
            // As in Amber, a file has as many elements as it holds.
            ("FILE", _) => return self.file_contents(element),
            (word, Some(_)) => {
                return Err(self.words.unexpected(word, "DATA, FILL, SERIES_FROM or FILE"));
            }
            (word, None) => return Err(self.words.unexpected(word, "DATA, SIZE or WIDTH")),
        };
        match count {
            Some(count) if count != data.len() / element.size => Err(self
                .words
                .error(format!("expected {count} elements, found {}", data.len() / element.size))),
            _ => Ok(data),
        }
    }

    fn fill(&mut self, element: &Element, count: usize) -> Result<Vec<u8>, Problem> {
        self.spend(count.saturating_mul(element.size))?;
        let (word, mut one) = (self.words.take(), self.allocate(1, element.size)?);
        self.spend(word.len() * element.fields.len())?;
        for &(at, channel) in &element.fields {
            store(lenient_value(&self.words, word, channel)?, channel, &mut one[at..]);
        }
        Ok(one.repeat(count))
    }

    fn series(&mut self, element: &Element, count: usize) -> Result<Vec<u8>, Problem> {
        let channel = element
            .channel()
            .ok_or_else(|| self.words.error("a series needs values of one type"))?;
        let mut data = self.allocate(count, element.size)?;
        let first = self.words.take();
        let mut next = lenient_value(&self.words, first, channel)?;
        self.words.expect("INC_BY")?;
        let step = self.words.take();
        let step = lenient_value(&self.words, step, channel)?;
        for (at, _) in element.places(0).take(count * element.fields.len()) {
            store(next, channel, &mut data[at..]);
            next = match (next, step) {
                (Number::Integer(next), Number::Integer(step)) => Number::Integer(next + step),
                _ => Number::Float(f64::from(next) + f64::from(step)),
            };
        }
        Ok(data)
    }

    /// The values that `words` go on with, up to an `END`.
    fn listed(
        &mut self,
        words: &mut Words,
        element: &Element,
        needs_end: bool,
    ) -> Result<Vec<u8>, Problem> {
        let mut data = Vec::new();
        for (count, (at, channel)) in element.places(0).enumerate() {
            let missing = count.next_multiple_of(element.fields.len()) - count;
            let number = match words.take_across_lines() {
                "" if needs_end => {
                    return Err(words.error("the script ends before the END of its DATA"));
                }
                "" | "END" if missing == 0 => break,
                "" | "END" => {
                    return Err(
                        words.error(format!("the last element lacks {missing} of its values"))
                    );
                }
                word => value(words, word, channel)?,
            };
            if missing == 0 {
                self.spend(element.size)?;
                data.resize(data.len() + element.size, 0);
            }
            store(number, channel, &mut data[at..]);
        }
        Ok(data)
    }

    fn file_contents(&mut self, element: &Element) -> Result<Vec<u8>, Problem> {
        let is_text = self.words.keyword(&[("TEXT", true), ("BINARY", false)])?;
        let mut data = self.file()?;
        if is_text {
            let listed =
                self.listed(&mut Words::new(&String::from_utf8_lossy(&data)), element, false);
            return listed.map_err(|problem| self.words.error(format!("in this file, {problem}")));
        }
        data.truncate(data.len() / element.size * element.size);
        Ok(data)
    }
}
