import shutil

import pytest

from lungline.core.store.database import StoreError
from lungline.core.store.library import DATABASE, Library
from lungline.core.store.migrations import SCHEMA, migrate
from tests.store.made import still


@pytest.fixture
def next_version(library, tmp_path):
    """The SQL file of a version after the current one."""
    schema = shutil.copytree(SCHEMA, tmp_path / "schema")
    (folder := schema / str(version(library) + 1)).mkdir()
    return folder / "change.sql"


def version(library):
    return library.database.value("PRAGMA user_version")


def test_a_new_version_is_applied_once_and_keeps_the_data(library, next_version):
    clip, before = library.add_file(still(), "a.png"), version(library)
    next_version.write_text("ALTER TABLE clips ADD ward TEXT;\nUPDATE clips SET ward = 'a;b';\n")
    for _ in range(2):
        migrate(library.database, next_version.parent.parent)
    assert version(library) == before + 1
    assert library.database.value("SELECT ward FROM clips WHERE id = ?", (clip.id,)) == "a;b"


def test_a_migration_that_fails_half_way_changes_nothing(library, next_version):
    library.add_file(still(), "a.png")
    before = version(library)
    next_version.write_text("DELETE FROM clips;\nALTER TABLE nowhere ADD x;\n")
    with pytest.raises(StoreError):
        migrate(library.database, next_version.parent.parent)
    assert (version(library), library.clips.count()) == (before, 1)


def test_a_library_from_a_newer_version_is_refused(library):
    library.database.execute("PRAGMA user_version = 999")
    with pytest.raises(StoreError, match="newer Lungline"):
        Library.open(library.home)


def test_a_damaged_database_is_a_message(private_home):
    (private_home / DATABASE).write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="cannot be used"):
        Library.open(private_home)


def test_every_table_that_names_a_clip_lets_go_of_it(library):
    tables = library.database.rows(
        "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.name = 'clip_id'"
    )
    assert len(tables) > 5
    for (table,) in tables:
        query = "SELECT on_delete FROM pragma_foreign_key_list(?) WHERE \"from\" = 'clip_id'"
        assert library.database.value(query, (table,)) in ("CASCADE", "SET NULL"), table
