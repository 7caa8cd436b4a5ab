//! Which argument of an interpreter is its script. Each row follows the interpreter's own manual.

pub(super) struct Interpreter {
    /// Without a version at the end.
    names: &'static [&'static str],
    /// Options after which there is no script, or none that a build can find.
    no_script: &'static [&'static str],
    /// Options with a value, which is the rest of the word or else the next word.
    with_value: &'static [&'static str],
    /// Options whose value, if they have one, is the rest of the word.
    with_rest: &'static [&'static str],
    /// Options whose value is the script.
    with_script: &'static [&'static str],
    /// A first operand is the script. Where it is not, it is the program's text or a class.
    operand_is_script: bool,
    /// Options of one letter can share a word, as in `-Bu`.
    joins_letters: bool,
    /// After a long option that is not listed, only a word with such an ending is known not to be its value.
    endings: &'static [&'static str],
    /// What it also tries after the script's name.
    pub(super) implied_endings: &'static [&'static str],
    /// The variable with the folders in which it also looks for a bare name, and their default.
    pub(super) search: Option<(&'static str, &'static str)>,
}

const USUAL: Interpreter = Interpreter {
    names: &[],
    no_script: &[],
    with_value: &[],
    with_rest: &[],
    with_script: &[],
    operand_is_script: true,
    joins_letters: true,
    endings: &[],
    implied_endings: &[],
    search: None,
};

/// These end any of them before it opens a script.
const INFORMATION: [&str; 3] = ["--help", "--version", "-?"];

#[rustfmt::skip]
const INTERPRETERS: &[Interpreter] = &[
    // -c is the program's text, and -m a module, which may be anywhere on sys.path.
    Interpreter {
        names: &["python", "pypy"],
        no_script: &["-c", "-m", "-h", "-V"],
        with_value: &["-W", "-X", "--check-hash-based-pycs", "--jit"],
        endings: &[".py", ".pyz"],
        ..USUAL
    },
    // It finds its script as `require` does. --test takes patterns, --run a name in package.json, and `inspect` is a command.
    Interpreter {
        names: &["node", "nodejs"],
        no_script: &["-e", "--eval", "-p", "--print", "-h", "-v", "--test", "--run", "--entry-url", "--snapshot-blob", "inspect"],
        with_value: &["-r", "--require", "--import", "--loader", "--experimental-loader", "-C", "--conditions", "--env-file", "--watch-path"],
        endings: &[".js", ".mjs", ".cjs", ".ts", ".mts"],
        implied_endings: &[".js", ".json", ".node"],
        ..USUAL
    },
    // -S searches PATH, and -C, -X and -x change the folder first.
    Interpreter {
        names: &["ruby"],
        no_script: &["-e", "-S", "-C", "-X", "-x", "-h"],
        with_value: &["-I", "-r", "-E", "--enable", "--disable", "--encoding"],
        with_rest: &["-0", "-F", "-i", "-K", "-W"],
        endings: &[".rb"],
        ..USUAL
    },
    // -S searches PATH. The digits after -l and -0 pass as options of their own.
    Interpreter {
        names: &["perl"],
        no_script: &["-e", "-E", "-S", "-h", "-v", "-V"],
        with_value: &["-I"],
        with_rest: &["-C", "-d", "-D", "-F", "-i", "-m", "-M", "-x"],
        endings: &[".pl"],
        ..USUAL
    },
    // -S serves a folder, and after `--` come the arguments of a script on the standard input.
    Interpreter {
        names: &["php"],
        no_script: &["-r", "--run", "-B", "-R", "-E", "-S", "--server", "-a", "-h", "-i", "-m", "-v", "--"],
        with_value: &["-c", "--php-ini", "-d", "--define", "-t", "-z"],
        with_script: &["-f", "--file", "-F"],
        endings: &[".php", ".phar"],
        ..USUAL
    },
    // A script may follow -e. LuaJIT's -b compiles files.
    Interpreter {
        names: &["lua", "luajit"],
        no_script: &["-b"],
        with_value: &["-e", "-l", "-j"],
        with_rest: &["-O"],
        endings: &[".lua"],
        ..USUAL
    },
    // Without -jar, the operand is a class. Its long options have one dash.
    Interpreter {
        names: &["java"],
        no_script: &["-m", "--module", "-version", "-help", "-h"],
        with_value: &["-cp", "-classpath", "--class-path", "-p", "--module-path", "--add-modules", "--add-opens", "--add-exports", "--add-reads"],
        with_script: &["-jar"],
        operand_is_script: false,
        joins_letters: false,
        ..USUAL
    },
    // -c is the program's text, and -s reads it from the standard input. bash also searches PATH for a script.
    Interpreter {
        names: &["sh", "ash", "dash", "bash", "ksh", "mksh", "zsh"],
        no_script: &["-c", "-s"],
        with_value: &["-o", "-O", "--rcfile", "--init-file"],
        endings: &[".sh", ".bash"],
        search: Some(("PATH", scratchkit_oci::DEFAULT_PATH)),
        ..USUAL
    },
    // It has one option. Any other word with a dash goes to a program on the standard input.
    Interpreter { names: &["tclsh", "wish"], with_value: &["-encoding"], joins_letters: false, endings: &[".tcl"], ..USUAL },
    // Without -f, the operand is the program's text. gawk also searches AWKPATH, and tries the name with `.awk`.
    Interpreter {
        names: &["awk", "gawk", "mawk", "nawk", "original-awk"],
        with_value: &["-F", "-v", "-W", "-e", "-i", "-l", "--assign", "--field-separator"],
        with_rest: &["-d", "-D", "-L", "-o", "-p"],
        with_script: &["-f", "--file", "-E", "--exec"],
        operand_is_script: false,
        implied_endings: &[".awk"],
        search: Some(("AWKPATH", "/usr/share/awk")),
        ..USUAL
    },
];

impl Interpreter {
    /// `name` is a file's name, such as `python3.13`.
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
        INTERPRETERS.iter().find(|interpreter| interpreter.names.contains(&name))
    }

    /// `None` if the arguments name no script, or if it cannot be told which they name.
    pub(super) fn script<'word>(&self, arguments: &[&'word str]) -> Option<&'word str> {
        let (mut words, mut may_be_value) = (arguments.iter().copied(), false);
        loop {
            let word = words.next().filter(|word| *word != "-" && !self.ends_search(word))?;
            if word == "--" {
                return words.next().filter(|word| self.operand_is_script && *word != "-");
            }
            if !word.starts_with('-') {
                // A shell turns an option off with `+`.
                let is_sure = !may_be_value || self.endings.iter().any(|ending| word.ends_with(ending));
                return Some(word).filter(|_| self.operand_is_script && is_sure && !word.starts_with('+'));
            }
            may_be_value = false;
            for (option, rest) in self.options_in(word) {
                let option = option.as_str();
                if self.ends_search(option) {
                    return None;
                } else if self.with_script.contains(&option) {
                    return rest
                        .or_else(|| words.find(|word| *word == "-" || !word.starts_with('-')))
                        .filter(|it| *it != "-");
                } else if self.with_value.contains(&option) {
                    rest.or_else(|| words.next());
                    break;
                } else if self.with_rest.contains(&option) {
                    break;
                }
                may_be_value = option.len() > 2 && rest.is_none() || !self.joins_letters;
            }
        }
    }

    fn ends_search(&self, word: &str) -> bool {
        self.no_script.contains(&word) || INFORMATION.contains(&word)
    }

    /// Each option that a word may hold, with what follows it there.
    fn options_in<'word>(&self, word: &'word str) -> Vec<(String, Option<&'word str>)> {
        if word.starts_with("--") || !self.joins_letters {
            let (option, value) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            return vec![(option.to_owned(), value)];
        }
        let rest = |start: usize| Some(&word[start..]).filter(|rest| !rest.is_empty());
        word.char_indices().skip(1).map(|(at, letter)| (format!("-{letter}"), rest(at + letter.len_utf8()))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_is_told_from_options_and_their_values() {
        // A star marks the script.
        let commands = [
            "python3.13 -Bu -W ignore -Xdev *main.py -c x",
            "python3 -um http.server 8000",
            "python3 -cpass x",
            "python3 - x",
            "python3 -- *-odd",
            "python3 -u",
            "node --require ./a.js --max-old-space-size=99 *server",
            "node --enable-source-maps *a.mjs",
            "node --title mine a.js",
            "node --eval=1 a.js",
            "nodejs inspect a.js",
            "ruby3.1 -I lib -rjson -W0 *a",
            "ruby -C /app a.rb",
            "perl5.36.0 -Mfeature=say -wl012 -i.bake *a",
            "perl -lane print file",
            "php8.2 -d a=1 *a.php",
            "php -n -f *a",
            "php -S 0:80 -t public",
            "php -- a",
            "lua5.4 -e x=1 -l m *a",
            "java -Xmx1g -Dc=d -cp lib -jar *a.jar b",
            "java -jar -Xmx1g *a.jar",
            "java -cp lib Main -jar a.jar",
            "java @options -jar a.jar",
            "bash -euo pipefail *run",
            "dash -ec true x",
            "bash +o history run",
            "tclsh8.6 -encoding utf-8 *a",
            "tclsh -x a",
            "gawk -F : -v a=1 -f *a data",
            "awk {print} -f a",
        ];
        for command in commands {
            let plain = command.replace('*', "");
            let words = Vec::from_iter(plain.split(' '));
            let marked = command.split(' ').find_map(|word| word.strip_prefix('*'));
            assert_eq!(Interpreter::named(words[0]).unwrap().script(&words[1..]), marked, "{command}");
        }
        assert!(["php-fpm8.2", "python3-config", "sha256"].iter().all(|name| Interpreter::named(name).is_none()));
    }
}
