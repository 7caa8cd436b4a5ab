use super::*;
use std::collections::BTreeSet;

#[test]
fn names_and_addresses_become_expressions() {
    for (text, expression) in [
        ("The Apache Software License, Version 2.0", "Apache-2.0"),
        ("apache2", "Apache-2.0"),
        ("https://www.apache.org/licenses/LICENSE-2.0.txt", "Apache-2.0"),
        ("http://www.opensource.org/licenses/mit-license.php", "MIT"),
        ("The MIT License (MIT)", "MIT"),
        ("ISC License (ISCL)", "ISC"),
        ("Mozilla Public License 2.0 (MPL 2.0)", "MPL-2.0"),
        ("GNU General Public License v2 or later (GPLv2+)", "GPL-2.0-or-later"),
        ("LGPLv3", "LGPL-3.0-only"),
        ("http://www.gnu.org/licenses/old-licenses/lgpl-2.1.html", "LGPL-2.1-only"),
        ("Eclipse Public License - v 1.0", "EPL-1.0"),
        ("Common Development and Distribution License (CDDL) v1.0", "CDDL-1.0"),
        ("MIT or Apache 2.0", "Apache-2.0 OR MIT"),
        ("(MIT and Zlib)", "(MIT AND Zlib)"),
        ("GPL-2.0+", "GPL-2.0+"),
    ] {
        assert_eq!(recognize(text).as_deref(), Some(expression), "{text}");
    }
}

#[test]
fn what_leaves_the_licence_open_stays_a_name() {
    let urls = ["https://example.com/MIT", "http://www.gnu.org/licenses/lgpl.html"];
    let names = ["BSD", "BSD License", "GPL", "Apache", "UNLICENSED", "MIT (not for sale)", "License", "MIT or ours"];
    for text in names.into_iter().chain(urls).chain(["DocumentRef-a:LicenseRef-b", "LicenseRef-"]) {
        assert_eq!((recognize(text), stated(text).as_deref()), (None, Some(text)));
    }
    let joined = join(["BSD License", "MIT OR ISC", "MIT OR ISC"].map(String::from), "AND");
    assert_eq!(joined.unwrap(), "LicenseRef-BSD-License AND (MIT OR ISC)");
}

#[test]
fn every_row_of_the_table_is_found_and_gives_an_expression() {
    for row in include_str!("../../data/licenses.txt").lines().filter(|it| !it.is_empty() && !it.starts_with('#')) {
        let (expression, names) = row.split_once(" = ").unwrap();
        assert!(is_expression(expression), "{row}");
        names.split(" | ").for_each(|name| assert_eq!(names::expression(name), Some(expression), "{name}"));
    }
}

const MIT: &str = "Permission is hereby granted, free of charge, to any person obtaining a copy of this software, to deal in \
    the Software without restriction. This notice shall be included in all copies or substantial portions of the \
    Software. THE SOFTWARE IS PROVIDED AS IS, with no liability for THE USE OR OTHER DEALINGS IN THE SOFTWARE.";

/// Without the hashes at the ends of `LicenseRef`s.
fn copyright(file: &str) -> (String, Vec<String>) {
    let (mut expression, texts) = of_copyright_file(file).unwrap();
    assert!(is_expression(&expression), "{expression}");
    assert_eq!(BTreeSet::from_iter(references(&expression)), texts.keys().map(String::as_str).collect());
    texts.keys().for_each(|id| expression = expression.replace(id, id.rsplit_once('-').unwrap().0));
    (expression, texts.into_values().collect())
}

#[test]
fn debians_short_names_and_operators_become_expressions() {
    for (field, expression) in [
        ("GPL-2+", "GPL-2.0-or-later"),
        ("LGPL-2.1 and Expat", "LGPL-2.1-only AND MIT"),
        ("Artistic or GPL-1+", "Artistic-1.0-Perl OR GPL-1.0-or-later"),
        ("GPL-2 or ISC and zlib", "GPL-2.0-only OR (ISC AND Zlib)"),
        ("GPL-2 or ISC, and BSD-3-clause", "BSD-3-Clause AND (GPL-2.0-only OR ISC)"),
        ("(MIT OR Apache-2.0) AND Unicode-3.0", "Unicode-3.0 AND (Apache-2.0 OR MIT)"),
        ("GFDL-NIV-1.3+", "GFDL-1.3-no-invariants-or-later"),
        ("GPL-3+ with Bison exception", "GPL-3.0-or-later WITH Bison-exception-2.2"),
        ("Apache-2.0 WITH LLVM-exception", "Apache-2.0 WITH LLVM-exception"),
        ("GPL-2+ with OpenSSL exception", "GPL-2.0-or-later AND LicenseRef-openssl-exception"),
        ("GPL-3+-with-link-exception", "GPL-3.0-or-later AND LicenseRef-link-exception"),
        ("GPL or BSD", "LicenseRef-BSD OR LicenseRef-GPL"),
        ("Use it, or leave it", "LicenseRef-Use-it-or-leave-it"),
        (&format!("theirs\n {MIT}"), "MIT"),
        (&format!("theirs\n {MIT} Do no evil."), "LicenseRef-theirs"),
    ] {
        assert_eq!(copyright(&format!("Format: 1.0\n\nFiles: *\nLicense: {field}\n")).0, expression);
    }
}

#[test]
fn a_licence_of_its_own_has_the_text_of_its_paragraph() {
    let file =
        "Format: 1.0\n\nFiles: *\nLicense: ours or MIT\n\nLicense: Ours\n Be\n .\n  kind.\n\nLicense: unused\n x\n";
    let expected = ("LicenseRef-ours OR MIT".to_owned(), vec!["Be\n\n kind.".to_owned()]);
    assert_eq!([copyright(file), copyright(&file.replace('\n', "\r\n"))], [expected.clone(), expected]);
}

#[test]
fn free_form_gives_what_it_grants_and_its_text_for_the_rest() {
    let grant = "under the terms of the GNU Lesser General Public License as published by the Free Software \
                 Foundation; either version 2.1 of the License, or (at your option) any later version.";
    for (file, expression) in [
        (format!("{grant} See `/usr/share/common-licenses/LGPL-2.1'."), "LGPL-2.1-or-later"),
        (format!("{grant} See /usr/share/common-licenses/LGPL."), "LGPL-2.1-or-later"),
        (format!("{grant} And /usr/share/common-licenses/LGPL-2"), "LGPL-2.0-only AND LGPL-2.1-or-later"),
        (format!("{grant}\n{MIT}\nMore."), "LGPL-2.1-or-later AND LicenseRef-copyright AND MIT"),
        (format!("Copyright 2001 Someone\n{MIT}"), "MIT"),
        ("See /usr/share/common-licenses/GPL".to_owned(), "LicenseRef-copyright"),
    ] {
        assert_eq!(copyright(&file).0, expression, "{file}");
    }
    assert!(of_copyright_file(" \n").is_none());
}

#[test]
fn a_crates_slash_is_a_choice_and_its_expression_stays() {
    assert_eq!(of_crate("MIT/Apache-2.0").unwrap(), "MIT OR Apache-2.0");
    assert_eq!(of_crate("Unlicense / MIT").unwrap(), "Unlicense OR MIT");
    assert_eq!(of_crate("Zlib OR Apache-2.0 OR MIT").unwrap(), "Zlib OR Apache-2.0 OR MIT");
}

#[test]
fn a_bsd_licence_is_known_by_all_its_conditions() {
    let second = "the notice is among the materials provided with the distribution.";
    for (conditions, expected) in [
        (second.to_owned(), Some("BSD-3-Clause")),
        (format!("{second} You must send a postcard."), None),
        (
            "Its origin must not be misrepresented. Altered source versions must be plainly marked.".into(),
            Some("bzip2-1.0.6"),
        ),
        ("Keep this notice.".into(), None),
    ] {
        let text = format!(
            "Redistribution and use in source and binary forms: {conditions} No name serves to endorse or promote \
             without written permission. THIS SOFTWARE IS PROVIDED as it is."
        );
        assert_eq!(super::texts::of_text(&text), expected, "{conditions}");
    }
}
