//! `[system] python-bytecode`: compiles every Python source of the finished tree, since a container cannot keep what it
//! compiles itself.
//!
//! Bytecode is the same on every architecture, so the compiler is the image's Python as Debian builds it for this machine.

mod batch;
mod compiler;
mod installation;
mod pin;
mod plan;

pub use compiler::Compiler;
pub use pin::{CompilerInputs, pin_compiler};

use plan::{Module, Naming};
use scratchkit_common::{Observer, Result};
use scratchkit_oci::RunConfig;
use scratchkit_tree::{Content, Origin, Tree};
use std::collections::HashMap;
use std::sync::Arc;

const NAMED_IN_NOTE: usize = 3;

/// The bytecode of one image, before it is in the tree.
pub struct Bytecode {
    naming: Naming,
    files: Vec<(Module, Content)>,
}

impl Bytecode {
    /// Also takes the host's compiled files out of `tree`. `image` is any text that tells this image from the others in
    /// the cache, and stays the same when it is edited.
    pub fn compile(
        compiler: &Compiler<'_>,
        tree: &mut Tree,
        run: &RunConfig,
        image: &str,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let naming = Naming::new(compiler.minor, run);

        let (mut files, mut failures) = (Vec::new(), Vec::new());
        for batch in batch::batches(naming.take_stock(tree)) {
            let results = batch.compiled(compiler, naming.level, image)?;
            for (module, result) in batch.modules.into_iter().zip(results) {
                match result {
                    Ok(bytes) => files.push((module, bytes)),
                    Err(reason) if module.is_own() => {
                        failures.push(format!("{} ({})", module.path, String::from_utf8_lossy(&reason.head(200)?)));
                    }
                    Err(_) => {}
                }
            }
        }
        if !failures.is_empty() {
            observer.note(&note(compiler.minor, failures));
        }
        Ok(Self { naming, files })
    }

    pub fn add_to(self, tree: &mut Tree) -> Result<()> {
        let mut origins: HashMap<*const Origin, Arc<Origin>> = HashMap::new();
        for (module, bytes) in &self.files {
            let origin = origins.entry(Arc::as_ptr(&module.origin)).or_insert_with(|| module.origin.generated());
            self.naming.place(tree, module, bytes.clone(), origin.clone())?;
        }
        Ok(())
    }
}

fn note(minor: u32, mut failures: Vec<String>) -> String {
    failures.sort();
    let others = failures.len().saturating_sub(NAMED_IN_NOTE);
    failures.truncate(NAMED_IN_NOTE);
    let more = if others > 0 { format!(" and {others} more") } else { String::new() };
    format!("Python 3.{minor} cannot compile {}{more}; an import of such a file will fail", failures.join(", "))
}
