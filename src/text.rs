//! Text for people: made safe, measured without a font, and rounded numbers.

use unicode_width::UnicodeWidthChar;

/// Replaces what XML forbids, and what would reorder the text around it.
pub(crate) fn printable(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '\u{fffe}' | '\u{ffff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .map(|c| {
            if c.is_control() && c.is_whitespace() {
                ' '
            } else if is_unsafe(c) {
                '\u{fffd}'
            } else {
                c
            }
        })
        .collect()
}

/// In ems, erring on the wide side for the usual sans-serif fonts.
fn letter_width(letter: char) -> f64 {
    match letter {
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|' | '!' | ' ' => 0.3,
        'f' | 't' | 'r' | '(' | ')' | '[' | ']' | '-' | '/' => 0.37,
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '…' => 1.0,
        'A'..='Z' | '&' | '#' => 0.74,
        _ if letter.is_ascii_graphic() => 0.58,
        _ => match letter.width() {
            Some(0) => 0.0,
            Some(1) if letter < '\u{2500}' => 0.68,
            _ => 1.05,
        },
    }
}

pub(crate) fn width(text: &str) -> f64 {
    text.chars().map(letter_width).sum()
}

/// Cuts the middle out of a text wider than `room` ems, since long names often differ at the end.
pub(crate) fn shorten(text: &str, room: f64) -> String {
    if width(text) <= room + 1e-9 && text.len() <= 2000 {
        return text.to_owned();
    }
    let take = |letters: &mut dyn Iterator<Item = char>, mut room: f64| -> Vec<char> {
        let fits = |letter: &char| {
            room -= letter_width(*letter).max(0.05);
            room >= 0.0
        };
        letters.take_while(fits).collect()
    };
    let room = room - letter_width('…');
    let (start, end) =
        (take(&mut text.chars(), 0.6 * room), take(&mut text.chars().rev(), 0.4 * room));
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

pub(crate) fn variables(count: usize) -> String {
    format!("{count} variable{}", if count == 1 { "" } else { "s" })
}

/// A number to so many significant digits, without trailing zeros.
pub(crate) fn number(value: f64, digits: usize) -> String {
    written(value, digits, value != 0.0 && !(1e-4..1e6).contains(&value.abs()))
}

pub(crate) fn written(value: f64, digits: usize, scientific: bool) -> String {
    let rounded: f64 = format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value);
    let plain = format!("{rounded:e}");
    let text = match plain.split_once('e') {
        _ if rounded == 0.0 => "0".into(),
        Some((mantissa, exponent)) if scientific => {
            let raise = |c: char| {
                c.to_digit(10).and_then(|d| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(d as usize)).unwrap_or('⁻')
            };
            let power: String = exponent.chars().map(raise).collect();
            match mantissa {
                "1" | "-1" => format!("{mantissa}0{power}"),
                _ => format!("{mantissa}×10{power}"),
            }
        }
        _ => rounded.to_string(),
    };
    text.replace('-', "−")
}
