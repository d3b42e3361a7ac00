"""Waits on a condition, with a deadline that a loaded machine can meet."""

import time


def wait_for(condition, timeout_s=120, period_s=0.2):
    """The condition's first true value."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"still false after {timeout_s} s"
        time.sleep(period_s)
    return value


def eventually_equal(actual, expected, timeout_s=120):
    deadline_s = time.monotonic() + timeout_s
    while (value := actual()) != expected and time.monotonic() < deadline_s:
        time.sleep(0.3)
    assert value == expected
