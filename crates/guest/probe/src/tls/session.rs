//! A TLS connection over a blocking socket. Without `std`, rustls leaves the buffers to its caller.

use crate::result::Result;
use crate::socket::Socket;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use rustls::client::UnbufferedClientConnection;
use rustls::pki_types::ServerName;
use rustls::unbuffered::{ConnectionState, EncodeError, InsufficientSizeError, UnbufferedStatus};
use rustls::{AlertDescription, ClientConfig, Error, InvalidMessage};

/// More than a record adds to its contents, or a key update takes.
const RECORD_OVERHEAD: usize = 256;

pub struct Session {
    socket: Socket,
    connection: UnbufferedClientConnection,
    incoming: Vec<u8>,
    /// Sent only before the next read. One write per flight avoids Nagle's delay.
    outgoing: Vec<u8>,
    plaintext: Vec<u8>,
}

enum Progress {
    Made,
    NeedsInput,
    Established,
    Closed,
}

impl Session {
    pub fn open(socket: Socket, config: ClientConfig, name: &ServerName<'static>) -> Result<Self> {
        let connection = UnbufferedClientConnection::new(Arc::new(config), name.clone()).map_err(explain)?;
        let mut session =
            Self { socket, connection, incoming: Vec::new(), outgoing: Vec::new(), plaintext: Vec::new() };
        session.send(&[])?;
        Ok(session)
    }

    /// Completes the handshake if need be, and queues `message`.
    pub fn send(&mut self, message: &[u8]) -> Result<()> {
        loop {
            match self.step(message)? {
                Progress::Established => return Ok(()),
                Progress::Made => {}
                Progress::NeedsInput if self.exchange()? => {}
                _ => return Err("the server hung up in the TLS handshake".into()),
            }
        }
    }

    /// Empty at the end of the stream.
    pub fn receive(&mut self) -> Result<Vec<u8>> {
        while self.plaintext.is_empty() {
            match self.step(&[])? {
                Progress::Made => {}
                Progress::NeedsInput | Progress::Established if self.exchange()? => {}
                _ => break,
            }
        }
        Ok(core::mem::take(&mut self.plaintext))
    }

    /// Sends what is queued, reads once, and says whether anything came.
    fn exchange(&mut self) -> Result<bool> {
        self.socket.send(&core::mem::take(&mut self.outgoing))?;
        let piece = self.socket.receive()?;
        self.incoming.extend_from_slice(&piece);
        Ok(!piece.is_empty())
    }

    /// `message` is queued if the result is [`Progress::Established`].
    fn step(&mut self, message: &[u8]) -> Result<Progress> {
        let UnbufferedStatus { mut discard, state } = self.connection.process_tls_records(&mut self.incoming);
        let mut progress = Progress::Made;
        match state.map_err(explain)? {
            ConnectionState::EncodeTlsData(mut data) => {
                let mut encoded = Vec::new();
                while let Err(error) = data.encode(&mut encoded) {
                    let EncodeError::InsufficientSize(InsufficientSizeError { required_size }) = error else {
                        return Err(error.to_string());
                    };
                    encoded.resize(required_size, 0);
                }
                self.outgoing.extend(encoded);
            }
            ConnectionState::TransmitTlsData(data) => data.done(),
            ConnectionState::BlockedHandshake => progress = Progress::NeedsInput,
            ConnectionState::WriteTraffic(mut traffic) => {
                for piece in message.chunks(16 << 10) {
                    let mut record = vec![0; piece.len() + RECORD_OVERHEAD];
                    let length = traffic.encrypt(piece, &mut record).map_err(|error| error.to_string())?;
                    self.outgoing.extend_from_slice(&record[..length]);
                }
                progress = Progress::Established;
            }
            ConnectionState::ReadTraffic(mut traffic) => {
                while let Some(record) = traffic.next_record().transpose().map_err(explain)? {
                    discard += record.discard;
                    self.plaintext.extend_from_slice(record.payload);
                }
            }
            _ => progress = Progress::Closed,
        }
        self.incoming.drain(..discard);
        Ok(progress)
    }
}

fn explain(error: Error) -> String {
    use AlertDescription::*;
    match error {
        Error::General(reason) => reason,
        Error::InvalidMessage(InvalidMessage::InvalidContentType) => "the answer is not TLS; try http://".into(),
        Error::AlertReceived(alert) => {
            let meaning = match alert {
                CertificateRequired | BadCertificate | UnknownCA | CertificateExpired | CertificateUnknown => {
                    "wants a client certificate that it trusts; check --cert"
                }
                DecryptError => "refused our signature; check that --key belongs to --cert",
                HandshakeFailure => "wants a client certificate, or a cipher other than ECDHE with AES-GCM",
                UnrecognisedName => "does not serve this name; give --server-name",
                _ => "refused the connection",
            };
            format!("the server {meaning} (TLS alert {alert:?})")
        }
        other => format!("TLS: {other}"),
    }
}
