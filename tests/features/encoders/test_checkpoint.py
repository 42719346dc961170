import pytest

from sercomp.errors import SercompError
from sercomp.features.encoder import CHOSEN_LAYERS, EncoderChoice
from sercomp.features.encoders import checkpoint
from sercomp.features.encoders.checkpoint import REVISIONS, Checkpoint, pinned_name
from sercomp.features.pack import PACKED_ENCODERS


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub's cache in which main is the commit abc. Gives the revisions that were asked for."""
    asked = []
    (tmp_path / "abc").mkdir()
    (tmp_path / "abc" / "config.json").write_text('{"model_type": "whisper"}')

    def cached(repository, file_name, revision=None):
        asked.append(revision)
        return str(tmp_path / "abc" / file_name)

    monkeypatch.setattr(checkpoint, "try_to_load_from_cache", cached)
    return asked


def test_known_names_and_stored_names_ask_for_a_fixed_revision(hub):
    assert {*PACKED_ENCODERS, *CHOSEN_LAYERS} <= set(REVISIONS)
    stored = pinned_name("someone/model")
    assert (stored, pinned_name(stored), pinned_name("librosa")) == ("someone/model@abc", stored, "librosa")
    hub.clear()
    Checkpoint("openai/whisper-small"), Checkpoint(stored)
    assert hub == [REVISIONS["openai/whisper-small"], "abc"]


def test_layers_are_read_as_people_type_them():
    assert EncoderChoice(layers=("4", 4, "17 – 20", "6-6")).layers == (4, "17-20", 6)
    for wrong in ("20-13", "six", "1.5", ""):
        with pytest.raises(SercompError, match="nor a range such as 17-20"):
            EncoderChoice(layers=(wrong,))


def test_encoders_side_by_side_have_their_own_layers_and_no_folders(tmp_path):
    parts = EncoderChoice("a/b:2,4-6 + egemaps").parts()
    assert [(part.name, part.layers) for part in parts] == [("a/b", (2, "4-6")), ("egemaps", None)]
    with pytest.raises(SercompError, match="its own layers"):
        EncoderChoice("a/b+c/d", (3,)).parts()
    with pytest.raises(SercompError, match="Only hub names"):
        EncoderChoice("a/b+.").parts()
    (tmp_path / "a+b").mkdir()
    assert len(EncoderChoice(str(tmp_path / "a+b")).parts()) == 1
