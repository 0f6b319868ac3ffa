"""Sentences as people type them: in one case, or with no final stop."""

import random
from dataclasses import replace

from training.sentences import Sentence
from training.targets import Example


def add_noise(example: Example) -> Example:
    """Mostly the example itself, and now and then a rougher copy."""
    s, chance = example.sentence, random.random()
    if chance < 0.02:
        return replace(example, sentence=replace(s, words=[word.lower() for word in s.words]))
    if chance < 0.025:
        return replace(example, sentence=replace(s, words=[word.upper() for word in s.words]))
    stop = len(s.words) - 1
    needed = stop in [*s.parents, *example.first, *example.last] or s.parents[stop] < 0
    if chance < 0.07 and s.words[stop] == "." and not needed:
        short = Sentence(s.words[:-1], [], s.tags[:-1], s.parents[:-1], s.relations[:-1])
        answers = example.is_head[:-1], example.first[:-1], example.last[:-1]
        return Example(short, *answers, example.trust_parse)
    return example
