"""The deliberate differences from XGrammar. docs/structural-tags.md and docs/chat.md list them.

Each is a function, whose docstring names it. It knows the steps at which it shows, and gives the
tokens that one engine alone may allow there.
"""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass

BAR = "\N{FULLWIDTH VERTICAL LINE}"  # in DeepSeek's marks
END = 256
ANY = (2 << END) - 1


def bits(characters: str) -> int:
    return sum(1 << byte for byte in characters.encode())


SPACES = bits(" \t\r\n")
BEYOND_ASCII = (1 << END) - (1 << 128)
STARTS_NO_CHARACTER = BEYOND_ASCII & ~sum(1 << byte for byte in range(0xC2, 0xF5))


@dataclass(frozen=True)
class Step:
    """A place at which the two masks differ."""

    tag: str  # XGrammar's
    format: str | None  # None for a tag
    choice: str  # of a format: "auto", "required" or "named"
    text: bytes
    ours: int
    theirs: int
    theirs_past_spaces: int  # XGrammar's mask once it has the white space that it insists on
    was_complete: bool  # libsampler could have ended here or earlier

    def is_within_character(self) -> bool:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
        decoder.decode(self.text[-3:])
        return bool(decoder.getstate()[0])

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern.encode(), self.text, re.DOTALL))

    def ends_in(self, pattern: str) -> bool:
        return self.has(rf"(?:{pattern})\Z")

    def is_their_free_text(self) -> bool:
        return bool(self.theirs >> END and self.theirs & bits("%"))


@dataclass(frozen=True)
class Leeway:
    ours: int = 0
    theirs: int = 0
    ends_walk: bool = False  # from here on the engines read one text in two ways

    def only_if(self, condition: bool) -> "Leeway":
        return self if condition else Leeway()


Difference = Callable[[Step], Leeway]

# ---- Tags, and so formats too ---------------------------------------------------------------


def bytes_or_characters(step: Step) -> Leeway:
    """free text is any bytes, and a raw string is UTF-8"""
    tokens = ANY if step.is_within_character() else STARTS_NO_CHARACTER
    # Only the engine that reads bytes here allows 0xFF.
    return Leeway(tokens * (step.ours >> 0xFF & 1), tokens * (step.theirs >> 0xFF & 1))


def listed_integer(step: Step) -> Leeway:
    """an integer in an enum may end in .0"""
    return Leeway(ours=bits(".")).only_if(step.ends_in(r"[\[,\s]2"))


def kimi_closing_mark(step: Step) -> Leeway:
    """a raw string cannot hold the first half of Kimi's closing mark"""
    is_closing = step.ends_in(r"<\|close\|>argument(<\|?(s|se|sep\|?)?)?")
    return Leeway(theirs=ANY).only_if(is_closing and "kimi_k3_xml" in step.tag)


def kimi_type_flag(step: Step) -> Leeway:
    """Kimi's type must fit the value, also where the schema allows several"""
    member = r'key="note" type="(?!string"<\|sep\|>)((?!<\|close\|>argument).)*'
    return Leeway(theirs=ANY).only_if(step.ends_in(member))


def end_token(step: Step) -> Leeway:
    """exclude_token never matches an end token"""
    takes_any_token = step.ours & BEYOND_ASCII == BEYOND_ASCII
    return Leeway(theirs=1 << END).only_if(takes_any_token and '"exclude_token"' in step.tag)


# ---- Formats --------------------------------------------------------------------------------


def more_white_space(step: Step) -> Leeway:
    """white space may stand between marks"""
    is_between = step.ends_in(r'^|[>{}\s]|"(name|arguments|parameters)":|",|assistant')
    if step.format == "harmony" and step.ends_in("(^|assistant) "):
        return Leeway(ours=SPACES | bits("<"))  # XGrammar expects the recipient
    return Leeway(ours=SPACES).only_if(is_between)


def less_white_space(step: Step) -> Leeway:
    """white space between marks may be left out"""
    if step.format in ("minimax", "deepseek-v3.2") and step.ends_in(r"^\n*<"):
        # To XGrammar, the newlines tell reasoning from calls.
        return Leeway(ours=bits("tm") | 1 << BAR.encode()[0])
    if step.format == "qwen3-coder" and step.ends_in(r"(</parameter>|<function=\w+>)\s*<?"):
        return Leeway(ours=bits("/" if step.ends_in("<") else "<"))  # the start of </function>
    if step.ends_in(r"^|</think>\n?"):
        return Leeway(ours=step.theirs_past_spaces)
    return Leeway(ours=step.theirs_past_spaces).only_if(step.theirs & ~SPACES == 0)


def unpadded_strings(step: Step) -> Leeway:
    """a constrained raw string has no padding, or in qwen3-coder a newline on both sides"""
    value = r'size(>|">|</arg_key>\s*<arg_value>)'
    if step.ends_in(rf"{value}\n(cup|pot)"):
        return Leeway(theirs=SPACES | bits("<"))
    return Leeway(theirs=SPACES).only_if(step.ends_in(rf"{value}\n?((cup|pot)\n?)?"))


def unambiguous_reasoning(step: Step) -> Leeway:
    """a reply that opens with the mark of reasoning is never read as text"""
    opening, closing = r"^\s*(<think>|<\|channel>thought)", r"(</think>|<channel\|>)"
    if step.choice != "auto" or step.format == "llama3" or not step.has(opening):
        return Leeway()
    if step.has(rf"{opening}((?!{closing}).)*(tool.call|tool▁call|function.calls|<function=)"):
        return Leeway(ANY, ANY, ends_walk=True)
    return Leeway(theirs=1 << END).only_if(not step.has(closing))


def gemma_reasoning(step: Step) -> Leeway:
    """gemma4: reasoning need not start with a newline"""
    return Leeway(ours=ANY).only_if(step.format == "gemma4" and step.text == b"<|channel>thought")


def no_text_after_required_calls(step: Step) -> Leeway:
    """no text follows a required call"""
    is_after_call = step.choice == "required" and step.was_complete
    next_call = bits("{" if step.format == "llama3" else "<") * (step.ours >> END)
    return Leeway(theirs=ANY & ~next_call).only_if(is_after_call and step.is_their_free_text())


def several_sections(step: Step) -> Leeway:
    """required calls may fill several sections"""
    return Leeway(ours=bits("<")).only_if(step.choice == "required" and step.theirs == 1 << END)


def other_starts_of_a_call(step: Step) -> Leeway:
    """qwen3-coder and llama3: a call may start in more ways"""
    if step.format == "qwen3-coder":
        ours, theirs = r"<tool_call>|<function=", r"<tool_call>\n<function="
        only_ours = r"(?<!<tool_call>\n)<function="
        ways = bits("f") * step.ends_in(r"(^|</think>)\s*<")
    elif step.format == "llama3":
        ours, theirs = r'<\|python_tag\|>|\{"type": "function", "name": ', r'\{"name": '
        only_ours = rf"({ours}).*\"parameters\""
        ways = bits("<") * (step.text == b"") | bits("t") * (step.text == b'{"')
    else:
        return Leeway()
    if step.ends_in(f"{only_ours}.*{theirs}"):  # XGrammar finds a trigger inside our call
        return Leeway(ANY, ANY, ends_walk=True)
    is_our_call = step.has(ours) and not step.ours >> END
    return Leeway(ours=ways, theirs=ANY * (is_our_call and step.is_their_free_text()))


def harmony_order(step: Step) -> Leeway:
    """harmony: one block of reasoning, and then one answer or calls"""
    if step.format != "harmony":
        return Leeway()
    if step.ends_in(r"analysis<\|message\|>((?!<\|end\|>).)*<\|return\|>"):
        return Leeway(ANY, ANY, ends_walk=True)
    if step.ends_in(r"assistant<\|channel\|>"):
        return Leeway(theirs=bits("af" if step.has(r"\}<\|call\|>") else "a"))
    if step.ends_in(r"^|analysis<\|message\|>((?!<\|end\|>).)*<\|end\|>"):
        return Leeway(theirs=1 << END)
    is_last = step.has(r"final<\|message") or step.choice == "named"
    return Leeway(theirs=bits("<")).only_if(is_last and bool(step.ours >> END))


def harmony_headers(step: Step) -> Leeway:
    """harmony: there are preambles, and more ways to name JSON or not to"""
    if step.format != "harmony":
        return Leeway()
    if step.ends_in(r"commentary|commentary to=functions\.(brew|pour)|final"):
        return Leeway(ours=SPACES | bits("<"))
    return Leeway(ours=bits("mc")).only_if(step.ends_in(r"(final|y to=functions\.\w+)<\|"))


FOR_TAGS: list[Difference] = [
    bytes_or_characters,
    listed_integer,
    kimi_closing_mark,
    kimi_type_flag,
    end_token,
]
FOR_FORMATS: list[Difference] = [
    *FOR_TAGS,
    more_white_space,
    less_white_space,
    unpadded_strings,
    unambiguous_reasoning,
    gemma_reasoning,
    no_text_after_required_calls,
    several_sections,
    other_starts_of_a_call,
    harmony_order,
    harmony_headers,
]
