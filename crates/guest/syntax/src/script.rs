//! The `#!` line, as Linux has read it since 5.1 (`fs/binfmt_script.c`).

/// Linux reads this much of a file to find its format, and so of a `#!` line.
pub const HEAD: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Script<'a> {
    /// A path; Linux searches no PATH for it. A carriage return is part of it.
    pub interpreter: &'a [u8],
    /// All the rest of the line as ONE word, blanks included.
    pub argument: Option<&'a [u8]>,
    /// The line is longer than Linux reads, so the interpreter gets only the start of the argument.
    pub is_cut: bool,
}

/// Why Linux refuses a `#!` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NoInterpreter,
    /// The interpreter's path does not end within [`HEAD`] bytes.
    TooLong,
}

impl<'a> Script<'a> {
    /// `head` is the start of a file: all of it, or at least [`HEAD`] bytes. Without `#!` there is no result.
    #[inline]
    pub fn parse(head: &'a [u8]) -> Option<Result<Self, Refusal>> {
        let text = head.get(..HEAD).unwrap_or(head).strip_prefix(b"#!")?;
        let (line, after) = take_until(text, |byte| matches!(byte, b'\n' | 0));
        let is_cut = line.len() == HEAD - 2;
        let (interpreter, rest) = take_until(take_until(line, |byte| !is_blank(byte)).1, is_blank);
        if interpreter.is_empty() {
            return Some(Err(Refusal::NoInterpreter));
        }
        if is_cut && rest.is_empty() {
            return Some(Err(Refusal::TooLong));
        }
        // The last byte that Linux has read makes way for a zero.
        let mut rest = rest.get(..rest.len() - usize::from(is_cut)).unwrap_or_default();
        // Blanks at the end stay only where a zero, or the end of a short file, ends the line.
        if after.starts_with(b"\n") || line.len() >= HEAD - 3 {
            while let [start @ .., b' ' | b'\t'] = rest {
                rest = start;
            }
        }
        let argument = (!rest.is_empty()).then(|| take_until(rest, |byte| !is_blank(byte)).1);
        Some(Ok(Self { interpreter, argument, is_cut }))
    }

    /// The file was saved with CRLF, and Linux takes the CR as part of the last word.
    pub fn ends_in_carriage_return(&self) -> bool {
        self.argument.unwrap_or(self.interpreter).ends_with(b"\r")
    }

    /// Whether the interpreter is `env`, whose arguments [`crate::env::parse`] reads.
    pub fn uses_env(&self) -> bool {
        self.interpreter.rsplit(|byte| *byte == b'/').next() == Some(b"env")
    }

    /// What the interpreter is given when the script at `path` is run, before the script's own arguments.
    pub fn arguments(&self, path: &'a [u8]) -> alloc::vec::Vec<&'a [u8]> {
        self.argument.into_iter().chain([path]).collect()
    }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

#[inline]
fn take_until(text: &[u8], is_end: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    let end = text.iter().position(|byte| is_end(*byte));
    end.and_then(|end| text.split_at_checked(end)).unwrap_or((text, &[]))
}
