//! The registers of up to 64 invocations, laid out so that loops over lanes vectorise.

use crate::interp::Refusal;
use crate::interp::program::{Program, Reg};
use crate::interp::value::{Float, Value};
use crate::spirv::Scalar;

/// One bit for each lane.
pub type Mask = u64;

/// The most invocations that run in lockstep.
pub const LANES: usize = Mask::BITS as usize;

/// The lanes that are worked on together, or skipped together.
pub const CHUNK: usize = 8;

/// One word for each lane of a chunk.
pub type Plane = [u64; CHUNK];

/// The planes of a float: one for each field of [`Float`]. An integer has one.
pub const FLOAT_PLANES: usize = 5;

/// The most bytes of registers that one command has at a time.
const MAX_BYTES: usize = 1 << 28;

/// The mask of the first `count` lanes.
pub fn first_lanes(count: usize) -> Mask {
    if count >= LANES { Mask::MAX } else { (1 << count) - 1 }
}

/// The lanes of `mask`, in order.
pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The chunks that have a lane in `mask`, each with its part of the mask.
#[inline(always)]
pub fn chunks(mut mask: Mask) -> impl Iterator<Item = (usize, u8)> {
    std::iter::from_fn(move || {
        let chunk = (mask != 0).then_some(mask.trailing_zeros() as usize / CHUNK)?;
        let part = (mask >> (chunk * CHUNK)) as u8;
        mask &= !(0xff << (chunk * CHUNK));
        Some((chunk, part))
    })
}

/// One lane of the planes of a float.
#[inline(always)]
pub fn float_at(planes: &[Plane; FLOAT_PLANES], lane: usize) -> Float {
    let field = |at: usize| f64::from_bits(planes[at][lane]);
    Float { lo: field(0), hi: field(1), size: field(2), grain: field(3), terms: field(4) }
}

/// The inverse of [`float_at`].
#[inline(always)]
pub fn put_float(planes: &mut [Plane; FLOAT_PLANES], lane: usize, x: Float) {
    planes[0][lane] = x.lo.to_bits();
    planes[1][lane] = x.hi.to_bits();
    planes[2][lane] = x.size.to_bits();
    planes[3][lane] = x.grain.to_bits();
    planes[4][lane] = x.terms.to_bits();
}

/// What a register holds in one bit for each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    /// The lanes whose value is undefined, whatever else is said of them.
    pub undefined: Mask,
    /// The lanes whose value the judge cannot tell.
    pub unknown: Mask,
    /// The value of a boolean.
    pub truth: Mask,
}

impl Flags {
    /// The lanes that have no usable value.
    #[inline(always)]
    pub fn unusable(self) -> Mask {
        self.undefined | self.unknown
    }

    /// The flags of a result that needs both operands.
    #[inline(always)]
    pub fn spread(self, other: Self) -> Self {
        Self {
            undefined: self.undefined | other.undefined,
            unknown: self.unknown | other.unknown,
            truth: 0,
        }
    }

    /// These flags in the lanes of `mask`, and `other` elsewhere.
    #[inline(always)]
    pub fn over(self, other: Self, mask: Mask) -> Self {
        let mix = |new: Mask, old: Mask| new & mask | old & !mask;
        Self {
            undefined: mix(self.undefined, other.undefined),
            unknown: mix(self.unknown, other.unknown),
            truth: mix(self.truth, other.truth),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Row {
    flags: Flags,
    /// The index of its first plane. The planes of one chunk lie together.
    start: u32,
    scalar: Scalar,
}

/// The registers of a program.
///
/// Any register may be read as any type without harm, which an invalid module may cause.
#[derive(Debug)]
pub struct Registers {
    rows: Vec<Row>,
    planes: Vec<Plane>,
}

impl Registers {
    /// Registers for `width` lanes, with the constants in place. `copies` such sets are to exist.
    pub fn new(program: &Program, width: usize, copies: usize) -> Result<Self, Refusal> {
        let chunk_count = width.div_ceil(CHUNK);
        let mut end = 0;
        let row = |&scalar| {
            let start = end as u32;
            end += chunk_count
                * match scalar {
                    Scalar::Bool => 0,
                    Scalar::Float(_) => FLOAT_PLANES,
                    _ => 1,
                };
            Row { flags: Flags { undefined: Mask::MAX, ..Flags::default() }, start, scalar }
        };
        let rows: Vec<_> = program.registers.iter().map(row).collect();
        if (end * size_of::<Plane>() + size_of_val(&rows[..])) * copies > MAX_BYTES {
            return Err(Refusal::unsupported("a shader with this much private data"));
        }
        let mut this = Self { rows, planes: vec![[0; CHUNK]; end + chunk_count * FLOAT_PLANES] };
        for &(reg, value) in &program.constants {
            this.fill(reg, value, first_lanes(chunk_count * CHUNK));
        }
        Ok(this)
    }

    /// The type of a register.
    #[inline(always)]
    pub fn scalar(&self, reg: Reg) -> Scalar {
        self.rows[reg.index()].scalar
    }

    /// The flags of a register.
    #[inline(always)]
    pub fn flags(&self, reg: Reg) -> Flags {
        self.rows[reg.index()].flags
    }

    /// Sets the flags of the lanes of `mask`.
    #[inline(always)]
    pub fn set_flags(&mut self, reg: Reg, flags: Flags, mask: Mask) {
        let row = &mut self.rows[reg.index()];
        row.flags = flags.over(row.flags, mask);
    }

    /// One chunk of a register that has `N` planes.
    #[inline(always)]
    pub fn chunk<const N: usize>(&self, reg: Reg, chunk: usize) -> &[Plane; N] {
        let start = self.rows[reg.index()].start as usize + chunk * N;
        self.planes[start..].first_chunk().expect("the planes end with a float's worth of padding")
    }

    #[inline(always)]
    fn chunk_mut<const N: usize>(&mut self, reg: Reg, chunk: usize) -> &mut [Plane; N] {
        let start = self.rows[reg.index()].start as usize + chunk * N;
        self.planes[start..]
            .first_chunk_mut()
            .expect("the planes end with a float's worth of padding")
    }

    /// Writes the lanes `part` of one chunk.
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, reg: Reg, chunk: usize, part: u8, new: &[Plane; N]) {
        let old = self.chunk_mut::<N>(reg, chunk);
        if part == u8::MAX {
            *old = *new;
        } else {
            *old = blend(part, new, old);
        }
    }

    /// The value in one lane.
    #[inline]
    pub fn get(&self, reg: Reg, lane: usize) -> Value {
        let Row { flags, scalar, .. } = self.rows[reg.index()];
        if flags.unusable() >> lane & 1 != 0 {
            return if flags.undefined >> lane & 1 != 0 {
                Value::Undefined
            } else {
                Value::Unknown
            };
        }
        match scalar {
            Scalar::Bool => Value::Bits(flags.truth >> lane & 1),
            Scalar::Float(_) => match float_at(self.chunk(reg, lane / CHUNK), lane % CHUNK) {
                x if x.lo <= x.hi => Value::Float(x),
                _ => Value::Unknown,
            },
            _ => Value::Bits(self.chunk::<1>(reg, lane / CHUNK)[0][lane % CHUNK]),
        }
    }

    /// Sets the value in one lane.
    #[inline]
    pub fn set(&mut self, reg: Reg, lane: usize, value: Value) {
        let (value, flags) = self.flagged(reg, value);
        self.set_flags(reg, flags, 1 << lane);
        match value {
            Value::Float(x) => put_float(self.chunk_mut(reg, lane / CHUNK), lane % CHUNK, x),
            Value::Bits(bits) => self.chunk_mut::<1>(reg, lane / CHUNK)[0][lane % CHUNK] = bits,
            _ => {}
        }
    }

    /// Sets the same value in the lanes of `mask`.
    pub fn fill(&mut self, reg: Reg, value: Value, mask: Mask) {
        let (value, flags) = self.flagged(reg, value);
        self.set_flags(reg, flags, mask);
        match value {
            Value::Float(x) => {
                let planes =
                    [x.lo, x.hi, x.size, x.grain, x.terms].map(|field| [field.to_bits(); CHUNK]);
                chunks(mask).for_each(|(chunk, part)| self.put(reg, chunk, part, &planes));
            }
            Value::Bits(bits) => {
                chunks(mask).for_each(|(chunk, part)| self.put(reg, chunk, part, &[[bits; CHUNK]]))
            }
            _ => {}
        }
    }

    /// What of `value` goes into the planes of `reg`, and what into its flags.
    #[inline(always)]
    fn flagged(&self, reg: Reg, value: Value) -> (Value, Flags) {
        let none = Flags::default();
        match (value, self.scalar(reg)) {
            (Value::Undefined, _) => (value, Flags { undefined: Mask::MAX, ..none }),
            (Value::Bits(bits), Scalar::Bool) => {
                (Value::Unknown, Flags { truth: if bits == 0 { 0 } else { Mask::MAX }, ..none })
            }
            (Value::Float(_), Scalar::Float(_))
            | (Value::Bits(_), Scalar::Int(_) | Scalar::Uint(_)) => (value, none),
            _ => (Value::Unknown, Flags { unknown: Mask::MAX, ..none }),
        }
    }

    /// The value in the lanes of `mask`, if they are integers and all the same.
    pub fn uniform(&self, reg: Reg, mask: Mask) -> Option<u64> {
        let Value::Bits(first) = self.get(reg, lanes(mask).next()?) else { return None };
        let agrees = |(chunk, part): (usize, u8)| {
            let [plane] = self.chunk::<1>(reg, chunk);
            part & packed(std::array::from_fn(|lane| plane[lane] != first)) == 0
        };
        (self.flags(reg).unusable() & mask == 0 && chunks(mask).all(agrees)).then_some(first)
    }
}

/// `yes` in the lanes `part`, and `no` in the others.
#[inline(always)]
pub fn blend<const N: usize>(part: u8, yes: &[Plane; N], no: &[Plane; N]) -> [Plane; N] {
    let mut all = *no;
    for (plane, yes) in all.iter_mut().zip(yes) {
        for lane in 0..CHUNK {
            let taken = if u64::from(part) & (1 << lane) == 0 { 0 } else { u64::MAX };
            plane[lane] ^= (plane[lane] ^ yes[lane]) & taken;
        }
    }
    all
}

/// One bit for each lane of a chunk.
#[inline(always)]
pub fn packed(truths: [bool; CHUNK]) -> u8 {
    let mut bits = 0;
    for (lane, truth) in truths.into_iter().enumerate() {
        bits |= u8::from(truth) << lane;
    }
    bits
}
