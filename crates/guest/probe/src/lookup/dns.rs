//! A stub resolver.

use super::resolv_conf::ResolvConf;
use crate::result::Result;
use crate::socket::Socket;
use crate::system::Random;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use core::time::Duration;
use rustix::net::SocketType;
use simple_dns::rdata::RData;
use simple_dns::{CLASS, Name, Packet, PacketFlag, Question, RCODE, TYPE};

/// Once one family has addresses, the other gets only this long: some networks drop AAAA queries.
const STRAGGLER_PATIENCE: Duration = Duration::from_millis(250);

pub fn resolve(name: &str, conf: &ResolvConf) -> Result<Vec<IpAddr>> {
    let (mut servers, mut reason) = (conf.servers.clone(), String::from("no such host"));
    let candidates = conf.candidates(name);
    // A search domain can make a name too long.
    for candidate in candidates.iter().filter_map(|candidate| Name::new(candidate).ok()) {
        match ask_in_turn(&mut servers, &candidate, conf) {
            Ok(addresses) if addresses.is_empty() => {}
            Ok(addresses) => return Ok(addresses),
            Err(trouble) => reason = trouble,
        }
    }
    Err(reason)
}

/// A server that fails moves to the back, so that it does not delay every name of the search list.
fn ask_in_turn(servers: &mut [SocketAddr], name: &Name<'_>, conf: &ResolvConf) -> Result<Vec<IpAddr>> {
    let mut trouble = String::new();
    for _ in 0..conf.attempts as usize * servers.len() {
        match ask(servers[0], name, conf.timeout) {
            Ok(addresses) => return Ok(addresses),
            Err(reason) => trouble = format!("cannot look up the name: name server {}: {reason}", servers[0].ip()),
        }
        servers.rotate_left(1);
    }
    Err(trouble)
}

/// Asks for both families at once. The list is empty if the server knows that there are no addresses.
fn ask(server: SocketAddr, name: &Name<'_>, patience: Duration) -> Result<Vec<IpAddr>> {
    let socket = Socket::connect(&[server], SocketType::DGRAM)?;
    socket.limit_receiving(patience)?;
    let mut open = Vec::from([Query::new(name, TYPE::A)?, Query::new(name, TYPE::AAAA)?]);
    open.iter().try_for_each(|query| socket.send(&query.bytes))?;

    let (mut addresses, mut trouble) = (Vec::new(), None);
    while !open.is_empty() {
        let reply = match socket.receive() {
            Ok(reply) => reply,
            Err(reason) => {
                trouble = Some(reason);
                break;
            }
        };
        let Some(answered) = open.iter().position(|query| query.is_answered_by(&reply)) else { continue };
        let query = open.remove(answered);
        let is_cut = simple_dns::header_buffer::has_flags(&reply, PacketFlag::TRUNCATION).unwrap_or(false);
        let reply = if is_cut { query.over_tcp(server, patience) } else { Ok(reply) };
        match reply.and_then(|reply| addresses_in(&reply)) {
            Ok(found) => addresses.extend(found),
            Err(reason) => trouble = Some(reason),
        }
        if !addresses.is_empty() {
            socket.limit_receiving(STRAGGLER_PATIENCE)?;
        }
    }
    trouble.filter(|_| addresses.is_empty()).map_or(Ok(addresses), Err)
}

struct Query {
    bytes: Vec<u8>,
}

impl Query {
    const HEADER: usize = 12;

    fn new(name: &Name<'_>, kind: TYPE) -> Result<Self> {
        let mut id = [0; 2];
        Random::fill(&mut id);
        let mut packet = Packet::new_query(u16::from_be_bytes(id));
        packet.set_flags(PacketFlag::RECURSION_DESIRED);
        packet.questions.push(Question::new(name.clone(), kind.into(), CLASS::IN.into(), false));
        Ok(Self { bytes: packet.build_bytes_vec().or(Err("the name does not fit a query"))? })
    }

    /// A reply repeats the id and the question. Its records are not looked at, as they may be cut short.
    fn is_answered_by(&self, reply: &[u8]) -> bool {
        let question = reply.get(Self::HEADER..self.bytes.len());
        question.is_some_and(|question| question.eq_ignore_ascii_case(&self.bytes[Self::HEADER..]))
            && reply[..2] == self.bytes[..2]
    }

    fn over_tcp(&self, server: SocketAddr, patience: Duration) -> Result<Vec<u8>> {
        let socket = Socket::connect(&[server], SocketType::STREAM)?;
        socket.limit_receiving(patience)?;
        socket.send(&[&(self.bytes.len() as u16).to_be_bytes(), self.bytes.as_slice()].concat())?;
        let mut received = Vec::new();
        loop {
            if let Some((length, rest)) = received.split_first_chunk()
                && let Some(reply) = rest.get(..u16::from_be_bytes(*length).into())
            {
                return Ok(reply.to_vec());
            }
            received.extend(Some(socket.receive()?).filter(|piece| !piece.is_empty()).ok_or("no answer")?);
        }
    }
}

/// The server has followed aliases already, so every address among the answers belongs to the name.
fn addresses_in(reply: &[u8]) -> Result<Vec<IpAddr>> {
    let packet = Packet::parse(reply).or(Err("a damaged answer"))?;
    match packet.rcode() {
        RCODE::NoError | RCODE::NameError => {}
        RCODE::Refused => return Err("refused".into()),
        _ => return Err(String::from("server failure")),
    }
    let addresses = packet.answers.iter().filter_map(|record| match &record.rdata {
        RData::A(a) => Some(Ipv4Addr::from(a.address).into()),
        RData::AAAA(aaaa) => Some(Ipv6Addr::from(aaaa.address).into()),
        _ => None,
    });
    Ok(addresses.collect())
}
