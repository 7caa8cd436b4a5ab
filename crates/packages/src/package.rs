//! One `.deb`: an `ar` archive of a format number, the control files and the data.

use crate::control::Control;
use crate::installed::Installed;
use crate::ownership::Owner;
use crate::stanza::Stanza;
use scratchkit_common::{Context, Result, ensure};
use scratchkit_definition::PackageName;
use scratchkit_tree::{Content, Digest, Origin, Spool, Tree, Unpacked};
use std::sync::Arc;

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER: u64 = 60;
/// Three are needed; the rest are signatures and extensions.
const MAX_MEMBERS: usize = 64;

/// A `.deb` file.
pub struct PackageFile<'a> {
    /// For messages.
    pub name: &'a str,
    /// What `content` was verified against.
    pub digest: &'a Digest,
    pub content: &'a Content,
}

pub(crate) struct Package {
    pub(crate) control: Arc<Control>,
    pub(crate) owner: Arc<Owner>,
    pub(crate) md5sums: String,

    pub(crate) data: Tree,
}

impl Package {
    pub(crate) fn read(file: &PackageFile<'_>, origin: &Arc<Origin>, unpacked: &Unpacked) -> Result<Self> {
        let trees =
            unpacked.trees(&format!("deb {}", file.digest), origin, |spool| unpack(file.content, origin, spool));
        let [files, data] = <[Tree; 2]>::try_from(trees?).ok().context("the cache has something else for it")?;
        let control = Stanza::parse_all(&Installed::text(&files, "control")?).into_iter().next();
        let control = control.filter(|control| !control.get("Version").is_empty());
        let control = control.context("it has no control file that gives a version")?;
        control.get("Package").parse::<PackageName>()?;
        let owner = Arc::new(Owner::new(control.clone(), &Installed::text(&files, "preinst")?));
        let control = Arc::new(Control::new(control, &files)?);
        Ok(Self { control, owner, md5sums: Installed::text(&files, "md5sums")?, data })
    }
}

/// The control files, and the data.
fn unpack(file: &Content, origin: &Arc<Origin>, spool: &mut Spool) -> Result<Vec<Tree>> {
    let members = members(file)?;
    let member = |prefix: &str| {
        let found = members.iter().find(|(name, _)| name.starts_with(prefix));
        found.map(|(_, content)| content).with_context(|| format!("it has no {prefix}"))
    };
    ensure!(member("debian-binary")?.head(2)? == b"2.", "it is not in version 2 of the .deb format");
    let unpack = |name: &str| {
        scratchkit_tree::unpack(member(name)?, origin, spool).with_context(|| format!("its {name} is unusable"))
    };
    ["control.tar", "data.tar"].into_iter().map(unpack).collect()
}

fn members(file: &Content) -> Result<Vec<(String, Content)>> {
    ensure!(file.head(MAGIC.len() as u64)? == MAGIC, "it is not a Debian package");
    let (mut members, mut offset) = (Vec::new(), MAGIC.len() as u64);
    while offset < file.size() {
        ensure!(members.len() < MAX_MEMBERS, "it has more than the limit of {MAX_MEMBERS} members");
        let header = file.slice(offset, HEADER)?.head(HEADER)?;
        let size = String::from_utf8_lossy(&header[48..58]).trim().parse::<u64>().ok();
        let size = size.filter(|_| header.ends_with(b"`\n")).context("a header in it is damaged")?;
        members.push((String::from_utf8_lossy(&header[..16]).into_owned(), file.slice(offset + HEADER, size)?));
        offset += HEADER + size.next_multiple_of(2);
    }
    Ok(members)
}
