import pytest
from known_answers import all_answers


@pytest.mark.parametrize("answer", all_answers(), ids=lambda answer: f"{answer.domain}: {answer.case}")
def test_the_measured_value_is_the_known_one(answer):
    assert answer.measure() == pytest.approx(answer.expected, abs=answer.tolerance)
