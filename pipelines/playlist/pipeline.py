"""What the playlist pipeline adds to the shared stages."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import PositiveInt

from competitions.playlist.columns import AUDIO, SCENARIO, TRACKS
from competitions.playlist.scoring import MEASURES, R_PRECISION_WITH_ARTISTS, hits_of, mean_of
from pipelines.base import Pipeline
from pipelines.playlist.course import Content, Word2Vec, hit_rate
from pipelines.solving import Solution
from pipelines.workspace import Workspace
from toolkit.data import Data
from toolkit.models.base import Model, layers
from toolkit.reporting.parts import Plot
from toolkit.retrieval.fusion import fuse_ranks

HERE = "pipelines.playlist"
SHARES = {"a quarter": 0.25, "half": 0.5}


@dataclass
class PlaylistPipeline(Pipeline):
    most_validated: PositiveInt = 2000
    """A holdout is made smaller than `folds.count` says, where it would have more playlists than this."""
    hit_rates: list[str] = field(default_factory=list)
    """The models whose hit rates from a quarter and from half of a playlist are among the figures."""

    models: ClassVar = {
        "constant": f"{HERE}.models:Continuer",
        "retrieved": f"{HERE}.models:Retrieved",
        "ranked": f"{HERE}.models:Ranked",
        "word2vec": f"{HERE}.course:Word2Vec",
        "content": f"{HERE}.course:Content",
        "hybrid": f"{HERE}.course:Hybrid",
    }
    metrics: ClassVar = {
        name: f"competitions.playlist.scoring:{name.upper()}" for name in (*MEASURES, R_PRECISION_WITH_ARTISTS.name)
    }
    imports: ClassVar = (f"{HERE}.models",)
    combine = staticmethod(fuse_ranks)

    def plan(self, space: Workspace, train: Data, test: Data) -> dict[str, Any]:
        folds, count = space.config.folds, -(-len(train) // self.most_validated)
        return {"folds": folds.model_copy(update={"count": count})} if folds.holdout and 1 < folds.count < count else {}

    def lacks(self, model: Model, data: Data) -> str:
        needs_audio = any(isinstance(layer, Content) for layer in layers(model))
        return "audio_features.csv" if needs_audio and AUDIO not in data.tables else ""

    def figures(self, solution: Solution) -> dict[str, float]:
        if (answers := solution.cross_fitted) is None:
            return {}
        data, hits = solution.validated, hits_of(solution.validated, answers)
        scores = {name: measure(hits) for name, measure in MEASURES.items()}
        figures = {name: mean_of(data, own) for name, own in scores.items()}
        figures[R_PRECISION_WITH_ARTISTS.name] = R_PRECISION_WITH_ARTISTS(data, answers)
        for name, own in scores.items():
            figures |= {f"{name}, {cut}": mean_of(data, part) for cut, part in own.groupby(data.rows[SCENARIO])}
        for name in filter(solution.runs.__contains__, self.hit_rates):
            model, held = solution.runs[name].fits[0].model(), solution.parts[0]
            figures |= {f"hit rate of {name} from {part}": hit_rate(model, held, size) for part, size in SHARES.items()}
        return figures

    def plots(self, solution: Solution) -> list[Plot]:
        for run in solution.runs.values():
            if isinstance(run.model, Word2Vec) and isinstance(fitted := run.fits[0].model(), Word2Vec):
                from pipelines.playlist.exploration import track_maps

                return track_maps(fitted, solution.train.tables[TRACKS])
        return []


PIPELINE = PlaylistPipeline
