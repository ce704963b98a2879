//! Drawing in pixels on plotters' SVG backend.

use std::cell::RefCell;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{Pos, VPos};
pub(super) use plotters::style::{Color, RGBColor, text_anchor::HPos};

use crate::error::{Error, Result};
use crate::text;

/// plotters' coordinates are integers, so it draws at this many units to the pixel.
const UNITS: f64 = 10.0;
/// plotters divides font sizes by this.
const FONT_FACTOR: f64 = 1.24;
const FONT: &str = "Helvetica, Arial, sans-serif";
const SMALLEST: (u32, u32) = (320, 240);
const LARGEST: u32 = 10_000;

pub(super) const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
pub(super) const SOFT_INK: RGBColor = RGBColor(0x66, 0x66, 0x66);
pub(super) const RECEDING: RGBColor = RGBColor(0xc9, 0xcd, 0xd2);
pub(super) const FAINT: RGBColor = RGBColor(0xe8, 0xe8, 0xe8);
pub(super) const PAPER: RGBColor = RGBColor(0xff, 0xff, 0xff);

/// Okabe and Ito's colours for colour-blind readers, less yellow, then the darker of Paul Tol's.
const PALETTE: [RGBColor; 12] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x33, 0x22, 0x88),
    RGBColor(0x88, 0x22, 0x55),
    RGBColor(0x00, 0x00, 0x00),
    RGBColor(0x99, 0x99, 0x33),
    RGBColor(0x11, 0x77, 0x33),
    RGBColor(0xaa, 0x44, 0x99),
];

/// Dashes and gaps, in tenths of a pixel. The first is a solid line.
const DASHES: [&str; 6] = ["", "60 45", "1 40", "110 40 1 40", "150 50", "1 35 1 35 60 35"];

pub(super) fn color(index: usize) -> RGBColor {
    PALETTE[index % PALETTE.len()]
}

#[derive(Clone, Copy)]
pub(super) struct Stroke {
    pub color: RGBColor,
    dashes: &'static str,
}

impl Stroke {
    /// Once the colours run out they come again with dashes. A `variant` changes the dashes alone.
    pub fn new(index: usize, variant: usize) -> Self {
        Self {
            color: color(index),
            dashes: DASHES[(index / PALETTE.len() + variant) % DASHES.len()],
        }
    }

    pub fn dashed(color: RGBColor) -> Self {
        Self { color, dashes: DASHES[1] }
    }
}

impl From<RGBColor> for Stroke {
    fn from(color: RGBColor) -> Self {
        Self { color, dashes: DASHES[0] }
    }
}

/// A line's colour, dark enough for small text.
pub(super) fn for_text(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let darker = |channel: u8| (f64::from(channel) * 0.8) as u8;
    RGBColor(darker(red), darker(green), darker(blue))
}

pub(super) type Point = (f64, f64);

#[derive(Clone, Copy)]
pub(super) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }
}

#[derive(Clone, Copy)]
pub(super) struct Font {
    pub size: f64,
    pub color: RGBColor,
    pub bold: bool,
}

impl Font {
    pub const TITLE: Self = Self { size: 15.0, color: INK, bold: true };
    pub const AXIS: Self = Self { size: 13.0, color: INK, bold: false };
    pub const TICK: Self = Self { size: 12.0, color: INK, bold: false };
    pub const ASIDE: Self = Self { size: 11.0, color: SOFT_INK, bold: false };

    pub fn width(self, text: &str) -> f64 {
        text::width(text) * self.size * if self.bold { 1.08 } else { 1.0 }
    }

    pub fn fit(self, text: &str, room: f64) -> String {
        text::shorten(text, room / (self.width("x") / text::width("x")))
    }
}

pub(super) struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    /// Of each line so far. plotters has no such attribute, so they go into its text afterwards.
    dashes: RefCell<Vec<&'static str>>,
}

pub(super) fn check_size((width, height): (u32, u32)) -> Result<()> {
    for (name, value, least) in
        [("the width", width, SMALLEST.0), ("the height", height, SMALLEST.1)]
    {
        if !(least..=LARGEST).contains(&value) {
            return Err(Error::out_of_range(
                name,
                f64::from(value),
                format!("from {least} to {LARGEST} pixels"),
            ));
        }
    }
    Ok(())
}

/// The SVG of what `draw` puts on a white page, which keeps it legible on a dark one.
pub(super) fn render(
    size: (u32, u32),
    draw: impl FnOnce(&Canvas<'_>, Rect) -> Result<()>,
) -> Result<String> {
    check_size(size)?;
    let mut svg = String::new();
    let inner = (size.0 * UNITS as u32, size.1 * UNITS as u32);
    let dashes = {
        let canvas = Canvas {
            area: SVGBackend::with_string(&mut svg, inner).into_drawing_area(),
            dashes: RefCell::default(),
        };
        canvas.area.fill(&PAPER).map_err(failed)?;
        draw(
            &canvas,
            Rect { left: 0.0, top: 0.0, right: f64::from(size.0), bottom: f64::from(size.1) },
        )?;
        canvas.area.present().map_err(failed)?;
        canvas.dashes.take()
    };
    let attribute = |own: &str| {
        if own.is_empty() { String::new() } else { format!(" stroke-dasharray=\"{own}\"") }
    };
    let attributes = dashes.into_iter().map(attribute).chain(std::iter::repeat(String::new()));
    let svg: String = svg
        .split_inclusive("<polyline")
        .zip(attributes)
        .map(|(text, own)| text.to_owned() + &own)
        .collect();
    let outer = |(width, height): (u32, u32)| format!("width=\"{width}\" height=\"{height}\"");
    Ok(svg.replacen(
        &outer(inner),
        &(outer(size) + " stroke-linejoin=\"round\" stroke-linecap=\"round\""),
        1,
    ))
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Drawing(error.to_string())
}

fn units((x, y): Point) -> (i32, i32) {
    let convert = |value: f64| (value * UNITS).round().clamp(0.0, 1e6) as i32;
    (convert(x), convert(y))
}

fn all_units(points: &[Point]) -> Vec<(i32, i32)> {
    points.iter().copied().map(units).collect()
}

impl Canvas<'_> {
    pub fn line(&self, points: &[Point], stroke: impl Into<Stroke>, width: f64) -> Result<()> {
        let Stroke { color, dashes } = stroke.into();
        self.dashes.borrow_mut().push(dashes);
        let style = color.stroke_width((width * UNITS).round() as u32);
        self.area.draw(&PathElement::new(all_units(points), style)).map_err(failed)
    }

    pub fn polygon(&self, points: &[Point], color: RGBColor, opacity: f64) -> Result<()> {
        self.area.draw(&Polygon::new(all_units(points), color.mix(opacity))).map_err(failed)
    }

    pub fn rectangle(
        &self,
        Rect { left, top, right, bottom }: Rect,
        color: RGBColor,
        opacity: f64,
    ) -> Result<()> {
        self.polygon(&[(left, top), (right, top), (right, bottom), (left, bottom)], color, opacity)
    }

    pub fn dot(&self, centre: Point, radius: f64, color: impl Color) -> Result<()> {
        self.area
            .draw(&Circle::new(units(centre), (radius * UNITS) as u32, color.filled()))
            .map_err(failed)
    }

    /// Text that is centred vertically on `at`.
    pub fn text(&self, text: &str, at: Point, anchor: HPos, font: Font) -> Result<()> {
        self.turned_text(text, at, anchor, font, FontTransform::None)
    }

    /// Text that reads upwards, centred on `at`.
    pub fn upright_text(&self, text: &str, at: Point, font: Font) -> Result<()> {
        self.turned_text(text, at, HPos::Center, font, FontTransform::Rotate270)
    }

    fn turned_text(
        &self,
        text: &str,
        at: Point,
        anchor: HPos,
        font: Font,
        turn: FontTransform,
    ) -> Result<()> {
        let weight = if font.bold { FontStyle::Bold } else { FontStyle::Normal };
        let face = FontDesc::new(FontFamily::Name(FONT), font.size * UNITS * FONT_FACTOR, weight);
        let style = face.transform(turn).color(&font.color).pos(Pos::new(anchor, VPos::Center));
        self.area.draw_text(&text::printable(text), &style, units(at)).map_err(failed)
    }
}

/// Gives a figure that has `to_svg`, and the fields `title` and `size`, its other methods.
macro_rules! figure {
    ($kind:ty) => {
        impl $kind {
            /// The title; an empty one leaves no room for it.
            pub fn title(self, title: impl Into<String>) -> Self {
                Self { title: title.into(), ..self }
            }

            /// The size in pixels, from 320 × 240 to 10,000 each way.
            pub fn size(self, width: u32, height: u32) -> Self {
                Self { size: (width, height), ..self }
            }

            /// Writes the figure to a file, replacing any old one in one step.
            ///
            /// # Errors
            /// As for [`Self::to_svg`], and if the file cannot be written.
            pub fn save(&self, file: impl AsRef<std::path::Path>) -> $crate::error::Result<()> {
                $crate::atomic_file::replace_file(file, self.to_svg()?.as_bytes())
            }
        }
    };
}
pub(super) use figure;
