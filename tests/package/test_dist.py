"""The packages of `./dev dist`, each installed outside the checkout as a new user would."""

import re
import shutil
import unittest
from pathlib import Path

from test_package import HERE, ROOT, PackageCase

TOOLS = ROOT / ".toolchain/dist/bin"
SOURCE = HERE / "old_system.cu"
IGNORED = next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith("// mark: ignored"))


class DistCase(PackageCase):
    def package(self, pattern):
        found = list((ROOT / "dist").glob(pattern))
        if not found:
            self.skipTest("`./dev dist` makes the packages")
        return found[0]

    def unpack(self, folder="any folder"):
        (self.folder / folder).mkdir()
        self.succeed("tar", "xzf", self.package("*.tar.gz"), "-C", folder, "--strip-components=1")
        return self.folder / folder

    def old_program(self):
        """Built with the packages' toolchain, to run on glibc 2.17 too, whose loader cannot run a PIE by name."""
        nvcc = (TOOLS / "nvcc", "-g", "-Wno-deprecated-gpu-targets", "-ccbin", TOOLS / "g++")
        self.succeed(*nvcc, SOURCE, "-Xcompiler", "-static-libstdc++,-static-libgcc,-no-pie", "-o", "app")
        return self.folder / "app"

    def expect_finding(self, result):
        self.assertEqual((result.returncode, result.stdout), (86, "unlocked with 0\n"), result.stderr)
        self.assertEqual({line for _, line in self.faults()}, {IGNORED})
        self.assertEqual(len(self.report()["processes"]), 2)
        self.assertNotIn("could not be redirected", result.stderr)

    def audit_from(self, prefix):
        path = f"{prefix / 'bin'}:/usr/bin:/bin"
        self.expect_finding(self.execute("env", "cuaudit", "--json", "r.json", self.old_program(), PATH=path))
        licences = {path.name.rsplit("-", 1)[0] for path in (prefix / "share/doc/cuaudit/licences").iterdir()}
        self.assertLessEqual({"elfutils", "xxhash", "gcc", "GPL", "LLVM"}, licences)

    def expect_own_cupti(self, prefix, folder):
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(next((TOOLS.parent / "lib").glob("libcupti.so.12")), folder)
        self.assertIn(f"{folder}/libcupti.so.12", self.execute(prefix / "bin/cuaudit", "doctor").stdout)


class DistTarball(DistCase):
    def test_runs_from_any_folder(self):
        self.audit_from(self.unpack())

    def test_needs_only_glibc_2_17(self):
        prefix = self.unpack()
        for file in (prefix / "bin/cuaudit", prefix / "lib/libcuaudit.so"):
            headers = self.succeed(TOOLS / "x86_64-conda-linux-gnu-readelf", "--dynamic", "--version-info", file)
            needed = set(re.findall(r"NEEDED.*\[([a-z-]+)", headers))
            self.assertLessEqual(needed, {"libc", "libm", "libdl", "libpthread", "librt", "ld-linux-x"})
            versions = set(re.findall(r"Name: (\S+)", headers))
            self.assertEqual([name for name in versions if not re.fullmatch(r"GLIBC_2\.(\d|1[0-7])(\.\d+)?", name)], [])
            self.assertNotRegex(headers, "RPATH|RUNPATH")

    def test_serves_a_cmake_project(self):
        self.check_installation(self.unpack("prefix"))

    def test_under_old_loaders(self):
        for version in ("2.17", "2.28"):
            prefix, program = self.unpack(version), self.old_program()
            libraries = ROOT / f".toolchain/glibc/{version}/x86_64-conda-linux-gnu/sysroot/lib64"
            loader = libraries / "ld-linux-x86-64.so.2"
            bare = {"LD_PRELOAD": prefix / "lib/libcuaudit.so", "CUAUDIT_JSON": "r.json", "CUAUDIT_FAIL_ON": "error"}
            by_name = (loader, "--library-path", libraries)
            with self.subTest(version=version, loader="run by name"):
                self.expect_finding(self.execute(*by_name, program, **bare))
                self.expect_finding(
                    self.execute(*by_name, prefix / "bin/cuaudit", "--json", "r.json", *by_name, program)
                )
            for file in (program, prefix / "bin/cuaudit"):
                self.succeed(TOOLS / "patchelf", "--set-interpreter", loader, file)
                self.succeed(TOOLS / "patchelf", "--force-rpath", "--set-rpath", libraries, file)
            with self.subTest(version=version, loader="as the system's"):
                self.expect_finding(self.execute(program, **bare))
                self.expect_finding(self.execute(prefix / "bin/cuaudit", "--deep", "--json", "r.json", program))
                self.assertIn("old_system.cu", self.execute(prefix / "bin/cuaudit", "scan", program).stderr)


@unittest.skipUnless(shutil.which("dpkg-deb"), "dpkg is not installed")
class DistDeb(DistCase):
    def test_depends_only_on_glibc(self):
        deb = self.package("*.deb")
        self.assertEqual(self.succeed("dpkg-deb", "--field", deb, "Depends").strip(), "libc6 (>= 2.17)")
        self.succeed("dpkg-deb", "--extract", deb, "root")
        self.audit_from(self.folder / "root/usr")


class DistWheel(DistCase):
    def test_pip_installs_it_and_it_finds_the_environments_cupti(self):
        wheel, prefix = self.package("*.whl"), self.folder / "venv"
        self.assertRegex(self.succeed(TOOLS / "auditwheel", "show", wheel), r'tag:\s+"manylinux_2_17_x86_64"')
        self.succeed(TOOLS / "python", "-m", "venv", prefix)
        self.succeed(prefix / "bin/pip", "install", "--no-index", wheel)
        self.audit_from(prefix)
        self.expect_own_cupti(prefix, prefix / "lib/python3.12/site-packages/nvidia/cuda_cupti/lib")

    def test_pip_installs_it_into_a_folder(self):
        prefix = self.folder / "target"
        self.succeed(TOOLS / "python", "-m", "pip", "install", "--no-index", "--target", prefix, self.package("*.whl"))
        self.audit_from(prefix)
        self.expect_own_cupti(prefix, prefix / "nvidia/cuda_cupti/lib")


class DistSource(DistCase):
    def test_it_has_what_a_build_needs(self):
        names = {name.partition("/")[2] for name in self.succeed("tar", "tf", self.package("*-source.tar.xz")).split()}
        self.assertLessEqual({"CMakeLists.txt", "dev", "cli/main.cpp", "packaging/toolchain.txt"}, names)


class DistConda(DistCase):
    def test_it_installs_and_finds_the_environments_cupti(self):
        package, prefix = self.package("*.conda"), self.folder / "env"
        client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
        cache = f"CONDA_PKGS_DIRS={self.folder / 'cache'}"
        self.succeed("env", cache, client, "create", "--yes", "--offline", "--prefix", prefix, package)
        self.audit_from(prefix)
        self.expect_own_cupti(prefix, Path(prefix, "lib"))


if __name__ == "__main__":
    unittest.main()
