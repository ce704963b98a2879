//! The format version that every serialised value carries.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u64")]
pub(super) struct Version(u64);

impl Version {
    pub const FIRST: Self = Self(1);
    pub const CURRENT: Self = Self(2);

    pub fn is_newer(number: u64) -> bool {
        number > Self::CURRENT.0
    }
}

impl TryFrom<u64> for Version {
    type Error = String;

    fn try_from(number: u64) -> Result<Self, String> {
        match number {
            0 => Err("there is no format version 0".into()),
            _ if Self::is_newer(number) => Err(format!(
                "format version {number} is newer than this release reads; upgrade larsen"
            )),
            _ => Ok(Self(number)),
        }
    }
}
