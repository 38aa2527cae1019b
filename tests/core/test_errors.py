import pytest

from alzfuse.core.errors import did_you_mean


@pytest.mark.parametrize(
    ("word", "choices", "hint"),
    [
        ("ASEG.csv", ["ASEG.tsv", "age.csv"], "did you mean 'ASEG.tsv'?"),
        ("ad", ["CN", "MCI", "AD"], "did you mean 'AD'?"),
        ("AGE", ["age", "sex"], "did you mean 'age'?"),
        ("weight", ["sex", "age"], "choose from age, sex"),
        ("trifuse", [], "there is none to choose from"),
    ],
)
def test_the_hint_is_the_closest_choice_in_any_case(word, choices, hint):
    assert did_you_mean(word, choices) == hint
