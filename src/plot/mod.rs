//! Figures as SVG, on plotters.

mod canvas;
mod coefficient_plot;
mod cv_plot;
mod frame;
mod labels;
mod lines;
mod path_plot;
mod positions;
mod prediction_plot;
mod ruler;
mod side_by_side;
mod simplify;
mod stability_plot;

pub use coefficient_plot::CoefficientPlot;
pub use cv_plot::CvPlot;
pub use path_plot::PathPlot;
pub use prediction_plot::PredictionPlot;
pub use side_by_side::SideBySide;
pub use stability_plot::StabilityPlot;

/// Checks a name that a user gave for a figure, since SVG under that of another format would not open.
///
/// # Errors
/// If it ends as a PNG, a PDF or the like does.
///
/// ```
/// assert!(larsen::check_figure_name("path.svg").is_ok() && larsen::check_figure_name("path.PNG").is_err());
/// ```
pub fn check_figure_name(file: impl AsRef<std::path::Path>) -> crate::Result<()> {
    const OTHERS: [&str; 9] = ["png", "pdf", "jpg", "jpeg", "eps", "tif", "tiff", "gif", "webp"];
    let extension = file.as_ref().extension().unwrap_or_default();
    match OTHERS.iter().any(|other| extension.eq_ignore_ascii_case(other)) {
        true => Err(crate::Error::NotSvg(file.as_ref().into())),
        false => Ok(()),
    }
}
