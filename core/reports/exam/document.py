"""The PDF: the clinician's findings, then the models', then the evidence for each clip."""

from lungline.core.clinical.exam import ZONE_RULE, Exam, Sign
from lungline.core.clinical.exam_summary import CLINICIAN_SCOPE, conclusion, coverage, tally
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.zones import Side
from lungline.core.reports.pdf import INK, MUTED, ORANGE, Document

from . import pdf_chest, pdf_evidence
from .captions import clinician_captions, model_caption
from .content import Report, ReportedClip


def as_pdf(report: Report) -> bytes:
    exam = report.exam
    about = f"{exam.when} · {exam.protocol.label}" if exam else "No clinician has confirmed these."
    # The patient is on every page, in case the pages are parted.
    pdf = Document(report.title, about, footer=report.patient and f"Patient: {report.patient}")
    pdf.facts(_facts(report))
    if report.cautions:
        pdf.callout("Read this first", [caution.text for caution in report.cautions], MUTED)
    if exam:
        _clinician(pdf, exam)
        _zone_table(pdf, report, exam)
    _models(pdf, report)
    if report.clips:
        pdf.heading("Key frames and traces", room=pdf_evidence.ROOM + 10)
        pdf.paragraph(
            "Pictures show the beam only. A map is the model's Grad-CAM on its strongest frame. "
            "A trace is each frame's probability, with t dashed and gaps where frozen or not "
            "assessable.",
            size=7.5,
            colour=MUTED,
        )
    for clip in report.clips:
        pdf_evidence.draw_evidence(pdf, report, clip)
    return pdf.to_bytes()


def _facts(report: Report) -> list[tuple[str, str]]:
    facts = [("Patient", report.patient or "Not given")]
    if exam := report.exam:
        readers = dict.fromkeys(each.reader for own in exam.confirmations.values() for each in own)
        facts.append(("Confirmed by", ", ".join(readers) or "Nobody yet"))
        facts += [("Note", exam.note)] * bool(exam.note)
    return [*facts, ("Report made", f"{report.made_at.day} {report.made_at:%b %Y, %H:%M}")]


def _clinician(pdf: Document, exam: Exam) -> None:
    pdf.heading("Clinician's findings", room=30)
    result = conclusion(exam)
    pdf.callout(
        result.headline, [result.detail, coverage(exam)], ORANGE if result.positive else INK
    )
    pdf_chest.draw_chest(pdf, exam.protocol, clinician_captions(exam), confirmed=True)
    rows = [["Finding", *(side.capitalize() for side in Side)]]
    for sign in Sign:
        sides = [tally(exam.protocol, exam.readings, side, sign) for side in Side]
        rows.append([sign.label, *("\n".join(filter(None, [s.found, s.gap])) for s in sides)])
    pdf.grid(rows, widths=(2, 4, 4), size=8.5)
    pdf.paragraph(f"{ZONE_RULE} {CLINICIAN_SCOPE}", size=7.5, colour=MUTED)


def _zone_table(pdf: Document, report: Report, exam: Exam) -> None:
    pdf.heading("Clinician's findings by zone", room=7 * len(exam.protocol.zones))
    rows = [["Zone", "Confirmed findings", "Differs from the model on"]]
    for zone in exam.protocol.zones:
        clip = report.by_zone.get(zone)
        if clip is None or clip.reading is None:
            rows.append([str(zone), "Not confirmed" if clip else "No clip", ""])
            continue
        note = clip.reading.note and f"Note: {' '.join(clip.reading.note.split())}"
        said = "\n".join(filter(None, [clip.reading.summary, exam.caution(zone), note]))
        differences = clip.model.differences(clip.reading.answers) if clip.model else []
        rows.append([str(zone), said, ", ".join(finding.label for finding in differences)])
    pdf.grid(rows, widths=(24, 55, 23), size=8)


def _models(pdf: Document, report: Report) -> None:
    pdf.heading("Model's findings", room=35 + (pdf_chest.ROOM if report.protocol else 0))
    pdf.paragraph(
        f"These are suggestions, and count toward no summary. {report.models.scope} "
        "Numbers of B-lines are estimates that have not been checked against clinicians' counts."
    )
    pdf.facts(
        (finding.label, f"Model {version} · {report.points[finding]}")
        for finding, version in report.models.versions.items()
    )
    if report.protocol:
        captions = {zone: model_caption(clip.model) for zone, clip in report.by_zone.items()}
        pdf_chest.draw_chest(pdf, report.protocol, captions, confirmed=False)
    if report.clips:
        rows = [["Clip", *(finding.label for finding in report.points)]]
        for clip in report.clips:
            name = report.label(clip) if report.exam else f"{report.label(clip)} · {clip.name}"
            rows.append([name, *(_call_words(clip, finding) for finding in report.points)])
        pdf.grid(rows, widths=(1 if report.exam else 5, *[6] * len(report.points)), size=8)


def _call_words(clip: ReportedClip, finding: Finding) -> str:
    if clip.model is None:
        return "Could not be read"
    return f"{clip.model.calls[finding].headline}. {clip.model.remarks(finding)}".strip()
