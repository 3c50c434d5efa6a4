//! Truth tables of up to eight variables, one bit for each input.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use algebra::SBox;

/// Anything that gates act on bit by bit.
pub trait Word:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    /// No bit set.
    const ZERO: Self;
}

impl Word for u16 {
    const ZERO: Self = 0;
}

impl Word for u64 {
    const ZERO: Self = 0;
}

impl<const W: usize> Word for Truth<W> {
    const ZERO: Self = Self([0; W]);
}

/// A Boolean function in `W` words. One of fewer variables repeats to fill them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Truth<const W: usize>(pub [u64; W]);

const VARIABLES: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

macro_rules! bitwise {
    ($($name:ident $method:ident),*) => {$(
        impl<const W: usize> $name for Truth<W> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|i| self.0[i].$method(other.0[i])))
            }
        }
    )*};
}
bitwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl<const W: usize> Not for Truth<W> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(std::array::from_fn(|i| !self.0[i]))
    }
}

impl<const W: usize> Truth<W> {
    /// The function with these values.
    pub fn from_fn(value: impl Fn(usize) -> bool) -> Self {
        let word = |w: usize| (0..64).fold(0, |word, j| word | u64::from(value(64 * w + j)) << j);
        Self(std::array::from_fn(word))
    }

    /// Input bit `i`.
    #[inline(always)]
    pub fn variable(i: usize) -> Self {
        Self(std::array::from_fn(|w| match VARIABLES.get(i) {
            Some(&pattern) => pattern,
            None => (w as u64 >> (i - 6) & 1).wrapping_neg(),
        }))
    }

    /// The first `n` input bits.
    pub fn variables(n: usize) -> Vec<Self> {
        (0..n).map(Self::variable).collect()
    }

    /// The output bits of an S-box.
    pub fn coordinates(sbox: &SBox) -> Vec<Self> {
        let table = sbox.table();
        (0..sbox.output_bits())
            .map(|i| Self::from_fn(|x| table[x % table.len()] >> i & 1 == 1))
            .collect()
    }

    /// The value at `x`.
    pub fn get(self, x: usize) -> bool {
        self.0[x / 64] >> (x % 64) & 1 == 1
    }

    /// Whether the function is zero everywhere.
    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    /// The number of ones.
    #[inline(always)]
    pub fn weight(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The first input that gives one.
    #[inline(always)]
    pub fn first(self) -> Option<usize> {
        let w = self.0.iter().position(|&word| word != 0)?;
        Some(64 * w + self.0[w].trailing_zeros() as usize)
    }

    /// The function with input bit `i` complemented.
    #[inline(always)]
    pub fn flip(self, i: usize) -> Self {
        match VARIABLES.get(i) {
            Some(&high) => Self(std::array::from_fn(|w| {
                (self.0[w] & high) >> (1 << i) | (self.0[w] & !high) << (1 << i)
            })),
            None => Self(std::array::from_fn(|w| self.0[(w ^ 1 << (i - 6)) % W])),
        }
    }

    /// The number of variables, among the first `n`, that matter.
    pub fn support(self, n: usize) -> usize {
        (0..n).filter(|&i| self.flip(i) != self).count()
    }

    /// The coefficients of the algebraic normal form.
    #[inline(always)]
    pub fn anf(mut self) -> Self {
        for i in 0..6 + W.ilog2() as usize {
            self = self ^ (self.flip(i) & Self::variable(i));
        }
        self
    }

    /// The algebraic degree.
    pub fn degree(self) -> u32 {
        let anf = self.anf();
        let terms = (0..64 * W).filter(|&u| anf.get(u));
        terms.map(usize::count_ones).max().unwrap_or(0)
    }
}
