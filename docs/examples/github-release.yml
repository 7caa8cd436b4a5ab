# For .github/workflows/release.yml. A tag such as v1.4.0 builds each platform in a job of its own, and merges them.
# The repository's variables say where scratchkit is: SCRATCHKIT_URL, and its checksum, SCRATCHKIT_SHA256.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  IMAGE: registry.example.com/team/app # the definition's `name`
  SCRATCHKIT_URL: ${{ vars.SCRATCHKIT_URL }}
  SCRATCHKIT_SHA256: ${{ vars.SCRATCHKIT_SHA256 }}

jobs:
  build:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        arch: [amd64, arm64]
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
      - name: Install scratchkit
        run: &install |
          curl --fail --location --create-dirs --output "$RUNNER_TEMP/bin/scratchkit" "$SCRATCHKIT_URL"
          echo "$SCRATCHKIT_SHA256  $RUNNER_TEMP/bin/scratchkit" | sha256sum --check
          chmod +x "$RUNNER_TEMP/bin/scratchkit"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - name: Build one platform
        run: |
          SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) scratchkit build --locked \
            --platform "linux/$ARCH" --out "release/$ARCH" \
            --image-source "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --image-revision "$GITHUB_SHA" --image-version "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
          path: release

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      id-token: write # cosign signs as this workflow, with no key to keep
    steps:
      - name: Install scratchkit
        run: *install
      - uses: sigstore/cosign-installer@v3
      - uses: docker/login-action@v3
        with:
          registry: registry.example.com
          username: ${{ secrets.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Merge, push with the SBOM and the provenance, and sign
        run: |
          scratchkit merge amd64 arm64 --push --tag "$GITHUB_REF_NAME,latest" --digest-file digest
          cosign sign --yes --recursive "$IMAGE@$(cat digest)"
