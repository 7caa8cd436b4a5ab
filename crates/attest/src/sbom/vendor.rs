//! The suppliers of what has no metadata of its own.

use crate::inventory::Distribution;
use crate::record::SourceRecord;
use crate::recorded_image::RecordedImage;
use crate::supplier::Supplier;
use scratchkit_oci::{BASE_NAME, Reference};
use scratchkit_tree::{Builtin, Provider};

const VENDOR: &str = "org.opencontainers.image.vendor";
const AUTHORS: &str = "org.opencontainers.image.authors";

pub(super) fn of_image(RecordedImage { image, record, .. }: &RecordedImage<'_>) -> Supplier {
    let label = |key: &str| image.config.config.labels.get(key).filter(|_| !record.labels_from_base.contains(key));
    let stated = |key: &str| image.annotations.get(key).or(label(key));
    let unnamed = || {
        let definition = record.definitions.first().map_or("its definition", |file| &file.name);
        Supplier { name: format!("The author of {definition}"), email: None, is_organization: true }
    };
    let named = stated(VENDOR).and_then(|it| Supplier::company(it)).or_else(|| Supplier::named(stated(AUTHORS)?));
    named.or_else(|| namespace(record.name.as_deref()?)).unwrap_or_else(unnamed)
}

pub(super) fn of_distribution(distribution: &Distribution) -> Option<Supplier> {
    Supplier::organization(if distribution.id == "debian" { "Debian" } else { &distribution.name })
}

/// `None` for the user's own files, and for a download, whose server is not recorded.
pub(super) fn of_source(recorded: &RecordedImage<'_>, source: &SourceRecord) -> Option<Supplier> {
    match &source.provider {
        Provider::Add(entry) if entry.source == "deb" => of_distribution(&recorded.inventory.distribution),
        // One on disk has only its manifest as an input.
        Provider::Add(entry) if entry.source == "image" && source.inputs.len() > 1 => {
            namespace(&entry.subject.parse::<Reference>().ok()?.repository().to_string())
        }
        Provider::Base => of_base(recorded),
        Provider::Builtin(Builtin::Init | Builtin::Tools | Builtin::Launcher | Builtin::LaunchSettings) => {
            Supplier::organization("scratchkit")
        }
        Provider::Builtin(Builtin::CaRoots) if source.package.is_some() => Supplier::organization("Mozilla"),
        Provider::Builtin(Builtin::TimeZones { .. }) => Supplier::organization("IANA"),
        _ => None,
    }
}

fn of_base(RecordedImage { image, record, .. }: &RecordedImage<'_>) -> Option<Supplier> {
    let label = image.config.config.labels.get(VENDOR).filter(|_| record.labels_from_base.contains(VENDOR));
    let by_name = || namespace(&image.annotations.get(BASE_NAME)?.parse::<Reference>().ok()?.repository().to_string());
    label.and_then(|it| Supplier::company(it)).or_else(by_name)
}

/// `registry.example.com/team` for `registry.example.com/team/app`.
fn namespace(repository: &str) -> Option<Supplier> {
    Supplier::organization(repository.rsplit_once('/').filter(|(owner, _)| *owner != "localhost")?.0)
}
