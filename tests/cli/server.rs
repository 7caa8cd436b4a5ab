//! A file server on loopback. With files under `/v2/`, it is also a registry to pull from.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

#[derive(Default)]
struct State {
    files: HashMap<String, Vec<u8>>,
    requests: usize,
}

pub struct Server {
    pub host: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { host: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                // A TLS greeting gets no answer, so that the client turns to plain HTTP.
                if !reader.fill_buf().is_ok_and(|start| start.starts_with(b"GET ")) {
                    continue;
                }
                let head: Vec<String> =
                    reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let mut state = state.lock().unwrap();
                state.requests += 1;
                let path = head[0].split([' ', '?']).nth(1).unwrap();
                let (status, body) = state.files.get(path).map_or(("404 Not Found", &[][..]), |body| ("200 OK", body));
                let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
                let _ = stream.write_all(&[head.as_bytes(), body].concat());
            }
        });
        server.put("/v2/", "{}");
        server
    }

    /// Returns its URL.
    pub fn put(&self, path: &str, body: impl AsRef<[u8]>) -> String {
        self.state.lock().unwrap().files.insert(path.to_owned(), body.as_ref().to_vec());
        format!("http://{}{path}", self.host)
    }

    /// Serves a layout's blobs as the repository `app`, with `digest` as its tag `1`.
    pub fn publish(&self, layout: &std::path::Path, digest: &str) {
        for blob in std::fs::read_dir(layout.join("blobs/sha256")).unwrap().flatten() {
            let (name, bytes) = (format!("sha256:{}", blob.file_name().display()), std::fs::read(blob.path()).unwrap());
            self.put(&format!("/v2/app/blobs/{name}"), &bytes);
            self.put(&format!("/v2/app/manifests/{name}"), &bytes);
            if name == digest {
                self.put("/v2/app/manifests/1", &bytes);
            }
        }
    }

    pub fn forget_everything(&self) {
        self.state.lock().unwrap().files.clear();
    }

    pub fn requests(&self) -> usize {
        self.state.lock().unwrap().requests
    }
}
