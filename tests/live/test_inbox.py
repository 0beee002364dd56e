from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungline.core.live.inbox import Arrival, Ending, Inbox

clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)


@pytest.fixture(autouse=True)
def own_clock(monkeypatch):
    monkeypatch.setattr("lungline.core.live.inbox.time", clock)


def arrival(number, lost=0):
    clock.now = number / 30
    return Arrival(None, number / 30, lost, arrived_at=number / 30)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 2)), max_size=200))
def test_every_frame_is_either_taken_or_counted_and_none_waits_long(steps):
    inbox, taken = Inbox(max_wait_s=0.2), []
    for number, (scorer_is_free, lost) in enumerate(steps):
        inbox.put(arrival(number, lost))
        if scorer_is_free:
            taken.append(inbox.take())
            assert number / 30 - taken[-1].arrived_at <= 0.2
    taken += iter(lambda: inbox.take(0), None)
    assert sum(1 + a.lost for a in taken) == sum(1 + lost for _, lost in steps)


def test_a_scorer_at_half_speed_still_gets_long_unbroken_runs():
    inbox, taken = Inbox(), []
    for number in range(600):
        inbox.put(arrival(number))
        if number % 2:
            taken.append(inbox.take())
    gaps = [position for position, a in enumerate(taken) if a.lost]
    assert len(gaps) > 10
    assert min(b - a for a, b in pairwise(gaps)) >= 10


def test_a_backlog_goes_stale_even_when_the_source_has_paused():
    inbox = Inbox()
    for number in range(10):
        inbox.put(arrival(number))
    clock.now += 1
    assert (inbox.take().lost, len(inbox)) == (9, 0)


def test_a_closed_inbox_keeps_its_first_reason_and_takes_no_more():
    inbox = Inbox()
    inbox.put(arrival(0))
    inbox.close(Ending("first"))
    inbox.close(Ending("second"))
    inbox.put(arrival(1))
    assert (inbox.take().time_s, inbox.take(), inbox.ending.message) == (0, None, "first")
