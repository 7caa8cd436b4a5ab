//! Name lookup, against dnsmasq.

use super::{Lab, P256};
use scratchkit_tests::Succeed;

/// Servers on 127.0.0.1:4 and [::1]:6. The files `hosts` and `resolv.conf`, empty at first, replace those of /etc.
fn lab() -> Lab {
    let lab = Lab::start();
    for file in ["hosts", "resolv.conf"] {
        lab.write(file, "");
        lab.command("mount", "mount", &format!("--bind {file} /etc/{file}")).succeed();
    }
    lab.self_signed("server", P256);
    lab.serve("127.0.0.1:4", "server", "");
    lab.serve("[::1]:6", "server", "");
    lab
}

#[test]
fn localhost_is_both_loopback_addresses_whatever_hosts_says() {
    let lab = lab();
    for hosts in ["", "127.0.0.1 localhost\n::1 listed\n"] {
        lab.write("hosts", hosts);
        lab.passes("-k https://localhost:4");
        lab.passes("-k https://localhost:6");
    }
    lab.passes("tcp://listed:6");
    lab.fails("tcp://listed:4", "Connection refused");
}

#[test]
fn cluster_names_follow_the_search_list() {
    let lab = lab();
    // Too many for a datagram, so they come over TCP.
    lab.write("many", (1..100).map(|last| format!("127.0.0.{last} many.cluster.local\n")).collect::<String>());
    let flags = "--no-daemon --conf-file=/dev/null --no-resolv --no-hosts --addn-hosts=many --local=/#/ \
        --bind-interfaces --listen-address=127.0.0.1 --host-record=db.team.svc.cluster.local,127.0.0.1 \
        --host-record=web.other.svc.cluster.local,::1 --host-record=web.other,127.0.0.1 \
        --cname=alias.example,db.team.svc.cluster.local";
    lab.sandbox.spawn("dnsmasq", &mut lab.command("dnsmasq", "dnsmasq-base", flags));
    let search = "search team.svc.cluster.local svc.cluster.local cluster.local";
    lab.write("resolv.conf", format!("nameserver 127.0.0.2\nnameserver 127.0.0.1\n{search}\noptions ndots:5\n"));

    lab.passes("--wait tcp://db:4");
    for address in ["db.team:4", "web.other:6", "web.other.:4", "alias.example:4", "many:4"] {
        lab.passes(&format!("tcp://{address}"));
    }
    lab.fails("tcp://web.other:4", "Connection refused");
    lab.fails("tcp://nothing:4", "no such host");
}

#[test]
fn the_time_limit_covers_a_silent_name_server() {
    let lab = lab();
    // It waits for a DTLS handshake, and drops all else.
    let line = "s_server -dtls -listen -quiet -accept 127.0.0.1:53 -cert server.crt -key server.key";
    lab.sandbox.spawn("silent", &mut lab.command("openssl", "openssl", line));
    lab.write("resolv.conf", "nameserver 127.0.0.1\noptions timeout:30\n");
    scratchkit_tests::wait_until("the lookup is cut short", || {
        let output = lab.probe("-t 300ms tcp://db:4").output().unwrap();
        output.stderr == b"probe: timed out after 300ms: tcp://db:4: still looking up the name\n"
    });
}
