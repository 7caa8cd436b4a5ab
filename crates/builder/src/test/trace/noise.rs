//! The paths that programs try as a matter of course, and do well without.

use scratchkit_common::Result;
use scratchkit_tree::{ImagePath, Patterns};

/// No image has files below these.
const OF_THE_KERNEL: [&str; 3] = ["proc", "sys", "dev"];

/// Interpreters try one module under several of these endings, and any of them ends the search.
pub(super) const MODULE_ENDINGS: [&str; 12] =
    [".js", ".mjs", ".cjs", ".json", ".node", ".rb", ".so", ".pm", ".pmc", ".py", ".pyc", ".lua"];

/// Patterns as in `.gitignore`, each row with the reason why a miss means nothing.
const USUAL: &[&[&str]] = &[
    // The loader's optional files: without them, it searches its default folders.
    &["/etc/ld.so.{preload,cache,nohwcap}", "/etc/ld-musl-*.path", "/etc/suid-debug"],
    // The loader tries a folder for each feature of the processor first. Up to glibc 2.36, there were more of them.
    &["glibc-hwcaps", "**/{lib,lib64,*-linux-gnu*}/{tls,haswell,xeon_phi,avx512_1,x86_64,aarch64,atomics}"],
    // An engine or a cluster supplies these, and no image should.
    &["/etc/{resolv.conf,hostname,machine-id,mtab}", "/var/lib/dbus/machine-id", "/.dockerenv", "/run/.containerenv"],
    &["/run/secrets", "/run/systemd", "/run/nscd"],
    // Programs make their own files here.
    &["/tmp/*", "/var/tmp/*"],
    // glibc's resolver has defaults for these.
    &["/etc/{host.conf,gai.conf}"],
    // Without a local zone, the time is UTC. glibc looks for a file even where TZ holds a rule, such as UTC0.
    &["/etc/{localtime,timezone}", "/usr/share/zoneinfo/{posixrules,UTC0}"],
    // glibc looks for an archive and for aliases before a locale's own folder. Python also tries the name UTF-8.
    &["/usr/lib/locale/{locale-archive,UTF-8,C}", "locale.alias"],
    // Without a translation, messages are in English.
    &["*.mo", "/usr/share/locale-langpack"],
    // glibc reads its list of converters if there is no cache of it. coreutils had a list of other names for them.
    &["gconv-modules.{cache,d}", "charset.alias"],
    // Whether the machine has SELinux, or a policy for cryptography.
    &["/etc/selinux", "/selinux", "/etc/{gcrypt,gnutls,crypto-policies}", "/etc/system-fips"],
    // Python compiles a source that has no cached form, and tries each form of a package's first module.
    &["__pycache__", "__init__.*"],
    // Python asks whether it is in a virtual environment, in its own build folder, or zipped.
    &["pyvenv.cfg", "pybuilddir.txt", "*._pth", "**/Modules/Setup.local", "python[23]*.zip"],
    // Folders for the modules that an administrator may install beside the distribution's.
    &["/usr/local/lib/python*", "/usr/local/{lib,share}/**/{perl,site_perl,site_ruby}"],
    // Python's mimetypes reads the lists of web servers too.
    &["**/{httpd,apache,apache2,netscape}/**/mime.types", "/usr/local/etc/mime.types"],
    // Node asks each folder above a module for its settings.
    &["package.json"],
    // Perl tries a compiled module, a file to run before a library, and subfolders for its own build and version.
    &["*.pmc", "*.bs", "**/perl*/**/*-thread-multi*", "**/perl-base/5.*"],
    // Ruby resolves the names of its built-in features as if they were files.
    &["{enumerator,fiber,rational,complex}.so", "{thread,ruby2_keywords}.rb"],
    // Debian's ICU looks for newer time zones than the ones built into it.
    &["/usr/share/zoneinfo-icu"],
    // The Java VM's files for debugging, and its optional archive of classes.
    &[".hotspotrc", ".hotspot_compiler", "classes*.jsa"],
    // Whether the working folder is in a repository.
    &[".git"],
    // Users' own settings, which HOME need not point at.
    &["/.*", "/root/.*", "/home/*/.*"],
];

/// Programs ask for these folders on the way along a search path. A miss of something in them does count.
const USUAL_FOLDERS: [&str; 3] =
    ["/usr/local", "/usr/local/{bin,sbin,etc,lib,share}", "/usr/lib/python3.*/dist-packages"];

pub(super) struct Noise {
    usual: Patterns,
    folders: Patterns,
    home: ImagePath,
    mounted: Vec<ImagePath>,
}

impl Noise {
    pub(super) fn new(home: ImagePath, mounted: Vec<ImagePath>) -> Result<Self> {
        Ok(Self { usual: Patterns::new(USUAL.concat())?, folders: Patterns::new(USUAL_FOLDERS)?, home, mounted })
    }

    pub(super) fn is_of_the_kernel(path: &ImagePath) -> bool {
        path.names().next().is_some_and(|top| OF_THE_KERNEL.iter().any(|name| name.as_bytes() == top))
    }

    pub(super) fn covers(&self, path: &ImagePath) -> bool {
        let name_below = |folder: &ImagePath| {
            let mut names = path.names();
            folder.names().all(|name| names.next() == Some(name)).then(|| names.next())?
        };
        Self::is_of_the_kernel(path)
            || self.usual.cover(path.relative(), false)
            || self.folders.last_match(path.relative(), true).is_some()
            || name_below(&self.home).is_some_and(|name| name.starts_with(b"."))
            || self.mounted.iter().any(|folder| name_below(folder).is_some())
    }
}
