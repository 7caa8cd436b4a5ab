//! A scripted server on loopback. As a proxy it plays every host itself, and never connects anywhere.

use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, LazyLock, Mutex};

#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: HashMap<String, String>,
    pub body: String,
    /// How many came before it.
    pub number: usize,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn authorization(&self) -> &str {
        self.header("authorization")
    }
}

pub enum Reply {
    /// These bytes, and then the connection closes.
    Raw(String),
    /// These bytes, and then silence.
    Stall(String),
}

pub type Answer = fn() -> Reply;

pub fn reply(status: u16, headers: &[(&str, &str)], body: &str) -> Reply {
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let length = body.len();
    Reply::Raw(format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n{body}"))
}

pub fn ok(body: &str) -> Reply {
    reply(200, &[], body)
}

pub fn redirect(to: &str) -> Reply {
    reply(307, &[("Location", to)], "")
}

pub struct Authority {
    pub pem: String,
    pub der: Vec<u8>,
    server: Arc<ServerConfig>,
}

pub static AUTHORITY: LazyLock<Authority> = LazyLock::new(|| {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "test authority");
    let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let (key, names) = (KeyPair::generate().unwrap(), ["127.0.0.1".to_owned(), "files.invalid".to_owned()]);
    let leaf = CertificateParams::new(names).unwrap().signed_by(&key, &issuer).unwrap();
    Authority { pem: issuer.pem(), der: issuer.der().to_vec(), server: presenting(&leaf, &key) }
});

#[allow(deprecated, reason = "ring is the only provider")]
pub fn presenting(certificate: &Certificate, key: &KeyPair) -> Arc<ServerConfig> {
    let (chain, key) = (vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()));
    Arc::new(ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key).unwrap())
}

struct Script {
    answer: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    log: Mutex<Vec<Request>>,
}

pub struct Server {
    pub host: String,
    /// Without a last slash.
    pub url: String,
    script: Arc<Script>,
}

impl Server {
    pub fn plain(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start("http", Script { answer: Box::new(answer), log: Mutex::default() })
    }

    pub fn tls(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start("https", Script { answer: Box::new(answer), log: Mutex::default() })
    }

    fn start(scheme: &'static str, script: Script) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let server = Self { url: format!("{scheme}://{host}"), host, script: Arc::new(script) };
        let script = server.script.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let script = script.clone();
                std::thread::spawn(move || script.connection(stream, scheme == "https"));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.script.log.lock().unwrap().clone()
    }

    pub fn last(&self) -> Request {
        self.requests().pop().unwrap()
    }
}

impl Script {
    fn connection(&self, mut stream: TcpStream, tls: bool) -> io::Result<()> {
        let mut first = [0];
        stream.peek(&mut first)?;
        if !tls && first[0].is_ascii_uppercase() {
            let request = self.read(&mut stream)?;
            if request.method != "CONNECT" {
                return self.write(&mut stream, &request);
            }
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        } else if !tls {
            return Ok(());
        }
        let mut stream = StreamOwned::new(ServerConnection::new(AUTHORITY.server.clone()).unwrap(), stream);
        let request = self.read(&mut stream)?;
        self.write(&mut stream, &request)
    }

    fn read(&self, stream: &mut impl Read) -> io::Result<Request> {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let mut first = head.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ').map(str::to_owned);
        let pairs = head[1..].iter().filter_map(|line| line.split_once(": "));
        let mut request = Request {
            method: first.next().unwrap(),
            target: first.next().unwrap(),
            headers: pairs.map(|(name, value)| (name.to_ascii_lowercase(), value.to_owned())).collect(),
            ..Request::default()
        };
        reader.take(request.header("content-length").parse().unwrap_or(0)).read_to_string(&mut request.body)?;
        let mut log = self.log.lock().unwrap();
        request.number = log.len();
        log.push(request.clone());
        Ok(request)
    }

    fn write(&self, stream: &mut (impl Read + Write), request: &Request) -> io::Result<()> {
        let reply = (self.answer)(request);
        let (Reply::Raw(text) | Reply::Stall(text)) = &reply;
        stream.write_all(text.as_bytes())?;
        stream.flush()?;
        if matches!(reply, Reply::Stall(_)) {
            io::copy(stream, &mut io::sink())?;
        }
        Ok(())
    }
}
