"""The course report's maps of the Word2Vec vectors."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from competitions.playlist.columns import ARTIST_NAME
from pipelines.playlist.course import Word2Vec
from toolkit.reporting.parts import Plot
from toolkit.reporting.plots import canvas

SHOWN_TRACKS, SHOWN_ARTISTS, PERPLEXITY = 400, 4, 20


def track_maps(model: Word2Vec, tracks: pd.DataFrame) -> list[Plot]:
    commonest = model.vectors_.items_[:SHOWN_TRACKS]
    if len(commonest) <= PERPLEXITY:
        return []
    vectors = model.vectors_.vectors_of(commonest)
    artists = tracks.loc[model.catalogue_.keys["track"][commonest], ARTIST_NAME]
    ways = {"PCA": PCA(2, random_state=0), "t-SNE": TSNE(perplexity=PERPLEXITY, random_state=0)}
    return [
        Plot(f"The commonest tracks' Word2Vec vectors, by {name}", _scatter(way.fit_transform(vectors), artists))
        for name, way in ways.items()
    ]


def _scatter(points: np.ndarray, artists: pd.Series) -> Figure:
    with canvas(4.0) as (figure, axes):
        axes.scatter(*points.T, 6, "lightgrey")
        for artist in artists.value_counts().index[:SHOWN_ARTISTS]:
            axes.scatter(*points[(artists == artist).to_numpy()].T, 12, label=artist)
        axes.set(xticks=[], yticks=[])
        axes.legend(fontsize=7)
    return figure
