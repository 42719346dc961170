import pytest

from sercomp.book.cards import card_html


@pytest.mark.parametrize(("name", "n_players"), [("emodb", 4), ("urdu", 0), ("tess", 0)])
def test_a_card_plays_only_what_may_be_passed_on(real_clips, name, n_players):
    real_clips(name)
    assert card_html(name, "").count("<audio") == n_players


def test_without_audio_a_card_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("SERCOMP_DATA", str(tmp_path))
    card = card_html("emodb", "a < b")
    assert "sercomp download emodb" in card
    assert "a &lt; b" in card
