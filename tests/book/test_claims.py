import pandas as pd

from sercomp.book.claims import claim_table, held, reversed_lead

AHEAD, UNCLEAR, BEHIND = (pd.Series({"difference": d, "low": d - 1, "high": d + 2}) for d in (3, 0.5, -3))


def test_a_claim_holds_only_when_every_interval_is_above_zero():
    cases = [(AHEAD, AHEAD), (AHEAD, UNCLEAR), (UNCLEAR,), (UNCLEAR, BEHIND)]
    assert [held(*case) for case in cases] == ["Yes", "In part", "Not shown", "No"]


def test_a_reversed_lead_swaps_the_ends_of_its_interval():
    assert reversed_lead(BEHIND).to_dict() == {"difference": 3, "low": 1, "high": 4}


def test_the_table_is_markdown():
    assert claim_table([("a", "b", "Yes")]).splitlines()[1:] == ["| --- | --- | --- |", "| a | b | Yes |"]
