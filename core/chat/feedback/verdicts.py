"""Decides whether a clause judges a reply. A clause does so only if all its words are in a small vocabulary."""

from enum import IntEnum

from core.chat.feedback.tokens import Phrases


class Verdict(IntEnum):
    """How a clause judges a reply. WRONG and RIGHT are for words that can hardly be anything but a judgement."""

    WRONG = -2
    NO = -1
    NEUTRAL = 0  # "hmm", "thanks"
    GOOD = 1
    RIGHT = 2


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_INTERJECTIONS = _words(
    """actually ah aha alright aw aww bro bruh buddy cheers cool damn dear dude eh er erm finally fyi ha haha hahaha hey
    hm honestly huh lmao lol man mate mhm mm oh ok okay omg ooh oops please sadly silly sorry sure tbh thanks thx ty
    uh um ugh unfortunately well whoa wow ya yea yeah yep yes yup"""
)
_FILLERS = _words(
    """100 100% a absolutely afraid again all almost also am an are as at be been believe bit both can certain certainly
    checked clearly completely confirmed dead definitely did do does entirely even exactly fact factually flat for fully
    gave get given got had has have here i im indeed info information is it its just kinda literally look looks me
    mostly most much my now obviously of on one out plain pretty quite rather really seem seems simply slightly so sound
    sounds still such super sure that thats the think this time to too totally utter utterly very was way were what
    work you your youre youve"""
)
_WORDS_FOR_REPLY = _words(
    "advice answer answered answers bot explained explanation guess robot pick reply response suggestion"
)
_NEGATIONS = _words("aint arent cannot cant didnt doesnt dont isnt never not wasnt wont")
_VERDICT_WORDS = {
    **dict.fromkeys(_words("accurate bingo bullseye correct correctly precisely right thumbsup"), 2),
    **dict.fromkeys(_words("brilliant excellent helpful perfect perfectly useful"), 1),
    **dict.fromkeys(_words("fail garbage nah naw no nonsense nope rubbish useless"), -1),
    **dict.fromkeys(_words("bzzt inaccurate incorrect incorrectly irrelevant mistaken obsolete outdated"), -2),
    **dict.fromkeys(_words("thumbsdown unhelpful untrue wrong wrongly"), -2),
}
# "That's terrible" may be said of the news in a reply. These judge the reply only if they name it: "terrible answer".
_OPINION_WORDS = {
    **dict.fromkeys(_words("amazing awesome best better clear fantastic good great lovely nice superb wonderful"), 1),
    **dict.fromkeys(_words("awful bad dumb horrible lame odd poor rude strange stupid terrible weird worst"), -1),
}
_VOCABULARY = _INTERJECTIONS | _FILLERS | _WORDS_FOR_REPLY | _NEGATIONS | _VERDICT_WORDS.keys() | _OPINION_WORDS.keys()

_THIS_ANSWER = r"(?:that|this|the|your) (?:answer|reply|response)"
_THAT = rf"(?:{_THIS_ANSWER}|it|that|this)"
_IS = r"(?:thats|its|is|was)(?: \w+ly| just| so)?"
# Each idiom is replaced by its key, in this order. "other" is not in the vocabulary, so its idioms are no judgements.
_IDIOMS = {
    "that is": Phrases(
        r"^(?:that|this|your|the(?= answer)) (?:\w+ ){1,2}(?:is|was|looks|seems)"
        r"(?=(?: \w+)? (?:wrong|\w*correct|false|out of date)$)"
    ),
    "very": Phrases(r"\w{4,}ly(?= (?:right|correct|wrong|incorrect))"),
    "thanks": Phrases(
        r"(?:many )?thanks?(?: you)?(?: so much| very much| a lot| kindly)?(?: for(?: \w+){1,4}| my \w+)?",
        r"^(?:i )?(?:just )?(?:checked|looked it up)$|^right$|^im (?:afraid|sorry)$|(?:much )?appreciated",
    ),
    "other": Phrases(
        r"all right$|right (?:now|here)|no (?:thanks|one|answer)|^oh no$|^no (?:please|way)|my bad",
        r"^(?:oh|sure|yeah) right$|^you (?:wrong|did the)|^no (?:you|youre|i|im) (?:\w+nt|not)$|damn right|right way",
        r"^(?:is|was|are|did|do|does|am|can|have) (?:i|it|that|this|you)|^(?:the )?answer is (?:no|yes|false)",
        r"^what(?! an? | i | you | utter | nonsense)",
        r"^(?:i am|im|i was|i did|i do|i have|i had|i got)(?! afraid| pretty| sure| not think| to say| checked)",
    ),
    "wrong": Phrases(
        rf"(?:dont|do not|never|stop)(?: ever)? (?:say|saying|answer|answering|give|reply|replying)(?: like)? {_THAT}",
        r"(?:not|isnt|wasnt) (?:\w+ )?what i(?: was| am|m)? (?:ask\w+|meant|wanted|needed|looking|after)(?: for)?",
        r"(?:didnt|doesnt|not|dont) (?:\w+ )?(?:answer|understand|get) (?:my|the) question|misunderstood(?: me)?",
        r"(?:nothing to do with|not related to) (?:my question|what i \w+)|off topic|out of date|thumbs down",
        rf"you(?:re?|ve| are)?(?: just)? (?:made|making) (?:{_THAT}|things|stuff) up|hallucinating",
        r"mixed (?:\w+ ){0,2}up|(?:way|miles|youre|thats) off$|couldnt be more wrong|no longer (?:true|correct|right)",
        r"not even close|not quite(?: right| it)?$|(?:guess|think) again",
        rf"(?:{_IS}|you made) an? (?:mistake|error|myth|lie)",
        rf"{_IS} not it$|(?:that isnt|^not) it$|(?:dont|do not) like {_THIS_ANSWER}|(?:{_IS} )(?:the )?old(?: \w+)?$",
        rf"(?:theres )?no way (?:thats|that is|this is) (?:right|correct|true)|{_IS} not true|^false$|^not true$",
        r"got (?:the \w+|it|that|this) wrong|(?:answer|information|info|this) is false|^thats false",
        r"^wrong (?!chat|window|channel|thread|question|message)\w+$",
        r"you(?:re| are) confusing(?: \w+){1,4}|missed the (?:point|mark)",
        r"(?:thats|that is|this is) not (?:how (?:it|that) works|the (?:case|one))",
        r"(?:makes no|(?:doesnt|does not) make(?: any)?) sense",
    ),
    "nope": Phrases(
        r"(?:try|check) again|^(?:that |it )?(?:doesnt|didnt|does not|did not) work$|^(?:im|i am) afraid not$",
        r"load of \w+|not (?:any ?more|exactly|good)$|i beg to differ|^(?:close|almost|nearly)$|nice try",
        r"(?:^|is )too (?:high|low|long|short|formal|vague|rude)$|i disagree|(?:doesnt|didnt) help|no good",
        r"^no (?:it|its|he|she|they) (?:isnt|arent|doesnt|dont|not|is not)$|common mistake|other way a?round",
        r"^i (?:dont|do not) think so$|^(?:surely|certainly|definitely|absolutely) not$",
        r"^(?:i )?doubt it$|^(?:that )?cant be$",
        r"^(?:it|that) is not so$|^that (?:wont|will not) (?:work|do)$|no help(?: at all)?",
    ),
    "correct": Phrases(
        r"(?:spot|bang|dead|right) on(?: the money)?|nailed (?:it|that)|well (?:done|said|put|explained|answered)",
        r"(?:good|great|nice|excellent) (?:job|work)|nicely (?:done|put)|ding ding(?: ding)*|thumbs up|you remembered",
        r"right you are|not wrong|(?<!have a )(?:good|nice) one$|couldnt have (?:said|put) it better(?: myself)?",
        r"(?:exactly|just|precisely|thats|is) (?:what|the \w+) i(?: was| am)? (?:needed|wanted|looking for|after)",
        rf"(?:love|like|keep) {_THIS_ANSWER}|{_IS} the (?:one|answer)$|keep (?:answering|saying) (?:it )?like that",
        r"(?<!not )exactly$|(?:the )?right thing to say|(?:yes|yep|yeah|yup) (?:thats|that is) (?:it|true)$",
        r"on (?:point|the money)|(?:nail on|hit) the (?:head|nail on the head)|answers my question|keep it up|^lgtm$",
    ),
    "perfect": Phrases(
        r"(?:you|youve|you have) (?:\w+ )?got it$|^thats it$|checks out|^(?:yep|yup)$|worked (?:like a charm|a treat)",
        r"^(?:love it|exactly so)$|no changes? needed|full marks",
        r"(?:that|it) (?:worked|works|helped|helps|did the trick)",
        r"^(?:very good|much better|looks good(?: to me)?|good(?= thanks)|(?:yes|yep|yup) good)(?: thanks)?$",
    ),
}


def judge(clause: str) -> Verdict | None:
    """Return the verdict of a clause from `join_tokens`, or None if the clause is about something else."""
    for word, idiom in _IDIOMS.items():
        clause = idiom.sub(word, clause)
    words = clause.split()
    if not _VOCABULARY.issuperset(words):
        return None
    names_reply = not _WORDS_FOR_REPLY.isdisjoint(words)
    known = _VERDICT_WORDS | _OPINION_WORDS if names_reply else _VERDICT_WORDS
    if not (values := [known[word] for word in words if word in known]):
        return Verdict.NEUTRAL if all(word in _INTERJECTIONS or word in _OPINION_WORDS for word in words) else None
    negation = next((at for at, word in enumerate(words) if word in _NEGATIONS), len(words))
    if any(known.get(word, 0) == Verdict.WRONG for word in words[negation:]):
        return None  # "it isn't incorrect"
    if negation == len(words) and words[0] in ("no", "nope", "nah") and max(values) > 0:
        return None  # "no that's perfect"
    strength = 2 if names_reply else max(map(abs, values))
    return Verdict(-strength if negation < len(words) or min(values) < 0 else strength)
