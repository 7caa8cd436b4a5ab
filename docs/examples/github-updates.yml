# For .github/workflows/updates.yml. Four times a day, it looks for updates to the images in images/*/image.toml. It
# locks, builds, tests and pushes those that have any, and then pushes the new locks to the default branch.
# The repository's variables say where scratchkit is: SCRATCHKIT_URL, and its checksum, SCRATCHKIT_SHA256.
name: updates

on:
  schedule:
    - cron: "23 */6 * * *" # in UTC, and away from the full hour, when runs are delayed most
  workflow_dispatch:

permissions:
  contents: write # for the commit of the locks

concurrency: updates

defaults:
  run:
    shell: bash # with pipefail; a container's default is sh

jobs:
  update:
    runs-on: ubuntu-24.04
    container:
      image: debian:trixie # it has Debian's mirrors and keys, which the runner's Ubuntu lacks
      options: --privileged # the tests start containers of their own
    env:
      SCRATCHKIT_CACHE: /var/cache/scratchkit
      SCRATCHKIT_AUTH_HOST: registry.example.com
      SCRATCHKIT_AUTH_USER: ${{ secrets.REGISTRY_USER }}
      SCRATCHKIT_AUTH_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
    steps:
      - name: Install scratchkit and the tools
        env:
          SCRATCHKIT_URL: ${{ vars.SCRATCHKIT_URL }}
          SCRATCHKIT_SHA256: ${{ vars.SCRATCHKIT_SHA256 }}
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bubblewrap ca-certificates curl git jq zstd
          curl --fail --location --output /usr/local/bin/scratchkit "$SCRATCHKIT_URL"
          echo "$SCRATCHKIT_SHA256  /usr/local/bin/scratchkit" | sha256sum --check
          chmod +x /usr/local/bin/scratchkit
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v7
      - uses: actions/cache@v5
        with:
          path: /var/cache/scratchkit
          key: scratchkit-${{ github.run_id }} # an entry is never replaced, so each run saves its own
          restore-keys: scratchkit-

      - name: Check
        id: check
        run: |
          status=0
          scratchkit lock --check --json images/*/image.toml >"$RUNNER_TEMP/check.json" || status=$?
          # An image whose base is about to change waits for the next run, which finds the new base.
          jq '[.definitions[] | select(.state != "current" and .state != "failed")] | [.[].references[]?] as $changing
            | .[] | select(.base | IN($changing[]) | not)' "$RUNNER_TEMP/check.json" >"$RUNNER_TEMP/due.json"
          jq -r .definition "$RUNNER_TEMP/due.json" >"$RUNNER_TEMP/affected"
          jq -r '.definition as $definition | .updates[]
            | "- \($definition): \(.name // .source) \(.old // "none") -> \(.new // "none")"
              + (if .security then " (security)" else "" end)' "$RUNNER_TEMP/due.json" |
            sort --unique | tee "$RUNNER_TEMP/updates" >>"$GITHUB_STEP_SUMMARY"
          echo "status=$status" >>"$GITHUB_OUTPUT"
          echo "affected=$(wc -l <"$RUNNER_TEMP/affected")" >>"$GITHUB_OUTPUT"
      - name: Lock
        if: steps.check.outputs.affected != '0'
        run: |
          mapfile -t affected <"$RUNNER_TEMP/affected"
          scratchkit lock --update "${affected[@]}"
          git add -- 'images/*.lock'
          { printf 'Update the locks\n\n'; cat "$RUNNER_TEMP/updates"; } |
            git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
              commit --file -
          echo "SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)" >>"$GITHUB_ENV"
      - name: Build and test
        if: steps.check.outputs.affected != '0'
        run: |
          mapfile -t affected <"$RUNNER_TEMP/affected"
          scratchkit build --locked --test --out "$RUNNER_TEMP/layout" --json "${affected[@]}" >"$RUNNER_TEMP/built.json"
      - name: Show what changes for those who pull
        if: steps.check.outputs.affected != '0'
        run: |
          jq -r '[.] | flatten[].references[0]' "$RUNNER_TEMP/built.json" | while read -r image; do
            printf '\n### %s\n\n~~~text\n' "$image"
            # 1 means that they differ, and 2 that one cannot be read. Neither may hold up a fix.
            scratchkit diff "$image" "$RUNNER_TEMP/layout:$image" 2>&1 || [ $? = 1 ] ||
              echo 'Not compared, as happens before the first push.'
            echo '~~~'
          done | tee --append "$GITHUB_STEP_SUMMARY"
      - name: Push the images, and then the locks
        if: steps.check.outputs.affected != '0'
        run: |
          scratchkit push "$RUNNER_TEMP/layout"
          git push
      - name: Fail if a definition could not be checked
        env:
          STATUS: ${{ steps.check.outputs.status }}
        run: |
          scratchkit cache prune --older-than 7d
          test "$STATUS" -le 1
