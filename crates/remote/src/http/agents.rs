//! Connection pools, each made when it is first needed.

use super::early_answer::EarlyAnswer;
use super::forward::{self, Forward};
use super::proxy::proxy_for;
use super::roots;
use crate::credentials::Credential;
use crate::host;
use crate::settings::Settings;
use scratchkit_common::{Result, error};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, RustlsConnector, TcpConnector};
use ureq::{Agent, Proxy};
use url::{Position, Url};

/// By whether the server speaks TLS, and by proxy.
#[derive(Default)]
pub(super) struct Agents(Mutex<HashMap<(bool, Option<Url>), Agent>>);

pub(super) struct Route {
    pub(super) agent: Agent,
    pub(super) uri: String,
    /// For a proxy that reads the request. A tunnel gets its own.
    pub(super) proxy_authorization: Option<String>,
}

impl Agents {
    pub(super) fn route(&self, settings: &Settings, url: &Url) -> Result<Route> {
        let (tls, proxy) = (url.scheme() == "https", proxy_for(&settings.environment, url)?);
        let mut agents = self.0.lock().expect("no panic holds this lock");
        let key = (tls, proxy.clone());
        let agent = agents.get(&key).cloned().map_or_else(|| agent(settings, tls, proxy.as_ref()), Ok)?;
        agents.insert(key, agent.clone());
        let uri = host::without_userinfo(url)[..Position::AfterQuery].to_owned();
        Ok(match proxy.filter(|_| !tls) {
            None => Route { agent, uri, proxy_authorization: None },
            Some(proxy) => Route {
                agent,
                uri: forward::uri(&proxy, &uri),
                proxy_authorization: Credential::of_userinfo(&proxy).and_then(|credential| credential.header()),
            },
        })
    }
}

fn agent(settings: &Settings, tls: bool, proxy: Option<&Url>) -> Result<Agent> {
    let timeout = Some(settings.timeout);
    let mut config = Agent::config_builder()
        .user_agent(concat!("scratchkit/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
        .max_idle_connections_per_host(8)
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
        .timeout_per_read(timeout)
        .timeout_per_write(timeout);
    if tls || proxy.is_some_and(|proxy| proxy.scheme() == "https") {
        let roots = roots::all(settings)?.into_iter().map(|root| Certificate::from_der(root.der()).to_owned());
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = TlsConfig::builder().root_certs(RootCerts::from(roots));
        config = config.tls_config(builder.unversioned_rustls_crypto_provider(provider).build());
    }
    // ureq's own chain, with one more link below TLS.
    let socket = ().chain(ConnectProxyConnector::default()).chain(TcpConnector::default());
    let connector = socket.chain(EarlyAnswer).chain(RustlsConnector::default());
    Ok(match proxy {
        None => Agent::with_parts(config.build(), connector, DefaultResolver::default()),
        Some(proxy) if tls => {
            let tunnel = Proxy::new(proxy.as_str()).map_err(|_| error!("{} is not a proxy", host::shown(proxy)))?;
            Agent::with_parts(config.proxy(Some(tunnel)).build(), connector, DefaultResolver::default())
        }
        Some(_) => {
            let config = config.max_idle_connections(0).max_idle_connections_per_host(0).build();
            Agent::with_parts(config, connector.chain(Forward), DefaultResolver::default())
        }
    })
}
