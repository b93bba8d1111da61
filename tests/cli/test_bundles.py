"""Bundles on the command line: making them, running them on each kind of device, and the kept ones."""

import io
import os
import struct
from pathlib import Path
from typing import Any

from cli.case import FAILED, KERNELS, OK, WRONG_USAGE, Case, Word

KEPT = KERNELS.parents[1] / "bundles"
SAXPY = ["saxpy", "y=1,2,3", "x=iota:3", "a=2", "--print", "y"]
MAKE: list[Word] = ["compile", KERNELS, "saxpy", "--emit", "bundle", "-o", "k.hdb"]


class Devices(Case):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "libcuda.so.1").symlink_to(os.environ["HEDDLE_TEST_DRIVER"])
        del self.environment["CUDA_VISIBLE_DEVICES"]
        self.environment["LD_LIBRARY_PATH"] = ":".join(filter(None, [str(self.folder), os.getenv("LD_LIBRARY_PATH")]))
        self.environment["OCL_ICD_VENDORS"] = "pocl.icd"
        self.environment["LSAN_OPTIONS"] = "detect_leaks=0"  # PoCL leaks what it compiles with

    def check_bundle(self, bundle: Path, device: str) -> None:
        """It is one of bundles/kernels.c."""
        run: list[Word] = ["run", bundle, "--device", device]
        waves = [*run, "waves", "out=zeros:3,2", "in=0,1,2", "offset=0,100", "--print", "out"]
        self.assertEqual(self.output(*waves, "scale=2"), "2 5 15\n102 105 115\n")
        self.assertEqual(self.output(*waves, "scale=3"), "3 8 22\n103 108 122\n")
        mirror = [*run, "mirror", "values=iota:6", "--group", "3", "--shared", "12"]
        self.assertEqual(self.output(*mirror, "forbidden=-1", "--print", "values"), "12 bytes\n2 1 0 35 34 33\n")
        self.check(self.start(*mirror, "forbidden=4"), FAILED, "kernels.c:23", "(4, 0, 0)")

    def test_the_kept_bundle_of_each_version_still_runs(self):
        self.output("compile", KEPT / "kernels.c", "--emit", "bundle", "--arch", "sim", "-o", "k.hdb")
        (newest,) = struct.unpack_from("<I", (self.folder / "k.hdb").read_bytes(), 8)
        for version in range(1, newest + 1):
            bundle = KEPT / f"version-{version}.hdb"
            self.assertEqual(struct.unpack_from("<I", bundle.read_bytes(), 8), (version,))
            for device in ("cpu", "cpu,isa=x86-64-v2", "cpu,facts=off", "cuda", "opencl", "sim"):
                with self.subTest(version=version, device=device):
                    self.check_bundle(bundle, device)

    def test_a_new_bundle_serves_each_kind_with_no_compiler(self):
        self.output(*MAKE)
        self.environment["HEDDLE_COMPILER"] = "/nonexistent"
        for device in ("cpu", "cuda", "opencl"):
            with self.subTest(device=device):
                self.assertEqual(self.output("run", "k.hdb", *SAXPY, "--device", device), "1 4 7\n")
        self.refused(FAILED, ["run", "k.hdb", *SAXPY, "--device", "sim"], "cannot start the compiler")

    def test_its_bitcode_lets_the_simulator_name_a_bug_without_the_source(self):
        source = self.write("gone.c", KERNELS.read_text())
        self.output("compile", source, "saxpy", "--emit", "bundle", "--arch", "sim", "-o", "k.hdb")
        source.unlink()
        self.assertEqual(self.output("run", "k.hdb", *SAXPY, "--device", "sim,shape=intel"), "1 4 7\n")
        self.refused(FAILED, ["run", "k.hdb", *SAXPY, "--device", "sim", "--range", "4"], "out-of-bounds read", "gone.c:15")

    def test_a_bundle_that_lacks_the_target_says_which_it_has(self):
        self.output(*MAKE, "--arch", "sm_90", "--arch", "x86-64-v2")
        self.environment["HEDDLE_TEST_CUDA"] = "sm=86"
        self.refused(FAILED, ["run", "k.hdb", *SAXPY, "--device", "cuda"], "sm_86", "it has sm_90, x86-64-v2")

    def test_a_kernel_that_one_target_refuses_is_left_out_there(self):
        self.write("k.c", '#include <heddle/kernel.h>\nHD_KERNEL void k(int *out) {\n'
                   '__asm__("mov.u32 %0, 7;" : "=r"(*out)); }')
        make = ["compile", "k.c", "--emit", "bundle", "-o", "k.hdb"]
        self.check(self.start(*make), OK, "leaves out kernel 'k' for x86-64-v2", "k.c:3")
        run = ["run", "k.hdb", "k", "out=0", "--print", "out"]
        self.assertEqual(self.output(*run, "--device", "cuda"), "7\n")
        self.refused(FAILED, run, "leaves it out", "inline PTX")
        self.refused(FAILED, [*make, "--arch", "sm_70", "--arch", "x86-64-v3"], "inline PTX")


class Format(Case):
    """A reader of its own, which follows docs/bundle-format.md. Older libraries count on these fields."""

    # A letter is one of struct's, "s" is bytes or a text, a list is an array, and a name is a record.
    RECORDS: dict[str, list[Any]] = {
        "bundle": ["s", "s", "options", ["signature"], ["target"], "I", "s"],
        "options": ["7I"],
        "signature": ["s", "s", "I", ["parameter"], "3I", "s", "Q", "?", "I"],
        "parameter": ["s", "6I", "s", "3?", ["reference"]],
        "reference": ["s", "4I", "s", "?"],
        "target": ["s", "I", ["code"]],
        "code": ["s", ["variant"]],
        "variant": ["4I", "2Q", "s"],
        "image": [["s"], "s"],
        "x86-64-v2": ["machine code", "I", "Q", "I"],
        "machine code": ["s", "s", ["I", "s"], "I", "s", ["I"]],
        "sm_70": ["s", "s", "I"],
        "opencl": ["s", "s", "?", ["3I"], ["I", "Q", "s"]],
    }

    def read(self, stream: io.BytesIO, field: Any) -> Any:
        if isinstance(field, list):
            return [[self.read(stream, part) for part in field] for _ in range(self.read(stream, "I")[0])]
        if field == "s":
            return stream.read(self.read(stream, "Q")[0])
        if field not in self.RECORDS:
            return struct.unpack(f"<{field}", stream.read(struct.calcsize(f"<{field}")))
        record = io.BytesIO(self.read(stream, "s"))
        fields = [self.read(record, part) for part in self.RECORDS[field]]
        self.assertEqual(record.read(), b"", f"the end of a {field}")
        return fields

    def test_a_new_bundle_is_as_documented(self):
        archs = ["--arch=x86-64-v2", "--arch=sm_70", "--arch=opencl", "--arch=sim"]
        data = self.start("compile", KEPT / "kernels.c", "mirror", "--emit", "bundle", "-O1", *archs).stdout
        self.assertEqual(struct.unpack_from("<8sIIQ", data), (b"\x89HEDDLE\n", 1, 0, len(data)))
        _, _, options, ((signature,),), targets, _, bitcode = self.read(io.BytesIO(data[40:]), "bundle")
        self.assertEqual((options[0][0], signature[0], bitcode[:2]), (2, b"mirror\0", b"BC"))
        self.assertEqual(len(targets), 3)
        for ((arch, abi, ((code,),)),) in targets:
            self.assertEqual((abi, len(code[1])), ((1,), 2))
            for (variant,) in code[1]:
                ((message,),), image = self.read(io.BytesIO(variant[2]), "image")
                self.assertIn(b"kernels.c:23", message)
                self.read(io.BytesIO(image), arch[:-1].decode())


class Making(Case):
    def test_it_does_not_depend_on_the_directory_or_the_jobs(self):
        make = ["compile", "k.c", "scaled", "--emit", "bundle", "--specialize", "factor=1,2"]
        self.write("k.c", KERNELS.read_text())
        first = self.start(*make, "-j", "1")
        self.check(first, OK)
        self.assertEqual(first.stdout[:8], b"\x89HEDDLE\n")
        self.folder = self.write("other/k.c", KERNELS.read_text()).parent
        self.assertEqual(self.start(*make, "-j", "3").stdout, first.stdout)

    def test_its_bitcode_can_be_compiled_for_a_further_target(self):
        self.output(*MAKE, "--arch", "sim")
        self.refused(FAILED, ["run", "k.hdb", *SAXPY], "it has sim")
        self.output("compile", "k.hdb", "--emit", "bundle", "--arch", "x86-64-v2", "-o", "more.hdb")
        self.assertEqual(self.output("run", "more.hdb", *SAXPY), "1 4 7\n")
        self.refused(WRONG_USAGE, ["run", "more.hdb", *SAXPY, "-O0"], "compiled already", "optimization")

    def test_a_bad_or_newer_file_is_refused_with_the_reason(self):
        self.output(*MAKE, "--arch", "x86-64-v2")
        sound = (self.folder / "k.hdb").read_bytes()
        for data, reason in ((sound[:3], "truncated"), (sound[:-1], "truncated"), (sound + b"\0", "too long"),
                             (sound[:-1] + b"\1", "checksum"), (b"?" + sound[1:], "damaged"),
                             (sound.replace(b"\n", b"\r\n"), "damaged"),
                             (sound[:8] + b"\x63" + sound[9:], "version 99")):
            self.refused(FAILED, ["run", self.write("bad.hdb", data), *SAXPY], "bad.hdb", reason)
            self.refused(FAILED, ["run", self.write("bad", data), *SAXPY], reason)
        self.refused(FAILED, ["run", self.write("empty.hdb", ""), *SAXPY], "truncated")
        self.refused(FAILED, ["run", self.write("blank.hdb", bytes(64) + sound[64:]), *SAXPY], "damaged")
        self.refused(FAILED, ["run", "absent.hdb", *SAXPY], "absent.hdb: cannot read the bundle")

    def test_a_depfile_lists_the_users_files(self):
        self.write("my dir/a#$.h", '#include "b.h"\n#include <math.h>\n')
        self.write("my dir/b.h", "")
        self.write("k.c", '#include <heddle/kernel.h>\n#include "a#$.h"\nHD_KERNEL void k(void) {}')
        self.environment["HEDDLE_CACHE_DIR"] = "cache"
        make = ["compile", "k.c", "-I", "my dir", "--emit", "header", "--arch", "sim", "--depfile", "k.d"]
        for _cold_then_warm in range(2):
            self.output(*make, "-o", "k.h")
            self.assertEqual((self.folder / "k.d").read_text(),
                             "k.h: k.c \\\n  my\\ dir/a\\#$$.h \\\n  my\\ dir/b.h\nmy\\ dir/a\\#$$.h:\nmy\\ dir/b.h:\n")
        self.refused(WRONG_USAGE, [*make], "-o FILE")
        self.refused(WRONG_USAGE, [*make, "-o", "k.d"], "both name")
        self.refused(WRONG_USAGE, [*make, "-o", "my dir/b.h"], "overwrite")

    def test_a_headers_array_is_named_after_the_file(self):
        make: list[Word] = ["compile", self.write("3d-blur.c", KERNELS.read_text()), "--emit", "header", "--arch", "sim"]
        self.assertIn("unsigned char kernels_3d_blur_bundle[", self.output(*make))
        self.assertIn("unsigned char blur[", self.output(*make, "--symbol", "blur"))
        self.refused(WRONG_USAGE, [*make, "--symbol", "3d"], "identifier")
