"""The package with torch's tensors, and under transformers' `generate` with a real model.

It needs both and downloads the model, so only `./run agree --python` runs it.
"""

import sys
from typing import Literal

import libsampler
import pydantic
import pytest
import torch
import transformers
from libsampler.processor import _mask_scores_on_device
from torch._subclasses import FakeTensorMode

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NAMES = ["Ada", "Bruno", "Chen", "Dara the baker", "Émile", "Farah", "Gus, who is old", "Hana"]
MAX_NEW_TOKENS = 64


class Person(pydantic.BaseModel):
    name: str = pydantic.Field(max_length=30)
    age: int = pydantic.Field(ge=0, le=120)
    mood: Literal["calm", "cheerful", "grumpy"]
    hobbies: set[str] = pydantic.Field(min_length=1, max_length=3)


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(MODEL, padding_side="left")


@pytest.fixture(scope="module")
def model():
    torch.set_num_threads(1)  # more spin for each other when the cores are busy
    return transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)


@pytest.fixture(scope="module")
def processor(tokenizer):
    """One for all the tests, as a program would keep it."""
    grammar = libsampler.Grammar(libsampler.Vocab.from_tokenizer(tokenizer), Person)
    return libsampler.LogitsProcessor(grammar, max_new_tokens=MAX_NEW_TOKENS)


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (8, {"do_sample": True, "temperature": 0.8, "pad_token_id": 0}),
        (1, {"do_sample": True, "num_return_sequences": 2}),
        (2, {"num_beams": 2, "early_stopping": True}),
        (1, {"min_new_tokens": MAX_NEW_TOKENS, "no_repeat_ngram_size": 1}),
        (1, {"prompt_lookup_num_tokens": 4}),
    ],
)
def test_every_reply_validates(tokenizer, model, processor, count, options):
    chats = [[{"role": "user", "content": f"Describe {name} in JSON."}] for name in NAMES[:count]]
    inputs = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_tensors="pt"
    )
    torch.manual_seed(0)
    output = model.generate(
        **inputs, logits_processor=[processor], max_new_tokens=MAX_NEW_TOKENS, **options
    )
    replies = tokenizer.batch_decode(
        output[:, inputs.input_ids.shape[1] :], skip_special_tokens=True
    )
    assert len(replies) == count * options.get("num_return_sequences", 1)
    for reply in replies:
        print(repr(Person.model_validate_json(reply)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_tensor_is_used_in_place(dtype):
    rows = torch.randn(2, 70).to(dtype)
    assert libsampler.Chain(70, "greedy").sample(rows[1]) == rows[1].argmax()
    masks = torch.randint(-(2**31), 2**31, (2, 2), dtype=torch.int32)
    by_torch = rows.clone()
    _mask_scores_on_device(by_torch, memoryview(masks.numpy()))
    libsampler.apply_mask(rows, masks)
    assert torch.equal(rows, by_torch) and rows.isinf().any() and rows.isfinite().any()

    by_torch[0] = float("-inf")
    _mask_scores_on_device(by_torch, memoryview(masks.numpy()))
    assert torch.equal(by_torch, torch.stack([rows[0].where(rows[0].isinf(), 0), rows[1]]))


def test_a_tensor_with_a_gradient_is_read_but_not_written():
    row = torch.tensor([0.0, 1.0], requires_grad=True)
    assert libsampler.Chain(2, "greedy").sample(row) == 1
    with pytest.raises(ValueError, match="gradient"):
        libsampler.apply_mask(row, torch.zeros(1, dtype=torch.int32))


def test_a_tensor_without_memory_raises():
    sample = libsampler.Chain(3).sample
    rows = torch.zeros(2, 3)
    freed = rows[1]
    rows.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="no data"):
        sample(freed)
    with FakeTensorMode(), pytest.raises(ValueError):
        sample(torch.zeros(2, 3)[1])


@pytest.mark.parametrize(
    "row",
    [
        torch.zeros(3, dtype=torch.float64),
        torch.zeros(6)[::2],
        torch.zeros(1, 3),
        torch.zeros(3, device="meta"),
        torch.zeros(3).to_sparse(),
    ],
)
def test_a_tensor_that_cannot_serve_raises(row):
    with pytest.raises((TypeError, ValueError)):
        libsampler.Chain(3).sample(row)


if __name__ == "__main__":
    sys.exit(
        pytest.main([__file__, "--quiet", "--capture=no", "-p", "no:cacheprovider", *sys.argv[1:]])
    )
