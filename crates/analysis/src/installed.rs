//! Where npm, pip and their like put other people's code.

pub fn is_folder_of_packages(name: &[u8]) -> bool {
    matches!(name, b"node_modules" | b"site-packages" | b"dist-packages")
}
