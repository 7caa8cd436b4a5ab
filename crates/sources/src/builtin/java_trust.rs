//! Java's trust store, which Debian makes with a Java program when it installs a runtime.

use super::put::put;
use super::trust::BUNDLE;
use scratchkit_certs::java::{self, STORE};
use scratchkit_common::{Result, error};
use scratchkit_tree::{Content, Entry, Kind, Tree};

/// Writes the image's roots there, if a package's link leads there in vain.
pub(crate) fn add(tree: &mut Tree) -> Result<()> {
    let leads_there = |entry: &Entry| matches!(&entry.kind, Kind::Symlink(target) if target == STORE.as_bytes());
    let (Err(_), Ok(bundle), Ok(runtimes)) = (tree.resolve(STORE), tree.resolve(BUNDLE), tree.resolve("/usr/lib/jvm"))
    else {
        return Ok(());
    };
    let link =
        tree.below(&runtimes.path).map(|(_, entry)| entry).find(|entry| leads_there(entry) && !entry.origin.is_base());
    let (Some(link), Some(bundle)) = (link, bundle.entry.content()) else { return Ok(()) };
    let roots = scratchkit_certs::read(&bundle.read_at_most(scratchkit_certs::MAX_FILE_SIZE)?)
        .map_err(|refusal| error!("{BUNDLE} {}", refusal.cause(), hint = "{}", refusal.cure()))?;
    let store = java::store(&roots);
    put(tree, STORE, Entry::file(Content::memory(store), 0o644, &link.origin.generated()))
}
