"""The parser, by recursive descent.

From the loosest to the tightest: `or`, `and`, `not`, comparisons, `+ -`, `* /`, `:`, a leading minus, `^`.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial, partialmethod

from surveyml.codebook.names import globbed
from surveyml.errors import InputError, did_you_mean, listed
from surveyml.language.expressions import Expression, Place
from surveyml.language.scanner import Scanner

MAX_DEPTH = 50

FUNCTIONS = {
    "log": "log(x + 1)",
    "sqrt": "sqrt(x)",
    "abs": "abs(x)",
    "exp": "exp(x)",
    "center": "center(x)",
    "standardise": "standardise(x)",
    "cut": "cut(age, 30, 45, 65)",
    "recode": "recode(x, 1..2 = Low, 3 = Mid, (4, 5) = High, 9 = missing, else = Other)",
    "mean": "mean(q1, q2, -q3, min = 2)",
    "sum": "sum(q1, q2, -q3, min = 2)",
    "if": "if(age < 18, missing, income)",
    "spline": "spline(age)",
    "factor": "factor(educ)",
    "i": "I(a * b)",
}
"""Each function, with an example of its use."""
NUMBER = r"(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?(?!\w)"

_SPELLINGS = {"centre": "center", "standardize": "standardise", "ln": "log", "ifelse": "if",
              "=": "==", "<>": "!=", "~=": "!=", "≤": "<=", "≥": ">=", "≠": "!=", "−": "-"}  # fmt: skip
_CHAINS = {"or": (r"or\b|\|\|?", "and"), "and": (r"and\b|&&?", "negation"), "+": (r"[-+−]", "*"),
           "*": (r"\*(?!\*)|/", ":"), ":": (":", "power")}  # fmt: skip
"""Each joining operator's signs, and the operator or method that reads its operands."""
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_COMPARISON = r"[<>=!~]=|<>|[<>=≤≥≠]"
_KEYWORD = r"(?:and|or|not|in|is|between)\b"
_WORDS = rf"\w[\w.]*(?:\s+(?!{_KEYWORD})\w[\w.]*)*"
_WORD_OF_VALUE = r"""[^\s<>=!~&|(),\[\]"`]+"""
_COMPARED_VALUE = rf"{_WORD_OF_VALUE}(?:\s+(?!(?:and|or)(?![^\s(])){_WORD_OF_VALUE})*"
_WORD_OF_LISTED = r"""(?:(?!\.\.)[^\s=(),\[\]"`])+"""
_LISTED_VALUE = rf"{_WORD_OF_LISTED}(?:\s+{_WORD_OF_LISTED})*"
_QUOTE_HINT = "Put a name or a label that holds signs in quotes."
_FORMULA_HINT = "In place of a formula, give the outcome with -y and the terms with -x."


def parse(text: str, names: Collection[str], option: str) -> Expression:
    """The tree of an expression over the variables `names`. `option` is the one that it was given to."""
    parser = _Parser(text, names, option)
    try:
        expression = parser.as_name(parser.either())
        hint = _FORMULA_HINT if parser.peek("~") else _QUOTE_HINT
        parser.expect(r"\Z", "an operator, 'and', 'or' or the end", hint)
    except InputError:
        # It may be no expression at all, but a slip in the name of a column that holds signs.
        signed = [name for name in names if re.search(r"[^\w.]", name)]
        if option in ("derive", "where") or not (near := get_close_matches(text[:300], signed, 1, 0.85)):
            raise
        raise InputError(f"There is no column {text[:300]!r}. Did you mean {near[0]!r}?", option) from None
    return expression


def parse_scale(words: Sequence[str], names: Collection[str]) -> Expression:
    """The words of `--scale` as the `mean(...)` that they stand for, which by default needs every item."""
    text, operands, start = ",".join(words), list[Expression](), 0
    parser = _Parser(text, names, "scale")
    for word in words:
        parser.text, parser.at = text[: start + len(word)], start
        operands += parser.items()
        parser.expect(r"\Z", "a comma", _QUOTE_HINT)
        start += len(word) + 1
    place = Place(text, "scale", 0, len(text))
    every = Expression("setting", place, (Expression("word", place, value="all"),), "min")
    return Expression("mean", place, (every, *operands))


class _Parser(Scanner):
    nesting = 0

    def node(self, operator: str, start: int, *operands: Expression, value: str = "") -> Expression:
        node = Expression(operator, self.since(start), operands, value)
        if node.depth > MAX_DEPTH:
            raise self.too_deep()
        return node

    def too_deep(self) -> InputError:
        self.nesting = MAX_DEPTH + 1
        return self.since(self.at).error(
            f"The expression is nested more than {MAX_DEPTH} deep. Build it in several steps with --derive."
        )

    def nested(self, read: Callable[[], Expression]) -> Expression:
        self.nesting += 1
        if self.nesting > MAX_DEPTH:
            raise self.too_deep()
        expression = read()
        self.nesting -= 1
        return expression

    def as_name(self, node: Expression) -> Expression:
        """A column may be called 2020. That is the number, except where it stands alone as a variable."""
        is_column = node.operator == "number" and node.value in self.names
        return replace(node, operator="name") if is_column else node

    def chain(self, operator: str) -> Expression:
        """Operands joined by one kind of sign, as one node whose value lists the signs."""
        signs, tighter = _CHAINS[operator]
        read = partial(self.chain, tighter) if tighter in _CHAINS else getattr(self, tighter)
        start, operands, found = self.next, [read()], operator
        while sign := self.accept(signs):
            operands.append(read())
            found += _SPELLINGS.get(sign, sign)
        return self.node(operator, start, *operands, value=found) if len(operands) > 1 else operands[0]

    either, addition = partialmethod(chain, "or"), partialmethod(chain, "+")

    def negation(self) -> Expression:
        start, word = self.next, self.peek(r"not\b|!(?!=)")
        if not word or self.longest_column()[1] > word.end():
            return self.comparison()
        self.at = word.end()
        return self.node("not", start, self.nested(self.negation))

    def comparison(self) -> Expression:
        start, left = self.next, self.addition()
        if not self.peek(rf"{_COMPARISON}|(?:is|not|in|between)\b|%in%"):
            return left
        left, tests = self.as_name(left), list[Expression]()
        if not left.variables and (sign := self.sign()):
            # A value comes first, as in 18 <= age < 65.
            bound, left = left, self.as_name(self.addition())
            if bound.operator != "quoted":
                bound = replace(bound, operator="word", operands=(bound,), value=bound.text)
            tests.append(self.node(_MIRRORED.get(sign, sign), start, left, bound))
            if not self.peek(_COMPARISON):
                return tests[0]
        asks_missing, negated = self.accept(r"is\b"), self.accept(r"not\b")
        if asks_missing:
            self.expect(r"(?:missing|na|null)\b", "'missing' or 'not missing'", "Compare values with ==.")
        test = self.node("missing", start, left) if asks_missing else self.test(left, start)
        test = self.node("not", start, test) if negated else test
        return self.node("and", start, *tests, test) if tests else test

    def sign(self) -> str | None:
        sign = self.accept(_COMPARISON)
        return sign and _SPELLINGS.get(sign, sign)

    def test(self, left: Expression, start: int) -> Expression:
        def compared(sign: str, pattern: str = _COMPARED_VALUE) -> Expression:
            return self.node(sign, start, left, self.value(pattern, self.addition))

        if self.accept(r"in\b|%in%"):
            self.expect(r"[(\[]", "'('", "Write it as region in (North, South).")
            tests = self.listed(lambda: compared("==", _LISTED_VALUE))
            self.expect(r"[)\]]", "a comma or ')'", _QUOTE_HINT)
            return self.node("or", start, *tests)
        if self.accept(r"between\b"):
            low = compared(">=")
            self.expect(r"and\b|&&?", "'and'", "Write it as age between 18 and 64.")
            return self.node("and", start, low, compared("<="))
        if sign := self.sign():
            return compared(sign)
        raise self.unexpected("a comparison such as == or >=")

    def listed(self, read: Callable[[], Expression]) -> list[Expression]:
        found = [read()]
        while self.accept(","):
            found.append(read())
        return found

    def value(self, pattern: str, compute: Callable[[], Expression] | None = None) -> Expression:
        """A label or a code. Text that `compute` can read too keeps both meanings, for the data to decide."""
        start, before, nesting = self.next, self.at, self.nesting
        if not (compute and self.peek("`")) and (quoted := self.quoted()) is not None:
            column = [self.node("name", start, value=quoted)] if compute and quoted in self.names else []
            return self.node("quoted", start, *column, value=quoted)
        phrase, computed = self.peek(pattern), []
        try:
            computed = [compute()] if compute else []
        except InputError:
            is_call = phrase and re.match(r"\s*[(`]", self.text[phrase.end() : phrase.end() + 9])
            if self.nesting > MAX_DEPTH or is_call or (not phrase and self.at > before):
                raise
        if computed and (not phrase or self.at > phrase.end()):
            return computed[0]
        if not phrase:
            self.at = before
            raise self.unexpected("a value", _QUOTE_HINT)
        word = " ".join(phrase[0].split())
        if computed and (
            self.at < phrase.end() or (computed[0].operator == "name" and word not in self.names)
        ):
            computed = []
        self.at, self.nesting = phrase.end(), nesting
        return self.node("word", start, *computed, value=word)

    def power(self) -> Expression:
        start = self.next
        if not self.longest_column()[1] and (sign := self.accept(r"[-+−]")):
            operand = self.nested(self.power)
            return operand if sign == "+" else self.node("negative", start, operand)
        base = self.operand()
        return self.node("^", start, base, self.nested(self.power)) if self.accept(r"\^|\*\*") else base

    def operand(self) -> Expression:
        start, (name, end) = self.next, self.longest_column()
        if (call := self.peek(r"([^\W\d][\w.]*)\s*\(")) and call.end() > end:
            return self.nested(partial(self.call, call))
        if (number := self.peek(NUMBER)) and number.end() >= end:
            self.at = number.end()
            return self.node("number", start, value=number[0])
        if end:
            self.at = end
            if not self.peek(rf"(?!{_KEYWORD})\w"):
                return self.node("name", start, value=name)
            self.at = start
        if self.accept(r"[(\[]"):
            inner = self.nested(self.either)
            self.expect(r"[)\]]", "')'", "Close each bracket that you open.")
            return replace(inner, place=self.since(start))
        if (word := self.quoted()) is not None:
            if (column := self.column_named(word)) is not None:
                return self.node("name", start, value=column)
            if self.text[start] != "`" and self.peek(_COMPARISON):
                return self.node("quoted", start, value=word)
        word = self.expect(_WORDS, "a column or a number") if word is None else word
        hint = did_you_mean(word[:100], self.names) or " `surveyml inspect FILE` lists the columns."
        raise self.since(start).error(f"There is no column {word[:100]!r}.{hint}")

    def call(self, opening: re.Match[str]) -> Expression:
        start, function = opening.start(), _SPELLINGS.get(opening[1].lower(), opening[1].lower())
        self.at = opening.end()
        if function not in FUNCTIONS:
            known = [name for name in FUNCTIONS if name != "i"]
            hint = did_you_mean(function, known) or f" The functions are {listed(known, most=20)}."
            raise Place(self.text, self.option, *opening.span(1)).error(
                f"There is no function {opening[1][:40]!r}.{hint}"
            )
        example = f"Write it as {FUNCTIONS[function]}."
        if function in ("mean", "sum"):
            operands = self.items()
            while self.accept(","):
                operands += self.items()
        else:
            operands = [self.as_name(self.either())]
        if function in ("cut", "recode", "if"):
            self.expect(",", "a comma", example)
        if function == "cut":
            operands += self.listed(lambda: self.value(_LISTED_VALUE))
        elif function == "recode":
            operands += self.listed(lambda: self.rule(example))
        elif function == "if":
            operands.append(self.value(_LISTED_VALUE, self.either))
            self.expect(",", "a comma", example)
            operands.append(self.value(_LISTED_VALUE, self.either))
        self.expect(r"\)", "')'", example)
        return self.node(function, start, *operands)

    def rule(self, example: str) -> Expression:
        start = self.next
        if self.accept(r"[(\[]"):
            old = self.listed(self.value_or_range)
            self.expect(r"[)\]]", "a comma or ')'", _QUOTE_HINT)
        else:
            old = self.listed(self.value_or_range)
        self.expect("=", "'='", f"{example} {_QUOTE_HINT}")
        return self.node("rule", start, *old, self.value(_LISTED_VALUE))

    def value_or_range(self) -> Expression:
        def end() -> Expression:
            return self.node("word", self.at) if self.peek(r"\.\.|[=,)\]]") else self.value(_LISTED_VALUE)

        start, low = self.next, end() if self.peek(r"\.\.") else self.value(_LISTED_VALUE)
        return self.node("range", start, low, end()) if self.accept(r"\.\.") else low

    def items(self) -> list[Expression]:
        """One argument of a mean or sum: a setting, or items, which a minus sign reverses."""
        start = self.next
        if setting := self.accept(r"(?:min|ends|ranges)\s*=(?!=)"):
            return [self.node("setting", start, self.value_or_range(), value=setting[:-1].strip().lower())]
        phrase = self.peek(r"([-−]?)\s*([^,()]*[^\s,()])(?=\s*(?:[,)]|\Z))")
        if (
            phrase
            and not (phrase[1] and phrase[0] in self.names)
            and (names := globbed(phrase[2], self.names))
        ):
            self.at = phrase.end()
            found = [self.node("name", start, value=name) for name in names]
            return [self.node("negative", start, item) for item in found] if phrase[1] else found
        item = self.as_name(self.either())
        is_reversed = item.operator == "negative"
        return [replace(item, operands=(self.as_name(item.operands[0]),)) if is_reversed else item]
