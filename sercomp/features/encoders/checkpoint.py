"""A pretrained model's files, read without transformers, whose import takes longer than a short prediction."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

from sercomp.errors import SercompError

#: The pack and stored models refuse other weights, so these names must not follow their publishers' changes.
REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-large-v3-turbo": "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
    "facebook/w2v-bert-2.0": "da985ba0987f70aaeb84a80f2851cfac8c697a7b",
    "facebook/wav2vec2-base-960h": "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
}
_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")


class Checkpoint:
    """A local folder, or a name on the hub with an optional ``@revision``. Files on disk need no connection."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._repository, _, revision = name.partition("@")
        self._revision = revision or REVISIONS.get(name)
        self.config = self.settings("config.json")
        if "model_type" not in self.config:
            raise self._unreachable()

    def settings(self, file_name: str) -> dict[str, Any]:
        """The contents of a JSON file, which are empty when the model has no such file."""
        path = self.file(file_name)
        try:
            return json.loads(path.read_bytes()) if path else {}
        except ValueError as error:
            raise SercompError(f"{path} is not valid JSON: {error}.") from error

    def file(self, file_name: str) -> Path | None:
        """None means that the model has no such file, and never that it could not be fetched."""
        if Path(self.name).is_dir():
            return path if (path := Path(self.name, file_name)).is_file() else None
        try:
            if (kept := try_to_load_from_cache(self._repository, file_name, revision=self._revision)) is not None:
                return Path(kept) if isinstance(kept, str) else None
            return Path(hf_hub_download(self._repository, file_name, revision=self._revision))
        except (OSError, ValueError, EntryNotFoundError) as error:
            if isinstance(error, EntryNotFoundError) and not isinstance(error, LocalEntryNotFoundError):
                return None
            raise self._unreachable() from error

    @cached_property
    def weights(self) -> Path:
        if path := next(filter(None, map(self.file, _WEIGHT_FILES)), None):
            return path
        raise SercompError(f"{self.name} has no {' or '.join(_WEIGHT_FILES)}. Give its weights as one file.")

    def digest(self) -> str:
        """A digest of the weights, because a hub name or a folder can change what it holds."""
        # The hub's cache names a large file by its SHA-256, which saves reading it.
        if re.fullmatch("blobs/[0-9a-f]{64}", "/".join(self.weights.resolve().parts[-2:])):
            return self.weights.resolve().name[:20]
        with self.weights.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:20]

    def tensors(self) -> Mapping[str, Any]:
        import torch

        from sercomp.features.encoders.weights import StoredTensors

        if self.weights.suffix == ".safetensors":
            return StoredTensors(self.weights)
        return torch.load(self.weights, "cpu", weights_only=True)

    def _unreachable(self) -> SercompError:
        return SercompError(
            f"Cannot load the encoder {self.name!r}. Check its name and the connection to huggingface.co, give a "
            "folder that holds its config.json and weights, or choose a hand-crafted set such as librosa."
        )


def pinned_name(name: str) -> str:
    """A name that will give the weights that are on disk now, also after their publisher has changed them."""
    if name in REVISIONS or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or Path(name).exists():
        return name
    kept = try_to_load_from_cache(name, "config.json")
    return f"{name}@{Path(kept).parent.name}" if isinstance(kept, str) else name
