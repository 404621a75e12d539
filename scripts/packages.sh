# shellcheck shell=bash
# Installs the Debian packages that a command lacks.

# A word is a package, or PACKAGE=PROGRAM when that program will do wherever it came from.
declare -A package_sets=(
  [library]="g++=g++ cmake=cmake ninja-build=ninja @third-party"
  [third-party]="libeigen3-dev libnanoflann-dev nlohmann-json3-dev libsqlite3-dev npm=npm
    libutf8proc-dev libfast-float-dev"
  [release]="@library git=git dpkg-dev=dpkg-source"
  [tests]="@library libcmocka-dev"
  [sanitizers]="clang=clang libclang-rt-dev llvm=llvm-symbolizer"
  [r]="@third-party r-base-core=Rscript r-base-dev r-cran-rcpp r-cran-generics"
  [r-suggests]="r-cran-testthat r-cran-withr r-cran-dbi r-cran-rsqlite r-cran-bit64 r-cran-tibble
    r-cran-data.table r-cran-future r-cran-dbscan r-cran-e1071 r-recommended r-cran-jsonlite
    r-cran-dplyr r-cran-dbplyr locales"
  [r-vignette]="r-cran-knitr r-cran-rmarkdown pandoc=pandoc r-recommended"
)
# A release tarball carries its third-party code.
[[ ! -d vendor ]] || package_sets["third-party"]=""

is_installed() {
  if [[ $1 == *=* ]]; then
    command -v "${1#*=}" >/dev/null
  else
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
  fi
}

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@"
}

# Prints the packages among the words that are not installed. @NAME stands for a set above.
missing_packages() {
  local word
  for word in "$@"; do
    if [[ $word == @* ]]; then
      # shellcheck disable=SC2086 # A set is a list of words.
      missing_packages ${package_sets[${word#@}]}
    elif ! is_installed "$word"; then
      echo "${word%=*}"
    fi
  done
}

need() {
  local missing package available=()
  mapfile -t missing < <(missing_packages "$@" | sort -u)
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If the next step fails, install the likes of: ${missing[*]}" >&2
    return 0
  fi
  echo "Installing ${missing[*]}" >&2
  apt_get update || echo "Going on with the package lists at hand." >&2
  for package in "${missing[@]}"; do
    # Releases split their packages differently: Ubuntu 22.04 has libclang-rt-dev inside clang.
    if [[ $(LC_ALL=C apt-cache policy "$package") == *"Candidate: "[0-9]* ]]; then
      available+=("$package")
    else
      echo "This release has no package $package; going on without it." >&2
    fi
  done
  apt_get install -y --no-install-recommends "${available[@]}" >/dev/null
}
