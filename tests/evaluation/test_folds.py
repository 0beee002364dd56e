import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lungline.core.evaluation.folds import deal_folds

clips = st.lists(st.tuples(st.integers(0, 8), st.sampled_from([True, False, None])), min_size=1)


@given(clips, st.integers(2, 10), st.integers(0, 3))
def test_patients_stay_whole_and_two_with_a_label_are_never_held_out_together(rows, count, seed):
    patients, labels = zip(*rows, strict=True)
    folds = deal_folds(patients, labels, count, seed)
    assert len(set(zip(patients, folds, strict=True))) == len(set(patients))
    assert len(set(folds)) == min(count, len(set(patients)))
    for label in (True, False):
        having = np.array(labels) == label
        if len(set(np.array(patients)[having])) > 1:
            assert len(set(folds[having])) > 1
