//! The kernels that read or write floats.

use super::Kernel;
use crate::machine::registers::{CHUNK, FLOAT_PLANES, Mask, chunks, float_at, packed, put_float};
use crate::value::{Comparison, Float, Limits, Rounding};
use isoshade_spirv::{Scalar, signed};

impl Kernel<'_> {
    /// Leaves the lanes whose integer a single may not hold.
    #[inline(always)]
    pub(super) fn small_to_float(&mut self, is_signed: bool) -> Mask {
        let (width, flags) = (self.registers.scalar(self.a).bits(), self.spread());
        if self.registers.scalar(self.to) != Scalar::F32 {
            return self.mask;
        }
        let mut left = 0;
        for (chunk, part) in chunks(self.mask) {
            let [a] = self.registers.chunk::<1>(self.shelves.a, chunk);
            let (mut planes, mut fits) = ([[0; CHUNK]; FLOAT_PLANES], [false; CHUNK]);
            for (lane, fits) in fits.iter_mut().enumerate() {
                let whole = signed(a[lane], width);
                let x = f64::from(whole as i32);
                put_float(&mut planes, lane, Float::between(x, x));
                *fits = (whole <= 1 << 24) & (whole >= if is_signed { -1 << 24 } else { 0 });
            }
            left |= Mask::from(!packed(fits)) << (chunk * CHUNK);
            self.registers.put(self.shelves.to, chunk, part, &planes);
        }
        self.registers.set_flags(self.to, flags, self.mask);
        left & self.mask
    }

    /// Leaves the lanes whose float may not be one whole number that fits in 31 bits.
    #[inline(always)]
    pub(super) fn small_to_integer(&mut self, is_signed: bool) -> Mask {
        if !matches!(self.registers.scalar(self.to), Scalar::I32 | Scalar::U32) {
            return self.mask;
        }
        let (mut left, flags) = (0, self.spread());
        let least = if is_signed { i32::MIN.into() } else { 0.0 };
        for (chunk, part) in chunks(self.mask) {
            let a = self.registers.chunk(self.shelves.a, chunk);
            let (mut plane, mut fits) = ([0; CHUNK], [false; CHUNK]);
            for lane in 0..CHUNK {
                let Float { lo, hi, .. } = Rounding::Trunc.apply(float_at(a, lane));
                plane[lane] = u64::from(lo as i32 as u32);
                fits[lane] = (lo == hi) & (lo >= least) & (hi <= i32::MAX.into());
            }
            left |= Mask::from(!packed(fits)) << (chunk * CHUNK);
            self.registers.put(self.shelves.to, chunk, part, &[plane]);
        }
        self.registers.set_flags(self.to, flags, self.mask);
        left & self.mask
    }

    /// Leaves the lanes whose result is too large.
    #[inline(always)]
    pub(super) fn floats(
        &mut self,
        limits: &Limits,
        each: impl Fn(Float, Float, &Limits) -> Float,
    ) -> Mask {
        let (flags, limits) = (self.spread(), *limits);
        let (usable, mut too_large) = (self.mask & !flags.unusable(), [0u64; CHUNK]);
        for (chunk, part) in chunks(usable) {
            let (a, b) = (
                self.registers.chunk(self.shelves.a, chunk),
                self.registers.chunk(self.shelves.b, chunk),
            );
            let mut planes = [[0; CHUNK]; FLOAT_PLANES];
            for (lane, too_large) in too_large.iter_mut().enumerate() {
                let result = each(float_at(a, lane), float_at(b, lane), &limits);
                put_float(&mut planes, lane, result);
                *too_large |= if result.size <= limits.largest { 0 } else { u64::MAX };
            }
            self.registers.put(self.shelves.to, chunk, part, &planes);
        }
        self.registers.set_flags(self.to, flags, self.mask);
        // Packing a mask for each chunk would take a third of the time.
        if too_large == [0; CHUNK] { 0 } else { self.larger_than(limits.largest, usable) }
    }

    /// The lanes of `mask` whose result has a size that is not within `largest`.
    #[inline(always)]
    fn larger_than(&self, largest: f64, mask: Mask) -> Mask {
        chunks(mask).fold(0, |all, (chunk, part)| {
            let planes = self.registers.chunk(self.shelves.to, chunk);
            let fits = std::array::from_fn(|lane| float_at(planes, lane).size <= largest);
            all | Mask::from(part & !packed(fits)) << (chunk * CHUNK)
        })
    }

    /// Between a word and a single. Leaves the lanes whose float is not a normal number, or a zero that was only moved.
    #[inline(always)]
    pub(super) fn bitcast(&mut self) -> Mask {
        let is_plain = |x: Float| x.size == 0.0 && x.terms == 0.0 || (x.size as f32).is_normal();
        let (flags, mut left) = (self.spread(), 0);
        let types = [self.a, self.to].map(|it| self.registers.scalar(it));
        for (chunk, part) in chunks(self.mask) {
            let mut fits = [false; CHUNK];
            match types {
                [Scalar::F32, Scalar::U32] => {
                    let a = self.registers.chunk(self.shelves.a, chunk);
                    let plane = std::array::from_fn(|lane| {
                        let x = float_at(a, lane);
                        fits[lane] = (x.lo == x.hi) & is_plain(Float { size: x.lo.abs(), ..x });
                        (x.lo as f32).to_bits().into()
                    });
                    self.registers.put(self.shelves.to, chunk, part, &[plane]);
                }
                [Scalar::U32 | Scalar::I32, Scalar::F32] => {
                    let [a] = self.registers.chunk::<1>(self.shelves.a, chunk);
                    let mut planes = [[0; CHUNK]; FLOAT_PLANES];
                    for (lane, fits) in fits.iter_mut().enumerate() {
                        let x = Float::verbatim(f32::from_bits(a[lane] as u32).into());
                        put_float(&mut planes, lane, x);
                        *fits = is_plain(x);
                    }
                    self.registers.put(self.shelves.to, chunk, part, &planes);
                }
                _ => return self.mask,
            }
            left |= Mask::from(!packed(fits)) << (chunk * CHUNK);
        }
        self.registers.set_flags(self.to, flags, self.mask);
        left & self.mask
    }

    #[inline(always)]
    pub(super) fn compare(&mut self, comparison: Comparison, limits: &Limits) -> Mask {
        let (mut flags, limits) = (self.spread(), *limits);
        for (chunk, _) in chunks(self.mask) {
            let (a, b) = (
                self.registers.chunk(self.shelves.a, chunk),
                self.registers.chunk(self.shelves.b, chunk),
            );
            let (mut holds, mut fails) = ([false; CHUNK], [false; CHUNK]);
            for lane in 0..CHUNK {
                (holds[lane], fails[lane]) =
                    comparison.decide(float_at(a, lane), float_at(b, lane), &limits);
            }
            flags.truth |= Mask::from(packed(holds)) << (chunk * CHUNK);
            flags.unknown |= Mask::from(!(packed(holds) | packed(fails))) << (chunk * CHUNK);
        }
        self.registers.set_flags(self.to, flags, self.mask);
        0
    }
}
