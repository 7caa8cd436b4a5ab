//! `$(( ))`, without its assignments.

use super::state::Shell;
use crate::syntax::is_name;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 8] =
    [&["||"], &["&&"], &["|"], &["&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];
/// It bounds how deep parentheses nest.
const MAX_LENGTH: usize = 500;

impl Shell<'_> {
    pub(super) fn calculate(&self, expression: &str) -> Option<i64> {
        let compact = expression.replace([' ', '\t', '\n'], "");
        let mut rest = Some(compact.as_str()).filter(|text| text.len() <= MAX_LENGTH)?;
        self.binary(&mut rest, 0).filter(|_| rest.is_empty())
    }

    fn binary(&self, rest: &mut &str, level: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand(rest) };
        let mut left = self.binary(rest, level + 1)?;
        let is_next = |rest: &str, sign: &str| {
            rest.starts_with(sign) && !(sign.len() == 1 && "|&".contains(sign) && rest[1..].starts_with(sign))
        };
        while let Some(sign) = operators.iter().find(|sign| is_next(rest, sign)) {
            *rest = &rest[sign.len()..];
            left = apply(left, sign, self.binary(rest, level + 1)?)?;
        }
        Some(left)
    }

    fn operand(&self, rest: &mut &str) -> Option<i64> {
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let (token, after) = rest.split_at_checked(length.max(1))?;
        *rest = after;
        match token {
            "-" => self.operand(rest)?.checked_neg(),
            "!" => Some(i64::from(self.operand(rest)? == 0)),
            "(" => {
                let value = self.binary(rest, 0)?;
                *rest = rest.strip_prefix(')')?;
                Some(value)
            }
            _ if is_name(token) => {
                self.variable(token).filter(|it| !it.is_empty()).map_or(Some(0), |it| it.trim().parse().ok())
            }
            _ => i64::from_str_radix(token, if token.starts_with('0') { 8 } else { 10 }).ok(),
        }
    }
}

fn apply(left: i64, sign: &str, right: i64) -> Option<i64> {
    match sign {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "|" => Some(left | right),
        "&" => Some(left & right),
        "||" => Some(i64::from(left != 0 || right != 0)),
        "&&" => Some(i64::from(left != 0 && right != 0)),
        "!=" => Some(i64::from(left != right)),
        _ => Some(i64::from(sign.contains(["<", "=", ">"][(left.cmp(&right) as i8 + 1) as usize]))),
    }
}
