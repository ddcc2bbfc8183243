"""Rows and masks of every kind are used in place, or refused with the cause."""

import ctypes
import sys
from array import array

import ml_dtypes
import numpy as np
import pytest
from libsampler import Chain, Grammar, Matcher, Row, apply_mask, mask_batch, sample_batch
from support import AB, SIZE, A, OldTensor, Tensor, noise

VALUES = [0.5, 2.0, -1.0]
FLOATS = np.array(VALUES, np.float32)

# In a DLManagedTensor.
DEVICE_OFFSET, TYPE_CODE_OFFSET = 8, 20


class PatchedTensor(OldTensor):
    """One whose description has a byte changed, for what NumPy cannot export."""

    def __init__(self, array, offset, value):
        super().__init__(array)
        self.offset, self.value = offset, value

    def __dlpack__(self, stream=None):
        capsule = super().__dlpack__()
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_uint8.from_address(address + self.offset).value = self.value
        return capsule


def bfloat16_tensor(values):
    return PatchedTensor(values.view(np.uint16), TYPE_CODE_OFFSET, 4)


def read_only(values):
    copy = values.copy()
    copy.flags.writeable = False
    return copy


def unaligned(values):
    return np.frombuffer(bytearray(b"\0" + values.tobytes()), values.dtype, offset=1)


@pytest.mark.parametrize(
    "row",
    [
        VALUES,
        tuple(VALUES),
        array("f", VALUES),
        (ctypes.c_float * 3)(*VALUES),
        memoryview(FLOATS),
        FLOATS,
        FLOATS.astype(np.float16),
        FLOATS.astype(ml_dtypes.bfloat16),
        read_only(FLOATS),
        unaligned(FLOATS),
        np.array([*VALUES, 99], np.float32),
        Tensor(FLOATS),
        Tensor(read_only(FLOATS)),
        Tensor(FLOATS.astype(np.float16)),
        OldTensor(FLOATS),
        bfloat16_tensor(FLOATS.astype(ml_dtypes.bfloat16)),
        Row(FLOATS[::-1].copy(), tokens=np.array([2, 1, 0])),
    ],
)
def test_every_kind_of_row_reads_alike(row):
    assert Chain(3, "greedy").sample(row) == 1
    assert Chain(3).candidates(row) == Chain(3).candidates(FLOATS)


@pytest.mark.parametrize(
    ("row", "kind", "cause"),
    [
        (FLOATS.astype(np.float64), TypeError, "dtype float64"),
        (FLOATS.astype(np.int32), TypeError, "dtype int32"),
        (FLOATS.astype(">f4"), TypeError, "byte order"),
        (FLOATS.astype(np.complex64), TypeError, "dtype"),
        (FLOATS.astype(object), TypeError, "dtype"),
        (FLOATS.tobytes(), TypeError, "dtype uint8"),
        (Tensor(FLOATS.astype(np.float64)), TypeError, "dtype float64"),
        (FLOATS[None], ValueError, "shape: 2 dimensions"),
        (FLOATS[None, None], ValueError, "shape: 3 dimensions"),
        (np.float32(1), ValueError, "shape: 0 dimensions"),
        (FLOATS[:2], ValueError, "a length of 2, where 3"),
        ([], ValueError, "a length of 0"),
        (np.zeros(6, np.float32)[::2], ValueError, "stride is 8 bytes"),
        (Tensor(np.zeros(6, np.float32)[::2]), ValueError, "stride is 8 bytes"),
        (FLOATS[::-1], ValueError, "stride is -4 bytes"),
        (np.broadcast_to(np.float32(1), 3), ValueError, "stride is 0 bytes"),
        (Tensor(FLOATS, device=(2, 0)), ValueError, "on a GPU"),
        (PatchedTensor(FLOATS, DEVICE_OFFSET, 2), ValueError, "on a GPU"),
        (None, TypeError, "buffer protocol or DLPack"),
        ("row", TypeError, "buffer protocol or DLPack"),
        ([1, "2", 3], TypeError, "real number"),
        (Row(FLOATS, tokens=[0, 1]), ValueError, "shape of the logits"),
        (Row(FLOATS, tokens=FLOATS), TypeError, "int32 or int64"),
        (Row(FLOATS, tokens=np.array([0, 1, 2**32])), ValueError, "32 bits"),
        (Row(FLOATS, guidance=FLOATS.astype(np.float16)), ValueError, "dtype, shape and strides"),
    ],
)
def test_a_wrong_row_is_named(row, kind, cause):
    chain = Chain(3, "greedy")
    with pytest.raises(kind, match=cause):
        chain.sample(row)
    assert chain.sample(FLOATS) == 1


@pytest.mark.parametrize("wrap", [lambda values: values, Tensor, OldTensor])
def test_an_array_is_given_back_also_on_failure(wrap):
    for values in (FLOATS.copy(), FLOATS[:2].copy()):
        row, references = wrap(values), None
        for _ in range(3):
            try:
                Chain(3).sample(row)
            except ValueError:
                assert len(values) == 2
            references = references or sys.getrefcount(values)
            assert sys.getrefcount(values) == references


@pytest.mark.parametrize(
    ("dtype", "wrap"),
    [
        (np.float32, np.asarray),
        (np.float16, np.asarray),
        (ml_dtypes.bfloat16, np.asarray),
        (np.float32, Tensor),
        (ml_dtypes.bfloat16, bfloat16_tensor),
    ],
)
def test_a_mask_is_applied_in_place(vocab, dtype, wrap):
    row = np.ones(SIZE + 40, dtype)
    Matcher(Grammar(vocab, "ab", "regex")).apply(wrap(row))
    assert np.flatnonzero(row != -np.inf).tolist() == [A, AB]
    assert row[A] == 1


def test_a_batch_may_have_gaps_between_its_rows(vocab):
    logits = noise(3, 5, SIZE)
    last, before = logits[:, -1], logits.copy()
    assert sample_batch([Chain(SIZE, "greedy") for _ in last], last) == last.argmax(1).tolist()

    masks = np.zeros((3, vocab.mask_words), np.int32)
    mask_batch([Matcher(Grammar(vocab, "a", "regex")), None, None], Tensor(masks))
    apply_mask(last, masks)
    before[0, -1, np.arange(SIZE) != A] = -np.inf
    assert np.array_equal(logits, before)


def test_what_is_written_must_be_fit_for_it(vocab):
    matcher, words = Matcher(Grammar(vocab, "a", "regex")), vocab.mask_words
    mask, masks = np.zeros(words, np.uint32), np.zeros((2, words + 1), np.int32)
    assert matcher.mask(mask) is mask
    for call, cause in [
        (lambda: matcher.mask(read_only(mask)), "read-only"),
        (lambda: matcher.mask(Tensor(read_only(mask))), "read-only"),
        (lambda: matcher.mask(mask[1:]), "where 9 are needed"),
        (lambda: matcher.apply(noise(5)), "a length of 5"),
        (lambda: matcher.mask(unaligned(mask)), "not aligned"),
        (lambda: matcher.apply(read_only(noise(SIZE))), "read-only"),
        (lambda: mask_batch([matcher], masks), "2 rows, and not 1"),
        (lambda: mask_batch([matcher, None], masks[:, :words]), "not contiguous"),
        (lambda: apply_mask(noise(2, SIZE)[::-1], masks), "not contiguous"),
        (lambda: apply_mask(noise(3, SIZE), masks), "3 rows, and not 2"),
        (lambda: Chain(3).probs(FLOATS, FLOATS[:2].copy()), "a length of 2"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    with pytest.raises(TypeError, match="int32 or uint32"):
        matcher.mask(mask.astype(np.int64))
    with pytest.raises(TypeError, match="buffer protocol"):
        matcher.apply([0.0] * SIZE)


@pytest.mark.parametrize(
    "tokens",
    [
        [4, 6],
        range(4, 7, 2),
        iter([4, np.int16(6)]),
        array("i", [4, 6]),
        np.array([6, 5, 4])[::-2],
        Tensor(np.array([4, 6], np.uint32)),
    ],
)
def test_every_kind_of_token_list_reads_alike(tokens):
    chain = Chain(9)
    chain.prompt(tokens)
    assert chain.history == [4, 6]
