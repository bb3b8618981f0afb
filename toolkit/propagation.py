"""Spreading labels over a graph whose first nodes are the labelled ones. Edge weights are symmetric and positive."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

LEAK, MOST_CAPACITY, FINEST_CAPACITY = 1e-6, 2**30, 1e6


def harmonic(graph: sparse.csr_array, known: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The other nodes' values, each the weighted mean of its neighbours' (Zhu, Ghahramani and Lafferty).

    A node that no labelled one can reach keeps the `usual` values.
    """
    edges = graph[len(known) :]
    degrees, pulls = edges.sum(axis=1) * (1 + LEAK) + LEAK**2, edges[:, : len(known)] @ (known - usual)
    system, scaling = sparse.diags_array(degrees) - edges[:, len(known) :], sparse.diags_array(1 / degrees)
    return usual + np.column_stack([linalg.cg(system, pull, rtol=1e-7, M=scaling)[0] for pull in pulls.T])


def minimum_cut(graph: sparse.csr_array, positive: np.ndarray, usual: float) -> np.ndarray:
    """The other nodes' sides, 1 or 0, of the lightest cut between the two classes (Blum and Chawla).

    A node that may lie on either side gets `usual`.
    """
    others = graph.shape[0] - len(positive)
    source, sink = others, others + 1
    node, edges = np.r_[np.where(positive, source, sink), np.arange(others)], graph.tocoo()
    apart = node[edges.row] != node[edges.col]
    merged = sparse.csr_array((edges.data[apart], (node[edges.row[apart]], node[edges.col[apart]])), (others + 2,) * 2)
    scale = min(MOST_CAPACITY / (merged.sum() or 1), FINEST_CAPACITY)  # flows are 32-bit whole numbers
    capacity = (merged * scale).ceil().astype(np.int32)
    spare = (capacity - csgraph.maximum_flow(capacity, source, sink).flow) > 0
    sides = np.full(others + 2, usual)
    sides[csgraph.breadth_first_order(spare, source, return_predecessors=False)] = 1
    sides[csgraph.breadth_first_order(spare.T, sink, return_predecessors=False)] = 0
    return sides[:others]
