"""One spelling for each tag, project and file."""

import posixpath
import re
import unicodedata

MAX_NAME_LENGTH = 80
# Windows may put this before any path.
LONG_PATH = "//?/"

_URL = re.compile(r"(?:[a-z+]{2,12}://([^/]*+)|(?:www\.)?(github\.com|gitlab\.com|bitbucket\.org))")
_OWNER_THEN_NAME = ("github.com", "bitbucket.org", "codeberg.org")
_SCP_HOST = re.compile(r"^[\w.-]{1,64}@[\w.-]{1,255}:")
_ABSOLUTE = re.compile(r"(?:~|[A-Za-z]:)?[/\\]")
# A folder in here with the project's name is an installed copy, not the checkout.
_INSTALLED = frozenset({"site-packages", "dist-packages", "node_modules", "vendor"})


def tag_name(text: str) -> str:
    """Trimmed, lower case, NFC and bounded; empty if nothing is left."""
    words = text.lower().split(maxsplit=MAX_NAME_LENGTH)
    return unicodedata.normalize("NFC", " ".join(words))[:MAX_NAME_LENGTH].rstrip()


def project_name(text: str) -> str:
    """The repository's name, from a name, slug, URL, git address or path."""
    path = _SCP_HOST.sub("", text.strip().lower().replace("\\", "/"))
    if url := _URL.match(path):
        path = path[url.end() :].partition("?")[0].partition("#")[0].partition("/-/")[0]
        if (url[1] or url[2] or "").endswith(_OWNER_THEN_NAME):
            path = "/".join(path.split("/", 3)[:3])
    folder = posixpath.normpath(path.removesuffix(".git")).rpartition("/")[2]
    return "" if folder in (".", "..", "~") else tag_name(folder)


def plain_origin(address: str) -> str:
    """One spelling for a git address, whatever its protocol, user, password and port."""
    address = address.strip().replace("\\", "/")
    if url := re.match(r"[\w+]{2,}://(?:.*@)?([^/:]*)(?::\d*)?([^?#]*)", address):
        address = url[1] + url[2]
    elif scp := re.match(r"(?:[^/]*@)?([^/:]{2,}):/?(.*)", address):
        address = f"{scp[1]}/{scp[2]}"
    # People give a host several names in their ssh config, as in github.com-work or github-work.
    address = re.sub(r"^(?:www\.|ssh\.)?([^/]*\.(?:com|org))(?:-[^/.]*)?/", r"\1/", address.lower())
    address = re.sub(r"^(github|gitlab)(?:[-_][^/.]*)?/", r"\1.com/", address)
    # Azure DevOps and Bitbucket Server give one repository another path for each protocol.
    address = re.sub(r"^([^/]*)/(?:v3|scm)(?=/[^/]+/[^/])", r"\1", address).replace("/_git/", "/")
    return address.rstrip("/").removesuffix(".git")


def slashed(path: str) -> str:
    """A folder of any system, with forward slashes and none at the end."""
    return _normal(path) if path else ""


def is_windows_path(path: str) -> bool:
    """Whether a path with forward slashes begins with a drive or a server."""
    return path[1:2] == ":" or path.startswith("//")


def path_below(path: str, top: str) -> str | None:
    """The rest of a path with forward slashes, or None if it is not in `top`."""
    path, top = (each.removeprefix(LONG_PATH) for each in (path, top))
    start, wanted = f"{path}/"[: len(top) + 1], f"{top}/"
    # One Windows log may have both d:/shop and D:/Shop.
    is_inside = start == wanted or (is_windows_path(top) and start.lower() == wanted.lower())
    return path[len(wanted) :] if is_inside else None


def relative_path(path: str, *, project: str = "", root: str = "") -> str:
    """A path with forward slashes, relative to the project where it is plain how.

    `root` is the project's own folder, if that is known.
    """
    if "://" in path:
        return path
    path = _normal(path)
    if not is_absolute(path):
        return "" if path == "." else path
    if root and path.startswith(prefix := _normal(root) + "/"):
        return path.removeprefix(prefix)
    folders = path.lower().split("/")[:-1]
    # In /code/django/django/django/db/x.py any of the three could be the checkout.
    if project and folders.count(project) == 1:
        depth = folders.index(project)
        if _INSTALLED.isdisjoint(folders[:depth]):
            return path.split("/", depth + 1)[-1]
    return path


def is_absolute(path: str) -> bool:
    return _ABSOLUTE.match(path) is not None


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))
