//! Java reads no bundle. It gets a copy of its trust store with the added certificates.

use super::{Added, MAX_FILE_SIZE, no_room};
use crate::environment::Environment;
use crate::{files, store};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_certs::java::{STORE, extended};

/// Every JVM reads it, also one that a program embeds.
const OPTIONS: &[u8] = b"JAVA_TOOL_OPTIONS";
const OPTION: &str = "\"-Djavax.net.ssl.trustStore=";

pub(super) fn publish(added: &Added, env: &mut Environment) -> Outcome {
    let options = env.get(OPTIONS).unwrap_or_default();
    // One launcher may have been started by another, whose store then takes the place of the image's.
    let earlier = options.strip_prefix(OPTION.as_bytes()).and_then(|rest| {
        let (path, others) = rest.split_at(rest.iter().position(|byte| *byte == b'"')?);
        Some((path, others.strip_prefix(b"\" ")?))
    });
    let (base, others) = earlier.unwrap_or((STORE.as_bytes(), options));
    let Some(bytes) = files::read(base, MAX_FILE_SIZE).ok().and_then(|store| extended(&store, &added.certificates))
    else {
        return Ok(());
    };
    let path = store::keep(&bytes, ("scratchkit-java-", ".jks"), &text!(added.places, base), env).map_err(no_room)?;
    // The last option wins, so a store that the user names stays in force.
    env.set(OPTIONS, &text!(OPTION, path, "\" ", others));
    Ok(())
}
