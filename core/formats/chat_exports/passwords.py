"""Finds passwords and short codes in a chat message, by the words that announce them. Texts come in lower case."""

import re
from collections.abc import Sequence

NEAR = 80  # characters between a secret and the word that announces it
_CODE_WORD = re.compile(
    r"""
    (?<!error\ )(?<!status\ )(?<!exit\ )(?<!area\ )(?<!country\ )(?<!of\ )(?<!source\ )(?<!fehler)(?<!response\ )
    (?<!promo\ )(?<!dress\ )(?:code|c[oó]digo|\bкод[ау]?)\b(?!\ (?:review|ошибки|de\ erro|d'erreur))
    | \b(?:pin|puk|otp|2fa|tan|cvv2?|cvc|combination|combo|geheimzahl|clave|пин|пин-?код|домофон|ends?\ in|ending\ in
        |account\ (?:number|no)|acct|kontonummer|(?:alarm|safe|gate|door|lock|lockbox|keypad)(?=\ is\ \d{4}))\b
    | 验证码|驗證碼|校验码
    """,
    re.VERBOSE,
)
_SHORT_NUMBER = (
    r"(?<![a-z\d:.,$€£/])(?:\d{3}[ -]\d{3}|\d{4,8}|\d(?:[ -]\d){3,7}|(?:\d\d[ -]){2}\d\d)(?![a-z\d%/]|[:.,-]\d)"
)
_CODE = re.compile(
    rf"(?<!line )(?<!in )(?<!since )(?<!port ){_SHORT_NUMBER}(?! (?:lines|times|rows))|(?<=pin ){_SHORT_NUMBER}"
)
# A code of three digits, or one with letters, counts only straight after its word or after "is".
_CODE_AT_ONCE = re.compile(
    r"(?:[^.?!\n]{0,30}?\b(?:is|ist|lautet|es|est|é))?[ :=]{1,3}"
    r"(?:\d{3,8}|(?=[a-z]{0,7}\d)[a-z\d]{5,8})\b(?![:.]\d| (?:lines|years))"
)
_ONLY_A_CODE = re.compile(r"(?:g-)?(?!\d+000)\d{3}[ -]?\d{3}\.?")

_PASSWORD_WORD = re.compile(
    r"pass(?:word|wort|phrase|code|wd)|kennwort|contrase[ñn]a|mot de passe|парол[ьяе]|密码|密碼"
    r"|\b(?:pwd?|mdp|senha|palavra-passe|clave(?: del?)?|credentials|creds|login|zugangsdaten|wi-?fi|wlan|вай-?фа[йя]"
    r"|(?:api|secret|access|license|licence|network)[ _]key|token)\b|\bpass(?= ?[:=]| is\b| [a-z]+\d)"
)
_ONLY_HINTS = re.compile("login|wi-?fi|wlan|вай|token|cred|zugang|clave$")  # a plain word after these is no password
# A word of letters with a digit or a sign in it, or a long number.
_LOOKS_SECRET = re.compile(
    r"""
    (?<![^\s:=("'“«„是为為/,])(?:
        (?!https?:|www\.|\d+(?:st|nd|rd|th|[ap]m|h|x|[gm]hz|[gmk]b|fa|mbps|mins?|d|s)\b|wpa\d|1password|v\d|\w{2}\b)
        (?=\S{0,40}[a-zа-я])(?=\S{0,40}(?:\d|\w[!@#$%^&*_+]\w))\S{5}
      | \d{4,}(?![\w:]|[./-]\d)
    )
    """,
    re.VERBOSE,
)
_IS = r"(?:\b(?:is|was|ist|lautet|es|c'est|est|é|to|auf|это)\b(?: now| still| just| jetzt)?:?|'s|[:=\n是为為]|\s[-–—])"
# Words in quotes, or one word that ends its clause.
_LAST_WORD = (
    r"""\s*(?:["'`“«„](?P<quoted>[^"'`”“»\n]{3,60})["'`”“»]"""
    r"|(?P<word>[^\s,;，。?]{4,60})(?=$|[\n,;，。]| [(\W]| (?:all|and|but|with|no)\b))"
)
_STATED = re.compile(rf"(?:[^.?!\n]|\.\w){{0,40}}?{_IS}{_LAST_WORD}")  # as in "password for the shop is tulip"
_USED = re.compile(
    r"(?:(?:\b(?:use|with|enter|try|type)(?: the)?|,) password|password is) (?P<word>[^\s,;?]{5,60}+)(?<!ed|ly)(?<!ing)"
)
_NAMED = re.compile(r"(?<!\S)(?P<word>\S{5,60}) is (?:the|my|our|your)(?: \S{1,20})? password(?! ?[\w?])")
_ONE_WORD = re.compile(rf"(?:(?:it's|its|it is|try|use|es ist|es|c'est|é|это|sure,|ok,) )?{_LAST_WORD}")
_ASKS = re.compile(r"[?？]|[:=]$|\b(?:is|ist|es|est|é|what|whats|send|need|give|tell|скинь|какой)\b|什么|多少")
# What people say about a password, or in answer to a question about one, without giving it.
_ORDINARY = frozenset(
    """
    wrong incorrect invalid expired changed required needed correct right same weak strong long short secret private
    safe secure missing gone broken reset saved there here fine good okay working down ready blank empty different
    unchanged optional mandatory sure yeah nope done thanks sorry maybe later never again wait dunno which what why
    please hello haha nothing none forgot forgotten unknown work login manager protection authentication instead before
    where still under always written somewhere change enter mine yours easy hard great cool
    falsch abgelaufen geändert richtig nein danke gleich moment klar sicher leider incorrecta correcta gracias claro
    vale segura incorrect expiré merci faux errada obrigado obrigada неверный неправильный спасибо сейчас забыл забыла
    """.split()  # noqa: SIM905
)


def holds_code(text: str, before: Sequence[str]) -> bool:
    """Say whether a text holds a one-time code or a PIN. `before` has the texts that may have asked for one."""
    if _ONLY_A_CODE.fullmatch(text):
        return True
    for word in _CODE_WORD.finditer(text):
        start, end = max(word.start() - NEAR // 2, 0), word.end() + NEAR
        if _CODE.search(text, start, end) or _CODE_AT_ONCE.match(text, word.end()):
            return True
    could_be_code = _CODE.search(text, 0, NEAR) or (text.isdecimal() and len(text) > 2)
    return bool(could_be_code) and any(map(_CODE_WORD.search, before))


def holds_password(text: str, before: Sequence[str]) -> bool:
    """Say whether a text gives a password. `before` has the texts that may have asked for one."""
    for word in _PASSWORD_WORD.finditer(text):
        if _LOOKS_SECRET.search(text[word.end() : word.end() + NEAR]):
            return True
        if not _ONLY_HINTS.match(word[0]) and _is_unusual(_STATED.match(text, word.end())):
            return True
    if "password" in text and any(map(_is_unusual, (*_USED.finditer(text), *_NAMED.finditer(text)))):
        return True
    for earlier in before:
        if words := _PASSWORD_WORD.findall(earlier):
            is_asked = not all(map(_ONLY_HINTS.match, words)) and _ASKS.search(earlier)
            if _LOOKS_SECRET.search(text, 0, NEAR) or (is_asked and _is_unusual(_ONE_WORD.match(text))):
                return True
    return False


def _is_unusual(value: re.Match[str] | None) -> bool:
    """Say whether a value was found, and is in quotes or is no word that people use in talk about passwords."""
    if not value or not value["word"]:
        return bool(value)
    word = value["word"].strip(".!")
    return word.isascii() and word not in _ORDINARY and not word.startswith("http")
