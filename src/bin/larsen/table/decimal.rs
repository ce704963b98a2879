//! Telling the decimal mark from the first rows.

use super::Flaw;
use super::fields::Separator;
use super::layout::Record;
use super::number::{Decimal, Style};
use crate::failure::quoted;

/// A cell that reads with one mark alone is a vote for it. One like 1,234 reads with both.
pub fn infer(records: &[Record], separator: Separator) -> Result<Style, Flaw> {
    let (mut points, mut commas, mut doubtful, mut scratch) = (0, 0, None, String::new());
    for record in records {
        for cell in record.cells.iter().filter(|cell| cell.contains(['.', ','])) {
            let mut reads = |mark| Style::settled(mark).parse(cell, &mut scratch).is_some();
            match (reads(Decimal::Point), reads(Decimal::Comma)) {
                (true, false) => points += 1,
                (false, true) => commas += 1,
                // Points group thousands only where commas are decimal, and there cells part at semicolons.
                (true, true) if cell.contains(',') || separator == Separator::Semicolon => {
                    doubtful = doubtful.or(Some((record.line, cell)));
                }
                (true, true) if separator == Separator::Comma => points += 1,
                _ => {}
            }
        }
    }
    match doubtful {
        // A mark that some cells contradict is not trusted to explain the other one away.
        _ if commas > points => Ok(Style { decimal: Decimal::Comma, settled: points == 0 }),
        _ if points > 0 => Ok(Style { decimal: Decimal::Point, settled: commas == 0 }),
        Some((line, cell)) => Err(Flaw::at(
            line,
            format!(
                "{} may have a decimal mark or a thousands separator; add --decimal point or --decimal comma",
                quoted(cell)
            ),
        )),
        None => Ok(Style { decimal: Decimal::Point, settled: false }),
    }
}
