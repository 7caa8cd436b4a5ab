//! Values that differ by platform, and the platforms that our own programs do not exist for.

use crate::support::*;
use serde_json::{Value, json};

const I386: u16 = 3;
const ARM: u16 = 40;

fn images(folder: &Folder, flags: &[&str]) -> Vec<Built> {
    let digest = folder.run(&[&["build", "--out", "out"], flags].concat());
    let index: Value = serde_json::from_slice(&blob(&folder.path("out"), digest.trim_end())).unwrap();
    let read = |entry: &Value| Built::read(&folder.path("out"), entry["digest"].as_str().unwrap());
    index["manifests"].as_array().unwrap().iter().map(read).collect()
}

fn texts(folder: &Folder, flags: &[&str]) -> Vec<String> {
    images(folder, flags).iter().map(|image| image.text("/x").to_owned()).collect()
}

/// A 32-bit program with one section besides that of their names.
fn elf32(machine: u16, (name, body): (&str, &[u8])) -> Vec<u8> {
    let names = format!("\0{name}\0");
    let (names_at, body_at) = (52 + 3 * 40, 52 + 3 * 40 + names.len() as u32);
    let mut file = [&b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0\x02\0"[..], &machine.to_le_bytes()].concat();
    file.extend([1_u32, 0x1000, 0, 52, 0].into_iter().flat_map(u32::to_le_bytes));
    file.extend([52_u16, 32, 0, 40, 3, 1].into_iter().flat_map(u16::to_le_bytes));
    let section = |name, kind, offset, size: usize| [name, kind, 0, 0, offset, size as u32, 0, 0, 1, 0];
    let sections = [[0; 10], section(0, 3, names_at, names.len()), section(1, 1, body_at, body.len())];
    file.extend(sections.as_flattened().iter().flat_map(|word| word.to_le_bytes()));
    [&file, names.as_bytes(), body].concat()
}

fn go_program(version: u8) -> Vec<u8> {
    elf32(ARM, (".go.buildinfo", format!("build\tGOARCH=arm\nbuild\tGOARM={version}\n").as_bytes()))
}

#[test]
fn the_built_in_variables_have_the_names_of_uname_and_goreleaser() {
    let folder = Folder::with(&format!(
        "{BARE}platforms = ['amd64', 'arm64', 's390x', '386', 'arm/v6', 'amd64/v3']
        add = [{{ text = '{{{{arch}}}}{{{{variant}}}} {{{{machine}}}} {{{{goreleaser}}}}', to = '/x' }}]"
    ));
    let expected = [
        "amd64 x86_64 linux_amd64_v1",
        "arm64 aarch64 linux_arm64_v8.0",
        "s390x s390x linux_s390x",
        "386 i686 linux_386_sse2",
        "armv6 armv6l linux_arm_6",
        "amd64v3 x86_64 linux_amd64_v3",
    ];
    assert_eq!(texts(&folder, &[]), expected);
    let own = Folder::with("vars.variant = 'own'\nadd = [{ text = '{{variant}}', to = '/x' }]");
    assert_eq!(own.build().text("/x"), "own");
}

#[test]
fn a_variable_or_a_path_is_a_table_of_platforms() {
    let start = format!("{BARE}platforms = ['linux/arm64', 'linux/riscv64']\n");
    let cpu = "vars.cpu = { aarch64 = 'a-{{extra}}', 'linux/riscv64' = 'r' }\n";
    let folder = Folder::with(&format!("{start}{cpu}add = [{{ text = '{{{{cpu}}}}', to = '/x' }}]"));
    assert_eq!(texts(&folder, &["--var", "extra=1"]), ["a-1", "r"]);
    assert_eq!(texts(&folder, &["--var", "cpu=all"]), ["all", "all"]);
    let lacking = folder.fail(&["build", "--out", "out", "--platform", "386"]);
    assert_mentions(&lacking, &["vars.cpu", "no value for linux/386", "default", "image.toml:4"]);

    folder.write("one", "1").write("two", "2");
    folder.write("image.toml", format!("{start}add = [{{ path = {{ arm64 = 'one', default = 'two' }}, to = '/x' }}]"));
    assert_eq!(texts(&folder, &[]), ["1", "2"]);
    folder.write("image.toml", format!("{start}vars.cpu.arm46 = 'x'")).refuse(&["unknown platform \"arm46\""]);
}

#[test]
fn an_entry_for_some_platforms_needs_values_only_for_those() {
    let folder = Folder::with(
        "platforms = ['amd64', '386']\nruntime.init = { default = true, 386 = false }\nvars.only.386 = 'old'
        add = [{ text = '{{only}}', to = '/x', platforms = ['386'] }]",
    );
    let has = Vec::from_iter(images(&folder, &[]).iter().map(|it| [it.has("/x"), it.has("/usr/bin/scratchkit-init")]));
    assert_eq!(has, [[false, true], [true, false]]);
}

fn with_programs() -> Folder {
    let folder = Folder::with(
        "platforms = ['arm/v7', '386', 'arm/v6']\nruntime.init = false\nconfig.entrypoint = ['/app']
        add = [{ path = 'dist/app_{{goreleaser}}', to = '/app', mode = '0755' }]",
    );
    folder.write("dist/app_linux_386_sse2", elf32(I386, (".text", b"")));
    folder.write("dist/app_linux_arm_6", go_program(6)).write("dist/app_linux_arm_7", go_program(6));
    folder
}

#[test]
fn older_processors_get_images_of_their_own() {
    let folder = with_programs();
    let described = |image: &Built| json!([image.config["architecture"], image.config["variant"]]);
    let described = Vec::from_iter(images(&folder, &[]).iter().map(described));
    assert_eq!(described, [json!(["arm", "v7"]), json!(["386", null]), json!(["arm", "v6"])]);
    folder.run(&["check", "out"]);
    Folder::with("platforms = ['arm/v6']").refuse(&["does not exist for linux/arm/v6", "init = false"]);
}

#[test]
fn their_programs_are_checked() {
    with_programs().write("dist/app_linux_386_sse2", elf(X86_64, None)).refuse(&["linux/amd64", "is for linux/386"]);
    with_programs().write("dist/app_linux_arm_6", go_program(7)).refuse(&["linux/arm/v7", "is for linux/arm/v6"]);
}
