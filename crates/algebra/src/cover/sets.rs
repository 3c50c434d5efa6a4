//! Small set covers, by local search that gives weight to the elements that stay uncovered.

use crate::Control;

struct Cover<'a> {
    sets: &'a [Vec<u32>],
    /// The sets that hold each element.
    holders: Vec<Vec<u32>>,
    weights: Vec<i64>,
    /// For each element, how many chosen sets hold it, and the XOR of their numbers.
    covers: Vec<(u32, u32)>,
    /// For a chosen set, minus the weight that only it covers; for another, the weight that it would add.
    scores: Vec<i64>,
    /// When each set last came or went. Ties go to the oldest.
    ages: Vec<u64>,
    chosen: Vec<u32>,
    /// May also list elements that have been covered since.
    uncovered: Vec<u32>,
    work: u64,
}

impl Cover<'_> {
    fn toggle(&mut self, set: u32, adding: bool) {
        let score = self.scores[set as usize];
        for &element in &self.sets[set as usize] {
            let (e, sign) = (element as usize, if adding { 1 } else { -1 });
            let (before, sole) = self.covers[e];
            let after = before.wrapping_add_signed(sign);
            self.covers[e] = (after, sole ^ set);
            let change = i64::from(sign) * self.weights[e];
            match before.min(after) {
                0 => {
                    self.holders[e]
                        .iter()
                        .for_each(|&other| self.scores[other as usize] -= change);
                    self.work += self.holders[e].len() as u64;
                    self.uncovered.extend((!adding).then_some(element));
                }
                1 => self.scores[if adding { sole } else { sole ^ set } as usize] += change,
                _ => {}
            }
        }
        self.work += self.sets[set as usize].len() as u64 + 1;
        (self.scores[set as usize], self.ages[set as usize]) = (-score, self.work);
    }

    fn best_of(&self, sets: &[u32], but: Option<u32>) -> Option<usize> {
        let rank = |&i: &usize| {
            (
                self.scores[sets[i] as usize],
                std::cmp::Reverse(self.ages[sets[i] as usize]),
            )
        };
        (0..sets.len())
            .filter(|&i| Some(sets[i]) != but)
            .max_by_key(rank)
    }

    fn add_for(&mut self, element: u32, but: Option<u32>) -> Option<u32> {
        let holders = &self.holders[element as usize];
        let set = holders[self
            .best_of(holders, but)
            .or((!holders.is_empty()).then_some(0))?];
        self.toggle(set, true);
        self.chosen.push(set);
        Some(set)
    }

    fn drop_one(&mut self, but: Option<u32>) -> Option<u32> {
        let set = self.chosen.swap_remove(self.best_of(&self.chosen, but)?);
        self.work += self.chosen.len() as u64;
        self.toggle(set, false);
        Some(set)
    }
}

/// The numbers of few sets that together hold every element that any set holds. `effort` counts
/// steps rather than time, so the result is the same on every machine that has the time.
pub fn cover(elements: usize, sets: &[Vec<u32>], effort: u64, control: &Control) -> Vec<usize> {
    let mut holders = vec![Vec::new(); elements];
    sets.iter().zip(0..).for_each(|(set, i)| {
        set.iter()
            .for_each(|&element| holders[element as usize].push(i))
    });
    let mut scarce: Vec<u32> = (0..elements as u32)
        .filter(|&element| !holders[element as usize].is_empty())
        .collect();
    scarce.sort_by_key(|&element| holders[element as usize].len());
    let mut state = Cover {
        sets,
        holders,
        weights: vec![1; elements],
        covers: vec![(0, 0); elements],
        scores: sets.iter().map(|set| set.len() as i64).collect(),
        ages: vec![0; sets.len()],
        chosen: vec![],
        uncovered: vec![],
        work: 0,
    };
    for element in scarce {
        if state.covers[element as usize].0 == 0 {
            state.add_for(element, None);
        }
    }
    let (mut best, mut added, mut rng) = (state.chosen.clone(), None, fastrand::Rng::with_seed(0));
    for turn in 0u64.. {
        if state.work >= effort || best.len() <= 1 || turn % 256 == 0 && control.expired() {
            break;
        }
        if state.uncovered.is_empty() {
            best.clone_from(&state.chosen);
            state.drop_one(None);
            continue;
        }
        let dropped = state.drop_one(added).or_else(|| state.drop_one(None));
        added = state.add_for(state.uncovered[rng.usize(..state.uncovered.len())], dropped);
        state
            .uncovered
            .retain(|&element| state.covers[element as usize].0 == 0);
        for &element in &state.uncovered {
            let holders = &state.holders[element as usize];
            state.weights[element as usize] += 1;
            holders
                .iter()
                .for_each(|&set| state.scores[set as usize] += 1);
            state.work += holders.len() as u64;
        }
    }
    best.sort_unstable();
    best.into_iter().map(|set| set as usize).collect()
}
