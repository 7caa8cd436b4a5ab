//! Image references. Each reads back from its printed form, and none can change the meaning of a registry's URL.
#![no_main]

use libfuzzer_sys::fuzz_target;
use scratchkit_oci::Reference;

fuzz_target!(|text: &str| {
    let Ok(reference) = text.parse::<Reference>() else { return };
    let again: Reference = reference.to_string().parse().unwrap();
    let repository = reference.repository();
    assert_eq!((again.repository(), again.selector()), (repository, reference.selector()));

    let is_made_of = |text: &str, more: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || more.contains(c));
    assert!(is_made_of(repository.host(), ".-:[]"), "{repository}");
    assert!(is_made_of(repository.path(), "/._-") && !repository.path().contains(".."), "{repository}");
    assert!(is_made_of(&reference.selector(), "._-:") && !reference.selector().starts_with('.'), "{reference}");
});
