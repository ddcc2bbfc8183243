import copy
import math
import pickle

import numpy as np
import pytest
from libsampler import BatchError, Chain, Error, Grammar, Rest, Row, Status, Watermark, sample_batch
from support import AB, END, SIZE, A, B, favouring, noise


def draws(chain, steps=8):
    for step in range(steps):
        chain.accept(chain.sample(noise(chain.vocab_size, seed=step)))
    return chain.history[-steps:]


def test_the_seed_decides_the_draws():
    assert draws(Chain(100, "dist")) == draws(Chain(100, "dist", seed=0))
    assert draws(Chain(100, "dist", 2**64 - 1)) != draws(Chain(100, "dist"))
    reseeded = Chain(100, "dist")
    reseeded.reseed(7)
    assert (reseeded.seed, draws(reseeded)) == (7, draws(Chain(100, "dist", 7)))


def test_every_instruction_set_draws_alike():
    chain = Chain(1000, "top_p(0.9) | dist")
    portable = chain.clone()
    portable.isa = "scalar"
    assert (portable.isa, draws(portable)) == ("scalar", draws(chain))


def test_probabilities_and_a_given_random_number():
    chain, row, out = Chain(2, "dist"), [0.0, math.log(3)], np.zeros(2, np.float32)
    assert chain.probs(row, out) is out
    assert list(chain.probs(row)) == out.tolist() == pytest.approx([0.25, 0.75])
    assert chain.candidates(row, 1) == [pytest.approx((1, math.log(3), 0.75))]
    assert [chain.sample(row, random=number) for number in (0.24, 0.26)] == [0, 1]


def test_raw_and_final_log_probabilities():
    probs = np.array([0.1, 0.6, 0.3])
    chain, row = Chain(3, "bias(1:-inf) | top_k(1) | dist"), np.log(probs).astype(np.float32)
    raw = chain.sample_with_logprobs(row, top=2, named=[0], entropy=True, allowed_mass=True)
    assert (raw.token, raw.rank, list(raw.top)) == (2, 2, [1, 2])
    assert np.exp([raw.logprob, raw.top[1], raw.named[0]]) == pytest.approx([0.3, 0.6, 0.1], 1e-5)
    assert (raw.entropy, raw.allowed_mass) == pytest.approx((-probs @ np.log(probs), 1), 1e-5)
    final = chain.sample_with_logprobs(row, final=True, top=10**12, named=[0])
    assert (final.logprob, final.top, final.named) == (0, {2: 0}, {0: -math.inf})


def test_a_mistake_has_its_status_and_place():
    with pytest.raises(Error, match="top_q") as caught:
        Chain(3, "top_k(1) |\n top_q(1)")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.status, error.line, error.column) == (Status.SYNTAX, 2, 2)
    with pytest.raises(Error, match="NaN"):
        Chain(2, strict=True).sample([math.nan, 0])
    with pytest.raises(ValueError, match="NUL"):
        Chain(2, "greedy\0")
    with pytest.raises(ValueError, match="seed must be from 0"):
        Chain(2, seed=-1)


def test_the_history_follows_prompt_accept_rollback_and_reset():
    chain = Chain(2, "repetition(4) | greedy")
    chain.prompt([0])
    assert chain.sample([2.0, 1.0]) == 1
    chain.accept(np.int64(1))
    assert chain.history == [0, 1]
    chain.rollback()
    assert chain.history == [0]
    chain.reset()
    assert (chain.history, chain.sample([2.0, 1.0])) == ([], 0)


def test_stages_are_appended_read_and_changed():
    chain = Chain(5, "temperature(0.5)")
    chain.append("greedy")
    chain.set("temperature", "t", 2)
    assert (chain.get("temperature", "t"), str(chain)) == (2, "temperature(2) | greedy")
    with pytest.raises(ValueError, match="no stage named 'top_k'"):
        chain.get("top_k", "k")
    with pytest.raises(Error, match="heat"):
        chain.set("temperature", "heat", 1)


def test_a_copy_and_a_loaded_chain_go_on_alike():
    chain, loaded = Chain(50, "mirostat_v2", 5), Chain(50, "mirostat_v2")
    draws(chain)
    loaded.load(chain.save())
    copies = [loaded, copy.copy(chain), copy.deepcopy(chain)]
    assert [draws(each) for each in copies] == [draws(chain)] * 3
    with pytest.raises(Error):
        loaded.load(chain.save()[:-1])
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(chain)


def test_a_grammar_comes_before_the_text(vocab):
    chain = Chain(SIZE, "top_k(1) | dist", grammar=Grammar(vocab, "b", "regex"))
    assert chain.sample(favouring(A)) == B
    with pytest.raises(Error) as caught:
        chain.accept(A)
    assert caught.value.status == Status.REJECTED
    chain.accept(A, constrained=False)
    chain.accept(B)
    assert chain.matcher().allowed() == [END]
    assert Chain(SIZE).matcher() is None


def test_forced_tokens_a_prefill_and_healing(vocab):
    chain = Chain(SIZE, grammar=Grammar(vocab, "aab", "regex"))
    assert chain.forced_tokens(lambda text: list(text.encode())) == [A, A, B, END]
    assert chain.forced_tokens(limit=2) == [A, AB]
    chain.prefill("a")
    assert chain.forced_tokens() == [AB, END]

    healed = Chain(SIZE, "greedy")
    assert healed.heal(vocab, [B, A]) == 1
    assert healed.sample(favouring(B) + favouring(AB) / 2) == AB


def test_a_budget_ends_the_grammar(vocab):
    chain = Chain(SIZE, "greedy", grammar=Grammar(vocab, "c+b", "regex"))
    assert chain.least_budget() == 3
    chain.finish_within(4)
    for _ in range(4):
        chain.accept(chain.sample(favouring(ord("c"))))
    assert (chain.history, chain.was_hurried) == ([*b"ccb", END], True)


def test_a_list_with_its_rest_gives_the_rows_token_or_asks_for_the_row():
    rows = noise(4, 1000)
    tokens = np.argsort(-rows)[:, :8]
    logits = np.take_along_axis(rows, tokens, 1)
    rests = [Rest(float(each[-1])) for each in logits]
    chains = [Chain(1000, "top_k(5) | dist", seed) for seed in range(4)]
    whole = [chain.clone().sample(row) for chain, row in zip(chains, rows, strict=True)]
    assert chains[0].clone().sample(Row(logits[0], tokens[0], rests[0])) == whole[0]
    assert (
        sample_batch(chains, Row(logits[:, :7], tokens[:, :7], [Rest(each[6]) for each in logits]))
        == whole
    )
    with pytest.raises(Error) as caught:
        Chain(1000, "top_k(50) | dist").sample(Row(logits[0], tokens[0], rests[0]))
    assert caught.value.status == Status.NEED_FULL_ROW
    with pytest.raises(Error) as caught:
        Chain(9, "greedy").sample_with_logprobs(Row([-1, -2], [0, 1], Rest(-2.5, raw_log_sum=None)))
    assert caught.value.status == Status.NEED_FULL_ROW


def test_a_row_of_a_batch_fails_alone():
    rows = np.array([[1, 0], [-np.inf, -np.inf], [0, 1]], np.float32)
    with pytest.raises(BatchError, match="row 1") as caught:
        sample_batch([Chain(2, "greedy") for _ in rows], rows)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.tokens, list(error.failures)) == ([0, -1, 1], [1])
    assert error.status == Status.NO_CANDIDATE
    assert sample_batch([], rows[:0]) == []


@pytest.mark.parametrize("method", ["rejection", "match", "block"])
def test_a_draft_is_kept_as_far_as_it_passes(method):
    rows = np.stack([favouring(token, 5) for token in (1, 2, 3, 4)])
    drawn_from = np.eye(5, dtype=np.float32)[[1, 2, 0]]
    chain = Chain(5, "dist")
    assert chain.verify(rows, [1, 2, 0], method=method, drawn_from=drawn_from) == [1, 2, 3]
    chain.set_end_tokens([1])
    assert chain.verify(rows, [1, 2, 3], method=method) == [1]
    with pytest.raises(ValueError, match="4 rows, and not 2"):
        chain.verify(rows, [1])


@pytest.mark.parametrize("mark", [Watermark([2**63 + 5]), Watermark([1234, 5, 6, 7], "synthid")])
def test_a_watermark_is_detected_only_with_its_key(mark):
    chain = Chain(500)
    chain.append_watermark(mark)
    tokens = draws(chain, 200)
    assert mark.detect(tokens).p_value < 1e-6
    assert Watermark([9] * len(mark.keys), mark.scheme).detect(tokens).p_value > 1e-3
    assert mark.detect(tokens, prompt_length=200).scored == 0
    assert str(mark.keys[0]) not in repr(mark) + str(chain)


def test_banned_phrases_are_masked(vocab):
    chain = Chain(SIZE)
    chain.append_banned_phrases(vocab, ["ab"])
    chain.accept(A)
    assert chain.probs(noise(SIZE))[B] == 0
