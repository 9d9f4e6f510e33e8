# Packs the tree that packaging/dist.sh has installed.
package:
  name: cuaudit
  version: ${{ env.get("DIST_VERSION") }}
source:
  path: ${{ env.get("DIST_TREE") }}
  use_gitignore: false
build:
  script: cp -a bin lib share "$PREFIX"
  dynamic_linking:
    binary_relocation: false
requirements:
  run:
    - __glibc >=2.17
about:
  summary: Reports the line behind a silent CUDA failure, or proves that each copy arrived
  license: MIT AND LGPL-3.0-or-later AND BSD-2-Clause AND BSD-3-Clause AND Zlib AND bzip2-1.0.6 AND 0BSD AND NCSA AND GPL-3.0-or-later WITH GCC-exception-3.1
