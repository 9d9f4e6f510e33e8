"""Copies the licence texts of what is compiled in from a conda environment's packages: licences.py PREFIX FOLDER."""

import json
import shutil
import sys
from pathlib import Path

COMPILED_IN = "bzip2 cli11 elfutils fmt libcapstone liblzma-static pugixml rapidjson spdlog xxhash zlib zstd-static"


def main() -> None:
    prefix, folder = map(Path, sys.argv[1:])
    records = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    packages = {record["name"]: record for record in records}

    def texts_of(name: str) -> list[Path]:
        info = Path(packages[name]["extracted_package_dir"], "info")
        texts = [path for path in (*info.glob("licenses/**/*"), *info.glob("LICENSE*")) if path.is_file()]
        return texts or sys.exit(f"{name} has no licence text")

    def add(title: str, texts: list[Path]) -> None:
        (folder / title).mkdir(parents=True)
        for text in texts:
            shutil.copy(text, folder / title)

    for name in COMPILED_IN.split():
        add(f"{name}-{packages[name]['version']}", texts_of(name))
    add(f"gcc-{packages['gxx']['version']}", [prefix / "share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"])
    # Both the LGPL and GCC's exception add to this text, which their packages lack and readline's has.
    add("GPL-3", texts_of("readline"))
    # Capstone's x86 decoder comes from LLVM, under the "Legacy LLVM License" at the end of this text.
    add("LLVM", texts_of("lit"))


if __name__ == "__main__":
    main()
