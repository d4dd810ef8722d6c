import pytest
from known_answers import FRAME_RATES, all_answers


@pytest.mark.parametrize(("level", "fps"), [(0, FRAME_RATES[-1]), (1, FRAME_RATES[0])])
@pytest.mark.parametrize("answer", all_answers(), ids=lambda answer: f"{answer.domain}: {answer.case}")
def test_the_measured_value_is_the_known_one(answer, level, fps):
    """Two of the nine runs that `dev.py validate` makes."""
    resolution = answer.resolutions[level]
    assert abs(answer.error(answer.measure(resolution, fps))) <= answer.allowed(resolution)
