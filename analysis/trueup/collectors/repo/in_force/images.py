"""What the repository's Dockerfiles and Spring settings put into the images that it deploys."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property

from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.cluster.rows.settings.process import Image, Text
from trueup.collectors.repo.checkout import Checkout, Unreadable
from trueup.collectors.repo.layout import Layout
from trueup.measures.constants.spellings import plain

_DOCKERFILE = re.compile(r"(?i)(?:(?P<before>[\w-]+)\.)?(?:docker|container)file(?:[.-](?P<after>[\w.-]+))?")
_SETTINGS = re.compile(
    r"(?:(.*)/)?src/main/resources/(?:config/)?application(?:-[\w.-]+)?\.(?:ya?ml|properties)"
)
_INSTRUCTION = re.compile(r"(?im)^[ \t]*(FROM|ENV|ENTRYPOINT|CMD|COPY|ADD)[ \t]+((?:.*\\[ \t]*\n)*.*)")
_VARIABLE = re.compile(r"""(\w+)=("[^"]*"|'[^']*'|\S*)""")
_COPIED = re.compile(r"(?<!\S)[\w./-]+\.(?:conf|ini|cnf|options|sh)(?=\s+\S)|\S*gunicorn\S*\.py(?=\s+\S)")
_FRAMES = re.compile(r"(?:^|/)(?:src/main/docker|\.?docker|build|deploy)$")
_MAIN = ("app", "main", "server")
_MAX_BYTES = 2**16


class Images:
    """An image is known by the name of its folder, its Dockerfile or the repository."""

    def __init__(self, checkout: Checkout, layout: Layout, repo: str) -> None:
        self._checkout, self._layout, self._repo = checkout, layout, posixpath.basename(repo)
        self._image = cache(self._read)

    def of(self, image: str, workload: str, container: str) -> Image:
        name = re.split(r"[:@]", image.rpartition("/")[2])[0]
        # A placeholder, as it is written or as a sketch fills it in.
        if not re.fullmatch(r"[a-z0-9][a-z0-9._-]*", name) or re.match(r"x[a-z]{4,}$", name):
            own = self._image(plain(container), None) or self._image(plain(self._repo), container)
            return own or (
                self._image(plain(workload), None) if container in workload or container in _MAIN else Image()
            )
        # `redis:7` is not what a folder named `redis` builds.
        return self._image(plain(name), None) if "/" in image or not re.search(r":\d", image) else Image()

    @cached_property
    def _by_name(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        dockerfiles: dict[str, list[str]] = defaultdict(list)
        settings: dict[str, list[str]] = defaultdict(list)
        for path in self._checkout.paths:
            folder, file = posixpath.split(path)
            named, spring = _DOCKERFILE.fullmatch(file), _SETTINGS.fullmatch(path)
            if not (named or spring) or self._layout.is_test(folder) or self._layout.is_example(folder):
                continue
            home = posixpath.basename((spring[1] or "") if spring else _FRAMES.sub("", folder))
            own = [home, *([named["before"] or named["after"] or ""] if named else [])]
            for name in {plain(prefix + one) for one in own for prefix in ("", self._repo, home)} - {""}:
                (settings if spring else dockerfiles)[name].append(path)
        return dockerfiles, settings

    def _read(self, name: str, stage: str | None) -> Image:
        image, (dockerfiles, settings) = Image(), self._by_name
        with suppress(Unreadable):
            if path := self._built(dockerfiles.get(name, [])):
                self._follow(path, stage, image)
            if not stage and len({path.partition("src/main/")[0] for path in settings.get(name, ())}) == 1:
                image.files |= dict(self._files(sorted(settings[name], reverse=True)))
        return image

    def _built(self, paths: list[str]) -> str | None:
        """Of several, the one with no suffix, or else the one that a pipeline names."""
        if len(paths) > 1:
            usual = [path for path in paths if posixpath.basename(path) in ("Dockerfile", "Containerfile")]
            paths = usual or [
                path for path in paths if re.search(rf"{re.escape(path)}(?![\w.-])", self._pipelines)
            ]
        return paths[0] if len(paths) == 1 else None

    @cached_property
    def _pipelines(self) -> str:
        paths = (
            path
            for path in self._checkout.paths
            if re.search(r"^\.git(?:hub|lab)|Makefile$|^[^/]*\.sh$", path)
        )
        return "\n".join(line for path in paths for line in self._checkout.lines(path))

    def _follow(self, path: str, stage: str | None, image: Image) -> None:
        """The last stage counts, or the last that is named after `stage`, with those that it starts from."""
        text = re.sub(r"(?m)^[ \t]*#.*\n", "\\\\\n", self._checkout.text(path)[:_MAX_BYTES])
        stages: dict[str, list[re.Match[str]]] = {}
        steps: list[re.Match[str]] = []
        for step in _INSTRUCTION.finditer(text):
            if step[1].upper() == "FROM":
                base, *rest = [word for word in step[2].split() if not word.startswith("--")] or [""]
                steps = stages[rest[-1] if rest else ""] = list(stages.get(base, []))
            else:
                steps.append(step)
        if stage:
            named_so = [
                name for name in stages if stage in name.split("-") and not re.search(r"dev|test", name)
            ]
            steps = stages[named_so[-1]] if named_so else []
        for step in steps:
            verb, start = step[1].upper(), step.start(2)
            # Blanks keep each character at its offset.
            words = re.sub(
                r'\\(?=[ \t]*\n)|[\n\[\]",]' if verb != "ENV" else r"\\(?=[ \t]*\n)|\n", " ", step[2]
            )
            if verb == "ENV":
                pairs = (
                    _VARIABLE.finditer(words)
                    if re.match(r"\w+=", words)
                    else re.finditer(r"(\w+)\s+(.*)", words)
                )
                image.variables |= {one[1]: _text(path, text, start + one.start(2), one[2]) for one in pairs}
            elif verb == "ENTRYPOINT":
                image.entrypoint = [_text(path, text, start, words)]
            elif verb == "CMD":
                image.arguments = [_text(path, text, start, words)]
            else:
                named = (
                    posixpath.join(top, one)
                    for one in _COPIED.findall(words)
                    for top in (posixpath.dirname(path), "")
                )
                image.files |= dict(
                    self._files(
                        [one for one in map(posixpath.normpath, named) if one in self._checkout.listed]
                    )
                )

    def _files(self, paths: list[str]) -> Iterator[tuple[str, Text]]:
        for path in paths:
            text = self._checkout.text(path)[:_MAX_BYTES]
            yield path, _text(path, text, 0, text)


def _text(path: str, whole: str, start: int, value: str) -> Text:
    start += len(value) - len(value.lstrip(" \"'"))
    return Text(
        value.strip(" \"'"), lambda offset: Place(path, whole.count("\n", 0, start + offset) + 1), "image"
    )
