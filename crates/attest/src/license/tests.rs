use super::*;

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
