import logging

from lungline.pages.components.server.logs import NamelessRecord


def test_an_error_is_logged_with_its_place_and_type_but_not_its_words():
    name = " ".join(["Jane", "Doe"])
    try:
        try:
            raise KeyError(name)
        except KeyError as cause:
            raise OSError(f"{name}.mp4") from cause
    except OSError as error:
        failure = (OSError, error, error.__traceback__)
    text = logging.Formatter().format(NamelessRecord("app", 40, "", 0, "Failed", (), failure))
    assert name not in text
    assert all(part in text for part in ("Failed", "KeyError", "OSError", "test_logs.py"))
