//! Numbers in arguments and in the kernel's text files.

/// The value of one or more decimal digits and nothing else, if it fits.
pub fn decimal(digits: &[u8]) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0u32, |value, digit| value.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?))
}
