//! Real Python packages for a project.

use crate::{Succeed, required};
use std::path::Path;

/// Where `.ci/install` puts pip and uv.
pub const PYTHON_TOOLS: &str = "/opt/scratchkit-python/bin";

const SCRIPT: &str = r#"
    printf '%s\n' "$@" | "$0/uv" pip compile --quiet --python "$0/python" --python-version 3.13 --output-file pylock.toml -
    mkdir -p image.vendor/blobs/sha256; cd image.vendor/blobs/sha256
    "$0/pip" download --quiet --only-binary :all: --python-version 3.13 --platform "manylinux_2_28_$(uname -m)" "$@"
    for wheel in *.whl; do mv "$wheel" "$(sha256sum <"$wheel" | cut -c-64)"; done"#;

/// Has uv write `pylock.toml` in `project`. pip puts its wheels into `image.vendor`, so the builder asks no index.
pub fn lock_and_vendor_wheels(project: &Path, requirements: &[&str]) {
    required("sh", "dash").current_dir(project).args(["-ec", SCRIPT, PYTHON_TOOLS]).args(requirements).succeed();
}
