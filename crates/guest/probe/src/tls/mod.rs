//! TLS 1.2 and 1.3, by rustls.

mod files;
mod provider;
mod session;
mod verifier;

pub use session::Session;

use crate::result::Result;
use crate::settings::Settings;
use alloc::string::ToString;
use alloc::sync::Arc;
use core::time::Duration;
use rustix::time::{ClockId, clock_gettime};
use rustls::ClientConfig;
use rustls::pki_types::UnixTime;
use rustls::sign::SingleCertAndKey;
use rustls::time_provider::TimeProvider;
use verifier::Verifier;

pub fn configure(settings: &Settings) -> Result<ClientConfig> {
    let verifier =
        if settings.insecure { Verifier::Insecure } else { Verifier::Trusting(files::roots(&settings.ca_files)?) };
    let builder = ClientConfig::builder_with_details(Arc::new(provider::provider()), Arc::new(Clock))
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match settings.cert_file {
        // Not `with_client_auth_cert`, which refuses the version 1 certificates that `openssl x509 -req` makes.
        Some(cert_file) => {
            let identity = files::identity(cert_file, settings.key_file.unwrap_or(cert_file))?;
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols.push(b"http/1.1".into());
    Ok(config)
}

#[derive(Debug)]
struct Clock;

impl TimeProvider for Clock {
    fn current_time(&self) -> Option<UnixTime> {
        let seconds = clock_gettime(ClockId::Realtime).tv_sec.try_into().ok()?;
        Some(UnixTime::since_unix_epoch(Duration::from_secs(seconds)))
    }
}
