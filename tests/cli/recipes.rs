use crate::support::*;

const GOOD: &str = "deb-src = 'zlib'\nlicense = 'Zlib'\nscript = 'make'\n";

#[test]
fn a_faulty_recipe_is_refused_before_anything_is_downloaded() {
    let cases: [(&str, &[&str]); 7] = [
        (&GOOD.replace("license", "licence"), &["mine.toml", "licence"]),
        (&GOOD.replace("deb-src", "url"), &["exactly one source", "sha256"]),
        (&GOOD.replace("'Zlib'", "\"MIT\\nEssential: yes\""), &["`license` is not one line"]),
        (&format!("{GOOD}needs = ['mine']"), &["needs itself"]),
        (&format!("{GOOD}needs = ['opensl']"), &["opensl", "openssl"]),
        (&format!("{GOOD}files.'../a' = ''"), &["not a file's name"]),
        (&format!("{GOOD}oldest = '1 2'"), &["not a version"]),
    ];
    for (recipe, expected) in cases {
        let folder = Folder::with("add = [{ recipe = 'mine' }]");
        folder.write("recipes/mine.toml", recipe);
        assert_mentions(&folder.fail(&["build", "--offline", "--out", "out"]), expected);
    }
    Folder::with("add = [{ recipe = 'gti' }]").refuse(&["no recipe \"gti\"", "git"]);
}
