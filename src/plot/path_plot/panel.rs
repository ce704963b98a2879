//! One path in a frame: which lines are named, and drawing them.

use std::collections::BTreeSet;

use super::naming::{self, LABEL_SIZES, LEADER_WIDTH, LINE_SPACING, Label};
use crate::error::Result;
use crate::path::{Place, Scale};
use crate::plot::canvas::{Canvas, FAINT, Font, HPos, INK, RECEDING, Rect, SOFT_INK, Stroke};
use crate::plot::frame::{BOTTOM_MARGIN, Frame, axis_names, scale_name, top_margin};
use crate::plot::lines::{Lines, Samples};
use crate::plot::ruler::Ruler;
use crate::plot::simplify::{Coverage, simplify};
use crate::text;

const FEW_KNOTS: usize = 40;
/// Lines pass through every knot while that takes no more points than this in all.
const EXACT_POINTS: usize = 2_000_000;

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
        let room = ((height - top_margin(&title, true) - BOTTOM_MARGIN)
            / (LINE_SPACING * LABEL_SIZES.start())) as usize;
        let mut is_named = vec![false; lines.path.scaling.predictors()];
        let by_importance = wanted.iter().copied().chain(sizes.iter().map(|size| size.2));
        let distinct = by_importance.filter(|&j| !std::mem::replace(&mut is_named[j], true));
        let wanted_count = wanted.iter().collect::<BTreeSet<_>>().len();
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

    /// The first column of a line's group, whose name sets its colour.
    fn leader(&self, line: &NamedLine) -> (usize, &'a str) {
        let (path, group) = (self.lines.path, self.lines.path.scaling.group(line.column));
        (group, &path.names()[group])
    }

    /// The names that have a colour in any of some panels, in the order of the data.
    pub fn colored(panels: &[Self]) -> Vec<&'a str> {
        let leaders = panels.iter().flat_map(|own| own.named.iter().map(|line| own.leader(line)));
        let mut seen = BTreeSet::new();
        BTreeSet::from_iter(leaders)
            .into_iter()
            .map(|own| own.1)
            .filter(|&name| seen.insert(name))
            .collect()
    }

    pub fn scale(&self) -> Scale {
        self.lines.scale
    }

    /// A column's colour is its leader's place in `colored`.
    pub fn draw(
        &self,
        canvas: &Canvas<'_>,
        outer: Rect,
        range: (f64, f64),
        colored: &[&str],
    ) -> Result<()> {
        let top = top_margin(&self.title, true);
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
        let group = |line: &NamedLine| self.lines.path.scaling.group(line.column);
        let color = |line: &NamedLine| {
            let mates = self
                .named
                .iter()
                .filter(|other| group(other) == group(line) && other.column < line.column);
            let place = colored.iter().position(|&name| name == self.leader(line).1);
            Stroke::new(place.unwrap_or(0), mates.count())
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
        let label = |(line, name): (&NamedLine, String)| Label {
            name,
            stroke: color(line),
            at_mark: (self.mark.is_some() && line.at_mark != 0.0).then_some(line.at_mark),
            at_end: line.values[line.values.len() - 1],
        };
        let mark = self.mark.map(|place| frame.across(frame.x.share(self.lines.value(place))));
        self.draw_mark(canvas, &frame, color)?;
        naming::draw(
            canvas,
            &frame,
            labels.into_iter().map(label).collect(),
            font,
            mark,
            !self.receding.is_empty(),
        )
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
        let counts: Vec<(usize, f64)> = match knots.filter(|knots| knots.len() > 2) {
            Some(knots) => knots
                .into_iter()
                .map(|(knot, share)| (self.lines.path.index().variables[knot], share))
                .collect(),
            None => at_ticks().collect(),
        };
        frame.draw_counts(canvas, "Variables in the model", counts)
    }

    fn draw_titles(&self, canvas: &Canvas<'_>, frame: &Frame) -> Result<()> {
        let remark = match (self.is_start_only, self.lines.x.log) {
            (true, _) => " (start of the path)",
            (_, true) => " (log scale)",
            _ => "",
        };
        frame.draw(
            canvas,
            &self.title,
            &format!("{}{remark}", axis_names(self.lines.axis).0),
            scale_name(self.lines.scale),
        )
    }

    fn draw_mark(
        &self,
        canvas: &Canvas<'_>,
        frame: &Frame,
        color: impl Fn(&NamedLine) -> Stroke,
    ) -> Result<()> {
        let Some(place) = self.mark else { return Ok(()) };
        let value = self.lines.value(place);
        let x = frame.across(frame.x.share(value));
        canvas.line(&frame.vertical(x), INK, 1.1)?;
        for line in self.named.iter().rev().filter(|line| line.at_mark != 0.0) {
            canvas.dot((x, frame.up(line.at_mark)), 2.8, color(line).color)?;
        }
        let count = text::variables(self.lines.path.variables_in(place));
        let label =
            format!("{} = {}, {count}", axis_names(self.lines.axis).1, text::number(value, 3));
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
