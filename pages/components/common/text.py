"""Users' words, kept as words wherever Streamlit would read them as Markdown."""

import re
from collections.abc import Iterable, Sequence

import streamlit as st

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds addresses, emoji, icons and arrows after backslashes have been undone. An
# invisible word joiner after the first character is what stops those.
_FOUND_LATER = re.compile(
    r"(?i):(?=//|(?!\d\d:)[\w/+-]+:)|w(?=ww\.)|@|(?<!\S)[-<>~](?=[->=]{1,2}(?!\S))"
)
_WORD_JOINER = "\u2060"


def plain(text: object) -> str:
    """Escape a file name, note or message for `st.markdown`, labels, captions and alerts."""
    joined = _FOUND_LATER.sub(rf"\g<0>{_WORD_JOINER}", str(text))
    escaped = _PUNCTUATION.sub(r"\\\g<0>", joined)
    return "  \n".join(line.strip() for line in escaped.splitlines() if line.strip())


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Every cell is one line of Markdown, so users' words go through `plain` first."""
    lines = [header, ["---"] * len(header), *rows]
    st.markdown("\n".join(f"| {' | '.join(line)} |" for line in lines))
