"""The production code of one repository: its files, an index of their words, and shared analyses."""

from __future__ import annotations

import fnmatch
import importlib
import pkgutil
import posixpath
import re
import string
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from types import ModuleType
from typing import Any, TypeVar, cast

from trueup.collectors.code.front_end import FrontEnd
from trueup.collectors.code.ir import Variable
from trueup.collectors.code.selection import (
    has_generated_name,
    is_for_a_screen,
    is_machine_made,
    is_script,
    production_paths,
    screen_folders,
)
from trueup.collectors.code.services import Service, Services
from trueup.collectors.code.syntax import SourceFile
from trueup.collectors.code.tree import SourceTree
from trueup.collectors.git.damage import damage
from trueup.config.code import CodeSettings
from trueup.decoding import text_of, text_with_lf

MAX_FILE_BYTES = 1_000_000
# Languages that services are written in. One with no front end is reported rather than passed over.
_SERVICE_EXTENSIONS = frozenset(
    {".java", ".kt", ".py", ".go", ".cs", ".rb", ".rs", ".php", ".scala", ".ex", ".clj", ".fs", ".cpp"}
)
_WORD_BYTES = (string.ascii_letters + string.digits + "_$").encode()
_BLANK_THE_REST = bytes(byte if byte in _WORD_BYTES or byte > 127 else 32 for byte in range(256))
T = TypeVar("T")


def modules_of(package: ModuleType) -> list[ModuleType]:
    found = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    return [importlib.import_module(module.name) for module in found]


class Program:
    def __init__(self, tree: SourceTree, repo: str, settings: CodeSettings | None = None) -> None:
        self.tree, self.repo, self.settings = tree, repo, settings or CodeSettings()
        # Every path outside tests and vendored folders, source code or not.
        self.paths = production_paths(tree.paths())
        self.services = Services(repo, self.paths, self.read_text)
        self._screens = screen_folders(self.paths)
        self.files: dict[str, SourceFile] = {}
        # Path to the reason that it was not read.
        self.refused: dict[str, str] = {}
        # Those of them that could not even be opened.
        self.unopened: set[str] = set()
        self.unsupported: dict[Service, Counter[str]] = defaultdict(Counter)
        self._words: dict[bytes, list[SourceFile]] = defaultdict(list)
        self._declaring: dict[tuple[str, str], list[SourceFile]] = {}
        self._holding: dict[str, frozenset[SourceFile]] = {}
        self._shared: dict[Callable[[Program], Any], Any] = {}
        fronts = [
            module.FRONT_END
            for module in modules_of(importlib.import_module(f"{__package__}.languages"))
            if hasattr(module, "FRONT_END")
        ]
        by_extension = {extension: front for front in fronts for extension in front.extensions}
        for path in self.paths:
            extension = posixpath.splitext(path)[1]
            if front := by_extension.get(extension):
                name = posixpath.basename(path)
                if not (front.skipped_files.search(name) or has_generated_name(name)):
                    self._load(path, front, front.extensions[extension])
            elif extension in _SERVICE_EXTENSIONS:
                self.unsupported[self.services.of(path)][extension] += 1

    def shared(self, analysis: Callable[[Program], T]) -> T:
        """The one result of `analysis(program)`, made when first asked for."""
        if analysis not in self._shared:
            self._shared[analysis] = analysis(self)
        return cast(T, self._shared[analysis])

    @cached_property
    def vocabulary(self) -> list[str]:
        """Every identifier in the program."""
        return sorted(word.decode() for word in self._words)

    def read_text(self, path: str) -> str:
        """A file that is not source code, such as a build file; empty if it cannot be read."""
        try:
            return text_of(self.tree.read(path, MAX_FILE_BYTES))
        except OSError:
            return ""

    def mentioning(self, word: str) -> list[SourceFile]:
        """Files that hold this identifier, in order of path. Nothing is parsed."""
        return self._words.get(word.lstrip("#").encode(), [])

    def words_like(self, globs: Iterable[str]) -> list[str]:
        """The identifiers in the program that match any of these patterns."""
        found: dict[str, None] = {}
        for glob in globs:
            prefix, star, _ = glob.partition("*")
            if star:
                start, end = (bisect_left(self.vocabulary, bound) for bound in (prefix, f"{prefix}\uffff"))
                found.update(dict.fromkeys(fnmatch.filter(self.vocabulary[start:end], glob)))
            else:
                found[glob] = None
        return [word for word in found if self.mentioning(word)]

    def holding(self, clue: str) -> frozenset[SourceFile]:
        """Files whose text, in lower case, holds `clue`. The index rules most of them out."""
        if clue not in self._holding:
            part = max(clue.encode().translate(_BLANK_THE_REST).split(), key=len, default=b"")
            words, lowered = self._spellings
            files: set[SourceFile] = set() if part else set(self.files.values())
            at = lowered.find(part) if part else -1
            while at >= 0:
                end = lowered.index(b" ", at)
                files.update(self._words[words[lowered.rfind(b" ", 0, at) + 1 : end]])
                at = lowered.find(part, end)
            is_exact = part == clue.encode()
            self._holding[clue] = frozenset(file for file in files if is_exact or clue in file.text.lower())
        return self._holding[clue]

    @cached_property
    def _spellings(self) -> tuple[bytes, bytes]:
        words = b" ".join(self._words) + b" "
        return words, words.lower()

    def declaring(self, name: str, family: str) -> list[SourceFile]:
        """Files whose text may declare `name`. Nothing is parsed."""
        if (name, family) not in self._declaring:
            files = [file for file in self.mentioning(name) if file.front.family == family]
            patterns = {
                front: re.compile(front.declares.replace("{name}", re.escape(name)), re.MULTILINE)
                for front in {file.front for file in files}
            }
            self._declaring[name, family] = [
                file for file in files if _may_declare(file.text, name, patterns[file.front])
            ]
        return self._declaring[name, family]

    def nearest_declaration(self, name: str, user: SourceFile, module: str = "") -> Variable | None:
        """The top-level `name` of another file: the one that fits the module's path, then the closest."""
        hints = set(re.split(r"[/.@]", module))

        def closeness(file: SourceFile) -> tuple[int, bool, int]:
            shared_path = posixpath.commonpath([file.path, user.path])
            fit = len(hints.intersection(re.split(r"[/.]", file.path.removeprefix(shared_path))))
            own = file.service == user.service
            return own or file.service.name in hints, fit > 0, fit + shared_path.count("/")

        others = (file for file in self.declaring(name, user.front.family) if file is not user)
        for file in sorted(others, key=closeness, reverse=True):
            if variable := file.syntax.declared(name):
                return variable
        return None

    def _load(self, path: str, front: FrontEnd, language: str) -> None:
        try:
            data = self.tree.read(path, MAX_FILE_BYTES + 1)
        except OSError as error:
            self.refused[path] = f"cannot be read: {error.strerror}"
            self.unopened.add(path)
            return
        if problem := damage(data):
            self.refused[path] = f"is not read: {problem}"
            self.unopened.add(path)
            return
        text = text_with_lf(data)
        if is_machine_made(text):
            return
        if len(data) > MAX_FILE_BYTES:
            self.refused[path] = f"is larger than {MAX_FILE_BYTES:,} bytes; split it, or have git ignore it"
        elif "\0" in text:
            self.refused[path] = "is not UTF-8 text; save it as UTF-8"
        else:
            file = self.files[path] = SourceFile(path, text, front, language, self.services.of(path))
            file.is_served = not (
                path.startswith(self._screens) or is_script(path) or is_for_a_screen(path, text)
            )
            for word in set(text.encode().translate(_BLANK_THE_REST).split()):
                self._words[word].append(file)


def _may_declare(text: str, name: str, pattern: re.Pattern[str]) -> bool:
    """Try the front end's pattern on the lines that hold the name, which is far quicker than on the file."""
    at = text.find(name)
    while at >= 0:
        end = text.find("\n", at) % (len(text) + 1)
        if pattern.search(text, text.rfind("\n", 0, at) + 1, end):
            return True
        at = text.find(name, end + 1)
    return False
