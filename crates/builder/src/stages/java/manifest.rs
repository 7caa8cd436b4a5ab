//! A jar's `META-INF/MANIFEST.MF`, as the JAR File Specification gives it.

const LINE_LIMIT: usize = 72;

pub(super) struct Manifest {
    /// The main section's names and values.
    main: Vec<(String, String)>,
    /// The lines of the other sections.
    rest: Vec<String>,
}

impl Manifest {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        // A line may be folded in the middle of a character.
        let mut lines: Vec<Vec<u8>> = Vec::new();
        for line in bytes.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line)) {
            match line.strip_prefix(b" ") {
                Some(more) => lines.last_mut()?.extend(more),
                None => lines.push(line.to_vec()),
            }
        }
        let mut lines: Vec<String> =
            lines.into_iter().map(|line| String::from_utf8(line).ok()).collect::<Option<_>>()?;
        let rest = lines.split_off(lines.iter().position(String::is_empty)?);
        let pair = |line: &String| line.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned()));
        Some(Self { main: lines.iter().map(pair).collect::<Option<_>>()?, rest })
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.main.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        self.main.extract_if(.., |(known, _)| known.eq_ignore_ascii_case(name)).last().map(|(_, value)| value)
    }

    pub(super) fn add(&mut self, name: &str, value: String) {
        self.main.push((name.to_owned(), value));
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut text = String::new();
        for line in self.main.iter().map(|(name, value)| format!("{name}: {value}")).chain(self.rest.iter().cloned()) {
            let (first, mut rest) = line.split_at(line.floor_char_boundary(LINE_LIMIT));
            text.extend([first, "\r\n"]);
            while !rest.is_empty() {
                let more;
                (more, rest) = rest.split_at(rest.floor_char_boundary(LINE_LIMIT - 1));
                text.extend([" ", more, "\r\n"]);
            }
        }
        text.into_bytes()
    }
}
