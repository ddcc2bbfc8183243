"""The logits processor, called in each of the ways in which `generate` calls one."""

import copy
import json

import ml_dtypes
import numpy as np
import pytest
from libsampler import Error, Grammar, LogitsProcessor, Matcher
from support import AB, END, SIZE, A, B, C, noise

PAD = 0


def allowed(processor, rows):
    scores = np.zeros((len(rows), SIZE), np.float32)
    return [np.flatnonzero(row == 0).tolist() for row in processor(np.array(rows), scores)]


@pytest.fixture
def processor(vocab):
    return LogitsProcessor(Grammar(vocab, "bb|ca", "regex"))


def test_a_batch_ends_valid_and_in_time(vocab):
    schema = {"type": "array", "items": {"type": "string"}, "minItems": 2}
    processor = LogitsProcessor(Grammar(vocab, schema), max_new_tokens=20)
    input_ids = np.arange(8 * 3).reshape(8, 3)
    for step in range(20):
        tokens = processor(input_ids, noise(8, SIZE, seed=step)).argmax(1)
        tokens[(input_ids == END).any(1)] = PAD
        input_ids = np.column_stack([input_ids, tokens])
    for row in input_ids[:, 3:].tolist():
        assert len(json.loads(b"".join(vocab[token] for token in row[: row.index(END)]))) >= 2
    with pytest.raises(Error, match="budget"):
        LogitsProcessor(Grammar(vocab, schema), max_new_tokens=2)


def test_beams_may_swap_and_fork(processor):
    assert allowed(processor, [[9], [9], [9]]) == [[B, C]] * 3
    assert allowed(processor, [[9, B], [9, C], [9, A]]) == [[B], [A], [END]]
    assert allowed(processor, [[9, C, A], [9, B, B], [9, C, B]]) == [[END]] * 3
    assert allowed(processor, [[9, B], [9, C], [9, C]]) == [[B], [A], [A]]


def test_a_row_that_was_stopped_or_strayed_may_only_end_until_taken_back(processor):
    for row, expected in [
        ([9], [B, C]),
        ([9, PAD], [END]),
        ([9, PAD, B], [END]),
        ([9, B], [B]),
        ([9, B, SIZE + 3], [END]),
        ([9, B, B], [END]),
        ([9, B, B, END], [END]),
        ([9, B, B, END, PAD], [END]),
        ([9, C], [A]),
    ]:
        assert allowed(processor, [row]) == [expected]


@pytest.mark.parametrize("prompts", [[[9]], [[8]], [[8, B]], [[9, B, B, END, 7]], [[9, B], [9, B]]])
def test_the_next_generate_starts_anew(processor, prompts):
    for row in ([9], [9, B], [9, B, B]):
        allowed(processor, [row])
    assert allowed(processor, prompts) == [[B, C]] * len(prompts)


def test_a_reset_makes_a_prompt_of_what_would_continue(processor):
    allowed(processor, [[9]])
    processor.reset()
    assert allowed(processor, [[9, B]]) == [[B, C]]


def test_each_prompt_may_have_its_own_grammar(vocab):
    processor = LogitsProcessor([Grammar(vocab, text, "regex") for text in ("cab", "cb")])
    allowed(processor, [[9]] * 4)
    assert allowed(processor, [[9, C]] * 4) == [[A, AB], [A, AB], [B], [B]]
    with pytest.raises(ValueError, match="2 grammars do not fit a batch of 3"):
        allowed(processor, [[9]] * 3)
    with pytest.raises(ValueError, match="batch of 1"):
        allowed(processor, [[9]])
    assert allowed(copy.deepcopy(processor), [[8]] * 4) == [[C]] * 4


@pytest.mark.parametrize("in_place", [False, True])
def test_the_scores_are_masked_in_place_or_copied(vocab, in_place):
    scores = noise(1, SIZE)
    masked = LogitsProcessor(Grammar(vocab, {}), in_place=in_place)(np.array([[9]]), scores)
    assert np.isinf(masked).any()
    assert (masked is scores) == np.isinf(scores).any() == in_place


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_the_grammar_wins_where_earlier_processors_have_left_nothing(processor, dtype):
    scores = np.ones((2, SIZE), dtype)
    scores[0, [B, C]] = scores[1, B] = -np.inf
    masked = processor(np.array([[9], [9]]), scores)
    assert masked[:, [A, B, C]].tolist() == [[-np.inf, 0, 0], [-np.inf, -np.inf, 1]]


def test_random_moves_give_the_masks_of_a_fresh_matcher(vocab):
    grammar = Grammar(vocab, "(a|bc|ccb){1,4}", "regex")
    processor, random = LogitsProcessor(grammar), np.random.default_rng(3)

    def expected(row):
        matcher = Matcher(grammar)
        if matcher.validate(row[1:]) < len(row) - 1:
            return [END]
        for token in row[1:]:
            matcher.accept(token)
        return matcher.allowed()

    rows = [[9]] * 4
    for _ in range(500):
        assert allowed(processor, rows) == [expected(row) for row in rows]
        kept = len(rows[0]) if random.random() < 0.7 else random.integers(len(rows[0])) + 1
        stems = [rows[parent][:kept] for parent in random.integers(4, size=4)]
        rows = [[*stem, random.choice([A, *expected(stem) * 4])] for stem in stems]
