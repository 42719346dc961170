"""What sercomp finetune gives with every default: Whisper-small cut to layer 6, up to 300 steps on the complete English
corpora, with generated noises and rooms. One fine-tuning seed. The SVM is trained on the sources' benchmark clips and
tested on those of EmoDB, nEMO and URDU. The paper's search runs on the tuned features with five seeds.
"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from sercomp.evaluation.protocol import evaluate
from sercomp.features.load import load_features
from sercomp.folders import cache_folder
from sercomp.studies._runs import joined
from sercomp.studies.fine_tuning_longer import TRANSFER
from sercomp.tuning.finetune import finetune


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    folder, names = cache_folder() / "fine-tuning" / "default", [*TRANSFER.sources, *TRANSFER.targets]
    record = finetune(TRANSFER.sources, folder)
    tuned, frozen = load_features(names, str(folder), benchmark_only=True), load_features(names, benchmark_only=True)
    # The frozen encoder takes the tuned one's marks, so that both are scored on the same source speakers.
    frozen = replace(frozen, clips=frozen.clips[["corpus", "id"]].merge(tuned.clips, how="left"))
    evaluation = joined(
        [
            evaluate(*TRANSFER, {"frozen": "full"}, features=frozen),
            evaluate(*TRANSFER, {"augmented": "full", "generalization-ga": "generalization-ga"}, features=tuned),
        ]
    )
    yield "fine-tuning-default", evaluation.summary().assign(seeds=1, kept_step=record.kept_step)
    paired = pd.concat([evaluation.compare(name) for name in ("frozen", "augmented")])
    yield "fine-tuning-default-paired", paired.drop(columns="verdict").assign(seeds=1)
