//! Several paths in one figure.

use super::PathPlot;
use super::canvas::{self, Font, HPos, Rect};
use super::frame::TITLE_HEIGHT;
use crate::error::{Error, Result};

const MOST_PANELS: usize = 24;
const PANEL_SIZE: (u32, u32) = (480, 420);

/// Path plots in rows of up to three. A column has the same colour in all of them, and they share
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
    plots: Vec<PathPlot>,
    title: String,
    size: Option<(u32, u32)>,
}

impl SideBySide {
    /// A figure of these plots, whose own sizes are not used.
    pub fn new(plots: impl IntoIterator<Item = PathPlot>) -> Self {
        Self { plots: plots.into_iter().collect(), title: String::new(), size: None }
    }

    /// A title above them all.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// The size of the whole figure in pixels. By default each plot gets 480 × 420.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: Some((width, height)), ..self }
    }

    /// The figure as SVG text.
    ///
    /// # Errors
    /// As for [`PathPlot::to_svg`], and unless there are 1 to 24 plots of at least 320 × 240 each.
    pub fn to_svg(&self) -> Result<String> {
        let count = self.plots.len();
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
        let size = self.size.unwrap_or((across * PANEL_SIZE.0, top + down * PANEL_SIZE.1));
        let cell = (size.0 / across, size.1.saturating_sub(top) / down);
        canvas::check_size(cell).map_err(|mut error| {
            if let Error::OutOfRange { name, .. } = &mut error {
                name.insert_str(0, "in each plot, ");
            }
            error
        })?;
        let (width, height) = (f64::from(cell.0), f64::from(cell.1));

        canvas::render(size, |canvas, page| {
            let panels =
                self.plots.iter().map(|plot| plot.panel(height)).collect::<Result<Vec<_>>>()?;
            let mut colored: Vec<usize> =
                panels.iter().flat_map(|panel| panel.colored_columns()).collect();
            colored.sort_unstable();
            colored.dedup();
            let all = panels
                .iter()
                .fold((0.0_f64, 0.0_f64), |all, p| (all.0.min(p.range.0), all.1.max(p.range.1)));
            let shared = panels.iter().all(|p| {
                p.scale() == panels[0].scale() && 10.0 * (p.range.1 - p.range.0) >= all.1 - all.0
            });
            for (index, panel) in (0..).zip(&panels) {
                let (left, top) = (
                    f64::from(index % across) * width,
                    f64::from(top) + f64::from(index / across) * height,
                );
                let outer = Rect { left, top, right: left + width, bottom: top + height };
                panel.draw(canvas, outer, if shared { all } else { panel.range }, &colored)?;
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
        canvas::save(file.as_ref(), &self.to_svg()?)
    }
}
