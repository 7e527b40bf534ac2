# SPDX-License-Identifier: GPL-2.0-only
"""perf's metric expressions, turned into the postfix words that cli/event/metric.c runs.

A word is a number, "$" and an event, "#slots", "@" and a MIDR to match, or an operator:
+ - * / % < > & | ^ as in perf, "m" and "M" for min and max, "d" for d_ratio, "?" for if-else.
"""
import re
from collections.abc import Callable

TOKEN = re.compile(r"0x[0-9a-f]+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?!\w)|#?(?:[\w.@]|\\.)+|\S",
                   re.ASCII | re.IGNORECASE)
LOOSEST_FIRST = (("|",), ("^",), ("&",), ("<", ">"), ("+", "-"), ("*", "/", "%"))
FUNCTIONS = {"min": "m", "max": "M", "d_ratio": "d"}
WORDS_MAX = 1000


class FormulaError(Exception):
    """What is wrong with an expression."""


class _Parser:
    def __init__(self, text: str, resolve: Callable[[str], list[str]]) -> None:
        self.tokens: list[str] = TOKEN.findall(text)[::-1]
        self.resolve = resolve

    def take(self) -> str:
        if not self.tokens:
            raise FormulaError("it ends too soon")
        return self.tokens.pop()

    def accept(self, *wanted: str) -> str | None:
        return self.take() if self.tokens and self.tokens[-1] in wanted else None

    def expect(self, wanted: str) -> None:
        if (found := self.take()) != wanted:
            raise FormulaError(f"expected {wanted!r}, found {found!r}")

    def choice(self, closer: str | None = None) -> list[str]:
        words = self.binary(0)
        if self.accept("if"):
            words += self.binary(0)
            self.expect("else")
            words += [*self.choice(), "?"]
        if closer:
            self.expect(closer)
        return words

    def binary(self, level: int) -> list[str]:
        if level == len(LOOSEST_FIRST):
            return self.operand()
        words = self.binary(level + 1)
        while operator := self.accept(*LOOSEST_FIRST[level]):
            words += [*self.binary(level + 1), operator]
        return words

    def call(self, function: str) -> list[str]:
        if function in FUNCTIONS:
            return [*self.choice(","), *self.choice(")"), FUNCTIONS[function]]
        if function != "strcmp_cpuid_str":
            raise FormulaError(f"unknown function {function!r}")
        midr = self.take()
        if not re.fullmatch("0x[0-9a-fA-F]+", midr):
            raise FormulaError(f"{midr!r} is not a MIDR")
        self.expect(")")
        return ["@" + midr]

    def operand(self) -> list[str]:
        token = self.take()
        if token == "(":
            return self.choice(")")
        if token == "-":
            return ["0", *self.operand(), "-"]
        if self.accept("("):
            return self.call(token)
        if token == "#slots":
            return [token]
        if re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", token):
            return [repr(float(token)).removesuffix(".0")]
        if not re.match(r"\w", token):
            raise FormulaError(f"unexpected {token!r}")
        return self.resolve(token.replace("\\", ""))


def compile_formula(text: str, resolve: Callable[[str], list[str]]) -> list[str]:
    """`resolve` gives the words for the name of an event or of another metric."""
    parser = _Parser(text, resolve)
    try:
        words = parser.choice()
    except RecursionError:
        raise FormulaError("it is nested too deeply") from None
    if len(words) > WORDS_MAX:
        raise FormulaError(f"it has over {WORDS_MAX} operands and operators, counting those of "
                           "the metrics that it uses")
    if parser.tokens:
        raise FormulaError(f"unexpected {parser.take()!r}")
    if not any(word.startswith("$") for word in words):
        raise FormulaError("it uses no event")
    return words
