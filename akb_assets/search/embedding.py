"""Turns texts into vectors, on this machine or at the configured endpoint."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from akb_assets.errors import AkbError, UsageError, how_to_install
from akb_assets.search.terms import prose
from akb_assets.settings import Settings
from akb_assets.store.workspace import Workspace

Vectors = NDArray[np.float32]
TokenReader = Callable[[str], Vectors]
"""Gives one row for each token of a text."""

MODEL_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
MAX_TOKENS = 256
"""As sentence-transformers runs all-MiniLM-L6-v2."""
MAX_CHARS = 6000


@dataclass(frozen=True)
class Embedder:
    name: str
    """Vectors of different names cannot be compared."""
    encode: Callable[[Sequence[str]], Sequence[Sequence[float]] | Sequence[Vectors]]

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """One row a text, of length 1."""
        vectors = self.encode([prose(text[:MAX_CHARS]) for text in texts])
        return of_length_one(np.array(vectors, np.float32))


def of_length_one(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def uses_endpoint(settings: Settings) -> bool:
    """Whether a search calls the model endpoint, which may cost money."""
    llm = settings.llm
    return settings.answers.embeddings == "auto" and bool(llm.embedder) and llm.is_usable()


def token_reader(settings: Settings) -> TokenReader:
    """Of the local model, which is loaded by the first text."""
    model = settings.answers.embedding_model
    folder = (settings.config.parent if settings.config else Path()) / Path(model).expanduser()
    return lambda text: _local_model(model, folder)(prose(text[:MAX_CHARS]))


def embedder_of(settings: Settings, workspace: Workspace, spend: bool = True) -> Embedder | None:
    """None unless the user asked for one. Nothing is loaded before the first text."""
    if settings.answers.embeddings == "local":
        if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
            raise UsageError(
                'answers.embeddings = "local" needs the embeddings extra: '
                f"{how_to_install('embeddings')}."
            )
        read, model = token_reader(settings), settings.answers.embedding_model
        return Embedder(model, lambda texts: [read(text).mean(axis=0) for text in texts])
    if not uses_endpoint(settings):
        return None

    def at_endpoint(texts: Sequence[str]) -> list[list[float]]:
        from akb_assets.llm.client import Models
        from akb_assets.search.scrubbing import prose_cleaner

        scrubbed = list(map(prose_cleaner(settings, workspace), texts))
        with Models(settings, workspace, spend=spend) as models:
            return models.run(models.embed(scrubbed))

    return Embedder(f"{settings.llm.base_url} {settings.llm.embedder}", at_endpoint)


@cache
def _local_model(model: str, folder: Path) -> TokenReader:
    # Both libraries report to their makers unless told not to before they load.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        weights, vocabulary = (
            str(folder / name) if folder.is_dir() else _fetched(model, name) for name in MODEL_FILES
        )
        tokenizer = Tokenizer.from_file(vocabulary).compile()
        session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    except Exception as error:  # The three libraries' errors share no other base.
        raise AkbError(
            f"The embedding model cannot be loaded ({type(error).__name__}). Check the connection, "
            f"or set answers.embedding_model to a folder with {' and '.join(MODEL_FILES)}."
        ) from None

    def encode(text: str) -> Vectors:
        # One at a time: in a quantised batch, a text's vector would depend on its neighbours.
        tokens = tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS))
        ids = np.array([tokens.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})
        return np.asarray(states[0][0], np.float32)

    return encode


def _fetched(model: str, name: str) -> str:
    """The hub is asked only for a file that is not on this machine yet."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    held = try_to_load_from_cache(model, name)
    return held if isinstance(held, str) else hf_hub_download(model, name)
