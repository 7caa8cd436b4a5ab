//! Definitions in scratch folders, and building them.

use crate::{Image, Succeed, builder_with_kept_cache, required, scratch, write_executable};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The `scratchkit` program under test.
pub fn builder() -> PathBuf {
    std::env::var_os("SCRATCHKIT").expect("SCRATCHKIT is not set: run these tests with `cargo xtask e2e`").into()
}

/// A user's folder: an `image.toml`, and the files that it names.
pub struct Project {
    folder: tempfile::TempDir,
}

impl Project {
    pub fn new(definition: &str) -> Self {
        let project = Self { folder: scratch() };
        project.write("image.toml", definition);
        project
    }

    /// A project whose image also holds a static busybox, to be run as `busybox APPLET`.
    pub fn with_busybox(definition: &str) -> Self {
        let project = Self::new(&format!("{definition}\n[[add]]\npath = 'busybox'\nto = '/usr/bin/busybox'\n"));
        let busybox = fs::read(required("busybox", "busybox-static").get_program()).unwrap();
        write_executable(&project.path().join("busybox"), &busybox);
        project
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file and its parent folders, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let file = self.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, contents).unwrap();
        file
    }

    pub fn build(&self) -> Image {
        self.build_with(Command::new(builder()), &[])
    }

    /// Builds with flags, or with a `builder` that has its own path, user or environment.
    pub fn build_with(&self, mut builder: Command, flags: &[&str]) -> Image {
        Image::built_by(builder.current_dir(self.path()).args(["build", "image.toml"]).args(flags))
    }
}

impl Image {
    /// Builds `images/NAME`.
    pub fn shipped(name: &str) -> Self {
        let definition = workspace_root().join("images").join(name).join("image.toml");
        Self::built_by(builder_with_kept_cache().arg("build").arg(definition))
    }

    /// Gives a build command its outputs and, unless it names one, an empty cache, in a folder that any user can write, and runs it.
    pub fn built_by(build: &mut Command) -> Self {
        let folder = scratch();
        fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o1777)).unwrap();
        let (layout, archive) = (folder.path().join("layout"), folder.path().join("image.tar"));
        if build.get_envs().all(|(name, _)| name != "SCRATCHKIT_CACHE") {
            build.env("SCRATCHKIT_CACHE", folder.path().join("cache"));
        }
        let printed = build.arg("--out").arg(&layout).arg("--archive").arg(&archive).succeed();
        Self { digest: printed.trim_end().to_owned(), layout, archive, _folder: folder }
    }
}
