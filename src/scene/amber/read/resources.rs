//! `BUFFER`, `IMAGE` and `SAMPLER`.

use super::{Named, Reader};
use crate::scene::amber::{ADDRESS_MODES, FILTERS, IMAGE_KINDS};
use crate::scene::load::Problem;
use crate::scene::{Channel, Format, ImageKind, ImageShape, Resource, Sampler, Shape};

/// The most that the resources of one script may take, in bytes.
const MAX_BYTES: usize = 1 << 30;

/// Above this, not every integer is an `f64`.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

fn data_type(name: &str) -> Option<Format> {
    if let Some((count, scalar)) = name.strip_prefix("vec").and_then(|rest| rest.split_once('<')) {
        let count = count.parse().ok().filter(|count| (2..=4).contains(count))?;
        return Some(Format {
            count,
            ..data_type(scalar.strip_suffix('>')?).filter(|f| f.count == 1)?
        });
    }
    let bits =
        |prefix| name.strip_prefix(prefix)?.parse().ok().filter(|n| [8, 16, 32, 64].contains(n));
    let channel = match name {
        "float16" => Channel::Float(16),
        "float" => Channel::Float(32),
        "double" => Channel::Float(64),
        _ => bits("int").map(Channel::Sint).or(bits("uint").map(Channel::Uint))?,
    };
    Some(Format::new(channel, 1))
}

impl Reader<'_> {
    fn format(&mut self) -> Result<Format, Problem> {
        let keyword = self.words.take();
        if !matches!(keyword, "FORMAT" | "DATA_TYPE") {
            return Err(self.words.unexpected(keyword, "FORMAT or DATA_TYPE"));
        }
        let name = self.words.name()?;
        // Three components are padded to four, which a scene's tightly packed data cannot show.
        let format = data_type(name)
            .or(name.parse().ok())
            .filter(|format| format.count != 3 && format.encoding == crate::scene::Encoding::Plain);
        let format = format.ok_or_else(|| self.words.unsupported(&format!("the type `{name}`")))?;
        // The two layouts agree on scalars and vectors.
        let _ = self.words.accept("STD140") || self.words.accept("STD430");
        Ok(format)
    }

    pub(super) fn buffer(&mut self) -> Result<(), Problem> {
        let name = self.new_name(Named::Buffer, self.scene.resources.len())?;
        let format = self.format()?;
        let (shape, count) = if self.words.peek() == Some("WIDTH") {
            let shape = ImageShape::flat(self.words.keyed("WIDTH")?, self.words.keyed("HEIGHT")?);
            (Shape::Image(shape), Some(self.texels(shape)?))
        } else {
            (Shape::Buffer, self.words.accept("SIZE").then(|| self.words.number()).transpose()?)
        };
        let data = self.contents(format, count)?;
        self.scene.add_resource(Resource { name, shape, format, data });
        Ok(())
    }

    pub(super) fn image(&mut self) -> Result<(), Problem> {
        let name = self.new_name(Named::Buffer, self.scene.resources.len())?;
        let format = self.format()?;
        let kind = self.words.keyword(IMAGE_KINDS)?;
        let width = self.words.keyed("WIDTH")?;
        let height = if kind == ImageKind::D1 { 1 } else { self.words.keyed("HEIGHT")? };
        let depth = if kind == ImageKind::D3 { self.words.keyed("DEPTH")? } else { 1 };
        let shape = ImageShape::new(kind, [width, height, depth]);
        let data = self.contents(format, Some(self.texels(shape)?))?;
        self.scene.add_resource(Resource { name, shape: Shape::Image(shape), format, data });
        Ok(())
    }

    pub(super) fn texels(&self, shape: ImageShape) -> Result<usize, Problem> {
        let fits = |side| (1..=1 << 16).contains(&side);
        if ![shape.width, shape.height, shape.depth].into_iter().all(fits) {
            return Err(self.words.error("each side of an image must be from 1 to 65,536"));
        }
        Ok(shape.texels())
    }

    /// Room for `count` elements, full of zeros.
    pub(super) fn allocate(&mut self, format: Format, count: usize) -> Result<Vec<u8>, Problem> {
        let bytes = count.saturating_mul(format.bytes());
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES {
            return Err(self.words.error("the script's buffers take more than the limit of 1 GiB"));
        }
        Ok(vec![0; bytes])
    }

    /// The initialiser of `count` elements, or of as many as it lists.
    fn contents(&mut self, format: Format, count: Option<usize>) -> Result<Vec<u8>, Problem> {
        let channel = format.channel;
        let mut data = self.allocate(format, count.unwrap_or(0))?;
        let (first, step) = match self.words.take() {
            "" => return Ok(data),
            "FILL" => (self.next_value(channel)?, 0.0),
            "SERIES_FROM" => (self.next_value(channel)?, self.words.keyed("INC_BY")?),
            "DATA" => return self.listed(format, count),
            word => return Err(self.words.unexpected(word, "DATA, FILL or SERIES_FROM")),
        };
        for (at, component) in data.chunks_exact_mut(channel.bytes()).enumerate() {
            channel.write(first + step * at as f64, component);
        }
        Ok(data)
    }

    fn listed(&mut self, format: Format, count: Option<usize>) -> Result<Vec<u8>, Problem> {
        let mut data = Vec::new();
        loop {
            let value = match self.words.take_across_lines() {
                "END" => break,
                "" => return Err(self.words.error("the script ends before the END of its DATA")),
                word => self.value(word, format.channel)?,
            };
            let at = data.len();
            data.resize(at + format.channel.bytes(), 0);
            format.channel.write(value, &mut data[at..]);
        }
        let wanted = count.unwrap_or(data.len().div_ceil(format.bytes())) * format.bytes();
        if data.len() != wanted {
            let [wanted, found] = [wanted, data.len()].map(|bytes| bytes / format.channel.bytes());
            return Err(self.words.error(format!("expected {wanted} values, found {found}")));
        }
        Ok(data)
    }

    pub(super) fn next_value(&mut self, channel: Channel) -> Result<f64, Problem> {
        let word = self.words.take();
        self.value(word, channel)
    }

    fn value(&self, word: &str, channel: Channel) -> Result<f64, Problem> {
        let is_float = matches!(channel, Channel::Float(_));
        let value = match word.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16).ok().map(|value| value as f64),
            None if is_float => word.parse().ok(),
            None => word.parse().ok().filter(|value: &f64| value.fract() == 0.0),
        };
        let wanted = if is_float { "a number" } else { "an integer" };
        match value.ok_or_else(|| self.words.unexpected(word, wanted))? {
            value if !is_float && value.abs() >= MAX_EXACT => {
                Err(self.words.unsupported("an integer of more than 53 bits"))
            }
            value => Ok(value),
        }
    }

    pub(super) fn sampler(&mut self) -> Result<(), Problem> {
        let name = self.new_name(Named::Sampler, self.scene.samplers.len())?;
        let mut sampler = Sampler::new(name);
        loop {
            match self.words.take() {
                "" => break,
                "MAG_FILTER" => sampler.mag_filter = self.words.keyword(FILTERS)?,
                "MIN_FILTER" => sampler.min_filter = self.words.keyword(FILTERS)?,
                "ADDRESS_MODE_U" => sampler.address[0] = self.words.keyword(ADDRESS_MODES)?,
                "ADDRESS_MODE_V" => sampler.address[1] = self.words.keyword(ADDRESS_MODES)?,
                "ADDRESS_MODE_W" => sampler.address[2] = self.words.keyword(ADDRESS_MODES)?,
                "NORMALIZED_COORDS" => {}
                word => return Err(self.words.unexpected(word, "a setting of a sampler")),
            }
        }
        self.scene.samplers.push(sampler);
        Ok(())
    }
}
