#!/bin/sh
# Installs what is missing for `run`, `test`, `develop` or `cross`.
set -eu
mkdir -p .library

# Debian's and Ubuntu's packages come built, so they are used where we may install them.
apt_install() {
  command -v apt-get >/dev/null && [ "$(id -u)" = 0 ] || return 1
  apt-get update -qq
  available=$(apt-cache pkgnames | grep -Fx "$(printf '%s\n' "$@")") || return 0
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $available
}

need() {
  command -v "$1" >/dev/null || apt_install "$2" || {
    echo "$1 is missing. Install it, then run this again:" >&2
    echo "  Debian or Ubuntu: sudo apt-get install $2" >&2
    [ -z "${3:-}" ] || echo "  macOS:            brew install $3" >&2
    exit 1
  }
}

need Rscript r-base-dev r
need c++ r-base-dev gcc
if [ "$1" = develop ]; then
  need ccache ccache ccache
  need clang-format clang-format clang-format
  need clang-tidy clang-tidy llvm
  need pandoc pandoc pandoc
  need qpdf qpdf qpdf
  need chromium chromium
fi
if [ "$1" = cross ]; then
  need aarch64-linux-gnu-g++ g++-aarch64-linux-gnu
  need qemu-aarch64 qemu-user
  need x86_64-w64-mingw32-g++-posix g++-mingw-w64-x86-64-posix
  need wine wine
fi
if [ "$1" = develop ] || [ "$1" = cross ]; then
  [ -d /usr/include/doctest ] || apt_install doctest-dev
fi

debian_names=$(Rscript tools/packages.R list "$1")
if [ -n "$debian_names" ]; then
  # shellcheck disable=SC2086
  apt_install $debian_names || true
  Rscript tools/packages.R install "$1"
fi
