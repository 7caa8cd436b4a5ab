//! Debian's control format: paragraphs of `Field: value`, where an indented line continues a value.

#[derive(Clone, Default)]
pub struct Stanza(Vec<(String, String)>);

impl Stanza {
    /// Lines that are no field are passed over.
    pub fn parse_all(text: &str) -> Vec<Self> {
        let mut stanzas = vec![Self::default()];
        for line in text.lines() {
            let fields = &mut stanzas.last_mut().expect("there is always one").0;
            if line.trim().is_empty() {
                stanzas.push(Self::default());
            } else if line.starts_with([' ', '\t']) {
                fields.last_mut().into_iter().for_each(|(_, value)| value.extend(["\n", line]));
            } else if let Some((name, value)) = line.split_once(':') {
                fields.push((name.to_owned(), value.trim().to_owned()));
            }
        }
        stanzas.retain(|stanza| !stanza.0.is_empty());
        stanzas
    }

    /// Empty if there is no such field.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(has, _)| has.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }

    /// As dpkg's database has an installed package, with the fields that `keep` accepts by their lower-case names.
    pub(crate) fn as_installed(&self, keep: impl Fn(&str) -> bool) -> String {
        let mut text = format!("Package: {}\nStatus: install ok installed\n", self.get("Package"));
        for (name, value) in &self.0 {
            let lower = name.to_ascii_lowercase();
            if keep(&lower) && lower != "package" && lower != "status" {
                text += &format!("{name}: {value}\n");
            }
        }
        text
    }
}
