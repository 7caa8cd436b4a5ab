//! One tar file that is an OCI archive and a Docker archive at once.

use crate::layout::{MARKER, index_bytes, index_of, named};
use crate::model::json;
use crate::{Platform, Sidecar, Staging, WrittenImage};
use oci_spec::image::Descriptor;
use scratchkit_common::{Result, WholeFile, ensure};
use scratchkit_tree::Meta;
use scratchkit_tree::archive::ustar::{self, Member};
use scratchkit_tree::digest::blob_name;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use tar::EntryType;

/// An archive under a temporary name. Dropping it leaves an earlier archive as it was.
pub struct StagedArchive(WholeFile);

impl StagedArchive {
    /// `path` may be a symlink, a pipe or `/dev/stdout`.
    pub fn create(path: &Path) -> Result<Self> {
        WholeFile::create(path).map(Self)
    }

    /// Each of `names` is `NAME:TAG`.
    pub fn write(&self, staging: &Staging, top: &Descriptor, images: &[WrittenImage], names: &[String]) -> Result<()> {
        self.0.fill(|out| {
            write_image(out, staging.folder(), top, images, names)?;
            write_sidecars(out, staging.folder(), images)?;
            Ok(out.write_all(&ustar::END)?)
        })
    }

    pub fn commit(self) -> Result<()> {
        self.0.commit()
    }
}

/// An archive for an engine, which has no use for sidecars. `folder` has the blobs, as a layout does.
pub fn write_archive(
    out: &mut impl Write,
    folder: &Path,
    top: &Descriptor,
    images: &[WrittenImage],
    names: &[String],
) -> Result<()> {
    write_image(out, folder, top, images, names)?;
    Ok(out.write_all(&ustar::END)?)
}

fn write_image(
    out: &mut impl Write,
    folder: &Path,
    top: &Descriptor,
    images: &[WrittenImage],
    names: &[String],
) -> Result<()> {
    // podman takes the whole name from `ref.name`, where a layout has only the tag.
    let index = index_of(names.iter().map(|name| named(top, name, name)).collect());
    // Docker's classic store reads only this file, and holds one platform under a name.
    let for_docker = images.iter().find(|image| image.platform == Platform::Amd64).unwrap_or(&images[0]);
    let docker_manifest = serde_json::json!([{
        "Config": blob_name(for_docker.config.digest()),
        "Layers": for_docker.layers.iter().map(|(_, layer)| blob_name(layer.digest())).collect::<Vec<_>>(),
        "RepoTags": names,
    }]);
    let (index, docker_manifest) = (index_bytes(&index)?, json::canonical(&docker_manifest)?);
    for (name, bytes) in [MARKER, ("index.json", &index), ("manifest.json", &docker_manifest)] {
        append(out, name, bytes.len() as u64, bytes)?;
    }
    ["blobs", "blobs/sha256"].into_iter().try_for_each(|name| append_folder(out, name))?;
    let parts = images
        .iter()
        .flat_map(|image| image.layers.iter().map(|(_, layer)| layer).chain([&image.config, &image.manifest]));
    let blobs: BTreeMap<String, u64> = parts.chain([top]).map(|blob| (blob_name(blob.digest()), blob.size())).collect();
    for (name, size) in blobs {
        append(out, &name, size, File::open(folder.join(&name))?)?;
    }
    Ok(())
}

/// What a push needs to make the documents. Only some builds have an inventory, so that would make archives differ.
fn write_sidecars(out: &mut impl Write, folder: &Path, images: &[WrittenImage]) -> Result<()> {
    for kind in [Sidecar::Origins, Sidecar::Record] {
        let names = images.iter().map(|image| kind.file_name(image.manifest.digest()));
        // An image that another tool built has none.
        for (number, name) in names.filter(|name| folder.join(name).exists()).enumerate() {
            if number == 0 {
                append_folder(out, kind.folder())?;
            }
            let file = File::open(folder.join(&name))?;
            append(out, &name, file.metadata()?.len(), file)?;
        }
    }
    Ok(())
}

fn append_folder(out: &mut impl Write, name: &str) -> Result<()> {
    let (name, meta) = (format!("{name}/"), &Meta::with_mode(0o755));
    Member { name: name.as_bytes(), kind: EntryType::Directory, size: 0, link: b"", meta }.write_header(out)?;
    Ok(())
}

fn append(out: &mut impl Write, name: &str, size: u64, mut body: impl Read) -> Result<()> {
    let meta = &Meta::with_mode(0o644);
    Member { name: name.as_bytes(), kind: EntryType::Regular, size, link: b"", meta }.write_header(out)?;
    ensure!(io::copy(&mut body, out)? == size, "{name} changed while it was being copied");
    Ok(out.write_all(ustar::padding(size))?)
}
