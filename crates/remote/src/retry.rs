//! Trying again after a passing fault.

use crate::fault::Fault;
use scratchkit_common::{Error, Result};
use std::time::Duration;

const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(16);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
/// A server that restarts is asked this often, for 6 s for each retry that is allowed.
const POLL: Duration = Duration::from_millis(500);
const POLLS_PER_RETRY: u32 = 12;

/// `attempt` is a whole exchange, with the reading of its body, so that each try starts afresh.
pub(crate) fn retrying<T>(retries: u8, attempt: impl FnMut() -> Result<T>) -> Result<T> {
    with_sleep(retries, attempt, std::thread::sleep)
}

/// Whether the server sent `Retry-After`.
pub(crate) fn asks_for_pause(error: &Error) -> bool {
    error.downcast_ref::<Fault>().and_then(|fault| fault.retry_after).is_some_and(|wait| !wait.is_zero())
}

fn with_sleep<T>(retries: u8, mut attempt: impl FnMut() -> Result<T>, mut sleep: impl FnMut(Duration)) -> Result<T> {
    let (mut retried, mut polled, mut back_off) = (0, 0, FIRST_WAIT);
    loop {
        let mut error = match attempt() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let Some(Fault { cause, retry_after: Some(wait), is_outage, .. }) = error.downcast_mut() else {
            return Err(error);
        };
        if *is_outage && retries > 0 {
            if polled == POLLS_PER_RETRY * u32::from(retries) {
                *cause += &format!(" (waited {} s for it to come back)", (POLL * polled).as_secs());
                return Err(error);
            }
            sleep(POLL);
            polled += 1;
            continue;
        }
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
    fn a_server_that_went_away_gets_six_seconds_for_each_retry() {
        let attempt = || -> Result<()> {
            let mut fault = Fault::new(&"http://a.test".parse()?, "refused").passing();
            fault.is_outage = true;
            Err(fault.into())
        };
        let mut waited = Duration::ZERO;
        let error = with_sleep(5, attempt, |wait| waited += wait).unwrap_err();
        assert_eq!(waited.as_secs(), 30);
        assert!(error.message().ends_with("refused (waited 30 s for it to come back)"));
    }

    #[test]
    fn waits_double_and_are_never_shorter_than_the_server_asks() {
        assert_eq!(waits_in_ms(8, Some(0)), [250, 500, 1000, 2000, 4000, 8000, 16000, 16000]);
        assert_eq!(waits_in_ms(5, Some(3)), [3000, 3000, 3000, 3000, 4000]);
        assert!(waits_in_ms(5, Some(121)).is_empty() && waits_in_ms(5, None).is_empty());
    }
}
