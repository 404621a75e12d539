# shellcheck shell=bash
# Fetches sources, and packages for another processor, from the archives that this machine takes its
# packages from. apt works on lists of its own here, so the machine's configuration stays as it is.

# private_apt FOLDER KIND ARCHITECTURE ARGUMENT...: apt-get in FOLDER, as if nothing were installed.
# KIND is deb or deb-src.
private_apt() (
  local list=/dev/null more=/dev/null file
  cd "$1" && mkdir -p parts lists/partial cache && touch status || exit
  eval "$(apt-config shell list Dir::Etc::SourceList/f more Dir::Etc::SourceParts/d)"
  for file in "$list" "$more"/*.{list,sources}; do
    [[ -f $file ]] || continue
    sed -E "s/^deb\s/$2 /; s/^Types:.*/Types: $2/" "$file" >"parts/${file##*/}"
  done
  local options=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/parts"
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::State::status=$PWD/status" -o "Dir::Cache=$PWD/cache"
    -o "APT::Architecture=$3" -o "APT::Architectures=$3")
  # An archive of some other vendor may have no sources, or nothing for this processor.
  apt-get "${options[@]}" update >log 2>&1 || true
  apt-get "${options[@]}" "${@:4}" >>log 2>&1 || die "apt-get ${*:4} failed: $(cat log)"
)

# debian_source PACKAGE[=VERSION] FOLDER: unpacks its source there, afresh.
debian_source() {
  rm -rf "$2" "$2.apt" && mkdir -p "$2.apt" &&
    private_apt "$2.apt" deb-src "$(dpkg --print-architecture)" source --download-only "$1" &&
    quietly dpkg-source -x "$2.apt"/*.dsc "$2" &&
    rm -rf "$2.apt"
}

# debian_root ARCHITECTURE FOLDER PACKAGE...: unpacks them there afresh, with all that they need.
debian_root() {
  local archive
  rm -rf "$2" "$2.apt" && mkdir -p "$2.apt" &&
    private_apt "$2.apt" deb "$1" install -y --download-only --no-install-recommends "${@:3}" ||
    return
  for archive in "$2.apt"/cache/archives/*.deb; do dpkg-deb -x "$archive" "$2" || return; done
  rm -rf "$2.apt"
}
