import math

import grpc
import pytest

from leadline.errors import InvalidInput, LeadlineError, require_range


@pytest.mark.parametrize("value", [math.nan, math.inf, -0.1, 10.5])
def test_a_value_out_of_range_names_the_field_and_the_range(value):
    with pytest.raises(InvalidInput, match=f"speed_kn is {value}; it must be from 0 to 10"):
        require_range("speed_kn", value, 0, 10)


def test_both_ends_are_in_range():
    assert [require_range("speed_kn", value, 0, 10) for value in (0, 10)] == [0, 10]


def test_every_error_is_a_grpc_status():
    assert {error.status for error in LeadlineError.__subclasses__()} <= set(grpc.StatusCode.__members__)
