//! Several paths, or several cross-validations, in one figure.

use super::canvas::{self, Canvas, Font, HPos, Rect};
use super::frame::TITLE_HEIGHT;
use super::path_plot::Panel;
use super::ruler::Ruler;
use super::{CvPlot, PathPlot};
use crate::error::{Error, Result};

const MOST_PANELS: usize = 24;
const PATH_SIZE: (u32, u32) = (480, 420);
const CURVES_SIZE: (u32, u32) = (540, 380);
/// Curves share their axis of errors while each would still take this share of it.
const LEAST_SHARE: f64 = 0.25;

/// Plots in rows of up to three. A column has the same colour in all the paths, and they share
/// the coefficient axis unless their ranges differ tenfold.
///
/// ```
/// use larsen::{ElasticNet, PathPlot, SideBySide};
///
/// let data = larsen::diabetes();
/// let (lasso, net) = (ElasticNet::new(0.0).fit(&data)?, ElasticNet::new(1.0).fit(&data)?);
/// let svg = SideBySide::new([PathPlot::new(&lasso), PathPlot::new(&net)]).title("Diabetes").to_svg()?;
/// assert!(svg.contains("Lasso") && svg.contains("Elastic net"));
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SideBySide {
    plots: Plots,
    title: String,
    size: Option<(u32, u32)>,
}

#[derive(Clone, Debug)]
enum Plots {
    Paths(Vec<PathPlot>),
    Curves(Vec<CvPlot<'static>>),
}

impl SideBySide {
    /// A figure of these plots, whose own sizes are not used.
    pub fn new(plots: impl IntoIterator<Item = PathPlot>) -> Self {
        Self { plots: Plots::Paths(plots.into_iter().collect()), title: String::new(), size: None }
    }

    /// The same for cross-validations, which share the axis of errors unless their ranges differ fourfold.
    pub fn curves<'a>(plots: impl IntoIterator<Item = CvPlot<'a>>) -> Self {
        Self {
            plots: Plots::Curves(plots.into_iter().map(CvPlot::into_owned).collect()),
            ..Self::new([])
        }
    }

    /// A title above them all.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// The size of the whole figure in pixels. By default a path gets 480 × 420, and curves 540 × 380.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: Some((width, height)), ..self }
    }

    /// The figure as SVG text.
    ///
    /// # Errors
    /// As for [`PathPlot::to_svg`], and unless there are 1 to 24 plots of at least 320 × 240 each.
    pub fn to_svg(&self) -> Result<String> {
        let (count, usual) = match &self.plots {
            Plots::Paths(plots) => (plots.len(), PATH_SIZE),
            Plots::Curves(plots) => (plots.len(), CURVES_SIZE),
        };
        if !(1..=MOST_PANELS).contains(&count) {
            return Err(Error::out_of_range(
                "the number of plots",
                count as f64,
                format!("from 1 to {MOST_PANELS}"),
            ));
        }
        let down = count.div_ceil(3) as u32;
        let across = (count as u32).div_ceil(down);
        let top = if self.title.is_empty() { 0 } else { TITLE_HEIGHT as u32 + 4 };
        let size = self.size.unwrap_or((across * usual.0, top + down * usual.1));
        let cell = (size.0 / across, size.1.saturating_sub(top) / down);
        canvas::check_size(cell).map_err(|mut error| {
            if let Error::OutOfRange { name, .. } = &mut error {
                name.insert_str(0, "in each plot, ");
            }
            error
        })?;
        let (width, height) = (f64::from(cell.0), f64::from(cell.1));

        canvas::render(size, |canvas, page| {
            let cells = (0..).map(|index| {
                let (left, top) = (
                    f64::from(index % across) * width,
                    f64::from(top) + f64::from(index / across) * height,
                );
                Rect { left, top, right: left + width, bottom: top + height }
            });
            match &self.plots {
                Plots::Paths(plots) => draw_paths(canvas, plots, cells, height)?,
                Plots::Curves(plots) => draw_curves(canvas, plots, cells)?,
            }
            if self.title.is_empty() {
                return Ok(());
            }
            let font = Font { size: 17.0, ..Font::TITLE };
            canvas.text(
                &font.fit(&self.title, page.width() - 20.0),
                (page.width() / 2.0, 18.0),
                HPos::Center,
                font,
            )
        })
    }

    /// Writes the figure to a file, replacing any old one in one step.
    ///
    /// # Errors
    /// As for [`Self::to_svg`], and if the file cannot be written.
    pub fn save(&self, file: impl AsRef<std::path::Path>) -> Result<()> {
        crate::atomic_file::replace_file(file, self.to_svg()?.as_bytes())
    }
}

fn draw_paths(
    canvas: &Canvas<'_>,
    plots: &[PathPlot],
    cells: impl Iterator<Item = Rect>,
    height: f64,
) -> Result<()> {
    let panels = plots.iter().map(|plot| plot.panel(height)).collect::<Result<Vec<_>>>()?;
    let colored = Panel::colored(&panels);
    let all = panels
        .iter()
        .fold((0.0_f64, 0.0_f64), |all, p| (all.0.min(p.range.0), all.1.max(p.range.1)));
    let shared = panels
        .iter()
        .all(|p| p.scale() == panels[0].scale() && 10.0 * (p.range.1 - p.range.0) >= all.1 - all.0);
    panels.iter().zip(cells).try_for_each(|(panel, cell)| {
        panel.draw(canvas, cell, if shared { all } else { panel.range }, &colored)
    })
}

fn draw_curves(
    canvas: &Canvas<'_>,
    plots: &[CvPlot<'_>],
    cells: impl Iterator<Item = Rect>,
) -> Result<()> {
    let rulers = plots.iter().map(CvPlot::rulers).collect::<Result<Vec<_>>>()?;
    let all = rulers.iter().fold(rulers[0].1, |all, (_, y)| {
        Ruler::new(all.from.min(y.from), all.to.max(y.to), all.log)
    });
    let shared = rulers
        .iter()
        .all(|(_, y)| y.log == all.log && all.share(y.to) - all.share(y.from) >= LEAST_SHARE);
    plots.iter().zip(rulers).zip(cells).try_for_each(|((plot, (x, y)), cell)| {
        plot.draw(canvas, cell, (x, if shared { all } else { y }))
    })
}
