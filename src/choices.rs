//! Options that are one of a few words, in every interface.

/// Gives an enum its list of names, `Display` and `FromStr`. Parsing takes `_` for `-`, as serde
/// and Python write it.
macro_rules! named {
    ($kind:ident, $what:literal, { $($variant:ident => $name:literal),* $(,)? }) => {
        impl $kind {
            /// The names that it displays as, and parses from.
            pub const NAMES: &'static [&'static str] = &[$($name),*];
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $name),* })
            }
        }

        impl std::str::FromStr for $kind {
            type Err = $crate::error::Error;

            fn from_str(text: &str) -> $crate::error::Result<Self> {
                match text.replace('_', "-").as_str() {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(Self::Err::UnknownChoice { what: $what, given: text.into(), choices: Self::NAMES }),
                }
            }
        }
    };
}
pub(crate) use named;
