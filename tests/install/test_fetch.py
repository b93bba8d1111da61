"""Heddle as a part of another project's build."""

import shutil

from install.case import ROOT, Case


class Fetch(Case):
    def test_fetch_content_from_a_git_url(self) -> None:
        repository = self.folder / "heddle"
        for part in ("cmake", "include", "src"):
            shutil.copytree(ROOT / part, repository / part)
        shutil.copy(ROOT / "CMakeLists.txt", repository)
        git = ["git", "-C", str(repository), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        self.environment["GIT_CONFIG_GLOBAL"] = "/dev/null"
        self.output(*git, "init", "--initial-branch=main")
        self.output(*git, "add", ".")
        self.output(*git, "commit", "--message=The sources under test")
        self.check_cmake_project("Ninja", f"-DREPOSITORY={repository.as_uri()}")
