//! The certificates that an image on a base trusts: the base's roots wherever it keeps them, and `extra-ca`.

use crate::builtin::trust::{BUNDLE, EXTRA_BUNDLE, OPENSSL_BUNDLE, add_bundles};
use scratchkit_certs::{Certificate, MAX_FILE_SIZE, java};
use scratchkit_common::{Result, error};
use scratchkit_tree::{Builtin, Content, Entry, ImagePath, OnConflict, Origin, Tree};
use std::collections::{BTreeMap, BTreeSet};

/// Debian's, Alpine's, Red Hat's and SUSE's.
const BUNDLES: [&str; 4] = [BUNDLE, OPENSSL_BUNDLE, "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"];

/// The files of roots that `tree` has, by their real paths.
pub fn bundles(tree: &Tree) -> BTreeMap<ImagePath, Content> {
    let found = BUNDLES.iter().filter_map(|path| tree.resolve(path).ok());
    found.filter_map(|found| Some((found.path, found.entry.content()?.clone()))).collect()
}

/// Those that `extra-ca` has put into `tree`, as PEM.
pub fn extra_certificates_in(tree: &Tree) -> Result<BTreeSet<Vec<u8>>> {
    tree.resolve(EXTRA_BUNDLE).ok().and_then(|found| found.entry.content()).map_or(Ok(BTreeSet::new()), certificates)
}

fn certificates(file: &Content) -> Result<BTreeSet<Vec<u8>>> {
    Ok(scratchkit_certs::read(&file.head(MAX_FILE_SIZE)?).unwrap_or_default().iter().map(Certificate::pem).collect())
}

/// The bundles for a base that has none.
pub(super) fn defaults(base: &Tree, with_roots: bool, extra: &BTreeSet<Vec<u8>>) -> Result<Tree> {
    let mut tree = Tree::default();
    if bundles(base).is_empty() {
        add_bundles(&mut tree, with_roots, extra.clone())?;
    }
    Ok(tree)
}

/// Appends to each bundle those of `extra` that it lacks.
pub(super) fn add_extra(tree: &mut Tree, extra: &BTreeSet<Vec<u8>>) -> Result<()> {
    if extra.is_empty() {
        return Ok(());
    }
    let mut files = bundles(tree);
    let (own, empty) = (tree.resolve(EXTRA_BUNDLE).ok(), Content::memory(Vec::new()));
    let own = own.and_then(|found| Some((found.path, found.entry.content()?.clone())));
    files.extend([own.map_or_else(|| EXTRA_BUNDLE.parse().map(|path| (path, empty)), Ok)?]);
    for (path, old) in files {
        let lacking = Vec::from_iter(extra.difference(&certificates(&old)?).cloned());
        if !lacking.is_empty() {
            let mut bytes = old.read_at_most(MAX_FILE_SIZE)?;
            bytes.extend(bytes.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
            bytes.extend(lacking.concat());
            let file = Entry::file(Content::memory(bytes), 0o644, &Origin::builtin(Builtin::ExtraCa));
            tree.insert(&path, file, OnConflict::Replace)?;
        }
    }
    renew_java_store(tree)
}

/// Java reads no bundle, so the base's store is made again of all that the image trusts.
fn renew_java_store(tree: &mut Tree) -> Result<()> {
    let Some(store) = tree.resolve(java::STORE).ok().filter(|found| found.entry.origin.is_base()) else {
        return Ok(());
    };
    let Some(bundle) = bundles(tree).into_values().next() else { return Ok(()) };
    let roots = scratchkit_certs::read(&bundle.head(MAX_FILE_SIZE)?)
        .map_err(|refusal| error!("the base's bundle of roots {}", refusal.cause(), hint = "{}", refusal.cure()))?;
    let file = Entry::file(Content::memory(java::store(&roots)), 0o644, &Origin::builtin(Builtin::ExtraCa));
    tree.insert(&store.path, file, OnConflict::Replace).map(drop)
}
