//! How a running build reports to whoever called it.

/// Hears what a person would like to know while work is under way. Every method does nothing unless it is overridden,
/// and any may be called from several threads at once.
pub trait Observer: Sync {
    /// Something worth knowing that needs no action.
    fn note(&self, _text: &str) {}

    /// Something that may be wrong, but does not stop the work.
    fn warn(&self, _text: &str) {}

    /// `bytes` more are ahead for this task. A task whose total is not known never calls it.
    fn expect(&self, _task: Task, _bytes: u64) {}

    /// `bytes` more of this task are done.
    fn advance(&self, _task: Task, _bytes: u64) {}

    /// A line that a compiler wrote for a `cargo` source.
    fn compiler_output(&self, _line: &str) {}
}

/// Work whose progress is counted in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Download,
    Compress,
    Upload,
}

/// An [`Observer`] that ignores everything.
pub struct Silent;

impl Observer for Silent {}
