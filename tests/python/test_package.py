"""The package agrees with the C headers and with its manual."""

import re
import subprocess
import sys

import libsampler
import pytest
from support import ROOT

HEADERS = "".join(path.read_text() for path in ROOT.glob("include/sampler/*.h"))
CODE = re.sub(r"/\*.*?\*/", "", HEADERS, flags=re.DOTALL)
MANUAL = (ROOT / "README.md").read_text() + (ROOT / "docs/python.md").read_text()
PROGRAMS = re.findall(r"```python\n((?:(?!```).)*)```\n\n```output\n(.*?)```", MANUAL, re.DOTALL)


def enumeration_with(name):
    """The C enumeration that has this member."""
    (body,) = (
        body
        for body in re.findall(r"enum \{(.*?)\}", CODE, re.DOTALL)
        if re.search(rf"\b{name}\b", body)
    )
    values, value = {}, -1
    for member, given in re.findall(r"(SAMPLER_\w+)(?: = (\d+))?", body):
        values[member] = value = int(given) if given else value + 1
    return values


@pytest.mark.parametrize(
    ("kind", "prefix"),
    [
        (libsampler.Status, "ERROR_"),
        (libsampler.Spelling, "SPELLING_"),
        (libsampler.Syntax, ""),
        (libsampler.OutputRule, "OUTPUT_"),
        (libsampler.Preset, "PRESET_"),
        (libsampler.Verification, "VERIFY_"),
        (libsampler.WatermarkScheme, "WATERMARK_"),
        (libsampler.EventKind, "EVENT_"),
        (libsampler.Finish, "FINISH_"),
        (libsampler.ReplyFlag, "REPLY_"),
    ],
)
def test_an_enumeration_is_the_headers(kind, prefix):
    ours = {f"SAMPLER_{prefix}{name}": int(value) for name, value in kind.__members__.items()}
    ours.pop("SAMPLER_REPLY_NONE", None)
    theirs = enumeration_with(next(iter(ours)))
    assert ours == {
        name: value
        for name, value in theirs.items()
        if name not in ("SAMPLER_OK", "SAMPLER_EVENT_NONE")
    }


def test_every_option_of_grammars_is_there():
    body = re.search(r"struct sampler_grammar_options \{(.*?)\}", CODE, re.DOTALL)[1]
    members = set(re.findall(r"(\w+);", body)) - {
        "size",
        "allocator",
        "rule_count",
        "trigger_count",
    }
    assert members == set(libsampler.GrammarOptions.__annotations__)


def test_the_version_is_the_headers():
    assert f'#define SAMPLER_VERSION "{libsampler.__version__}"' in HEADERS


def test_the_manual_names_all_that_is_public():
    assert [name for name in libsampler.__all__ if name not in MANUAL] == []
    assert len(PROGRAMS) >= 3


@pytest.mark.parametrize(("program", "output"), PROGRAMS)
def test_a_program_of_the_manual_prints_what_it_shows(program, output):
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == output
