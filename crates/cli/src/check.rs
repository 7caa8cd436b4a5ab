use crate::terminal::{self, Terminal, printable};
use scratchkit_builder::{Audit, AuditedImage, Finding, Severity, images_in};
use scratchkit_common::Result;
use scratchkit_common::redact::masked;
use scratchkit_oci::Platform;
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// Layouts (DIR for all its images, or DIR:TAG), archives, or registry references
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<String>,
    /// Apply the [policy] of this definition, which needs no other section
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Check only this platform [default: all]
    #[arg(long, value_name = "OS/ARCH")]
    platform: Option<Platform>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    // One that cannot be listed fails again in its turn.
    let listed = |location: &String| images_in(location).unwrap_or_else(|_| vec![location.clone()]);
    let locations = Vec::from_iter(arguments.images.iter().flat_map(listed));
    let (mut described, mut has_passed) = (Vec::new(), true);
    for location in &locations {
        let audit = scratchkit_builder::audit(location, arguments.platform, arguments.policy.as_deref(), &Terminal);
        has_passed &= audit.as_ref().is_ok_and(Audit::passed);
        match audit {
            Err(error) if locations.len() == 1 => return Err(error),
            Err(error) => {
                described.push(json!({ "image": masked(location), "passed": false, "error": error.message() }));
                terminal::report(&error.context(location));
            }
            Ok(audit) if arguments.json => {
                let images = Vec::from_iter(audit.images.iter().map(describe));
                described.push(
                    json!({ "image": location, "digest": audit.digest, "passed": audit.passed(), "images": images }),
                );
            }
            Ok(audit) => {
                let start = if locations.len() > 1 { format!("{location} ") } else { String::new() };
                terminal::print(String::from_iter(audit.images.iter().map(|image| text(&start, image))))?;
            }
        }
    }
    if arguments.json {
        terminal::print_json(&terminal::one_or_list(described.into_iter()))?;
    }
    Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// `start` goes in front of the last line, which sums up.
fn text(start: &str, image: &AuditedImage) -> String {
    let mut lines = Vec::new();
    let shown: Vec<&Finding> = image.findings.iter().filter(|found| found.severity != Severity::Waived).collect();
    for group in shown.chunk_by(|a, b| a.hint == b.hint) {
        lines.extend(group.iter().map(|found| format!("{}: {}: {}", found.severity, found.check, found.message)));
        lines.push(format!("  hint: {}", group[0].hint));
    }
    let [errors, warnings, waived] = [Severity::Error, Severity::Warning, Severity::Waived]
        .map(|severity| image.findings.iter().filter(|found| found.severity == severity).count());
    let platform = &image.platform;
    lines.push(format!("{start}{platform}: errors {errors}, warnings {warnings}, waived {waived}"));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn describe(image: &AuditedImage) -> serde_json::Value {
    let finding = |found: &Finding| {
        json!({
            "name": found.check,
            "severity": found.severity,
            "path": found.path.as_ref().map(ToString::to_string),
            "message": found.message,
            "hint": found.hint,
        })
    };
    let findings: Vec<_> = image.findings.iter().map(finding).collect();
    json!({ "platform": &image.platform, "digest": image.digest, "findings": findings })
}
