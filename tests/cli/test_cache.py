"""The disk cache: what is a miss, what can go wrong in its folder, and `heddle cache`."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from cli.case import FAILED, OK, WRONG_USAGE, Case, Word

KERNEL = '#include <heddle/kernel.h>\n#include "value.h"\nHD_KERNEL void k(int *out) { *out = VALUE; }\n'
RUN: list[Word] = ["run", "k.c", "k", "out=0", "--print", "out", "--verbose"]


class CacheCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.cache = self.folder / "cache"
        self.environment["HEDDLE_CACHE_DIR"] = str(self.cache)
        self.write("value.h", "#ifndef VALUE\n#define VALUE 1\n#endif\n")
        self.settle("k.c", KERNEL)

    def settle(self, name: str, contents: str) -> Path:
        """Writes a file, and waits for the next tick of the files' clock. Until then it is not cached."""
        path = self.write(name, contents)
        while self.write("tick", "tick").stat().st_ctime_ns <= path.stat().st_ctime_ns:
            time.sleep(0.001)
        return path

    def expect(self, value: int, work: list[str], *flags: Word) -> str:
        """A run gives this value, and takes this work of the compiler. Returns its log."""
        result = self.start(*RUN, *flags)
        log = result.stderr.decode()
        self.assertEqual((result.returncode, result.stdout), (OK, f"{value}\n".encode()), log)
        self.assertEqual(re.findall(r": (parsed|compiled) in ", log), work, log)
        return log

    def cold(self, value: int, *flags: Word) -> str:
        return self.expect(value, ["parsed", "compiled"], *flags)

    def warm(self, value: int, *flags: Word) -> str:
        return self.expect(value, [], *flags)

    def entries(self) -> list[Path]:
        return sorted(self.cache.glob("*.*.hdc"))

    def summary(self, *flags: Word) -> Any:
        return json.loads(self.output("cache", "--json", *flags))


class Misses(CacheCase):
    def test_a_changed_header_even_with_its_old_size_and_time(self):
        header = self.settle("value.h", "#define VALUE 2\n")
        self.cold(2)
        os.utime(header)
        self.warm(2)
        old = header.stat()
        self.settle("value.h", "#define VALUE 3\n")
        os.utime(header, ns=(old.st_atime_ns, old.st_mtime_ns))
        self.assertIn("value.h has changed", self.cold(3))
        header.unlink()
        self.check(self.start(*RUN), FAILED, "'value.h' file not found")

    def test_a_new_header_that_hides_the_old_one(self):
        (self.folder / "value.h").unlink()
        self.settle("far/value.h", "#define VALUE 2\n")
        flags = ["-I", "near", "-I", "far"]
        self.cold(2, *flags)
        self.warm(2, *flags)
        self.settle("near/value.h", "#define VALUE 3\n")
        self.assertIn("near/value.h is new", self.cold(3, *flags))

    def test_a_header_that_was_only_asked_about(self):
        self.settle("value.h", '#define VALUE (1 + EXTRA)\n#if __has_include("x.h")\n#define EXTRA 1\n'
                    "#else\n#define EXTRA 0\n#endif\n")
        self.cold(1)
        self.settle("x.h", "")
        self.cold(2)

    def test_a_source_that_reads_the_clock_is_always_parsed(self):
        self.settle("value.h", "#define VALUE sizeof __TIME__\n")
        self.cold(9)
        self.assertIn("parsed in", self.start(*RUN).stderr.decode())

    def test_the_same_name_in_another_directory(self):
        self.cold(1)
        self.write("other/value.h", "#define VALUE 2\n")
        self.settle("other/k.c", KERNEL)
        self.folder /= "other"
        self.cold(2)
        self.folder = self.folder.parent
        self.warm(1)

    def test_other_facts_or_another_instruction_set(self):
        self.cold(1, "--device", "cpu,isa=x86-64-v2")
        self.expect(1, ["compiled"], "--device", "cpu,isa=x86-64-v2,facts=off")
        if "x86-64-v2" not in self.output("devices", "--kind", "cpu"):
            self.expect(1, ["compiled"])

    def test_a_warm_run_repeats_the_warnings(self):
        self.settle("value.h", "#warning mind\n#define VALUE 2\n")
        self.cold(2)
        self.assertIn("warning: mind", self.warm(2))


class Mishaps(CacheCase):
    def test_a_truncated_or_altered_entry_is_rebuilt(self):
        self.cold(1)
        first, second = self.entries()
        sound = {first: first.read_bytes(), second: second.read_bytes()}
        for reason, spoil in (("truncated", lambda data: data[: len(data) // 2]),
                              ("truncated", lambda data: b""),
                              ("damaged", lambda data: data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]),
                              ("another entry", lambda data: sound[first if data == sound[second] else second])):
            with self.subTest(reason=reason):
                for entry, data in sound.items():
                    entry.write_bytes(spoil(data))
                self.assertEqual(self.cold(1).count(f"it is {reason}"), 2)
                self.warm(1)

    def test_a_pipe_or_a_folder_in_an_entrys_place(self):
        self.cold(1)
        first, second = self.entries()
        first.unlink()
        second.unlink()
        os.mkfifo(first)
        second.mkdir()
        self.cold(1)

    def test_another_users_entry_is_not_run(self):
        if os.geteuid() != 0:
            self.skipTest("only root can give a file away")
        self.cold(1)
        for entry in self.entries():
            os.chown(entry, 12345, 12345)
        self.assertIn("another user's", self.cold(1))

    def test_a_folder_that_cannot_be_made_only_costs_time(self):
        self.environment["HEDDLE_CACHE_DIR"] = str(self.folder / "k.c/cache")
        self.assertIn("cannot write to the cache", self.cold(1))
        self.assertEqual(self.output(*RUN[:-1]), "1\n")
        self.refused(FAILED, ["cache"], "k.c/cache", "Not a directory")

    def run_on_own_file_system(self, options: str) -> str:
        """Runs twice with a new tmpfs as the cache. Returns the log, and then the folder's names."""
        self.cache.mkdir()
        mount = ["unshare", "-rm", "sh", "-ec", f'mount -t tmpfs -o {options} none cache; "$@"; "$@"; ls cache >&2', "-"]
        if not shutil.which("unshare") or subprocess.run([*mount, "true"], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("this user cannot mount a tmpfs in a namespace")
        result = subprocess.run([*mount, os.environ["HEDDLE_CLI"], *RUN], cwd=self.folder, env=self.environment,
                                capture_output=True, timeout=120)
        self.assertEqual((result.returncode, result.stdout), (OK, b"1\n1\n"), result.stderr)
        return result.stderr.decode()

    def test_a_read_only_folder_only_costs_time(self):
        self.assertIn("Read-only file system", self.run_on_own_file_system("ro"))

    def test_a_full_folder_only_costs_time_and_keeps_no_part(self):
        log = self.run_on_own_file_system("size=4k")
        self.assertIn("No space left", log)
        self.assertTrue(log.endswith("\ntally.hdc\n"), log)

    def test_sixteen_processes_fill_one_cache_while_some_are_killed(self):
        def launch(index: int) -> subprocess.Popen[bytes]:
            return subprocess.Popen([os.environ["HEDDLE_CLI"], *RUN, f"-DVALUE={index % 3}"], cwd=self.folder,
                                    env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

        processes = [launch(index) for index in range(16)]
        victims = processes[::4]
        for victim in victims:
            # Its first line comes just before it writes its first entry.
            assert victim.stderr
            victim.stderr.readline()
            victim.kill()
        for index, process in enumerate(processes):
            out, log = process.communicate(timeout=120)
            if process not in victims or process.returncode != -signal.SIGKILL:
                self.assertEqual((process.returncode, out), (OK, b"%d\n" % (index % 3)), log)
                self.assertNotIn(b"cannot", log)
        for value in range(3):
            self.warm(value, f"-DVALUE={value}")

    def test_what_a_killed_writer_left_is_counted_and_cleared(self):
        self.cold(1)
        before = self.summary()
        self.write(f"cache/{self.entries()[0].name}.a1B2c3", "part")
        self.assertEqual(self.summary(), {**before, "bytes": before["bytes"] + 4096})
        self.warm(1)
        self.output("cache", "--clear")
        self.assertEqual(list(self.cache.iterdir()), [])


class Limit(CacheCase):
    def test_the_entries_used_longest_ago_go_first(self):
        self.cold(1)
        limit = ["--cache-limit", str(3 * self.summary()["bytes"])]
        for age, value in ((3000, 1), (2000, 2), (1000, 3)):
            if value > 1:
                self.cold(value, f"-DVALUE={value}", *limit)
            for entry in self.entries():
                if entry.stat().st_mtime > time.time() - 500:
                    os.utime(entry, (time.time() - age,) * 2)
        self.warm(1, *limit)
        self.assertIn("passed its limit", self.cold(4, "-DVALUE=4", *limit))
        self.assertLessEqual(self.summary()["bytes"], int(limit[1]))
        self.warm(1, *limit)
        self.warm(4, "-DVALUE=4", *limit)
        self.cold(2, "-DVALUE=2", *limit)

    def test_an_entry_past_the_limit_is_not_written(self):
        self.cold(1, "--cache-limit", "1K")
        self.assertEqual(self.entries(), [])


class Command(CacheCase):
    def test_shows_and_clears(self):
        empty = {"folder": str(self.cache), "program_count": 0, "variant_count": 0, "bytes": 0, "limit_bytes": 1 << 28}
        self.assertEqual(self.summary("--clear"), empty)
        self.assertFalse(self.cache.exists())
        self.cold(1)
        self.assertEqual(self.cache.stat().st_mode & 0o777, 0o700)
        self.assertRegex(self.output("cache"), r"folder +/.*/cache\nprograms +1\nvariants +1\nsize +0.0\d MiB of 256.00")
        notes = self.write("cache/notes.hdc", "not an entry")
        self.assertEqual(self.summary("--clear"), empty)
        self.assertEqual(list(self.cache.iterdir()), [notes])
        self.cold(1)

    def test_flags_come_before_the_environment(self):
        self.assertEqual(self.summary("--cache-dir", "/elsewhere")["folder"], "/elsewhere")
        self.assertEqual(self.summary("--cache-limit", "3M")["limit_bytes"], 3 << 20)
        self.assertIsNone(self.summary("--ignore-environment")["folder"])
        self.assertEqual(self.output("cache", "--cache-dir", "off"), "the disk cache is off\n")
        self.cold(1, "--cache-dir", "off")
        self.assertFalse(self.cache.exists() or (self.folder / "off").exists())

    def test_usage(self):
        self.refused(WRONG_USAGE, ["cache", "everything"], "everything")
        for size in ("0", "-1", "1T", "1.5M", "99999999999G"):
            self.refused(WRONG_USAGE, ["cache", "--cache-limit", size], size)
