import hashlib
import socket
from dataclasses import replace

import pytest

from lungline.core.errors import LunglineError
from lungline.core.tables.catalogue import read_catalogue
from lungline.core.workflows.download import (
    MIRROR_VARIABLE,
    download_to_folder,
    download_to_library,
)
from tests.store.made import still
from tests.store.mirror import mirror_of

NAMES = ["set/a+(1) é.png", "set/b.png", "set/c.png"]


@pytest.fixture
def published(tmp_path):
    (tmp_path / "published" / "set").mkdir(parents=True)
    for seed, name in enumerate(NAMES):
        (tmp_path / "published" / name).write_bytes(still(seed))
    return tmp_path / "published"


@pytest.fixture
def server(published, monkeypatch):
    with mirror_of(published) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def clips(server):
    base = server.env[MIRROR_VARIABLE]
    return [
        replace(
            read_catalogue()[0],
            file=name,
            url=f"{base}/{name}",
            sha256=hashlib.sha256(still(seed)).hexdigest(),
        )
        for seed, name in enumerate(NAMES)
    ]


def test_clips_arrive_with_progress_and_are_not_fetched_twice(library, server, clips):
    steps = []
    assert download_to_library(clips, library, lambda *step: steps.append(step)) == []
    assert steps == [(1, 3), (2, 3), (3, 3)]
    assert [clip.id for clip in library.clips.all()] == [clip.sha256 for clip in clips]
    download_to_library(clips, library)
    assert len(server.asked) == 3


def test_without_a_mirror_each_clips_own_address_is_used(library, server, clips, monkeypatch):
    monkeypatch.delenv(MIRROR_VARIABLE)
    assert download_to_library([replace(clips[1], file="elsewhere.png")], library) == []
    assert server.asked == ["/set/b.png"]


def test_a_wrong_or_missing_file_is_reported_and_the_rest_go_on(published, clips, tmp_path):
    (published / NAMES[0]).write_bytes(still(9))
    (published / NAMES[1]).unlink()
    wrong, missing = download_to_folder(clips, tmp_path / "out")
    assert wrong.startswith(f"{NAMES[0]}: its checksum is wrong")
    assert missing == f"{NAMES[1]}: the server answered 404."
    assert [path.name for path in (tmp_path / "out" / "set").iterdir()] == ["c.png"]


def test_only_a_damaged_file_in_the_folder_is_fetched_again(server, clips, tmp_path):
    download_to_folder(clips, tmp_path / "out")
    (tmp_path / "out" / NAMES[1]).write_bytes(b"cut")
    download_to_folder(clips, tmp_path / "out")
    assert server.asked[3:] == ["/set/b.png"]
    assert (tmp_path / "out" / NAMES[1]).read_bytes() == still(1)


def test_being_offline_stops_at_once_with_advice(library, clips, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv(MIRROR_VARIABLE, f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        with pytest.raises(LunglineError, match=r"Cannot reach 127\.0\.0\.1.*import a folder"):
            download_to_library(clips, library)
