//! runc, on bundles that umoci unpacks from the layout.

use crate::image::read_json;
use crate::{Engine, Image, Sandbox, Succeed};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub struct Runc<'a> {
    sandbox: &'a Sandbox,
}

impl<'a> Runc<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self { sandbox }
    }

    fn bundle(&self, image: &Image) -> PathBuf {
        let bundle = self.sandbox.new_folder("bundle");
        let mut umoci = self.sandbox.command("umoci", "umoci");
        umoci.args(["unpack", "--image", &image.layout_reference()]).arg(&bundle).succeed();
        bundle
    }
}

impl Engine for Runc<'_> {
    fn run(&self, image: &Image, arguments: &[&str]) -> Command {
        let bundle = self.bundle(image);
        let config_file = bundle.join("config.json");
        let mut config = read_json(&config_file);
        config["process"]["terminal"] = false.into();
        if !arguments.is_empty() {
            config["process"]["args"] = image.command_line(arguments).into();
        }
        fs::write(config_file, config.to_string()).unwrap();

        let mut run = self.sandbox.command("runc", "runc");
        run.args(["run", "--bundle"]).arg(bundle).arg(self.sandbox.unique_name("runc"));
        run
    }

    fn unpack(&self, image: &Image) -> PathBuf {
        self.bundle(image).join("rootfs")
    }
}
