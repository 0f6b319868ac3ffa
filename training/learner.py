"""Fitting a network to examples, labelling text with it, and saving it for numpy."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from idmodels.corpus import spelling
from idmodels.corpus.parser import decode_tree
from training.network import Network, compute_loss
from training.sentences import Sentence
from training.targets import UNKNOWN, Example

STATIC = "google-bert/bert-base-uncased"  # only its table of word pieces is used
Contexts = dict[tuple[str, ...], torch.Tensor]  # a transformer's states, by a sentence's words


class Vocabulary:
    """The tags, relations, word pieces and clues that a network knows."""

    def __init__(self, parsed: Sequence[Sentence], unparsed: Sequence[Sentence]) -> None:
        rows = AutoTokenizer.from_pretrained(STATIC).get_vocab()
        pieces = sorted(p for p in rows if p.isascii() and not p.startswith("[unused"))
        table = AutoModel.from_pretrained(STATIC, num_hidden_layers=0).get_input_embeddings()
        vectors = table.weight.detach()[[rows[piece] for piece in pieces]]
        self.vectors = (vectors - vectors.mean(0)) / vectors.std()
        words = Counter(word for s in [*parsed, *unparsed] for word in s.words)
        clues: Counter[str] = Counter()
        for word, count in words.items():
            clues.update(
                dict.fromkeys(spelling.list_spelling_features(spelling.normalize_word(word)), count)
            )
        names = {
            "tags": sorted({tag for s in parsed for tag in s.tags}),
            "relations": sorted({relation for s in parsed for relation in s.relations}),
            "pieces": pieces,
            "clues": ["", *sorted(clue for clue, count in clues.items() if count >= 15)],
        }
        self.rows = {kind: {name: k for k, name in enumerate(all_)} for kind, all_ in names.items()}
        self.sizes = {kind: len(all_) for kind, all_ in names.items()} | {
            "pieces": table.embedding_dim
        }
        self._word = cache(self._read)

    def _encode_word(self, word: str) -> tuple[np.ndarray, list[int]]:
        word, rows = spelling.normalize_word(word), self.rows
        pieces = [
            rows["pieces"][piece] for piece in spelling.split_word_pieces(word, rows["pieces"])
        ]
        clues = [rows["clues"].get(clue, 0) for clue in spelling.list_spelling_features(word)]
        return self.vectors.numpy()[pieces].mean(0), clues

    def build_inputs(self, batch: Sequence[Sentence], contexts: Contexts | None) -> list:
        """What a network reads."""
        pieces, clues = zip(*(self._word(word) for s in batch for word in s.words), strict=True)
        shape = len(batch), len(batch[0].words), -1
        return [
            torch.from_numpy(np.array(pieces)).view(shape),
            torch.from_numpy(np.array(clues)).view(shape),
            contexts and torch.stack([contexts[tuple(s.words)] for s in batch]),
        ]

    def build_targets(self, batch: Sequence[Example]) -> dict[str, torch.Tensor]:
        """What it should answer."""
        parsed, rows = [example.sentence for example in batch], self.rows
        answers = {
            "tag": [[rows["tags"][tag] for tag in s.tags] for s in parsed],
            "relation": [[rows["relations"][name] for name in s.relations] for s in parsed],
            "parent": [[i if j < 0 else j for i, j in enumerate(s.parents)] for s in parsed],
        } | {name: [getattr(e, name) for e in batch] for name in ("is_head", "first", "last")}
        targets = {name: torch.from_numpy(np.array(values)) for name, values in answers.items()}
        for name in ("tag", "relation", "parent"):
            targets[name][torch.tensor([not example.trust_parse for example in batch])] = UNKNOWN
        return targets


def iterate_batches(sentences: Sequence[Sentence], words: int) -> Iterator[list[int]]:
    """The numbers of sentences of one length, about so many words at a time."""
    by_length = defaultdict(list)
    for k, sentence in enumerate(sentences):
        by_length[len(sentence.words)].append(k)
    for length, group in by_length.items():
        parts = -(-len(group) * length // words)
        yield from (group[k::parts] for k in range(parts))


def fit(
    network: Network,
    vocabulary: Vocabulary,
    draw: Callable[[], list[Example]],
    epochs: int,
    contexts: Contexts | None = None,
    rate: float = 4e-3,
) -> Iterator[float]:
    """Adam, on what `draw` gives for each epoch. Yields each epoch's mean loss."""
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=0.03, fused=True
    )
    for epoch in range(epochs):
        network.train()
        examples = draw()
        random.shuffle(examples)
        groups = list(iterate_batches([example.sentence for example in examples], 700))
        random.shuffle(groups)
        total = 0.0
        for step, group in enumerate(groups):
            done = (epoch + step / len(groups)) / epochs
            optimiser.param_groups[0]["lr"] = rate * min(0.05 + done * 30, 1, 1.5 * (1 - done))
            batch = [examples[k] for k in group]
            targets = vocabulary.build_targets(batch)
            inputs = vocabulary.build_inputs([example.sentence for example in batch], contexts)
            with torch.autocast("cpu", torch.bfloat16):
                scores = network(*inputs, targets["parent"].clamp(min=0))
            cost = compute_loss(scores, targets)
            optimiser.zero_grad()
            (cost * targets["tag"].numel() / 700).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            total += cost.item()
        yield total / len(groups)


@torch.inference_mode()
def label_sentences(
    network: Network,
    vocabulary: Vocabulary,
    sentences: Sequence[Sentence],
    contexts: Contexts | None = None,
) -> list[Example]:
    """The network's own answers, as examples for another."""
    network.eval()
    tags, relations = list(vocabulary.rows["tags"]), list(vocabulary.rows["relations"])
    examples = {}
    for group in iterate_batches(sentences, 2000):
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(*vocabulary.build_inputs([sentences[k] for k in group], contexts))
        for row, k in enumerate(group):
            scores = {name: values[row].float().numpy() for name, values in outputs.items()}
            sentence = replace(
                sentences[k],
                tags=[tags[best] for best in scores["tag"].argmax(1)],
                parents=[
                    -1 if i == j else int(j) for i, j in enumerate(decode_tree(scores["parent"]))
                ],
                relations=[relations[best] for best in scores["relation"].argmax(1)],
            )
            is_head = 0.5 + 0.5 * np.tanh(scores["is_head"] / 2)
            first, last = (
                np.where(is_head > 0.3, scores[name].argmax(1), UNKNOWN)
                for name in ("first", "last")
            )
            examples[k] = Example(sentence, is_head, first, last)
    return [examples[k] for k in range(len(sentences))]


def save(network: Network, vocabulary: Vocabulary, path: Path) -> None:
    """Write the file that `idmodels.corpus.network` reads."""
    weights = dict(network.state_dict())
    weights["pieces.weight"] = vocabulary.vectors @ weights.pop("narrow.weight").T
    for layer in range(len(network.lstm)):
        for direction, suffix in (("forward", "l0"), ("backward", "l0_reverse")):
            ih, hh, bias, more_bias = (
                weights.pop(f"lstm.{layer}.{part}_{suffix}")
                for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            )
            name = f"{direction} {layer}"
            weights |= {f"{name}.weight": ih, f"{name}.bias": bias + more_bias}
            weights[f"{name}.recurrent"] = hh.T.contiguous()
    arrays = {"layers": np.array(len(network.lstm))}
    for name, values in weights.items():
        scale = values.abs().amax(-1, keepdim=True).clamp(min=1e-9) / 127
        arrays[name] = (values / scale).round().to(torch.int8).numpy()
        arrays[f"{name} scale"] = scale.numpy()
    for kind, rows in vocabulary.rows.items():
        arrays[kind] = np.frombuffer("\n".join(rows).encode(), np.uint8)
    np.savez_compressed(path, **arrays)
