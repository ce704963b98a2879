//! A path that stops at a fraction of the whole path's last L1 norm.

use crate::error::{Error, Result};
use crate::lars::{self, Job, Limits, Stop, Trace};

pub(super) fn solve(job: Job<'_>, fraction: f64) -> Result<Trace> {
    if fraction == 1.0 && job.limits.is_whole() {
        return lars::solve(&job);
    }
    let whole = whole_norm(job)?;
    let norm = Some(fraction * whole).filter(|_| fraction < 1.0);
    let mut trace = lars::solve(&Job { limits: Limits { norm, ..job.limits }, ..job })?;
    trace.last_fraction = match trace.stop {
        Stop::Complete => 1.0,
        Stop::MaxFraction => fraction,
        _ => (last_norm(&trace) / whole).min(fraction),
    };
    Ok(trace)
}

pub(super) fn whole_norm(job: Job<'_>) -> Result<f64> {
    if let Some(norm) = job.data.ridge_norm(job.context) {
        return Ok(norm);
    }
    match lars::solve(&Job { limits: Limits::default(), ..job }) {
        // No limit on the variables would make this path shorter.
        Err(Error::Memory { needed, limit, .. }) => {
            Err(Error::Memory { needed, limit, fitting_variables: None })
        }
        whole => Ok(last_norm(&whole?)),
    }
}

fn last_norm(trace: &Trace) -> f64 {
    trace.knots.last().map_or(0.0, |knot| knot.l1)
}
