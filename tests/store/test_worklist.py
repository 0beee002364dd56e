from dataclasses import replace

import numpy as np
import pytest

from lungline.core.clinical.calls import call
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.reading import Reading
from lungline.core.clinical.reference import Reference
from lungline.core.inference.models import Models
from lungline.core.inference.views import View
from lungline.core.store.modelling.analyses import insert_analysis
from lungline.core.store.modelling.presets import Preset
from lungline.core.tables.catalogue import read_catalogue
from lungline.core.workflows.door.worklist import (
    CallFilter,
    Disagreement,
    LabelFilter,
    Order,
    Query,
)
from lungline.core.workflows.library_cohort import library_cohort
from tests.findings import SHIPPED
from tests.store.doors import door_at
from tests.store.made import add_scored, analysis_with, insert_clip

B_LINES = Finding.B_LINES
NOT_LUNG = next(view for view in View if view is not View.LUNG)


def use_threshold(library, models, t):
    preset = Preset("p", B_LINES, OperatingPoint(t, 3), models.versions[B_LINES], "")
    library.presets.save(preset, library.presets.get(B_LINES, "p"))


@pytest.fixture
def ids(library, models):
    use_threshold(library, models, 0.5)
    ids = {
        "hit": add_scored(library, models, "hit", 0.9, patient="P2"),
        "Miss É": add_scored(library, models, "Miss É", 0.45, patient="P1"),
        "clear": add_scored(library, models, "clear", 0.2, patient="P1"),
        "heart": add_scored(library, models, "heart", 0.8, NOT_LUNG),
        "waiting": add_scored(library, models, "waiting", None),
        "broken": add_scored(library, models, "broken", None),
    }
    library.analyses.record_failure(ids["broken"], models.key, "broken: damaged.")
    for name, reader, label in [
        ("hit", "Ben", False),
        ("hit", "Ada", True),
        ("Miss É", "Ada", True),
        ("clear", "Ben", False),
        ("waiting", "Ada", True),
    ]:
        library.readings.add(Reading(ids[name], reader, {"b_lines": label}))
    return ids


def rows(library, finding=B_LINES, **filters):
    worklist, query = door_at(library.home, name="Ada").worklist, Query(finding=finding, **filters)
    return worklist.rows(query, worklist.select(query))


def names(library, **filters):
    return [row.clip.name for row in rows(library, **filters)]


def test_each_filter_keeps_just_its_clips(library, models, ids):
    for query, expected in [
        ({"call": CallFilter.POSITIVE}, {"hit"}),
        ({"call": CallFilter.NEGATIVE}, {"Miss É", "clear"}),
        ({"call": CallFilter.NOT_ASSESSABLE}, {"heart"}),
        ({"call": CallFilter.WAITING}, {"waiting"}),
        ({"call": CallFilter.FAILED}, {"broken"}),
        ({"label": LabelFilter.POSITIVE}, {"Miss É", "waiting"}),
        ({"label": LabelFilter.NEGATIVE}, {"clear"}),
        ({"label": LabelFilter.UNLABELLED}, {"hit", "heart", "broken"}),
        ({"disagreement": Disagreement.WITH_MODEL}, {"Miss É"}),
        ({"disagreement": Disagreement.BETWEEN_READERS}, {"hit"}),
        ({"patient": "P1", "label": LabelFilter.POSITIVE}, {"Miss É"}),
        ({"unread": True}, {"clear", "heart", "broken"}),
        ({"text": "miss é"}, {"Miss É"}),
        ({"text": "%"}, set()),
    ]:
        assert set(names(library, **query)) == expected, query
    library.readings.set_reference(Reference(reader="Ben"))
    assert names(library, disagreement=Disagreement.WITH_MODEL) == ["hit"]


def test_each_order_puts_the_right_clips_first(library, models, ids):
    for order, expected in {
        Order.NEWEST: ["broken", "waiting", "heart"],
        Order.CLOSEST: ["Miss É", "clear", "hit"],
        Order.HIGHEST: ["hit", "Miss É", "clear"],
        Order.NAME: ["broken", "clear", "heart"],
        Order.PATIENT: ["clear", "Miss É", "hit"],
    }.items():
        assert names(library, order=order)[:3] == expected, order
    shuffled = [row.clip.id for row in rows(library, order=Order.SHUFFLED)]
    assert shuffled == sorted(library.clips.titles())


def test_calls_follow_a_new_preset(library, models, ids):
    assert names(library, call=CallFilter.POSITIVE) == ["hit"]
    use_threshold(library, models, 0.45)
    assert names(library, call=CallFilter.POSITIVE) == ["Miss É", "hit"]


def test_calls_follow_an_override_and_its_withdrawal(library, models, ids):
    for active, expected in [(True, ["heart", "hit"]), (False, ["hit"])]:
        seen = library.corrections.override(ids["heart"])
        library.corrections.set_override(ids["heart"], active, "Ada", seen=seen)
        assert names(library, call=CallFilter.POSITIVE) == expected


def test_the_cohort_counts_every_labelled_clip_that_it_leaves_out(library, models, ids):
    doubtful = next(clip.sha256 for clip in read_catalogue() if clip.doubtful)
    for clip in ({"simulated": True}, {"clip_id": doubtful}):
        clip_id = add_scored(library, models, str(clip), 0.1, **clip)
        library.readings.add(Reading(clip_id, "Ada", {"b_lines": False}))
    cohort = library_cohort(library, B_LINES, models)
    labels = {case.name: case.truth for case in cohort.cases}
    assert labels == {"Miss É": True, "clear": False}
    assert [note.rpartition(": ")[2] for note in cohort.left_out()] == [
        "1 clip.",
        "2 clips.",
        "1 clip.",
        "1 clip.",
        "1 clip.",
    ]
    library.readings.set_reference(Reference(reader="Ben"))
    assert library_cohort(library, B_LINES, models).truth.tolist() == [False] * 2


def test_a_cohort_marks_a_patient_whose_unlabelled_clip_was_trained_on(library, models, ids):
    card = replace(models.bundle(Finding.B_LINES).card, trained_on=frozenset({ids["heart"]}))
    models = Models(*models.bundles, replace(models.bundle(Finding.B_LINES), card=card))
    library.clips.set_patient([library.clips.get(ids["heart"])], "P1")
    library.readings.add(Reading(ids["hit"], "Cy", {"b_lines": True}))
    marks = {case.name: case.trained_on for case in library_cohort(library, B_LINES, models).cases}
    assert marks == {"hit": False, "Miss É": True, "clear": True}


@pytest.mark.parametrize("finding", SHIPPED)
def test_a_worklist_at_several_thresholds_agrees_with_the_rule(library, models, finding):
    rng, traces = np.random.default_rng(0), {}
    with library.database.write() as db:
        for number in range(40):
            p = rng.choice([0.1, 0.5, 0.9, np.nan], rng.integers(1, 30), p=rng.dirichlet([1] * 4))
            clip_id, analysis = insert_clip(db, str(number)), analysis_with(p, models)
            insert_analysis(db, clip_id, models.key, analysis, None)
            traces[clip_id] = analysis.trace(finding)
    worklist, query = door_at(library.home).worklist, Query(finding=finding)
    for t, tau in [(0.5, 2), (0.9, 2), (0.5, 6)]:
        point = OperatingPoint(t, tau)
        library.presets.save(Preset(str(point), finding, point, models.versions[finding], ""))
        calls = [call(finding, trace, point) for trace in traces.values()]
        assert {made.positive for made in calls} == {True, False, None}
        assert [row.call for row in worklist.rows(query, list(traces))] == calls
