//! Results, their targets, and the Markdown that shows them.

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
    Count,
}

pub const KIB: u64 = 1024;

impl Unit {
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Seconds => format!("{value:.3} s"),
            Self::Count => format!("{value}"),
            Self::Bytes if value < 1e6 => format!("{:.1} KiB", value / KIB as f64),
            Self::Bytes => format!("{:.2} MB", value / 1e6),
        }
    }
}

/// One line of the table.
pub struct Row([String; 6]);

impl Row {
    pub fn size(what: &str, bytes: u64, limit: u64) -> Self {
        let (ours, target) = (
            Unit::Bytes.show(bytes as f64),
            match limit / KIB {
                kib @ ..8192 => format!("≤ {kib} KiB"),
                kib => format!("≤ {} MiB", kib / KIB),
            },
        );
        Self([what.into(), ours, String::new(), String::new(), target, verdict(bytes <= limit)])
    }

    pub fn milliseconds(what: &str, ours: f64, limit: f64) -> Self {
        let (shown, target) = (format!("{ours:.2} ms"), format!("< {limit} ms"));
        Self([what.into(), shown, String::new(), String::new(), target, verdict(ours < limit)])
    }

    pub fn minutes(what: &str, ours: f64, limit: f64) -> Self {
        let (shown, target) = (format!("{ours:.1} min"), format!("≤ {limit} min"));
        Self([what.into(), shown, String::new(), String::new(), target, verdict(ours <= limit)])
    }

    /// Our figure beside a peer's. `limit` is the highest ratio of the two that meets the target, if there is one.
    pub fn ratio(what: &str, unit: Unit, ours: f64, (peer, theirs): (&str, f64), limit: Option<f64>) -> Self {
        let ratio = ours / theirs;
        let (target, result) = limit.map(|limit| (format!("≤ {limit}×"), verdict(ratio <= limit))).unwrap_or_default();
        let theirs = format!("{peer}: {}", unit.show(theirs));
        Self([what.into(), unit.show(ours), theirs, format!("{ratio:.3}×"), target, result])
    }
}

fn verdict(met: bool) -> String {
    if met { "met" } else { "**missed**" }.into()
}

pub fn markdown(rows: &[Row]) -> String {
    let head = "| Measure | scratchkit | Peer | Ratio | Target | Result |\n| --- | --: | --: | --: | --: | --- |\n";
    rows.iter().fold(head.into(), |table, Row(cells)| format!("{table}| {} |\n", cells.join(" | ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_met_up_to_its_limit_and_no_further() {
        let table = markdown(&[
            Row::size("at", 32 * KIB, 32 * KIB),
            Row::size("over", 32 * KIB + 1, 32 * KIB),
            Row::ratio("fast", Unit::Seconds, 1.0, ("peer", 2.0), Some(0.5)),
            Row::ratio("slow", Unit::Seconds, 1.1, ("peer", 2.0), Some(0.5)),
            Row::ratio("free", Unit::Bytes, 3e6, ("peer", 2e6), None),
        ]);
        let expected = [
            "| at | 32.0 KiB |  |  | ≤ 32 KiB | met |",
            "| over | 32.0 KiB |  |  | ≤ 32 KiB | **missed** |",
            "| fast | 1.000 s | peer: 2.000 s | 0.500× | ≤ 0.5× | met |",
            "| slow | 1.100 s | peer: 2.000 s | 0.550× | ≤ 0.5× | **missed** |",
            "| free | 3.00 MB | peer: 2.00 MB | 1.500× |  |  |",
        ];
        assert_eq!(table.lines().skip(2).collect::<Vec<_>>(), expected);
    }
}
