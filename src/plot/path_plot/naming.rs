//! The names of the lines: where they end, or where they cross the mark.

use crate::error::Result;
use crate::plot::canvas::{self, Canvas, Font, HPos, PAPER, Rect, Stroke};
use crate::plot::frame::Frame;
use crate::plot::labels;

pub(super) const LABEL_SIZES: std::ops::RangeInclusive<f64> = 8.0..=12.0;
pub(super) const LINE_SPACING: f64 = 1.2;
pub(super) const LEADER_WIDTH: f64 = 18.0;

pub(super) struct Label {
    pub name: String,
    pub stroke: Stroke,
    /// Its coefficient, if it is in the marked model.
    pub at_mark: Option<f64>,
    pub at_end: f64,
}

/// The lines of a marked model are named at the mark if they would be hard to follow from there: when
/// there is a crowd, or one has left the model by the end. `mark` is in pixels.
pub(super) fn draw(
    canvas: &Canvas<'_>,
    frame: &Frame,
    labels: Vec<Label>,
    font: Font,
    mark: Option<f64>,
    is_crowded: bool,
) -> Result<()> {
    let marked = || labels.iter().filter(|label| label.at_mark.is_some());
    let is_hard = is_crowded || marked().any(|label| label.at_end == 0.0);
    let room =
        LEADER_WIDTH + 6.0 + marked().map(|label| font.width(&label.name)).fold(0.0, f64::max);
    let mark = mark.filter(|mark| is_hard && mark + room < frame.inner.right);
    let (at_mark, at_end): (Vec<_>, Vec<_>) =
        labels.iter().partition(|label| mark.and(label.at_mark).is_some());
    if let Some(mark) = mark {
        draw_column(
            canvas,
            frame,
            at_mark.into_iter().filter_map(|label| Some((label, label.at_mark?))),
            font,
            mark,
        )?;
    }
    draw_column(
        canvas,
        frame,
        at_end.into_iter().map(|label| (label, label.at_end)),
        font,
        frame.inner.right,
    )
}

/// Labels to the right of `from`, each as near as it can be to its value.
fn draw_column<'a>(
    canvas: &Canvas<'_>,
    frame: &Frame,
    labels: impl Iterator<Item = (&'a Label, f64)>,
    font: Font,
    from: f64,
) -> Result<()> {
    let mut labels: Vec<(&Label, f64)> =
        labels.map(|(label, value)| (label, frame.up(value))).collect();
    labels.sort_by(|a, b| a.1.total_cmp(&b.1));
    let wanted: Vec<f64> = labels.iter().map(|own| own.1).collect();
    let (gap, Rect { top, right, bottom, .. }) = (LINE_SPACING * font.size, frame.inner);
    let is_inside = from < right;
    // Inside, the mark's own label has the first line.
    let placed = labels::spread(
        &wanted,
        gap,
        top + gap / 2.0 + if is_inside { 16.0 } else { 0.0 },
        bottom - gap / 2.0,
    );
    let has_leaders =
        is_inside || wanted.iter().zip(&placed).any(|(wanted, y)| (wanted - y).abs() > 1.0);
    let x = from + if has_leaders { LEADER_WIDTH + 3.0 } else { 6.0 };
    for ((label, _), &y) in labels.iter().zip(&placed).filter(|_| is_inside) {
        let backing = Rect {
            left: from + 3.0,
            top: y - gap / 2.0,
            right: x + font.width(&label.name) + 2.0,
            bottom: y + gap / 2.0,
        };
        canvas.rectangle(backing, PAPER, 0.93)?;
    }
    for ((Label { name, stroke, .. }, start), y) in labels.into_iter().zip(placed) {
        if has_leaders {
            canvas.line(
                &[(from + 3.0, start), (from + 6.0, start), (x - 6.0, y), (x - 3.0, y)],
                stroke.color,
                0.7,
            )?;
        }
        canvas.text(
            name,
            (x, y),
            HPos::Left,
            Font { color: canvas::for_text(stroke.color), ..font },
        )?;
    }
    Ok(())
}
