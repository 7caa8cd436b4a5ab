//! File modes as chmod takes them: `0640`, or `u+x,go=r`.

const SET_IDS: u32 = 0o6000;
const ALL: u32 = 0o7777;

/// A valid octal or symbolic mode.
#[derive(Clone, Copy)]
pub struct ModeChange<'a>(&'a [u8]);

impl<'a> ModeChange<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        evaluate(text, 0, false, 0).map(|_| Self(text))
    }

    /// The permissions that result from `mode`. The umask limits only clauses that name nobody, such as `+w`.
    pub fn apply(self, mode: u32, is_folder: bool, umask: u32) -> u32 {
        evaluate(self.0, mode & ALL, is_folder, umask).unwrap_or(mode)
    }
}

fn evaluate(text: &[u8], mode: u32, is_folder: bool, umask: u32) -> Option<u32> {
    if text.first()?.is_ascii_digit() {
        // As in GNU, a folder keeps its set-ID bits unless five digits are given.
        let kept = if is_folder && text.len() < 5 { mode & SET_IDS } else { 0 };
        let push = |value: u32, digit: &u8| Some(value * 8 + char::from(*digit).to_digit(8)?).filter(|sum| *sum <= ALL);
        return Some(text.iter().try_fold(0, push)? | kept);
    }
    text.split(|byte| *byte == b',').try_fold(mode, |mode, clause| apply_clause(clause, mode, is_folder, umask))
}

fn apply_clause(clause: &[u8], mut mode: u32, is_folder: bool, umask: u32) -> Option<u32> {
    let is_operator = |byte: &u8| matches!(byte, b'+' | b'-' | b'=');
    let (classes, mut actions) = clause.split_at(clause.iter().position(is_operator)?);
    let who = classes.iter().try_fold(0, |who, class| Some(who | class_bits(*class)?))?;
    while let [operator, rest @ ..] = actions {
        let letters;
        (letters, actions) = rest.split_at(rest.iter().position(is_operator).unwrap_or(rest.len()));
        let bits = permission_bits(letters, mode, is_folder)? & if who == 0 { ALL & !umask } else { who };
        let cleared = if who == 0 { ALL } else { who } & if is_folder { !SET_IDS } else { ALL };
        mode = match operator {
            b'+' => mode | bits,
            b'-' => mode & !bits,
            _ => mode & !cleared | bits,
        };
    }
    Some(mode)
}

fn class_bits(class: u8) -> Option<u32> {
    match class {
        b'u' => Some(0o4700),
        b'g' => Some(0o2070),
        b'o' => Some(0o1007),
        b'a' => Some(ALL),
        _ => None,
    }
}

fn permission_bits(letters: &[u8], mode: u32, is_folder: bool) -> Option<u32> {
    let copied = |shift: u32| Some((mode >> shift & 7) * 0o111);
    let bits_of = |letter: &u8| match letter {
        b'r' => Some(0o444),
        b'w' => Some(0o222),
        b'X' if !is_folder && mode & 0o111 == 0 => Some(0),
        b'x' | b'X' => Some(0o111),
        b's' => Some(SET_IDS),
        b't' => Some(0o1000),
        _ => None,
    };
    match letters {
        b"u" => copied(6),
        b"g" => copied(3),
        b"o" => copied(0),
        _ => letters.iter().try_fold(0, |bits, letter| Some(bits | bits_of(letter)?)),
    }
}
