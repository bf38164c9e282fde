# shellcheck shell=bash
# Finds or installs what the scripts in bin need. They source it, with $root set to the checkout.

say() { echo "efatx: $*" >&2; }

# What the system's packages lack goes here: conda-forge's builds, and programs unpacked from packages.
tools=${root:?}/.tools
conda=$tools/conda
PATH=$PATH:$tools/bin:$conda/bin

is_jdk_25() {
  [ -x "$1/bin/javac" ] && [ -r "$1/release" ] &&
    [ "$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release")" -ge 25 ] 2>/dev/null
}

# Sets JAVA_HOME, since the default java is often older.
find_jdk() {
  local home javac
  javac=$(command -v javac) && javac=$(realpath "$javac")
  for home in "${JAVA_HOME:-}" "${javac%/bin/javac}" /usr/lib/jvm/* /opt/java/* \
    "${HOME:-}"/.sdkman/candidates/java/* "$conda/lib/jvm"; do
    if is_jdk_25 "$home"; then
      export JAVA_HOME=$home
      return
    fi
  done
  return 1
}

# is_new_libfabric MAJOR.MINOR...: whether the glue builds and runs with it.
is_new_libfabric() {
  [[ $1 =~ ([0-9]+)\.([0-9]+) ]] && ((BASH_REMATCH[1] * 1000 + BASH_REMATCH[2] >= 1017))
}

libfabric_prefixes=(/opt/amazon/efa /usr/local /usr)

# Sets LIBFABRIC_PREFIX, for the glue's build. It also names the library where efatx would find an older one.
find_libfabric() {
  local prefix library
  for prefix in "${libfabric_prefixes[@]}" "$conda"; do
    [ -r "$prefix/include/rdma/fabric.h" ] || continue
    is_new_libfabric "$(sed -n 's/^#define FI_MAJOR_VERSION\s*//; T minor; h; d
      :minor; s/^#define FI_MINOR_VERSION\s*//; T; H; x; s/\n/./p' "$prefix/include/rdma/fabric.h")" || continue
    export LIBFABRIC_PREFIX=$prefix
    for library in "$prefix"/lib{64,}/libfabric.so.1; do
      [ ! -e "$library" ] || export EFATX_LIBFABRIC=${EFATX_LIBFABRIC:-$library}
    done
    return
  done
  return 1
}

# Each is "APT DNF CONDA": the packages that would do, with | between alternatives, + between those that go together,
# and - for none.
wanted=()
want() { wanted+=("$*"); }

# want_command COMMAND APT DNF CONDA
want_command() { command -v "$1" >/dev/null || want "${@:2}"; }

want_compiler() { want_command "${CC:-cc}" gcc+libc6-dev gcc -; }

want_build_tools() {
  want_command mvn maven maven maven
  want_compiler
  # conda-forge's later versions come without headers.
  find_libfabric || want libfabric-dev libfabric-devel libfabric=1.22
  find_jdk || want "openjdk-25-jdk-headless|temurin-25-jdk|java-25-amazon-corretto-jdk" \
    "java-25-amazon-corretto-devel|java-25-openjdk-devel" openjdk=25
}

want_soft_efa_tools() {
  want_compiler
  [ -e /usr/include/infiniband/verbs.h ] || [ -e "$conda/include/infiniband/verbs.h" ] ||
    want libibverbs-dev rdma-core-devel rdma-core
}

want_test_tools() {
  want_build_tools
  want_command curl curl curl curl
  want_command python3 python3 python3 python
  want_command setpriv util-linux util-linux util-linux
  want_command ffmpeg ffmpeg ffmpeg-free ffmpeg
  want_command sox sox sox sox
  want_command gst-launch-1.0 gstreamer1.0-tools+gstreamer1.0-plugins-base+gstreamer1.0-plugins-good \
    gstreamer1+gstreamer1-plugins-base+gstreamer1-plugins-good gst-plugins-good
  /usr/bin/python3 -c "import numpy" 2>/dev/null || python3 -c "import numpy" 2>/dev/null || want python3-numpy python3-numpy numpy
}

manager=
! command -v dnf >/dev/null || manager=dnf
! command -v apt-get >/dev/null || manager=apt
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo -n)
may_install=
refreshed=

# Finds out whether this user may install packages. A fresh image has no package lists, and one source that fails need
# not be the one with our packages.
refresh_lists() {
  [ -z "$refreshed" ] || return 0
  refreshed=yes
  if [ ${#as_root[@]} = 0 ] || sudo -n true 2>/dev/null; then
    may_install=yes
    [ "$manager" != apt ] || "${as_root[@]}" apt-get update -qq >&2 || true
  fi
}

# Prints the version that the package manager would install, if it has the package.
offered_version() {
  case $manager in
    apt) LC_ALL=C apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9]\)/\1/p' ;;
    dnf) dnf -q repoquery --latest-limit 1 --qf '%{version}\n' --whatprovides "$1" </dev/null ;;
  esac 2>/dev/null
}

# Prints the first alternative that the package manager has, new enough.
first_offered() {
  local choice version
  for choice in ${1//|/ }; do
    [ "$choice" != - ] || continue
    version=$(offered_version "${choice%%+*}") || continue
    if [ -n "$version" ] && { [[ $choice != libfabric* ]] || is_new_libfabric "$version"; }; then
      echo "${choice//+/ }"
      return
    fi
  done
  return 1
}

# unpack_program PROGRAM PACKAGE: takes one program out of an apt package, without installing that.
unpack_program() {
  [ "$manager" = apt ] || return 1
  refresh_lists
  local folder=$tools/unpacking package
  for package in "$1" "$2"; do
    mkdir -p "$folder" "$tools/bin"
    (cd "$folder" && apt-get download -qq "$package" && dpkg-deb -x ./*.deb . && mv "usr/bin/$1" "$tools/bin/") 2>/dev/null
    rm -rf "$folder"
    [ ! -x "$tools/bin/$1" ] || return 0
  done
  return 1
}

run_or_stop() {
  "$@" </dev/null >&2 && return
  say "that failed. Install them another way, and run this again."
  exit 1
}

# Installs what is wanted: the system's packages where it has them, else conda-forge's. What it cannot do, it prints.
install_wanted() {
  [ ${#wanted[@]} -gt 0 ] || return 0
  refresh_lists
  local entry apt dnf other choice packages=() forge=() missing=() install=(dnf install -y) commands=() verb=create
  for entry in "${wanted[@]}"; do
    read -r apt dnf other <<<"$entry"
    [ "$manager" = dnf ] && choice=$dnf || choice=$apt
    if choice=$(first_offered "$choice"); then
      # shellcheck disable=SC2206 # A list of package names.
      packages+=($choice)
    elif [ "$other" != - ]; then
      forge+=("$other")
    else
      missing+=("${apt%%[|+]*}")
    fi
  done
  wanted=()

  [ "$manager" != apt ] || install=(apt-get install -y --no-install-recommends)
  if [ ${#packages[@]} -gt 0 ] && [ -n "$may_install" ]; then
    say "installing ${packages[*]}"
    run_or_stop "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive "${install[@]}" -q "${packages[@]}"
  elif [ ${#packages[@]} -gt 0 ]; then
    commands+=("$([ "$manager" != apt ] || echo "sudo apt-get update; ")sudo ${install[*]} ${packages[*]}")
  fi

  [ ! -d "$conda/conda-meta" ] || verb=install
  install=("$verb" -y -q -p "$conda" --override-channels -c conda-forge "${forge[@]}")
  if [ ${#forge[@]} -gt 0 ] && command -v micromamba >/dev/null; then
    say "this system's packages lack ${forge[*]}: installing conda-forge's in $conda"
    run_or_stop micromamba "${install[@]}"
  elif [ ${#forge[@]} -gt 0 ]; then
    commands+=("mkdir -p $(printf %q "$tools/bin")")
    commands+=("curl -fL -o $(printf %q "$tools/bin/micromamba") $(micromamba_url)")
    commands+=("chmod +x $(printf %q "$tools/bin/micromamba")")
    commands+=("$(printf '%q ' "$tools/bin/micromamba" "${install[@]}")")
  fi

  if [ ${#commands[@]} -gt 0 ]; then
    say "some packages are missing, and this user may not install them or this system lacks them. Run this, and try again:"
    printf '  %s\n' "${commands[@]}" >&2
  fi
  if [ ${#missing[@]} -gt 0 ]; then
    say "no package list here has ${missing[*]} (with apt, try 'sudo apt-get update'): install that, and try again"
  fi
  [ ${#commands[@]} = 0 ] && [ ${#missing[@]} = 0 ] || exit 1
  find_jdk || true
  find_libfabric || true
}

micromamba_url() {
  echo "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-linux-${HOSTTYPE/x86_64/64}"
}

# A command to run Maven under.
maven_runner=()

# Runs Maven in the checkout, without the warnings that its own libraries cause on JDK 25, or their stray colour codes.
maven() {
  local quiet="--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -Djansi.noreset=true"
  (cd "$root" && MAVEN_OPTS="$quiet ${MAVEN_OPTS:-}" "${maven_runner[@]}" mvn -B --no-transfer-progress "$@" </dev/null)
}
