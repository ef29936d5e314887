use std::io::Read;

/// Reads `bytes` as UTF-8, or as UTF-16 where a byte-order mark says so.
///
/// Invalid UTF-8 passes through, for the caller to refuse. Malformed UTF-16 becomes U+FFFD.
pub fn decode(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}
