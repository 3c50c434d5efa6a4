//! What engines hand over, in one form for all of them.

use algebra::{BitVec, Matrix};
use graph::{Stage, Stages, Sum};

use super::weight::{INFINITE, Weight};
use super::{Engine, Kind};

/// A claimed trail over the first stages.
#[derive(Debug, Clone, Default)]
pub struct Witness {
    pub key: BitVec,
    /// One more than there are rounds.
    pub states: Vec<BitVec>,
    /// For each round, the input and output of each cell.
    pub cells: Vec<Vec<[BitVec; 2]>>,
}

/// Takes a trail's weight, and a way to spell the trail out.
pub type Visit<'a> = dyn FnMut(Weight, &dyn Fn() -> Witness) + Send + 'a;

/// What the engines have found for one number of rounds.
#[derive(Debug, Clone, Default)]
pub struct Finding {
    pub lower: Weight,
    /// What proved `lower`.
    pub engine: Engine,
    /// The fewest active S-boxes in a pattern, where that took a long search.
    pub fewest: Option<u32>,
    pub best: Option<(Weight, Witness)>,
}

impl Finding {
    pub fn upper(&self) -> Weight {
        self.best.as_ref().map_or(INFINITE, |best| best.0)
    }

    pub fn is_settled(&self) -> bool {
        self.lower >= self.upper()
    }

    pub fn raise(&mut self, lower: Weight, engine: Engine) {
        if lower > self.lower || self.engine == Engine::Auto {
            (self.lower, self.engine) = (lower.max(self.lower), engine);
        }
    }

    pub fn offer(&mut self, weight: Weight, witness: impl FnOnce() -> Witness) {
        if weight < self.upper() {
            self.best = Some((weight, witness()));
        }
    }
}

/// The matrix of `sums` in the atoms of `ranges`, taken in turn. Other atoms are left out.
pub fn matrix<'a>(
    sums: impl IntoIterator<Item = &'a Sum>,
    ranges: impl IntoIterator<Item = std::ops::Range<u32>>,
) -> Matrix {
    let atoms: Vec<u32> = ranges.into_iter().flatten().collect();
    let row = |sum: &Sum| {
        BitVec::from_ones(
            atoms.len(),
            sum.iter().filter_map(|atom| atoms.binary_search(atom).ok()),
        )
    };
    Matrix::new(atoms.len(), sums.into_iter().map(row).collect())
}

/// For a stage that is one S-box layer: from its state to the S-boxes, and from them to its output.
fn maps(stage: &Stage) -> [Matrix; 2] {
    let before = matrix(
        stage.cells.iter().flat_map(|cell| &cell.inputs),
        [stage.state.clone()],
    );
    [
        before,
        matrix(
            &stage.outputs,
            stage.cells.iter().map(|cell| cell.outputs.clone()),
        ),
    ]
}

/// Carries differences or masks between the S-boxes of an SPN and the states between its rounds.
pub struct Frames {
    /// For each round: from the S-boxes' inputs to its input, and from their outputs to its output.
    outward: Vec<std::sync::Arc<[Matrix; 2]>>,
    widths: Vec<Vec<usize>>,
}

impl Frames {
    pub fn new(stages: &Stages, kind: Kind) -> Self {
        let invert = |matrix: &Matrix| matrix.inverse().unwrap_or_else(|| matrix.clone());
        let mut known = std::collections::HashMap::new();
        let outward = |stage: &Stage| {
            let carry = |[before, after]: &[Matrix; 2]| match kind {
                Kind::Differential => [invert(before), after.clone()],
                Kind::Linear => [before.transpose(), invert(after).transpose()],
            };
            std::sync::Arc::clone(
                known
                    .entry(maps(stage))
                    .or_insert_with_key(|maps| carry(maps).into()),
            )
        };
        let widths = |stage: &Stage| stage.cells.iter().map(|cell| cell.inputs.len()).collect();
        Self {
            outward: stages.rounds.iter().map(outward).collect(),
            widths: stages.rounds.iter().map(widths).collect(),
        }
    }

    /// The values at the S-boxes that give this state before (`side` 0) or after (1) a round.
    pub fn inward(&self, round: usize, side: usize, state: &[bool]) -> Vec<u8> {
        let bits = self.outward[round][side]
            .inverse()
            .map(|inverse| inverse.apply(&state.iter().copied().collect()))
            .unwrap_or_default();
        let mut bits = bits.iter();
        self.widths[round]
            .iter()
            .map(|&width| {
                bits.by_ref()
                    .take(width)
                    .zip(0..)
                    .map(|(bit, i)| u8::from(bit) << i)
                    .sum()
            })
            .collect()
    }

    /// The trail over `rounds` rounds whose S-boxes have `value(round, side, cell)`.
    pub fn witness(&self, rounds: usize, value: impl Fn(usize, usize, usize) -> u8) -> Witness {
        let cell = |round: usize, (i, &width): (usize, &usize)| {
            [0, 1].map(|side| {
                (0..width)
                    .map(|bit| value(round, side, i) >> bit & 1 == 1)
                    .collect()
            })
        };
        let cells: Vec<Vec<[BitVec; 2]>> = (0..rounds)
            .map(|round| {
                self.widths[round]
                    .iter()
                    .enumerate()
                    .map(|entry| cell(round, entry))
                    .collect()
            })
            .collect();
        let state = |round: usize, side: usize| {
            self.outward[round][side].apply(
                &cells[round]
                    .iter()
                    .flat_map(|cell| cell[side].iter())
                    .collect(),
            )
        };
        let states = std::iter::once(state(0, 0))
            .chain((0..rounds).map(|round| state(round, 1)))
            .collect();
        Witness {
            key: BitVec::default(),
            states,
            cells,
        }
    }
}
