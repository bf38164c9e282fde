# shellcheck shell=bash
# Finds or installs what bin/efatx and bin/test need. They source it, with $root set to the checkout.

say() { echo "efatx: $*" >&2; }

is_jdk_25() {
  [ -x "$1/bin/javac" ] && [ -r "$1/release" ] &&
    [ "$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release")" -ge 25 ] 2>/dev/null
}

# Sets JAVA_HOME, since the default java is often older.
find_jdk() {
  local home javac
  javac=$(command -v javac) && javac=$(realpath "$javac")
  for home in "${JAVA_HOME:-}" "${javac%/bin/javac}" /usr/lib/jvm/* /opt/java/* "${HOME:-}"/.sdkman/candidates/java/*; do
    if is_jdk_25 "$home"; then
      export JAVA_HOME=$home
      return
    fi
  done
  return 1
}

has_libfabric_headers() {
  [ -e /opt/amazon/efa/include/rdma/fabric.h ] || [ -e /usr/include/rdma/fabric.h ] ||
    [ -e /usr/local/include/rdma/fabric.h ]
}

apt_packages=()
dnf_packages=()
needs_jdk=

# want APT_PACKAGES DNF_PACKAGES: notes what install_wanted must install.
want() {
  local more
  read -ra more <<<"$1"
  apt_packages+=("${more[@]}")
  read -ra more <<<"$2"
  dnf_packages+=("${more[@]}")
}

want_build_tools() {
  find_jdk || needs_jdk=yes
  command -v mvn >/dev/null || want maven maven
  command -v "${CC:-cc}" >/dev/null || want "gcc libc6-dev" gcc
  has_libfabric_headers || want libfabric-dev libfabric-devel
}

# Prints the first of these packages that the package manager knows.
first_known() {
  local package
  for package in "${@:2}"; do
    if { [ "$1" = apt ] && apt-cache show "$package"; } || { [ "$1" = dnf ] && dnf -q info "$package"; }; then
      echo "$package" >&3
      return
    fi
  done 3>&1 >/dev/null 2>&1
  return 1
}

no_jdk() {
  say "JDK 25 is needed, and this system's package lists do not have it (with apt, they may need 'sudo apt-get update')."
  say "Install one (Temurin, Corretto or OpenJDK) under /usr/lib/jvm, or set JAVA_HOME to it."
  exit 1
}

install_wanted() {
  [ ${#apt_packages[@]} -gt 0 ] || [ -n "$needs_jdk" ] || return 0
  local as_root=() may_install=yes packages install jdk refresh=
  if [ "$(id -u)" != 0 ]; then
    as_root=(sudo -n)
    sudo -n true 2>/dev/null || may_install=
  fi
  if command -v apt-get >/dev/null; then
    packages=("${apt_packages[@]}")
    install=(apt-get install -y --no-install-recommends)
    # A fresh image has no package lists. One source that fails need not be the one with our packages.
    refresh="sudo apt-get update; "
    [ -z "$may_install" ] || "${as_root[@]}" apt-get update -qq >&2 || true
    [ -z "$needs_jdk" ] || jdk=$(first_known apt openjdk-25-jdk-headless temurin-25-jdk java-25-amazon-corretto-jdk) || no_jdk
  elif command -v dnf >/dev/null; then
    packages=("${dnf_packages[@]}")
    install=(dnf install -y)
    [ -z "$needs_jdk" ] || jdk=$(first_known dnf java-25-amazon-corretto-devel java-25-openjdk-devel) || no_jdk
  else
    say "neither apt nor dnf is here. Install these, and run this again: ${needs_jdk:+JDK 25 }${apt_packages[*]}"
    exit 1
  fi
  [ -z "$needs_jdk" ] || packages+=("$jdk")
  if [ -z "$may_install" ]; then
    say "some packages are missing, and this user may not install them. Run this, and then try again:"
    echo "  ${refresh}sudo ${install[*]} ${packages[*]}" >&2
    exit 1
  fi
  say "installing ${packages[*]}"
  if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive "${install[@]}" -q "${packages[@]}" </dev/null >&2; then
    say "${install[0]} could not install them. Install them another way, and run this again."
    exit 1
  fi
  find_jdk || no_jdk
}

# Runs Maven in the checkout, without the warnings that its own libraries cause on JDK 25, or their stray colour codes.
maven() {
  local quiet="--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -Djansi.noreset=true"
  (cd "${root:?}" && MAVEN_OPTS="$quiet ${MAVEN_OPTS:-}" mvn -B --no-transfer-progress "$@" </dev/null)
}
