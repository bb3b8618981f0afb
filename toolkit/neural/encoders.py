"""Pretrained transformers that read texts of any length, in chunks."""

from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from toolkit.errors import InputError
from toolkit.neural import loop

LEAST_LENGTH = 8


class Batch(NamedTuple):
    tokens: Tensor
    mask: Tensor
    owners: Tensor
    """(texts, chunks): 1 where the chunk is of that text."""


class Chunks:
    """Texts cut into at most `most` chunks of `length` tokens, each with the model's own start and end marks."""

    def __init__(self, tokenizer: Any, texts: list[str], length: int, most: int) -> None:
        self.padding = tokenizer.pad_token_id or 0
        self.chunks = [self._cut(tokenizer, text, length)[:most] for text in texts]

    @staticmethod
    def _cut(tokenizer: Any, text: str, length: int) -> list[Tensor]:
        coded = tokenizer(text, truncation=True, max_length=length, return_overflowing_tokens=True)
        return [torch.tensor(tokens, dtype=torch.int32) for tokens in coded["input_ids"]]

    def batch(self, rows: Tensor) -> Batch:
        texts = [self.chunks[row] for row in rows.tolist()]
        chunks = [chunk for text in texts for chunk in text]
        tokens = pad_sequence(chunks, batch_first=True, padding_value=self.padding).long()
        mask = torch.arange(tokens.shape[1]) < torch.tensor([len(chunk) for chunk in chunks])[:, None]
        owners = torch.eye(len(texts)).repeat_interleave(torch.tensor([len(text) for text in texts]), dim=1)
        return Batch(*(part.to(loop.device()) for part in (tokens, mask, owners)))


class Encoder(nn.Module):
    """The mean of the last layer over all the tokens of a text's chunks."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.width = model, model.config.hidden_size

    def forward(self, batch: Batch) -> Tensor:
        states = self.model(input_ids=batch.tokens, attention_mask=batch.mask.long()).last_hidden_state
        sums, counts = (states * batch.mask[..., None]).sum(dim=1), batch.mask.sum(dim=1, keepdim=True).float()
        return batch.owners @ sums.float() / (batch.owners @ counts).clamp(min=1)


def load_encoder(backbone: str, length: int) -> tuple[Any, Encoder]:
    """A tokenizer and its model, from the Hugging Face hub or a folder."""
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(backbone)
        model = transformers.AutoModel.from_pretrained(backbone, dtype=torch.float32, use_safetensors=True)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the backbone {backbone!r} ({type(error).__name__}). Check the name and the connection, "
            "or give a folder that holds its config, tokenizer and model.safetensors."
        ) from None
    longest = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", length))
    if not LEAST_LENGTH <= length <= longest:
        raise InputError(
            f"length cannot be {length}: {backbone} reads from {LEAST_LENGTH} to {longest} tokens at once."
        )
    return tokenizer, Encoder(model)


def embed(backbone: str, texts: list[str], length: int, most: int, batch_size: int, half: bool) -> np.ndarray:
    """A frozen model's vector for each text. Texts of like length go together, so that little is padding."""
    tokenizer, encoder = load_encoder(backbone, length)
    order = np.argsort([len(text) for text in texts], kind="stable")
    chunks = Chunks(tokenizer, [texts[row] for row in order], length, most)
    parts = loop.infer(encoder, len(texts), lambda rows: encoder(chunks.batch(rows)).float().cpu(), batch_size, half)
    return torch.cat(parts).numpy()[np.argsort(order)]
