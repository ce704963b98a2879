//! Numbers as people write them, and what a cell is when it is no number.

use super::fields::Separator;
use crate::failure::quoted;

/// More would only take time: a later cell that contradicts the mark is an error.
const MOST_VOTES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Decimal {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

/// How a file writes numbers.
#[derive(Clone, Copy)]
pub struct Style {
    pub decimal: Decimal,
    /// Whether the mark is known for sure, so that the other one can only group thousands.
    pub settled: bool,
    /// Whether either mark is as likely, so that a cell like 1.234 is not read.
    pub is_open: bool,
}

const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

impl Style {
    pub const fn settled(decimal: Decimal) -> Self {
        Self { decimal, settled: true, is_open: false }
    }

    /// A cell that reads with one mark alone is a vote for it. If there are only such as 1,234, which
    /// reads with both, the error has the place of the first.
    pub fn infer<'a, Place>(
        cells: impl Iterator<Item = (Place, &'a str)>,
        separator: Separator,
    ) -> Result<Self, (Place, String)> {
        let (mut points, mut commas, mut doubtful, mut scratch) = (0, 0, None, String::new());
        // Points group thousands only where commas are decimal, and there cells part at semicolons.
        let is_open = separator == Separator::Semicolon;
        for (place, cell) in cells.filter(|(_, cell)| cell.contains(['.', ','])).take(MOST_VOTES) {
            let mut reads = |mark| Self::settled(mark).parse(cell, &mut scratch).is_some();
            match (reads(Decimal::Point), reads(Decimal::Comma)) {
                (true, false) => points += 1,
                (false, true) => commas += 1,
                (true, true) if cell.contains(',') || is_open => {
                    doubtful = doubtful.or(Some((place, cell)))
                }
                (true, true) if separator == Separator::Comma => points += 1,
                _ => {}
            }
        }
        let (decimal, settled) = match doubtful {
            // A mark that some cells contradict is not trusted to explain the other one away.
            _ if commas > points => (Decimal::Comma, points == 0),
            _ if points > 0 => (Decimal::Point, commas == 0),
            Some((place, cell)) => {
                let doubt = "may have a decimal mark or a thousands separator; add --decimal point or --decimal comma";
                return Err((place, format!("{} {doubt}", quoted(cell))));
            }
            None => return Ok(Self { decimal: Decimal::Point, settled: false, is_open }),
        };
        Ok(Self { decimal, settled, is_open: false })
    }

    pub fn mark(self) -> Option<u8> {
        (!self.is_open).then_some(if self.decimal == Decimal::Point { b'.' } else { b',' })
    }

    /// The finite number in a trimmed cell.
    pub fn parse(self, text: &str, scratch: &mut String) -> Option<f64> {
        if self.mark() == Some(b'.')
            && let Some(value) = plain(text)
        {
            return Some(value);
        }
        let (mark, other) = if self.decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
        let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
        if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
            return None;
        }
        if self.is_open
            && text.contains('.')
            && Self::settled(Decimal::Comma).parse(text, scratch).is_some()
        {
            return None;
        }
        let (whole, rest) =
            unsigned.split_at(unsigned.find([mark, 'e', 'E']).unwrap_or(unsigned.len()));
        scratch.clear();
        scratch.extend(text.starts_with(['-', '−']).then_some('-'));
        match whole.chars().find(|letter| !letter.is_ascii_digit()) {
            None => scratch.push_str(whole),
            Some(spacer)
                if (SPACERS.contains(&spacer) || (spacer == other && self.settled))
                    && is_grouped(whole, spacer) =>
            {
                scratch.extend(whole.split(spacer));
            }
            Some(_) => return None,
        }
        let standard = |letter: char| match letter {
            '−' => '-',
            _ if letter == mark => '.',
            _ if letter == other => ',',
            _ => letter,
        };
        scratch.extend(rest.chars().map(standard));
        plain(scratch)
    }
}

fn plain(text: &str) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite())
}

/// Whether digits stand in groups of three, or as in India: a last three, and pairs before them.
fn is_grouped(whole: &str, spacer: char) -> bool {
    let sizes: Vec<usize> = whole.split(spacer).map(str::len).collect();
    let [first, middle @ .., last] = &sizes[..] else { return false };
    let regular = [3, 2]
        .iter()
        .any(|size| (1..=*size).contains(first) && middle.iter().all(|own| own == size));
    regular
        && *last == 3
        && !whole.starts_with('0')
        && whole.chars().all(|c| c.is_ascii_digit() || c == spacer)
}

/// The number in a cell, with either decimal mark.
pub fn any_number(text: &str) -> Option<f64> {
    let read = |mark| Style::settled(mark).parse(text, &mut String::new());
    read(Decimal::Point).or_else(|| read(Decimal::Comma))
}

pub fn is_number(text: &str) -> bool {
    any_number(text).is_some()
}

/// What a cell holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Word {
    Number,
    /// Nothing, a marker of a missing value, or a value that is not finite.
    Missing,
    /// Missing among numbers, but a possible level among words: "-", "?", "none".
    Blank,
    /// A number with something that keeps it from being read: "12%", "$5", "<0.1", "5.1 kg".
    Dressed,
    Text,
    /// Bytes that are not UTF-8.
    Garbled,
}

impl Word {
    /// For a cell that holds no finite number in the file's style.
    pub fn of(text: &str) -> Self {
        const MISSING: [&str; 9] =
            ["", "na", "n/a", "nan", "null", "<na>", "\\n", "missing", "1.#inf"];
        const BLANK: [&str; 9] = ["-", "--", "–", "—", ".", "?", "none", "nil", "n.a."];
        let is_any =
            |markers: &[&str]| markers.iter().any(|marker| marker.eq_ignore_ascii_case(text));
        let is_sheet_error =
            text.starts_with('#') && (text.ends_with(['!', '?']) || text == "#N/A");
        let is_not_finite =
            || fast_float2::parse::<f64, _>(text).is_ok_and(|value| !value.is_finite());
        if is_any(&MISSING)
            || is_sheet_error
            || text.trim_start_matches('-') == "∞"
            || is_not_finite()
        {
            return Self::Missing;
        }
        if is_any(&BLANK) {
            return Self::Blank;
        }
        let bare =
            text.trim_matches(|c: char| "$€£¥₹%‰()<>≤≥~*'=\"+-−".contains(c) || c.is_whitespace());
        let is_part = |c: char| c.is_ascii_digit() || c == '.' || c == ',' || SPACERS.contains(&c);
        // Two points and no comma make a date or a version.
        let is_date = bare.matches('.').count() >= 2 && !bare.contains(',');
        let is_dressed =
            bare.contains(|c: char| c.is_ascii_digit()) && bare.chars().all(is_part) && !is_date;
        let (amount, unit) =
            text.split_at(text.find(|c: char| !is_part(c) && c != '-').unwrap_or(text.len()));
        let is_unit = (1..=6).contains(&unit.chars().count())
            && unit.chars().all(|c| c.is_alphabetic() || "°/²³".contains(c));
        let has_unit = is_unit && amount.contains([' ', '.', ',']) && is_number(amount.trim_end());
        if is_dressed || has_unit || is_number(bare) { Self::Dressed } else { Self::Text }
    }
}
