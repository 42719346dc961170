"""``sercomp download`` against a server on loopback. Every corpus's real origin is replaced first."""

import hashlib
import io
import json
import threading
import time
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from filelock import FileLock

from sercomp.cli import main
from sercomp.corpora import origins
from sercomp.corpora.download import download
from sercomp.corpora.locate import read_corpus
from sercomp.corpora.origins import Archive, Dataverse, GitHubCommit
from sercomp.corpora.registry import CORPORA
from sercomp.errors import SercompError

CLIPS = {"wav/03a01Fa.wav": b"first", "wav/08a01Wa.wav": b"second"}


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if not self.headers["User-Agent"].startswith("sercomp/"):
            return self.send_error(403)
        self.server.before.pop(self.path, lambda: None)()
        if (body := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:3] if self.server.cuts.pop(self.path, False) else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SERCOMP_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(origins, "RETRIES", 0)
    for name, corpus in CORPORA.items():
        monkeypatch.setitem(CORPORA, name, replace(corpus, origin=None))
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.files, server.cuts, server.before, server.asked = {}, {}, {}, []
        server.url, server.home = f"http://127.0.0.1:{server.server_port}", tmp_path / "data" / "emodb"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def publish(origin):
    CORPORA["emodb"] = replace(CORPORA["emodb"], n_clips=2, origin=origin)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return packed.getvalue()


def sha256(body):
    return hashlib.sha256(body).hexdigest()


def publish_archive(server, files=CLIPS):
    server.files["/emodb.zip"] = body = zipped(files)
    publish(Archive(f"{server.url}/emodb.zip", f"md5:{hashlib.md5(body).hexdigest()}"))


def publish_commit(server):
    pointers = {
        f"repo-abc/{name}": f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256(body)}\nsize 6\n"
        for name, body in CLIPS.items()
    }
    server.files["/own/repo/archive/abc.zip"] = zipped(pointers | {"repo-abc/video/03a01Fa.flv": "unwanted"})
    server.files |= {f"/lfs/own/repo/abc/{name}": body for name, body in CLIPS.items()}
    digest = sha256("".join(f"{name} {sha256(body)}\n" for name, body in CLIPS.items()).encode())
    publish(GitHubCommit("own/repo", "abc", digest, "wav/.+", server.url, f"{server.url}/lfs"))


def publish_dataverse(server):
    files = [
        {"dataFile": {"id": number, "filename": f"../{name}", "md5": hashlib.md5(body).hexdigest()}}
        for number, (name, body) in enumerate(CLIPS.items())
    ]
    listing = json.dumps({"data": {"latestVersion": {"files": files}}}).encode()
    server.files["/api/datasets/:persistentId?persistentId=doi:10.1/X"] = listing
    server.files |= {f"/api/access/datafile/{number}": body for number, body in enumerate(CLIPS.values())}
    publish(Dataverse(server.url, "10.1/X"))


def contents(folder):
    return sorted(path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")


EVERY_ORIGIN = pytest.mark.parametrize("publish_it", [publish_archive, publish_commit, publish_dataverse])


@EVERY_ORIGIN
def test_a_corpus_arrives_once_with_its_licence(server, publish_it, capsys):
    publish_it(server)
    server.home.mkdir(parents=True)
    assert main(["download", "EmoDB"]) == 0
    shown = capsys.readouterr()
    assert "Burkhardt et al. (2005). Licence: CC BY 4.0" in shown.out
    assert not shown.err
    assert list(read_corpus("emodb")["emotion"]) == ["happy", "angry"]
    assert contents(server.home.parent) == [b"first", b"second"]
    server.asked.clear()
    assert download("emodb") == [server.home]
    assert not server.asked


@EVERY_ORIGIN
@pytest.mark.parametrize("fault", ["checksum", "status 404", "connection"])
def test_a_failure_leaves_no_corpus_and_a_second_try_resumes(server, publish_it, fault):
    publish_it(server)
    *_, (last, body) = server.files.items()
    server.files[last] = {"checksum": b"other bytes", "status 404": None, "connection": body}[fault]
    server.cuts[last] = fault == "connection"
    with pytest.raises(SercompError, match=f"Cannot download EmoDB: .*{fault}.*Run again"):
        download("emodb")
    assert not server.home.exists()
    server.files[last] = body
    server.asked.clear()
    download("emodb")
    assert [path for path in server.asked if "persistentId" not in path] == [last]
    assert contents(server.home.parent) == [b"first", b"second"]


def test_downloads_under_way_finish_before_a_failure_is_reported(server):
    publish_commit(server)
    first, second = (f"/lfs/own/repo/abc/{name}" for name in CLIPS)
    del server.files[first]
    both_asked = threading.Barrier(2, timeout=60)
    server.before = {first: both_asked.wait, second: lambda: (both_asked.wait(), time.sleep(0.1))}
    with pytest.raises(SercompError, match="status 404"):
        download("emodb")
    assert b"second" in contents(server.home.parent)


def test_a_mirror_serves_the_lfs_files_that_github_refuses(server):
    publish_commit(server)
    publish(replace(CORPORA["emodb"].origin, lfs_mirror=f"{server.url}/mirror"))
    server.files["/mirror/wav/08a01Wa.wav"] = server.files.pop("/lfs/own/repo/abc/wav/08a01Wa.wav")
    download("emodb")
    assert contents(server.home) == [b"first", b"second"]


def test_a_broken_connection_is_tried_again(server, monkeypatch):
    monkeypatch.setattr(origins, "RETRIES", 1)
    publish_archive(server)
    server.cuts["/emodb.zip"] = True
    download("emodb")
    assert server.asked == ["/emodb.zip"] * 2


@pytest.mark.parametrize(
    ("publish_it", "body", "message"),
    [
        (publish_commit, zipped({f"repo-abc/{name}": b"changed" for name in CLIPS}), "do not match their checksum"),
        (publish_commit, b"<html>Sign in</html>", "archive is unusable"),
        (publish_dataverse, b"<html>Sign in</html>", "list of files"),
    ],
    ids=["changed files", "no zip", "no list"],
)
def test_a_wrong_answer_is_refused_and_not_kept(server, publish_it, body, message):
    publish_it(server)
    server.files[next(iter(server.files))] = body
    with pytest.raises(SercompError, match=message):
        download("emodb")
    publish_it(server)
    download("emodb")
    assert contents(server.home) == [b"first", b"second"]


def test_an_archive_writes_only_plain_files_in_its_own_folder(server, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    publish_archive(server, CLIPS | {"../../up.txt": "x", str(tmp_path / "absolute.txt"): "x", link: str(tmp_path)})
    download("emodb")
    assert len(contents(server.home)) == len(contents(tmp_path)) == 5
    assert not (server.home / "link").is_symlink()


def test_an_oversized_or_incomplete_archive_is_refused(server, monkeypatch):
    publish_archive(server, {"03a01Fa.wav": b"first"})
    with pytest.raises(SercompError, match="1 clips arrived, not 2"):
        download("emodb")
    publish_archive(server)
    monkeypatch.setattr(origins, "MOST_UNPACKED_BYTES", 10)
    with pytest.raises(SercompError, match="would unpack to over"):
        download("emodb")
    assert not server.home.exists()


def test_what_a_killed_run_unpacked_is_not_trusted(server):
    publish_archive(server)
    left = server.home.with_name(".emodb.download") / "unpacked" / "09a01Ta.wav"
    left.parent.mkdir(parents=True)
    left.write_bytes(b"half")
    download("emodb")
    assert contents(server.home.parent) == [b"first", b"second"]


def test_a_users_files_and_a_running_download_are_left_alone(server):
    publish_archive(server)
    server.home.mkdir(parents=True)
    with FileLock(server.home.with_name(".emodb.lock")), pytest.raises(SercompError, match="Another sercomp"):
        download("emodb")
    (server.home / "notes.txt").write_bytes(b"mine")
    with pytest.raises(SercompError, match="Move it away"):
        download("emodb")
    assert (contents(server.home), server.asked) == ([b"mine"], [])


@pytest.mark.parametrize(
    ("name", "message"), [("emodv", "Did you mean 'emodb'"), ("iemocap", "not open.*sail.usc.edu")]
)
def test_every_name_is_checked_before_anything_is_fetched(server, name, message):
    publish_archive(server)
    with pytest.raises(SercompError, match=message):
        download(["emodb", name])
    assert not server.asked
