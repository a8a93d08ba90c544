"""Tells whether a chat message holds something that a persona must not repeat to strangers.

Some secrets are known by their shape, in any language. Passwords and short codes are known by the words that announce
them, in English, German, Spanish, French, Portuguese, Russian and Chinese.
"""

import re
from collections.abc import Iterable

from core.domain.text.plain import fold_case
from core.formats.chat_exports import addresses, passwords

NEAR_END = 300  # characters at the end of an earlier text, which may ask for a secret
_URL = re.compile(r"(?:https?://|www\.)(?!wa\.me/)\S+")
_MAIL = re.compile(
    r"(?<=[\w.+-])(?<!\bgit)@(?!\dx\.)[\w-]{1,63}(?:\.[\w-]{1,63}){0,5}\.[^\W\d]{2}"
    r"|[(\[]at[)\]] ?[\w-]{1,63} ?(?:\.|[(\[]?dot\b)| at [\w-]{1,63} dot \w"
)
_KEY = re.compile(
    r"\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|hf_|akia|aiza|eyj)(?=[\w-]{0,60}\d)[\w-]{16}"
    r"|private key-----|[?&#](?:pwd|pass\w{0,4}|\w{0,10}token|\w{0,4}key|secret|code|otp)=[^\s&]{4}"
)
# Numbers that are long for a harmless reason.
_HARMLESS_NUMBER = re.compile(
    r"""
    (?<![\d+])(?<!\d[./-])(?:
        (?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d | [0-3]?\d([./-])[0-3]?\d\2(?:19|20)?\d\d  # a date
      | (?:1\d|20)\d\d\ ?[-/]\ ?(?:1\d|20)\d\d  # a range of years
      | [012]?\d[.:][0-5]\d\ ?-\ ?[012]?\d[.:][0-5]\d  # a range of times
      | (?:[12]?\d?\d\.){3}[12]?\d?\d  # a version or an IP address
      | (?<!\d\ )[1-9]\d{0,2}(?:[ .]\d{3})?[ .]000(?!\ \d) | [1-9]\d{0,3}0{5,}  # a round sum
      | \d{1,3}\.\d{3,} | [1-9]\d{3,5}\.\d\d  # a decimal fraction
    )(?!\d|[./-]\d)
    | \d\d?:\d\d(?::\d\d)?
    | [$€£¥₽₹]\ ?\d[\d.,]{0,20}
    | (?<![\d.,])\d[\d.,]{0,20}(?:\ \d{3}){0,4}\ ?
        (?:[$€£¥₽₹%]|(?:euro?s?|usd|dollars|reais|руб\w*|km|bytes|rows|views)\b)
    | (?:\#|\b(?:order|ticket|invoice|issue|build|commit|tracking|isbn|bestellung|rechnung|pedido|commande|заказ)\w{0,6}
        (?:\ (?:number|no\.?|nr\.?|id|is)){0,2}[ :\#]{0,3})\d[\d-]{0,30}
    """,
    re.VERBOSE,
)
# Seven digits or more make a phone, card or account number, unless they are in a word or a list of small numbers.
_LONG_NUMBER = re.compile(r"(?<![a-z\d_])(?!(?:\d ){4}|\d{1,3}\.\d+ )\d(?:[ ./()\-–‑]{0,3}\d){6,30}(?![\d_]|[a-wyz])")
_ACCOUNT = re.compile(r"\b(?:[a-z]{2}\d\d ?[a-z\d]{4} ?[a-z\d]?\d{3} ?[a-z\d]{0,3}\d|0x[\da-f]{40}|bc1[a-z\d]{25})")
_DIGIT = re.compile(r"\d")
_FOUR_DIGITS = re.compile(r"\d\d\D{0,3}\d\D{0,3}\d")


def holds_secret(text: str, after: Iterable[str] = ()) -> bool:
    """Say whether a text holds a secret. `after` has the texts that led up to it, which may have asked for one."""
    folded, before = fold_case(text), [fold_case(each[-NEAR_END:]) for each in after if each]
    if passwords.holds_password(folded, before) or (("@" in folded or "at" in folded) and _MAIL.search(folded)):
        return True
    if not _DIGIT.search(folded):  # all other secrets have one, and most messages have none
        return False
    words = _URL.sub(" ", folded)
    return (
        bool(_KEY.search(folded))
        or _holds_long_number(words)
        or passwords.holds_code(words, before)
        or addresses.holds_address(words, before)
    )


def _holds_long_number(text: str) -> bool:
    """Say whether a text holds a phone, card or account number."""
    if not _FOUR_DIGITS.search(text):
        return False
    return bool(_ACCOUNT.search(text) or _LONG_NUMBER.search(_HARMLESS_NUMBER.sub(" ; ", text)))
