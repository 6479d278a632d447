"""What a container's process is given, from what is overridden first to what wins."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from trueup.collectors.cluster.rows.objects import KubeObject, dig, mappings
from trueup.collectors.cluster.rows.origin import FieldPath, Origin, Place
from trueup.collectors.cluster.rows.settings.found import Setting, setting_of
from trueup.collectors.cluster.rows.values import spelled
from trueup.measures.constants.options import (
    Option,
    fixed_sleep,
    options_in,
    placeholder,
    program_in,
    settings_in,
)
from trueup.measures.constants.spellings import plain
from trueup.tables.in_force import Basis

# The JVM reads these itself: two before its command line, and one after.
_BEFORE, _AFTER = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"), "_JAVA_OPTIONS"
_HOLDS_OPTIONS = re.compile(r"(?i)(?:opts?|options|args|flags|params)(?:_append|_extra)?$")
_CONFIG_FILE = re.compile(r"\.(?:ya?ml|properties|conf|cnf|ini|toml|options|cfg|py|sh)$")
_RUNS_JAVA = re.compile(r"(?:(?:\S*/)?(?:ba)?sh -c )?(?:exec )?(?:\S*/)?java\s")
_UNSEEN = "\0"


@dataclass(frozen=True, slots=True)
class Text:
    """A value, and the place of each character in it."""

    value: str
    locate: Callable[[int], Place]
    basis: Basis


@dataclass
class Image:
    """What a repository shows of an image."""

    variables: dict[str, Text] = field(default_factory=dict)
    entrypoint: list[Text] = field(default_factory=list)
    arguments: list[Text] = field(default_factory=list)
    files: dict[str, Text] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.variables or self.entrypoint or self.arguments or self.files)


ConfigMaps = Callable[[str], Mapping[str, Text]]


def text_at(obj: KubeObject, path: FieldPath, origin: Origin, basis: Basis) -> Text:
    return Text(spelled(dig(obj, *path)), partial(origin.locate_text, path), basis)


class Process:
    def __init__(
        self, obj: KubeObject, at: FieldPath, origin: Origin, config_maps: ConfigMaps, image: Image
    ) -> None:
        self._obj, self._at, self._origin, self._config_maps, self._image = (
            obj,
            at,
            origin,
            config_maps,
            image,
        )
        self._container: KubeObject = dig(obj, *at)
        # Each variable that a later one of its name replaces, and each that the command never reads.
        self.shadowed: list[tuple[str, Text, Text]] = []
        self.unused: list[tuple[str, Text]] = []
        self.variables = image.variables | dict(self._variables())
        own, arguments = (self._words(key) for key in ("command", "args"))
        self._command = own + arguments if own else image.entrypoint + (arguments or image.arguments)
        self._is_whole = bool(own or image.entrypoint or image.arguments)
        self._line = " ".join(word.value for word in self._command)
        name = posixpath.basename(str(self._container.get("image"))).partition(":")[0]
        self._program = program_in(self._line) or program_in(name)

    def settings(self) -> list[Setting]:
        given = [
            Setting(name, one.value, partial(one.locate, 0), one.basis)
            for name, one in self.variables.items()
        ]
        options = [*self._options(), *self._flags(), *self._options_of(_AFTER)]
        return [*self._from_files([*given, *options]), *given, *options, *self._pre_stop()]

    def _text(self, *path: str | int) -> Text:
        return text_at(self._obj, (*self._at, *path), self._origin, "template")

    def _words(self, key: str) -> list[Text]:
        listed = self._container.get(key)
        return [self._text(key, index) for index in range(len(listed))] if isinstance(listed, list) else []

    def _variables(self) -> Iterator[tuple[str, Text]]:
        for source in mappings(self._container.get("envFrom")):
            entries = self._config_maps(str(dig(source, "configMapRef", "name"))).items()
            yield from ((f"{source.get('prefix') or ''}{key}", text) for key, text in entries)
        earlier: dict[str, Text] = {}
        for index, entry in enumerate(mappings(self._container.get("env"))):
            name, reference = str(entry.get("name")), dig(entry, "valueFrom", "configMapKeyRef")
            text = self._text("env", index, "value")
            if entry.get("valueFrom"):
                # A Secret's name may still show which database it is for.
                unseen = replace(
                    text, value=f"{_UNSEEN}{dig(entry, 'valueFrom', 'secretKeyRef', 'name') or ''}"
                )
                text = self._config_maps(str(dig(reference, "name"))).get(str(dig(reference, "key")), unseen)
            elif name in earlier and earlier[name].value != text.value and f"$({name})" not in text.value:
                self.shadowed.append((name, earlier[name], text))
            earlier[name] = text
            yield name, text

    def _options(self) -> Iterator[Setting]:
        for name in _BEFORE:
            yield from self._options_of(name)
        for name, text in self.variables.items():
            if (
                name in (*_BEFORE, _AFTER)
                or not _HOLDS_OPTIONS.search(name)
                or re.search(rf"\$[{{(]?{re.escape(name)}\b", self._line)
            ):
                continue
            # A script may read any variable, but the JVM reads none of these.
            if self._is_whole and _RUNS_JAVA.match(self._line) and not self._is_used_by_another(name):
                self.unused.append((name, text))
            else:
                yield from self._options_of(name)

    def _is_used_by_another(self, name: str) -> bool:
        return any(re.search(rf"\$[{{(]?{re.escape(name)}\b", text.value) for text in self.variables.values())

    def _options_of(self, name: str) -> Iterator[Setting]:
        if text := self.variables.get(name):
            for option in options_in(text.value, program_in(name) or self._program):
                yield setting_of(option, text.locate, text.basis)

    def _flags(self) -> Iterator[Setting]:
        def locate(offset: int) -> Place:
            for word in self._command:
                if offset <= len(word.value):
                    return word.locate(offset)
                offset -= len(word.value) + 1
            return Place()

        basis: Basis = self._command[-1].basis if self._command else "template"
        found = [
            (one.offset, [setting_of(one, locate, basis)]) for one in options_in(self._line, self._program)
        ]
        for used in re.finditer(r"(?:(-Xmx|--[\w.-]+)[= ]?)?\$[{(]?(\w+)[})]?([kmgKMG]\b)?", self._line):
            text = self.variables.get(used[2])
            if used[1] and text and " " not in text.value and "-" not in text.value:
                value = text.value + (used[3] or "")
                found.append(
                    (
                        used.start(),
                        [Setting(used[1], value, partial(text.locate, 0), text.basis, self._program)],
                    )
                )
            elif text:
                found.append((used.start(), list(self._options_of(used[2]))))
        return (setting for _, some in sorted(found, key=lambda one: one[0]) for setting in some)

    def _from_files(self, given: list[Setting]) -> Iterator[Setting]:
        by_name = {plain(one.name): one for one in given}
        active = by_name.get("springprofilesactive")
        named = re.search(
            r"spring\.profiles\.active=([\w,-]+)",
            " ".join([self._line, *(one.value for one in self.variables.values())]),
        )
        profiles = re.split(r"[\s,]+", named[1] if named else active.text if active else "default")
        for name, text in (*self._image_files(profiles), *self._mounted()):
            for option in settings_in(name, text.value):
                if option.profile is None or option.profile in profiles:
                    yield from self._filled(option, text, by_name)

    def _filled(self, option: Option, text: Text, given: Mapping[str, Setting]) -> Iterator[Setting]:
        variable, default = placeholder(option.text) or (None, option.text)
        if variable and (other := given.get(plain(variable))):
            yield replace(other, name=option.name, program=option.program)
        elif default is not None:
            yield setting_of(replace(option, text=default), text.locate, text.basis)

    def _image_files(self, profiles: list[str]) -> Iterator[tuple[str, Text]]:
        for profile in ("", *profiles):
            for name, text in self._image.files.items():
                own = re.fullmatch(r"application-([\w.-]+)\.\w+", posixpath.basename(name))
                is_run = not name.endswith(".sh") or posixpath.basename(name) in self._line
                if (own[1] if own else "") == profile and is_run:
                    yield name, text

    def _mounted(self) -> Iterator[tuple[str, Text]]:
        mounted = {str(mount.get("name")) for mount in mappings(self._container.get("volumeMounts"))}
        for volume in mappings(dig(self._obj, *self._at[:-2], "volumes")):
            sources = (
                [volume, *mappings(dig(volume, "projected", "sources"))]
                if str(volume.get("name")) in mounted
                else []
            )
            for name in filter(None, (dig(source, "configMap", "name") for source in sources)):
                # A script counts only if it is what the container runs.
                yield from (
                    (key, text)
                    for key, text in self._config_maps(str(name)).items()
                    if _CONFIG_FILE.search(key) and (not key.endswith(".sh") or key in self._line)
                )

    def _pre_stop(self) -> Iterator[Setting]:
        path = ("lifecycle", "preStop", "exec", "command")
        words = dig(self._container, *path)
        if isinstance(words, list) and (sleep := fixed_sleep(" ".join(map(spelled, words)))):
            text = self._text(*path, next(at for at, word in enumerate(words) if sleep[0] in spelled(word)))
            place = partial(text.locate, text.value.find(sleep[0]))
            yield Setting("preStop sleep", sleep[0], place, "template")
