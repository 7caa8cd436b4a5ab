use crate::terminal::{self, Terminal, printable};
use scratchkit_builder::{AuditedImage, Finding, Severity};
use scratchkit_common::Result;
use scratchkit_oci::Platform;
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A layout (DIR or DIR:TAG), an archive, or a registry reference
    image: String,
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
    let audit =
        scratchkit_builder::audit(&arguments.image, arguments.platform, arguments.policy.as_deref(), &Terminal)?;
    if arguments.json {
        let images = Vec::from_iter(audit.images.iter().map(describe));
        terminal::print_json(&json!({ "digest": audit.digest, "passed": audit.passed(), "images": images }))?;
    } else {
        terminal::print(audit.images.iter().map(text).collect::<String>())?;
    }
    Ok(if audit.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn text(image: &AuditedImage) -> String {
    let mut lines = Vec::new();
    let shown: Vec<&Finding> = image.findings.iter().filter(|found| found.severity != Severity::Waived).collect();
    for group in shown.chunk_by(|a, b| a.hint == b.hint) {
        lines.extend(group.iter().map(|found| format!("{}: {}: {}", found.severity, found.check, found.message)));
        lines.push(format!("  hint: {}", group[0].hint));
    }
    let [errors, warnings, waived] = [Severity::Error, Severity::Warning, Severity::Waived]
        .map(|severity| image.findings.iter().filter(|found| found.severity == severity).count());
    let platform = &image.platform;
    lines.push(format!("{platform}: errors {errors}, warnings {warnings}, waived {waived}"));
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
