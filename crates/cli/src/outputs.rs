//! Where an image goes: the flags that `build`, `merge` and `rebase` share.

use crate::{push, terminal};
use scratchkit_builder::{Built, DigestFiles, Engine, Naming, Outputs};
use scratchkit_common::{Result, ensure};
use scratchkit_oci::Tag;
use serde_json::json;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(mut_arg("no_attach", |flag| flag.requires("push")))]
#[command(mut_arg("mount_from", |flag| flag.requires("push")), mut_arg("plain_http", |flag| flag.requires("push")))]
pub struct OutputFlags {
    /// Write an OCI layout into this folder
    #[arg(short, long, value_name = "DIR", overrides_with = "out")]
    out: Option<PathBuf>,
    /// Write one file for `docker load`, `podman load` and `ctr image import`; `-` is standard output
    #[arg(long, value_name = "FILE")]
    archive: Option<PathBuf>,
    /// Load the image into Docker or podman, whichever answers first, or into the one named
    #[arg(long, value_name = "ENGINE", require_equals = true)]
    load: Option<Option<Engine>>,
    /// Upload the image under its name and all its tags
    #[arg(long)]
    push: bool,
    #[command(flatten)]
    push_flags: push::Flags,
    #[command(flatten)]
    digests: push::DigestFlags,
    /// Write an SBOM: CycloneDX if the name is like app.cdx.json, and else SPDX
    #[arg(long, value_name = "FILE")]
    sbom: Option<PathBuf>,
    /// Write an in-toto statement with SLSA provenance
    #[arg(long, value_name = "FILE")]
    provenance: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl OutputFlags {
    pub fn outputs(&self) -> Result<Outputs> {
        ensure!(self.outputs_to_stdout() <= 1, "two outputs go to standard output", hint = "give one a file's name");
        ensure!(
            !(self.archive.iter().any(|path| is_stdout(path)) && io::stdout().is_terminal()),
            "the archive would go to a terminal",
            hint = "pipe it into a command, give --archive a file's name, or use --load"
        );
        let file = |flag: &Option<PathBuf>| {
            flag.as_ref().map(|path| if path == "-" { "/dev/stdout".into() } else { path.clone() })
        };
        Ok(Outputs {
            layout: self.out.clone(),
            archive: file(&self.archive),
            sbom: file(&self.sbom),
            sbom_format: self.push_flags.sbom_format,
            provenance: file(&self.provenance),
            load: self.load.map_or(Vec::new(), |named| named.map_or(Engine::ALL.to_vec(), |engine| vec![engine])),
            push: self.push.then(|| self.push_flags.options()),
            digests: DigestFiles {
                digest: file(&self.digests.digest_file),
                reference: file(&self.digests.reference_file),
            },
        })
    }

    fn outputs_to_stdout(&self) -> usize {
        [&self.archive, &self.sbom, &self.provenance, &self.digests.digest_file, &self.digests.reference_file]
            .into_iter()
            .flatten()
            .filter(|path| is_stdout(path))
            .count()
    }

    /// Where an output has gone to standard output, the result goes to stderr instead.
    fn print(&self, result: &str) -> Result<()> {
        if self.outputs_to_stdout() == 0 {
            return terminal::print(result);
        }
        terminal::note(result.trim_end());
        Ok(())
    }
}

fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path == Path::new(name))
}

/// Prints the digests, or the JSON. `note` says for people how an image came about.
pub fn show(flags: &OutputFlags, built: &[Built], note: impl Fn(&Built)) -> Result<()> {
    if flags.json {
        return flags.print(&format!("{:#}\n", terminal::one_or_list(built.iter().map(describe))));
    }
    for image @ Built { name, tags, loaded, pushed, .. } in built {
        note(image);
        loaded
            .inspect(|it| terminal::note(&format!("loaded {name}:{} for {} into {}", tags[0], it.platform, it.engine)));
        pushed.iter().for_each(|pushed| push::note(pushed, &image.namings()));
    }
    flags.print(&String::from_iter(built.iter().map(|image| format!("{}\n", image.digest))))
}

/// For a command that has made an image out of others. `verb` is in the past tense.
pub fn note_platforms(verb: &str, built: &Built) {
    let platforms = Vec::from_iter(built.images.iter().map(|image| image.platform.to_string()));
    terminal::note(&format!("{verb} {}:{} for {}", built.name, built.tags[0], platforms.join(", ")));
}

/// What `--json` says of an image.
fn describe(built: &Built) -> serde_json::Value {
    let images = built.images.iter().map(|image| {
        let layers = image.layers.iter().map(|it| json!({ "name": it.name, "digest": it.digest, "size": it.size, "reused": it.reused }));
        json!({ "platform": image.platform.to_string(), "digest": image.digest, "size": image.size(), "layers": Vec::from_iter(layers) })
    });
    json!({
        "digest": built.digest,
        "name": built.name.to_string(),
        "tags": Vec::from_iter(built.tags.iter().map(Tag::to_string)),
        "references": Vec::from_iter(built.namings().iter().flat_map(Naming::references)),
        "images": Vec::from_iter(images),
        "loaded": built.loaded.map(|it| json!({ "engine": it.engine.to_string(), "platform": it.platform.to_string() })),
        "pushed": built.pushed.as_ref().map(push::describe),
    })
}
