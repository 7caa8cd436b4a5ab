//! The lists of the Shared MIME-info specification, by which programs tell a file's type.
//!
//! Its `mime.cache` only repeats them. Without it GIO reads these lists, and Qt reads the packages' XML.

use super::{Source, attribute, children, integer, parse_xml, unescape};
use roxmltree::Node;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const USUAL_WEIGHT: u8 = 50;
/// Real rules are nested less than ten deep.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
struct Database {
    /// A weight, and `TYPE:PATTERN` with its flags.
    globs: Vec<(u8, String, &'static str)>,
    /// A priority, a type and its rules.
    magic: Vec<(Reverse<u8>, String, Vec<u8>)>,
    aliases: BTreeMap<String, String>,
    subclasses: Vec<String>,
    icons: BTreeMap<String, String>,
    generic_icons: BTreeMap<String, String>,
}

/// The files to write, by name.
pub(super) fn compile(sources: &[Source], omissions: &mut BTreeSet<String>) -> [(&'static str, Vec<u8>); 7] {
    let (mut database, mut sources) = (Database::default(), Vec::from_iter(sources));
    sources.sort_by_key(|(path, _)| path.ends_with("/Override.xml"));
    for (path, text) in sources {
        let faults = match parse_xml(text) {
            Ok(xml) => children(xml.root_element(), "mime-type").filter_map(|it| database.add(it).err()).collect(),
            Err(fault) => vec![fault],
        };
        omissions.extend(faults.iter().map(|fault| format!("the MIME database lacks types of {path}: {fault}")));
    }
    database.files()
}

impl Database {
    fn add(&mut self, node: Node<'_, '_>) -> Result<(), String> {
        let name = attribute(node, "type")?;
        for child in node.children() {
            let text = |key| attribute(child, key).map(str::to_owned);
            let weight = |key| child.attribute(key).and_then(|it| it.parse().ok()).unwrap_or(USUAL_WEIGHT);
            match child.tag_name().name() {
                "glob" if child.attribute("case-sensitive") == Some("true") => {
                    self.globs.push((weight("weight"), format!("{name}:{}", text("pattern")?), ":cs"));
                }
                "glob" => {
                    let (pattern, weight) = (text("pattern")?, weight("weight"));
                    let lower = pattern.to_lowercase();
                    self.globs.push((weight, format!("{name}:{lower}"), ""));
                    // GIO only ignores case in a whole name or an ending, and would miss `README*`.
                    if pattern != lower && pattern.trim_start_matches('*').contains(['*', '?', '[']) {
                        self.globs.push((weight, format!("{name}:{pattern}"), ""));
                    }
                }
                "magic" => {
                    let rules = rules(child, 0).ok_or_else(|| format!("a <match> of {name} is not valid"))?;
                    self.magic.push((Reverse(weight("priority")), name.to_owned(), rules));
                }
                "alias" => drop(self.aliases.insert(text("type")?, name.to_owned())),
                "sub-class-of" => self.subclasses.push(format!("{name} {}\n", text("type")?)),
                "icon" => drop(self.icons.insert(name.to_owned(), text("name")?)),
                "generic-icon" => drop(self.generic_icons.insert(name.to_owned(), text("name")?)),
                _ => {}
            }
        }
        Ok(())
    }

    fn files(mut self) -> [(&'static str, Vec<u8>); 7] {
        // Readers take the first that matches.
        self.globs.sort_by_key(|(weight, ..)| Reverse(*weight));
        self.magic.sort_by_key(|(priority, name, _)| (*priority, name.clone()));
        let sections = self.magic.into_iter().flat_map(|(Reverse(priority), name, rules)| {
            format!("[{priority}:{name}]\n").into_bytes().into_iter().chain(rules)
        });
        let pairs = |map: BTreeMap<String, String>, between: char| {
            map.iter().flat_map(|(key, value)| format!("{key}{between}{value}\n").into_bytes()).collect()
        };
        let globs = self.globs.iter();
        [
            ("magic", b"MIME-Magic\0\n".iter().copied().chain(sections).collect()),
            ("globs", String::from_iter(globs.clone().map(|(_, glob, _)| format!("{glob}\n"))).into()),
            (
                "globs2",
                String::from_iter(globs.map(|(weight, glob, flags)| format!("{weight}:{glob}{flags}\n"))).into(),
            ),
            ("aliases", pairs(self.aliases, ' ')),
            ("subclasses", self.subclasses.concat().into()),
            ("icons", pairs(self.icons, ':')),
            ("generic-icons", pairs(self.generic_icons, ':')),
        ]
    }
}

/// A line for each `<match>` below `parent`: `[DEPTH]>OFFSET=LENGTH VALUE[&MASK][~WORD SIZE][+RANGE]`.
fn rules(parent: Node<'_, '_>, depth: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for node in children(parent, "match") {
        let (kind, offset) = (node.attribute("type").filter(|_| depth < MAX_DEPTH)?, node.attribute("offset")?);
        let (first, last) = offset.split_once(':').unwrap_or((offset, offset));
        let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
        let value = node.attribute("value")?;
        let value = if kind == "string" { unescape(value)? } else { number(kind, value)? };

        bytes.extend(if depth > 0 { format!("{depth}>{first}=") } else { format!(">{first}=") }.bytes());
        bytes.extend(u16::try_from(value.len()).ok()?.to_be_bytes());
        bytes.extend(&value);
        if let Some(mask) = node.attribute("mask") {
            let mut mask = if kind == "string" { hexadecimal(mask)? } else { number(kind, mask)? };
            mask.resize(value.len(), 0);
            bytes.push(b'&');
            bytes.extend(mask);
        }
        // The reader swaps these, so the file is the same for every architecture.
        if kind.starts_with("host") {
            bytes.extend(format!("~{}", value.len()).bytes());
        }
        if last > first {
            bytes.extend(format!("+{}", u64::from(last - first) + 1).bytes());
        }
        bytes.push(b'\n');
        bytes.extend(rules(node, depth + 1)?);
    }
    Some(bytes)
}

fn number(kind: &str, text: &str) -> Option<Vec<u8>> {
    let size = match kind {
        "byte" => 1,
        "big16" | "little16" | "host16" => 2,
        "big32" | "little32" | "host32" => 4,
        _ => return None,
    };
    let bytes = integer(text)?.to_le_bytes().into_iter().take(size);
    Some(if kind.starts_with("little") { bytes.collect() } else { bytes.rev().collect() })
}

fn hexadecimal(text: &str) -> Option<Vec<u8>> {
    let byte = |pair: &[u8]| u8::from_str_radix(&format!("{:0<2}", str::from_utf8(pair).ok()?), 16).ok();
    text.strip_prefix("0x")?.as_bytes().chunks(2).map(byte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compiled(types: &str) -> (BTreeMap<&'static str, Vec<u8>>, BTreeSet<String>) {
        let text =
            format!("<mime-info xmlns='http://www.freedesktop.org/standards/shared-mime-info'>{types}</mime-info>");
        let mut omissions = BTreeSet::new();
        (compile(&[("/a.xml".into(), text)], &mut omissions).into(), omissions)
    }

    #[test]
    fn names_are_listed_by_weight_and_in_lower_case_unless_case_matters() {
        let (files, _) = compiled(
            "<mime-type type='a/b'><glob pattern='*.Z'/><glob pattern='*.C' weight='60' case-sensitive='true'/>
             <glob pattern='R*' weight='10'/><alias type='a/old'/><sub-class-of type='text/plain'/><generic-icon name='text'/></mime-type>",
        );
        assert_eq!(files["globs2"], b"60:a/b:*.C:cs\n50:a/b:*.z\n10:a/b:r*\n10:a/b:R*\n");
        assert_eq!(files["aliases"], b"a/old a/b\n");
        assert_eq!(files["subclasses"], b"a/b text/plain\n");
        assert_eq!(files["generic-icons"], b"a/b:text\n");
    }

    #[test]
    fn magic_has_nesting_masks_ranges_and_byte_orders() {
        let (files, _) = compiled(
            r"<mime-type type='a/b'><magic><match type='string' value='\x89P\0\n' mask='0xff0f00ff' offset='2:5'>
              <match type='little16' value='0x102' offset='8'/></match></magic></mime-type>
              <mime-type type='c/d'><magic priority='80'><match type='host16' value='0402' offset='0'/></magic></mime-type>",
        );
        let first = b"MIME-Magic\0\n[80:c/d]\n>0=\0\x02\x01\x02~2\n";
        let second = b"[50:a/b]\n>2=\0\x04\x89P\0\n&\xff\x0f\0\xff+4\n1>8=\0\x02\x02\x01\n";
        assert_eq!(files["magic"], [&first[..], second].concat());
    }

    #[test]
    fn a_faulty_type_is_named_and_the_others_stay() {
        let (files, omissions) = compiled(
            "<mime-type type='a/b'><magic><match type='regex' value='x' offset='0'/></magic></mime-type>
             <mime-type type='c/d'><glob pattern='*.d'/></mime-type>",
        );
        assert_eq!(files["globs"], b"c/d:*.d\n");
        assert_eq!(
            Vec::from_iter(omissions),
            ["the MIME database lacks types of /a.xml: a <match> of a/b is not valid"]
        );
    }
}
