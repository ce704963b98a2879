//! The format version that every serialised value carries.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub(crate) const FORMAT_VERSION: u64 = 1;

/// Writes the current version, and reads only the versions that this release understands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Version;

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(FORMAT_VERSION)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            FORMAT_VERSION => Ok(Self),
            0 => Err(de::Error::custom("there is no format version 0")),
            newer => Err(de::Error::custom(format!(
                "format version {newer} is newer than this release reads; upgrade larsen"
            ))),
        }
    }
}
