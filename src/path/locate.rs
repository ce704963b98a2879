//! Finding a position between a path's knots.

use super::{At, Axis, Model, Path, Place};
use crate::error::{Error, Result, check_fraction, check_range};
use crate::lars::Stop;

impl Path {
    /// The same path with a chosen position, which is saved with it and marked in its plot.
    ///
    /// # Errors
    /// If the position is not on the path.
    pub fn with_choice(&self, at: At) -> Result<Self> {
        let place = self.locate(at)?;
        // JSON has no infinity, so such a position becomes the end of the path that it means.
        let at = match at {
            At::Penalty(f64::INFINITY) => At::Penalty(self.penalty(0)),
            At::Norm(f64::INFINITY) | At::Step(f64::INFINITY) => At::Step(place.knot as f64),
            finite => finite,
        };
        let mut path = self.clone();
        path.choice = Some(at);
        Ok(path)
    }

    /// How many penalised coefficients are not 0 at a position, as [`Knot::variables`](super::Knot::variables) and the
    /// figures count them. A path that was not kept counts any unpenalised ones too.
    ///
    /// # Errors
    /// If the position is not on the path.
    pub fn variables_at(&self, at: At) -> Result<usize> {
        let place = self.locate(at)?;
        Ok(self
            .stand_ins
            .get(place.knot)
            .map_or_else(|| self.variables_in(place), |own| own.1.selected().count()))
    }

    /// The [step](Model::step) of the model at a position, without making that.
    ///
    /// # Errors
    /// If the position is not on the path.
    pub fn step_at(&self, at: At) -> Result<f64> {
        let place = self.locate(at)?;
        Ok(self.stand_ins.get(place.knot).map_or(place.knot as f64 + place.along, |own| own.1.step))
    }

    pub(crate) fn variables_in(&self, Place { knot, along }: Place) -> usize {
        match self.index() {
            index if self.is_on_grid() => index.variables[knot + usize::from(along > 0.5)],
            index if along > 0.0 => index.piece_variables[knot],
            index => index.variables[knot],
        }
    }

    pub(crate) fn locate(&self, at: At) -> Result<Place> {
        if !self.is_kept() {
            // The place's knot is then the index of the model that stands in.
            let is_it = |(own, model): &(At, Model)| {
                *own == at && (model.estimate == self.estimate || model.lambda2 == 0.0)
            };
            return self.stand_ins.iter().position(is_it).map(Place::knot).ok_or(Error::NotKept);
        }
        let (last, whole) = (self.steps(), self.stop() == Stop::Complete);
        let find = |axis: Axis, value: f64| {
            let rising = |knot| axis.rising(self.value_on(axis, knot));
            let seek = if self.is_on_grid() { Place::nearest } else { Place::reaching };
            Ok(seek(axis.rising(value), last, rising))
        };
        let past_end = |name: &str, value: f64, side: &str, end: f64| {
            let remedy = if self.stop() == Stop::NearlySingular {
                "raise lambda2 to go further"
            } else {
                "fit it further"
            };
            let expected = format!("at {side} {end}, where this path was stopped early; {remedy}");
            Err(Error::out_of_range(name, value, expected))
        };
        let check = |name: &str, value: f64| check_range(name, value, value >= 0.0, "at least 0");
        if matches!(at, At::Fraction(_) | At::Norm(_)) {
            Axis::Norm.check(self.method)?;
        }
        // A grid's norm can fall, so that its last is not its largest.
        let largest = |axis| (0..=last).map(|knot| self.value_on(axis, knot)).fold(0.0, f64::max);
        match at {
            At::Fraction(s) if s > 1.0 && s <= largest(Axis::Fraction) => find(Axis::Fraction, s),
            At::Fraction(s) => {
                check_fraction("the fraction", s)?;
                if s > self.last_fraction() {
                    return past_end("the fraction", s, "most", self.last_fraction());
                }
                find(Axis::Fraction, s)
            }
            At::Norm(norm) if !whole && (0..=last).rev().all(|knot| norm > self.l1_norm(knot)) => {
                past_end("the norm", norm, "most", largest(Axis::Norm))
            }
            At::Norm(norm) => {
                check("the norm", norm)?;
                find(Axis::Norm, norm)
            }
            At::Penalty(penalty) => {
                check("the penalty", penalty)?;
                let mut least = self.penalty(last);
                if self.is_on_grid() && self.stop() == Stop::MinPenalty {
                    // The limit lies within a step of the last point.
                    least *= least / self.penalty(last.saturating_sub(1));
                }
                if penalty < least && !whole {
                    return past_end("the penalty", penalty, "least", self.penalty(last));
                }
                find(Axis::Penalty, penalty)
            }
            At::Step(step) if step > last as f64 && !whole => {
                past_end("the step", step, "most", last as f64)
            }
            At::Step(step) => {
                check("the step", step)?;
                find(Axis::Step, step)
            }
            At::Variables(most) => {
                let index = self.index();
                let reached =
                    index.variables[last].max(self.trace.variables_stopped_at.unwrap_or(0));
                match index.piece_variables.iter().position(|&count| count > most) {
                    Some(0) if self.is_on_grid() => {
                        let expected = format!(
                            "at least {}, as at the grid's first point",
                            index.variables[0]
                        );
                        Err(Error::out_of_range("the number of variables", most as f64, expected))
                    }
                    Some(knot) => Ok(Place::knot(knot - usize::from(self.is_on_grid()))),
                    None if whole
                        || (most <= reached
                            && matches!(self.stop(), Stop::MaxSteps | Stop::MaxVariables)) =>
                    {
                        Ok(Place::knot(last))
                    }
                    None => past_end(
                        "the number of variables",
                        most as f64,
                        "most",
                        reached.min(most.saturating_sub(1)) as f64,
                    ),
                }
            }
        }
    }
}
