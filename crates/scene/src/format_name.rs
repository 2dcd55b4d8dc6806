//! Vulkan's names for formats.

use std::fmt;
use std::str::FromStr;

use super::encoding::{Encoding, Numeric, Packing};
use super::{Channel, Format};

/// The depth and stencil formats, with the bits of depth and whether there is a stencil.
const DEPTH_FORMATS: [(&str, u8, bool); 7] = [
    ("D16_UNORM", 16, false),
    ("X8_D24_UNORM_PACK32", 24, false),
    ("D32_SFLOAT", 32, false),
    ("S8_UINT", 0, true),
    ("D16_UNORM_S8_UINT", 16, true),
    ("D24_UNORM_S8_UINT", 24, true),
    ("D32_SFLOAT_S8_UINT", 32, true),
];

const LETTERS: [char; 4] = ['R', 'G', 'B', 'A'];

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numeric = self.numeric().name();
        match self.encoding {
            Encoding::Depth { bits, has_stencil } => {
                let found = DEPTH_FORMATS.iter().find(|it| (it.1, it.2) == (bits, has_stencil));
                f.write_str(found.ok_or(fmt::Error)?.0)
            }
            Encoding::Packed(packing) => {
                for (component, width) in packing.fields.into_iter().filter(|it| it.1 > 0) {
                    write!(f, "{}{width}", LETTERS[usize::from(component)])?;
                }
                write!(f, "_{numeric}_PACK{}", self.channel.bits())
            }
            _ => {
                for letter in if self.bgr { "BGRA" } else { "RGBA" }.chars().take(self.count.into())
                {
                    write!(f, "{letter}{}", self.channel.bits())?;
                }
                write!(f, "_{numeric}")
            }
        }
    }
}

impl FromStr for Format {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        if let Some(&(_, bits, has_stencil)) = DEPTH_FORMATS.iter().find(|it| it.0 == name) {
            let channel = if bits == 16 { Channel::Unorm(16) } else { Channel::Float(32) };
            let encoding = Encoding::Depth { bits, has_stencil };
            return Ok(Self { encoding, ..Self::new(channel, 1) });
        }
        // What is not spelt as Vulkan would does not come back the same.
        colour_format(name).filter(|format| format.to_string() == name).ok_or(())
    }
}

fn colour_format(name: &str) -> Option<Format> {
    let mut parts = name.split('_');
    let (components, numeric, pack) = (parts.next()?, parts.next()?, parts.next());
    let numeric = Numeric::NAMES.iter().find(|it| it.0 == numeric)?.1;
    let letters = components.chars().filter_map(|c| LETTERS.iter().position(|&it| it == c));
    let mut fields = [(0, 0u8); 4];
    let mut count = 0;
    for (letter, width) in letters.zip(components.split(LETTERS).skip(1)) {
        *fields.get_mut(usize::from(count))? = (letter as u8, width.parse().ok()?);
        count += 1;
    }
    let (first, width) = fields[0];
    if pack.is_some() {
        let widths = if numeric == Numeric::Ufloat { 10..=11 } else { 1..=11 };
        let used = &fields[..count.into()];
        let fits = numeric != Numeric::Sfloat && used.iter().all(|it| widths.contains(&it.1));
        let total =
            fits.then(|| used.iter().map(|it| it.1).sum()).filter(|n| [8, 16, 32].contains(n))?;
        let encoding = Encoding::Packed(Packing { fields, numeric });
        return Some(Format { encoding, ..Format::new(Channel::Uint(total), 1) });
    }
    let (channel, encoding) = match (numeric, width) {
        (Numeric::Unorm, 8 | 16) => (Channel::Unorm(width), Encoding::Plain),
        (Numeric::Snorm, 8 | 16) => (Channel::Snorm(width), Encoding::Plain),
        (Numeric::Uint, 8 | 16 | 32 | 64) => (Channel::Uint(width), Encoding::Plain),
        (Numeric::Sint, 8 | 16 | 32 | 64) => (Channel::Sint(width), Encoding::Plain),
        (Numeric::Sfloat, 16 | 32 | 64) => (Channel::Float(width), Encoding::Plain),
        (Numeric::Uscaled, 8 | 16) => (Channel::Uint(width), Encoding::Scaled),
        (Numeric::Sscaled, 8 | 16) => (Channel::Sint(width), Encoding::Scaled),
        (Numeric::Srgb, 8) => (Channel::Unorm(8), Encoding::Srgb),
        _ => return None,
    };
    Some(Format { channel, count, bgr: first == 2 && count > 2, encoding })
}
