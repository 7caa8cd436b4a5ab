use super::*;

const SCHEMAS: &str = "
<?xml version='1.0'?>
<schemalist gettext-domain='app'>
  <enum id='e'><value nick='foo' value='1'/><value nick='bar' value='2'/></enum>
  <schema id='base'>
    <key name='mode' enum='e'><default>'foo'</default><aliases><alias value='baz' target='bar'/></aliases></key>
    <key name='size' type='y'><default>3</default><range min='1'/></key>
    <key name='word' type='s'><default l10n='messages' context='c'> 'w' </default></key>
  </schema>
  <schema id='app' path='/app/' extends='base'><override name='size'>4</override><child name='c' schema='base'/></schema>
</schemalist>";

fn compiled(overrides: &str) -> Vec<u8> {
    let mut omissions = BTreeSet::new();
    let file = compile(&[("a".into(), SCHEMAS.into())], &[("b".into(), overrides.into())], &mut omissions);
    assert_eq!(omissions, BTreeSet::new());
    file
}

/// Follows `names` through the buckets of each table, as a reader does.
fn look_up<'a>(file: &'a [u8], names: &[&str]) -> &'a [u8] {
    let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    let pointer = names.iter().fold(16, |pointer, name| {
        let hash = name.bytes().fold(5381_u32, |hash, byte| hash.wrapping_mul(33).wrapping_add(byte.into())) as usize;
        let (table, buckets) = (word(pointer), word(word(pointer) + 4));
        let first = table + 8 + 4 * buckets + 24 * word(table + 8 + 4 * (hash % buckets));
        let mut bucket = (first..word(pointer + 4)).step_by(24).take_while(|it| word(*it) % buckets == hash % buckets);
        bucket.find(|item| word(*item) == hash && file[word(item + 8)..].starts_with(name.as_bytes())).unwrap() + 16
    });
    &file[word(pointer)..word(pointer + 4)]
}

#[test]
fn keys_have_their_names_ranges_and_translations() {
    let file = compiled("");
    let names = b"\x01\0\0\0\xfffoo\0\0\0\xff\x02\0\0\0\xffbar\0\0\0\xff\x03\0\0\0\xfebaz\0\0\0\xff";
    assert_eq!(look_up(&file, &["base", "mode"]), [&b"foo\0e\0\0\0"[..], names, b"\x04\0(s(yau))"].concat());
    assert_eq!(look_up(&file, &["base", "word"]), b"w\0lmc\x04'w'\0\x02\0(s(y(ys)))");
    assert_eq!(look_up(&file, &["base", ".gettext-domain"]), b"app\0\0s");
    assert_eq!(look_up(&file, &["app", "size"]), b"\x04r\x01\xff\0(y(y(yy)))");
    assert_eq!(look_up(&file, &["app", ".extends"]), b"base\0\0s");
    assert_eq!(look_up(&file, &["app", "c/"]), b"base\0\0s");
    // The list has the key and the child, but no attribute.
    assert_eq!(look_up(&file, &["app", ""]).len(), 8);
}

#[test]
fn an_override_holds_only_if_the_key_can_have_it() {
    assert_eq!(compiled("[base]\nsize=0\nmode='baz'\nword=1\nother=1\n# size=9\n[absent]\nsize=9"), compiled(""));
    let file = compiled("[base]\nword = 'x'\n[app:D]\nsize=5");
    assert_eq!(look_up(&file, &["base", "word"]), b"x\0\0(s)");
    let by_desktop = b"\x04r\x01\xff\0\0\0\0d\0\0\0\0\0\0\0D\0\0\0\0\0\0\0\x05\0y\x02\x0c\0(y(y(yy))(ya{sv}))";
    assert_eq!(look_up(&file, &["app", "size"]), by_desktop);
}

#[test]
fn a_faulty_file_is_named_and_the_others_stay() {
    let faulty = "<schemalist><schema id='x'><key name='k' enum='absent'/></schema></schemalist>";
    let mut omissions = BTreeSet::new();
    let file = compile(&[("f".into(), faulty.into()), ("a".into(), SCHEMAS.into())], &[], &mut omissions);
    assert_eq!(file, compiled(""));
    let expected = "GSettings lacks schemas of f: the key k is faulty, since absent is not defined";
    assert_eq!(Vec::from_iter(omissions), [expected]);
}
