"""The neural encoders on all cores, from files to features: against version 0.1.0 and against the usual tools.

Loading a model is not timed. The usual tools are given speech that is already decoded and cut, and are timed on a few
of the clips: Whisper's padding makes every clip cost them the same.
"""

import pickle
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers

from sercomp.audio.decode import SAMPLE_RATE, decode
from sercomp.audio.speech import load_speech
from sercomp.corpora.locate import clips_on_disk
from sercomp.evaluation.scenarios import ACTED
from sercomp.features.encoder import LARGE_ENCODER, QUICK_ENCODER, EncoderChoice, span_of
from sercomp.features.registry import open_encoder
from tests.benchmarks._released import measure
from tests.benchmarks._timing import timed

#: Each encoder, and how many clips of each corpus it is timed on.
WHISPERS = {QUICK_ENCODER: 24, LARGE_ENCODER: 6}
SELF_SUPERVISED = {"facebook/wav2vec2-base-960h": 8, "facebook/w2v-bert-2.0": 4}
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
#: Runs under both versions, so it asks for single layers and averages them itself.
EXTRACT = """
import pickle, sys, time
from sercomp.features.encoder import EncoderChoice
from sercomp.features.extract import extract
from sercomp.features.registry import open_encoder
name, layers, warm_up, clips = pickle.load(open(sys.argv[1], "rb"))
encoder = open_encoder(EncoderChoice(name, layers, device="cpu"))
extract(warm_up, encoder)
started = time.perf_counter()
blocks = extract(clips, encoder).blocks.values()
pickle.dump((time.perf_counter() - started, sum(blocks) / len(blocks)), open(sys.argv[1], "wb"))
"""


def layers_of(name):
    return tuple(span_of(open_encoder(EncoderChoice(name)).layers[0]))


def from_files(name, clips, folder, **how):
    """Seconds for all but the first four clips, and their features."""
    job = Path(folder, "job.pickle")
    job.write_bytes(pickle.dumps((name, layers_of(name), clips[:4], clips[4:])))
    measure("-c", EXTRACT, job, cache=folder, **how)
    return pickle.loads(job.read_bytes())


def cosines(fast, exact):
    """The mean cosine when each side is centred on its own mean, and when both are centred on the exact one."""
    b = exact - exact.mean(axis=0)
    sides = (fast - fast.mean(axis=0), fast - exact.mean(axis=0))
    own, shared = ((a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1) for a in sides)
    return f"centred cosine {own.mean():.4f} ({shared.mean():.4f} on a shared mean)"


@torch.inference_mode()
def stock_seconds(name, speech):
    """The whole transformers model on one clip at a time, with the second of two passes timed."""
    model, hearing = transformers.AutoModel.from_pretrained(name, dtype="float32"), transformers.AutoFeatureExtractor
    model, hearing = model.encoder if name in WHISPERS else model, hearing.from_pretrained(name)

    def encode(clip):
        heard = hearing(clip, sampling_rate=SAMPLE_RATE, return_tensors="pt")[model.main_input_name]
        return model(heard, output_hidden_states=True)

    if name != LARGE_ENCODER:
        encode(speech[0])
    return timed(lambda: [encode(clip) for clip in speech])[0]


def ctranslate2_seconds(name, speech, folder):
    """CTranslate2's int8 encoder, cut to the depth that we run."""
    import ctranslate2
    from ctranslate2.converters.transformers import WhisperLoader

    cut = {"encoder_layers": max(layers_of(name)), "decoder_layers": 1, "dtype": "float32"}
    loader, model = WhisperLoader(), transformers.WhisperForConditionalGeneration.from_pretrained(name, **cut)
    spec = loader.get_model_spec(model)
    spec.register_vocabulary([f"<{token}>" for token in range(model.config.vocab_size)])
    spec.validate()
    spec.optimize("int8")
    Path(folder, "ct2").mkdir(exist_ok=True)
    spec.save(f"{folder}/ct2")
    theirs = ctranslate2.models.Whisper(f"{folder}/ct2", compute_type="int8", intra_threads=torch.get_num_threads())
    hearing = transformers.AutoFeatureExtractor.from_pretrained(name)

    def encode(clip):
        heard = hearing(clip, sampling_rate=SAMPLE_RATE, return_tensors="np").input_features
        return theirs.encode(ctranslate2.StorageView.from_array(np.ascontiguousarray(heard)))

    encode(speech[0])
    return timed(lambda: [encode(clip) for clip in speech])[0]


def report(name, clips, folder):
    paths = list(clips["path"][4:])
    (ours, fast), seconds = from_files(name, clips, folder), sum(decode(path).seconds for path in paths)
    print(
        f"{name} in {open_encoder(EncoderChoice(name)).precision}, {len(paths)} clips: {seconds / ours:.0f}x real time"
    )
    if name != "facebook/w2v-bert-2.0":
        before, exact = from_files(name, clips, folder, released=True)
        print(f"  {before / ours:.2f}x version 0.1.0; {cosines(fast, exact)}", flush=True)
    if name in SELF_SUPERVISED:
        print(f"  {stock_seconds(name, [load_speech(path) for path in paths]) / ours:.1f}x the stock loop", flush=True)
        return
    speech = [load_speech(path) for path in paths[: 1 if name == LARGE_ENCODER else 3]]
    share = len(speech) / len(paths) * ours
    print(f"  {stock_seconds(name, speech) / share:.0f}x stock transformers", flush=True)
    with suppress(ModuleNotFoundError):
        print(f"  {ctranslate2_seconds(name, speech, folder) / share:.1f}x CTranslate2 in int8 at equal depth")
    few = clips[: 4 + len(paths) // 3]
    (limited, fast), (before, exact) = (from_files(name, few, folder, released=side, **AVX2) for side in (False, True))
    print(f"  limited to AVX2, {before / limited:.2f}x version 0.1.0; {cosines(fast, exact)}", flush=True)


def run():
    found = [clips for name in (*ACTED, "urdu") if len(clips := clips_on_disk(name))]
    if not found:
        print("Skipped: there is no audio under SERCOMP_DATA.")
        return
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for name, n_each in (WHISPERS | SELF_SUPERVISED).items():
        clips = pd.concat([corpus.sample(min(n_each, len(corpus)), random_state=13) for corpus in found])
        with tempfile.TemporaryDirectory() as folder:
            report(name, clips.sample(frac=1, random_state=0), folder)
