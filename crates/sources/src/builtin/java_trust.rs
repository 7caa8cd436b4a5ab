//! Java's trust store, which Debian makes with a Java program when it installs a runtime.

use super::put::put;
use super::trust::BUNDLE;
use scratchkit_common::{Result, error};
use scratchkit_tree::{Content, Entry, FIXED_TIME, Kind, Tree};
use sha1::{Digest, Sha1};

const STORE: &str = "/etc/ssl/certs/java/cacerts";
/// Every trust store has this one. It only guards against damage.
const PASSWORD: &str = "changeit";

/// Writes the image's roots there, if a package's link leads there in vain.
pub(crate) fn add(tree: &mut Tree) -> Result<()> {
    let leads_there = |entry: &Entry| matches!(&entry.kind, Kind::Symlink(target) if target == STORE.as_bytes());
    let (Err(_), Ok(bundle), Ok(runtimes)) = (tree.resolve(STORE), tree.resolve(BUNDLE), tree.resolve("/usr/lib/jvm"))
    else {
        return Ok(());
    };
    let link = tree.below(&runtimes.path).map(|(_, entry)| entry).find(|entry| leads_there(entry));
    let (Some(link), Some(bundle)) = (link, bundle.entry.content()) else { return Ok(()) };
    let roots = scratchkit_certs::read(&bundle.read_at_most(scratchkit_certs::MAX_FILE_SIZE)?)
        .map_err(|refusal| error!("{BUNDLE} {}", refusal.cause(), hint = "{}", refusal.cure()))?;
    let store = encode(&Vec::from_iter(roots.iter().map(|root| root.der())));
    put(tree, STORE, Entry::file(Content::memory(store), 0o644, &link.origin.generated()))
}

/// The format JKS, which every release of Java reads without a password.
fn encode(certificates: &[&[u8]]) -> Vec<u8> {
    const MAGIC: u32 = 0xfeed_feed;
    const VERSION: u32 = 2;
    const TRUSTED_CERTIFICATE: u32 = 2;
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let mut store = [MAGIC, VERSION, certificates.len() as u32].map(u32::to_be_bytes).concat();
    for (number, der) in certificates.iter().enumerate() {
        let (alias, milliseconds) = (text(&format!("root-{number}")), (FIXED_TIME * 1000).to_be_bytes());
        let length = (der.len() as u32).to_be_bytes();
        store.extend(
            [&TRUSTED_CERTIFICATE.to_be_bytes()[..], &alias, &milliseconds, &text("X.509"), &length, der].concat(),
        );
    }
    let password = Vec::from_iter(PASSWORD.encode_utf16().flat_map(u16::to_be_bytes));
    let checksum = Sha1::new().chain_update(password).chain_update("Mighty Aphrodite").chain_update(&store).finalize();
    [&store[..], &checksum].concat()
}
