import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from alzfuse.cohort.readers.matching import nearest, within

EVENTS = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 12)), max_size=12, unique=True)


def frame(events):
    return pd.DataFrame(events, columns=["subject", "day"])


@given(EVENTS, EVENTS, st.integers(0, 6))
def test_the_match_is_the_persons_nearest_row_and_the_earlier_on_a_tie(anchors, rows, window):
    numbered = frame(rows).assign(number=range(len(rows)))
    matched = within(nearest(frame(anchors), numbered), window)
    for (subject, day), (number, gap) in zip(anchors, matched.to_numpy(), strict=True):
        gaps = [when - day for who, when in rows if who == subject and abs(when - day) <= window]
        if gaps:
            assert gap == min(gaps, key=lambda gap: (abs(gap), gap))
            assert rows[int(number)] == (subject, day + gap)
        else:
            assert pd.isna(gap) and pd.isna(number)


def test_rows_without_a_date_match_nothing():
    matched = nearest(frame([("a", None), ("a", 5)]), frame([("a", None), ("a", 9)]))
    assert list(matched["gap"].fillna(-1)) == [-1, 4]
