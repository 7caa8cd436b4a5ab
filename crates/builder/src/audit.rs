//! The checks of a build, on a finished image of any builder.

use crate::definition::SHIPPED;
use crate::open::{Need, open_image};
use scratchkit_analysis::{Finding, PlainFiles, Severity, Subject, examine};
use scratchkit_common::{Context, Observer, Result};
use scratchkit_definition::{Files, Policy};
use scratchkit_oci::{Digest, Image, Platform};
use scratchkit_sources::builtin::runtime;
use scratchkit_tree::Spool;
use std::path::Path;

pub struct Audit {
    pub digest: Digest,
    pub images: Vec<AuditedImage>,
}

pub struct AuditedImage {
    /// As in `linux/arm/v7`, also for a platform that we cannot build for.
    pub platform: String,
    pub digest: Digest,
    /// With the gravest first.
    pub findings: Vec<Finding>,
}

impl Audit {
    /// Whether the policy waives all that was found.
    pub fn passed(&self) -> bool {
        self.images.iter().flat_map(|image| &image.findings).all(|finding| finding.severity == Severity::Waived)
    }
}

/// Checks one platform of `image`, or all. `policy` is a definition, of which only `[policy]` counts.
pub fn audit(image: &str, platform: Option<Platform>, policy: Option<&Path>, observer: &dyn Observer) -> Result<Audit> {
    let files = policy.map(|path| Files::load(path, SHIPPED)).transpose()?;
    let policy_for = |platform: Option<Platform>| match &files {
        Some(files) => files.policy(platform.unwrap_or(Platform::Amd64)).map_err(|error| files.explain(error)),
        None => Ok(Policy::default()),
    };
    // A mistake in it should not wait for a download.
    policy_for(None)?;

    let set = open_image(image, if platform.is_some() { Need::Files(platform) } else { Need::Everything }, observer)?;
    let digest = set.digest.clone();
    let images = if platform.is_some() { vec![set.select(platform)?] } else { set.images };
    let audited = images.iter().map(|image| {
        let platform = image.config.platform_name();
        let findings = findings(image, &policy_for(image.config.platform())?)
            .with_context(|| format!("cannot check the image for {platform}"))?;
        Ok(AuditedImage { platform, digest: image.digest.clone(), findings })
    });
    Ok(Audit { digest, images: audited.collect::<Result<_>>()? })
}

fn findings(image: &Image, policy: &Policy) -> Result<Vec<Finding>> {
    let (tree, hidden) = &image.flatten_with_hidden(&mut Spool::temporary()?)?;
    let tools = &Vec::from_iter(runtime::tool_names());
    let platform = image.config.platform().ok_or_else(|| image.config.platform_name());
    examine(
        &Subject { tree, hidden, run: &image.config.config, platform, is_finished: true, tools },
        policy,
        PlainFiles::default(),
    )
}
