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
