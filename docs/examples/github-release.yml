# For .github/workflows/release.yml. A tag such as v1.4.0 builds, tests, pushes and signs all of images/*/image.toml.
# The repository's variables say where scratchkit is: SCRATCHKIT_URL, and its checksum, SCRATCHKIT_SHA256.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read
  id-token: write # cosign signs as this workflow, with no key to keep

concurrency:
  group: release # one at a time, so that a slow release cannot take `latest` from a higher one
  # queue: max # on github.com, this lets more than one release wait; without it, the newest cancels the other

defaults:
  run:
    shell: bash # with pipefail

jobs:
  release:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: docker/setup-qemu-action@v4 # for the tests of other platforms
      - uses: sigstore/cosign-installer@v4.1.2
      - uses: docker/login-action@v4
        with:
          registry: registry.example.com
          username: ${{ secrets.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - name: Let the tests start containers
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install scratchkit
        env:
          URL: ${{ vars.SCRATCHKIT_URL }}
          SHA256: ${{ vars.SCRATCHKIT_SHA256 }}
        run: |
          curl --fail --location --create-dirs --output "$RUNNER_TEMP/bin/scratchkit" "$URL"
          echo "$SHA256  $RUNNER_TEMP/bin/scratchkit" | sha256sum --check
          chmod +x "$RUNNER_TEMP/bin/scratchkit"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"

      - name: Choose the tags
        # 1.4 and latest go only to the highest stable version. The server is asked, because the clone has one tag.
        run: |
          version=${GITHUB_REF_NAME#v}
          tags=$version minor=${version%.*}
          stable=$(git ls-remote --tags origin | sed -En 's|.*refs/tags/(v[0-9]+\.[0-9]+\.[0-9]+)$|\1|p' | sort -V)
          if [ "v$version" = "$(echo "$stable" | grep -F "v$minor." | tail -1)" ]; then tags=$tags,$minor; fi
          if [ "v$version" = "$(echo "$stable" | tail -1)" ]; then tags=$tags,latest; fi
          echo "TAGS=$tags" >>"$GITHUB_ENV"
      - name: Build, test and push
        env:
          SCRATCHKIT_DEBIAN_REPOSITORIES: ${{ vars.DEBIAN_REPOSITORIES }} # a mirror, if an image has Debian's packages
        run: |
          each="$RUNNER_TEMP/pushed/{{name}}/{{tag}}"
          SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) scratchkit build images/*/image.toml \
            --locked --test --runtime bubblewrap --push --tag "$TAGS" --image-version "${GITHUB_REF_NAME#v}" \
            --image-source "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --image-revision "$GITHUB_SHA" \
            --reference-file "$each/reference" --sbom "$each/sbom.json" --provenance "$each/provenance.json"
      - name: Sign each image, its SBOM and its provenance
        run: |
          for each in "$RUNNER_TEMP"/pushed/*/*; do
            image=$(cat "$each/reference")
            cosign sign --yes --recursive "$image"
            cosign attest --yes --type spdxjson --predicate "$each/sbom.json" "$image"
            jq .predicate "$each/provenance.json" | cosign attest --yes --type slsaprovenance1 --predicate - "$image"
          done
