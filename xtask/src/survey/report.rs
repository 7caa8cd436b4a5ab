//! The survey's verdicts, and the Markdown that shows them.

pub enum Verdict {
    /// The real installation passed, and our side was not asked for.
    RealOnly,
    Works,
    Refused(String),
    /// The image was built, and then did not do what the real installation does.
    Fails(String),
    /// The real installation does not pass the row.
    BadRow(String),
}

pub struct Line {
    pub package: String,
    pub verdict: Verdict,
    /// Unpacked and compressed.
    pub our_bytes: Option<(u64, u64)>,
    pub installed_bytes: u64,
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::RealOnly => "good row",
            Self::Works => "works",
            Self::Refused(_) => "refused",
            Self::Fails(_) => "FAILS",
            Self::BadRow(_) => "bad row",
        }
    }

    pub fn reason(&self) -> &str {
        match self {
            Self::RealOnly | Self::Works => "",
            Self::Refused(reason) | Self::Fails(reason) | Self::BadRow(reason) => reason,
        }
    }
}

pub fn markdown(lines: &[Line]) -> String {
    let megabytes = |bytes: u64| format!("{:.1} MB", bytes as f64 / 1e6);
    let mut text = String::from("| Package | Verdict | Unpacked | Compressed | Installed | Reason |\n");
    text += "| --- | --- | --: | --: | --: | --- |\n";
    for Line { package, verdict, our_bytes, installed_bytes } in lines {
        let (unpacked, compressed) =
            our_bytes.map(|(one, other)| (megabytes(one), megabytes(other))).unwrap_or_default();
        let (name, installed, reason) =
            (verdict.name(), megabytes(*installed_bytes), verdict.reason().replace('|', "\\|"));
        text += &format!("| {package} | {name} | {unpacked} | {compressed} | {installed} | {reason} |\n");
    }
    let count = |name| format!("{name}: {}", lines.iter().filter(|line| line.verdict.name() == name).count());
    text + &format!("\nPackages: {}, {}\n", lines.len(), ["works", "refused", "FAILS", "bad row"].map(count).join(", "))
}
