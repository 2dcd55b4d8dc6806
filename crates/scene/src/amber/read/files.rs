//! The files that a script names.

use std::io::Cursor;
use std::path::Path;

use super::Reader;
use crate::load::Problem;

impl Reader<'_> {
    /// Takes a path, and reads the file. A script may come from anybody, and what it reads goes into
    /// reports, so it gets nothing from outside its own folder.
    pub(super) fn file(&mut self) -> Result<Vec<u8>, Problem> {
        let name = self.words.string()?;
        let Some(folder) = self.folder else {
            return Err(self.words.error("this script is in no folder, so it cannot name a file"));
        };
        let words = self.words.clone();
        let failed = |error: std::io::Error| words.error(format!("cannot read `{name}`: {error}"));
        let folder = Path::new(".").join(folder).canonicalize().map_err(failed)?;
        let path = folder.join(name).canonicalize().map_err(failed)?;
        let metadata = path.metadata().map_err(failed)?;
        if !path.starts_with(&folder) || !metadata.is_file() {
            return Err(
                words.error(format!("`{name}` is not a file in or below the script's folder"))
            );
        }
        self.spend(metadata.len().try_into().unwrap_or(usize::MAX))?;
        std::fs::read(path).map_err(failed)
    }

    /// Takes the path of a PNG file. Gives its size, and its pixels as four 8-bit channels.
    pub(super) fn png(&mut self) -> Result<([u32; 2], Vec<u8>), Problem> {
        let mut decoder = png::Decoder::new(Cursor::new(self.file()?));
        decoder.set_transformations(
            png::Transformations::normalize_to_color8() | png::Transformations::ALPHA,
        );
        let words = self.words.clone();
        let failed =
            |error: png::DecodingError| words.error(format!("this is no PNG file: {error}"));
        let mut reader = decoder.read_info().map_err(failed)?;
        let (width, height) = reader.info().size();
        self.spend((width as usize).saturating_mul(height as usize).saturating_mul(4))?;
        let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let frame = reader.next_frame(&mut pixels).map_err(failed)?;
        if frame.color_type == png::ColorType::GrayscaleAlpha {
            pixels = pixels
                .as_chunks()
                .0
                .iter()
                .flat_map(|&[grey, alpha]| [grey, grey, grey, alpha])
                .collect();
        }
        Ok(([width, height], pixels))
    }
}
