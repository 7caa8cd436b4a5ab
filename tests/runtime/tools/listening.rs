//! The machine has other sockets too, so these only look for their own. The e2e tests have a network to themselves.

use scratchkit_tests::Shell;
use std::net::TcpListener;

#[test]
fn a_command_gets_each_socket_and_no_connection_is_made() {
    let listener = TcpListener::bind("127.0.0.2:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    Shell::with(&["listening"]).run(&format!(
        r#"listening; listening test '{{host}} {{port}} {{other}}' = '127.0.0.2 {port} {{other}}'
        fails "127.0.0.2:{port}" listening false; fails "'nowhere' is not in PATH" listening nowhere
        fails "'-q' is not supported" listening -q"#
    ));
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}
