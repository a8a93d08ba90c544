"""Short phrases that say nothing by themselves."""

import re

from core.domain.text.plain import normalized

# Messages that make sense only after the turn before them. Memory also finds their likes, in any language.
FOLLOW_UPS = (
    *("yes", "yes please", "yeah", "yep", "sure", "of course", "ok", "okay", "right", "exactly", "I agree", "me too"),
    *("no", "nope", "no thanks", "not really", "not yet", "maybe", "I don't know", "I don't think so", "me neither"),
    *("why?", "why not?", "why is that?", "how come?", "how?", "what?", "when?", "where?", "who?", "which one?"),
    *("really?", "are you sure?", "what do you mean?", "like what?", "for example?", "how much?", "how long?"),
    *("and you?", "what about you?", "and then?", "what else?", "go on", "tell me more", "another one", "again"),
    *("the first one", "the second one", "both", "do it", "how much is it?", "where is it?", "when is it?"),
    *("nah", "yup", "how so?", "why do you say that?", "what is that?", "tell me more about it", "explain that"),
)
_NORMALIZED_FOLLOW_UPS = frozenset(map(normalized, FOLLOW_UPS))
# A reply that is made of these words alone could answer almost any question.
_GENERAL_WORDS = frozenset(
    """
    yes yeah yep yup no nope nah not never always sometimes maybe perhaps probably sure ok okay fine good great right
    correct wrong true false of course certainly absolutely definitely unfortunately sorry thanks thank please welcome
    i you we it they that this there is are am was can cannot can't do does don't doesn't isn't aren't will won't may
    must should have has it's that's i'm you're know think so yet really at all idea problem none na n a tbd but and
    ja nein doch leider nicht natürlich klar danke vielleicht sí si claro gracias quizás oui non merci bien sûr
    sim não obrigado obrigada talvez да нет конечно спасибо можно нельзя не знаю 是 是的 不 不是 可以 不可以 はい いいえ
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[\w']+")

# All that an asker writes when an answer was of no use. The grammar of teachers' feedback knows "that's wrong".
_COMPLAINTS = (
    r"((that|this|it) )?(still )?(didn'?t|did not|doesn'?t|does not) (help|work|answer)( me| my question)?",
    r"((that|this|it)('?s| is| was) )?(not (helpful|what i (asked|meant))|unhelpful|no help)",
    r"(das )?((hilft|funktioniert|stimmt) (mir )?nicht|hat nicht (geholfen|funktioniert))",
    r"(eso )?no (me )?(ayuda|ayudó|sirve|sirvió|funcionó)",
    r"(ça )?(ne m'aide pas|ne marche pas|n'a pas (marché|aidé))",
    r"(isso )?não (me )?(ajuda|ajudou|funcionou)",
    r"(это )?не (помогло|помогает|сработало|то)",
)
_COMPLAINT = re.compile(rf"((no|sorry|thanks|but|hm+),? )*({'|'.join(_COMPLAINTS)})")


def is_listed_follow_up(message: str) -> bool:
    return normalized(message) in _NORMALIZED_FOLLOW_UPS


def is_complaint(message: str) -> bool:
    """Say whether a message only says that the answer before it did not help."""
    return len(message) < 80 and bool(_COMPLAINT.fullmatch(normalized(message).replace("’", "'")))


def is_general_reply(reply: str) -> bool:
    """Say whether a reply, such as "Yes." or "5", means something else for each question that it answers."""
    if len(reply) > 60:
        return False
    words = _WORD.findall(normalized(reply))
    return all(word in _GENERAL_WORDS or (word.isdecimal() and len(word) < 4 and len(words) == 1) for word in words)
