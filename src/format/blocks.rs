//! Bulk numbers in a saved path: base64 of little-endian doubles, which is exact, half the size
//! of decimal text, and many times faster.

use std::io::{self, Write};
use std::ops::Deref;

use base64::Engine;
use base64::display::Base64Display;
use base64::engine::general_purpose;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::ser::Formatter;

use crate::numeric::{Buffer, Dense, kernels};

/// Bytes that fit in cache with their text. A multiple of three needs no padding.
const ENCODED_AT_ONCE: usize = 3 << 16;

/// The coefficients, the residuals and the rotated columns.
pub(super) type Blocks<'a> = [Block<'a>; 3];

pub(super) enum Block<'a> {
    Borrowed(&'a [f64]),
    Owned(Buffer),
}

impl<'a> Block<'a> {
    pub fn joined(parts: &'a [Dense]) -> Self {
        if let [whole] = parts {
            return Self::Borrowed(whole.values());
        }
        let mut buffer = Buffer::with_capacity(parts.iter().map(|part| part.values().len()).sum());
        parts.iter().for_each(|part| buffer.extend(part.values()));
        Self::Owned(buffer)
    }

    pub fn into_buffer(self) -> Buffer {
        match self {
            Self::Owned(buffer) => buffer,
            Self::Borrowed(values) => {
                let mut buffer = Buffer::zeros(values.len());
                buffer.copy_from_slice(values);
                buffer
            }
        }
    }
}

impl Deref for Block<'_> {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        match self {
            Self::Borrowed(values) => values,
            Self::Owned(buffer) => buffer,
        }
    }
}

fn engine() -> impl Engine {
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    return base64::engine::Simd::standard(general_purpose::PAD);
    #[cfg(not(any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", target_feature = "neon")
    )))]
    general_purpose::STANDARD
}

/// Writes bytes as a string of base64, with no search for what JSON escapes, which would take longer.
pub(super) struct Base64Bytes;

impl Formatter for Base64Bytes {
    fn write_byte_array<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        bytes: &[u8],
    ) -> io::Result<()> {
        let (engine, mut text) = (engine(), vec![0; ENCODED_AT_ONCE / 3 * 4]);
        writer.write_all(b"\"")?;
        for chunk in bytes.chunks(ENCODED_AT_ONCE) {
            let len = engine.encode_slice(chunk, &mut text).map_err(io::Error::other)?;
            writer.write_all(&text[..len])?;
        }
        writer.write_all(b"\"")
    }
}

/// A block, for [`Base64Bytes`] to write.
pub(super) struct Bytes<'a>(pub &'a [f64]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&little_endian(self.0))
    }
}

pub(super) fn little_endian(values: &[f64]) -> std::borrow::Cow<'_, [u8]> {
    if cfg!(target_endian = "little") {
        bytemuck::cast_slice(values).into()
    } else {
        values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }
}

impl Serialize for Block<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(&little_endian(self), &engine()))
    }
}

impl<'de> Deserialize<'de> for Block<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Decoder).map(Self::Owned)
    }
}

struct Decoder;

impl de::Visitor<'_> for Decoder {
    type Value = Buffer;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("base64 of finite little-endian doubles")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Buffer, E> {
        let mut buffer = Buffer::<f64>::zeros(base64::decoded_len_estimate(text.len()).div_ceil(8));
        let bytes = engine()
            .decode_slice(text, bytemuck::cast_slice_mut(&mut buffer))
            .map_err(E::custom)?;
        buffer.truncate(bytes / 8);
        buffer.iter_mut().for_each(|value| *value = f64::from_bits(u64::from_le(value.to_bits())));
        if bytes % 8 != 0 || !kernels::all_finite(&buffer) {
            return Err(E::invalid_value(de::Unexpected::Other("other bytes"), &self));
        }
        Ok(buffer)
    }
}
