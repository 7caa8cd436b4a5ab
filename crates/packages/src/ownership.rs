//! Which of two packages gets a path that both have, by dpkg's rules.

use crate::diversions::Diversions;
use crate::stanza::Stanza;
use crate::version;
use scratchkit_common::{Error, Result, error};
use scratchkit_tree::{Entry, ImagePath, Kind};

/// What a package says of its right to the files of others.
pub struct Owner {
    control: Stanza,
    diversions: Diversions,
}

/// The outcome for two packages that may be installed together.
pub struct Settlement {
    pub second_wins: bool,
    /// Where the other's file goes. Without this it is dropped.
    pub diverted_to: Option<ImagePath>,
}

/// Two packages have one path, and neither has a right to the other's file.
#[derive(Clone)]
pub struct Clash {
    pub path: ImagePath,
    pub packages: [String; 2],
}

impl Clash {
    pub fn error(&self) -> Error {
        let Self { path, packages: [first, second] } = self;
        error!(
            "the packages {first} and {second} both have {path}, and neither replaces the other",
            hint = "take only one of them, leaving a dependency out with `without`; \
                    or give each its own entry, and write `exclude = [\"{path}\"]` in one"
        )
    }
}

impl Owner {
    pub(crate) fn new(control: Stanza, preinst: &str) -> Self {
        Self { control, diversions: Diversions::of(preinst) }
    }

    pub fn name(&self) -> &str {
        self.control.get("Package")
    }

    /// `None` if dpkg would refuse the second package.
    pub fn settle(path: &ImagePath, first: (&Self, &Entry), second: (&Self, &Entry)) -> Result<Option<Settlement>> {
        for (winner, loser, second_wins) in [(first.0, second.0, false), (second.0, first.0, true)] {
            let diverted_to = winner.diversions.target(path);
            if diverted_to.is_some() || winner.replaces(loser) {
                return Ok(Some(Settlement { second_wins, diverted_to }));
            }
        }
        let is_shared = match (&first.1.kind, &second.1.kind) {
            (Kind::Symlink(a), Kind::Symlink(b)) => path.link_target(a) == path.link_target(b),
            (Kind::File(a), Kind::File(b)) => first.0.is_twin_of(second.0) && a.same_bytes(b)?,
            _ => false,
        };
        Ok(is_shared.then_some(Settlement { second_wins: false, diverted_to: None }))
    }

    /// One package for two architectures, which may be installed side by side.
    fn is_twin_of(&self, other: &Self) -> bool {
        self.name() == other.name() && [self, other].iter().all(|it| it.control.get("Multi-Arch") == "same")
    }

    fn replaces(&self, other: &Self) -> bool {
        self.control.get("Replaces").split(',').any(|relation| {
            let (name, limit) = relation.split_once('(').unwrap_or((relation, ""));
            name.trim().split(':').next() == Some(other.name()) && is_within(other.control.get("Version"), limit)
        })
    }
}

/// `limit` is as `<< 2.0)`, or empty.
fn is_within(version: &str, limit: &str) -> bool {
    let limit = limit.trim().trim_end_matches(')');
    let (operator, bound) = limit.split_at(limit.find(|c| !"<=>".contains(c)).unwrap_or(0));
    let order = version::compare(version, bound.trim());
    match operator {
        "<<" => order.is_lt(),
        "<=" | "<" => order.is_le(),
        "=" => order.is_eq(),
        ">=" | ">" => order.is_ge(),
        ">>" => order.is_gt(),
        _ => true,
    }
}
