//! `cp`, `ln` and `mkdir` beside GNU's.

use crate::gnu::{compare_all, table};
use scratchkit_tests::Seeded;

const CP: &str = "
    | s/f | s/f d/new | s/f d | s/f d/ | s/f d/f | s/f d/new/ | s/f d/f/ | s/f no/new | s/f s/x d | s/f s/x d/f | s/no s/f d
    | s/f s/f | s/f s/link | s/link s/f | -P s/link s/f | -P s/link s/link | s/tree/h1 s/tree/h2 | -f s/f s/f | s/f s/f d
    | s/f '' | '' d | s/f s/odd/f d | s/f d/link | s/f d/dangling | -f s/f d/dangling | s/f d/loop | -f s/f d/loop
    | s/f d/ro | -f s/x d/ro | s/f d/closed | s/secret d | s/suid d | -p s/suid d | -p s/foreign d | s/x d | s/tree d
    | -r s/tree d/new | -R s/tree d | -r s/tree/. d/empty | -r s/tree/ d/new/ | -rT s/tree d/empty | -r s/tree d/f
    | -a s/tree d/new | -a s/tree/. d/tree | -a s/tree/. d/tolink | -aT s/tree d/tolink | -a s/tree/ro/.. d/empty
    | -a s d/new | -r s d/shared | -a s/odd d | -r s/odd d | -rL s/tree d/new | -aL s/tree d/new | -rH s/tolink d/new
    | -r s/tolink d/new | -r s/tolink/ d/new | -rL s/odd d | -P s/link d/f | -d s/tree/h1 s/tree/h2 d | s/dangling d/new
    | -n s/f d/f | -n s/f d/new | -rn s/tree d | -u s/f d/f | -u s/f d/newer | -t d s/f s/x | -td s/f | -t d/f s/f
    | -t d -t d s/f | -T s/f d | -T s/f s/x d | -Tt d s/f | s/f d/new -p | --target-directory=d -- s/f | -p s/tree/a d/f
    | --preserve=mode s/f d/f | --preserve=timestamps,ownership s/x d/f | --preserve=xattr s/ro d/new | --preserve=all s/f d
    | --no-preserve=mode s/x d/new | -a --no-preserve=ownership s/tree d/new | -r --no-preserve=all s/tree d/new
    | --remove-destination s/f d/link | --remove-destination s/f s/link | --remove-destination s/f s/f | -r s/tree s
    | --remove-destination s/link s/f | -v s/f s/x d | -rv s/tree/ro d | /dev/null d/f | s/f /dev/null";

const LN: &str = "
    | -s a d/new | -s a d/f | -sf a d/f | -s a d | -s a b d | -s a b d/f | -s s/f | -sf a d/tolink | -sfn a d/tolink
    | -sn a d/tolink | -sfn a d/tree | -sfT a d/tree | -sf a d/dangling | -sf d/f d/f | -sf d/f d/link | -sf a d/loop
    | -s a/b/ d | -s a d/new/ | -s a no/new | -s '' d/new | -s a d/closed | -st d a b | -sT a | -sv a d/new | -sf a/x b/x d/empty
    | s/f d/new | s/f d/f | -f s/f d/f | -f s/f s/f | -f s/tree/h1 s/tree/h2 | s/tree d/new | s/no d/new | s/link d/new
    | -f s/f s/odd/f d | -v s/f d/new";

const MKDIR: &str = "
    | a | a b | d | d a | a/b | -p a/b/c | -p d | -p d/f | -p d/f/a | -p d/tolink/a | -p d/dangling | -p a//b/../c/. | -p ''
    | -p / | a/ | -pv a/b | -p d/closed/a | -m 700 a | -m777 a | -pm 500 a/b | -pm 700 d | -m 1777 a | -m 2750 a | -m 888 a
    | -m 17777 a | -m 755 d/shared/a | -m 00755 d/shared/a | -m g-s d/shared/a | --mode=u=rwx,go=rx a | -m go-w a | -m =rx a
    | -m -w a | -m a=,u+X a | -m u=rw,g=u,o=g-w a | -m g+s,u+s a | -m u a | -m u+q a | -m u+r, a | -m a=rwx,o+t a";

#[test]
fn cp_agrees() {
    compare_all("cp", table(CP, "022"));
}

#[test]
fn ln_agrees() {
    compare_all("ln", table(LN, "022"));
}

#[test]
fn mkdir_agrees() {
    compare_all("mkdir", table(MKDIR, "022").chain(table(MKDIR, "277")));
}

#[test]
fn cp_agrees_on_random_commands() {
    let mut random = Seeded::new(0x5eed);
    let mut pick = move |words: &'static str| random.pick(&words.split(' ').collect::<Vec<_>>());
    let flags = "-r -R -a -a -p -f -n -L -P -H -T -d --preserve=mode --preserve=links --preserve=timestamps \
        --no-preserve=ownership --no-preserve=links --remove-destination";
    let sources =
        "s/f s/x s/ro s/suid s/foreign s/secret s/link s/dangling s/tolink s/tree s/tree/. s/tree/h1 s/tree/ro s/no";
    let destinations = "d d d/ d/new d/new d/f d/ro d/link d/dangling d/tree d/tolink d/empty d/shared d/no/new";
    let cases = (0..300).map(|_| {
        let mut words = Vec::new();
        for (counts, choices) in [("0 1 2 2 3 3", flags), ("1 1 1 2", sources), ("1", destinations)] {
            words.extend((0..pick(counts).parse().unwrap()).map(|_: u8| pick(choices)));
        }
        (words.join(" "), pick("022 077 002"))
    });
    compare_all("cp", cases);
}
