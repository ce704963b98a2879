//! `larsen plot`.

use larsen::{CoefficientPlot, CvPlot, PathPlot, Saved, SideBySide};

use super::Session;
use crate::args::PlotArgs;
use crate::design::terms_and_categories;
use crate::failure::{Failure, Result};
use crate::outputs::Output;

/// Applies the options that figures of several types have in common.
macro_rules! with_options {
    ($figure:expr, $($setter:ident($($value:ident),*) from $option:expr),*) => {{
        let mut figure = $figure;
        $(#[allow(unused_parens)] if let Some(($($value),*)) = $option { figure = figure.$setter($($value),*); })*
        figure
    }};
}

impl Session<'_> {
    pub fn plot(&mut self, args: &PlotArgs) -> Result<()> {
        larsen::check_figure_name(&args.output)?;
        crate::outputs::check(
            &[Some(&args.output)],
            &args.files.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        )?;
        let saved = args.files.iter().map(Saved::load).collect::<larsen::Result<Vec<_>>>()?;
        let wants_path = args.path
            || args.axis.is_some()
            || args.scale.is_some()
            || args.labels.is_some()
            || !args.highlight.is_empty()
            || args.estimate.get().is_some()
            || args.position.is_given();
        let curves: Option<Vec<CvPlot<'_>>> =
            saved.iter().map(|saved| cv_plot(saved, args).filter(|_| !wants_path)).collect();
        let figure: Box<dyn Output> = match (&saved[..], curves) {
            (_, _) if args.coefficients => Box::new(with_options!(
                coefficient_plot(&saved, args)?,
                title(text) from &args.title,
                size(width, height) from args.size
            )),
            ([_], Some(mut only)) => Box::new(with_options!(
                only.remove(0),
                title(text) from &args.title,
                size(width, height) from args.size
            )),
            ([only], None) => Box::new(with_options!(
                path_plot(only, args)?,
                title(text) from &args.title,
                size(width, height) from args.size
            )),
            (several, curves) => {
                let paths = || {
                    several.iter().map(|saved| path_plot(saved, args)).collect::<Result<Vec<_>>>()
                };
                Box::new(with_options!(
                    curves.map_or_else(|| paths().map(SideBySide::new), |curves| Ok(SideBySide::curves(curves)))?,
                    title(text) from &args.title,
                    size(width, height) from args.size
                ))
            }
        };
        self.write(&[(Some(&args.output), &*figure)]).map(drop)
    }
}

fn cv_plot<'a>(saved: &'a Saved, args: &PlotArgs) -> Option<CvPlot<'a>> {
    let Saved::Tuned(tuned) = saved else { return None };
    Some(
        with_options!(CvPlot::new(tuned), log(on) from args.log.then_some(true), zoom(from, to) from args.zoom),
    )
}

fn coefficient_plot(saved: &[Saved], args: &PlotArgs) -> Result<CoefficientPlot> {
    let one_model = || {
        Failure::Usage("--coefficients draws one model; give one file and a single position".into())
    };
    let [saved] = saved else { return Err(one_model()) };
    let path = args.estimate.apply(&args.position.path_of(saved)?);
    let [at] = args.position.required_on(&path)?[..] else { return Err(one_model()) };
    Ok(with_options!(
        CoefficientPlot::new(&path.at(at)?),
        scale(scale) from args.scale,
        labels(count) from args.labels,
        zoom(from, to) from args.zoom
    ))
}

fn path_plot(saved: &Saved, args: &PlotArgs) -> Result<PathPlot> {
    let path = args.estimate.apply(&args.position.path_of(saved)?);
    let marks = args.position.on(&path)?;
    if marks.len() > 1 {
        return Err(Failure::Usage("a plot marks one position; give a single value".into()));
    }
    let names = terms_and_categories(path.names(), path.columns());
    let named =
        names.split(&args.highlight).into_iter().map(|name| Ok(&names[names.require(name)?]));
    let plot = PathPlot::new(&path)
        .mark(marks.first().copied())
        .highlight(named.collect::<Result<Vec<_>>>()?);
    Ok(with_options!(
        plot,
        log(on) from args.log.then_some(true),
        axis(axis) from args.axis,
        scale(scale) from args.scale,
        labels(count) from args.labels,
        zoom(from, to) from args.zoom
    ))
}
