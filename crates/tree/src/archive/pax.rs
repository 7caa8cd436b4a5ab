//! What a tar archive's extension headers say of the member that follows them.

use scratchkit_common::{Context, Result};

/// Keys and values in their order, in which a key may come again. GNU's long names are kept under PAX's keys.
#[derive(Default)]
pub(super) struct Records(pub(super) Vec<(String, Vec<u8>)>);

impl Records {
    /// Adds the records of one header, each of the form `LENGTH KEY=VALUE\n`. Returns how many there were.
    pub(super) fn read(&mut self, mut bytes: &[u8]) -> Option<usize> {
        let before = self.0.len();
        while bytes.first().is_some_and(|byte| *byte != 0) {
            let space = bytes.iter().position(|byte| *byte == b' ')?;
            let record;
            (record, bytes) = bytes.split_at_checked(str::from_utf8(&bytes[..space]).ok()?.parse().ok()?)?;
            let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
            let (key, value) = pair.split_at(pair.iter().position(|byte| *byte == b'=')?);
            self.0.push((String::from_utf8_lossy(key).into_owned(), value[1..].to_vec()));
        }
        Some(self.0.len() - before)
    }

    /// The last value of `key`. An empty one leaves the header's own field in force.
    pub(super) fn get(&self, key: &str) -> Option<&[u8]> {
        let found = self.0.iter().rfind(|(known, _)| known == key);
        found.map(|(_, value)| value.as_slice()).filter(|value| !value.is_empty())
    }

    pub(super) fn number(&self, key: &str) -> Result<Option<u64>> {
        self.get(key).map(decimal).transpose()
    }
}

pub(super) fn decimal(text: &[u8]) -> Result<u64> {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).context("a number in it is damaged")
}
