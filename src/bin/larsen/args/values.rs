//! The values that options take.

use clap::ValueEnum;
use larsen::{Axis, Criterion, Method, Scale};

/// A command-line enum that stands for the library's enum of the same variants.
macro_rules! choices {
    ($name:ident for $target:ident { $($(#[$doc:meta])* $variant:ident),* }) => {
        #[derive(Clone, Copy, PartialEq, ValueEnum)]
        pub enum $name { $($(#[$doc])* $variant),* }

        impl From<$name> for $target {
            fn from(choice: $name) -> Self {
                match choice { $($name::$variant => Self::$variant),* }
            }
        }
    };
}

choices!(AxisArg for Axis { Fraction, Norm, Step, Penalty });
choices!(TuningArg for Axis { RefitFraction, Fraction, Norm, Step, Penalty });
choices!(CriterionArg for Criterion { Cp, Aic, Bic, Gcv });
choices!(MethodArg for Method { Lasso, Lar });
choices!(ScaleArg for Scale { Original, UnitNorm, PopulationSd, SampleSd });

fn two<T: std::str::FromStr>(text: &str, separators: &[char]) -> Option<(T, T)> {
    let (first, second) = text.split_once(separators)?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}

pub fn pair(text: &str) -> Result<(f64, f64), &'static str> {
    two(text, &[',']).ok_or("expected two numbers with a comma between, such as 0.5,2")
}

pub fn size(text: &str) -> Result<(u32, u32), &'static str> {
    two(text, &['x', 'X', '×', ',']).ok_or("expected a width and a height, such as 800x500")
}

pub fn bytes(text: &str) -> Result<u64, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_ascii_uppercase();
    let power = ["", "K", "M", "G", "T"]
        .iter()
        .position(|known| *known == unit.trim_end_matches(['B', 'I']));
    let size = number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(size, power)| size * 1024_f64.powi(power as i32));
    size.filter(|size| *size >= 1.0)
        .map(|size| size as u64)
        .ok_or("expected a size such as 500M or 32G")
}

pub fn encoding(text: &str) -> Result<&'static encoding_rs::Encoding, &'static str> {
    encoding_rs::Encoding::for_label_no_replacement(text.as_bytes()).ok_or(
        "expected an encoding such as windows-1252, latin1, macintosh, shift_jis, gbk or utf-16le",
    )
}

/// `NAME=W,...`. A name may hold commas and equals signs: each entry ends at its number.
pub fn factors(text: &str) -> Result<Vec<(String, f64)>, &'static str> {
    let (mut entries, mut start) = (Vec::new(), 0);
    for end in text.match_indices(',').map(|(end, _)| end).chain([text.len()]) {
        if let Some((name, factor)) = text[start..end].rsplit_once('=')
            && let Ok(factor) = factor.trim().parse()
        {
            entries.push((name.trim().to_owned(), factor));
            start = end + 1;
        }
    }
    if start > text.len() {
        Ok(entries)
    } else {
        Err("expected NAME=W,..., such as age=0,dose=2.5,site=inf")
    }
}
