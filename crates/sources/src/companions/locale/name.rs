//! The name of a locale, `language[_TERRITORY][.charset][@modifier]`, and the names under which glibc looks for it.

pub(super) struct Name<'a> {
    language: &'a str,
    territory: Option<&'a str>,
    pub(super) charset: Option<&'a str>,
    modifier: Option<&'a str>,
}

impl<'a> Name<'a> {
    pub(super) fn parse(text: &'a str) -> Self {
        let split = |text: &'a str, mark| text.split_once(mark).map_or((text, None), |(head, tail)| (head, Some(tail)));
        let (rest, modifier) = split(text, '@');
        let (rest, charset) = split(rest, '.');
        let (language, territory) = split(rest, '_');
        Self { language, territory, charset, modifier }
    }

    pub(super) fn is_c(&self) -> bool {
        self.language == "C"
    }

    /// How `locale -a` and the archive spell it.
    pub(super) fn normal(&self) -> String {
        self.spell(self.territory, self.charset.map(normal_charset).as_deref(), self.modifier)
    }

    /// The folders that glibc tries, in its order: each leaves out more of the name than the one before.
    pub(super) fn folders(&self) -> Vec<String> {
        let (normal, mut folders) = (self.charset.map(normal_charset), Vec::new());
        for modifier in [self.modifier, None] {
            for territory in [self.territory, None] {
                for charset in [self.charset, normal.as_deref(), None] {
                    let folder = self.spell(territory, charset, modifier);
                    if !folders.contains(&folder) {
                        folders.push(folder);
                    }
                }
            }
        }
        folders
    }

    fn spell(&self, territory: Option<&str>, charset: Option<&str>, modifier: Option<&str>) -> String {
        let parts = [('_', territory), ('.', charset), ('@', modifier)];
        let parts = parts.into_iter().filter_map(|(mark, part)| Some(format!("{mark}{}", part?)));
        [self.language.to_owned()].into_iter().chain(parts).collect()
    }
}

/// As `utf8` for `UTF-8`, and `iso88591` for `8859-1`.
pub(super) fn normal_charset(name: &str) -> String {
    let plain: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    if plain.bytes().all(|byte| byte.is_ascii_digit()) { format!("iso{plain}") } else { plain }
}

#[test]
fn the_modifier_is_given_up_last() {
    let name = Name::parse("sr_RS.UTF-8@latin");
    assert_eq!(name.normal(), "sr_RS.utf8@latin");
    assert_eq!(name.folders()[..4], ["sr_RS.UTF-8@latin", "sr_RS.utf8@latin", "sr_RS@latin", "sr.UTF-8@latin"]);
    assert_eq!(name.folders()[6], "sr_RS.UTF-8");
    assert_eq!(Name::parse("eo").folders(), ["eo"]);
}
