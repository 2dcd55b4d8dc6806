//! What each byte of a buffer or an image may hold.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::value::{Float, Precision, Value};
use isoshade_scene::Channel;
use isoshade_spirv::{Scalar, ones, signed};

/// What one component of an output may hold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Allowed {
    /// These bits, as [`Channel::load`] gives them.
    Exact(u64),
    /// Any number from the first to the second, as [`Channel::read`] gives it.
    Range(f64, f64),
    /// Anything, for the judge cannot tell.
    Unconstrained,
    /// Anything, for an undefined value was written.
    Undefined,
}

impl Allowed {
    /// The least and the greatest number allowed, as [`Channel::read`] gives them.
    pub fn bounds(self, channel: Channel) -> Option<(f64, f64)> {
        match self {
            Self::Exact(bits) => Some(channel.read(&bits.to_le_bytes())).map(|x| (x, x)),
            Self::Range(lo, hi) => Some((lo, hi)),
            Self::Unconstrained | Self::Undefined => None,
        }
    }

    /// What a component holds once a shader has written `value`, of type `scalar`, to it. A
    /// denormal may be flushed on the way.
    #[inline(always)]
    pub fn after_writing(value: Value, scalar: Scalar, channel: Channel) -> Self {
        match (value, channel) {
            (Value::Undefined, _) => Self::Undefined,
            (Value::Bits(bits), Channel::Uint(_) | Channel::Sint(_)) => {
                let kept = bits & ones(channel.bits());
                let fits = match channel {
                    Channel::Sint(width) => {
                        signed(kept, width.into()) == signed(bits, scalar.bits())
                    }
                    _ => kept == bits,
                };
                if fits { Self::Exact(kept) } else { Self::Unconstrained }
            }
            (Value::Float(x), Channel::Float(width)) => {
                let precision = Precision::of(Scalar::Float(width));
                let x = x.narrowed(precision);
                match Value::Float(x).bits(Scalar::Float(width)) {
                    _ if x.magnitude() > precision.limits().largest => Self::Unconstrained,
                    Some(bits) => Self::Exact(bits),
                    None => Self::Range(x.lo, x.hi),
                }
            }
            (Value::Float(x), Channel::Unorm(width)) => {
                let scale = f64::from(ones(width.into()) as u32);
                let (lo, hi) = (x.lo.clamp(0.0, 1.0) * scale, x.hi.clamp(0.0, 1.0) * scale);
                let (lo, below) = (lo as u32, hi as u32);
                let hi = below + u32::from(f64::from(below) < hi);
                if lo == hi { Self::Exact(lo.into()) } else { Self::Range(lo.into(), hi.into()) }
            }
            (Value::Float(x), Channel::Snorm(_)) => {
                let [lo, hi] = [x.lo, x.hi].map(|x| x.clamp(-1.0, 1.0) * channel.scale());
                // Two stored values stand for -1.
                let lo = if lo.floor() == -channel.scale() { lo - 1.0 } else { lo };
                Self::Range(lo.floor(), hi.ceil())
            }
            _ => Self::Unconstrained,
        }
    }

    /// What a shader that reads such a component gets, as a `scalar`.
    #[inline(always)]
    pub fn value(self, channel: Channel, scalar: Scalar) -> Value {
        match (self, channel) {
            (Self::Undefined, _) => Value::Undefined,
            _ if matches!(scalar, Scalar::Float(_)) => self.float(channel, scalar),
            (Self::Exact(bits), Channel::Uint(_)) => Value::from_bits(bits, scalar),
            (Self::Exact(bits), Channel::Sint(width)) => {
                Value::from_bits(signed(bits, width.into()) as u64, scalar)
            }
            _ => Value::Unknown,
        }
    }

    fn float(self, channel: Channel, scalar: Scalar) -> Value {
        let float = match (self, channel) {
            (Self::Exact(bits), Channel::Float(width)) => {
                Value::from_bits(bits, Scalar::Float(width))
            }
            (Self::Range(lo, hi), Channel::Float(_)) => Value::Float(Float::between(lo, hi)),
            (_, Channel::Unorm(_) | Channel::Snorm(_)) => {
                self.bounds(channel).map_or(Value::Unknown, |(lo, hi)| normalised(lo, hi, channel))
            }
            _ => Value::Unknown,
        };
        match float {
            Value::Float(x) if channel.bits() > scalar.bits() => {
                Value::finite(x.narrowed(Precision::of(scalar)), Precision::of(scalar))
            }
            _ => float,
        }
    }
}

/// The floats that stored levels stand for. Drivers convert through 16-bit fixed point.
fn normalised(lo: f64, hi: f64, channel: Channel) -> Value {
    let error = |x: f64| if x == 0.0 || x.abs() == 1.0 { 0.0 } else { 1.0 / 32768.0 };
    let [lo, hi] = [lo, hi].map(|level| (level / channel.scale()).max(-1.0));
    Value::Float(Float::between(lo - error(lo), hi + error(hi)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// As the scene gave it.
    Initial,
    Exact,
    Range,
    Unconstrained,
    Undefined,
}

/// A byte's [`State`], and in the first byte of a written component, its channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Mark(u8);

impl Mark {
    const INITIAL: Self = Self(State::Initial as u8);

    fn first(state: State, channel: Channel) -> Self {
        let kind = match channel {
            Channel::Unorm(_) => 1,
            Channel::Snorm(_) => 2,
            Channel::Uint(_) => 3,
            Channel::Sint(_) => 4,
            Channel::Float(_) => 5,
        };
        Self(kind << 5 | (channel.bytes().trailing_zeros() as u8 & 3) << 3 | state as u8)
    }

    fn state(self) -> State {
        match self.0 & 7 {
            0 => State::Initial,
            1 => State::Exact,
            2 => State::Range,
            3 => State::Unconstrained,
            _ => State::Undefined,
        }
    }

    /// Whether it is initial or exact. Marks that are or-ed together are so only if each is.
    fn is_exact(self) -> bool {
        self.0 & 7 <= State::Exact as u8
    }

    fn allows_anything(self) -> bool {
        self.0 & 7 >= State::Unconstrained as u8
    }

    fn channel(self) -> Option<Channel> {
        let width = 8 << (self.0 >> 3 & 3);
        Some(match self.0 >> 5 {
            0 => return None,
            1 => Channel::Unorm(width),
            2 => Channel::Snorm(width),
            3 => Channel::Uint(width),
            4 => Channel::Sint(width),
            _ => Channel::Float(width),
        })
    }

    /// Whether the byte belongs to a component that starts earlier.
    fn is_continuation(self) -> bool {
        self != Self::INITIAL && self.0 >> 5 == 0
    }
}

/// The allowed contents of one resource, in three bytes for each of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contents {
    /// The bits of an exact component, or the least value of a range.
    low: Vec<u8>,
    /// The greatest value of a range.
    high: Vec<u8>,
    marks: Vec<Mark>,
    /// How bytes are seen that no shader has given a type.
    usual: Channel,
}

impl Contents {
    /// Exactly `data`.
    pub fn new(data: &[u8], usual: Channel) -> Self {
        Self {
            low: data.to_vec(),
            high: vec![0; data.len()],
            marks: vec![Mark::INITIAL; data.len()],
            usual,
        }
    }

    /// `size` bytes of undefined values.
    pub fn undefined(size: usize) -> Self {
        let marks = vec![Mark::first(State::Undefined, Channel::Uint(8)); size];
        Self { low: vec![0; size], high: vec![0; size], marks, usual: Channel::Uint(8) }
    }

    /// The bytes that the contents of a resource of `size` bytes take.
    pub fn footprint(size: usize) -> usize {
        3 * size
    }

    /// A copy of the bytes of `span`.
    pub fn part(&self, span: Range<usize>) -> Self {
        let [low, high] = [&self.low, &self.high].map(|all| all[span.clone()].to_vec());
        Self { low, high, marks: self.marks[span].to_vec(), usual: self.usual }
    }

    /// Puts back a [`Self::part`] that was taken at `offset`.
    pub fn restore(&mut self, offset: usize, part: &Self) {
        let span = offset..offset + part.size();
        self.low[span.clone()].copy_from_slice(&part.low);
        self.high[span.clone()].copy_from_slice(&part.high);
        self.marks[span].copy_from_slice(&part.marks);
    }

    /// Becomes a copy of `other`, in the memory that it already has.
    pub fn assign(&mut self, other: &Self) {
        self.low.clone_from(&other.low);
        self.high.clone_from(&other.high);
        self.marks.clone_from(&other.marks);
        self.usual = other.usual;
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.marks.len()
    }

    /// Whether a component at `offset` lies within it.
    pub fn holds(&self, offset: usize, channel: Channel) -> bool {
        offset.saturating_add(channel.bytes()) <= self.size()
    }

    /// Whether a look at each byte by itself shows that `data` is allowed. That is far quicker than
    /// a walk over [`Self::components`], and is enough for exact values and 8-bit images.
    pub fn plainly_allows(&self, data: &[u8]) -> bool {
        let levels = Mark::first(State::Range, Channel::Unorm(8));
        let bytes = self.marks.iter().zip(&self.low).zip(&self.high).zip(data);
        data.len() >= self.size()
            && bytes.fold(true, |all, (((&mark, &low), &high), &byte)| {
                let is_within = (mark == levels) & (low <= byte) & (byte <= high);
                all & ((mark.is_exact() & (low == byte)) | is_within | mark.allows_anything())
            })
    }

    /// One content that is allowed: the middle of each range, and zero where anything is allowed.
    pub fn witness(&self) -> Vec<u8> {
        let exact = |(mark, &low): (&Mark, &u8)| if mark.is_exact() { low } else { 0 };
        let mut data: Vec<u8> = self.marks.iter().zip(&self.low).map(exact).collect();
        for (offset, &mark) in self.marks.iter().enumerate() {
            if mark == Mark::first(State::Range, Channel::Unorm(8)) {
                let sum = u16::from(self.low[offset]) + u16::from(self.high[offset]);
                data[offset] = sum.div_ceil(2) as u8;
            } else if mark.state() == State::Range
                && let Some(channel) = mark.channel()
                && let Allowed::Range(lo, hi) = self.get(offset, channel)
            {
                channel.write(lo.midpoint(hi), &mut data[offset..]);
            }
        }
        data
    }

    /// How many components are written, and how many of those have an exact value or a range.
    pub fn count_written(&self) -> (usize, usize) {
        self.marks.iter().fold((0, 0), |(written, constrained), mark| {
            let is_first = mark.0 >> 5 != 0;
            let is_constrained = is_first & !mark.allows_anything();
            (written + usize::from(is_first), constrained + usize::from(is_constrained))
        })
    }

    /// The number of [`Self::components`].
    pub fn count(&self) -> usize {
        self.layout().count()
    }

    /// What the bytes at `offset` may hold, seen as `channel`.
    #[inline(always)]
    pub fn get(&self, offset: usize, channel: Channel) -> Allowed {
        let marks = &self.marks[offset..offset + channel.bytes()];
        let is_exact = match *marks {
            [a, b, c, d] => Mark(a.0 | b.0 | c.0 | d.0).is_exact(),
            _ => marks.iter().all(|mark| mark.is_exact()),
        };
        if is_exact {
            Allowed::Exact(channel.load(&self.low[offset..]))
        } else {
            self.inexact(offset, channel, marks)
        }
    }

    fn inexact(&self, offset: usize, channel: Channel, marks: &[Mark]) -> Allowed {
        if marks[0] == Mark::first(State::Range, channel) {
            Allowed::Range(channel.read(&self.low[offset..]), channel.read(&self.high[offset..]))
        } else if marks.iter().any(|mark| mark.state() == State::Undefined) {
            Allowed::Undefined
        } else {
            Allowed::Unconstrained
        }
    }

    /// Writes a component.
    #[inline]
    pub fn set(&mut self, offset: usize, channel: Channel, allowed: Allowed) {
        let (low, high, state) = match allowed {
            Allowed::Exact(bits) => (bits, 0, State::Exact),
            Allowed::Range(lo, hi) => (encode(lo, channel), encode(hi, channel), State::Range),
            Allowed::Unconstrained => (0, 0, State::Unconstrained),
            Allowed::Undefined => (0, 0, State::Undefined),
        };
        match channel.bytes() {
            1 => self.put::<1>(offset, low, high, state),
            2 => self.put::<2>(offset, low, high, state),
            4 => self.put::<4>(offset, low, high, state),
            _ => self.put::<8>(offset, low, high, state),
        }
        self.marks[offset] = Mark::first(state, channel);
    }

    #[inline(always)]
    fn put<const BYTES: usize>(&mut self, offset: usize, low: u64, high: u64, state: State) {
        let end = offset + BYTES;
        for edge in [offset, end] {
            if self.marks.get(edge).is_some_and(|mark| mark.is_continuation()) {
                self.split_around(edge);
            }
        }
        self.low[offset..end].copy_from_slice(&low.to_le_bytes()[..BYTES]);
        self.high[offset..end].copy_from_slice(&high.to_le_bytes()[..BYTES]);
        self.marks[offset..end].fill(Mark(state as u8));
    }

    /// Fills it with copies of its first `size` bytes, which are whole components.
    pub fn repeat(&mut self, mut size: usize) {
        while (1..self.size()).contains(&size) {
            let source = ..size.min(self.size() - size);
            self.low.copy_within(source, size);
            self.high.copy_within(source, size);
            self.marks.copy_within(source, size);
            size *= 2;
        }
    }

    /// Turns the component that `offset` is in the middle of into single bytes.
    #[cold]
    fn split_around(&mut self, offset: usize) {
        let is_edge = |at: &usize| !self.marks[*at].is_continuation();
        let start = (0..offset).rev().find(is_edge).unwrap_or(0);
        let end = (offset..self.size()).find(is_edge).unwrap_or(self.size());
        let state = match self.marks[start].state() {
            State::Range => State::Unconstrained,
            state => state,
        };
        self.marks[start..end].fill(Mark::first(state, Channel::Uint(8)));
    }

    /// Makes `span` unconstrained.
    pub fn forget(&mut self, span: Range<usize>) {
        let mut offset = span.start;
        while offset < span.end {
            let fits = |channel: &Channel| {
                offset.is_multiple_of(channel.bytes()) && offset + channel.bytes() <= span.end
            };
            let channel = Some(self.usual).filter(fits).unwrap_or(Channel::Uint(8));
            self.set(offset, channel, Allowed::Unconstrained);
            offset += channel.bytes();
        }
    }

    /// Every component, by offset.
    pub fn components(&self) -> impl Iterator<Item = (usize, Channel, Allowed)> {
        self.layout().map(|(offset, channel)| (offset, channel, self.get(offset, channel)))
    }

    /// Those of the [`Self::components`] that have been written.
    pub fn written(&self) -> impl Iterator<Item = (Channel, Allowed)> {
        let starts = self.marks.iter().enumerate().filter_map(|(at, it)| Some((at, it.channel()?)));
        starts.map(|(offset, channel)| (channel, self.get(offset, channel)))
    }

    /// Where each component starts, and how it is stored.
    fn layout(&self) -> impl Iterator<Item = (usize, Channel)> {
        let (mut next, usual) = (0, self.usual);
        std::iter::from_fn(move || {
            let offset = next;
            let channel = self.marks.get(offset)?.channel().unwrap_or_else(|| {
                let marks = self.marks.get(offset..offset + usual.bytes());
                let is_whole = marks.is_some_and(|marks| marks.iter().all(|&m| m == Mark::INITIAL));
                if is_whole && offset.is_multiple_of(usual.bytes()) {
                    usual
                } else {
                    Channel::Uint(8)
                }
            });
            next += channel.bytes();
            Some((offset, channel))
        })
    }
}

/// The bits of a number that `channel` holds exactly.
#[inline]
fn encode(number: f64, channel: Channel) -> u64 {
    if !matches!(channel, Channel::Float(_)) {
        return number as i64 as u64;
    }
    let mut bytes = [0; 8];
    channel.write(number, &mut bytes);
    u64::from_le_bytes(bytes)
}
