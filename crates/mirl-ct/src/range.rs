//! Sets of integers in steps of equal size.
//!
//! Invariant: a value of `width` bits is in a range if one of the range's numbers has those bits. So addition needs
//! no sign, and only a comparison or a widening asks for the [unsigned](Range::unsigned) or signed numbers.

/// `low`, `low + step`, and so on up to `high`. The step of a single number is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Range {
    pub(crate) low: i128,
    pub(crate) high: i128,
    pub(crate) step: i128,
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Range {
    /// Every value of any width.
    pub(crate) const ANY: Self = Self { low: i64::MIN as i128, high: i64::MAX as i128, step: 1 };

    pub(crate) fn just(number: i128) -> Self {
        Self { low: number, high: number, step: 0 }
    }

    pub(crate) fn between(low: i128, high: i128) -> Self {
        Self { low, high, step: (low < high).into() }
    }

    pub(crate) fn constant(self) -> Option<i128> {
        (self.step == 0).then_some(self.low)
    }

    /// The same values in the form that all equal ranges share, and that cannot overflow.
    pub(crate) fn wrapped(self, width: u32) -> Self {
        match self.high.checked_sub(self.low) {
            Some(span) if span < (1 << width) - 1 => self.starting_in(-(1 << (width - 1)), width),
            _ => Self::ANY,
        }
    }

    pub(crate) fn unsigned(self, width: u32) -> Self {
        self.within(0, width)
    }

    pub(crate) fn signed(self, width: u32) -> Self {
        self.within(-(1 << (width - 1)), width)
    }

    fn within(self, least: i128, width: u32) -> Self {
        let (moved, most) = (self.starting_in(least, width), least + (1 << width) - 1);
        if moved.high <= most { moved } else { Self::between(least, most) }
    }

    fn starting_in(self, least: i128, width: u32) -> Self {
        let low = least + (self.low.wrapping_sub(least) & ((1 << width) - 1));
        Self { low, high: low + (self.high - self.low), ..self }
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            step: gcd(gcd(self.step, other.step), self.low - other.low),
        }
    }

    /// Those of its numbers that lie from `low` to `high`.
    pub(crate) fn clipped(self, low: i128, high: i128) -> Option<Self> {
        let step = self.step.max(1);
        let low = low.max(self.low) + (self.low - low.max(self.low)).rem_euclid(step);
        let high = high.min(self.high) - (high.min(self.high) - self.low).rem_euclid(step);
        (low <= high).then_some(Self { low, high, step: if low < high { step } else { 0 } })
    }

    /// One of two ranges that both hold a value.
    pub(crate) fn narrower(self, other: Self) -> Self {
        if other.high - other.low < self.high - self.low { other } else { self }
    }

    /// The same steps, carried on as far as they get between these bounds.
    pub(crate) fn stretched(self, low: i128, high: i128) -> Self {
        let step = self.step.max(1);
        let low = self.low - (self.low - low) / step * step;
        let high = self.high + (high - self.high) / step * step;
        Self { low, high, step: if low < high { step } else { 0 } }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            low: self.low + other.low,
            high: self.high + other.high,
            step: gcd(self.step, other.step),
        }
    }

    pub(crate) fn times(self, factor: i128) -> Self {
        let scaled = || {
            let (a, b) = (self.low.checked_mul(factor)?, self.high.checked_mul(factor)?);
            Some(Self { low: a.min(b), high: a.max(b), step: self.step.checked_mul(factor.abs())? })
        };
        scaled().unwrap_or(Self::ANY)
    }

    /// Rounds down. The divisor is positive.
    pub(crate) fn divided(self, divisor: i128) -> Self {
        Self::between(self.low.div_euclid(divisor), self.high.div_euclid(divisor))
    }

    /// How many of the lowest bits are zero in all its numbers.
    pub(crate) fn trailing_zeros(self) -> u32 {
        (self.low | self.step).trailing_zeros().min(64)
    }

    /// Its numbers, if there are at most `most`.
    pub(crate) fn few(self, most: i128) -> Option<impl Iterator<Item = i128>> {
        let further = (self.high - self.low) / self.step.max(1);
        (further < most).then(|| (0..=further).map(move |index| self.low + index * self.step))
    }
}

#[cfg(test)]
mod tests {
    use super::Range;

    const WIDTH: u32 = 4;

    fn numbers(range: Range) -> Vec<i128> {
        range.few(1000).map_or((0..16).collect(), Iterator::collect)
    }

    fn holds(range: Range, number: i128) -> bool {
        numbers(range).iter().any(|own| (own - number) % 16 == 0)
    }

    fn all() -> Vec<Range> {
        let range = |low, step, further: i128| Range {
            low,
            high: low + step * further,
            step: step * further.min(1),
        };
        let of = |low| {
            (1..4).flat_map(move |step| [0, 1, 3, 5].map(|further| range(low, step, further)))
        };
        (-8..8).step_by(3).flat_map(of).chain([Range::ANY]).collect()
    }

    #[test]
    fn no_operation_loses_a_value() {
        for a in all() {
            for x in numbers(a) {
                assert!(numbers(a.unsigned(WIDTH)).contains(&(x & 15)), "{a:?} {x}");
                assert!(
                    numbers(a.signed(WIDTH)).contains(&((x + 8).rem_euclid(16) - 8)),
                    "{a:?} {x}"
                );
                assert!(holds(a.times(-3).wrapped(WIDTH), -3 * x), "{a:?} {x}");
                assert!(holds(a.stretched(a.low - 2, a.high + 4), x), "{a:?} {x}");
                assert!(!(-2..=5).contains(&x) || holds(a.clipped(-2, 5).unwrap(), x), "{a:?} {x}");
                for b in all() {
                    assert!(
                        holds(a.join(b).wrapped(WIDTH), x) && holds(b.join(a), x),
                        "{a:?} {b:?}"
                    );
                    assert!(
                        numbers(b).iter().all(|y| holds(a.plus(b).wrapped(WIDTH), x + y)),
                        "{a:?} {b:?}"
                    );
                }
            }
        }
    }
}
