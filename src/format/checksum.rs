//! A checksum of a document's values, which a program that rewrites the JSON leaves unchanged.

use crc32fast::Hasher;
use serde_json::Value;

use super::blocks::{Blocks, little_endian};

pub(super) fn of(head: &Value, blocks: &Blocks<'_>) -> u32 {
    let mut bytes = Vec::new();
    append(head, &mut bytes);
    with_blocks(&bytes, blocks)
}

pub(super) fn with_blocks(bytes: &[u8], blocks: &Blocks<'_>) -> u32 {
    let mut hasher = Hasher::new();
    hasher.update(bytes);
    blocks.iter().for_each(|block| hasher.update(&little_endian(block)));
    hasher.finalize()
}

/// Adding zero turns −0 into 0, as some programs do.
pub(super) fn number_bytes(number: f64) -> [u8; 8] {
    (number + 0.0).to_le_bytes()
}

fn append(value: &Value, bytes: &mut Vec<u8>) {
    match value {
        Value::Null => bytes.push(b'n'),
        Value::Bool(truth) => bytes.push(if *truth { b't' } else { b'f' }),
        Value::Number(number) => bytes.extend(number_bytes(number.as_f64().unwrap_or(f64::NAN))),
        Value::String(text) => {
            bytes.extend(text.as_bytes());
            bytes.push(0);
        }
        Value::Array(items) => {
            items.iter().for_each(|item| append(item, bytes));
            bytes.push(b']');
        }
        Value::Object(fields) => {
            // Another crate may have turned on serde_json's `preserve_order`.
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_unstable_by_key(|(name, _)| *name);
            for (name, field) in fields {
                bytes.extend(name.as_bytes());
                append(field, bytes);
            }
            bytes.push(b'}');
        }
    }
}
