//! Keeping each knot's solution in a trace, as coefficients or as a residual, and summing its statistics.

use super::{Job, KnotSums, Method, Trace, Wanted};
use crate::numeric::{Threads, kernels, lerp};

const UNPLACED: usize = usize::MAX;
/// A new stretch starts once the variables that have left are this many, plus a quarter of those
/// in the model. Fewer are not worth a new list of variables.
const IDLE_PLACES: usize = 32;

/// The solution at the end of a segment.
pub(super) enum Point<'a> {
    /// `values[slot]` is the coefficient of `variables[slot]`, for each of the `slots` that are in the
    /// model along the piece.
    Coefficients {
        variables: &'a [usize],
        slots: &'a [usize],
        values: &'a [f64],
    },
    Residual {
        residual: &'a [f64],
        response: &'a [f64],
        l1: f64,
    },
}

pub(super) struct Keeper<'a> {
    job: &'a Job<'a>,
    /// Each variable's place in the last stretch of coefficients, and by place its sign times its
    /// penalty factor and its correlation with the response.
    places: Vec<usize>,
    signed_factors: Vec<f64>,
    entered_correlations: Vec<f64>,
    /// The solution at the last knot, where a stop at a norm may need it.
    pub last_residual: Vec<f64>,
    fit: Vec<f64>,
}

impl<'a> Keeper<'a> {
    /// With room for a model of so many variables.
    pub fn new(job: &'a Job<'a>, room: usize) -> Self {
        let [signed_factors, entered_correlations] = [(); 2].map(|()| Vec::with_capacity(room));
        let (places, (last_residual, fit)) =
            (vec![UNPLACED; job.data.predictors()], Default::default());
        Self { job, places, signed_factors, entered_correlations, last_residual, fit }
    }

    /// How many coefficients a knot holds at present.
    pub fn width(&self) -> usize {
        self.signed_factors.len()
    }

    /// If the piece that arrives at this point passes the largest norm: the point there, written to
    /// `room`, and how far along the piece it is.
    pub fn within_norm<'b>(
        &self,
        trace: &Trace,
        point: Point<'b>,
        room: &'b mut Vec<f64>,
    ) -> (Point<'b>, Option<f64>) {
        let Some(most) = self.job.limits.norm else { return (point, None) };
        let reached = match point {
            Point::Coefficients { variables, slots, values } => slots
                .iter()
                .map(|&slot| self.job.data.penalty.factor(variables[slot]) * values[slot].abs())
                .sum(),
            Point::Residual { l1, .. } => l1,
        };
        let last = trace.knots.len() - 1;
        let from = trace.knots[last].l1;
        let along = (most - from) / (reached - from);
        if !(along > 0.0 && along < 1.0) {
            return (point, None);
        }
        let point = match point {
            Point::Coefficients { variables, slots, values } => {
                let before = trace.solutions(&[last], Wanted::Some(variables), Threads::One);
                room.extend(before.values().iter().map(|value| (1.0 - along) * value));
                slots.iter().for_each(|&slot| room[slot] += along * values[slot]);
                Point::Coefficients { variables, slots, values: room }
            }
            Point::Residual { residual, response, .. } => {
                room.extend(
                    self.last_residual
                        .iter()
                        .zip(residual)
                        .map(|(from, to)| lerp(*from, *to, along)),
                );
                Point::Residual { residual: room, response, l1: most }
            }
        };
        (point, Some(along))
    }

    pub fn place(&mut self, trace: &mut Trace, variable: usize, sign: i8) {
        let problem = self.job.data;
        if self.places[variable] == UNPLACED {
            self.places[variable] = self.signed_factors.len();
            trace.coefficients.variables().push(variable);
            self.entered_correlations.push(problem.response.correlations[variable]);
            self.signed_factors.push(0.0);
        }
        self.signed_factors[self.places[variable]] =
            f64::from(sign) * problem.penalty.factor(variable);
    }

    /// Starts a stretch without the variables that have left.
    fn compact(&mut self, trace: &mut Trace, signs: &[i8]) {
        let mut placed = trace.coefficients.variables().clone();
        placed.iter().for_each(|&j| self.places[j] = UNPLACED);
        placed.retain(|&j| signs[j] != 0);
        trace.coefficients.start_stretch();
        (self.signed_factors, self.entered_correlations) = Default::default();
        placed.into_iter().for_each(|j| self.place(trace, j, signs[j]));
    }

    /// Stores the solution at `t`, where so many variables are `active` with these signs. The sums lack
    /// the trace of the smoother.
    pub fn store(
        &mut self,
        trace: &mut Trace,
        t: f64,
        point: Point<'_>,
        (signs, active): (&[i8], usize),
    ) -> KnotSums {
        match point {
            Point::Coefficients { variables, slots, values } => {
                if self.signed_factors.len() > active + active / 4 + IDLE_PLACES {
                    self.compact(trace, signs);
                }
                let beta = trace.coefficients.push();
                scatter(beta, &self.places, variables, slots, values);
                let signed_l1 = kernels::dot(beta, &self.signed_factors);
                let l1 = match self.job.method {
                    Method::Lasso => signed_l1,
                    Method::Lar => {
                        beta.iter().zip(&self.signed_factors).map(|(b, w)| (b * w).abs()).sum()
                    }
                };
                // The optimality conditions give βᵀGβ without a pass over the data.
                let cross = kernels::dot(beta, &self.entered_correlations);
                let ridge = if self.job.data.lambda2 > 0.0 {
                    (self.job.data.lambda2.sqrt() * kernels::norm(beta)).powi(2)
                } else {
                    0.0
                };
                KnotSums { t, l1, cross, fitted: cross - t * signed_l1 - ridge, freedom: 0.0 }
            }
            Point::Residual { residual, response, l1 } => {
                trace.last_leg().into_iter().for_each(|values| values.push_column(residual));
                if self.job.limits.norm.is_some() {
                    residual.clone_into(&mut self.last_residual);
                }
                let fit = &mut self.fit;
                response.clone_into(fit);
                kernels::add_scaled(fit, -1.0, residual);
                KnotSums {
                    t,
                    l1,
                    cross: kernels::dot(response, fit),
                    fitted: kernels::dot(fit, fit),
                    freedom: 0.0,
                }
            }
        }
    }
}

/// With its slices as arguments, the loop does not load them again after each store.
#[inline(never)]
fn scatter(
    beta: &mut [f64],
    places: &[usize],
    variables: &[usize],
    slots: &[usize],
    values: &[f64],
) {
    let values = &values[..variables.len()];
    slots.iter().for_each(|&slot| beta[places[variables[slot]]] = values[slot]);
}
