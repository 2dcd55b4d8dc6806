//! The registers of up to 64 invocations, laid out so that loops over lanes vectorise.

use crate::Refusal;
use crate::meter::{Meter, Reserved};
use crate::program::{Home, Program, Reg};
use crate::value::{Float, Value};
use isoshade_spirv::Scalar;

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

/// Where the planes of a register are. Those of one chunk lie together.
#[derive(Clone, Copy, Debug)]
pub struct Shelf {
    /// The index of the first word.
    start: u32,
    /// The lanes of a chunk that a write need not spare: all of them, in a scratch register.
    expendable: u8,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    flags: Flags,
    shelf: Shelf,
    scalar: Scalar,
}

/// The registers of a program.
///
/// Any register may be read as any type without harm, which an invalid module may cause.
#[derive(Debug)]
pub struct Registers {
    rows: Vec<Row>,
    /// The planes, and a float's worth of padding.
    words: Vec<u64>,
}

impl Registers {
    /// Registers for `width` lanes, with the constants in place. `copies` such sets are to exist.
    pub fn new<'m>(
        program: &Program,
        width: usize,
        copies: usize,
        meter: &'m Meter,
    ) -> Result<(Self, Reserved<'m>), Refusal> {
        let chunk_count = width.div_ceil(CHUNK);
        let slot_size = chunk_count * FLOAT_PLANES;
        let slots = program
            .homes
            .iter()
            .map(|home| if let Home::Scratch(slot) = home { slot + 1 } else { 0 });
        let mut end = slots.max().unwrap_or(0) as usize * slot_size;
        let row = |(&scalar, &home)| {
            let (start, size) = match (home, scalar) {
                (Home::Scratch(slot), _) => (slot as usize * slot_size, 0),
                (Home::Nowhere, _) | (_, Scalar::Bool) => (0, 0),
                (_, Scalar::Float(_)) => (end, slot_size),
                _ => (end, chunk_count),
            };
            end += size;
            let flags = Flags { undefined: Mask::MAX, ..Flags::default() };
            let expendable = if home == Home::Own { 0 } else { u8::MAX };
            Row { flags, shelf: Shelf { start: (start * CHUNK) as u32, expendable }, scalar }
        };
        let mut rows: Vec<_> = program.registers.iter().zip(&program.homes).map(row).collect();
        let bytes = end * size_of::<Plane>() + size_of_val(&rows[..]);
        if bytes * copies > MAX_BYTES {
            return Err(Refusal::unsupported("a shader with this much private data"));
        }
        let reserved = meter.reserve(bytes)?;
        meter.tick(program.constants.len() as u64)?;
        let words = vec![0u64; (end + slot_size + 1) * CHUNK];
        // Each plane is to fill one line of the cache.
        let skew = words.as_ptr().align_offset(size_of::<Plane>()) % CHUNK;
        rows.iter_mut().for_each(|row| row.shelf.start += skew as u32);
        let mut this = Self { rows, words };
        for &(reg, value) in &program.constants {
            this.fill(reg, value, first_lanes(chunk_count * CHUNK));
        }
        Ok((this, reserved))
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

    /// Where a register's planes are.
    #[inline(always)]
    pub fn shelf(&self, reg: Reg) -> Shelf {
        self.rows[reg.index()].shelf
    }

    /// One chunk of a register that has `N` planes.
    #[inline(always)]
    pub fn chunk<const N: usize>(&self, shelf: Shelf, chunk: usize) -> &[Plane; N] {
        let start = shelf.start as usize + chunk * N * CHUNK;
        let (planes, _) = self.words[start..start + N * CHUNK].as_chunks();
        planes.first_chunk().expect("these are the words of N planes")
    }

    #[inline(always)]
    fn chunk_mut<const N: usize>(&mut self, shelf: Shelf, chunk: usize) -> &mut [Plane; N] {
        let start = shelf.start as usize + chunk * N * CHUNK;
        let (planes, _) = self.words[start..start + N * CHUNK].as_chunks_mut();
        planes.first_chunk_mut().expect("these are the words of N planes")
    }

    /// Writes the lanes `part` of one chunk.
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, shelf: Shelf, chunk: usize, part: u8, new: &[Plane; N]) {
        let old = self.chunk_mut::<N>(shelf, chunk);
        if part | shelf.expendable == u8::MAX {
            *old = *new;
        } else {
            *old = blend(part, new, old);
        }
    }

    /// Copies one lane.
    #[inline(always)]
    pub fn copy_lane(&mut self, to: Reg, from: Reg, lane: usize) {
        let (source, chunk, at) = (self.rows[from.index()], lane / CHUNK, lane % CHUNK);
        let Row { shelf, scalar, .. } = self.rows[to.index()];
        self.set_flags(to, source.flags, 1 << lane);
        match scalar {
            Scalar::Bool => {}
            Scalar::Float(_) => {
                let float = float_at(self.chunk(source.shelf, chunk), at);
                put_float(self.chunk_mut(shelf, chunk), at, float);
            }
            _ => self.chunk_mut::<1>(shelf, chunk)[0][at] = self.word(source.shelf, lane),
        }
    }

    /// One lane of an integer, usable or not.
    #[inline(always)]
    pub fn word(&self, shelf: Shelf, lane: usize) -> u64 {
        self.words[shelf.start as usize + lane]
    }

    /// The value in one lane.
    #[inline(always)]
    pub fn get(&self, reg: Reg, lane: usize) -> Value {
        let Row { flags, scalar, shelf } = self.rows[reg.index()];
        if flags.unusable() >> lane & 1 != 0 {
            return if flags.undefined >> lane & 1 != 0 {
                Value::Undefined
            } else {
                Value::Unknown
            };
        }
        match scalar {
            Scalar::Bool => Value::Bits(flags.truth >> lane & 1),
            Scalar::Float(_) => match float_at(self.chunk(shelf, lane / CHUNK), lane % CHUNK) {
                x if x.lo <= x.hi => Value::Float(x),
                _ => Value::Unknown,
            },
            _ => Value::Bits(self.word(shelf, lane)),
        }
    }

    /// Sets the value in one lane.
    #[inline(always)]
    pub fn set(&mut self, reg: Reg, lane: usize, value: Value) {
        let ((value, flags), shelf) = (self.flagged(reg, value), self.shelf(reg));
        self.set_flags(reg, flags, 1 << lane);
        match value {
            Value::Float(x) => put_float(self.chunk_mut(shelf, lane / CHUNK), lane % CHUNK, x),
            Value::Bits(bits) => self.chunk_mut::<1>(shelf, lane / CHUNK)[0][lane % CHUNK] = bits,
            _ => {}
        }
    }

    /// Sets the same value in the lanes of `mask`.
    pub fn fill(&mut self, reg: Reg, value: Value, mask: Mask) {
        let ((value, flags), shelf) = (self.flagged(reg, value), self.shelf(reg));
        self.set_flags(reg, flags, mask);
        match value {
            Value::Float(x) => {
                let planes =
                    [x.lo, x.hi, x.size, x.grain, x.terms].map(|field| [field.to_bits(); CHUNK]);
                chunks(mask).for_each(|(chunk, part)| self.put(shelf, chunk, part, &planes));
            }
            Value::Bits(bits) => chunks(mask)
                .for_each(|(chunk, part)| self.put(shelf, chunk, part, &[[bits; CHUNK]])),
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

    /// The integer in the first lane of `mask`, which is not empty, and the lanes that agree.
    pub fn alike(&self, reg: Reg, mask: Mask) -> (u64, Mask) {
        let shelf = self.shelf(reg);
        let first = self.word(shelf, mask.trailing_zeros() as usize);
        let mut alike = 0;
        for (chunk, part) in chunks(mask) {
            let [plane] = self.chunk::<1>(shelf, chunk);
            let mut agrees = [false; CHUNK];
            for lane in 0..CHUNK {
                agrees[lane] = plane[lane] == first;
            }
            alike |= Mask::from(part & packed(agrees)) << (chunk * CHUNK);
        }
        (first, alike)
    }

    /// The integer in the lanes of `mask`, which is not empty, if it is usable and the same in all.
    pub fn uniform(&self, reg: Reg, mask: Mask) -> Option<u64> {
        let (first, alike) = self.alike(reg, mask);
        (alike & !self.flags(reg).unusable() == mask).then_some(first)
    }
}

/// For each set of lanes, a plane with all bits set in just those.
///
/// Computing this in place makes the compiler use masked stores, which are slow on AMD processors.
static SELECTORS: [Plane; 256] = {
    let mut all = [[0; CHUNK]; 256];
    let mut at = 0;
    while at < 256 * CHUNK {
        all[at / CHUNK][at % CHUNK] = (((at / CHUNK) >> (at % CHUNK) & 1) as u64).wrapping_neg();
        at += 1;
    }
    all
};

/// `yes` in the lanes `part`, and `no` in the others.
#[inline(always)]
pub fn blend<const N: usize>(part: u8, yes: &[Plane; N], no: &[Plane; N]) -> [Plane; N] {
    let (mut all, taken) = (*no, SELECTORS[usize::from(part)]);
    for (plane, yes) in all.iter_mut().zip(yes) {
        for lane in 0..CHUNK {
            plane[lane] ^= (plane[lane] ^ yes[lane]) & taken[lane];
        }
    }
    all
}

/// One bit for each lane of a chunk.
#[inline(always)]
pub fn packed(truths: [bool; CHUNK]) -> u8 {
    let mut bytes = [0; CHUNK];
    for lane in 0..CHUNK {
        bytes[lane] = u8::from(truths[lane]);
    }
    // The product moves the low bit of each byte into the top byte.
    (u64::from_le_bytes(bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}
