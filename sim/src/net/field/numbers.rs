//! Codecs that spend only the bits that a range needs.

use std::f64::consts::TAU;
use std::fmt::{Debug, Display};
use std::ops::RangeInclusive;

use glam::{Vec2, Vec3};

use super::{Codec, Layout, Reader, VALUE_BITS, Writer};

/// A whole number of up to 64 bits, in as many slots as it takes.
///
/// The low byte of a wide one has a slot of its own, so a small change costs little more than that.
#[derive(Clone, Copy)]
pub struct Digits(pub u32);

impl Digits {
    const LOW: u32 = 8;
    const NARROW: u32 = 12;

    #[inline(always)]
    pub fn up_to(greatest: u64) -> Self {
        Self(u64::BITS - greatest.leading_zeros())
    }

    /// Calls `visit` with the shift and width of each slot.
    #[inline(always)]
    fn for_each(self, mut visit: impl FnMut(u32, u32)) {
        const WIDE: u32 = Digits::LOW + VALUE_BITS;
        match self.0 {
            0 => {}
            1..=Self::NARROW => visit(0, self.0),
            bits => {
                visit(0, Self::LOW);
                visit(Self::LOW, bits.min(WIDE) - Self::LOW);
                for done in (WIDE..bits).step_by(VALUE_BITS as usize) {
                    visit(done, (bits - done).min(VALUE_BITS));
                }
            }
        }
    }

    pub fn layout(self, layout: &mut Layout<'_>) {
        self.for_each(|_, bits| layout.number(bits));
    }

    #[inline(always)]
    pub fn write(self, value: u64, out: &mut Writer<'_>) {
        self.for_each(
            #[inline(always)]
            |shift, bits| out.put_number((value >> shift) as u32 & !(u32::MAX << bits)),
        );
    }

    #[inline]
    pub fn read(self, input: &mut Reader<'_>) -> u64 {
        let mut value = 0;
        self.for_each(|shift, _| value |= u64::from(input.number()) << shift);
        value
    }
}

/// Sends an integer in the fewest bits that its range allows: `#[net(range = 0..=10)]`.
#[derive(Clone, Debug)]
pub struct Ranged<T>(pub RangeInclusive<T>);

impl<T: Copy + Into<i128>> Ranged<T> {
    #[inline(always)]
    fn ends(&self) -> (i128, i128, Digits) {
        let (least, most) = ((*self.0.start()).into(), (*self.0.end()).into());
        (least, most, Digits::up_to((most - least) as u64))
    }
}

impl<T: Copy + Debug + Display + Into<i128> + TryFrom<i128>> Codec<T> for Ranged<T> {
    fn layout(&self, layout: &mut Layout<'_>) {
        let (least, most, digits) = self.ends();
        let is_sound = most.checked_sub(least).is_some_and(|span| u64::try_from(span).is_ok());
        assert!(is_sound, "the range {:?} is empty, or wider than 64 bits", self.0);
        digits.layout(layout);
    }

    #[inline(always)]
    fn write(&self, &value: &T, out: &mut Writer<'_>) {
        let (least, most, digits) = self.ends();
        let clamped = value.into().max(least).min(most);
        if clamped != value.into() {
            out.report(format_args!("{value} is outside {least}..={most}"));
        }
        digits.write((clamped - least) as u64, out);
    }

    #[inline]
    fn read(&self, input: &mut Reader<'_>) -> Option<T> {
        let (least, most, digits) = self.ends();
        Some(least + i128::from(digits.read(input))).filter(|&it| it <= most)?.try_into().ok()
    }
}

/// Sends a float or a vector as the nearest multiple of a step, counted from the start of its range:
/// `#[net(range = -512.0..=512.0, step = 0.125)]`.
#[derive(Clone, Debug)]
pub struct Quantised {
    axes: [Axis; 3],
}

#[derive(Clone, Copy)]
struct Axis {
    least: f32,
    most: f32,
    step: f32,
    per_step: f64,
    steps: u32,
    digits: Digits,
}

impl Quantised {
    /// The ends are floats, or `Vec3`s for a range on each axis. An axis of no length costs nothing.
    #[inline(always)]
    pub fn new<E: Copy>(range: RangeInclusive<E>, step: f32) -> Self
    where
        Vec3: std::ops::Mul<E, Output = Vec3>,
    {
        let (least, most) = (Vec3::ONE * *range.start(), Vec3::ONE * *range.end());
        let axis = |index: usize| {
            let mut axis = Axis {
                least: least[index],
                most: most[index],
                step,
                per_step: f64::from(step).recip(),
                steps: 0,
                digits: Digits(0),
            };
            axis.steps = axis.count(axis.most);
            axis.digits = Digits::up_to(axis.steps.into());
            axis
        };
        Self { axes: [axis(0), axis(1), axis(2)] }
    }
}

impl Axis {
    #[inline(always)]
    fn exact_count(&self, value: f32) -> f64 {
        (f64::from(value) - f64::from(self.least)) * self.per_step
    }

    /// Adding 2^52 rounds it into the low bits, without the checks of a cast.
    #[inline(always)]
    fn count(&self, value: f32) -> u32 {
        (self.exact_count(value) + (1u64 << 52) as f64).to_bits() as u32
    }

    fn layout(&self, layout: &mut Layout<'_>) {
        let is_sound = self.step > 0.0
            && self.least <= self.most
            && self.exact_count(self.most) < u32::MAX.into();
        assert!(is_sound && self.least.is_finite(), "{self:?} must have from 0 to 2^32 steps");
        self.digits.layout(layout);
    }

    #[inline(always)]
    fn write(&self, mut value: f32, out: &mut Writer<'_>) {
        if !(self.least <= value && value <= self.most) {
            out.report(format_args!("{value} is outside {}..={}", self.least, self.most));
            value = value.max(self.least).min(self.most);
        }
        if self.steps > 0 {
            self.digits.write(self.count(value).into(), out);
        }
    }

    #[inline]
    fn read(&self, input: &mut Reader<'_>) -> Option<f32> {
        let count = Some(self.digits.read(input)).filter(|&it| it <= self.steps.into())?;
        Some(((f64::from(self.least) + count as f64 * f64::from(self.step)) as f32).min(self.most))
    }
}

impl Debug for Axis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}..={} by {}", self.least, self.most, self.step)
    }
}

macro_rules! quantised {
    ($($ty:ty: $make:expr, $split:expr, [$($index:literal)*];)*) => {$(
        impl Codec<$ty> for Quantised {
            fn layout(&self, layout: &mut Layout<'_>) {
                $(self.axes[$index].layout(layout);)*
            }

            #[inline(always)]
            fn write(&self, &value: &$ty, out: &mut Writer<'_>) {
                $(self.axes[$index].write($split(value)[$index], out);)*
            }

            #[inline]
            fn read(&self, input: &mut Reader<'_>) -> Option<$ty> {
                Some($make($(self.axes[$index].read(input)?),*))
            }
        }
    )*};
}

quantised! {
    f32: f32::from, |it| [it], [0];
    Vec2: Vec2::new, <[f32; 2]>::from, [0 1];
    Vec3: Vec3::new, <[f32; 3]>::from, [0 1 2];
}

/// Sends radians as a fraction of a turn, in so many bits: `#[net(angle = 8)]`. Any number of turns
/// is in range, and arrives as an angle from 0 up to a turn.
#[derive(Clone, Copy, Debug)]
pub struct Angle(pub u32);

impl Codec<f32> for Angle {
    fn layout(&self, layout: &mut Layout<'_>) {
        layout.number(self.0);
    }

    #[inline(always)]
    fn write(&self, &value: &f32, out: &mut Writer<'_>) {
        if !value.is_finite() {
            out.report(format_args!("{value} is not an angle"));
        }
        let steps = f64::from(1u32 << self.0);
        out.number(libm::round(f64::from(value) / TAU * steps).rem_euclid(steps) as u32);
    }

    #[inline]
    fn read(&self, input: &mut Reader<'_>) -> Option<f32> {
        Some((f64::from(input.number()) / f64::from(1u32 << self.0) * TAU) as f32)
    }
}
