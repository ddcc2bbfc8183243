"""Random regexes, each from the constructs that one peer reads as the library means to."""

import random
from dataclasses import dataclass

# The texts. Some are word characters only in Unicode, and U+212A is a case of "k".
COMMON_CHARACTERS = "ab -\n"
RARE_CHARACTERS = "Ak1_]\r\u00e9\u00c9\u0663\u212a\u4e2d"

ATOMS = [*"aaabbkA1 -\u00e9.", r"\n", r"\w", r"\W", r"\d", r"\s", r"\S", r"\u00c9"]
CLASSES = ["[ab]", "[^a]", r"[^\W1]", "[a-k]", r"[\s\S]", r"[\]-a]"]
PROPERTIES = [r"\p{Lu}", r"\P{Ll}", r"\p{Script=Han}", r"[^\p{Alphabetic}]", r"\p{scx=Arab}"]
RUST_CLASSES = [
    *("[[:alpha:]]", "[[:^lower:]1]", "[]a]", "[^]a]", "[a-z&&[^b]]", r"[\w--\pL]", "[a-k~~bA]"),
    *("[^a[^b ]]", "[--a]", r"\x{4e2d}", r"\p{Han}", r"(?-u:\w)", "(?x: a [ b ] )", "a{1, 2}"),
]
REPEATS = ["*", "+", "?", "*?", "{2}", "{0,2}", "{2,}", "{1,3}?"]


@dataclass(frozen=True)
class Dialect:
    atoms: list[str]
    boundaries: list[str]
    groups: list[str]
    flags: str = "is"
    has_fixed_look_behind: bool = False


LOOKS = ["(?=", "(?!", "(?<=", "(?<!"]
NODE = Dialect(ATOMS + CLASSES + PROPERTIES, ["^", "$", r"\b", r"\B"], ["(", "(?:", *LOOKS], "ims")
# Python's `$` also holds before a last LF, and its \B does not hold in the empty text.
PYTHON = Dialect(
    [*ATOMS, *CLASSES, "[]a]", "a{,2}", r"\U000000e9"],
    ["^", r"\A", r"\Z", r"\b", r"(?:\B|\A\Z)", "(?m:^)", "(?m:$)"],
    ["(", "(?i:", "(?s:", "(?-i:", *LOOKS],
    has_fixed_look_behind=True,
)
LLGUIDANCE = Dialect(ATOMS + CLASSES + PROPERTIES + RUST_CLASSES, [], ["(", "(?i:", "(?s-i:"])


class RandomRegexes:
    def __init__(self, dialect: Dialect, seed: int) -> None:
        self.dialect = dialect
        self.random = random.Random(seed)

    def flags(self) -> str:
        return "".join(flag for flag in self.dialect.flags if self.random.random() < 0.25)

    def choice(self, depth: int = 3) -> str:
        return "|".join(self.sequence(depth) for _ in range(self.random.choice((1, 1, 2))))

    def sequence(self, depth: int) -> str:
        return "".join(self.item(depth) for _ in range(self.random.choice((0, 1, 2, 2, 3, 3))))

    def item(self, depth: int) -> str:
        pick, chance = self.random.choice, self.random.random()
        repeat = pick(REPEATS) if self.random.random() < 0.4 else ""
        if chance < 0.15 and self.dialect.boundaries:
            return pick(self.dialect.boundaries)
        if chance < 0.6 or depth == 0:
            atom = pick(self.dialect.atoms)
            return atom if atom.startswith("a{") else atom + repeat
        opening = pick(self.dialect.groups)
        if opening.startswith("(?<") and self.dialect.has_fixed_look_behind:
            return opening + "".join(self.random.choices(ATOMS, k=pick((1, 2)))) + ")"
        return f"{opening}{self.choice(depth - 1)})" + ("" if opening in LOOKS else repeat)

    def texts(self, count: int) -> list[str]:
        characters = COMMON_CHARACTERS * 4 + RARE_CHARACTERS
        lengths = (self.random.randrange(6) for _ in range(count))
        return sorted({"".join(self.random.choices(characters, k=length)) for length in lengths})
