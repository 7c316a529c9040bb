# shellcheck shell=bash
# The download cache that the fetch scripts share.

# Without it, a BUILD that fails within $(…) would go on, and be kept.
shopt -s inherit_errexit

cache=${FLINK_LAUNCHER_DOWNLOADS:-/var/tmp/flink-launcher-downloads-$(id -u)}

# cached NAME BUILD: prints the folder NAME in the cache, first calling `BUILD FOLDER` if it is
# absent. BUILD may use $scratch. The folder appears whole or not at all.
cached() {
  local target=$cache/$1
  mkdir -p "$cache"
  if [[ ! -O $cache ]]; then
    echo "$cache belongs to another user; set FLINK_LAUNCHER_DOWNLOADS to a folder of yours" >&2
    exit 1
  fi
  exec 9>"$cache/.$1.lock"
  flock 9
  if [[ ! -d $target ]]; then
    echo "fetching $1 into $cache" >&2
    scratch=$(mktemp -d "$cache/.scratch.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    "$2" "$scratch/result"
    mv "$scratch/result" "$target"
  fi
  echo "$target"
}

# unpack_debian FOLDER PACKAGE: for a BUILD. Unpacks the package and those of its dependencies that
# this machine lacks. With package lists of our own it needs no root.
unpack_debian() {
  if ! command -v apt-get >/dev/null; then
    echo "the tests need what Debian calls $2: install it" >&2
    exit 1
  fi
  local deb apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch"
    -o "Dir::Log=$scratch" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
  mkdir -p "$scratch"/{lists,archives}/partial "$1"
  "${apt[@]}" update >&2
  "${apt[@]}" install --download-only --reinstall --no-install-recommends "$2" >&2
  for deb in "$scratch"/archives/*.deb; do dpkg -x "$deb" "$1"; done
}

# install_conda FOLDER PACKAGE: for a BUILD.
install_conda() {
  if ! command -v micromamba >/dev/null; then
    echo "$2 is not installed: install it, or install micromamba to have it fetched" >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$1" --channel conda-forge "$2" >&2
}

install_maven() { install_conda "$1" maven; }

# maven_dependency GOAL ARGUMENTS...: for a BUILD. Runs a goal of Maven's dependency plugin.
maven_dependency() {
  local mvn jdk
  mvn=$(command -v mvn || echo "$(cached maven install_maven)/bin/mvn")
  jdk=$("$(dirname "${BASH_SOURCE[0]}")/fetch-jdk" 17)
  JAVA_HOME=$jdk "$mvn" --quiet --batch-mode "${@:2}" \
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$1" >&2
}
