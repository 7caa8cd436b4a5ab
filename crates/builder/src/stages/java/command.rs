//! What an image's command tells `java` to run.

use scratchkit_oci::RunConfig;
use scratchkit_tree::{ImagePath, Tree};

/// Their value is the next word.
const OPTIONS_WITH_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules \
    --limit-modules --add-reads --add-exports --add-opens --patch-module --enable-native-access --source";

pub(in crate::stages) enum Main {
    /// Its real path.
    Jar(ImagePath),
    Class(String),
}

pub(in crate::stages) fn main_of(tree: &Tree, run: &RunConfig) -> Option<Main> {
    let words = run.entrypoint.iter().chain(&run.cmd);
    let mut words = words.skip_while(|word| word.rsplit('/').next() != Some("java")).skip(1);
    let mut is_jar = false;
    while let Some(word) = words.next() {
        if OPTIONS_WITH_VALUE.split(' ').any(|option| option == word) {
            words.next();
        } else if word.starts_with(['-', '@']) {
            is_jar |= word == "-jar";
        } else if is_jar {
            let start = if word.starts_with('/') { "" } else { &run.working_dir };
            return tree.resolve(format!("{start}/{word}")).ok().map(|found| Main::Jar(found.path));
        } else {
            // `--module` takes MODULE/CLASS.
            return word.rsplit('/').next().map(|class| Main::Class(class.to_owned()));
        }
    }
    None
}
