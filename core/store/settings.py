"""Choices that outlast a restart."""

from .database import Database


class StoredSettings:
    """The installation's choices or, given a `user`, that person's own on top of them."""

    def __init__(self, database: Database, user: str = "") -> None:
        self._database = database
        self._user = user

    def get(self, key: str) -> str | None:
        return self._database.value(
            "SELECT value FROM settings WHERE key = ? AND user IN (?, '') ORDER BY user DESC",
            (key, self._user),
        )

    def under(self, prefix: str) -> dict[str, str]:
        """The settings whose keys start with `prefix`."""
        query = "SELECT key, value FROM settings WHERE user = ? AND instr(key, ?) = 1 ORDER BY key"
        return {
            key: value for key, value in self._database.rows(query, (self._user, prefix)) if value
        }

    def set(self, key: str, value: str | None) -> None:
        """None is a choice too: a user's None holds whatever the installation's value is."""
        query = "INSERT OR REPLACE INTO settings VALUES (?, ?, ?)"
        self._database.execute(query, (self._user, key, value))

    def withdraw(self, key: str, value: str) -> None:
        """Take a value that no longer exists from everyone who had chosen it."""
        query = "UPDATE settings SET value = NULL WHERE key = ? AND value = ?"
        self._database.execute(query, (key, value))

    @property
    def reader(self) -> str:
        """The name last used for a reading."""
        return self.get("reader") or ""

    @reader.setter
    def reader(self, name: str) -> None:
        self.set("reader", name)
