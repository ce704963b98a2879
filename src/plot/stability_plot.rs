//! Selection frequencies, and their threshold.

use super::canvas::{self, Canvas, Font, HPos, INK, RECEDING, Rect, Stroke};
use super::frame::{BOTTOM_MARGIN, Frame, top_margin};
use super::ruler::Ruler;
use crate::error::Result;
use crate::resample::Stability;
use crate::text;

/// Bars beyond those that are selected, and the fewest in all.
const RUNNERS_UP: usize = 5;
const USUAL_BARS: usize = 20;
const USUAL_ROW: f64 = 18.0;
const LEAST_ROW: f64 = 12.0;
/// Above the plot, for the threshold's label.
const HEADROOM: f64 = 8.0;
const TALLEST: f64 = 2000.0;

/// A figure of the most frequent terms in a stability selection, as many as its height has room for.
///
/// ```
/// use larsen::{StabilityPlot, StabilitySelection};
///
/// let found = StabilitySelection::default().run(&larsen::diabetes())?;
/// assert!(StabilityPlot::new(&found).to_svg()?.contains("Threshold 0.7"));
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct StabilityPlot<'a> {
    found: &'a Stability,
    bars: Vec<usize>,
    title: String,
    size: (u32, u32),
}

canvas::figure!(StabilityPlot<'_>);

impl<'a> StabilityPlot<'a> {
    /// The default figure, which is 640 pixels wide, and tall enough for the selected terms and the next few.
    pub fn new(found: &'a Stability) -> Self {
        let mut bars = found.ranking();
        bars.truncate(USUAL_BARS.max(found.selected.len() + RUNNERS_UP));
        let title =
            format!("Stability selection: {} of {} terms", found.selected.len(), found.terms.len());
        let height =
            top_margin(&title, false) + HEADROOM + BOTTOM_MARGIN + USUAL_ROW * bars.len() as f64;
        Self { found, bars, title, size: (640, height.clamp(240.0, TALLEST) as u32) }
    }

    /// The figure as SVG text.
    ///
    /// # Errors
    /// If the size is out of range.
    pub fn to_svg(&self) -> Result<String> {
        canvas::render(self.size, |canvas, page| self.draw(canvas, page))
    }

    fn draw(&self, canvas: &Canvas<'_>, page: Rect) -> Result<()> {
        let (found, top) = (self.found, top_margin(&self.title, false) + HEADROOM);
        let bars = &self.bars
            [..self.bars.len().min(((page.height() - top - BOTTOM_MARGIN) / LEAST_ROW) as usize)];
        let name = |j: usize| {
            Font::TICK.fit(found.terms.get(j).map_or("", String::as_str), 0.3 * page.width())
        };
        let names = (0..).zip(bars).map(|(rank, &j)| (f64::from(rank), name(j)));
        let rulers =
            (Ruler::new(0.0, 1.0, false), Ruler::new(bars.len().max(1) as f64 - 0.4, -0.6, false));
        let frame = Frame::with_ticks(page, rulers, names.collect(), top, 48.0);
        let half = (0.35 * frame.slope().abs()).min(9.0);
        for (rank, &j) in bars.iter().enumerate() {
            let (right, y) = frame.point(found.frequency[j], rank as f64);
            let color = if rank < found.selected.len() { canvas::color(0) } else { RECEDING };
            canvas.rectangle(
                Rect { left: frame.inner.left, top: y - half, right, bottom: y + half },
                color,
                1.0,
            )?;
            canvas.text(
                &format!("{:.2}", found.frequency[j]),
                (frame.inner.right + 8.0, y),
                HPos::Left,
                Font::ASIDE,
            )?;
        }
        let x = frame.across(found.threshold);
        canvas.line(&frame.vertical(x), Stroke::dashed(INK), 1.1)?;
        let label = format!("Threshold {}", text::number(found.threshold, 3));
        canvas.text(
            &label,
            (x, frame.inner.top - 9.0),
            HPos::Center,
            Font { color: INK, ..Font::ASIDE },
        )?;
        let title = format!(
            "Share of {} halves in which it is among the first {}",
            found.subsamples,
            text::variables(found.variables)
        );
        frame.draw(canvas, &self.title, &title, "")
    }
}
