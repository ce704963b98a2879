//! The coefficients at the knots, without the zeros of variables that are long gone.

use std::collections::HashMap;
use std::ops::Range;

use crate::numeric::{Buffer, Dense, Threads, product};

/// Knots whose coefficients are multiplied at once.
const KNOTS_PER_PRODUCT: usize = 128;

/// A run of knots that each hold the coefficients of a prefix of `variables`.
#[derive(Clone)]
pub(crate) struct Stretch {
    pub first_knot: usize,
    pub variables: Vec<usize>,
}

#[derive(Clone)]
pub(crate) struct Coefficients {
    pub stretches: Vec<Stretch>,
    /// Knot k's coefficients are `values[starts[k]..starts[k + 1]]`.
    starts: Vec<usize>,
    pub values: Buffer,
}

impl Coefficients {
    /// The empty model alone, with room for so many values.
    pub fn new(capacity: usize) -> Self {
        let first = Stretch { first_knot: 0, variables: Vec::new() };
        Self::from_parts(vec![first], &[0], Buffer::with_capacity(capacity))
    }

    pub fn from_parts(stretches: Vec<Stretch>, lengths: &[usize], values: Buffer) -> Self {
        let mut starts = vec![0];
        lengths.iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
        Self { stretches, starts, values }
    }

    pub fn knots(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn at(&self, knot: usize) -> &[f64] {
        &self.values[self.starts[knot]..self.starts[knot + 1]]
    }

    /// The variables of the last stretch, which may be added to.
    pub fn variables(&mut self) -> &mut Vec<usize> {
        let last = self.stretches.len() - 1;
        &mut self.stretches[last].variables
    }

    pub fn start_stretch(&mut self) {
        self.finish();
        self.stretches.push(Stretch { first_knot: self.knots(), variables: Vec::new() });
    }

    /// Adds a knot of zeros, to be filled in.
    pub fn push(&mut self) -> &mut [f64] {
        let count = self.variables().len();
        self.starts.push(self.values.len() + count);
        self.values.grow(count)
    }

    pub fn pop(&mut self) {
        self.starts.pop();
        self.values.truncate(self.starts[self.knots()]);
    }

    /// Drops a last stretch whose only knot was popped.
    pub fn finish(&mut self) {
        let knots = self.knots();
        self.stretches.pop_if(|last| last.first_knot == knots);
    }

    fn spans(&self) -> impl Iterator<Item = (Range<usize>, &[usize])> {
        let ends = self.stretches.iter().skip(1).map(|next| next.first_knot).chain([self.knots()]);
        self.stretches.iter().zip(ends).map(|(own, end)| (own.first_knot..end, &own.variables[..]))
    }

    /// Writes a column for each of the rising `knots` over the zeros of `out`.
    pub(super) fn expand(&self, knots: &[usize], wanted: Wanted<'_>, out: &mut [f64]) {
        let mut columns = knots.iter().zip(out.chunks_exact_mut(wanted.len().max(1))).peekable();
        for (span, variables) in self.spans() {
            let mut places: Option<Vec<usize>> = None;
            while let Some((&knot, out)) = columns.next_if(|(knot, _)| span.contains(knot)) {
                let values = self.at(knot);
                let Wanted::Some(wanted) = wanted else {
                    variables.iter().zip(values).for_each(|(&j, value)| out[j] = *value);
                    continue;
                };
                let places = places.get_or_insert_with(|| {
                    let known: HashMap<usize, usize> = variables.iter().copied().zip(0..).collect();
                    wanted.iter().map(|j| known.get(j).copied().unwrap_or(usize::MAX)).collect()
                });
                for (out, &place) in out.iter_mut().zip(&*places) {
                    *out = values.get(place).copied().unwrap_or(0.0);
                }
            }
        }
    }

    pub(super) fn evaluate(&self, forms: &Dense, out: &mut Dense, threads: Threads) {
        for (span, variables) in self.spans() {
            let longest = |knots: Range<usize>| knots.map(|k| self.at(k).len()).max().unwrap_or(0);
            let forms = forms.select_columns(variables[..longest(span.clone())].iter().copied());
            for first in span.clone().step_by(KNOTS_PER_PRODUCT) {
                let knots = first..span.end.min(first + KNOTS_PER_PRODUCT);
                let mut values = Dense::zeros(longest(knots.clone()), knots.len());
                for (knot, column) in knots.clone().zip(values.columns_mut()) {
                    column[..self.at(knot).len()].copy_from_slice(self.at(knot));
                }
                let forms = forms.view().subcols(0, values.rows());
                product(
                    out.view_mut().subcols_mut(first, knots.len()),
                    forms,
                    values.view(),
                    threads,
                );
            }
        }
    }
}

/// Variables whose coefficients are asked for.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    /// All, of which there are so many.
    All(usize),
    Some(&'a [usize]),
}

impl Wanted<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::All(count) => count,
            Self::Some(variables) => variables.len(),
        }
    }

    pub fn variable(self, row: usize) -> usize {
        match self {
            Self::All(_) => row,
            Self::Some(variables) => variables[row],
        }
    }
}
