//! The values of a wrong output, beside those that are expected.

use isoshade_judge::{Allowed, Case};
use isoshade_scene::Channel;

use crate::oracle::Difference;

/// The most wrong components that are listed.
const MAX_LISTED: usize = 8;

/// One component that is wrong.
#[derive(serde::Serialize)]
pub struct WrongValue {
    /// Its offset in bytes.
    pub offset: usize,
    #[serde(skip)]
    pub channel: Channel,
    /// What it may be, in words.
    pub expected: String,
    pub actual: String,
}

/// The first few, if the judge knows what they must be.
pub fn wrong(case: &Case, difference: &Difference) -> Vec<WrongValue> {
    let components = case.standard.iter().flat_map(|it| it.components(difference.resource));
    let each = components.filter(|(offset, ..)| difference.wrong.contains(offset)).map(
        |(offset, channel, allowed)| {
            let shown = |value: f64| {
                if matches!(channel, Channel::Float(..=32)) {
                    format!("{:?}", value as f32)
                } else {
                    value.to_string()
                }
            };
            let expected = match allowed {
                Allowed::Range(low, high) if low != high => {
                    format!("{} to {}", shown(low), shown(high))
                }
                _ => shown(channel.read(&difference.expected[offset..])),
            };
            WrongValue {
                offset,
                channel,
                expected,
                actual: shown(channel.read(&difference.actual[offset..])),
            }
        },
    );
    each.take(MAX_LISTED).collect()
}
