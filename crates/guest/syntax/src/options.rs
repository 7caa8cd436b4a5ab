//! Command lines in GNU's style: clusters, long options, `--`, and options after operands.
//!
//! Long options cannot be abbreviated, because a later option could change what an abbreviation means.

use crate::Outcome;
use crate::text::{join, quoted};
use alloc::vec::Vec;

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Nothing,
    /// `-t DIR`, `-tDIR`, `--target DIR` or `--target=DIR`.
    Value,
    /// Only as `--name=VALUE`; the short form takes none.
    OptionalValue,
}

/// An option: its letters, its long name (either may be empty), its value, and what the program calls it.
pub struct Spec<Key>(pub &'static str, pub &'static str, pub Takes, pub Key);

pub struct CommandLine<'a, Key> {
    /// In the order given.
    pub options: Vec<(Key, Option<&'a [u8]>)>,
    pub operands: Vec<&'a [u8]>,
}

/// Parses the arguments that follow the program's name. The error is a message that names the option at fault.
pub fn parse<'a, Key: Copy>(
    specs: &[Spec<Key>],
    mut args: impl Iterator<Item = &'a [u8]>,
) -> Outcome<CommandLine<'a, Key>> {
    let mut line = CommandLine { options: Vec::new(), operands: Vec::new() };
    while let Some(arg) = args.next() {
        match arg {
            b"--" => line.operands.extend(&mut args),
            [b'-', b'-', long @ ..] => {
                let mut parts = long.splitn(2, |byte| *byte == b'=');
                let (name, attached) = (parts.next().unwrap_or_default(), parts.next());
                let shown = &arg[..name.len() + 2];
                let spec = specs.iter().find(|spec| !name.is_empty() && spec.1.as_bytes() == name);
                let &Spec(_, _, takes, key) = spec.ok_or_else(|| unsupported(shown))?;
                let value = match (takes, attached) {
                    (Takes::Nothing, Some(_)) => return Err(join!("option ", quoted(shown), " takes no value")),
                    (Takes::Value, None) => Some(args.next().ok_or_else(|| lacks_value(shown))?),
                    _ => attached,
                };
                line.options.push((key, value));
            }
            [b'-', cluster @ ..] if !cluster.is_empty() => {
                for (at, letter) in cluster.iter().enumerate() {
                    let shown = [b'-', *letter];
                    let spec = specs.iter().find(|spec| spec.0.bytes().any(|known| known == *letter));
                    let &Spec(_, _, takes, key) = spec.ok_or_else(|| unsupported(&shown))?;
                    if takes == Takes::Value {
                        let attached = Some(&cluster[at + 1..]).filter(|rest| !rest.is_empty());
                        let value = attached.or_else(|| args.next()).ok_or_else(|| lacks_value(&shown))?;
                        line.options.push((key, Some(value)));
                        break;
                    }
                    line.options.push((key, None));
                }
            }
            _ => line.operands.push(arg),
        }
    }
    Ok(line)
}

fn unsupported(option: &[u8]) -> Vec<u8> {
    join!("option ", quoted(option), " is not supported")
}

fn lacks_value(option: &[u8]) -> Vec<u8> {
    join!("option ", quoted(option), " needs a value")
}
