//! An opened file: decompressed, decoded, and read as far as its first lines.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::chunks::Chunks;
use super::reading::Reading;
use crate::failure::{Result, refuse};

pub struct Text<'a> {
    /// Where it comes from, for messages.
    pub source: String,
    pub chunks: Chunks<Box<dyn Read + Send + 'a>>,
    head_length: usize,
}

impl<'a> Text<'a> {
    pub fn open(file: &Path, reading: &Reading) -> Result<Self> {
        if file.as_os_str() == "-" {
            return Self::new("standard input", std::io::stdin(), reading);
        }
        match std::fs::File::open(file) {
            Ok(opened) => Self::new(&file.display().to_string(), opened, reading),
            Err(error) => refuse!("cannot read {}: {error}", file.display()),
        }
    }

    pub fn new(source: &str, bytes: impl Read + Send + 'a, reading: &Reading) -> Result<Self> {
        let mut bytes = BufReader::new(bytes);
        let bytes: Box<dyn Read + Send> = match bytes.fill_buf() {
            Ok([0x1f, 0x8b, ..]) => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
            _ => Box::new(bytes),
        };
        let mut decoding = encoding_rs_io::DecodeReaderBytesBuilder::new();
        decoding.encoding(reading.encoding).bom_override(true).strip_bom(true).utf8_passthru(true);
        let mut chunks = Chunks::new(Box::new(decoding.build(bytes)) as Box<dyn Read + Send>);
        let head_length = chunks.head().map_err(|flaw| flaw.of(source, 1))?.len();
        Ok(Self { source: source.into(), chunks, head_length })
    }

    /// The first lines, whole.
    pub fn head(&self) -> &[u8] {
        &self.chunks.pending[..self.head_length]
    }
}
