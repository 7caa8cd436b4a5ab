//! Debian's own programs, as maintainer scripts see them.

use super::alternatives::Alternatives;
use super::caches::Caches;
use super::debconf::Debconf;
use super::{accounts, dpkg, graphviz, systemd};
use scratchkit_shell::{Call, Status, System, Treatment, status};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::sync::LazyLock;

/// Scripts of our own, which do the part of a Perl or C program's work that maintainer scripts ask for.
const STAND_INS: [(&str, &str); 9] = [
    ("a2enmod a2dismod a2enconf a2disconf a2ensite a2dissite a2query", include_str!("stand-ins/apache.sh")),
    ("lighty-enable-mod lighttpd-enable-mod", include_str!("stand-ins/lighttpd.sh")),
    ("odbcinst", include_str!("stand-ins/odbcinst.sh")),
    ("pam-auth-update", include_str!("stand-ins/pam.sh")),
    ("rndc-confgen", include_str!("stand-ins/rndc-confgen.sh")),
    ("su runuser", include_str!("stand-ins/su.sh")),
    ("ucf", include_str!("stand-ins/ucf.sh")),
    ("update-xmlcatalog", include_str!("stand-ins/xml-catalog.sh")),
    ("hostname dnsdomainname ischroot mountpoint paperconf", include_str!("stand-ins/machine.sh")),
];

static PROGRAMS: LazyLock<Programs> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/programs.toml")).expect("every build of packages reads it")
});

#[derive(Deserialize)]
struct Programs {
    skipped: Vec<Skipped>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Skipped {
    names: Vec<String>,
    #[serde(rename = "reason")]
    _reason: IgnoredAny,
}

pub(super) struct Debian {
    pub(super) database: dpkg::Database,
    pub(super) debconf: Debconf,
    pub(super) caches: Caches,
    alternatives: Alternatives,
}

impl Debian {
    pub(super) fn new(architecture: &'static str) -> Self {
        Self {
            database: dpkg::Database::new(architecture),
            debconf: Debconf::default(),
            caches: Caches::default(),
            alternatives: Alternatives::default(),
        }
    }
}

fn model(name: &str) -> Option<fn(&mut Debian, &mut Call<'_>) -> Status> {
    Some(match name {
        "update-alternatives" => |debian, call| debian.alternatives.run(call),
        "dpkg" | "dpkg-query" => |debian, call| debian.database.query(call),
        "dpkg-statoverride" => |debian, call| debian.database.stat_override(call),
        "dpkg-trigger" => |debian, call| debian.database.trigger(call),
        "adduser" | "useradd" => |_, call| accounts::add_user(call),
        "addgroup" | "groupadd" => |_, call| accounts::add_group(call),
        "usermod" | "gpasswd" => |_, call| accounts::change_user(call),
        "systemd-sysusers" => |_, call| systemd::sysusers(call),
        "systemd-tmpfiles" => |_, call| systemd::tmpfiles(call),
        "update-mime-database" => |debian, call| debian.caches.update_mime_database(call),
        "gdk-pixbuf-query-loaders" => |debian, call| debian.caches.query_loaders(call),
        "glib-compile-schemas" => |debian, call| debian.caches.compile_schemas(call),
        // A file with capabilities cannot start where they are dropped. If this failed, scripts would make it setuid.
        "setcap" => |_, _| status(true),
        _ if name.starts_with("libgvc") && name.ends_with("-config-update") => |_, call| graphviz::list_plugins(call),
        _ if name.starts_with("db_") => |debian, call| debian.debconf.run(call),
        _ => return None,
    })
}

impl System for Debian {
    fn treatment(&self, name: &str) -> Option<Treatment> {
        let stand_in = STAND_INS.iter().find(|(names, _)| names.split(' ').any(|known| known == name));
        let mut skipped = PROGRAMS.skipped.iter().flat_map(|row| &row.names);
        let is_named = |known: &String| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
        (model(name).map(|_| Treatment::Modelled))
            .or(stand_in.map(|(_, script)| Treatment::StandIn(script)))
            .or_else(|| skipped.any(is_named).then_some(Treatment::Skipped))
    }

    fn run(&mut self, call: &mut Call<'_>) -> Status {
        model(call.name)?(self, call)
    }
}
