from dataclasses import replace

import pytest

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.errors import ConflictError, LunglineError
from lungline.core.store.library import Library
from lungline.core.store.modelling.presets import Preset
from lungline.core.workflows.door.presets import preset_points

B_LINES = Finding.B_LINES


@pytest.fixture
def preset(models):
    point, version = OperatingPoint(0.123, 7), models.versions[B_LINES]
    return Preset("Rule out", B_LINES, point, version, "80 clips", 25.0, "miss 5%", {"n": 80})


def test_a_saved_preset_is_in_use_after_a_restart(library, models, preset):
    library.presets.save(preset)
    assert Library.open(library.home).point(B_LINES, models) == (preset.point, preset, None)
    assert preset_points("Rule out", models) == {B_LINES: preset.point}
    assert library.presets.active(Finding.CONSOLIDATION) is None


def test_a_preset_never_applies_to_another_model_in_silence(library, models, preset):
    library.presets.save(replace(preset, model_version="older"))
    point, used, notice = library.point(B_LINES, models)
    assert (point, used) == (models.default_point(B_LINES), None)
    assert "older" in notice
    with pytest.raises(LunglineError, match="tuned for model older"):
        preset_points("Rule out", models)


def test_deleting_the_active_preset_goes_back_to_the_default(library, models, preset):
    library.presets.save(preset)
    library.presets.delete(preset)
    library.presets.save(preset, activate=False)
    assert library.point(B_LINES, models) == (models.default_point(B_LINES), None, None)


def test_a_stale_tab_neither_replaces_nor_deletes_a_newer_preset(library, preset):
    newer = replace(preset, point=OperatingPoint(0.6, 2))
    library.presets.save(preset)
    library.presets.save(newer, preset)
    for seen in (None, preset):
        with pytest.raises(ConflictError, match="saved elsewhere"):
            library.presets.save(replace(preset, goal="stale"), seen)
    with pytest.raises(ConflictError, match="saved elsewhere"):
        library.presets.delete(preset)
    assert library.presets.active(B_LINES) == newer


def test_another_frame_rate_gets_a_caution_in_milliseconds(preset):
    assert "280 ms" in preset.rate_mismatch(60)
    assert "117 ms" in preset.rate_mismatch(60)
    assert preset.rate_mismatch(24) is None
    assert replace(preset, finding=Finding.CONSOLIDATION).rate_mismatch(60) is None


def test_asking_for_an_unknown_preset_creates_no_library(private_home, models):
    with pytest.raises(LunglineError, match="no preset called"):
        preset_points("Rule in", models)
    assert list(private_home.iterdir()) == []


def test_one_users_choices_are_not_anothers(library, models, preset):
    ada, ben = library.for_user("ada@ward.test"), library.for_user("ben@ward.test")
    ada.presets.save(preset)
    ada.settings.set("blinded", "yes")
    assert [each.point(B_LINES, models).preset for each in (ada, ben)] == [preset, None]
    assert [each.settings.get("blinded") for each in (ada, ben)] == ["yes", None]

    library.presets.activate(B_LINES, preset.name)
    ada.presets.activate(B_LINES, None)
    assert [each.point(B_LINES, models).preset for each in (ada, ben)] == [None, preset]


def test_a_deleted_presets_name_does_not_bring_its_users_to_a_new_one(library, preset):
    ada, ben = library.for_user("ada@ward.test"), library.for_user("ben@ward.test")
    ada.presets.save(preset)
    ben.presets.delete(preset)
    ben.presets.save(preset)
    assert ada.presets.active(B_LINES) is None
