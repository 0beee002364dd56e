"""Made-up cohorts with a known amount of signal, for tests and benchmarks."""

import numpy as np

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.trace import Trace
from lungline.core.evaluation.cohort import Case, Cohort
from lungline.core.tables.csv_writer import write_table
from lungline.core.tables.trace_rows import trace_columns, trace_rows


def made_up_cases(clips=120, frames=50, signal=2.0, clips_a_patient=3, seed=0):
    """Every other clip is positive. `signal` is the gap between the classes' log-odds."""
    rng = np.random.default_rng(seed)
    cases = []
    for number in range(clips):
        truth, patient = number % 2 == 0, number // clips_a_patient
        odds = rng.normal(signal * (truth - 0.5) - 0.5, 1) + rng.normal(0, 0.8, frames)
        trace = Trace(np.arange(frames) / 25, (1 / (1 + np.exp(-odds))).round(2), fps=25)
        columns = {"site": ["north", "south"][patient % 2], "note": f"note {number}"}
        cases.append(
            Case(f"clip{number}.mp4", truth, trace, f"p{patient}", columns, f"sum{number}")
        )
    return cases


def cohort_of(cases, finding=Finding.B_LINES, **options):
    return Cohort.gather(finding, "Ward 7", cases, **{"model_version": "v1", **options})


def write_tables(folder, cases, finding=Finding.B_LINES, version="v1"):
    """Returns the paths of traces.csv and labels.csv."""
    traces, labels = folder / "traces.csv", folder / "labels.csv"
    rows = (
        row
        for case in cases
        for row in trace_rows(case.name, {finding: case.trace}, {finding: version}, case.sha256)
    )
    write_table(traces, trace_columns([finding]), rows)
    answers = [
        {
            "file": c.name,
            finding: c.truth,
            "patient": c.patient,
            "doubtful": c.doubtful,
            **c.columns,
        }
        for c in cases
    ]
    write_table(labels, list(answers[0]), answers)
    return traces, labels
