//! Faults of the network, in words. The library's own may quote a whole URL, so only known kinds are passed on.

use crate::fault::Fault;
use rustls::CertificateError;
use std::io::ErrorKind;
use ureq::Error;
use url::Url;

pub(super) fn explain(url: &Url, error: Error) -> Fault {
    let fault = |cause: &str| Fault::new(url, cause);
    if let Some(tls) = tls_error(&error) {
        return match tls {
            rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer) => {
                fault("its certificate is from an unknown authority")
                    .hint("name the authority's certificate in SCRATCHKIT_CA_CERTIFICATES, or in `ca-certificates`")
            }
            // rustls passes this cause on only as text.
            _ if tls.to_string().contains("CaUsedAsEndEntity") => fault("its certificate is marked as an authority's")
                .hint("issue the server one with basicConstraints=CA:FALSE; it may be self-signed"),
            rustls::Error::InvalidMessage(_) => fault("the server does not speak TLS")
                .hint("use http:// for a download, or list a registry in SCRATCHKIT_PLAIN_HTTP"),
            _ => fault(&format!("TLS failed: {tls}")),
        };
    }
    match error {
        Error::Timeout(_) | Error::BodyStalled => {
            fault("the connection stalled").hint("for a slow server, raise SCRATCHKIT_TIMEOUT").passing()
        }
        Error::Io(error) => match error.kind() {
            ErrorKind::UnexpectedEof => fault("the answer was cut short").passing(),
            ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted | ErrorKind::BrokenPipe | ErrorKind::TimedOut => {
                fault(&format!("the connection broke: {error}")).passing()
            }
            kind => {
                let fault = fault(&format!("cannot connect: {error}"));
                let fault = fault.hint("check the network, the proxy and the mirror rules");
                if kind == ErrorKind::ConnectionRefused { fault.passing() } else { fault }
            }
        },
        Error::HostNotFound => fault("the host is unknown"),
        Error::ConnectProxyFailed(cause) if cause.contains("responded 4") => {
            fault(&cause).hint("check HTTPS_PROXY with its user and password, and NO_PROXY")
        }
        Error::ConnectProxyFailed(cause) => fault(&cause).passing(),
        Error::Protocol(_) | Error::LargeResponseHeader(..) => fault("the answer is not valid HTTP"),
        Error::Http(_) | Error::BadUri(_) => fault("the URL or a credential has a character that HTTP forbids"),
        _ => fault("the connection failed"),
    }
}

/// Nothing listens at the port, which is also so while a server restarts.
pub(super) fn is_refused(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == ErrorKind::ConnectionRefused)
}

/// A plain server hangs up on a TLS greeting, waits for more, or answers with something that is no TLS record.
pub(super) fn is_from_tls_server(error: &Error) -> bool {
    tls_error(error).is_some_and(|error| !matches!(error, rustls::Error::InvalidMessage(_)))
}

fn tls_error(error: &Error) -> Option<&rustls::Error> {
    match error {
        Error::Rustls(error) => Some(error),
        Error::Io(error) => error.get_ref()?.downcast_ref(),
        _ => None,
    }
}
