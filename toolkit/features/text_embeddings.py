"""A frozen transformer's vector for each text. Within a run a text is encoded once, whatever the fold or model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from toolkit import store
from toolkit.data import Data
from toolkit.distances import unit_rows
from toolkit.features.step import Step, with_columns
from toolkit.features.words import text_columns, texts_of
from toolkit.fingerprint import fingerprint
from toolkit.memo import remembered


@dataclass
class EmbedText(Step):
    """The mean of the tokens' last states, at length 1."""

    columns: list[str] = field(default_factory=list)
    backbone: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """A Hugging Face name, or a folder."""
    length: PositiveInt = 128
    """Tokens in a chunk."""
    chunks: PositiveInt = 1
    """Chunks beyond this many are not read."""
    batch_size: PositiveInt = 32
    mixed_precision: bool = False
    """Several times faster, but a vector's last digits then depend on the other texts of its batch."""
    keep: bool = False
    name: str = "embedding"

    def fit(self, data: Data) -> Self:
        self.columns_ = text_columns(data.rows, self.columns)
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        values = unit_rows(self._vectors(list(texts_of(rows, self.columns_))))
        names = [f"{self.name} {number + 1}" for number in range(values.shape[1])]
        return with_columns(rows, values, names, [] if self.keep else self.columns_)

    def needed_files(self) -> dict[str, Path]:
        """The hub's cache holds just those of a model's files that loading it asked for."""
        from huggingface_hub import hf_hub_download

        if not (folder := Path(self.backbone)).is_dir():
            folder = Path(hf_hub_download(self.backbone, "config.json", local_files_only=True)).parent
        return {"backbone": folder}

    def _vectors(self, texts: list[str]) -> np.ndarray:
        from toolkit.neural.encoders import embed

        options = self.length, self.chunks, self.batch_size, self.mixed_precision
        known = remembered(self._store(), texts, lambda new: embed(self.backbone, new, *options))
        return np.stack([known[text] for text in texts])

    def _store(self) -> Path | None:
        if (cache := store.cache_folder()) is None:
            return None
        weights = [file.stat().st_mtime_ns for file in sorted(Path(self.backbone).glob("*.safetensors"))]
        key = fingerprint(EmbedText, self.backbone, weights, self.length, self.chunks, self.mixed_precision)
        return cache / "texts" / f"{key}.pkl"
