"""Nets that learn from each row's picture or stack of slices, for every kind of table task."""

from dataclasses import astuple, dataclass, field
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.features.step import matching
from toolkit.fingerprint import fingerprint
from toolkit.media.files import media_of
from toolkit.media.images import Framing, Reader
from toolkit.models.matrices import Dense
from toolkit.models.nets import Share
from toolkit.models.training import Training
from toolkit.models.weights import weights_stamp

Flip = Literal["flip", "vflip"]
Pooling = Literal["attention", "mean", "max"]
Channels = Annotated[list[PositiveInt], Field(min_length=1)]


@dataclass
class PictureModel(Training):
    epochs: PositiveInt = 6
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 1e-3
    media: list[str] = field(default_factory=list)
    """Columns of `Data.media`, if not all."""
    size: PositiveInt = 224
    framing: Framing = "squash"
    slices: PositiveInt | None = None
    """How many slices of a stack to take, evenly spaced. None takes all."""
    grey: bool = False
    table: list[str] = field(default_factory=list)
    """Columns, or patterns such as `*`, for a dense branch that joins the picture's features."""
    hidden: NonNegativeInt = 0
    """The width of a dense layer in the head, or 0 for a linear head."""
    dropout: Share = 0.1
    augment: list[Literal[Flip, "rotate", "zoom", "shift", "colour"]] = field(default_factory=list)
    test_flips: list[Flip] = field(default_factory=list)
    loss: Literal["auto", "l1", "bce"] = "auto"
    """A regression may take absolute errors, or cross-entropy on the target's place within its range."""
    label_smoothing: Share = 0.0

    space: ClassVar[dict[str, Any]] = {
        "learning_rate": {"low": 1e-4, "high": 1e-2, "log": True},
        "weight_decay": {"low": 1e-3, "high": 1.0, "log": True},
        "dropout": {"low": 0.0, "high": 0.5},
    }

    def body(self) -> tuple[Any, int]:
        """What turns a row's pixels into features, and how many those are."""
        raise NotImplementedError

    def objective(self, data: Data) -> Any:
        from toolkit.neural.regression import objective_for

        return objective_for(data, self.loss, self.label_smoothing)

    def rates(self) -> dict[str, float]:
        """Shares of the learning rate, for parts of the net by name."""
        return {}

    def fit(self, data: Data) -> Self:
        import torch

        from toolkit.neural import loop
        from toolkit.neural.augmentation import augmented
        from toolkit.neural.pictures import PictureNet

        self.media_ = list(media_of(data, self.media).columns)
        if data.task.kind == "custom":
            raise InputError(f"{type(self).__name__} learns classes, labels or numbers. Wrap it for this task.")
        self.encode_ = Dense(data.rows[matching(data.rows, self.table)]) if self.table else None
        self.objective_ = self.objective(data)
        inputs, y = self._inputs(data), self.objective_.targets(data)
        w = torch.ones(len(data)) if data.w is None else torch.from_numpy(data.w / data.w.mean()).float()

        def loss_of(rows: torch.Tensor) -> torch.Tensor:
            x, present, table = inputs(rows)
            outputs = self.net_(augmented(x, self.augment), present, table)
            return self.objective_.loss(outputs, y[rows].to(x.device), w[rows].to(x.device))

        with loop.seeded(self.seed):
            columns = len(self.encode_.names) if self.encode_ else 0
            self.net_ = PictureNet(*self.body(), columns, self.hidden, self.dropout, self.objective_.start(y))
            losses = loop.train(self.net_, len(data), loss_of, self, loop.checkpoint_for(self, data), self.rates())
        self.details_ = {"training loss": losses}
        return self

    def predict(self, data: Data) -> Prediction:
        import torch

        from toolkit.neural import loop
        from toolkit.neural.augmentation import flipped

        inputs = self._inputs(data)

        def output_of(rows: torch.Tensor) -> np.ndarray:
            x, present, table = inputs(rows)
            views = [self.net_(view, present, table) for view in flipped(x, self.test_flips)]
            return self.objective_.prediction(torch.cat(views, dim=1))

        return data.align(np.vstack(loop.infer(self.net_, len(data), output_of, self.batch_size, self.mixed_precision)))

    def _inputs(self, data: Data) -> Any:
        """Gives the net's inputs for a batch of positions. Pixels are read as they are needed, and not kept."""
        import torch

        from toolkit.neural.pictures import as_planes

        reader, paths = Reader(self.size, self.framing, self.slices, self.grey), media_of(data, self.media_).to_numpy()
        table = torch.from_numpy(self.encode_(data.rows)) if self.encode_ else torch.zeros(len(data), 0)

        def inputs(rows: torch.Tensor) -> tuple[torch.Tensor, ...]:
            pixels, present = reader.batch(paths[rows.numpy()])
            x = as_planes(pixels)
            return x, torch.from_numpy(present).to(x.device), table[rows].to(x.device)

        return inputs


@dataclass
class FineTuned(PictureModel):
    """Any timm backbone, on each slice."""

    backbone: str = "resnet18.a1_in1k"
    frozen: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The share of the backbone's blocks, from the input up, that stay as they were pretrained."""
    backbone_rate: PositiveFloat = 1.0
    """The backbone's share of the learning rate. Transformers want about 0.02."""
    pooling: Pooling = "attention"

    @property
    def fingerprint(self) -> str:
        return fingerprint(type(self), astuple(self), weights_stamp(self.backbone))

    def body(self) -> tuple[Any, int]:
        from torch import nn

        from toolkit.neural.backbones import create_backbone, feature_width, freeze_lower
        from toolkit.neural.pictures import Normalise, Slices

        backbone = create_backbone(self.backbone, self.size, num_classes=0)
        freeze_lower(backbone, self.frozen)
        width = feature_width(backbone)
        return Slices(nn.Sequential(Normalise(backbone.pretrained_cfg), backbone), width, self.pooling), width

    def rates(self) -> dict[str, float]:
        return {"body.encoder": self.backbone_rate}


@dataclass
class SmallCnn(PictureModel):
    """A few convolutions trained from nothing, on each slice."""

    learning_rate: PositiveFloat = 3e-3
    size: PositiveInt = 64
    channels: Channels = field(default_factory=lambda: [16, 32, 64])
    pooling: Pooling = "attention"

    def body(self) -> tuple[Any, int]:
        from toolkit.neural.pictures import Slices, small_cnn

        width = 4 * self.channels[-1]
        return Slices(small_cnn(1 if self.grey else 3, self.channels), width, self.pooling), width


@dataclass
class Resnet3d(PictureModel):
    """A small 3D ResNet trained from nothing. Each column of media is a channel, so they should be aligned."""

    learning_rate: PositiveFloat = 3e-3
    size: PositiveInt = 64
    slices: PositiveInt = 16
    grey: bool = True
    channels: Channels = field(default_factory=lambda: [16, 32, 64, 128])
    blocks: PositiveInt = 1

    def body(self) -> tuple[Any, int]:
        from toolkit.neural.pictures import Volume, resnet_3d

        inputs = len(self.media_) * (1 if self.grey else 3)
        return Volume(resnet_3d(inputs, self.channels, self.blocks)), self.channels[-1]
