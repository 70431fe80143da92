# shellcheck shell=bash
# What scripts/demo and scripts/test need on a new machine. They source it, from the repository's root.

tools=$PWD/.tools
lab=$PWD/scripts/lab/lab
docker_wrapper=()
started_lab=false

say() { echo "set-up: $*" >&2; }

# from_conda_forge PROGRAM PACKAGE=VERSION: puts the package on PATH, in a folder of its own under .tools/.
from_conda_forge() {
  local prefix=$tools/${2/=/-}
  if [[ ! -x $prefix/bin/$1 ]]; then
    if ! command -v micromamba >/dev/null; then
      say "${2/=/ } is needed. Install it, or install micromamba, and this script fetches it from conda-forge."
      return 1
    fi
    say "installing ${2/=/ } from conda-forge into $prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$2" >/dev/null || return
  fi
  PATH=$prefix/bin:$PATH
}

need_node() {
  node -e 'process.exit(parseInt(process.versions.node) >= 24 ? 0 : 1)' 2>/dev/null || from_conda_forge node nodejs=24
}

need_packages() {
  npm ls --silent >/dev/null 2>&1 || npm ci --no-audit --no-fund
}

need_test_tools() {
  { command -v act >/dev/null || from_conda_forge act act=0.2.87; } &&
    { command -v actionlint >/dev/null || from_conda_forge actionlint actionlint=1.7.12; } &&
    { command -v helm >/dev/null || from_conda_forge helm kubernetes-helm=4.2.0; }
}

need_long_suite_tools() {
  { command -v ct >/dev/null || from_conda_forge ct chart-testing=3.14.0; } &&
    { command -v k9s >/dev/null || from_conda_forge k9s k9s=0.50.18; }
}

# For the operator of __tests__/fixtures/jobs. Its modules are fetched here, since the lab has no route out.
need_go() {
  command -v go >/dev/null || from_conda_forge go go-nocgo=1.26 || return
  # The tests have a home folder of their own.
  GOMODCACHE=$(go env GOMODCACHE) GOCACHE=$(go env GOCACHE)
  export GOMODCACHE GOCACHE
  go -C __tests__/fixtures/jobs/operator mod download
}

# __tests__/support/chromium.ts looks in the same places.
has_chromium() { [[ -n ${CHROMIUM:-} ]] || command -v chromium chromium-browser google-chrome >/dev/null; }

need_chromium() {
  if has_chromium; then return; fi
  if ((EUID == 0)) && command -v apt-get >/dev/null; then
    say "installing chromium with apt-get"
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium >/dev/null &&
      has_chromium && return
  fi
  say "the report's tests need Chromium. Install it (on Debian: sudo apt-get install chromium), or name a Chromium or Chrome in CHROMIUM."
  return 1
}

need_docker() { choose_docker && start_docker; }

start_docker() { ! uses_lab || LAB_NODE_DISK=memory "$lab" up; }

# Chooses where `with_docker` runs its commands.
choose_docker() {
  if uses_lab; then return; fi
  if docker info &>/dev/null && { [[ -n ${TEST_INPUTS:-} ]] || reaches_pins; }; then return; fi
  if ! "$lab" supported; then
    say "clusters need a running Docker engine that can reach Docker Hub and GitHub: https://docs.docker.com/engine/install/"
    return 1
  fi
  say "no Docker here can reach the pinned images and tools, so clusters run in the lab: see scripts/lab/README.md"
  if ! "$lab" running; then
    started_lab=true
    trap '"$lab" down' EXIT
  fi
  docker_wrapper=("$lab" exec node scripts/lab/with-test-inputs.ts)
}

reaches_pins() {
  local url='https://github.com/kubernetes-sigs/kind/releases/download'
  curl --silent --fail --head --location --max-time 20 "$url/$(pin kind)/kind-linux-amd64" >/dev/null &&
    docker pull --quiet "$(pin registryImage)" &>/dev/null
}

pin() { node --print "require('./src/tools/pins.json').$1"; }

uses_lab() { ((${#docker_wrapper[@]} > 0)); }

lab_is_ours() { $started_lab; }

# The bash of macOS takes an empty array for an unset one.
with_docker() { ${docker_wrapper[@]+"${docker_wrapper[@]}"} "$@"; }
