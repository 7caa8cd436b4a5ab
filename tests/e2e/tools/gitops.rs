//! Our `git submodule` beside git's own script, and the wrappers beside the programs that they wrap.

use scratchkit_tests::{Shell, required};

const REPOSITORIES: &str = r#"
export HOME=$PWD GIT_CONFIG_NOSYSTEM=1 GIT_AUTHOR_DATE=@1000000000 GIT_COMMITTER_DATE=@1000000000
git config --global user.name A; git config --global user.email a@example.com
git config --global init.defaultBranch main; git config --global protocol.file.allow always
for name in leaf middle top; do
    git init -q $name; mkdir $name/folder; echo $name > $name/folder/file
    [ -z "${last-}" ] || git -C $name submodule -q add ../$last
    git -C $name add .; git -C $name commit -qm $name; last=$name
done
"#;

#[test]
fn git_submodule_does_what_the_script_does() {
    required("git", "git");
    Shell::with(&["git-submodule"]).run(&format!(
        r#"{REPOSITORIES}
        cat > lines <<'END'
.
. init
folder update -i --recursive --depth 1 -j 1
folder status --recursive
. --quiet sync --recursive
. --cached status -- middle
. foreach --recursive git log -1 --format=%s
folder add -b main --name other ../leaf more
. set-branch --branch main middle
. set-url -- middle ../leaf
. -q summary --summary-limit 1
. update --force --checkout -N middle
. absorbgitdirs
. deinit -f --all
. status missing
END
        play() {{
            rm -rf clone; git clone -q top clone
            while read -r folder line; do (cd clone/$folder; "$@" $line 2>&1 && echo 0 || echo $?); done < lines
            cat clone/.gitmodules clone/.git/config; git -C clone status --short
        }}
        play git submodule > theirs; play "$0/bin/git-submodule" > ours
        grep -q 'middle/leaf' ours; diff theirs ours

        fails 'not one of its commands' git-submodule clone
        fails 'not a git repository' git-submodule status
        git init -q --bare bare; (cd bare; fails 'inside a working tree' git-submodule status)
        git config --global --unset protocol.file.allow; git clone -q top guarded; cd guarded
        fails "transport 'file' not allowed" env GIT_PROTOCOL_FROM_USER=1 git-submodule update --init"#
    ));
}

#[test]
fn the_wrappers_give_0_for_what_argocd_reads_from_their_output() {
    required("gpg", "gpg");
    Shell::with(&["git-verify-wrapper", "gpg-wrapper", "git-askpass"]).run(&format!(
        r#"{REPOSITORIES}
        mkdir -m 700 keys; export GNUPGHOME=$PWD/keys
        gpg --list-keys
        same "$(gpg-wrapper --no-autostart --list-keys 0123456789ABCDEF)" 'gpg: error reading key: No public key'
        exits 0 'gpg (GnuPG)' gpg-wrapper --version
        exits 0 'No such file' env PATH=/nowhere "$0/bin/gpg-wrapper" --version

        fails 'one commit or tag' git-verify-wrapper
        exits 128 'not a git repository' git-verify-wrapper HEAD
        cd leaf; same "$(git-verify-wrapper HEAD | od -An -c)" '  \n'
        git tag -a -m plain plain; same "$(git-verify-wrapper plain | od -An -c)" '  \n'
        exits 0 "commit 'missing' not found" git-verify-wrapper missing

        export GIT_ASKPASS=git-askpass GIT_USERNAME=me GIT_PASSWORD='a b$'
        same "$(echo url=https://example.com | git credential fill | tail -2 | xargs)" 'username=me password=a b$'
        fails 'GIT_ASKPASS' git-askpass 'Enter passphrase for key:'
        fails 'GIT_PASSWORD is not set' env -u GIT_PASSWORD git-askpass "Password for 'https://example.com':""#
    ));
}
