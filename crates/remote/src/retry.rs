//! Trying again after a passing fault.

use crate::fault::Fault;
use scratchkit_common::{Error, Result};
use std::time::Duration;

const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(16);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);

/// `attempt` is a whole exchange, with the reading of its body, so that each try starts afresh.
pub(crate) fn retrying<T>(retries: u8, attempt: impl FnMut() -> Result<T>) -> Result<T> {
    with_sleep(retries, attempt, std::thread::sleep)
}

pub(crate) fn is_passing(error: &Error) -> bool {
    error.downcast_ref::<Fault>().is_some_and(|fault| fault.retry_after.is_some())
}

fn with_sleep<T>(retries: u8, mut attempt: impl FnMut() -> Result<T>, mut sleep: impl FnMut(Duration)) -> Result<T> {
    let (mut retried, mut back_off) = (0, FIRST_WAIT);
    loop {
        let mut error = match attempt() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let Some(Fault { cause, retry_after: Some(wait), .. }) = error.downcast_mut() else { return Err(error) };
        if *wait > LONGEST_RETRY_AFTER {
            *cause += &format!(", and asks for a pause of {} s", wait.as_secs());
            return Err(error);
        }
        if retried == retries {
            if retried > 0 {
                *cause += &format!(" (tried {} times)", u32::from(retried) + 1);
            }
            return Err(error);
        }
        sleep(back_off.max(*wait));
        (retried, back_off) = (retried + 1, LONGEST_BACK_OFF.min(back_off * 2));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits_in_ms(retries: u8, retry_after: Option<u64>) -> Vec<u128> {
        let attempt = || -> Result<()> {
            let mut fault = Fault::new(&"http://a.test".parse()?, "busy");
            fault.retry_after = retry_after.map(Duration::from_secs);
            Err(fault.into())
        };
        let mut waits = Vec::new();
        with_sleep(retries, attempt, |wait| waits.push(wait.as_millis())).unwrap_err();
        waits
    }

    #[test]
    fn waits_double_and_are_never_shorter_than_the_server_asks() {
        assert_eq!(waits_in_ms(8, Some(0)), [250, 500, 1000, 2000, 4000, 8000, 16000, 16000]);
        assert_eq!(waits_in_ms(5, Some(3)), [3000, 3000, 3000, 3000, 4000]);
        assert!(waits_in_ms(5, Some(121)).is_empty() && waits_in_ms(5, None).is_empty());
    }
}
