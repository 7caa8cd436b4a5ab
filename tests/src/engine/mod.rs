//! The container engines. Each has its own state in a [`Sandbox`](crate::Sandbox), and ends with it.

mod containerd;
mod docker_like;
mod runc;

pub use containerd::Containerd;
pub use docker_like::DockerLike;
pub use runc::Runc;

use crate::Image;
use std::path::PathBuf;
use std::process::Command;

/// What every engine can do. Both methods first load the image.
pub trait Engine {
    /// A command that runs a container to its end, without a network. Any `arguments` replace the image's `cmd`.
    fn run(&self, image: &Image, arguments: &[&str]) -> Command;

    /// The image's files as this engine unpacks them: a root folder that the test can read.
    fn unpack(&self, image: &Image) -> PathBuf;
}

/// Turns `fn NAME(engine: &dyn Engine)` into the tests `NAME::docker`, `::podman`, `::containerd` and `::runc`.
#[macro_export]
macro_rules! test_on_every_engine {
    ($test:ident) => {
        mod $test {
            $crate::test_on_every_engine!($test, docker, DockerLike::docker);
            $crate::test_on_every_engine!($test, podman, DockerLike::podman);
            $crate::test_on_every_engine!($test, containerd, Containerd::start);
            $crate::test_on_every_engine!($test, runc, Runc::new);
        }
    };
    ($test:ident, $name:ident, $engine:ident::$start:ident) => {
        #[test]
        fn $name() {
            let sandbox = $crate::Sandbox::start();
            super::$test(&$crate::$engine::$start(&sandbox));
        }
    };
}
