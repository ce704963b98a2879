//! From the folds' curves and the rows that they are part of, to a choice on those rows' path.

use super::fold_curves::FoldCurves;
use super::problems::Problems;
use super::search::Search;
use super::tuned::{Choice, Summary};
use super::whole::Whole;
use crate::control::Context;
use crate::error::Result;
use crate::path::{At, Axis, Path};
use crate::settings::{Grid, Settings};

pub(super) struct Chosen<'a> {
    settings: &'a Settings,
    pub summary: Summary,
    /// The naive norm to which the refit's fraction is relative, for each λ₂.
    last_norms: Vec<f64>,
    /// The whole path for the best λ₂, if it took that to find its norm.
    pub path: Option<Path>,
}

impl<'a> Chosen<'a> {
    pub fn new(
        search: Search<'a>,
        mut folds: FoldCurves,
        whole: &Whole,
        refit: &Problems<'_>,
        context: Context<'_>,
    ) -> Result<Self> {
        let (settings, mut last_norms, mut known) = (search.settings, Vec::new(), None);
        if settings.tuning_axis() == Axis::RefitFraction {
            for (index, &lambda2) in settings.lambda2_list().iter().enumerate() {
                let (norm, path) = match whole.last_norms.get(index) {
                    Some(&norm) => (norm, None),
                    None => refit.last_norm(lambda2, context)?,
                };
                folds.relate(index, settings.reported_estimate().correction(lambda2) * norm);
                last_norms.push(norm);
                known = path.or(known);
            }
        }
        let mut summary = search.summarize(folds, &whole.grids, context.threads)?;
        let lambda2 = summary.best.lambda2;
        if summary.axis == Axis::Penalty
            && whole.grids.is_empty()
            && !matches!(settings.grid, Some(Grid::Values(_)))
        {
            let (start, _) = refit.reach(
                lambda2,
                At::Step(0.0),
                whole.itself(settings).extent(usize::MAX),
                context,
            )?;
            summary.start_at(start.penalty(0));
        }
        Ok(Self {
            settings,
            summary,
            last_norms,
            path: known.filter(|path| path.lambda2() == lambda2),
        })
    }

    /// The index of a choice's λ₂, and its position on the naive path.
    pub fn locate(&self, choice: Choice) -> (usize, At) {
        let index =
            self.settings.lambda2_list().iter().position(|&own| own == choice.lambda2).unwrap_or(0);
        let at = match self.summary.axis {
            Axis::RefitFraction => At::Norm(choice.s * self.last_norms[index]),
            Axis::Norm => At::Norm(choice.s / choice.estimate.correction(choice.lambda2)),
            own => own.at(choice.s),
        };
        (index, at)
    }
}
