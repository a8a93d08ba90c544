"""Finds street addresses in a chat message, by a house number beside a word for a street. Texts come in lower case."""

import re
from collections.abc import Sequence

_NUMBER = r"(?<![\w:.,$€£])\d{1,5}(?:[a-z]|-\d{1,4}| bis| ter)?(?![\w:%]|[.,]\d)"
_HOUSE = rf"{_NUMBER}(?! ?(?:[ap]\.?m|o'clock|uhr|min|hours?|days?|times|km|miles|horas|heures|years?|мин|час|градус))"
# A word of a street's name. The small words of a sentence, as in "5 minutes down the road", are none.
_NAME = (
    r"(?!(?:the|a|an|to|on|in|at|of|by|for|from|and|or|is|my|your|this|that|down|up|per|more|other|different|hard|way"
    r"|minutes?|mins?|hours?|days?|miles?|km|[ap]m|[gt]b)\b)(?:[^\W\d][\w'.-]{0,25}|\d{1,3}(?:st|nd|rd|th))"
)
_AFTER_NAME = (
    "street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|drive|dr|court|ct|place|pl|square|sq|terrace|crescent|close"
    "|way|gardens|grove|mews|row|parade|parkway|pkwy|highway|hwy|circle|trail|plaza|alley|quay|hill|heights"
    "|park|walk|green|loop|ridge|creek|crossing|pike|turnpike|freeway|expressway|wharf|cove|manor|meadows?|estates?"
)
_BEFORE_NAME = (
    "calle|c/|avenida|avda|av|paseo|plaza|carrera|camino|carretera|calzada|ronda|pasaje|glorieta|rambla|callejón"
    "|rua|travessa|praça|alameda|estrada|rodovia|largo|quadra|ladeira|viale|piazza|corso"
    "|улиц[аеуы]|ул|проспект[еау]?|пр-т|просп|переул(?:ок|ке)|пер|бульвар[еау]?|б-р|шоссе|набережн(?:ая|ой)|наб|проезд"
)
_FRENCH = "rue|avenue|av|boulevard|bd|place|chemin|allée|impasse|quai|route"
_GERMAN = "strasse|str|weg|gasse|allee|platz|damm|ufer|chaussee|straat|laan|gracht|gatan|vägen|vej"
_SHAPES = (
    rf"{_NUMBER},?(?: {_NAME}){{1,3}} (?:{_AFTER_NAME})\b(?! (?:to|of|too)\b)",
    rf"\b(?:{_BEFORE_NAME})(?:\. ?| )"
    rf"(?:(?!(?:a|às|as|hace|в) )[\w'.-]{{1,25}},? ){{0,5}}?(?:n[o°.]{{1,2}} ?|#)?{_HOUSE}",
    rf"{_NUMBER},? (?:{_FRENCH})\.? (?!(?:to|of|for|in|pour)\b)[^\W\d]",
    rf"(?:(?:[^\W\d]|-|(?<=\w\w)(?:er|e) )(?:{_GERMAN})|(?:-|\w\wer )ring)\.? ?{_HOUSE}",
    rf"\b(?:apt|apartment|flat|suite|p\.?o\.? box|postfach|apto|piso|кв|квартира|дом|д(?=\.))\.? ?#?{_HOUSE}",
    r"\b[a-z]{1,2}\d[a-z\d]? \d[abd-hjlnp-uw-z]{2}\b(?<!1st|2nd|3rd|.th|.gb|.tb)",  # a British postcode
    r"(?:\d[a-z]?, |\n)(?:\d{5}|\d{5}-\d{3}) [^\W\d]{3}|, [a-z]{2} \d{5}\b",  # a postcode with its town or state
    r"[路街道巷弄] ?\w{1,4} ?[号號座]",
)
_ADDRESS = re.compile("|".join(_SHAPES))
# After these words, any name with a number is an address.
_ANNOUNCED = re.compile(
    r"(?<!ip )(?<!mac )(?<!mail )(?<!web )\b(?:address|adresse|anschrift|direcci[oó]n|endereço|morada|адрес)"
    r"|\b(?:live at|where do you live|wohne|wohnst|vivo en|vives|j'habite|habites|moro na|живу|жив[её]шь)\b|地址|住在"
)
_NAME_AND_NUMBER = re.compile(rf"{_HOUSE},? {_NAME}|(?<!\w)(?=\w{{4}}){_NAME},? {_HOUSE}|\d ?[号號室]")


def holds_address(text: str, before: Sequence[str]) -> bool:
    """Say whether a text holds a street address. `before` has the texts that may have asked for one."""
    if _ADDRESS.search(text):
        return True
    if any(map(_ANNOUNCED.search, before)) and _NAME_AND_NUMBER.search(text, 0, 80):
        return True
    return any(_NAME_AND_NUMBER.search(text, cue.end(), cue.end() + 50) for cue in _ANNOUNCED.finditer(text))
