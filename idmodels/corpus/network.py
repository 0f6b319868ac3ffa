"""The small neural network behind the parser, run in numpy.

A bidirectional LSTM reads each sentence. From its state at a word come that word's tag, whether it
heads a mention, and three pointers to other words: its parent (Dozat and Manning, 2017), and the
first and last words of its mention. ``python -m training`` rebuilds the weights.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

from idmodels.corpus import spelling

POINTERS = ("parent", "first", "last")
MAX_OFFSET = 8  # a pointer has a score for each offset up to this, and one for all beyond


@cache
def _load_arrays() -> dict[str, np.ndarray]:
    with files(__package__).joinpath("network.npz").open("rb") as file:
        return dict(np.load(file))


@cache
def get_vocabulary(kind: str) -> dict[str, int]:
    """The known "tags", "relations", "pieces" or "clues", each with its row in the weights."""
    return {name: k for k, name in enumerate(_load_arrays()[kind].tobytes().decode().split("\n"))}


@cache
def _get_weights(name: str) -> np.ndarray:
    """Return the array `name`, dequantized from one byte each and a scale for each row."""
    return _load_arrays()[name] * _load_arrays()[f"{name} scale"]


def _apply_linear(name: str, inputs: np.ndarray) -> np.ndarray:
    outputs = inputs.reshape(-1, inputs.shape[-1]) @ _get_weights(f"{name}.weight").T
    outputs += _get_weights(f"{name}.bias")
    return outputs.reshape(*inputs.shape[:-1], -1)


@lru_cache(maxsize=50_000)
def _embed_word(word: str) -> np.ndarray:
    word = spelling.normalize_word(word)
    piece_row = get_vocabulary("pieces")
    clue_row = get_vocabulary("clues")
    pieces = [piece_row[piece] for piece in spelling.split_word_pieces(word, piece_row)]
    clues = [clue_row.get(clue, 0) for clue in spelling.list_spelling_features(word)]
    return np.concatenate(
        [_get_weights("pieces.weight")[pieces].mean(0), _get_weights("clues.weight")[clues].sum(0)]
    )


def encode_sentences(sentences: Sequence[Sequence[str]]) -> np.ndarray:
    """The state at each word, of shape (sentences, words of the longest, width)."""
    lengths = np.array([len(words) for words in sentences])[:, None]
    positions = np.arange(lengths.max())
    vectors = np.array([_embed_word(word) for words in sentences for word in words])
    states = np.zeros((len(sentences), len(positions), vectors.shape[1]), np.float32)
    states[positions < lengths] = vectors
    reversal = np.arange(len(sentences))[:, None], (lengths - 1 - positions) % len(positions)
    for layer in range(_load_arrays()["layers"]):
        forward = _run_lstm(f"forward {layer}", states)
        backward = _run_lstm(f"backward {layer}", states[reversal])[reversal]
        states = np.concatenate([forward, backward], -1) + (states if layer else 0)
    return np.maximum(_apply_linear("hidden", states), 0)


def _run_lstm(name: str, inputs: np.ndarray) -> np.ndarray:
    projected, recurrent = _apply_linear(name, inputs), _get_weights(f"{name}.recurrent")
    width = len(recurrent)
    state = cell = np.zeros((len(inputs), width), np.float32)
    states = np.empty((*inputs.shape[:2], width), np.float32)
    for t in range(inputs.shape[1]):
        gates = (projected[:, t] + state @ recurrent).reshape(-1, 4, width).swapaxes(0, 1)
        input_gate, forget_gate, _, output_gate = 0.5 + 0.5 * np.tanh(0.5 * gates)  # logistic
        cell = forget_gate * cell + input_gate * np.tanh(gates[2])
        states[:, t] = state = output_gate * np.tanh(cell)
    return states


def score_tags(states: np.ndarray) -> np.ndarray:
    """The score of each tag, for each word."""
    return _apply_linear("tag", states)


def score_heads(states: np.ndarray) -> np.ndarray:
    """The log-odds that each word is the head of a mention."""
    return _apply_linear("is_head", states)[..., 0]


def score_pointers(pointer: str, states: np.ndarray) -> np.ndarray:
    """``[sentence, i, j]`` is the score of word i pointing to word j. A root is its own parent."""
    outputs = _apply_linear(f"pointers.{pointer}", states)
    query, key = np.split(outputs[..., : -2 * MAX_OFFSET - 1], 2, axis=-1)
    positions = np.arange(states.shape[1])
    offsets = np.clip(positions - positions[:, None], -MAX_OFFSET, MAX_OFFSET)
    return query @ key.mT / 4 + outputs[:, positions[:, None], offsets - MAX_OFFSET - 1]


def score_relations(states: np.ndarray, parent_states: np.ndarray) -> np.ndarray:
    """The score of each relation between each word and its parent."""
    arcs = _apply_linear("arc", np.concatenate([states, parent_states], -1))
    return _apply_linear("relation", np.maximum(arcs, 0))
