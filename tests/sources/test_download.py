import hashlib
import io
import os
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reelrank.errors import ReelrankError
from reelrank.sources import download as downloads
from reelrank.sources.download import download
from reelrank.sources.locate import locate

_buffer = io.BytesIO()
with zipfile.ZipFile(_buffer, "w") as _archive:
    # A ZipInfo has a fixed date. The checksum is in test ids, which parallel workers must agree on.
    _archive.writestr(zipfile.ZipInfo("ml/ratings.csv"), "userId,movieId,rating,timestamp\n")
ZIP = _buffer.getvalue()
MD5 = hashlib.md5(ZIP).hexdigest()


@pytest.fixture
def served(monkeypatch):
    """Bodies by file name. "cut" closes the connection early, and "silent" gives no answer in time."""
    bodies = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = bodies.get(self.path[1:])
            if body is None:
                self.send_error(404)
            elif body == "silent":
                time.sleep(1)
            else:
                self.send_response(200)
                self.send_header("Content-Length", str(len(ZIP if body == "cut" else body)))
                self.end_headers()
                self.wfile.write(ZIP[:10] if body == "cut" else body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("REELRANK_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield bodies
        server.shutdown()


@pytest.mark.parametrize("md5", [f"MD5 (ml-20m.zip) = {MD5}\n".encode(), f"{MD5}  ml-20m.zip".encode(), None])
def test_download_then_cache(served, md5):
    served.update({"ml-20m.zip": ZIP, "ml-20m.zip.md5": md5})
    path = download("ml-20m")
    assert path.read_bytes() == ZIP
    served.clear()
    source = locate("ml-20m")
    assert (source.name, source.synthetic, source.files) == ("ml-20m", False, {"ratings": path})


@pytest.mark.parametrize(
    ("name", "body", "md5", "message"),
    [
        ("ml-20m", ZIP, b"0" * 32, f"its MD5 is {MD5}"),
        ("ml-1m", ZIP, MD5.encode(), "not c4d9eecf"),
        ("ml-20m", "cut", None, "closed after 10 of"),
        ("ml-20m", b"<html>", None, "not a zip"),
        ("ml-20m", None, None, "Not Found"),
    ],
    ids=["published", "pinned", "cut", "page", "absent"],
)
def test_failures_leave_nothing(served, tmp_path, name, body, md5, message):
    served.update({f"{name}.zip": body, f"{name}.zip.md5": md5})
    with pytest.raises(ReelrankError, match=f"{message}.*by hand"):
        locate(name)
    assert not list((tmp_path / "cache" / "downloads").iterdir())


def test_mirrors_serve_only_what_a_pinned_checksum_vouches_for(served, monkeypatch):
    host = os.environ["REELRANK_MIRROR"]
    monkeypatch.delenv("REELRANK_MIRROR")
    monkeypatch.setattr(downloads, "BASE_URL", f"{host}/down")
    monkeypatch.setattr(downloads, "MIRRORS", (f"{host}/wrong", f"{host}/right"))
    monkeypatch.setitem(downloads.PINNED_MD5, "ml-1m", MD5)
    served.update({"wrong/ml-1m.zip": ZIP + b" ", "right/ml-1m.zip": ZIP, "right/ml-20m.zip": ZIP})
    assert download("ml-1m").read_bytes() == ZIP
    with pytest.raises(ReelrankError, match=r"down/ml-20m\.zip by hand"):
        download("ml-20m")


def test_default_falls_back_to_a_demo(served, monkeypatch, caplog):
    monkeypatch.setattr(downloads, "ANSWER_SECONDS", 0.1)
    served["ml-latest-small.zip.md5"] = "silent"
    assert locate(None).synthetic
    assert "no answer within" in caplog.text
    assert "synthetic demo" in caplog.text


def test_default_is_the_small_set(served):
    served["ml-latest-small.zip"] = ZIP
    assert locate(None).name == "ml-latest-small"


def test_an_existing_path_beats_a_name(write, monkeypatch):
    path = write("ml-1m/ratings.dat", "")
    monkeypatch.chdir(path.parents[1])
    assert locate("ml-1m").files == {"ratings": path}


def test_unknown_name():
    with pytest.raises(ReelrankError, match="Choose from ml-latest-small"):
        download("ml-2m")
