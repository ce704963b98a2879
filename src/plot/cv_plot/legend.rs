//! The key to a cross-validation's figure.

use crate::error::Result;
use crate::path::Estimate;
use crate::plot::canvas::{self, Canvas, Font, HPos, INK, PAPER, Point, Rect, SOFT_INK, Stroke};
use crate::plot::frame::axis_names;
use crate::resample::{Choice, Curve, Tuned};
use crate::text;

pub(super) const BAND_OPACITY: f64 = 0.2;
pub(super) const LIMIT_WIDTH: f64 = 0.9;
const ROW: f64 = 17.0;
const KEY_WIDTH: f64 = 18.0;
const INDENT: f64 = 25.0;
const BAND: &str = "± 1 SE";
const LIMIT: &str = "Minimum + 1 SE";

pub(super) fn curve_width(is_best: bool) -> f64 {
    if is_best { 2.4 } else { 1.4 }
}

pub(super) fn marker(canvas: &Canvas<'_>, centre: Point, hollow: bool) -> Result<()> {
    canvas.dot(centre, 4.5, INK)?;
    if hollow { canvas.dot(centre, 3.0, PAPER) } else { Ok(()) }
}

pub(super) struct Legend {
    curves: Vec<String>,
    best: usize,
    /// The name of each choice, and the lines below it.
    choices: [(&'static str, Vec<String>); 2],
}

impl Legend {
    pub fn new(tuned: &Tuned, best: usize) -> Self {
        let name = |curve: &Curve| {
            let is_naive = curve.lambda2 > 0.0
                && curve.estimate == Estimate::Naive
                && !tuned.path().is_on_grid();
            format!(
                "λ₂ = {}{}",
                text::number(curve.lambda2, 3),
                if is_naive { ", naive" } else { "" }
            )
        };
        let details = |choice: Choice| {
            let position =
                format!("{} = {}", axis_names(tuned.axis()).1, text::number(choice.s, 3));
            [position].into_iter().chain(choice.variables.map(text::variables)).collect()
        };
        let choices = [("Minimum", details(tuned.best())), ("One SE", details(tuned.one_se()))];
        Self { curves: tuned.curves().iter().map(name).collect(), best, choices }
    }

    pub fn width(&self) -> f64 {
        let details = self.choices.iter().flat_map(|choice| &choice.1);
        let texts = self.curves.iter().chain(details).map(String::as_str).chain([LIMIT]);
        texts.map(|text| Font::TICK.width(text)).fold(0.0, f64::max) + INDENT + 18.0
    }

    /// Where there is no room for all, the choices' details give way, and then the later curves but the best.
    pub fn draw(&self, canvas: &Canvas<'_>, (left, mut y): Point, bottom: f64) -> Result<()> {
        let rows = ((bottom - y) / ROW) as usize;
        let details =
            (rows.saturating_sub(5 + self.curves.len().min(3)) / 2).min(self.choices[0].1.len());
        let room = rows.saturating_sub(5 + 2 * details).max(1);
        let mut row = |text: &str, font: Font, gap: f64| {
            y += gap + ROW;
            canvas.text(text, (left + INDENT, y - ROW), HPos::Left, font).map(|()| y - ROW)
        };
        let key = |y: f64| [(left, y), (left + KEY_WIDTH, y)];
        let is_listed =
            |index: &usize| *index + usize::from(self.best >= room) < room || *index == self.best;
        for index in (0..self.curves.len()).filter(is_listed) {
            let y = row(&self.curves[index], Font { bold: index == self.best, ..Font::TICK }, 0.0)?;
            canvas.line(&key(y), Stroke::new(index, 0), curve_width(index == self.best))?;
        }
        let y = row(BAND, Font::TICK, 6.0)?;
        canvas.rectangle(
            Rect { left, top: y - 5.0, right: left + KEY_WIDTH, bottom: y + 5.0 },
            canvas::color(self.best),
            BAND_OPACITY,
        )?;
        canvas.line(&key(row(LIMIT, Font::TICK, 0.0)?), Stroke::dashed(SOFT_INK), LIMIT_WIDTH)?;
        for ((name, lines), hollow) in self.choices.iter().zip([false, true]) {
            marker(canvas, (left + KEY_WIDTH / 2.0, row(name, Font::TICK, 4.0)?), hollow)?;
            lines
                .iter()
                .take(details)
                .try_for_each(|line| row(line, Font::ASIDE, -3.0).map(drop))?;
        }
        Ok(())
    }
}
