"""Models on a graph that joins each row, labelled or not, to its nearest neighbours."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt
from scipy import sparse

from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.models.matrices import Dense
from toolkit.subsets import thinned
from toolkit.unlabelled import TEST, unlabelled_rows


@dataclass
class NeighbourGraph:
    """Fitting gives every node a value. Any row is then answered by its nearest nodes, whatever rows come with it."""

    unlabelled: str | None = TEST
    neighbours: PositiveInt = 10
    smoothing: NonNegativeFloat = 0.2
    """How many neighbours the usual answer counts for, which keeps chances from 0 and 1."""
    rows: PositiveInt = 20_000
    """The most labelled nodes, and the most unlabelled ones, drawn at random."""
    seed: int = 0

    space: ClassVar = {
        "neighbours": {"low": 3, "high": 100, "log": True},
        "smoothing": {"low": 0.01, "high": 10.0, "log": True},
    }

    def fit(self, data: Data) -> Self:
        from sklearn.neighbors import NearestNeighbors

        self._check(data)
        known = thinned(data if data.w is None else data.take(data.w > 0), self.rows, self.seed)
        others = [thinned(unlabelled_rows(data, self.unlabelled), self.rows, self.seed).rows] if self.unlabelled else []
        self.encode_ = Dense(nodes := pd.concat([known.rows, *others], ignore_index=True))
        count = min(self.neighbours, max(len(nodes) - 1, 1))
        self.index_ = NearestNeighbors(n_neighbors=count).fit(self.encode_(nodes))
        self.usual_, self.values_ = data.mean_truth, known.perfect
        self.masses_ = np.ones(len(nodes))
        if known.w is not None:
            self.masses_[: len(known)] = known.w / known.w.mean()
        if len(nodes) > len(known):
            edges, masses = self._edges(None), sparse.diags_array(self.masses_)
            graph = (masses @ edges.maximum(edges.T) @ masses).tocsr()
            self.values_ = np.vstack([known.perfect, self._spread(graph, known)])
        return self

    def predict(self, data: Data) -> Prediction:
        edges = self._edges(self.encode_(data.rows)) @ sparse.diags_array(self.masses_)
        totals = edges.sum(axis=1)[:, None] + self.smoothing
        return data.align((edges @ self.values_ + self.smoothing * self.usual_) / totals)

    def _edges(self, x: np.ndarray | None) -> sparse.csr_array:
        """From these rows, or from each node, to the nearest nodes: a Gaussian as wide as their mean distance."""
        edges = sparse.csr_array(self.index_.kneighbors_graph(x, mode="distance"))
        distances = edges.data.reshape(edges.shape[0], -1)
        edges.data = np.exp(-np.square(distances / (distances.mean(axis=1, keepdims=True) + 1e-9)) / 2).ravel()
        return edges

    def _check(self, data: Data) -> None:
        if data.task.kind == "custom":
            raise InputError("A graph model needs classes, labels or numbers, one line for each row.")

    def _spread(self, graph: sparse.csr_array, known: Data) -> np.ndarray:
        """The values of the unlabelled nodes, which come last."""
        raise NotImplementedError


@dataclass
class Harmonic(NeighbourGraph):
    """Label propagation, for classes, labels and numbers."""

    def _spread(self, graph: sparse.csr_array, known: Data) -> np.ndarray:
        from toolkit.propagation import harmonic

        return harmonic(graph, known.perfect, self.usual_).clip(self.values_.min(axis=0), self.values_.max(axis=0))


@dataclass
class MinimumCut(NeighbourGraph):
    """Two classes, parted where the graph is thinnest."""

    def _check(self, data: Data) -> None:
        if len(data.task.classes) != 2:
            raise InputError("A minimum cut needs two classes. Use harmonic.")

    def _spread(self, graph: sparse.csr_array, known: Data) -> np.ndarray:
        from toolkit.propagation import minimum_cut

        sides = minimum_cut(graph, known.y == 1, float(self.usual_[1]))
        return np.column_stack([1 - sides, sides])
