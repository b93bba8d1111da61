"""The Debian packages. They are unpacked, and not installed."""

from install.case import BUILD, LIBDIR, Case


class Packages(Case):
    def test_only_the_development_package_needs_llvm(self) -> None:
        self.output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        (runtime,) = self.folder.glob("libheddle1_*.deb")
        (development,) = self.folder.glob("libheddle-dev_*.deb")
        self.assertRegex(self.output("dpkg-deb", "--field", runtime, "Depends"), r"^(libc6 \(>= [0-9.]+\)(, )?)+\n$")
        for name in ("libheddle1 (= ", "clang-19", "libllvm19"):
            self.assertIn(name, self.output("dpkg-deb", "--field", development, "Depends"))

        root = self.folder / "root"
        self.output("dpkg-deb", "--extract", runtime, root)
        (library,) = root.rglob("libheddle.so*")
        sections = self.output("readelf", "--sections", library)
        self.assertNotIn(".symtab", sections)
        self.assertIn(".gnu_debugdata", sections)
        self.output("dpkg-deb", "--extract", development, root)
        prefix = str(library).removesuffix(f"/{LIBDIR}/libheddle.so.1")
        self.check_cmake_project("Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
