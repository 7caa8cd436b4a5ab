//! `base` and `rebase`, on images that are written here as another builder would.

mod building;
mod foreign;
mod papers;
mod rebasing;

use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Read;

const NAME: &str = "org.opencontainers.image.base.name";
const DIGEST: &str = "org.opencontainers.image.base.digest";
const BUNDLE: &str = "etc/ssl/certs/ca-certificates.crt";
const ONE: &str = include_str!("../../runtime/launch/one.crt");
const TWO: &str = include_str!("../../runtime/launch/two.crt");

/// A small system, as lines for [`tar_of`].
const SYSTEM: &[&str] = &[
    "d 0755 etc",
    "- 0644 etc/os-release ID=acme\nVERSION_ID=9\n",
    "- 0644 etc/passwd root:x:0:0:The Boss:/root:/bin/sh\nweb:x:33:33:Web,,,:/srv:/bin/false\n",
    "- 0644 etc/group root:x:0:\nweb:x:33:\n",
    "l 0777 lib usr/lib",
    "d 0755 usr/lib",
    "d 2775 srv",
    "d 1777 tmp",
    "d 1777 var/tmp",
];

/// Writes the layout `name`, with Docker's media types and plain layers. Returns the manifest's digest.
pub fn foreign(folder: &Folder, name: &str, mut config: Value, layers: &[&[&str]]) -> String {
    let put = |media_type: &str, bytes: &[u8]| {
        folder.write(&format!("{name}/blobs/{}", sha256(bytes).replace(':', "/")), bytes);
        json!({ "mediaType": format!("application/vnd.docker.{media_type}"), "digest": sha256(bytes), "size": bytes.len() })
    };
    let layers = Vec::from_iter(layers.iter().map(|lines| put("image.rootfs.diff.tar", &tar_of(lines))));
    config["rootfs"] = json!({ "type": "layers", "diff_ids": Vec::from_iter(layers.iter().map(|it| &it["digest"])) });
    (config["os"], config["architecture"]) = ("linux".into(), "amd64".into());
    let config = put("container.image.v1+json", config.to_string().as_bytes());
    let manifest = json!({ "schemaVersion": 2, "config": config, "layers": layers });
    let entry = put("distribution.manifest.v2+json", manifest.to_string().as_bytes());
    folder.write(&format!("{name}/index.json"), json!({ "manifests": [entry] }).to_string());
    entry["digest"].as_str().unwrap().to_owned()
}

/// Makes `keys` on the layout `base` the folder's definition.
fn define<'a>(folder: &'a Folder, base: &str, keys: &str) -> &'a Folder {
    folder.write("image.toml", format!("base = 'oci:{base}'\nplatforms = ['linux/amd64']\n{keys}"))
}

/// An image whose layers may replace one another's files.
pub struct Stacked {
    digest: String,
    manifest: Value,
    config: Value,
    /// Of each layer: the mode, the owner and the text of each path.
    layers: Vec<BTreeMap<String, (String, String)>>,
}

impl Stacked {
    /// Runs a command that writes the layout `out`.
    #[track_caller]
    pub fn of(folder: &Folder, arguments: &[&str], out: &str) -> Self {
        let digest = folder.run(&[arguments, &["--out", out]].concat()).trim_end().to_owned();
        let read = |digest: &Value| blob(&folder.path(out), digest.as_str().unwrap());
        let manifest: Value = serde_json::from_slice(&read(&json!(digest))).unwrap();
        let config: Value = serde_json::from_slice(&read(&manifest["config"]["digest"])).unwrap();
        let mut layers = Vec::new();
        for (number, layer) in manifest["layers"].as_array().unwrap().iter().enumerate() {
            let (blob, mut tar) = (read(&layer["digest"]), Vec::new());
            match layer["mediaType"].as_str().unwrap() {
                "application/vnd.oci.image.layer.v1.tar" => tar = blob,
                "application/vnd.oci.image.layer.v1.tar+gzip" => {
                    flate2::read::GzDecoder::new(&blob[..]).read_to_end(&mut tar).unwrap();
                }
                other => panic!("{other} is no type of OCI's"),
            }
            assert_eq!(config["rootfs"]["diff_ids"][number], sha256(&tar));
            let mut archive = tar::Archive::new(&tar[..]);
            let members = archive.entries().unwrap().map(|entry| {
                let (mut entry, mut body) = (entry.unwrap(), Vec::new());
                entry.read_to_end(&mut body).unwrap();
                let rights = format!("{:04o} {}", entry.header().mode().unwrap(), entry.header().uid().unwrap());
                let path = format!("/{}", String::from_utf8_lossy(&entry.path_bytes()).trim_end_matches('/'));
                (path, (rights, String::from_utf8_lossy(&body).into_owned()))
            });
            layers.push(members.collect());
        }
        let steps = config["history"].as_array().unwrap().iter().filter(|step| step["empty_layer"] != true);
        assert_eq!(steps.count(), layers.len());
        Self { digest, manifest, config, layers }
    }

    /// The paths in all layers but the lowest `count`.
    pub fn above(&self, count: usize) -> Vec<&str> {
        let paths = self.layers[count..].iter().flat_map(|layer| layer.keys().map(String::as_str));
        Vec::from_iter(paths.collect::<std::collections::BTreeSet<_>>())
    }

    #[track_caller]
    fn get(&self, path: &str) -> &(String, String) {
        self.layers.iter().rev().find_map(|layer| layer.get(path)).unwrap_or_else(|| panic!("there is no {path}"))
    }

    fn layer_digest(&self, number: usize) -> &Value {
        &self.manifest["layers"][number]["digest"]
    }
}

#[track_caller]
fn build(folder: &Folder, out: &str) -> Stacked {
    Stacked::of(folder, &["build"], out)
}

/// Rebasing `app` must fail with each of `expected` in its message, and leave no output.
#[track_caller]
pub fn refuse_rebase(folder: &Folder, flags: &[&str], expected: &[&str]) {
    assert_mentions(&folder.fail(&[&["rebase", "app", "--out", "refused"], flags].concat()), expected);
    assert!(!folder.path("refused").exists());
}
