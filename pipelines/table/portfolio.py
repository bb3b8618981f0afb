"""Choosing each next model by what the earlier ones gave, and by the time that is left."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from pipelines.agenda import Agenda
from pipelines.config import ModelChoice
from pipelines.table.boosters import SCOUT
from pipelines.table.candidates import Candidate, Catalogue
from pipelines.table.pacing import Pace
from pipelines.table.shape import Shape
from pipelines.table.sizes import Size
from pipelines.table.spare import Draw, variations
from pipelines.table.standing import Standing
from toolkit.models.base import Model
from toolkit.runs import Run

MOST_MODELS = 50
MOST_REPEATS, REPEATED_ROWS = 3, 10_000


@dataclass(kw_only=True)
class Portfolio(Agenda):
    """The config's own models, then the catalogue's. A budget's spare time goes to seeds, Optuna and repeats."""

    shape: Shape
    weak: set[str] = field(default_factory=set)
    """The families of the models that were dropped for their scores."""

    blend_share: ClassVar[float] = 0.08

    def __post_init__(self) -> None:
        config = self.space.config
        self.catalogue = Catalogue(self.shape, config.folds.count)
        self.pace = Pace(self.engine, self.catalogue.scout().seconds)
        self.standing = Standing(self.engine, self.space.assembly.metric)
        self.waiting = [candidate for candidate in self.catalogue.candidates() if candidate.name not in config.models]
        self.engine.looks_ahead = False  # the pace does, and knows more
        self.own_members, self.is_scouting = config.blend.models, SCOUT in config.models
        self.space = self.space.with_config(pipeline=config.pipeline | {"portfolio": False})  # so the recipe says

    def fit(self) -> Iterator[Run]:
        yield from self._wave(self.space.assembly.models.items(), self._candidates())
        while self.waiting:
            yield from self._wave(self._candidates())
        if self.pace.is_timed and self.finished and self.engine.folds:
            draws = variations(self.space.config.seed, self.runs, self.pace, self.standing)
            yield from self._wave(self._variations(draws))
            while self._repeat():
                yield from self._wave(self._variations(draws))

    @property
    def size(self) -> None:
        return None

    @property
    def complete(self) -> bool:
        return not self.pace.is_timed and len(self.finished) == len(self.space.config.models)

    @property
    def never_worsens(self) -> bool:
        return self.pace.is_timed

    @property
    def notes(self) -> list[str]:
        return []  # the last model is meant to meet the deadline

    def _wave(self, *sources: Iterable[tuple[str, Model]]) -> Iterator[Run]:
        """One model after another: of two that shared the workers, neither might finish."""
        models = (pair for source in sources for pair in source)
        for run in self.engine.run(models, self._promising if self.pace.is_timed else None, eager=True):
            self.runs[run.name] = run
            self.pace.ended(run)
            if run.name == SCOUT:
                self._learn_from(run)
            if run.finished and run.folds and self.space.config.blend.method == "equal" and not self.own_members:
                members = {"models": self.standing.near_best(self.finished)}
                self.space = self.space.with_config(blend=self.space.config.blend.model_copy(update=members))
            yield run

    def _promising(self, run: Run) -> bool:
        self.pace.progressed(run)
        if run.name == SCOUT and len(run.fits) >= len(run.missing):
            self._learn_from(run)
        if run.name not in self.pace.started:  # the config's own
            return True
        if not self.pace.can_finish(run):
            again = [one for one in self.catalogue.candidates() if one.name == run.name]
            self.waiting[:0] = [one._replace(name=f"{one.name}_smaller", share=1.5 * one.share) for one in again]
            return False
        if not (adds := self.standing.adds(run, self.finished.values())):
            self.weak.add(self.pace.family_of(run.name))
        return adds

    def _learn_from(self, scout: Run) -> None:
        self.catalogue.learn_from(scout)
        self.is_scouting = False

    def _candidates(self) -> Iterator[tuple[str, Model]]:
        """Until the next must wait for the scout. A family that was dropped gets no second model."""
        while self.waiting and not (self.is_scouting and self.waiting[0].needs_scout):
            candidate = self.waiting.pop(0)
            is_hopeless = candidate.family in self.weak - set(map(self.pace.family_of, self.finished))
            if not is_hopeless and (size := self._size_of(candidate)):
                yield self._started(candidate.name, candidate.family, size)

    def _size_of(self, candidate: Candidate) -> Size | None:
        sizes = candidate.sizes()
        return self.pace.choose(candidate.family, candidate.share, sizes, [self._model(size.choice) for size in sizes])

    def _variations(self, draws: Iterator[Draw]) -> Iterator[tuple[str, Model]]:
        """Until there is only just time for a repeat, if one is worth having."""
        while len(self.space.config.models) < MOST_MODELS:
            if self._may_repeat and 1 < self.pace.left / self.pace.to_repeat(self.finished.values()) < 1.5:
                return
            if not (draw := next(draws, None)):
                return
            yield self._started(*draw)

    @property
    def _may_repeat(self) -> bool:
        folds = self.space.config.folds
        is_fixed = folds.file or folds.holdout or self.shape.has_time
        return self.shape.rows <= REPEATED_ROWS and folds.repeats < MOST_REPEATS and not is_fixed

    def _repeat(self) -> bool:
        """The same models on other folds too, which steadies their predictions and the blend. All must finish."""
        runs, old, folds = self.finished.values(), self.engine, self.space.config.folds
        if not (self._may_repeat and self.pace.left > self.pace.to_repeat(runs)):
            return False
        space = self.space.with_config(folds=folds.model_copy(update={"repeats": folds.repeats + 1}))
        engine = space.engine(old.data, space.folds(old.data), old.test, workers=old.workers, deadline=old.deadline)
        engine.looks_ahead = False
        again = {run.name: run for run in engine.run((run.name, run.model) for run in runs)}
        if is_whole := all(run.finished for run in again.values()):
            self.runs |= again
            self.space = space
            self.engine = self.pace.engine = self.standing.engine = engine
        return is_whole

    def _started(self, name: str, family: str, size: Size) -> tuple[str, Model]:
        self.space = self.space.with_config(models=self.space.config.models | {name: size.choice})
        self.engine.optional.add(name)
        self.pace.start(name, family, size)
        return name, self._model(size.choice)

    def _model(self, choice: ModelChoice) -> Model:
        return self.space.assembly.model(choice)
