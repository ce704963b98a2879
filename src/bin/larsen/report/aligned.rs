//! Tables for people: aligned, rounded, and abridged when long.

use std::io::{self, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Cell;
use crate::terminal::printable;

const DIGITS: usize = 5;
const WIDEST_TEXT: usize = 40;
const MOST_ROWS: usize = 60;
const FIRST_ROWS: usize = 30;
const LAST_ROWS: usize = 10;

/// Five significant digits, without trailing zeros.
pub fn rounded(value: f64) -> String {
    let short: f64 = format!("{value:.*e}", DIGITS - 1).parse().unwrap_or(value);
    match short.abs() {
        0.0 => "0".into(),
        1e5..1e9 => format!("{value:.0}"),
        1e-4..1e5 => short.to_string(),
        _ => format!("{short:e}"),
    }
}

/// The rows to show of so many, with `None` where some are left out.
pub fn abridged(count: usize) -> Vec<Option<usize>> {
    if count <= MOST_ROWS {
        return (0..count).map(Some).collect();
    }
    (0..FIRST_ROWS).map(Some).chain([None]).chain((count - LAST_ROWS..count).map(Some)).collect()
}

fn shown(cell: &Cell<'_>) -> String {
    match cell {
        Cell::Text(text) => {
            let text = printable(text);
            if text.width() <= WIDEST_TEXT {
                return text.into_owned();
            }
            let mut width = 0;
            let fits = |letter: &char| {
                width += letter.width().unwrap_or(0);
                width < WIDEST_TEXT
            };
            text.chars().take_while(fits).chain(['…']).collect()
        }
        Cell::Count(count) => count.to_string(),
        Cell::Number(value) => rounded(*value),
        Cell::Empty => String::new(),
    }
}

/// Writes the header and the rows, of which `None` stands for those left out. Text goes left, and
/// numbers line up at their decimal points.
pub fn write_aligned(
    out: &mut dyn Write,
    header: &[Cell<'_>],
    rows: &[Option<Vec<Cell<'_>>>],
) -> io::Result<()> {
    let mut lines = vec![String::new(); rows.len() + 1];
    for (column, title) in header.iter().enumerate() {
        let cells = rows.iter().map(|row| row.as_ref().and_then(|row| row.get(column)));
        let is_text =
            cells.clone().all(|cell| !matches!(cell, Some(Cell::Count(_) | Cell::Number(_))));
        let mut texts: Vec<String> = cells.map(|cell| cell.map_or(String::new(), shown)).collect();
        if !is_text {
            let decimals =
                |text: &String| text.find(['.', 'e']).map_or(0, |point| text.len() - point);
            let most = texts.iter().map(decimals).max().unwrap_or(0);
            texts.iter_mut().for_each(|text| text.push_str(&" ".repeat(most - decimals(text))));
        }
        texts.insert(0, shown(title));
        let width = texts.iter().map(|text| text.width()).max().unwrap_or(0);
        for (line, text) in lines.iter_mut().zip(texts) {
            let (gap, padding) =
                (if column > 0 { "  " } else { "" }, " ".repeat(width - text.width()));
            line.extend(if is_text { [gap, &text, &padding] } else { [gap, &padding, &text] });
        }
    }
    for (index, line) in lines.iter().enumerate() {
        match index.checked_sub(1).map(|row| &rows[row]) {
            Some(None) => writeln!(out, "… (--format csv gives every row)")?,
            _ => writeln!(out, "{}", line.trim_end())?,
        }
    }
    Ok(())
}
