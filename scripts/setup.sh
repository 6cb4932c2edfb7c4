# shellcheck shell=bash
# The set-up that scripts/run, scripts/test and .ci/run share. Sourced; it writes only to standard error.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
cores=$(getconf _NPROCESSORS_ONLN)
if command -v nproc >/dev/null; then cores=$(nproc); fi # respects the affinity mask

build_packages=(g++ cmake ninja-build libboost-dev libboost-program-options-dev libfmt-dev libyaml-cpp-dev
  nlohmann-json3-dev)
sbml_packages=(libsbml5-dev)
test_packages=(catch2 python3 python3-jsonschema python3-yaml bash-completion groff-base dpkg-dev file chromium)
mpi_packages=(libopenmpi-dev openmpi-bin)

say() { echo "mcsim: $*" >&2; }

# install_packages NAME...: never fails, since what apt cannot give may be installed in another way. The build will tell.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "there is no apt here, so these must be installed already (Debian's names): $*"
    return
  fi
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update </dev/null >&2 || say "some package lists could not be updated; going on with the rest"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2 ||
    say "going on without them. If the build fails, run as root: apt-get install ${missing[*]}"
}

# is_configured FOLDER: by a preset, to the end, and for this copy of the source.
is_configured() {
  [[ -f $root/$1/build.ninja ]] && grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$root/$1/CMakeCache.txt"
}

# configure PRESET FOLDER [CMAKE_OPTION...]
configure() {
  local options=(--preset "$1" --log-level=WARNING "${@:3}")
  # The optional ones come apart, so that no others fail with them. A cluster's own MPI is the one to use there.
  install_packages "${sbml_packages[@]}"
  if ! command -v mpicxx >/dev/null || [[ $(command -v mpicxx) -ef /usr/bin/mpicxx.openmpi ]]; then
    install_packages "${mpi_packages[@]}"
  fi
  is_configured "$2" || options+=(--fresh)
  (cd "$root" && cmake "${options[@]}" >&2)
}

# build FOLDER [TARGET...]: silent when all is up to date.
build() {
  cmake --build "$root/$1" --parallel "$cores" --target "${2:-all}" "${@:3}" </dev/null 2>&1 |
    sed -u -e '/Re-checking globbed directories/d' -e '/^ninja: no work to do/d' >&2
}

# build_product TARGET...: without the tests, unless scripts/test has switched them on.
build_product() {
  if ! is_configured build; then
    install_packages "${build_packages[@]}"
    say "building in $root/build; the first time takes a few minutes"
    configure release build -DMCSIM_TESTS=OFF
  fi
  build build "$@"
}
