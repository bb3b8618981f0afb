"""What a config may say. Unknown keys are errors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from pipelines.presets import apply_setting, read_yaml
from toolkit.errors import InputError, unknown
from toolkit.settings import at
from toolkit.store import FORMAT, check_format


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, content: Any) -> Any:
        for key in content if isinstance(content, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return content


class Choice(BaseModel):
    """Something by short name or import path, with its settings beside it. A bare name will do."""

    model_config = ConfigDict(frozen=True, extra="allow")
    use: str

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, content: Any) -> Any:
        return {"use": content} if isinstance(content, str) else content

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class ModelChoice(Choice):
    features: str | list[Choice] = []
    """The name of a list under `features:`, or the steps themselves."""
    model: "ModelChoice | None" = None
    """The inner model of a wrapper such as `chain`."""
    target_scale: Literal["log1p", "sqrt"] | None = None
    """Learn the number on this scale."""
    train_rows: PositiveInt | None = None
    """Train on at most this many rows, drawn before the features."""
    seeds: PositiveInt = 1
    space: dict[str, Any] = {}
    """Changes to the default search space. `null` leaves a setting out."""
    nested: PositiveInt | None = None
    """Tune within each fold, for this many trials."""
    tuned: dict[str, Any] | None = None
    """Settings that were chosen on these very folds, which makes the score optimistic."""

    def tuned_to(self, settings: Mapping[str, Any]) -> Self:
        return self.model_copy(update={"tuned": {**(self.tuned or {}), **settings}, "nested": None})


class FoldSettings(Strict):
    count: PositiveInt = 5
    repeats: PositiveInt = 1
    stratify: bool = True
    holdout: bool = False
    gap: NonNegativeInt = 0
    horizon: PositiveInt | None = None
    file: str | None = None


class BlendSettings(Strict):
    method: Literal["greedy", "least_squares", "equal", "best"] = "greedy"
    mean: Literal["arithmetic", "geometric", "log1p", "rank"] | None = None
    metric: Choice | None = None
    models: list[str] = []
    stack: ModelChoice | None = None


class TuneSettings(Strict):
    model: str | None = None
    trials: PositiveInt = 30
    sampler: Literal["tpe", "random", "grid"] = "tpe"
    prune: bool = True
    inner_folds: int = Field(default=3, ge=2)
    candidates: NonNegativeInt = 2
    disk_mb: PositiveFloat = 500
    use_winners: bool = True
    storage: str | None = None


class Claim(Strict):
    """A figure from the course report, and where ours comes from."""

    what: str
    claimed: float | str
    gap: str
    """Why the two may differ."""
    model: str | None = None
    """Ours is this model's score or, with none, the submission's."""
    metric: str | None = None
    detail: str | None = None
    """Ours is the mean of what the model's folds noted under this name."""
    figure: str | None = None
    """Ours is this one of the pipeline's own figures."""


class Config(Strict):
    format: int = FORMAT
    competition: str
    note: str = ""
    seed: NonNegativeInt = 0
    data: dict[str, Any] = {}
    pipeline: dict[str, Any] = {}
    sample: PositiveInt | None = None
    metric: Choice | None = None
    folds: FoldSettings = FoldSettings()
    features: dict[str, list[Choice]] = {}
    models: dict[str, ModelChoice] = {}
    blend: BlendSettings = BlendSettings()
    calibration: str = "auto"
    decision: Choice = Choice(use="none")
    refit: bool = False
    workers: NonNegativeInt | None = None
    cluster: str | None = None
    tune: TuneSettings = TuneSettings()
    claims: list[Claim] = []

    def name_at(self, path: Path) -> str:
        """What its folders under data/ and runs/ are called, if this is the config at `path`."""
        return self.competition if self.competition.isidentifier() else path.stem

    @classmethod
    def load(cls, path: Path, settings: Mapping[str, Any] = {}) -> Self:
        content = read_yaml(path)
        if isinstance(content.get("format"), int):
            check_format(path, content["format"])
            if isinstance(tune := content.get("tune"), dict) and tune.get("use_winners") is False:
                content.setdefault("calibration", "none")  # a recipe that does not say is from before there was any
        with at(path.name):
            for key, value in settings.items():
                _check_named(content, key, value)
                content = apply_setting(content, key, value)
            try:
                return cls.model_validate(content)
            except ValidationError as error:
                raise InputError(_plainly(error)) from None


def _check_named(content: dict[str, Any], key: str, value: Any) -> None:
    """A setting for a misspelt model would otherwise start a new one."""
    section, name, rest = [*key.split(".", 2), "", ""][:3]
    is_new = name and name not in (content.get(section) or {}) if section in ("models", "features") else False
    if is_new and (rest not in ("", "use") or value is None):
        raise unknown(section.removesuffix("s"), name, content.get(section) or {})


def _plainly(error: ValidationError) -> str:
    first = max(error.errors(), key=lambda one: (one["type"] == "value_error", len(one["loc"])))
    place = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
    if first["type"] == "value_error":
        return f"{place}: " * bool(place) + str(first["ctx"]["error"])
    if first["type"] == "missing":
        return f"{place} is missing. Add it."
    return f"{place} cannot be {first['input']!r}. {first['msg']}."
