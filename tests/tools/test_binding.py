"""The Python binding. The first argument is a shared libsampler."""

import json
import math
import sys
import unittest
from array import array

import libsampler
from command import main
from libsampler import Chain, Error, Grammar, Matcher, Preset, Syntax, Vocab, pack

ERROR_REJECTED, ERROR_SYNTAX = 4, 5
A, B, END = range(3)


def letters() -> Vocab:
    return Vocab(pack([b"a", b"b", b""], end=[END]))


class Chains(unittest.TestCase):
    def test_every_kind_of_row_gives_the_same_token(self) -> None:
        values = [0.5, 2.0, -1.0]
        floats = array("f", values)
        strided = memoryview(array("f", [0.5, 9, 2.0, 0, -1.0, 0]))[::2]
        chain = Chain(3, "greedy")
        for row in (values, floats, array("d", values), memoryview(floats).toreadonly(), strided):
            self.assertEqual(chain.sample(row), 1, row)

    def test_the_seed_decides_the_draws(self) -> None:
        def draws(seed: int) -> list[int]:
            chain = Chain(100, "dist", seed)
            return [chain.sample([0.0] * 100) for _ in range(8)]

        self.assertEqual(draws(1), draws(1))
        self.assertNotEqual(draws(1), draws(2))

    def test_probabilities_and_a_given_random_number(self) -> None:
        chain, row = Chain(2, "dist"), [0.0, math.log(3)]
        self.assertAlmostEqual(chain.probs(row)[0], 0.25, places=5)
        self.assertEqual([chain.sample(row, random=number) for number in (0.24, 0.26)], [0, 1])

    def test_penalties_see_the_prompt(self) -> None:
        chain = Chain(2, "repetition(4) | greedy")
        chain.prompt([0])
        self.assertEqual(chain.sample([2.0, 1.0]), 1)

    def test_a_grammar_comes_before_the_text(self) -> None:
        chain = Chain(3, "top_k(1) | dist", grammar=Grammar(letters(), Syntax.REGEX, b"b"))
        self.assertEqual(chain.sample([9.0, 0.0, 5.0]), B)
        chain.accept(B)
        self.assertEqual(chain.sample([9.0, 0.0, 5.0]), END)

    def test_a_mistake_is_named(self) -> None:
        with self.assertRaisesRegex(Error, "top_q") as caught:
            Chain(3, "top_q(1)")
        self.assertEqual(caught.exception.status, ERROR_SYNTAX)

    def test_a_request_uses_the_tokenizer_and_passes_on_its_failure(self) -> None:
        request = json.dumps({"temperature": 0, "logit_bias": [["a", False]]})
        chain = Chain.from_request(3, Preset.LLAMA_CPP, request, tokenizer=lambda _: [A])
        self.assertEqual(chain.sample([9.0, 5.0, 0.0]), B)
        known: dict[str, list[int]] = {}
        with self.assertRaises(KeyError):
            Chain.from_request(3, Preset.LLAMA_CPP, request, tokenizer=lambda text: known[text])


class ForcedText(unittest.TestCase):
    def setUp(self) -> None:
        self.vocab = Vocab(pack([b"a", b"b", b"", b"ab"], end=[END]))
        self.grammar = Grammar(self.vocab, Syntax.REGEX, b"aab")
        self.ab = END + 1

    def test_a_chain_and_a_matcher_force_the_same(self) -> None:
        known: dict[str, list[int]] = {"aab": [A, A, B]}
        for follower in (Chain(4, "dist", grammar=self.grammar), Matcher(self.grammar)):
            self.assertEqual(follower.forced(known.__getitem__), [A, A, B, END])
            self.assertEqual(follower.forced(limit=2), [A, self.ab])
            follower.prefill(b"a")
            self.assertEqual(follower.forced(), [self.ab, END])
            with self.assertRaises(KeyError):
                follower.forced(known.__getitem__)

    def test_healing_gives_a_token_back(self) -> None:
        chain = Chain(4, "greedy")
        self.assertEqual(chain.heal(self.vocab, [B, A]), 1)
        self.assertEqual(chain.sample([0.0, 9.0, 9.0, 1.0]), self.ab)


class Matchers(unittest.TestCase):
    def test_a_text_is_followed_and_taken_back(self) -> None:
        matcher = Matcher(Grammar(letters(), Syntax.REGEX, b"a+b"))
        self.assertEqual(matcher.validate([A, B, B]), 2)
        self.assertFalse(matcher.check(B))
        matcher.accept(A)
        matcher.accept(B)
        self.assertTrue(matcher.can_end())
        matcher.rollback(1)
        self.assertEqual(matcher.allowed(), [A, B])
        with self.assertRaises(Error) as caught:
            matcher.accept(END)
        self.assertEqual(caught.exception.status, ERROR_REJECTED)

    def test_a_constructor_raises_the_same_error(self) -> None:
        with self.assertRaises(Error) as caught:
            Grammar(letters(), Syntax.REGEX, b"(")
        self.assertEqual(caught.exception.status, ERROR_SYNTAX)

    def test_a_vocabulary_from_a_tokenizer(self) -> None:
        model = {"type": "BPE", "vocab": {"Ġa": 0, "</s>": 1}}
        text = json.dumps({"model": model, "decoder": {"type": "ByteLevel"}})
        vocab = Vocab.from_tokenizer(text, ["</s>"])
        self.assertEqual((vocab.size, vocab.piece(0)), (2, b" a"))


if __name__ == "__main__":
    libsampler.load(sys.argv[1])
    main()
