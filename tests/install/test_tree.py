"""An installed tree, after it has been moved."""

import re
import sys
from pathlib import Path

from install.case import BUILD, LIBDIR, NO_COMPILER, ROOT, Case


class Tree(Case):
    def install(self, name: str, *options: str) -> Path:
        self.output("cmake", "--install", BUILD, "--prefix", self.folder / "first", *options)
        return (self.folder / "first").rename(self.folder / name)

    def test_the_command_runs_a_kernel(self) -> None:
        heddle = self.install("moved here é") / "bin/heddle"
        words = ["scale.c", "scale", "-I", "include", "-D", "OFFSET=0", "values=1,2", "--print", "values"]
        self.assertEqual(self.output(heddle, "run", *words, "--device", "cpu"), "10 20\n")

    def test_python_runs_a_kernel(self) -> None:
        (module,) = self.install("moved here é").rglob("heddle/py.typed")
        script = (
            "import heddle, numpy\n"
            "scale = heddle.load('scale.c', 'scale', device='cpu', include_dirs=['include'], defines=['OFFSET=0'])\n"
            "print(open('/proc/self/maps').read().count('moved here') > 0)\n"
            "values = numpy.array([1, 2], numpy.int32); scale(values); print(*values)"
        )
        self.assertEqual(self.output(sys.executable, "-c", script, PYTHONPATH=str(module.parents[1])), "True\n10 20\n")

    def test_nothing_leads_back_to_the_build(self) -> None:
        for file in self.install("moved").rglob("*"):
            if file.suffix in (".cmake", ".pc", ".py"):
                text = file.read_text()
            elif file.is_file() and file.read_bytes().startswith(b"\x7fELF"):
                text = self.output("readelf", "--dynamic", file)
            else:
                continue
            for place in (ROOT, BUILD, self.folder / "first"):
                self.assertNotIn(f"{place}/", text, file)

    def test_static_and_shared_libraries_export_the_same_names(self) -> None:
        lib = self.install("moved") / LIBDIR
        nm = ["nm", "--defined-only", "--extern-only", "--format=just-symbols"]
        for name, function in (("libheddle", "hd_launch"), ("libheddle-algorithms", "hd_gather")):
            shared = self.output(*nm, "--dynamic", lib / f"{name}.so.1").split()
            self.assertIn(function, shared)
            self.assertEqual(self.output(*nm, lib / f"{name}.a").split(), shared)

    def test_find_package_with_ninja(self) -> None:
        self.check_cmake_project("Ninja", f"-DCMAKE_PREFIX_PATH={self.install('moved here é')}")

    def test_find_package_with_make(self) -> None:
        self.check_cmake_project("Unix Makefiles", f"-DCMAKE_PREFIX_PATH={self.install('moved')}")

    def test_wrong_calls_of_heddle_add_kernels_are_explained(self) -> None:
        prefix = self.install("moved")
        cases = {
            "nothing scale.c": "'nothing' is not a target",
            "app": "no kernel file",
            "app scale.c EMIT ptx": "not header or bundle",
            "app scale.c other/scale.c": "is made twice",
        }
        for arguments, phrase in cases.items():
            (self.project / "CMakeLists.txt").write_text(
                "cmake_minimum_required(VERSION 3.25)\nproject(wrong C)\nfind_package(heddle REQUIRED)\n"
                f"add_executable(app main.c)\nheddle_add_kernels({arguments})\n"
            )
            result = self.start("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(phrase, " ".join(result.stderr.split()))

    def test_pkg_config_with_make(self) -> None:
        lib = self.install("moved") / LIBDIR
        self.environment["PKG_CONFIG_PATH"] = str(lib / "pkgconfig")
        self.output("make", "shared", "static")
        self.assertEqual(self.output("./static", **NO_COMPILER), "11 21 31\n")
        compiler = self.output("pkg-config", "--variable=compiler", "heddle").strip()
        self.assertEqual(self.output("./static", "scale.c", HEDDLE_COMPILER=compiler), "19 29 39\n")
        self.change_header()
        self.output("make", "shared")

        runtime = self.install("runtime", "--component", "runtime")
        files = {file.name for file in runtime.rglob("*") if file.is_file()}
        self.assertEqual(files, {"libheddle.so.1", "libheddle-algorithms.so.1", "copyright"})
        self.assertEqual(self.output("./shared", LD_LIBRARY_PATH=str(runtime / LIBDIR)), "101 201 301\n")

    def test_the_algorithms_link_in_every_way(self) -> None:
        prefix = self.install("moved")
        self.environment["PKG_CONFIG_PATH"] = str(prefix / LIBDIR / "pkgconfig")
        self.output("make", "sort-shared", "sort-static")
        self.output("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.output("cmake", "--build", "build", "--target", "sort-shared", "sort-static")
        self.assertEqual(self.output("./sort-shared", LD_LIBRARY_PATH=str(prefix / LIBDIR), **NO_COMPILER), "1 2 3\n")
        for program in ("./sort-static", "build/sort-shared", "build/sort-static"):
            self.assertEqual(self.output(program, **NO_COMPILER), "1 2 3\n")

    def test_the_man_page_has_every_flag(self) -> None:
        prefix = self.install("moved")
        page = self.start("groff", "-man", "-Tascii", "-ww", "-P-cbou", prefix / "share/man/man1/heddle.1")
        self.assertEqual((page.returncode, page.stderr), (0, ""))
        for command in ("devices", "run", "compile", "cache"):
            for flag in re.findall(r"--[a-z-]+", self.output(prefix / "bin/heddle", command, "--help")):
                self.assertIn(flag, page.stdout)
