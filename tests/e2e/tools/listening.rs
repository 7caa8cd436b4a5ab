//! `listening` in a network of its own.

use scratchkit_tests::{Shell, required};

/// `with UID 'ADDRESS PORT'... -- COMMAND` runs the command as root, while that uid's sockets listen.
const WITH: &str = r#"
ip link set lo up
cat > with.py <<'END'
import os, socket, subprocess, sys
end, held = sys.argv.index("--"), []
os.seteuid(int(sys.argv[1]))
for host, port in map(str.split, sys.argv[2:end]):
    held.append(socket.create_server((host, int(port)), family=socket.AF_INET6 if ":" in host else socket.AF_INET, reuse_port=True))
os.seteuid(0)
sys.exit(subprocess.call(sys.argv[end + 1:]))
END
with() { python3 with.py "$@"; }
"#;

fn run(script: &str) {
    required("python3", "python3");
    let mut shell = required("unshare", "util-linux");
    shell.args(["--net", "--mount", "sh"]);
    Shell::with(&["listening", "probe"]).run_with(shell, &format!("{WITH}{script}"));
}

#[test]
fn only_the_callers_own_servers_count() {
    run(r#"
        chmod 755 "$0"; fails "no TCP socket is listening" listening
        fails "no TCP socket" with 0 '127.0.0.11 53' -- listening
        with 77 '0.0.0.0 8080' -- listening; with 77 '0.0.0.0 8080' -- setpriv --reuid 77 listening
        fails "of uid 78" with 77 '0.0.0.0 8080' -- setpriv --reuid 78 listening true"#);
}

#[test]
fn each_address_is_tried_once_until_one_passes() {
    run(r#"
        fails "'false' failed for 127.0.0.1:8080 [::1]:81" with 0 '0.0.0.0 8080' '0.0.0.0 8080' ':: 81' -- listening false
        same "$(with 0 '0.0.0.0 80' ':: 81' -- listening echo '{host}' '{port}')" "127.0.0.1 80"
        ip address add fd00::a:1/64 dev lo nodad
        exits 0 "[fd00::a:1]:81: connected" with 0 'fd00::a:1 81' -- listening probe 'tcp://{host}:{port}'
        ip address delete ::1/128 dev lo
        same "$(with 0 ':: 81' -- listening echo '{host}')" 127.0.0.1"#);
}

#[test]
fn a_long_table_needs_little_memory_and_ipv6_may_be_missing() {
    run(r#"
        with 0 '127.0.0.3 80' -- cat /proc/net/tcp > real
        mount -t tmpfs none /proc; fails "cannot open '/proc/net/tcp'" listening; mkdir /proc/net
        { yes "$(tail -n 1 real | sed 's/ 0A / 01 /')" | head -n 100000; cat real; } > /proc/net/tcp
        same "$(prlimit --data=8000000 listening echo '{host}:{port}')" 127.0.0.3:80"#);
}
