//! The format of cache files and exported binaries. A driver may crash on damaged bytes, so it never sees them.
//!
//! A file is the magic, a CRC-32 of all that follows, the lengths of the key and the payload as 64 bits each, the key
//! and the payload. Numbers are little-endian.

const MAGIC: &[u8; 8] = b"oxcl\0\0\0\x01";

pub(crate) fn seal(key: &[u8], payload: &[u8]) -> Vec<u8> {
    let lengths = [key.len(), payload.len()].map(|len| (len as u64).to_le_bytes());
    let body = [lengths.as_flattened(), key, payload].concat();
    [MAGIC.as_slice(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
}

/// The key and the payload, or what is wrong with the bytes.
pub(crate) fn open(bytes: &[u8]) -> Result<(&[u8], &[u8]), &'static str> {
    let rest = bytes.strip_prefix(MAGIC).ok_or("it was not written by this version of oxcl")?;
    let parts = || {
        let (checksum, body) = rest.split_first_chunk()?;
        let (key_len, rest) = body.split_first_chunk()?;
        let (payload_len, rest) = rest.split_first_chunk()?;
        let (key, payload) = rest.split_at_checked(u64::from_le_bytes(*key_len).try_into().ok()?)?;
        let whole = payload.len() as u64 == u64::from_le_bytes(*payload_len);
        (whole && crc32fast::hash(body) == u32::from_le_bytes(*checksum)).then_some((key, payload))
    };
    parts().ok_or("it is damaged or cut short")
}
