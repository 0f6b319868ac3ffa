"""A frozen pretrained transformer's attention weights and hidden states for a text.

This is the only file that needs the extra ``idmodels[encoder]``. What it finds depends on the
words alone, and is kept on disk, so a text is encoded once.
"""

import hashlib
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from idmodels._progress import create_progress_bar
from idmodels.corpus import Token
from idmodels.corpus.files import write_atomically
from idmodels.features.text import lexicon

DEFAULT_ENCODER = "FacebookAI/roberta-base"
_DEFAULT_DIGEST = "45d66e92021b81b5"
MIN_ATTENTION = 0.01  # attention below this is dropped
WINDOW, CONTEXT = 510, 150  # word pieces read at once, and how many of them were read before
CACHE_VERSION, CACHE_BYTES = 2, 8 * 2**30
_NO_MENTIONS = (lexicon.PREPOSITIONS | lexicon.LINK_WORDS | {"the", "a", "an"}) - {"that", "will"}


class Encoding(NamedTuple):
    """The encoder's output for the words that could be part of a mention's name or head.

    Attributes
    ----------
    words
        Their positions in the text. The arrays below number them from 0.
    vectors
        Words by 3 by width: their states a third of the way up, at two thirds, and near the top.
    source, target, head, attention
        One entry for each time that a word attends to another. Heads are numbered layer by layer.
    shape
        The number of layers, and of heads in each.
    """

    words: NDArray[np.int32]
    vectors: NDArray[np.float16]
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    head: NDArray[np.int16]
    attention: NDArray[np.float16]
    shape: NDArray[np.int64]


@lru_cache(maxsize=2)
def encode_tokens(tokens: tuple[Token, ...], encoder: str = DEFAULT_ENCODER) -> Encoding:
    """Return the encoding of `tokens`. `encoder` is a Hugging Face model name or a directory."""
    words = [" " * bool(k == 0 or tokens[k - 1].space_after) + t.text for k, t in enumerate(tokens)]
    key = repr((CACHE_VERSION, encoder, _get_modification_time(encoder), words)).encode()
    path = get_cache_directory() / f"{hashlib.sha256(key).hexdigest()}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as kept:
        return Encoding(**kept)
    encoding = _encode_words(words, *load_encoder(encoder))
    with suppress(OSError, ValueError):  # a cache that cannot be written only costs time
        _write_cache(encoding, path)
    return encoding


def get_cache_directory() -> Path:
    """Return the encodings' directory: under ``IDMODELS_CACHE``, or in the user's cache."""
    import pooch

    directory = os.environ.get("IDMODELS_CACHE") or pooch.os_cache("idmodels")
    return Path(directory).expanduser() / "encodings"


@lru_cache(maxsize=1)
def load_encoder(encoder: str) -> tuple[Any, Any]:
    """The tokenizer and the network. They are downloaded only if this computer lacks them."""
    try:
        import torch
        from transformers import AutoModel, AutoTokenizer, logging
    except ImportError:
        raise ValueError(
            'the "encoder" features need torch and transformers: in a clone of idmodels, run '
            'pip install ".[encoder]"'
        ) from None

    def read_files(local: bool) -> tuple[Any, Any]:
        options: dict[str, Any] = {"attn_implementation": "eager", "local_files_only": local}
        network = AutoModel.from_pretrained(os.path.expanduser(encoder), **options)
        tokenizer = AutoTokenizer.from_pretrained(network.name_or_path, local_files_only=local)
        if 2 * len(tokenizer) < network.config.vocab_size:  # as when its files are missing
            raise OSError(
                f"its tokenizer has {len(tokenizer):,} of {network.config.vocab_size:,} tokens"
            )
        return tokenizer, network

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # it would report the layers that only pretraining uses
    try:
        logging.disable_progress_bar()
        with suppress(OSError):
            return _convert_precision(*read_files(local=True), torch)
        if bars:
            logging.enable_progress_bar()
        if not _get_modification_time(encoder):
            print(f"Downloading the encoder {encoder}, once.", file=sys.stderr)
        return _convert_precision(*read_files(local=False), torch)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"cannot load the encoder {encoder!r}: it is neither a model's directory nor "
            f"a model that can be downloaded from here ({str(error).splitlines()[0]})"
        ) from None
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def is_default(encoder: str) -> bool:
    """Return True if `encoder` is a copy of the default. Weights suit only their own encoder."""
    table = (
        load_encoder(encoder)[1].get_input_embeddings().weight[:1000].detach().bfloat16().float()
    )
    return hashlib.sha256(table.numpy().tobytes()).hexdigest().startswith(_DEFAULT_DIGEST)


def _convert_precision(tokenizer: Any, network: Any, torch: Any) -> tuple[Any, Any]:
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
    return tokenizer, network.to(torch.bfloat16 if has_bfloat16 else torch.float32).eval()


def _encode_words(words: Sequence[str], tokenizer: Any, network: Any) -> Encoding:
    split = tokenizer(words, add_special_tokens=False)["input_ids"] if words else []
    split = [pieces[:20] or [tokenizer.unk_token_id] for pieces in split]
    kept = np.flatnonzero([_is_content_word(word) for word in words]).astype(np.int32)
    number = np.full(len(words), -1)
    number[kept] = np.arange(len(kept))
    config, entries = network.config, [np.zeros((4, 0))]
    vectors = np.zeros((len(kept), 3, config.hidden_size), np.float16)
    for start, first_new, end in create_progress_bar(
        [*iterate_windows([*map(len, split)])], description="encoding"
    ):
        first, new, last = np.searchsorted(kept, [start, first_new, end])
        if new == last:
            continue
        pieces = [piece for word in split[start:end] for piece in word]
        word_index = np.repeat(number[start:end], [*map(len, split[start:end])]) - first
        pieces = [tokenizer.cls_token_id, *pieces, tokenizer.sep_token_id]
        states, attention = _encode_window(
            network, pieces, np.pad(word_index, 1, constant_values=-1)
        )
        vectors[new:last] = states[new - first :]
        attention[:, : new - first, : new - first] = 0  # the window before has these
        head, source, target = where = np.nonzero(attention >= MIN_ATTENTION)
        entries.append(np.array([source + first, target + first, head, attention[where]]))
    source, target, head, strength = np.concatenate(entries, axis=1)
    shape = np.array([config.num_hidden_layers, config.num_attention_heads])
    return Encoding(
        kept, vectors, source.astype(np.int32), target.astype(np.int32), head.astype(np.int16),
        strength.astype(np.float16), shape,
    )  # fmt: skip


def _is_content_word(word: str) -> bool:
    return any(map(str.isalnum, word)) and word.strip().lower() not in _NO_MENTIONS


def iterate_windows(sizes: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Yield each window's start, first new word and end, for words of `sizes` pieces.

    >>> list(iterate_windows([1] * 900))
    [(0, 0, 510), (360, 510, 870), (390, 870, 900)]
    """
    before, first_new = np.cumsum([0, *sizes]), 0
    while first_new < len(sizes):
        start = int(before.searchsorted(min(before[first_new] - CONTEXT, before[-1] - WINDOW)))
        end = int(before.searchsorted(before[start] + WINDOW, side="right")) - 1
        yield start, first_new, end
        first_new = end


def _encode_window(network: Any, pieces: list[int], word_index: NDArray[Any]) -> tuple[Any, Any]:
    """The vectors of some words, and each head's attention among them.

    `word_index` is each piece's word, or negative. A word attends as its pieces do on average, and
    receives what they all receive.
    """
    import torch

    rows = torch.from_numpy(np.flatnonzero(word_index >= 0))
    word = torch.from_numpy(word_index)[rows]
    sizes = torch.bincount(word)

    def sum_pieces(values: Any) -> Any:
        selected = values.index_select(0, rows).float()
        return selected.new_zeros(len(sizes), *selected.shape[1:]).index_add_(0, word, selected)

    with torch.inference_mode():
        out = network(torch.tensor([pieces]), output_attentions=True, output_hidden_states=True)
        depth = len(out.attentions)
        states = [out.hidden_states[k][0] for k in (depth // 3, 2 * depth // 3, depth - 1)]
        vectors = sum_pieces(torch.stack(states, 1)) / sizes[:, None, None]
        outgoing = (
            sum_pieces(layer[0].permute(1, 0, 2)) / sizes[:, None, None] for layer in out.attentions
        )
        attention = torch.cat(
            [sum_pieces(layer.permute(2, 1, 0)).permute(1, 2, 0) for layer in outgoing]
        )
    return vectors.numpy(), attention.numpy()


def _get_modification_time(encoder: str) -> int:
    """Return the latest modification time in the directory `encoder`, or 0 if it is none."""
    return max((p.stat().st_mtime_ns for p in Path(encoder).expanduser().glob("*.*")), default=0)


def _write_cache(encoding: Encoding, path: Path) -> None:
    """Write `encoding` to `path`, and delete the oldest files beyond `CACHE_BYTES`."""
    content = io.BytesIO()
    np.savez(content, **encoding._asdict())
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content.getvalue())
    files = [(f.stat().st_mtime, f.stat().st_size, f.path) for f in os.scandir(path.parent)]
    free_bytes = CACHE_BYTES
    for _, size, name in sorted(files, reverse=True):
        if (free_bytes := free_bytes - size) < 0:
            os.remove(name)
