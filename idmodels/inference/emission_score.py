"""The emissions of `graph.closed_forms`, compiled. Each reads only sufficient statistics."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from idmodels._kernel import Records, create_records, jit
from idmodels.graph.closed_forms import OnCells, OnPoints
from idmodels.graph.errors import UnsupportedGraphError
from idmodels.graph.variables import Floats, Ints

NEIGHBOR_COUNT = 8  # similar records whose entities a Gibbs move considers for a record
MAX_RECORDS = 50_000  # finding those compares every pair


class Gaussian:
    """One `OnPoints`. Its statistics are the coordinates from `start`, and their squared norm."""

    start: int
    stop: int  # the column of the squared norm
    prior_variance: float
    noise_variance: float
    log_density: float  # of the noise at 0


class Cell:
    """One mention's cell under one `OnCells`, in the notation of its formula."""

    value: int  # -1 for a blank
    log_frequency: float
    log_miss: float  # log(b f)
    log_ratio: float  # log r


def build_statistics(templates: Sequence[OnPoints], n: int) -> Floats:
    """Return a row of statistics for each mention, and last the origin that they are measured from.

    The origin is the mean of the points, so that far coordinates lose no precision.
    """
    columns = [np.zeros((n + 1, 0))]
    for template in templates:
        origin = template.data.sum(axis=0) / max(n, 1)
        points = np.vstack([template.data - origin, origin])
        columns += [points, (points**2).sum(axis=1, keepdims=True)]
    return np.hstack(columns)


def build_gaussians(templates: Sequence[OnPoints]) -> Records[Gaussian]:
    """Return `templates` as records."""
    gaussians, start = create_records(Gaussian, len(templates)), 0
    for k, template in enumerate(templates):
        (prior_std, noise_std), dimensions = template.values, template.data.shape[1]
        log_density = -dimensions * np.log(2 * np.pi * noise_std**2) / 2
        gaussians[k : k + 1] = start, start + dimensions, prior_std**2, noise_std**2, log_density
        start += dimensions + 1
    return gaussians


def build_cells(templates: Sequence[OnCells], n: int) -> Records[Cell]:
    """Return each mention's cells, one mention after another."""
    cells, stride = create_records(Cell, n * len(templates)), len(templates)
    for k, template in enumerate(templates):
        b = max(template.values[0], template.MIN_DISTORTION)
        f = np.append(template.frequencies, 1.0)[template.data]
        own = cells[k::stride]
        own["value"], own["log_frequency"] = template.data, np.log(f)
        own["log_miss"] = np.log(b) + own["log_frequency"]
        own["log_ratio"] = np.log(1 - b + b * f) - own["log_miss"]
    return cells


def find_similar_records(templates: Sequence[OnCells], n: int) -> csr_array:
    """Return, for each record, the few that share the rarest values with it."""
    if n > MAX_RECORDS:
        raise UnsupportedGraphError(
            f"hit-miss emissions take up to {MAX_RECORDS:,} rows, not {n:,}"
        )
    rng, ends = np.random.default_rng(0), []
    for rows in np.array_split(np.arange(n), 1 + n * n // 2**20):
        evidence = rng.random((len(rows), n), np.float32) / 100  # breaks ties
        for template in templates:
            surprise = -np.log(np.append(template.frequencies, 1.0), dtype=np.float32)
            evidence += surprise[template.data[rows], None] * (
                template.data[rows, None] == template.data
            )
        evidence[np.arange(len(rows)), rows] = -1
        nearest = np.argpartition(-evidence, NEIGHBOR_COUNT)[:, :NEIGHBOR_COUNT]
        ends.append([rows.repeat(NEIGHBOR_COUNT), nearest.ravel()])
    similar = csr_array((np.ones(n * NEIGHBOR_COUNT), tuple(np.hstack(ends))), (n, n))
    return similar + similar.T


@jit(forceinline=True)
def score_points(
    gaussians: Records[Gaussian], statistics: Floats, sums: Floats, a: int, b: int, size: int
) -> float:
    """Return the log-density of `size` points whose statistics add up to ``sums[a] + sums[b]``."""
    score = 0.0
    for k in range(len(gaussians) if size else 0):
        g, scatter, norm = (
            gaussians[k],
            sums[a, gaussians[k].stop] + sums[b, gaussians[k].stop],
            0.0,
        )
        for column in range(g.start, g.stop):
            mean = (sums[a, column] + sums[b, column]) / size
            scatter -= size * mean**2
            norm += (mean + statistics[-1, column]) ** 2
        variance = size * g.prior_variance + g.noise_variance
        score += size * g.log_density - (g.stop - g.start) * np.log(variance / g.noise_variance) / 2
        score -= (scatter / g.noise_variance + size * norm / variance) / 2
    return score


@jit
def score_cells(cells: Records[Cell], stride: int, members: Ints, size: int, counts: Ints) -> float:
    """Return the log-probability of the first `size` members' cells. `counts` stays all 0."""
    score = 0.0
    for column in range(stride):
        peak, total, filled_count = 0.0, 1.0, 0  # the second factor is exp(peak) * total
        for k in range(size):
            cell = cells[members[k] * stride + column]
            if cell.value >= 0:
                counts[cell.value] += 1
                filled_count += 1
        for k in range(size):
            cell = cells[members[k] * stride + column]
            if cell.value < 0 or not counts[cell.value]:
                continue
            count, counts[cell.value] = counts[cell.value], 0
            if filled_count == 1:
                score += cell.log_frequency
                continue
            score += count * cell.log_miss
            term = cell.log_frequency + count * cell.log_ratio
            if term > peak:
                peak, total = term, total * np.exp(peak - term)
            total += np.exp(term - peak) - np.exp(cell.log_frequency - peak)
        score += peak + np.log(total) if filled_count > 1 else 0.0
    return score
