# For .gitlab-ci.yml. A tag such as v1.4.0 builds and tests all of images/*/image.toml on a runner of each platform. The
# last job merges, pushes and signs them. The definitions' names start with the project's registry image.
# COSIGN_PRIVATE_KEY and COSIGN_PASSWORD are CI variables.
workflow:
  rules:
    - if: $CI_COMMIT_TAG =~ /^v\d+\.\d+\.\d+/

default:
  # Yours, for both platforms: Debian with ca-certificates, bubblewrap, git, jq, cosign and scratchkit.
  image: registry.example.com/tools/release:1
  before_script:
    - echo "$CI_REGISTRY_PASSWORD" | cosign login "$CI_REGISTRY" --username "$CI_REGISTRY_USER" --password-stdin

build:
  stage: build
  parallel:
    matrix:
      - ARCH: [amd64, arm64]
  tags:
    - saas-linux-small-$ARCH # the tests start containers, so a runner must be privileged, as these of GitLab.com are
  script:
    - |
      SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) scratchkit build images/*/image.toml \
        --locked --test --junit "junit-$ARCH.xml" --platform "linux/$ARCH" --out "layouts/$ARCH" \
        --image-source "$CI_PROJECT_URL" --image-revision "$CI_COMMIT_SHA" --image-version "${CI_COMMIT_TAG#v}"
  artifacts:
    paths: [layouts/]
    reports:
      junit: junit-*.xml

release:
  stage: deploy
  resource_group: release # one at a time, so that a slow release cannot take `latest` from a higher one
  script:
    # 1.4 and latest go only to the highest stable version. The server is asked, because the clone may lack tags.
    - |
      version=${CI_COMMIT_TAG#v}
      tags=$version minor=${version%.*}
      stable=$(git ls-remote --tags origin | sed -En 's|.*refs/tags/(v[0-9]+\.[0-9]+\.[0-9]+)$|\1|p' | sort -V)
      if [ "v$version" = "$(echo "$stable" | grep -F "v$minor." | tail -1)" ]; then tags=$tags,$minor; fi
      if [ "v$version" = "$(echo "$stable" | tail -1)" ]; then tags=$tags,latest; fi
    - |
      each='pushed/{{name}}/{{tag}}'
      scratchkit merge layouts/* --push --tag "$tags" \
        --reference-file "$each/reference" --sbom "$each/sbom.json" --provenance "$each/provenance.json"
    - |
      with_key() { cosign "$@" --yes --key env://COSIGN_PRIVATE_KEY "$(cat "$each/reference")"; }
      for each in pushed/*/*; do
        with_key sign --recursive
        with_key attest --type spdxjson --predicate "$each/sbom.json"
        jq .predicate "$each/provenance.json" | with_key attest --type slsaprovenance1 --predicate -
      done
