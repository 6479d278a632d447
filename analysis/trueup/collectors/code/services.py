"""Find the services and libraries of a repository by their build files and entry points."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass

_IMAGE = r"(?:[\w-]+\.)?(?:Docker|Container)file(?:\.[\w-]+)?"
_MODULE = r"pom\.xml|build\.gradle(?:\.kts)?|.+\.csproj"
_BUILD_FILE = re.compile(
    r"package\.json|project\.json|tsconfig\.(?:app|lib)\.json|deno\.jsonc?|go\.mod|pyproject\.toml|setup\.py"
    rf"|Pipfile|requirements\.txt|Gemfile|Cargo\.toml|composer\.json|{_MODULE}|{_IMAGE}"
)
_IMAGE_FILE, _MODULE_FILE = re.compile(_IMAGE), re.compile(_MODULE)
_MAIN = re.compile(r"main\.(?:go|py|[cm]?[jt]sx?)|(?:server|app)\.(?:py|[cm]?[jt]s)|manage\.py")
_ENTRY_POINT = re.compile(
    rf"{_MAIN.pattern}|(?:[aw]sgi|__main__)\.py|(?:Maui)?Program\.cs|(?:\w*App(?:lication)?|Main)\.(?:java|kt)"
    rf"|Procfile|serverless\.ya?ml|host\.json|{_IMAGE}"
)
_INNER = re.compile(r"(?:(?:^|/)(?:src|app|cmd))+$")
_LIBRARIES = re.compile(r"(?:^|/)(?:libs?|libraries)/")
_START_SCRIPT = re.compile(r'"start(?::prod)?"\s*:')
# A monorepo with one build file at its root still keeps its services apart in these.
_CONVENTIONAL = re.compile(r"(?:(?:src/)?apps|services|microservices|cmd)/[^/]+(?=/)")
# An image that is described here is built from code that is elsewhere.
_DEPLOYMENT = re.compile(r"(?:^|/)(?:docker|deploy|deployments?|build|infra|ops)(?:/|$)")
_LAYERS = re.compile(
    r"(?:(?:^|[-._])(?:(?:web)?api|web|rest|host|app|application|service|server|boot|bootstrap|container|core"
    r"|domain|model|infra|infrastructure|persistence|data|dataaccess|messaging|adapters?|presentation"
    r"|contracts|usecases))+$",
    re.IGNORECASE,
)
_SAYS_NOTHING = frozenset({"src", "app"})


@dataclass(frozen=True)
class Service:
    name: str
    # Empty for the repository's root.
    folder: str
    is_library: bool = False


class Services:
    def __init__(self, repo: str, paths: list[str], read: Callable[[str], str] = lambda _path: "") -> None:
        repo = posixpath.basename(repo)
        files = [path.rpartition("/")[::2] for path in paths]
        builds = [(folder, name) for folder, name in files if _is_build_file(folder, name)]
        entries = {folder for folder, name in files if _ENTRY_POINT.fullmatch(name)}
        folders = {folder for folder, _ in builds}
        has_root_build = "" in folders
        apps = _unbuilt(files, folders, entries)
        folders |= {"", *apps}
        entries.update(
            folder
            for folder, name in builds
            if name == "package.json" and _START_SCRIPT.search(read(posixpath.join(folder, name)))
        )
        runnable = {_nearest(folder, folders) for folder in entries if not _LIBRARIES.search(folder)} | apps
        names = {folder: _name(folder) or repo for folder in folders}
        deployed = {_name(folder) for folder in entries if _DEPLOYMENT.search(folder)}
        runnable.update(folder for folder in folders if names[folder] in deployed)
        hosts = {folder: folder for folder in folders}
        modules = {folder for folder, name in builds if folder and _MODULE_FILE.fullmatch(name)}
        for name, host, layers in _layered(modules, runnable):
            names[host] = name or repo
            hosts.update(dict.fromkeys(layers, host))
        uses = Counter(names[host] for host in set(hosts.values()) if host or has_root_build)
        self._by_folder = {
            folder: Service(
                host if host and uses[names[host]] > 1 else names[host],
                host,
                is_library=bool(runnable) and host not in runnable,
            )
            for folder, host in hosts.items()
        }

    def of(self, path: str) -> Service:
        """The service whose folder, or one of whose layers, is nearest above the file."""
        return self._by_folder[_nearest(path.rpartition("/")[0], self._by_folder)]


def _is_build_file(folder: str, name: str) -> bool:
    return bool(_BUILD_FILE.fullmatch(name)) and not (
        _IMAGE_FILE.fullmatch(name) and _DEPLOYMENT.search(folder)
    )


def _unbuilt(files: list[tuple[str, str]], built: set[str], entries: set[str]) -> set[str]:
    """Folders that are services by their place alone, such as `apps/billing`, or by their entry point."""
    found = _conventional({folder for folder, _ in files})
    bounds = {"", *built, *found}
    started = found & {_nearest(folder, bounds) for folder in entries}
    # `services/team` only groups the services that are built below it.
    found -= _conventional(built) - built - started
    commands = {folder for folder in found if folder.startswith("cmd/")} - built
    if len(commands) == 1 and ("", "go.mod") in files:
        found -= commands
    mains = {_INNER.sub("", folder) for folder, name in files if _MAIN.fullmatch(name)}
    if "" in mains:
        # Beside `manage.py` or `main.go`, `apps/` and `services/` hold the parts of one program.
        return found & (started | built)
    loose = {folder for folder in mains if not _nearest(folder, bounds)}
    siblings = Counter(map(posixpath.dirname, loose))
    return found | {folder for folder in loose if siblings[posixpath.dirname(folder)] > 1}


def _conventional(folders: set[str]) -> set[str]:
    return {match[0] for folder in folders if (match := _CONVENTIONAL.match(f"{folder}/"))}


def _layered(modules: set[str], runnable: set[str]) -> Iterable[tuple[str, str, list[str]]]:
    """The name, the running module and the other layers of each service that is built in layers."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for module in sorted(modules):
        stem, above = _stem(module), posixpath.dirname(module)
        while stem and above and _stem(above) == stem:
            above = posixpath.dirname(above)
        groups[above, stem].append(module)
    for (above, stem), members in groups.items():
        running = [member for member in members if member in runnable]
        host = (running or members)[0]
        if layers := [member for member in members if member != host and member not in running]:
            if len(running) > 1:
                yield _name(host), host, layers
            elif host.startswith(f"{members[0]}/"):
                yield _name(members[0]), host, layers
            else:
                yield stem or _name(above), host, layers


def _stem(folder: str) -> str:
    return _LAYERS.sub("", posixpath.basename(folder.removesuffix("/src")))


def _nearest(folder: str, folders: Container[str]) -> str:
    while folder not in folders:
        folder = folder.rpartition("/")[0]
    return folder


def _name(folder: str) -> str:
    return next((part for part in reversed(folder.split("/")) if part not in _SAYS_NOTHING), folder)
