# For .gitlab-ci.yml. A tag builds each platform in a job of its own, and merges them.
# The definition's `name` is the project's registry image. COSIGN_PRIVATE_KEY and COSIGN_PASSWORD are CI variables.
workflow:
  rules:
    - if: $CI_COMMIT_TAG

default:
  # GitLab runs scripts in a shell, so this is any image with sh, base64, scratchkit and cosign.
  image: registry.example.com/tools/release:1
  before_script:
    - export DOCKER_CONFIG="$(mktemp -d)"
    - login=$(printf %s "$CI_REGISTRY_USER:$CI_REGISTRY_PASSWORD" | base64 | tr -d '\n')
    - printf '{"auths":{"%s":{"auth":"%s"}}}' "$CI_REGISTRY" "$login" > "$DOCKER_CONFIG/config.json"

build:
  stage: build
  parallel:
    matrix:
      - ARCH: [amd64, arm64]
  script:
    - >
      scratchkit build --locked --platform "linux/$ARCH" --out "release/$ARCH"
      --image-source "$CI_PROJECT_URL" --image-revision "$CI_COMMIT_SHA" --image-version "$CI_COMMIT_TAG"
  artifacts:
    paths: [release/]

release:
  stage: deploy
  script:
    - scratchkit merge release/amd64 release/arm64 --push --tag "$CI_COMMIT_TAG,latest" --digest-file digest
    - cosign sign --yes --recursive --key env://COSIGN_PRIVATE_KEY "$CI_REGISTRY_IMAGE@$(cat digest)"
