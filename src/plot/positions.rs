//! Where a model's columns lie along a spectrum or a chromosome.

use std::collections::HashMap;

use crate::path::Model;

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
        let numbers: Vec<f64> = of.iter().flatten().copied().collect();
        let runs_one_way = numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b);
        let is_order = numbers.len() == of.len()
            && numbers.iter().zip(1..).all(|(&own, place)| own == f64::from(place));
        match (usual, numbers.first().zip(numbers.last())) {
            (Some((before, after)), Some((first, last))) if runs_one_way && !is_order => {
                let unit = format!("{before} {after}");
                let title = match unit.trim_matches(|letter: char| !letter.is_alphanumeric()) {
                    // R puts an X before a name that is a number.
                    "" | "X" | "x" | "V" => "Position, from the columns' names".into(),
                    unit => format!("Position ({unit})"),
                };
                Self { of, range: (first.min(*last), first.max(*last)), title }
            }
            _ => {
                let (count, places) =
                    model.origin.clone().unwrap_or_else(|| (of.len(), (0..of.len()).collect()));
                let of = places.into_iter().map(|j| Some(j as f64 + 1.0)).collect();
                Self { of, range: (1.0, count as f64), title: "Column".into() }
            }
        }
    }
}

/// A name around its last number, but for the exponent of a unit such as cm-1.
fn split(name: &str) -> Option<(&str, f64, &str)> {
    let stem = name.strip_suffix("m-1").or(name.strip_suffix("m.1")).unwrap_or(name);
    let end = stem.rfind(|letter: char| letter.is_ascii_digit())? + 1;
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
        assert_eq!(split("chr2:1500"), Some(("chr2:", 1500.0, "")));
        assert_eq!(split("-0.25"), Some(("", -0.25, "")));
        assert_eq!([split("größe"), split("1.2.3")], [None, None]);
    }
}
