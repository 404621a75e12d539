#!/usr/bin/env bash
# ./run bench DATA_DIR [PART...]: a part is a script of tests/bench, which gets DATA_DIR.
source "$(dirname "$0")/common.sh"

declare -A scripts
for script in tests/bench/*.{py,R,mjs}; do
  [[ -f $script ]] && scripts[$(basename "${script%.*}")]=$script
done
mapfile -t parts < <(printf '%s\n' "${!scripts[@]}" | sort)

(($# > 0)) || die "usage: ./run bench DATA_DIR [PART...]. The parts: ${parts[*]}"
data=$(from_caller "$1")
[[ -d $data ]] || die "There is no folder $1; docs/benchmarks.md says what it should hold."
chosen=("${@:2}")
((${#chosen[@]} > 0)) || chosen=("${parts[@]}")
for part in "${chosen[@]}"; do
  [[ -n ${scripts[$part]-} ]] || die "There is no part '$part'. The parts: ${parts[*]}"
done

python_peers=(python pyod scikit-learn scipy pykdtree faiss-cpu)
find_python_peers() {
  [[ -z ${ODX_PEERS_PYTHON-} ]] || return 0
  export ODX_PEERS_PYTHON=$root/build/peers/bin/python
  [[ ! -x $ODX_PEERS_PYTHON ]] || return 0
  command -v micromamba >/dev/null || die "The Python peers come from conda-forge. Install micromamba, or run
  conda create -p FOLDER -c conda-forge ${python_peers[*]}
and set ODX_PEERS_PYTHON=FOLDER/bin/python."
  echo "Installing ${python_peers[*]}" >&2
  quietly micromamba create -y -p "$root/build/peers" -c conda-forge "${python_peers[@]}"
}

for part in "${chosen[@]}"; do
  [[ ${scripts[$part]} != *.py ]] || find_python_peers
done
need @library @r sqlite3=sqlite3 r-recommended r-cran-{dbscan,fnn,e1071,ranger,jsonlite}
build_in build
install_r_package

# These would hold the peers' BLAS below its best.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
status=0
for part in "${chosen[@]}"; do
  printf '\n== %s\n' "$part"
  case ${scripts[$part]} in
    *.py) "$ODX_PEERS_PYTHON" "${scripts[$part]}" "$data" || status=1 ;;
    *.mjs)
      need chromium=chromium firefox-esr=firefox-esr
      quietly npm ci --ignore-scripts --no-audit --no-fund
      node "${scripts[$part]}" || status=1
      ;;
    */remote.R) bash scripts/remote_host.sh Rscript "${scripts[$part]}" || status=1 ;;
    *.R) Rscript "${scripts[$part]}" "$data" || status=1 ;;
  esac
done
exit $status
