"""The ways in which publishers serve an open corpus, each with its own check of what arrives.

Each ``fetch`` puts the corpus's files under ``into``. Downloads wait in ``parts``, where a second try finds them.
"""

import hashlib
import json
import re
import shutil
import sys
import zlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote
from zipfile import BadZipFile, ZipFile

from sercomp.errors import SercompError

RETRIES = 2
MOST_UNPACKED_BYTES = 4 * 10**9
_CONNECTIONS = 4
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid (sha256:[0-9a-f]{64})\n")


@dataclass(frozen=True)
class Archive:
    """One zip file with a known checksum."""

    url: str
    checksum: str

    def fetch(self, parts: Path, into: Path) -> None:
        _unpack(_download(self.url, self.checksum, parts, with_bar=True), into)


@dataclass(frozen=True)
class GitHubCommit:
    """Some files of a commit. GitHub's zip files change over time, so the check is on the files in them."""

    repository: str
    commit: str
    #: The `tree_digest` of the kept files.
    digest: str
    #: A pattern for the paths to keep.
    keep: str = ".+"
    server: str = "https://github.com"
    lfs_server: str = "https://media.githubusercontent.com/media"
    #: Where else the Git LFS files are, for when the repository has spent its GitHub bandwidth.
    lfs_mirror: str | None = None

    def fetch(self, parts: Path, into: Path) -> None:
        archive = _download(f"{self.server}/{self.repository}/archive/{self.commit}.zip", None, parts, with_bar=True)
        _unpack(archive, into, keep=f"[^/]+/(?:{self.keep})")
        pointers = {}
        for name, path in _files_in_top_folder(into).items():
            with path.open("rb") as file:
                if pointer := _LFS_POINTER.match(file.read(200)):
                    pointers[path] = (quote(name), pointer[1].decode())
        try:
            _download_each(f"{self.lfs_server}/{self.repository}/{self.commit}", pointers, parts)
        except SercompError:
            if not self.lfs_mirror:
                raise
            _download_each(self.lfs_mirror, pointers, parts)
        if tree_digest(into) != self.digest:
            archive.unlink()
            raise SercompError("the files do not match their checksum")


@dataclass(frozen=True)
class Dataverse:
    """A data set of single files on a Dataverse server, which lists a checksum for each."""

    server: str
    doi: str

    def fetch(self, parts: Path, into: Path) -> None:
        listing = _download(f"{self.server}/api/datasets/:persistentId?persistentId=doi:{self.doi}", None, parts)
        try:
            files = [entry["dataFile"] for entry in json.loads(listing.read_bytes())["data"]["latestVersion"]["files"]]
            wanted = {into / Path(file["filename"]).name: (file["id"], f"md5:{file['md5']}") for file in files}
        except (KeyError, TypeError, ValueError) as error:
            raise SercompError(f"{self.server} did not send a list of files") from error
        finally:
            listing.unlink()
        _download_each(f"{self.server}/api/access/datafile", wanted, parts)


Origin = Archive | GitHubCommit | Dataverse


def tree_digest(folder: Path) -> str:
    """A checksum of the names and contents of an unpacked commit's files."""
    digest = hashlib.sha256()
    for name, path in _files_in_top_folder(folder).items():
        digest.update(f"{name} {hashlib.sha256(path.read_bytes()).hexdigest()}\n".encode())
    return digest.hexdigest()


def _files_in_top_folder(folder: Path) -> dict[str, Path]:
    files = {"/".join(path.relative_to(folder).parts[1:]): path for path in folder.rglob("*") if path.is_file()}
    return dict(sorted(files.items()))


def _download(url: str, checksum: str | None, parts: Path, key: str = "", with_bar: bool = False) -> Path:
    """Fetch a file into ``parts``, unless it is there under the same ``key``, which by default is its address."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    name = hashlib.sha256((key or url).encode()).hexdigest()[:32]
    store = pooch.Pooch(parts, "", registry={name: checksum}, urls={name: url}, retry_if_failed=RETRIES)
    # Zenodo refuses the default agent of requests.
    headers = {"User-Agent": f"sercomp/{version('sercomp')}"}
    downloader = pooch.HTTPDownloader(progressbar=with_bar and sys.stderr.isatty(), headers=headers)
    try:
        return Path(store.fetch(name, downloader=downloader))
    except requests.RequestException as error:
        if error.response is None:
            raise SercompError(f"the connection to {url} failed") from error
        raise SercompError(f"{url} answered with status {error.response.status_code}") from error
    except ValueError as error:
        raise SercompError(f"{url} does not match its checksum") from error


def _download_each(server: str, files: dict[Path, tuple[str, str]], parts: Path) -> None:
    """Fill each path from its name on the server and its checksum. After a failure, those under way still finish."""

    def fill(path: Path) -> None:
        name, checksum = files[path]
        shutil.copyfile(_download(f"{server}/{name}", checksum, parts, key=str(name)), path)

    if files:
        # Not above, where every notebook that imports sercomp would get its warning about widgets.
        from tqdm.contrib.concurrent import thread_map

        thread_map(fill, list(files), max_workers=_CONNECTIONS, chunksize=1, unit="file", disable=None)


def _unpack(archive: Path, into: Path, keep: str = ".*") -> None:
    """Python's zipfile writes only under ``into``, makes no links, and holds each file to its stated size."""
    try:
        with ZipFile(archive) as opened:
            members = [member for member in opened.infolist() if re.fullmatch(keep, member.filename)]
            if sum(member.file_size for member in members) > MOST_UNPACKED_BYTES:
                raise BadZipFile(f"it would unpack to over {MOST_UNPACKED_BYTES / 1e9:g} GB")
            opened.extractall(into, members)
    except (BadZipFile, zlib.error) as error:
        archive.unlink()
        raise SercompError(f"the archive is unusable ({error})") from error
