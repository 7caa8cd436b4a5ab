//! Settings that let a program make its own cache when it runs.

use scratchkit_shell::Machine;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::sync::LazyLock;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/cache-settings.toml")).expect("every build of packages reads it")
});

#[derive(Deserialize)]
struct Table {
    setting: Vec<Setting>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Setting {
    package: String,
    path: String,
    text: String,
    #[serde(rename = "reason")]
    _reason: IgnoredAny,
}

pub(in super::super) fn add_settings(machine: &mut Machine, package: &str) {
    for setting in TABLE.setting.iter().filter(|setting| setting.package == package) {
        machine.write(&setting.path, &setting.text, 0o644);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_its_own_package_gets_a_setting() {
        let path = "/etc/fonts/conf.d/99-cache-folders.conf";
        let mut machine = Machine::new(Default::default(), Default::default());
        add_settings(&mut machine, "other");
        assert_eq!(machine.read(path), None);
        add_settings(&mut machine, "fontconfig-config");
        assert!(machine.read(path).unwrap().contains("<cachedir>/tmp/.fontconfig</cachedir>"));
    }
}
