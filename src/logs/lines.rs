//! From the bytes of a log to its lines, as the program printed them.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::Regex;

use isoshade_tools::pattern;

/// A longer line is read in pieces of this many bytes.
const MAX_LINE: u64 = 16 << 10;

/// A file is not text if one of this many characters at its start is NUL.
const TEXT_START: u64 = 32;

/// Gives `take` each line of a log in UTF-8, or in what its byte-order mark says. False if `log` is
/// not text, which is then left unread.
pub fn each(log: impl Read, mut take: impl FnMut(&str)) -> io::Result<bool> {
    let mut decoded = DecodeReaderBytesBuilder::new().bom_override(true).build(log);
    let mut start = Vec::new();
    decoded.by_ref().take(TEXT_START).read_to_end(&mut start)?;
    if start.contains(&0) {
        return Ok(false);
    }
    let (mut decoded, mut line) = (BufReader::new(start.chain(decoded)), Vec::new());
    while decoded.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? > 0 {
        String::from_utf8_lossy(&line).trim_end().split('\r').for_each(&mut take);
        line.clear();
    }
    Ok(true)
}

/// `line` without its indent, and without what a terminal, a CI service or a web page has added.
pub fn bare(line: &str) -> Cow<'_, str> {
    static ADDED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\x1b\[[0-9;]*[A-Za-z]|^\[?[0-9]{4}-[0-9-]{5}[T ][0-9:]{8}[0-9.,]*Z?\]? ")
    });
    let line = line.trim();
    let line = line.strip_prefix('|').and_then(|it| it.strip_suffix('|')).map_or(line, str::trim);
    if line.contains(['\x1b', '\u{a0}']) || line.starts_with(['2', '[']) {
        ADDED.replace_all(&line.replace('\u{a0}', " "), "").trim().to_owned().into()
    } else {
        line.into()
    }
}
