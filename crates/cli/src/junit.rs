//! Results as JUnit XML, with one suite for each definition and platform.

use scratchkit_builder::test::Outcome;
use std::time::Duration;

pub(super) fn document(outcomes: &[Outcome]) -> String {
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", totals(outcomes));
    for suite in outcomes.chunk_by(|a, b| (&a.definition, a.platform) == (&b.definition, b.platform)) {
        let name = escaped(&format!("{} {}", suite[0].image, suite[0].platform));
        xml += &format!("  <testsuite name=\"{name}\" {}>\n", totals(suite));
        xml.extend(suite.iter().map(|outcome| case(&name, outcome)));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn totals(outcomes: &[Outcome]) -> String {
    let failures = outcomes.iter().filter(|outcome| !outcome.failure.is_empty()).count();
    let seconds = outcomes.iter().map(|outcome| outcome.time).sum::<Duration>().as_secs_f64();
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"0\" time=\"{seconds:.3}\"", outcomes.len())
}

fn case(suite: &str, Outcome { name, failure, time, .. }: &Outcome) -> String {
    let (name, seconds) = (escaped(name), time.as_secs_f64());
    let start = format!("    <testcase classname=\"{suite}\" name=\"{name}\" time=\"{seconds:.3}\"");
    let Some(first) = failure.first() else { return start + "/>\n" };
    let text = failure.iter().map(|line| escaped(line)).collect::<Vec<_>>().join("\n");
    format!("{start}>\n      <failure message=\"{}\">{text}</failure>\n    </testcase>\n", escaped(first))
}

/// One line, for an attribute or an element. XML has no way at all to write most control characters.
fn escaped(text: &str) -> String {
    let one = |c: char| match c {
        '&' => "&amp;".to_owned(),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '"' => "&quot;".to_owned(),
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    text.chars().map(one).collect()
}
