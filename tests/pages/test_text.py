from hypothesis import given
from hypothesis import strategies as some
from markdown_it import MarkdownIt

from lungline.pages.components.common.text import plain

markup = some.text("ab1 *_`#>-+.[]()!<>&;\\|~$:/@=", min_size=1).filter(str.strip)


@given(markup)
def test_markdown_reads_escaped_text_back_as_the_same_words(text):
    _, paragraph, _ = MarkdownIt("commonmark").enable("strikethrough").parse(plain(text))
    assert {token.type for token in paragraph.children} == {"text"}
    words = "".join(token.content for token in paragraph.children)
    assert words.replace("\u2060", "") == text.strip()


def test_ordinary_names_and_times_get_no_invisible_characters():
    assert "\u2060" not in plain("patient_12 (L1) é肺.mp4: saved 12:30:15")


def test_a_note_keeps_its_lines_and_an_indent_makes_no_code_block():
    assert MarkdownIt().render(plain("one\n\n    two")) == "<p>one<br />\ntwo</p>\n"
