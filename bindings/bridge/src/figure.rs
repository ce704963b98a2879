//! The library's figures, with the options of the command's `plot`.

use larsen::{CoefficientPlot, CvPlot, PathPlot, PredictionPlot, SideBySide, StabilityPlot};

use crate::failure::{Failure, Result};
use crate::keywords::Keywords;
use crate::object::Object;
use crate::read::Reading;

/// Applies each option that is given, by the setter of its name.
macro_rules! with_options {
    ($figure:expr, $($setter:ident($($value:ident),*) from $option:expr),*) => {{
        let mut figure = $figure;
        $(#[allow(unused_parens)] if let Some(($($value),*)) = $option { figure = figure.$setter($($value),*); })*
        figure
    }};
}

pub(crate) fn draw(objects: &[Object], mut keywords: Keywords) -> Result<String> {
    let title: Option<String> = keywords.get("title")?;
    let size =
        keywords.get::<(f64, f64)>("size")?.map(|(width, height)| (width as u32, height as u32));
    macro_rules! svg {
        ($figure:expr) => {{
            let figure = with_options!($figure, title(text) from title, size(width, height) from size);
            keywords.finish()?;
            Ok(figure.to_svg()?)
        }};
    }
    let (wants_path, wants_predictions) = (keywords.flag("path")?, keywords.flag("predictions")?);
    let has_curves = !wants_path && objects.iter().all(|own| matches!(own, Object::Tuned(_)));
    match objects {
        [] => svg!(PredictionPlot::new(
            &keywords.require::<Vec<f64>>("observed")?,
            &keywords.require::<Vec<f64>>("predicted")?
        )?),
        [Object::Tuned(own)] if wants_predictions => {
            if own.observed.is_empty() {
                return Err(Failure::Value(
                    "there are no predictions; cross-validate with `predictions` or `nested`"
                        .into(),
                ));
            }
            let observed = Vec::from_iter(own.observed.iter().map(|y| y.unwrap_or(f64::NAN)));
            let response = own.tuned.path().metadata()["table"]["response"].as_str();
            svg!(
                with_options!(PredictionPlot::out_of_fold(&own.tuned, &observed)?, response(name) from response)
            )
        }
        [Object::Stability(found)] => svg!(StabilityPlot::new(found)),
        [Object::Model(model)] => svg!(with_options!(
            CoefficientPlot::new(model),
            scale(scale) from keywords.word("scale")?,
            labels(count) from keywords.get("labels")?,
            zoom(from, to) from keywords.get("zoom")?
        )),
        [_] if has_curves => svg!(cv_plots(objects, &mut keywords)?.remove(0)),
        [_] => svg!(path_plots(objects, &mut keywords)?.remove(0)),
        _ if has_curves => svg!(SideBySide::curves(cv_plots(objects, &mut keywords)?)),
        _ => svg!(SideBySide::new(path_plots(objects, &mut keywords)?)),
    }
}

fn cv_plots<'a>(objects: &'a [Object], keywords: &mut Keywords) -> Result<Vec<CvPlot<'a>>> {
    let (log, zoom) = (keywords.get("log")?, keywords.get("zoom")?);
    let plot = |object: &'a Object| match object {
        Object::Tuned(own) => {
            Ok(with_options!(CvPlot::new(&own.tuned), log(on) from log, zoom(from, to) from zoom))
        }
        other => Err(other.is_not("a cross-validation")),
    };
    objects.iter().map(plot).collect()
}

fn path_plots(objects: &[Object], keywords: &mut Keywords) -> Result<Vec<PathPlot>> {
    let all = keywords.clone();
    let plot = |object| {
        *keywords = all.clone();
        let reading = Reading::new(object, keywords)?;
        Ok(with_options!(
            PathPlot::new(&reading.path).mark(reading.mark()?),
            axis(axis) from keywords.word("axis")?,
            log(on) from keywords.get("log")?,
            zoom(from, to) from keywords.get("zoom")?,
            scale(scale) from keywords.word("scale")?,
            highlight(names) from keywords.get::<Vec<String>>("highlight")?,
            labels(count) from keywords.get("labels")?
        ))
    };
    objects.iter().map(plot).collect()
}
