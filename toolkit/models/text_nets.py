"""Nets that read a table's text in order: a small CNN from scratch, and a pretrained transformer."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from toolkit.data import Data, Prediction
from toolkit.features.words import Words, positions_in, text_columns, texts_of
from toolkit.models.nets import LEAST_BATCHES, Share
from toolkit.models.training import Training

PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2


@dataclass
class TextNet(Training):
    columns: list[str] = field(default_factory=list)
    dropout: Share = 0.1
    label_smoothing: Share = 0.0

    rates: ClassVar[dict[str, float]] = {}

    def body(self, texts: pd.Series) -> Any:
        """A module that gives a vector of its `width` for each text of a batch."""
        raise NotImplementedError

    def batches(self, texts: pd.Series) -> Callable[[Any], Any]:
        """From the positions of some of these texts to what the body takes."""
        raise NotImplementedError

    def fit(self, data: Data) -> Self:
        from toolkit.neural import loop
        from toolkit.neural.objectives import Objective
        from toolkit.neural.text import Headed

        self.columns_, self.objective_ = text_columns(data.rows, self.columns), Objective(data, self.label_smoothing)
        with loop.seeded(self.seed):
            start = self.objective_.start(self.objective_.targets(data))
            self.net_ = Headed(self.body(texts_of(data.rows, self.columns_)), self.dropout, start)
        return self.train(data)

    def train(self, data: Data) -> Self:
        """Train the net, as it now is, on these rows."""
        import torch

        from toolkit.neural import loop

        batch, y = self.batches(texts_of(data.rows, self.columns_)), self.objective_.targets(data).to(loop.device())
        w = torch.tensor(np.ones(len(data)) if data.w is None else data.w / data.w.mean()).float().to(loop.device())
        plan = replace(self, batch_size=min(self.batch_size, max(len(data) // LEAST_BATCHES, 1)))

        def loss_of(rows: Any) -> Any:
            return self.objective_.loss(self.net_(batch(rows)), y[rows], w[rows])

        with loop.seeded(self.seed):
            losses = loop.train(self.net_, len(data), loss_of, plan, loop.checkpoint_for(self, data), self.rates)
        self.details_ = {"training loss": losses, "weights": sum(part.numel() for part in self.net_.parameters())}
        return self

    def predict(self, data: Data) -> Prediction:
        from toolkit.neural import loop

        batch = self.batches(texts_of(data.rows, self.columns_))

        def output_of(rows: Any) -> np.ndarray:
            return self.objective_.prediction(self.net_(batch(rows)))

        return data.align(np.vstack(loop.infer(self.net_, len(data), output_of, self.batch_size)))


@dataclass
class TextCNN(TextNet):
    """Embedding, dropout, 1D convolution, max pooling and a dense layer. The defaults have about 200,000 weights."""

    vocabulary: PositiveInt = 5600
    length: PositiveInt = 256
    """Words beyond this many are not read."""
    embedding: PositiveInt = 32
    filters: PositiveInt = 96
    window: PositiveInt = 3
    dropout: Share = 0.2
    epochs: PositiveInt = 12
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 0.01

    space: ClassVar = {
        "learning_rate": {"low": 1e-3, "high": 3e-2, "log": True},
        "dropout": {"low": 0.0, "high": 0.6},
        "window": [1, 3, 5],
    }

    def body(self, texts: pd.Series) -> Any:
        from toolkit.neural.text import Convolution

        words = Words.of(texts)
        self.words_ = words.distinct.take(np.argsort(-np.bincount(words.word), kind="stable")[: self.vocabulary])
        return Convolution(FIRST_WORD + len(self.words_), self.embedding, self.filters, self.window, self.dropout)

    def batches(self, texts: pd.Series) -> Callable[[Any], Any]:
        import torch

        from toolkit.neural import loop

        words = Words.of(texts)
        read, known = words.place < self.length, positions_in(self.words_, words.distinct)
        codes = np.full((len(texts), words.place[read].max(initial=0) + 1), PADDING, np.int32)
        codes[words.row[read], words.place[read]] = np.where(known < 0, UNKNOWN, FIRST_WORD + known)[words.word[read]]
        return torch.from_numpy(codes).to(loop.device()).__getitem__


@dataclass
class Transformer(TextNet):
    """A pretrained encoder, fine-tuned. A long text is read in chunks, and its vector is the mean of their tokens'."""

    backbone: str = "FacebookAI/xlm-roberta-base"
    """A Hugging Face name, or a folder."""
    length: PositiveInt = 256
    """Tokens in a chunk."""
    chunks: PositiveInt = 4
    """Chunks beyond this many are not read."""
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 3e-5
    weight_decay: NonNegativeFloat = 0.01
    clip: NonNegativeFloat = 1.0

    rates: ClassVar = {"head": 30.0}  # it alone starts from nothing
    space: ClassVar = {"learning_rate": {"low": 5e-6, "high": 1e-4, "log": True}, "epochs": {"low": 2, "high": 10}}

    def body(self, texts: pd.Series) -> Any:
        from toolkit.neural.encoders import load_encoder

        self.tokenizer_, encoder = load_encoder(self.backbone, self.length)
        return encoder

    def batches(self, texts: pd.Series) -> Callable[[Any], Any]:
        from toolkit.neural.encoders import Chunks

        return Chunks(self.tokenizer_, list(texts), self.length, self.chunks).batch
