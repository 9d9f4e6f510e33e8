# shellcheck shell=bash
# Builds once with the pinned toolchain, and packs that build as a tarball, a .deb, a wheel and a conda package.
# The source goes beside them.

# pack_wheel TREE VERSION WORK
pack_wheel() {
  local root=$3/wheel
  local data=$root/cuaudit-$2.data info=$root/cuaudit-$2.dist-info
  mkdir -p "$data/data" "$info"
  cp -a "$1/bin" "$data/scripts"
  cp -a "$1/lib" "$1/share" "$data/data"
  # `pip install --target` leaves out lib.
  install -D "$1/lib/libcuaudit.so" "$data/data/libexec/libcuaudit.so"
  cp LICENSE THIRD_PARTY_NOTICES.md "$info"
  sed "s/@VERSION@/$2/" packaging/METADATA | cat - README.md >"$info/METADATA"
  printf '%s\n' "Wheel-Version: 1.0" "Generator: cuaudit" "Root-Is-Purelib: false" \
    "Tag: py3-none-manylinux_2_17_x86_64" "Tag: py3-none-manylinux2014_x86_64" >"$info/WHEEL"
  wheel pack --dest-dir dist "$root"
}

# make_dist BUILD_DIR JOBS PREFIX API_HEADERS: the toolchain in PREFIX must be on PATH.
make_dist() {
  local work=$PWD/$1/packing version
  [[ $1 != /* ]] || work=$1/packing
  rm -rf dist "$work"
  mkdir -p dist "$work"
  python packaging/licences.py "$3" "$work/licences"
  CMAKE_GENERATOR=Ninja cmake -S . -B "$1" --log-level=WARNING -DCUAUDIT_BUILD_TESTS=OFF -DCUAUDIT_WERROR=ON \
    -DCUAUDIT_API_HEADERS="$4" -DCUAUDIT_LICENCES="$work/licences"
  cmake --build "$1" --parallel "$2"
  # conda-forge's compiler adds its own prefix.
  patchelf --remove-rpath "$1/bin/cuaudit" "$1/lib/libcuaudit.so"
  version=$("$1/bin/cuaudit" --version | cut -d ' ' -f 2)

  cpack --config "$1/CPackConfig.cmake" -B "$work" -D CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF \
    -D "CPACK_DEBIAN_PACKAGE_DEPENDS=libc6 (>= 2.17)"
  mv "$work"/cuaudit*.tar.gz "$work"/cuaudit*.deb dist
  tar -xzf dist/cuaudit*.tar.gz -C "$work"
  local tree=$work/cuaudit-$version-linux-x86_64
  pack_wheel "$tree" "$version" "$work"
  DIST_VERSION=$version DIST_TREE=$tree rattler-build build --quiet --recipe packaging/recipe.yaml --channel conda-forge \
    --output-dir "$work/conda" --no-include-recipe --test skip
  mv "$work"/conda/linux-64/cuaudit-*.conda dist
  # Whoever passes on a statically linked elfutils must offer this too.
  git ls-files -z | tar --null --files-from - --owner 0 --group 0 --transform "s|^|cuaudit-$version/|S" \
    -cJf "dist/cuaudit-$version-source.tar.xz"
  chmod 644 dist/*
  ls dist
}
