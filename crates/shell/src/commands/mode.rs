//! The modes of `chmod`, in octal or in letters.

pub(super) fn apply(text: &str, mut mode: u32, is_folder: bool) -> Option<u32> {
    if let Ok(number) = u32::from_str_radix(text, 8) {
        // As in GNU's chmod, a short number leaves a folder its setgid bit.
        let kept = if is_folder && text.len() < 5 { mode & 0o6000 } else { 0 };
        return (number <= 0o7777).then_some(number | kept);
    }
    for clause in text.split(',') {
        let (who, mut actions) = clause.split_at(clause.find(['+', '-', '='])?);
        let class = |c| "ugoa".find(c).map(|place| [0o4700, 0o2070, 0o1007, 0o7777][place]);
        let classes = who.chars().try_fold(if who.is_empty() { 0o7755 } else { 0 }, |all, c| Some(all | class(c)?))?;
        while let Some((sign, rest)) = actions.split_at_checked(1) {
            let (letters, later) = rest.split_at(rest.find(['+', '-', '=']).unwrap_or(rest.len()));
            let right = |c| match c {
                'X' => Some(if is_folder || mode & 0o111 != 0 { 0o111 } else { 0 }),
                'u' | 'g' | 'o' => "ogu".find(c).map(|place| (mode >> (3 * place) & 7) * 0o111),
                _ => "rwxst".find(c).map(|place| [0o444, 0o222, 0o111, 0o6000, 0o1000][place]),
            };
            let bits = classes & letters.chars().try_fold(0, |all, c| Some(all | right(c)?))?;
            mode = match sign {
                "+" => mode | bits,
                "-" => mode & !bits,
                _ => mode & !classes | bits,
            };
            actions = later;
        }
    }
    Some(mode)
}
