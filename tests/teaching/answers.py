from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.store.people.quiz import Answer, Basis, ClipSet


def answered(item, answer=True, reference=True, **changes):
    fields = {
        "learner": "Ada",
        "round": "r1",
        "finding": Finding.B_LINES,
        "clip_set": ClipSet.SIMULATOR if isinstance(item, int) else ClipSet.LIBRARY,
        "seen_before": False,
        "model_call": True,
        "model_basis": Basis.UNSEEN,
        "model_version": "v1",
        "point": OperatingPoint(0.7, 3),
    }
    return Answer(item=item, answer=answer, reference=reference, **fields | changes)
