"""The same card for every corpus: its facts, its catch, and clips to play where that is allowed."""

import base64
import io
from html import escape

import soundfile
from IPython.display import HTML, display

from sercomp.audio.decode import SAMPLE_RATE, decode
from sercomp.corpora.locate import clips_on_disk
from sercomp.corpora.registry import CORPORA
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.report.theme import palette

#: A page that plays a clip passes it on. URDU forbids that, and an older TESS licence forbids converting it.
_MAY_BE_PLAYED = ("emodb", "ravdess", "cremad", "nemo")


def card_html(name: str, story: str) -> str:
    corpus = CORPORA[name]
    facts = f"{corpus.language}, {corpus.elicitation}; {corpus.n_clips:,} clips. Licence: {corpus.licence}."
    return (
        f'<div class="corpus-card" style="border-left:6px solid {palette([name])[name]};padding-left:1rem">'
        f'<p><b><a href="{escape(corpus.source)}">{escape(corpus.title)}</a></b>, by {escape(corpus.credit)}.<br>'
        f"{escape(facts)}</p><p>{escape(story)}</p>{_players(name)}</div>"
    )


def show_cards(stories: dict[str, str]) -> None:
    display(HTML("".join(card_html(name, story) for name, story in stories.items())))


def _players(name: str) -> str:
    if name not in _MAY_BE_PLAYED:
        return "<p><i>Its licence keeps its clips off this page. The link leads to them.</i></p>"
    clips = clips_on_disk(name)
    if clips.empty:
        return f"<p><i>To listen here, run <code>sercomp download {name}</code> and build the book again.</i></p>"
    # One speaker, and one sentence where possible, so that only the emotion changes.
    ordered = clips[clips["emotion"].isin(FOUR_EMOTIONS)].sort_values(["speaker", "sentence", "id"])
    players = []
    for clip in ordered.drop_duplicates("emotion").sort_values("emotion").itertuples():
        sound = io.BytesIO()
        soundfile.write(sound, decode(clip.path).resampled().clip(-1, 1), SAMPLE_RATE, format="WAV")
        source = f"data:audio/wav;base64,{base64.b64encode(sound.getvalue()).decode()}"
        players.append(f'<label>{clip.emotion} ({escape(clip.id)})<br><audio controls src="{source}"></audio></label>')
    return f'<div style="display:flex;flex-wrap:wrap;gap:.5rem 1rem">{"".join(players)}</div>'
