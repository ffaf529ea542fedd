"""Text, numbers and mathematics in LaTeX. Users' text is only ever text."""

import re
import unicodedata
from collections.abc import Iterable

from bayescli.render.numbers import Style, number_text
from bayescli.render.text import visible
from bayescli.report.blocks import Blank, Phrase, Shown
from bayescli.results.mathematics import Math

_SPECIAL = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "×": r"$\times$",
    "÷": r"$\div$",
    "→": r"$\to$",
    "←": r"$\leftarrow$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "−": "$-$",
    "²": "$^2$",
    "√": r"$\surd$",
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
# Greek letters for which TeX has no command of their own name.
_LIKE_LATIN = zip("αβεζηικμνορτυχ".upper(), "ABEZHIKMNOPTYX", strict=True)
_OTHER_GREEK = {greek: rf"\mathrm{{{latin}}}" for greek, latin in _LIKE_LATIN} | {
    "\N{GREEK SMALL LETTER OMICRON}": "o",
    "ς": r"\varsigma",
    "ϑ": r"\vartheta",
    "ϕ": r"\phi",
    "ϵ": r"\epsilon",
}
_GREEK_ACCENTS = {"\u0301": "acute", "\u0308": "ddot"}

_NAMED_LETTERS = {
    *("alpha", "beta", "gamma", "delta", "epsilon", "eta", "theta", "kappa", "lambda", "mu", "nu", "xi", "pi"),
    *("rho", "sigma", "tau", "phi", "chi", "psi", "omega"),
}
_SIGNS = {
    "×": r"\times",
    "*": r"\times",
    "÷": r"\div",
    "∝": r"\propto",
    "~": r"\sim",
    "%": r"\%",
    "<=": r"\le",
    "≤": r"\le",
    ">=": r"\ge",
    "≥": r"\ge",
    "==": "=",
    "!=": r"\ne",
    **{word: rf"\text{{ {word} }}" for word in ("and", "or", "not", "to")},
}


def escaped(text: str) -> str:
    text = "".join(_SPECIAL.get(character, character) for character in unicodedata.normalize("NFC", visible(text)))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", text)


def declarations(body: Iterable[str]) -> tuple[str, str]:
    """For pdfLaTeX, and for XeLaTeX and LuaLaTeX."""
    unusual = sorted({c for text in body for c in text if not c.isascii()})
    return "".join(map(_for_pdflatex, unusual)), "".join(map(_for_xelatex, unusual))


def _for_pdflatex(character: str) -> str:
    """pdfLaTeX stops at a character it has no glyph for, so give it one."""
    declare = rf"\DeclareUnicodeCharacter{{{ord(character):04X}}}{{{_stand_in(character)}}}"
    return rf"  \ifcsname u8:\detokenize{{{character}}}\endcsname\else{declare}\fi" + "\n"


def _for_xelatex(character: str) -> str:
    """XeLaTeX and LuaLaTeX leave out what the font lacks. Asking at each use lets a font that has it be chosen."""
    code = f'"{ord(character):04X}'
    glyph = rf"\iffontchar\font{code} \char{code} \else{_stand_in(character)}\fi"
    return rf"  \catcode{code}=\active \protected\def {character}{{{glyph}}}" + "\n"


def _stand_in(character: str) -> str:
    """A Greek letter from the mathematical fonts, and anything else as its code."""
    letter, *accents = list(unicodedata.normalize("NFD", character))
    symbol = _OTHER_GREEK.get(letter)
    if letter in _GREEK:
        name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
        symbol = "\\" + (name if letter.islower() else name.capitalize())
    if symbol is None or not set(accents) <= _GREEK_ACCENTS.keys():
        return f"{{[U+{ord(character):04X}]}}"
    for accent in accents:
        symbol = rf"\{_GREEK_ACCENTS[accent]}{{{symbol}}}"
    return rf"\ensuremath{{{symbol}}}"


def number(value: Shown, style: Style) -> str:
    """In mathematical mode."""
    if isinstance(value, Blank):
        return r"\text{\fbox{\phantom{0.000}}}"
    text = number_text(value, style).replace("infinite", r"\infty").replace(",", "{,}")
    text = re.sub(r"(\d)e(-?\d+)", r"\1 \\times 10^{\2}", re.sub(r"^10\^(.*)", r"10^{\1}", text))
    if fraction := re.fullmatch(r"(-?)(\d+)/(\d+)", text):
        if len(text) > 600:
            # TeX cannot make a box this wide.
            return number(value, style._replace(fractions=False))
        text = rf"{fraction[1]}\frac{{{fraction[2]}}}{{{fraction[3]}}}"
    return r"\text{undefined}" if text == "undefined" else text


def name(text: str) -> str:
    if text in _NAMED_LETTERS:
        return rf"\{text} "
    return text if re.fullmatch("[A-Za-z]", text) else rf"\textit{{{escaped(text)}}}"


def formula(text: str) -> str:
    """Token by token. Anything but names, numbers and arithmetic leaves it as text, as do two words running."""
    tokens = re.findall(r"[^\W\d]\w*|\d*\.?\d+(?:e[-+]?\d+)?|[<>=!]=|\S", text)
    parts: list[str] = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_word = bool(re.match(r"[^\W\d]", token))
        if all(each[-1:].isalnum() and each not in _SIGNS for each in (before, token)):
            return escaped(text)
        if token in _SIGNS:
            part = _SIGNS[token] + " "
        elif is_word:
            part = rf"\text{{{escaped(token)}}}" if after == "(" or before == "~" else name(token)
        elif re.fullmatch(r"[-+/()<>=,]|[0-9.]+(e[-+]?[0-9]+)?", token) or (
            token == "^" and before and after.isalnum()
        ):
            part = token
        else:
            return escaped(text)
        if token == "^" and parts[-1].startswith("{"):
            return escaped(text)
        parts.append(f"{{{part}}}" if before == "^" else part)
    return f"${''.join(parts)}$" if parts else ""


def mathematics(line: Phrase, style: Style) -> str:
    """In mathematical mode. Signs between its other parts are signs, and any other text is words."""
    parts = []
    for part in line:
        if isinstance(part, Math):
            parts.append(_set(part, style))
        elif not isinstance(part, str):
            parts.append(number(part, style))
        elif re.fullmatch(r"[-+=×÷∝(),1 ]+", part):
            parts.append("".join(_SIGNS.get(sign, sign) + " " for sign in part.strip()).replace(",", r",\;") or r"\,")
        else:
            parts.append(_words(part))
    return "".join(parts)


def _words(text: str) -> str:
    """Each is apart, so that a long run of them can break."""
    return r"\allowbreak".join(
        rf"\text{{{escaped(each)}}}" for each in re.findall(r".{1,30}(?: |$)|.{1,30}", text, re.DOTALL)
    )


def _set(math: Math, style: Style) -> str:
    if math.form == "name":
        return name(math.parts[0][0])
    if math.form == "given":
        letter, event, *given = (
            _words(each[0]) if isinstance(each[0], str) else mathematics(each, style) for each in math.parts
        )
        letter = math.parts[0][0] if len(math.parts[0][0]) == 1 else letter
        return rf"{{{letter}({event} \mid {', '.join(given)})}}" if given else f"{letter}({event})"
    first, *others = (mathematics(part, style) for part in math.parts)
    if math.form == "integral":
        names = [_set(each, style) for each in math.parts[1] if isinstance(each, Math)]
        return r"\int " * min(len(names), 3) + first + "".join(rf"\,d{each}" for each in names)
    if math.form == "quotient":
        return rf"\frac{{{first}}}{{{others[0]}}}"
    if math.form == "power":
        return (
            rf"\left({first}\right)^{{{others[0]}}}"
            if re.search(r"frac|times", first)
            else f"{{{first}}}^{{{others[0]}}}"
        )
    return rf"\sqrt{{{first}}}"
