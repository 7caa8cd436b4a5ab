use crate::terminal::{self, printable};
use scratchkit_builder::{Auditor, Finding, Need, Severity};
use scratchkit_common::{Context, Result};
use scratchkit_oci::{Image, Platform};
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
    let auditor = Auditor::new(arguments.policy.as_deref())?;
    let need = if arguments.platform.is_some() { Need::Files(arguments.platform) } else { Need::Everything };
    let set = terminal::open_image(&arguments.image, need)?;
    let digest = set.digest.clone();
    let images = if arguments.platform.is_some() { vec![set.select(arguments.platform)?] } else { set.images };
    let mut reports = Vec::new();
    for image in images {
        let unreadable = || format!("cannot check the image for {}", image.config.platform_name());
        reports.push(Report { findings: auditor.audit(&image).with_context(unreadable)?, image });
    }
    let passed = reports.iter().flat_map(|report| &report.findings).all(|found| found.severity == Severity::Waived);
    if arguments.json {
        let images: Vec<_> = reports.iter().map(Report::json).collect();
        terminal::print_json(&json!({ "digest": digest, "passed": passed, "images": images }))?;
    } else {
        terminal::print(reports.iter().map(Report::text).collect::<String>())?;
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Report {
    image: Image,
    findings: Vec<Finding>,
}

impl Report {
    fn text(&self) -> String {
        let mut lines = Vec::new();
        let shown: Vec<&Finding> = self.findings.iter().filter(|found| found.severity != Severity::Waived).collect();
        for group in shown.chunk_by(|a, b| a.hint == b.hint) {
            lines.extend(group.iter().map(|found| format!("{}: {}: {}", found.severity, found.check, found.message)));
            lines.push(format!("  hint: {}", group[0].hint));
        }
        let [errors, warnings, waived] = [Severity::Error, Severity::Warning, Severity::Waived]
            .map(|severity| self.findings.iter().filter(|found| found.severity == severity).count());
        let platform = self.image.config.platform_name();
        lines.push(format!("{platform}: errors {errors}, warnings {warnings}, waived {waived}"));
        lines.iter().map(|line| printable(line) + "\n").collect()
    }

    fn json(&self) -> serde_json::Value {
        let finding = |found: &Finding| {
            json!({
                "name": found.check,
                "severity": found.severity,
                "path": found.path.as_ref().map(ToString::to_string),
                "message": found.message,
                "hint": found.hint,
            })
        };
        let findings: Vec<_> = self.findings.iter().map(finding).collect();
        json!({ "platform": self.image.config.platform_name(), "digest": self.image.digest, "findings": findings })
    }
}
