"""What there is to know about a table competition. A setting that is None has yet to be inferred."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PositiveInt

from competitions.base import Competition
from toolkit.reading.dates import Order

ColumnType = Literal["number", "integer", "text", "category", Order]
Kind = Literal["classification", "multilabel", "regression"]
Submit = Literal["numbers", "labels", "probabilities", "top"]


def _as_name(value: Any) -> Any:
    """YAML reads the column `2020` as a number."""
    return str(value) if isinstance(value, int | float) else value


Name = Annotated[str, BeforeValidator(_as_name)]
Role = Annotated[Name, BeforeValidator(lambda name: "" if name is False else name)]
"""A column, or `off`."""
Names = Annotated[list[Name], BeforeValidator(lambda names: names if isinstance(names, list | tuple) else [names])]


@dataclass
class Join:
    """A side table, whose columns are added to the rows."""

    file: str
    keys: dict[Name, Name]
    """Each key's name in the rows, and in this table."""
    test_file: str = ""
    """The test rows' own copy, if they have one."""
    summarise: bool = False
    """It has several lines to a key, which become a count and means."""
    repeats: list[Name] = field(default_factory=list)
    """Its columns that the rows have already."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012


@dataclass
class Description(Competition):
    train_file: str | None = None
    labels_file: str | None = None
    """Empty where the training file holds the targets."""
    test_file: str | None = None
    sample_file: str | None = None
    """Empty where there is none."""

    id: Names | None = None
    """The test columns that name a row. With none, rows are answered in their order."""
    id_separator: str = "_"
    sample_id: Names | None = None
    """The sample's columns that hold no answers."""
    target: Names | None = None
    group: Role | None = None
    """Rows that share its value, or for a date its day, share a fold."""
    time: Role | None = None
    group_lasts: bool = False
    """With a time, the groups go on into the test period, as shops do. Forward folds then need not part them."""
    weight: Name = ""

    kind: Kind | None = None
    submit: Submit | None = None
    top: PositiveInt = 3
    """How many labels an answer lists, for `submit: top`."""
    positive: Name = ""
    """Of two classes, the one that a lone probability, or F1, is about."""
    grades: Names = field(default_factory=list)
    """The labels in their order, as the training file spells them, for grades and for words that are ranked."""
    clipped: bool = False
    """Whether targets below 0, such as returns among sales, count as 0."""

    columns: dict[Name, ColumnType] = field(default_factory=dict)
    """The columns to learn from. Those that are not given are added."""
    gaps: dict[Name, Names] = field(default_factory=dict)
    """Words that mean a missing value, in a column of numbers or dates."""
    drop: Names = field(default_factory=list)
    joins: list[Join] | None = None
    unused: dict[Name, Names] | None = None
    """Why some columns and files take no part. It is written last, and so marks the rest as settled."""

    @property
    def keys(self) -> list[str]:
        return self.id or []

    @property
    def targets(self) -> list[str]:
        return self.target or []

    @property
    def held_group(self) -> str:
        """The column whose groups each stay in one fold."""
        return "" if self.group_lasts else self.group or ""

    @property
    def is_spelt(self) -> bool:
        """Whether the target's own spelling matters, as that of classes and grades does."""
        return self.kind == "classification" or (self.kind, self.submit) == ("regression", "labels")

    @property
    def lists_labels(self) -> bool:
        """Whether one column holds each row's labels, with spaces between."""
        return self.kind == "multilabel" and len(self.targets) == 1

    @property
    def features(self) -> dict[str, ColumnType]:
        left_out = set(self.drop) - {self.time}
        return {name: kind for name, kind in self.columns.items() if name not in left_out}

    @property
    def names(self) -> list[str]:
        """Every column that the settings mention. A file may spell it in another case."""
        joined = [key for join in self.joins or [] for key in join.keys]
        roles = [self.group, self.time, self.weight, *self.keys, *self.targets]
        return list(filter(None, [*roles, *self.drop, *joined, *self.columns]))
