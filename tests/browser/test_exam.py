import base64
import json
import re

import pytest
from playwright.sync_api import expect

from lungline.core.clinical.reading import Reading
from lungline.core.clinical.zones import Protocol
from lungline.core.inference.models import shipped_models
from lungline.core.media.video import write_video
from lungline.core.reports.exam.slide import PICTURE_WIDTH, SIZE
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene
from lungline.core.store.analyses import insert_analysis
from lungline.core.store.library import Library
from tests.browser.bedside import (
    choose,
    press,
    read_as,
    save_last_seconds,
    score_more,
    settle,
    start_simulator,
)
from tests.reports.exams import FRAMES, analysis_of, profile
from tests.reports.pdfs import pages_of
from tests.store.doors import has_seen
from tests.store.made import video

PATIENT = "*Zoë* <b>山田</b>"
CODES = [zone.code for zone in Protocol.EIGHT.zones]


@pytest.fixture
def library(app):
    return Library.open(app.home)


def zone(page, code):
    return page.locator(f".zone[data-zone={code}]")


def click(page, name):
    page.get_by_role("button", name=name).click()


def show(page, view):
    page.locator(".st-key-exam_view").get_by_text(view).click()


def option(page, words):
    return page.get_by_role("region", name="Your reading").get_by_role(
        "button", name=words, exact=True
    )


def download(page, label):
    page.get_by_role("button", name=label).wait_for()
    settle(page)
    with page.expect_download() as started:
        click(page, label)
    return started.value.path().read_bytes()


def exam_with_a_positive_clip(library, patient, seed):
    """R1 holds a clip in which the model is sure of three B-lines, whichever model is shipped."""
    models = shipped_models()
    exam = library.exams.create(patient, Protocol.EIGHT)
    clip = library.add_file(video(seed, FRAMES), f"sure-{seed}.mp4")
    analysis = analysis_of(models.versions, 1.0, profile([10, 20, 30]), p_consolidation=0.0)
    with library.database.write() as db:
        insert_analysis(db, clip.id, models.key, analysis, None)
    library.exams.assign(exam, {Protocol.EIGHT.zones[0]: clip.id})
    return library.exams.get(exam.id)


def test_a_whole_exam_from_files_to_reports(page, app, library, tmp_path):
    pictures = [frame.pixels for frame in simulate(Scene(duration_s=0.7, in_view=1)).frames()]
    files = [tmp_path / f"bed4_{code}.mp4" for code in CODES]
    for start, path in enumerate(files):
        write_video(pictures[start : start + 6], 20, path, fast=True)

    read_as(page, app, "Dr Ada")
    page.goto(f"{app.url}/exam")
    page.get_by_role("combobox", name="Patient").fill(PATIENT)
    page.keyboard.press("Enter")
    page.get_by_text("8 zones", exact=True).click()
    click(page, "Start exam")
    page.locator("input[type=file]").set_input_files(files)
    expect(page.get_by_role("button", name="Proposed:")).to_have_count(8)
    (exam,) = library.exams.all()
    assert exam.patient == PATIENT and not exam.clips, "a proposal is not an assignment"
    click(page, "Accept 8 proposals")
    click(page, "Read the zones")

    expect(page.locator(".player")).to_have_attribute("data-playing", "true")
    expect(page.locator(".zone[data-source=model]")).to_have_count(8)
    click(page, "M-mode")
    expect(page.locator(".player")).to_have_attribute("data-m-line", re.compile(r"\d"))
    option(page, "Sliding absent").click()
    option(page, "Effusion").click()
    for code in CODES:
        expect(page.get_by_role("button", name=f"Confirm {code}")).to_be_visible()
        settle(page)
        page.keyboard.press("t" if code in "R1 R2 L3 L4" else "f")
        click(page, f"Confirm {code}")

    expect(page.locator(".conclusion .headline")).to_have_text("Positive 8-zone scan")
    effusion = page.get_by_role("row", name="Effusion").get_by_role("cell")
    expect(effusion).to_have_text(
        ["Effusion", "Seen in R1 Not assessed: R2, R3, R4", "Not assessed"]
    )
    first_page = pages_of(download(page, "PDF"))[0]
    assert "Positive 8-zone scan" in first_page and "Dr Ada" in first_page
    sides = json.loads(download(page, "JSON"))["summary"]["sides"]
    assert sides["left"]["positive_zone"]["present"] == ["L3", "L4"]
    assert sides["right"]["absent_sliding"]["present"] == ["R1"]

    # Another clip in R2 leaves the right side open, not negative.
    library.add_file(video(1), "retake.mp4")
    zone(page, "R2").click()
    choose(page, "Clip for R2", "retake.mp4")
    expect(zone(page, "R2")).to_have_attribute("data-source", "model")
    expect(page.get_by_text("8-zone scan incomplete")).to_be_visible()
    page.reload()
    expect(zone(page, "R2")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".zone[data-source=confirmed]")).to_have_count(7)
    settle(page)
    choose(page, "Clip for R2", "bed4_R2.mp4")
    expect(page.get_by_text("Positive 8-zone scan")).to_be_visible()


def test_a_suggestion_is_corrected_and_then_compared_with_an_earlier_exam(page, app, library):
    earlier, later = (exam_with_a_positive_clip(library, "Bed 5", seed) for seed in (2, 3))
    ((r1, clip_id),) = earlier.clips.items()
    library.exams.confirm(
        earlier.id, r1, Reading(clip_id, "Ada", {"b_line_count": 2, "aeration": 2})
    )
    library.exams.edit(
        earlier, patient="Bed 5", examined_at=earlier.examined_at.replace(2020, 1, 1), note=""
    )
    read_as(page, app, "Dr Bo")
    page.goto(f"{app.url}/exam?exam={later.id}")
    suggested = option(page, "In one rib space 3 or more")
    expect(suggested).to_have_class("suggested")
    expect(suggested).to_have_attribute("aria-pressed", "false")
    option(page, "No B-lines").click()
    option(page, "Aeration 0").click()
    click(page, "Confirm R1")
    expect(zone(page, "R1")).to_contain_text("No B")
    assert "consolidation" not in library.exams.get(later.id).readings[r1].answers
    expect(page.locator(".finding[data-finding=b_lines] .words")).to_have_text("B-lines detected")

    show(page, "Compare")
    expect(page.get_by_role("row", name="R1")).to_contain_text(
        "B-line count from 3 or more to none"
    )
    expect(page.get_by_role("row", name="R2")).to_contain_text("Cannot be compared")
    expect(page.get_by_text("from 2 to 0 (-2)")).to_be_visible()


def test_a_second_tab_overwrites_neither_a_confirmation_nor_a_corrected_patient(page, app, library):
    exam = exam_with_a_positive_clip(library, "Bde 6", 11)
    ((r1, clip_id),) = exam.clips.items()
    read_as(page, app, "Dr Cy")
    page.goto(f"{app.url}/exam?exam={exam.id}")
    expect(option(page, "Accept model")).to_be_visible()
    settle(page)
    elsewhere = library.exams.confirm(exam.id, r1, Reading(clip_id, "dr cy", {"b_lines": False}))
    for key in ("y", "o", "Enter"):
        page.keyboard.press(key)
    alert = page.get_by_role("region", name="Your reading").get_by_role("alert")
    expect(alert).to_contain_text("changed elsewhere. It now says: No B-lines")
    assert library.readings.history(clip_id) == [elsewhere]
    settle(page)
    click(page, "Confirm R1")
    expect(zone(page, "R1")).to_contain_text("3+ B")
    saved, _ = library.readings.history(clip_id)
    assert saved.summary.startswith("B-lines (3 or more") and "sliding" not in saved.answers
    assert (saved.answers["consolidation"], saved.answers["effusion"]) == (False, False)

    settle(page)
    click(page, "Edit")
    page.get_by_role("textbox", name="Note for the report").fill("supine")
    library.exams.edit(exam, patient="Bed 6", examined_at=exam.examined_at, note="")
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.get_by_text("changed elsewhere, and is now Bed 6")).to_be_visible()
    assert library.exams.get(exam.id).patient == "Bed 6"


def test_the_annotated_video_plays_to_its_end_with_its_marks(page, app, library):
    exam = exam_with_a_positive_clip(library, "Bed 8", 5)
    page.goto(f"{app.url}/exam?exam={exam.id}")
    show(page, "Summary")
    content = download(page, "Annotated video")
    page.goto("about:blank")
    played = page.evaluate(
        """async ([base64, width]) => {
            const video = document.body.appendChild(document.createElement("video"));
            video.muted = true;
            video.src = `data:video/mp4;base64,${base64}`;
            await new Promise((ended, failed) => {
                video.onended = ended;
                video.play().catch(failed);
                video.onerror = () => failed(new Error(video.error.message));
            });
            const pen = new OffscreenCanvas(width, video.videoHeight).getContext("2d");
            pen.drawImage(video, 0, 0);
            const { data } = pen.getImageData(0, 0, width, video.videoHeight);
            let orange = 0;
            for (let i = 0; i < data.length; i += 4) orange += data[i] - data[i + 2] > 100;
            return { size: [video.videoWidth, video.videoHeight], end: video.currentTime, orange };
        }""",
        [base64.b64encode(content).decode(), PICTURE_WIDTH],
    )
    assert tuple(played["size"]) == SIZE
    assert played["end"] == pytest.approx(2, abs=0.06)
    assert played["orange"] > 100


def test_another_patients_clip_is_flagged_until_it_is_refiled(page, app, library):
    (clip_id,) = exam_with_a_positive_clip(library, "Bed 9", 6).clips.values()
    exam = library.exams.create("Bed 10", Protocol.EIGHT)
    library.exams.assign(exam, {Protocol.EIGHT.zones[0]: clip_id})
    page.goto(f"{app.url}/exam?exam={exam.id}")
    expect(page.get_by_text("Another patient's clip?")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Edit", exact=True).click()
    page.get_by_text("File its clips under this patient too").click()
    click(page, "Save")
    expect(page.get_by_text("Another patient's clip?")).to_have_count(0)
    assert library.clips.get(clip_id).patient == "Bed 10"


def test_blinded_mode_keeps_the_model_out_of_an_unconfirmed_zone(page, app, library):
    exam = exam_with_a_positive_clip(library, "Bed 6", 4)
    library.settings.set("blinded", "yes")
    try:
        page.goto(f"{app.url}/exam?exam={exam.id}")
        expect(page.get_by_text("Confirm the zone to see the model")).to_be_visible()
    finally:
        library.settings.set("blinded", None)
    expect(zone(page, "R1")).to_have_attribute("data-source", "none")
    expect(option(page, "B-lines", "3 or more")).not_to_be_checked()
    expect(page.locator(".finding")).to_have_count(0)
    show(page, "Summary")
    expect(page.get_by_text("Reports show the model")).to_be_visible()


def test_live_mode_saves_into_one_zone_after_another(page, app, library):
    exam = library.exams.create("Bed 7", Protocol.BLUE)
    page.goto(f"{app.url}/exam?exam={exam.id}")
    click(page, "Scan R1 live")
    start_simulator(page)
    for code in ("R1", "R2"):
        score_more(page, 10)
        save_last_seconds(page)
        expect(page.get_by_role("link", name=f"Saved to {code}")).to_be_visible()
    saved = library.exams.get(exam.id)
    assert [zone.code for zone in saved.clips] == ["R1", "R2"] and not saved.readings
    clips = [library.clips.get(clip_id) for clip_id in saved.clips.values()]
    assert all(clip.simulated and clip.patient == "Bed 7" for clip in clips)


def test_a_slider_moved_during_a_save_does_not_keep_the_clip_from_its_zone(page, app, library):
    exam = library.exams.create("Bed 9", Protocol.BLUE)
    page.goto(f"{app.url}/exam?exam={exam.id}")
    click(page, "Scan R1 live")
    start_simulator(page)
    with library.database.write():  # holds the save up
        save_last_seconds(page)
        expect(page.get_by_test_id("stSpinner")).to_be_visible()
        page.get_by_role("slider", name="Frame threshold").first.press("End")
        expect(page.locator(".st-key-live_b_lines_preset")).to_contain_text("sliders moved")
    expect(page.get_by_role("link", name="Saved to R1")).to_be_visible()
    expect(page.get_by_role("combobox", name="Zone")).to_have_value(str(exam.protocol.zones[1]))
    assert list(library.exams.get(exam.id).clips) == [exam.protocol.zones[0]]


def test_a_saved_replay_keeps_its_patient_and_was_not_read_blind(page, app, library):
    exam = library.exams.create("Bed 8", Protocol.BLUE)
    replayed = library.add_file(video(88, FRAMES), "replayed.mp4", patient="Bed 88")
    read_as(page, app, "Dr Live")
    page.goto(f"{app.url}/exam?exam={exam.id}")
    click(page, "Scan R1 live")
    choose(page, "Source", "Library clip")
    expect(page.locator(".live-notice")).to_contain_text("replay the clip")
    press(page, "Start")
    save_last_seconds(page)
    expect(page.get_by_role("link", name="Saved to R1")).to_be_visible()
    (saved,) = map(library.clips.get, library.exams.get(exam.id).clips.values())
    assert has_seen(library, saved.id, "Dr Live")
    assert (saved.patient, saved.origin) == ("Bed 88", replayed.id)
