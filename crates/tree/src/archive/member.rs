//! One member of a tar or zip archive.

use crate::{ImagePath, Kind, Meta};

pub enum Body {
    Own(Kind),
    HardLink(ImagePath),
}

pub struct Member {
    pub path: ImagePath,
    pub body: Body,
    pub meta: Meta,
}

impl Member {
    pub fn is_folder(&self) -> bool {
        matches!(self.body, Body::Own(Kind::Folder(_)))
    }
}
