//! Where a model's columns lie along a spectrum or a chromosome.

use std::collections::HashMap;

use crate::path::Model;

/// Names round their numbers by up to this share of the step between them.
const ROUNDED_STEP: f64 = 0.1;

pub(super) struct Positions {
    /// None for a column whose name is not like the others'.
    pub of: Vec<Option<f64>>,
    pub range: (f64, f64),
    pub title: String,
}

impl Positions {
    /// The numbers in the names if most differ only in those, and they run one way. Or else the columns' order.
    pub fn new(model: &Model) -> Self {
        let parts: Vec<_> = model.names().iter().map(|name| split(name)).collect();
        let mut families = HashMap::new();
        parts
            .iter()
            .flatten()
            .for_each(|&(before, _, after)| *families.entry((before, after)).or_insert(0) += 1);
        let usual = families
            .into_iter()
            .find(|(_, count)| 2 * count > parts.len() && *count > 1)
            .map(|own| own.0);
        let of: Vec<Option<f64>> = parts
            .iter()
            .map(|own| own.filter(|own| Some((own.0, own.2)) == usual).map(|own| own.1))
            .collect();
        let (count, places) =
            model.origin.clone().unwrap_or_else(|| (of.len(), (0..of.len()).collect()));
        let numbered: Vec<(f64, f64)> =
            places.iter().zip(&of).filter_map(|(&j, own)| Some((j as f64, (*own)?))).collect();
        let is_order =
            numbered.len() == of.len() && numbered.iter().all(|own| own.1 == own.0 + 1.0);
        let ends =
            if count == of.len() { ends(&numbered) } else { ends_before_pruning(&numbered, count) };
        match (usual, ends) {
            (Some((before, after)), Some((first, last))) if !is_order => {
                let unit = format!("{before} {after}");
                let title = match unit.trim_matches(|letter: char| !letter.is_alphanumeric()) {
                    // R puts an X before a name that is a number.
                    "" | "X" | "x" | "V" => "Position, from the columns' names".into(),
                    unit => format!("Position ({unit})"),
                };
                Self { of, range: (first.min(last), first.max(last)), title }
            }
            _ => {
                let of = places.into_iter().map(|j| Some(j as f64 + 1.0)).collect();
                Self { of, range: (1.0, count as f64), title: "Column".into() }
            }
        }
    }
}

/// The first and last numbers if they run one way, given each column's place and number.
fn ends(numbered: &[(f64, f64)]) -> Option<(f64, f64)> {
    let runs_one_way =
        numbered.is_sorted_by(|a, b| a.1 < b.1) || numbered.is_sorted_by(|a, b| a.1 > b.1);
    runs_one_way.then_some((numbered.first()?.1, numbered.last()?.1))
}

/// Those of all `count` columns. A few ids may run one way by chance, so these must be evenly spaced.
fn ends_before_pruning(numbered: &[(f64, f64)], count: usize) -> Option<(f64, f64)> {
    let &[first, _, .., last] = numbered else { return None };
    let step = (last.1 - first.1) / (last.0 - first.0);
    let at = |place: f64| first.1 + (place - first.0) * step;
    let is_even = numbered.iter().all(|own| (own.1 - at(own.0)).abs() < ROUNDED_STEP * step.abs());
    is_even.then(|| (at(0.0), at((count - 1) as f64)))
}

/// A name around its last number, but for the exponent of a unit such as cm-1.
fn split(name: &str) -> Option<(&str, f64, &str)> {
    let last_digit = |text: &str| text.rfind(|letter: char| letter.is_ascii_digit());
    let stem = name.strip_suffix("m-1").or(name.strip_suffix("m.1"));
    let end = stem.and_then(last_digit).or(last_digit(name))? + 1;
    let before = name[..end]
        .trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.' || letter == ',');
    let digits = name[before.len()..end].trim_start_matches(['.', ',']);
    let (before, number) = (
        &name[..end - digits.len()],
        digits.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite())?,
    );
    Some(if before == "-" { ("", -number, &name[end..]) } else { (before, number, &name[end..]) })
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn names_split_around_their_number() {
        assert_eq!(split("nm1100"), Some(("nm", 1100.0, "")));
        assert_eq!(split("X.850.5"), Some(("X.", 850.5, "")));
        assert_eq!(split("3999,6 cm-1"), Some(("", 3999.6, " cm-1")));
        assert_eq!(split("Dim.1"), Some(("Dim.", 1.0, "")));
        assert_eq!(split("chr2:1500"), Some(("chr2:", 1500.0, "")));
        assert_eq!(split("-0.25"), Some(("", -0.25, "")));
        assert_eq!([split("größe"), split("1.2.3")], [None, None]);
    }
}
