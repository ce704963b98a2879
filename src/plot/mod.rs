//! Figures as SVG, on plotters.

mod canvas;
mod cv_plot;
mod frame;
mod labels;
mod lines;
mod path_plot;
mod ruler;
mod side_by_side;
mod simplify;

pub use cv_plot::CvPlot;
pub use path_plot::PathPlot;
pub use side_by_side::SideBySide;
