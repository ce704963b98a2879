//! One path in a frame: which lines are named, and drawing them.

use crate::error::Result;
use crate::path::{Place, Scale};
use crate::plot::canvas::{self, Canvas, FAINT, Font, HPos, INK, RECEDING, Rect, SOFT_INK};
use crate::plot::frame::{BOTTOM_MARGIN, Frame, TICK_LENGTH, TITLE_HEIGHT, axis_names};
use crate::plot::labels;
use crate::plot::lines::{Lines, Samples};
use crate::plot::ruler::Ruler;
use crate::plot::simplify::{Coverage, simplify};
use crate::text;

const TOP_MARGIN: f64 = 46.0;
const FEW_KNOTS: usize = 40;
/// Lines pass through every knot while that takes no more points than this in all.
const EXACT_POINTS: usize = 2_000_000;
const LABEL_SIZES: std::ops::RangeInclusive<f64> = 8.0..=12.0;
const LINE_SPACING: f64 = 1.2;
const LEADER_WIDTH: f64 = 18.0;

struct NamedLine {
    column: usize,
    values: Vec<f64>,
    at_mark: f64,
}

pub(in crate::plot) struct Panel<'a> {
    lines: Lines<'a>,
    mark: Option<Place>,
    title: String,
    is_start_only: bool,
    exact: Samples,
    /// The most important first.
    named: Vec<NamedLine>,
    /// The other columns that move, the largest first.
    receding: Vec<usize>,
    /// The least and greatest coefficient.
    pub range: (f64, f64),
}

fn extremes(values: &[f64], (low, high): (f64, f64)) -> (f64, f64) {
    values.iter().fold((low, high), |(low, high), &value| (low.min(value), high.max(value)))
}

impl<'a> Panel<'a> {
    /// Names the `wanted` columns, and others up to `count(columns that move)` in all.
    pub(super) fn new(
        lines: Lines<'a>,
        mark: Option<Place>,
        title: String,
        is_start_only: bool,
        (wanted, count): (&[usize], impl Fn(usize) -> usize),
        height: f64,
    ) -> Self {
        let (columns, exact) = (lines.moving_columns(), lines.samples(0.0));
        let is_small = columns.len() * exact.places.len() <= EXACT_POINTS;
        let mut survey =
            if is_small { exact.places.clone() } else { lines.samples(1.0 / 64.0).places };
        survey.extend(mark);
        let (mut range, mut sizes) = ((0.0, 0.0), Vec::new());
        lines.for_each(&columns, &survey, |j, values| {
            let (low, high) = extremes(values, (0.0, 0.0));
            range = extremes(&[low, high], range);
            let at_mark = if mark.is_some() { values[values.len() - 1].abs() } else { 0.0 };
            sizes.extend((low < high).then_some((at_mark, high.max(-low), j)));
        });

        sizes.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
        let room = ((height - TOP_MARGIN - TITLE_HEIGHT - BOTTOM_MARGIN)
            / (LINE_SPACING * LABEL_SIZES.start())) as usize;
        let mut is_named = vec![false; lines.path.scaling.predictors()];
        let by_importance = wanted.iter().copied().chain(sizes.iter().map(|size| size.2));
        let distinct = by_importance.filter(|&j| !std::mem::replace(&mut is_named[j], true));
        let wanted_count = wanted.iter().collect::<std::collections::BTreeSet<_>>().len();
        let chosen: Vec<usize> =
            distinct.take(count(sizes.len()).min(room).max(wanted_count)).collect();
        sizes.sort_by(|a, b| b.1.total_cmp(&a.1));
        let receding = sizes.iter().map(|size| size.2).filter(|&j| !is_named[j]).collect();

        let (mut named, places) = (Vec::new(), [&exact.places[..], mark.as_slice()].concat());
        lines.for_each(&chosen, &places, |column, values| {
            range = extremes(values, range);
            named.push(NamedLine {
                column,
                values: values[..exact.places.len()].to_vec(),
                at_mark: values[values.len() - 1],
            });
        });
        Self { lines, mark, title, is_start_only, exact, named, receding, range }
    }

    /// The first column of each named line's group, in the order of the data, which sets their colours.
    pub fn colored_columns(&self) -> Vec<usize> {
        let groups = self.named.iter().map(|line| self.lines.path.scaling.group(line.column));
        groups.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    pub fn scale(&self) -> Scale {
        self.lines.scale
    }

    /// A column's colour is its place in the sorted `colored`.
    pub fn draw(
        &self,
        canvas: &Canvas<'_>,
        outer: Rect,
        range: (f64, f64),
        colored: &[usize],
    ) -> Result<()> {
        let top = TOP_MARGIN + if self.title.is_empty() { 0.0 } else { TITLE_HEIGHT };
        let height = outer.height() - top - BOTTOM_MARGIN;
        let size = (height / LINE_SPACING / self.named.len() as f64)
            .clamp(*LABEL_SIZES.start(), *LABEL_SIZES.end());
        let font = Font { size, ..Font::TICK };
        let labelled = self.named.iter().take((height / LINE_SPACING / size + 1e-6) as usize);
        let names = self.lines.path.names();
        let labels: Vec<(&NamedLine, String)> = labelled
            .map(|line| (line, font.fit(&names[line.column], 0.24 * outer.width())))
            .collect();
        let widest = labels.iter().map(|(_, name)| font.width(name)).fold(0.0, f64::max);
        // The mark's label stands above the highest line.
        let headroom = if self.mark.is_some() { 12.0 / height * (range.1 - range.0) } else { 0.0 };
        let frame = Frame::new(
            outer,
            self.lines.x,
            Ruler::around(range.0, range.1 + headroom),
            top,
            widest + LEADER_WIDTH + 10.0,
        );
        let color = |line: &NamedLine| {
            canvas::color(
                colored.partition_point(|&j| j < self.lines.path.scaling.group(line.column)),
            )
        };

        let knots: Vec<(usize, f64)> = self.lines.visible_knots().take(FEW_KNOTS + 1).collect();
        let knots = Some(knots).filter(|knots| knots.len() <= FEW_KNOTS);
        for &(_, share) in knots.iter().flatten() {
            canvas.line(&frame.vertical(frame.across(share)), FAINT, 0.8)?;
        }
        self.draw_receding(canvas, &frame)?;
        canvas.line(&frame.horizontal(frame.up(0.0)), SOFT_INK, 0.8)?;
        // With few knots every one is a vertex, even where this line goes straight on.
        let tolerance = if knots.is_some() && !self.lines.x.log { -1.0 } else { 0.03 };
        for line in self.named.iter().rev() {
            // A line starts where it leaves zero, so that colours do not pile up on the zero line.
            let first =
                line.values.iter().position(|&value| value != 0.0).unwrap_or(0).saturating_sub(1);
            let points = self.exact.shares.iter().zip(&line.values).skip(first);
            let points = points.map(|(&share, &value)| (frame.across(share), frame.up(value)));
            canvas.line(&simplify(points, tolerance), color(line), 1.8)?;
        }
        self.draw_counts(canvas, &frame, knots)?;
        self.draw_titles(canvas, &frame)?;
        self.draw_mark(canvas, &frame, color)?;
        draw_labels(canvas, &frame, labels, font, color)
    }

    /// These lines are opaque and of one colour, so a stretch that others already cover is left out.
    fn draw_receding(&self, canvas: &Canvas<'_>, frame: &Frame) -> Result<()> {
        let is_small = self.receding.len() * self.exact.places.len() <= EXACT_POINTS;
        let Samples { places, shares } =
            self.lines.samples(if is_small { 0.0 } else { 1.0 / frame.inner.width() });
        let xs: Vec<f64> = shares.iter().map(|&share| frame.across(share)).collect();
        let (mut coverage, mut ys, mut drawn) =
            (Coverage::new(xs.len(), frame.inner), Vec::new(), Ok(()));
        let (zero, Rect { top, bottom, .. }) = (frame.up(0.0), frame.inner);
        let slope = frame.slope();
        self.lines.for_each(&self.receding, &places, |_, values| {
            ys.clear();
            ys.extend(values.iter().map(|value| (zero + slope * value).max(top).min(bottom)));
            if let (Ok(()), Some(run)) = (&drawn, coverage.add(&xs, &ys, zero)) {
                drawn = canvas.line(&simplify(run.map(|i| (xs[i], ys[i])), 0.15), RECEDING, 0.8);
            }
        });
        drawn
    }

    /// The number of variables along the top: at the knots while they are few, else at the ticks.
    fn draw_counts(
        &self,
        canvas: &Canvas<'_>,
        frame: &Frame,
        knots: Option<Vec<(usize, f64)>>,
    ) -> Result<()> {
        let at_ticks = || {
            frame
                .x_ticks()
                .into_iter()
                .map(|(value, _)| (self.lines.variables_at(value), frame.x.share(value)))
        };
        let mut counts: Vec<(usize, f64)> = match knots.filter(|knots| knots.len() > 2) {
            Some(knots) => knots
                .into_iter()
                .map(|(knot, share)| (self.lines.path.index().variables[knot], share))
                .collect(),
            None => at_ticks().collect(),
        };
        counts.sort_by(|a, b| a.1.total_cmp(&b.1));
        // The last count goes first, so that it is not the one that gives way.
        let last = usize::from(!counts.is_empty());
        counts.rotate_right(last);
        let (top, mut taken) = (frame.inner.top, Vec::<(f64, f64)>::new());
        for (count, share) in counts {
            let (label, x) = (count.to_string(), frame.across(share));
            let half = Font::ASIDE.width(&label) / 2.0 + 2.5;
            if taken.iter().all(|&(other, other_half)| (x - other).abs() >= half + other_half) {
                canvas.line(&[(x, top - TICK_LENGTH), (x, top)], SOFT_INK, 0.8)?;
                canvas.text(&label, (x, top - 12.0), HPos::Center, Font::ASIDE)?;
                taken.push((x, half));
            }
        }
        canvas.text(
            "Variables in the model",
            (frame.across(0.5), top - 28.0),
            HPos::Center,
            Font::ASIDE,
        )
    }

    fn draw_titles(&self, canvas: &Canvas<'_>, frame: &Frame) -> Result<()> {
        let remark = match (self.is_start_only, self.lines.x.log) {
            (true, _) => " (start of the path)",
            (_, true) => " (log scale)",
            _ => "",
        };
        let y_title = match self.lines.scale {
            Scale::Original => "Coefficient",
            Scale::UnitNorm => "Standardised coefficient",
            Scale::PopulationSd | Scale::SampleSd => "Coefficient per standard deviation",
        };
        frame.draw(
            canvas,
            &self.title,
            &format!("{}{remark}", axis_names(self.lines.axis).0),
            y_title,
        )
    }

    fn draw_mark(
        &self,
        canvas: &Canvas<'_>,
        frame: &Frame,
        color: impl Fn(&NamedLine) -> canvas::RGBColor,
    ) -> Result<()> {
        let Some(value) = self.mark.map(|place| self.lines.value(place)) else { return Ok(()) };
        let x = frame.across(frame.x.share(value));
        canvas.line(&frame.vertical(x), INK, 1.1)?;
        for line in self.named.iter().rev().filter(|line| line.at_mark != 0.0) {
            canvas.dot((x, frame.up(line.at_mark)), 2.8, color(line))?;
        }
        let count = self.lines.variables_at(value);
        let plural = if count == 1 { "" } else { "s" };
        let label = format!(
            "{} = {}, {count} variable{plural}",
            axis_names(self.lines.axis).1,
            text::number(value, 3)
        );
        let font = Font { color: INK, ..Font::ASIDE };
        let (width, y) = (font.width(&label), frame.inner.top + 10.0);

        let (at, anchor) = if x - width - 8.0 > frame.inner.left {
            (x - 5.0, HPos::Right)
        } else {
            (x + 5.0, HPos::Left)
        };
        canvas.text(&label, (at, y), anchor, font)
    }
}

fn draw_labels(
    canvas: &Canvas<'_>,
    frame: &Frame,
    mut labels: Vec<(&NamedLine, String)>,
    font: Font,
    color: impl Fn(&NamedLine) -> canvas::RGBColor,
) -> Result<()> {
    let end = |line: &NamedLine| frame.up(line.values[line.values.len() - 1]);
    labels.sort_by(|a, b| end(a.0).total_cmp(&end(b.0)));
    let ends: Vec<f64> = labels.iter().map(|(line, _)| end(line)).collect();
    let (gap, Rect { top, right, bottom, .. }) = (LINE_SPACING * font.size, frame.inner);
    let placed = labels::spread(&ends, gap, top + gap / 2.0, bottom - gap / 2.0);
    let any_moved = ends.iter().zip(&placed).any(|(end, y)| (end - y).abs() > 1.0);
    let x = right + if any_moved { LEADER_WIDTH + 3.0 } else { 6.0 };
    for (((line, name), end), y) in labels.iter().zip(ends).zip(placed) {
        if any_moved {
            canvas.line(
                &[(right + 3.0, end), (right + 6.0, end), (x - 6.0, y), (x - 3.0, y)],
                color(line),
                0.7,
            )?;
        }
        canvas.text(
            name,
            (x, y),
            HPos::Left,
            Font { color: canvas::for_text(color(line)), ..font },
        )?;
    }
    Ok(())
}
