# shellcheck shell=bash
# Lays out what the release tarballs hold: the project, and all its third-party code.
source scripts/debian.sh

vendor_code() {
  local utf8proc=build/debian/utf8proc
  debian_source "utf8proc=$(dpkg-query -W -f '${source:Version}' libutf8proc-dev)" $utf8proc &&
    mkdir -p "$1"/{include,utf8proc} &&
    cp -Rp /usr/include/{eigen3/Eigen,fast_float,nlohmann,nanoflann.hpp,sqlite3.h,sqlite3ext.h} \
      $utf8proc/utf8proc.h "$1/include" &&
    cp -p $utf8proc/{utf8proc.c,utf8proc_data.c,LICENSE.md} "$1/utf8proc"
}

third_party_licences() {
  local package
  echo "odx is under the MIT licence. This release also carries the code of others. In the R"
  echo "package, its pragmas that silence compiler warnings are removed; nothing else is changed."
  for package in libeigen3-dev libfast-float-dev libnanoflann-dev nlohmann-json3-dev libsqlite3-dev; do
    printf '\n==== The headers of %s, in vendor/include ====\n\n' "$(dpkg-query -W $package)"
    cat /usr/share/doc/$package/copyright
  done
  printf '\n==== utf8proc, in vendor/utf8proc and vendor/include ====\n\n'
  cat "$1/vendor/utf8proc/LICENSE.md"
  printf '\n==== plotly.js, in report/vendor ====\n\n'
  cat "$1/src/report/vendor/LICENSE"
  printf '\n==== The Mozilla Public License, which covers Eigen ====\n\n'
  cat /usr/share/common-licenses/MPL-2.0
  printf '\n==== The Apache License, under which fast_float may be used ====\n\n'
  cat /usr/share/common-licenses/Apache-2.0
}

# lay_out_release C_FOLDER R_FOLDER
lay_out_release() {
  mkdir -p "$1" &&
    git ls-files -z | tar -c --null -T - | tar -x -C "$1" &&
    quietly sh src/report/embed.sh --vendor "$1/src/report/vendor" &&
    vendor_code "$1/vendor" &&
    third_party_licences "$1" >"$1/vendor/COPYRIGHTS" &&
    lay_out_r_package "$@" || return
  # Windows cannot unpack a symbolic link, and only the R package has a use for these.
  find "$1" -type l -delete
}

lay_out_r_package() {
  cp -RLp "$1/bindings/r" "$2" && cp -Rp "$1/vendor" "$2/src/vendor" &&
    mkdir -p "$2/inst" && mv "$2/src/vendor/COPYRIGHTS" "$2/inst" || return
  # R CMD check forbids these. They are not needed, since the folder is one of system headers.
  find "$2/src/vendor" -type f \
    -exec sed -i -E '/^\s*#\s*pragma\s+(GCC|clang)\s+diagnostic\s+ignored/d' {} +
}
