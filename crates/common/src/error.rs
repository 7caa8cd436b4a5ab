//! The one error type: a chain of causes, lines that explain it, and a hint at the cure.

use crate::redact;
use std::fmt::{self, Debug, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something failed, and what to do about it.
///
/// It prints as its [`message`](Self::message), then its [`details`](Self::details), and last its
/// [`hint`](Self::hint). The operator `?` turns it into `anyhow::Error` or `Box<dyn std::error::Error>`.
pub struct Error(Box<Parts>);

struct Parts {
    cause: anyhow::Error,
    details: Vec<String>,
    hint: Option<String>,
    span: Option<Span>,
}

/// A range of bytes in a definition. Each of its files has a range of positions of its own, so a span also names a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl From<std::ops::Range<usize>> for Span {
    fn from(range: std::ops::Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

impl Error {
    /// An error that says what `cause` displays. [`downcast_ref`](Self::downcast_ref) gives the value back.
    pub fn new(cause: impl Display + Debug + Send + Sync + 'static) -> Self {
        Self::from_chain(anyhow::Error::msg(cause))
    }

    fn from_chain(cause: anyhow::Error) -> Self {
        Self(Box::new(Parts { cause, details: Vec::new(), hint: None, span: None }))
    }

    /// What went wrong, from the outermost task to the root cause. Logins and the queries of URLs are starred out.
    pub fn message(&self) -> String {
        redact::masked(&format!("{:#}", self.0.cause))
    }

    /// Lines that belong below the message, such as a quoted line of the definition or the end of a log.
    pub fn details(&self) -> &[String] {
        &self.0.details
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The message, the details and the hint, as they are printed.
    pub fn lines(&self) -> Vec<String> {
        [self.message()]
            .into_iter()
            .chain(self.details().to_vec())
            .chain(self.hint().map(|hint| format!("hint: {hint}")))
            .collect()
    }

    /// The part of the definition that is at fault, until it has been quoted in the details.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// Puts the task that failed in front of the message.
    pub fn context(self, task: impl Into<String>) -> Self {
        let Parts { cause, details, hint, span } = *self.0;
        Self(Box::new(Parts { cause: cause.context(task.into()), details, hint, span }))
    }

    /// Sets the hint, over any earlier one.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Adds another cure behind any that the hint already has.
    pub fn or_hint(self, other: &str) -> Self {
        let hint = self.hint().map_or_else(|| other.to_owned(), |first| format!("{first}; or {other}"));
        self.with_hint(hint)
    }

    pub fn with_details(mut self, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.details.extend(lines.into_iter().map(Into::into));
        self
    }

    /// Blames a part of the definition, unless a narrower part is blamed already.
    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.0.span = self.0.span.or(span.into());
        self
    }

    /// Replaces the span by the lines that quote it.
    pub fn quoting(mut self, lines: Vec<String>) -> Self {
        self.0.span = None;
        self.0.details.extend(lines);
        self
    }

    /// The root cause, if it has this type.
    pub fn downcast_ref<E: Display + Debug + Send + Sync + 'static>(&self) -> Option<&E> {
        self.0.cause.downcast_ref()
    }

    pub fn downcast_mut<E: Display + Debug + Send + Sync + 'static>(&mut self) -> Option<&mut E> {
        self.0.cause.downcast_mut()
    }
}

/// A copy keeps every word, but not the type of the root cause.
impl Clone for Error {
    fn clone(&self) -> Self {
        let Parts { details, hint, span, .. } = &*self.0;
        let cause = anyhow::Error::msg(self.message());
        Self(Box::new(Parts { cause, details: details.clone(), hint: hint.clone(), span: *span }))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines().join("\n"))
    }
}

/// The same as `Display`, because this is what `unwrap` and a failed `main` show.
impl Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl<E: std::error::Error + Send + Sync + 'static> From<E> for Error {
    fn from(cause: E) -> Self {
        Self::from_chain(cause.into())
    }
}

impl From<Error> for anyhow::Error {
    fn from(error: Error) -> Self {
        Self::msg(error)
    }
}

impl From<Error> for Box<dyn std::error::Error + Send + Sync> {
    fn from(error: Error) -> Self {
        anyhow::Error::from(error).into()
    }
}

impl From<Error> for Box<dyn std::error::Error> {
    fn from(error: Error) -> Self {
        anyhow::Error::from(error).into()
    }
}

/// What [`Context`] takes: a text, or an [`error!`](crate::error!) with a hint.
pub trait Description {
    fn into_error(self) -> Error;
}

impl Description for &str {
    fn into_error(self) -> Error {
        Error::new(self.to_owned())
    }
}

impl Description for String {
    fn into_error(self) -> Error {
        Error::new(self)
    }
}

impl Description for Error {
    fn into_error(self) -> Error {
        self
    }
}

/// Describes a failed `Result`, or an `Option` that is `None`.
pub trait Context<T>: Sized {
    /// Names the task that failed. If the cause has a hint, that one stays.
    fn with_context<D: Description>(self, describe: impl FnOnce() -> D) -> Result<T>;

    fn context(self, description: impl Description) -> Result<T> {
        self.with_context(|| description)
    }

    /// Gives the error a hint, unless it has one.
    fn hint<E: Into<Error>>(self, hint: &str) -> Result<T>
    where
        Self: Into<Result<T, E>>,
    {
        self.into()
            .map_err(Into::into)
            .map_err(|error| if error.hint().is_some() { error } else { error.with_hint(hint) })
    }

    /// See [`Error::at`].
    fn at<E: Into<Error>>(self, span: impl Into<Option<Span>>) -> Result<T>
    where
        Self: Into<Result<T, E>>,
    {
        self.into().map_err(|error| error.into().at(span))
    }
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn with_context<D: Description>(self, describe: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|cause| {
            let outer = describe().into_error();
            let mut error = cause.into().context(outer.message());
            error.0.hint = error.0.hint.take().or(outer.0.hint);
            error
        })
    }
}

impl<T> Context<T> for Option<T> {
    fn with_context<D: Description>(self, describe: impl FnOnce() -> D) -> Result<T> {
        self.ok_or_else(|| describe().into_error())
    }
}

/// Makes an [`Error`] as `format!` makes a string. A second format string after `hint =` is the cure.
///
/// ```
/// let error = scratchkit_common::error!("{} is empty", "a.toml", hint = "add {} entry", 1);
/// assert_eq!((error.message().as_str(), error.hint()), ("a.toml is empty", Some("add 1 entry")));
/// ```
#[macro_export]
macro_rules! error {
    (@[$($message:tt)*] $(,)?) => { $crate::Error::new(format!($($message)*)) };
    (@[$($message:tt)*], hint = $($hint:tt)+) => { $crate::Error::new(format!($($message)*)).with_hint(format!($($hint)+)) };
    (@[$($message:tt)*], $argument:expr $(, $($rest:tt)*)?) => { $crate::error!(@[$($message)*, $argument] $(, $($rest)*)?) };
    ($text:literal $($rest:tt)*) => { $crate::error!(@[$text] $($rest)*) };
    ($error:expr $(,)?) => { $crate::Error::from($error) };
}

/// Returns an [`error!`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}

/// Returns an [`error!`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        match $condition {
            true => {}
            false => $crate::bail!($($error)+),
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_hint_and_span_outlast_every_context() {
        let inner: Result<()> = Err(error!("it is empty", hint = "fill it").at(Span::from(1..2)));
        let error = inner.with_context(|| error!("cannot read a", hint = "other")).at(Span::from(0..9)).unwrap_err();
        assert_eq!(error.span(), Some(Span::from(1..2)));
        assert_eq!(error.with_details(["  a line"]).to_string(), "cannot read a: it is empty\n  a line\nhint: fill it");
    }
}
