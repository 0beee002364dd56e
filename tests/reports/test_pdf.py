import tempfile
from dataclasses import replace

import pypdfium2
import pytest

from lungline.core.evaluation.cohort import LeftOut
from lungline.core.evaluation.decision import Decision
from lungline.core.evaluation.goals import Aim, Goal
from lungline.core.reports.decision_record import decision_record
from lungline.core.reports.pdf import Document
from tests.evaluation.cohorts import cohort_of, made_up_cases
from tests.reports.pdfs import pages_of

NAMES = ["Nguyễn Łukasz", "Ольга", "山田太郎", "张伟", "김민준", "שרה", "محمد", "สมชาย", "कमल"]


@pytest.fixture(scope="module")
def names():
    pdf = Document("Report")
    pdf.grid([["Name"], *([name] for name in NAMES)])
    pdf.paragraph("**bold** <b>x</b> [a](b) {nb} ༀ")
    return pdf.to_bytes()


def test_names_in_any_script_can_be_read_back(names):
    (text,) = pages_of(names)
    assert [name for name in NAMES if name not in text] == []


@pytest.mark.parametrize(("first", "last"), ["שה", "حد"])
def test_hebrew_and_arabic_run_from_right_to_left(names, first, last):
    text = pypdfium2.PdfDocument(names)[0].get_textpage()
    left_edge = {
        text.get_text_range(i, 1): text.get_charbox(i)[0] for i in range(text.count_chars())
    }
    assert left_edge[first] > left_edge[last]


def test_markup_stays_text_and_a_character_with_no_font_is_named(names):
    assert "**bold** <b>x</b> [a](b) {nb} [U+0F00]" in pages_of(names)[0]


def test_a_finished_document_leaves_no_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    pdf = Document("Report")
    pdf.to_bytes()
    assert list(tmp_path.iterdir()) == []


def test_the_record_states_cohort_goal_point_figures_and_standing():
    decision = Decision.for_goal(cohort_of(made_up_cases()), Goal(Aim.RULE_OUT))
    (text,) = pages_of(decision_record(decision, 0.3, "救急 rule-out", "Dr Ølgaard"))
    for expected in (
        "救急 rule-out",
        "Dr Ølgaard",
        "120 clips from 40 patients",
        "Miss at most 5%",
        f"{decision.point} ({40 * decision.point.tau} ms at 25 fps)",
        f"{decision.apparent.specificity.show()} {decision.held_out.specificity.show()}",
        "Validated",
        "not a medical device",
    ):
        assert expected in text


def test_the_record_is_one_page_however_much_there_is_to_say():
    cases = [replace(c, patient=None, trained_on=True) for c in made_up_cases(6)]
    cause = "Not analysed by this model yet (see the Library page)"
    unused = [LeftOut("clip", f"{cause} {n}") for n in range(4)] * 1000
    cohort = cohort_of(cases, model_version=None, out_of_fold=True, unused=unused)
    decision = Decision.for_goal(replace(cohort, name="W" * 300), Goal(Aim.RULE_OUT))
    (text,) = pages_of(decision_record(decision, 0.3, "名" * 300, "W" * 300))
    assert "Exploratory" in text
