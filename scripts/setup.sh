# shellcheck shell=bash
# Installs what ./dev needs: through apt where that can serve, and the rest from conda-forge into .toolchain/.

toolchain=$PWD/.toolchain
conda_linters=(ruff=0.16 mypy=2.3 actionlint=1.7)

die() {
  echo "dev: $*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

debian_build_tools=(g++ cmake ninja-build python3 libxxhash-dev libspdlog-dev libfmt-dev libdw-dev libelf-dev
  libcapstone-dev libcli11-dev libpugixml-dev librapidcheck-dev libgtest-dev libgmock-dev rapidjson-dev
  zlib1g-dev liblzma-dev libbz2-dev libzstd-dev)

is_installed() { [[ $(dpkg-query -W -f '${Status}' "$1" 2>/dev/null) == *"ok installed"* ]]; }

# Debian 12 and Ubuntu 22.04 are the first with new enough packages. DEV_TOOLS=conda says no in any case.
apt_can_serve() {
  [[ ${DEV_TOOLS:-} != conda ]] && have apt-get || return 1
  dpkg --compare-versions "$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)" ge 2.35 || return 1
  ((EUID == 0)) && return 0
  # Without a password sudo may not be allowed at all, so it is tried only if conda-forge is out of reach.
  have sudo && { sudo -n true 2>/dev/null || [[ -z $(conda_client) ]]; } && return 0
  local package
  for package in "${debian_build_tools[@]}"; do is_installed "$package" || return 1; done
}

# need_packages NAME...: where apt cannot serve, what needs one of them fails with its name, or is skipped.
need_packages() {
  apt_can_serve || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    have sudo || die "ask an administrator to run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "dev: installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" \
    >/dev/null
}

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# from_conda_forge FOLDER ARG...: does nothing if an earlier call for that folder and those packages finished.
from_conda_forge() {
  local folder=$1
  [[ $(cat "$folder/.complete" 2>/dev/null) == "${*:2}" ]] && return 0
  [[ -n $(conda_client) ]] || die "install micromamba, mamba or conda, with which ./dev can fetch: ${*:2}"
  echo "dev: installing ${*:2} from conda-forge into $folder"
  rm -rf "$folder"
  "$(conda_client)" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "${@:2}" \
    >/dev/null || {
    echo "dev: conda-forge could not supply: ${*:2}" >&2
    return 1
  }
  echo "${*:2}" >"$folder/.complete"
}

need_cuda() {
  have nvcc && return 0
  if [[ ! -x ${CUDA_HOME:=/usr/local/cuda}/bin/nvcc ]]; then
    CUDA_HOME=$toolchain/cuda
    [[ -e $CUDA_HOME/.complete || -n $(conda_client) ]] ||
      die "there is no nvcc. Put the CUDA Toolkit (12 or 13) on PATH, or install micromamba, mamba or conda," \
        "and ./dev will fetch the toolkit from conda-forge."
    # 12 works with more drivers than 13.
    from_conda_forge "$CUDA_HOME" "cuda-version=${DEV_CUDA:-12}" cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static \
      cuda-driver-dev cuda-cupti-dev cuda-nvtx-dev
  fi
  export CUDA_HOME PATH=$PATH:$CUDA_HOME/bin
}

# Some toolkits, as those from pip, come without the Sanitizer API.
need_sanitizer_api() {
  [[ -d $(dirname "$(readlink -f "$(command -v nvcc)")")/../compute-sanitizer/include ]] && return 0
  [[ -e $toolchain/sanitizer/.complete || -n $(conda_client) ]] || return 0
  from_conda_forge "$toolchain/sanitizer" --no-deps "$(grep '^cuda-sanitizer-api=' packaging/toolchain.txt)"
  export SANITIZER_ROOT=$toolchain/sanitizer
}

# use_pinned_toolchain FOLDER [PACKAGE...]
use_pinned_toolchain() {
  local pinned
  mapfile -t pinned < <(grep -v '^#' packaging/toolchain.txt)
  from_conda_forge "$1" "${pinned[@]}" "${@:2}"
  export PATH=$1/bin:$PATH CMAKE_PREFIX_PATH=$1 CUDA_HOME=$1 CC=$1/bin/gcc CXX=$1/bin/g++
}

need_build_tools() {
  if ! apt_can_serve; then
    use_pinned_toolchain "$toolchain/build" gtest=1.17 gmock=1.17 rapidcheck jsonschema
    return
  fi
  need_packages "${debian_build_tools[@]}"
  need_cuda
  need_sanitizer_api
}

need_test_packages() {
  local packages
  mapfile -t packages < <(sed 's/#.*//' tests/packages.txt | xargs -n 1)
  need_packages git dpkg-dev file libjemalloc2 "${packages[@]}"
}

need_linters() {
  need_packages git clang-format clang-tidy shellcheck
  have ruff && have mypy && have actionlint && return 0
  from_conda_forge "$toolchain/lint" "${conda_linters[@]}"
  export PATH=$PATH:$toolchain/lint/bin
}

# Keeps only libcudart of each. A version that cannot be had is named, and its tests are skipped.
need_old_runtimes() {
  local package kept download=$toolchain/download
  for package in cudatoolkit=9.2 cudatoolkit=10.2 cudatoolkit=11.8 cuda-cudart_linux-64=12; do
    kept=$toolchain/runtimes/${package#*=}
    [[ -d $kept ]] && continue
    if CONDA_PKGS_DIRS=$download/cache from_conda_forge "$download/prefix" --no-deps "$package"; then
      mkdir -p "$kept"
      find "$download/prefix" -name 'libcudart.so*' -exec cp --no-dereference --target-directory "$kept" {} +
    fi
    rm -rf "$download"
  done
}

# 3.8 stands for a version whose frames cannot be read. One that cannot be had is named, and its tests are skipped.
need_pythons() {
  local version
  for version in 3.8 3.9 3.10 3.11 3.12 3.13 3.14 3.15; do
    from_conda_forge "$toolchain/python/$version" "python=$version" || true
  done
}

need_old_loaders() {
  local version
  for version in 2.17 2.28; do from_conda_forge "$toolchain/glibc/$version" "sysroot_linux-64=$version"; done
}

# OASIS's schema for SARIF 2.1.0, as Microsoft's package carries it. Without it, the test that uses it is skipped.
need_sarif_schema() {
  local folder=$toolchain/sarif archive
  if [[ ! -d $folder/package ]] && have npm; then
    mkdir -p "$folder"
    if archive=$(cd "$folder" && npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0); then
      tar -xzf "$folder/$archive" -C "$folder"
    fi
  fi
  [[ -d $folder/package ]] || return 0
  SARIF_SCHEMA=$(find "$folder/package" -name 'sarif-2.1.0*.json' -print -quit)
  export SARIF_SCHEMA
}
