"""The words by which a message is taken apart, in English, German, Spanish, French, Portuguese and Russian.

They are lists, and not similarities under an encoder, so that a real question is never mistaken for small talk.
"""

import re
import unicodedata
from dataclasses import dataclass

from core.domain.text.plain import fold_case

Phrase = tuple[str, ...]
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_REPEATED_LETTER = re.compile(r"([^\W\d])\1+")


@dataclass(frozen=True, slots=True)
class Word:
    """A word of a message, in the spelling that the lists below use, and its place in the message."""

    key: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    """Split a text into words, and ignore their case, accents, apostrophes and doubled letters, as in "Hiii"."""
    return [Word(_key(found[0]), found.start(), found.end()) for found in _WORD.finditer(text)]


def keys_of(text: str) -> Phrase:
    return tuple(word.key for word in words_of(text))


def _key(word: str) -> str:
    letters = "".join(char for char in unicodedata.normalize("NFKD", fold_case(word)) if char.isalnum())
    return _REPEATED_LETTER.sub(r"\1", letters)


def _phrases(text: str) -> frozenset[Phrase]:
    return frozenset(filter(None, map(keys_of, re.split("[,\n]", text))))


def _words(text: str) -> frozenset[str]:
    return frozenset(keys_of(text))


# Courtesies. `courtesies.py` says where each kind may stand.
GREETINGS = _phrases("""
    hi, hello, hey, heya, hiya, hlo, hai, howdy, yo, greetings, good morning, good afternoon, good evening, dear
    hallo, moin, servus, guten morgen, guten tag, guten abend, grüß gott, grüezi, huhu, liebes, liebe
    hola, buenos días, buen día, buenas tardes, buenas noches, bonjour, bonsoir, salut, coucou
    olá, oi, bom dia, boa tarde, boa noite
    привет, здравствуйте, здравствуй, приветствую, добрый день, доброе утро, добрый вечер, доброго дня
""")
# These also begin real questions, as in "How are you counting the points?".
WEAK_GREETINGS = _phrases("""
    morning, evening, good day, aloha, ahoy, how are you, how are you doing, how are you today, how are you doing today
    how r u, how are things, how's it going, how is it going, how's everything, how is everything, how have you been
    what's up, sup, anyone there, is anyone there, anybody there, are you there, hope you're well, hope you are well
    what can you do, what can I ask, what can I ask you, what do you know, was kannst du, qué puedes hacer
    que sais-tu faire, o que você faz, что ты умеешь
    I hope you are well, nice to meet you, wie geht's, wie geht es dir, wie geht es ihnen, buenas, qué tal, cómo estás
    cómo está, ça va, comment ça va, comment allez-vous, tudo bem, tudo bom, e aí, как дела, как ты
""")
THANKS = _phrases("""
    thanks, thank you, thank, thankyou, thank u, thank ya, thanku, thx, thnx, thanx, thanxs, ty, tysm, tia, cheers
    many thanks
    thanking you, much appreciated, much obliged, appreciate it, I appreciate it, I appreciate that, I appreciate
    I really appreciate, I thank you, danke, dankeschön, vielen dank, besten dank, herzlichen dank, gracias
    muchas gracias, mil gracias, muchísimas gracias, merci, je vous remercie, obrigado, obrigada, muito obrigado
    muito obrigada, valeu, спасибо, большое спасибо, огромное спасибо, заранее спасибо, благодарю, спс
""")
ACKNOWLEDGEMENTS = _phrases("""
    ok, okay, great, perfect, cool, nice, awesome, excellent, got it, alright, that worked, it worked, that helps
    that helped, that's all, bye, goodbye, regards, best regards, kind regards, alles klar, super, prima, perfekt
    tschüss, viele grüße, vale, perfecto, genial, entendido, adiós, saludos, parfait, d'accord, au revoir, cordialement
    perfeito, beleza, entendi, ótimo, tchau, ок, хорошо, отлично, понятно, ясно, супер, до свидания
    no thanks, no thank you, nein danke, no gracias, non merci, não obrigado, нет спасибо
""")
# These count only after a greeting or thanks.
ADDITIONS = _phrases("""
    there, all, team, everyone, everybody, guys, folks, bot, tutee, again, friend, mate, bro, support, a lot, so much
    very much, so very much, a bunch, a million, in advance, anyway, for that, for this, for all, for everything
    for the help, for your help, for helping, for helping me, for the answer, for your answer, for the info
    for the information, for your time, for the reply, your help, the help
    zusammen, leute, ihr, schön, sehr, dir, ihnen, euch, im voraus, vorab, für die hilfe, für deine hilfe, für die info
    a todos, equipo, de antemano, por la ayuda, por tu ayuda, por su ayuda, por todo
    à tous, tout le monde, l'équipe, beaucoup, bien, d'avance, par avance, pour l'aide, pour ton aide, pour votre aide
    pessoal, gente, equipe, desde já, pela ajuda, всем, коллеги, ребята, большое, огромное, вам, тебе, заранее
    за помощь, за ответ
""")
# These change nothing at either end of a question, with or without a comma.
PLEAS = _phrases("""
    please, pls, plz, kindly, asap, urgently, as soon as possible, sir, madam, ma'am, bitte, por favor, porfa
    urgentemente, lo antes posible, cuanto antes, s'il vous plaît, s'il te plaît, svp, stp, au plus vite
    dès que possible, o quanto antes, пожалуйста, подскажите, скажите, срочно, как можно скорее
""")
# These are dropped only where they are set off from the question, as in "Urgent: ...".
ASIDES = _phrases("""
    urgent, very urgent, it's urgent, it is urgent, this is urgent, it's very urgent, it's quite urgent, help, help me
    I'm in a hurry, quick question, a quick question, one more question, another question, question, I have a question
    sorry, excuse me, sorry to bother you, oh, yes, and, also, btw, by the way
    dringend, es ist dringend, es eilt, eilig, hilfe, kurze frage, eine frage, ich habe eine frage, entschuldigung
    urgente, es urgente, muy urgente, es muy urgente, ayuda, una pregunta, tengo una pregunta, perdón, disculpa
    c'est urgent, c'est très urgent, petite question, une question, j'ai une question, pardon, désolé, excusez-moi
    é urgente, é muito urgente, ajuda, uma pergunta, uma dúvida, tenho uma dúvida, desculpe, desculpa, com licença
    это срочно, очень срочно, помогите, вопрос, у меня вопрос, есть вопрос, извините
""")
# With nothing else in the message, these of the asides only open a conversation.
CALLS_FOR_HELP = _phrases("""
    help, help me, question, quick question, I have a question, hilfe, ich habe eine frage, ayuda, tengo una pregunta
    j'ai une question, ajuda, tenho uma dúvida, помогите, у меня вопрос, есть вопрос
""")
# After one of these, a courtesy is what the question is about, as in "How do I say thanks".
QUOTING_WORDS = _words("""
    say says saying said mean means word phrase spell translate for is
    sagt sage sagen heißt bedeutet dice decir significa dit dire signifie diz dizer сказать значит слово
""")

QUESTION_WORDS = _words("""
    what what's whats where where's when when's who who's whom whose why how how's which
    wie wo wann wer warum wieso was welche welcher welches woher wohin wen wem
    qué cómo dónde cuándo quién cuál cuáles cuánto cuánta cuántos cuántas
    comment où quand qui pourquoi quel quelle quels quelles combien qu'est
    onde quando quem qual quais quanto quanta quantos quantas
    как где когда кто почему зачем что какой какая какое какие сколько куда откуда кому
""")
# Verbs that open a question which is answered by yes or no.
ASKING_VERBS = _words("""
    can could do does did is are will would should may have has
    kann können kannst darf muss gibt ist sind hat habe haben puedo puede puedes podemos hay tengo
    puis peut peux pouvez est posso pode podemos tem há можно могу есть нужно
""")
FIRST_PERSON = _words("I I'm I've I'd my we our ich mein meine je j'ai mon eu meu minha mi necesito quiero я мне мой")
ARTICLES = _words("a an the der die das dem den ein eine einem einen el la los las un una le les une o os um uma")
SUBJECTS = _words("you there it the man es wir ce on ли")
CONJUNCTIONS = _words("and also plus und außerdem y además et aussi e também и а ещё также")
# Pronouns by which a question leans on the one before it.
BACK_REFERENCES = _words("""
    it its that this they them those one ones dafür davon damit dazu eso esto ello ça cela isso disso ele ela
    это этого его её их он она оно они
""")
FOLLOW_UP_OPENINGS = _phrases("""
    and, but, what about, how about, and what about, and how about, same, the same, also, und, und was ist mit
    was ist mit, und wie ist es, y, y qué hay de, et, et qu'en est-il, e, e quanto a, а, и, а как насчёт, как насчёт
    а что насчёт
""")
PREPOSITIONS = _words("""
    on in for at with from to under via during auf unter für bei mit am im aus en para con desde sur pour avec sous
    dans à au no na em com на в для с из под
""")

# A wish for a person holds one of HUMANS, or one of HELPERS with a verb of contact. The rest of it is from the lists.
HUMANS = _words("""
    human humans agent operator representative executive assistant person mensch menschen mitarbeiter mitarbeiterin
    humano humana agente operador persona humain conseiller opérateur personne atendente pessoa
    человек человека человеком человеку оператор оператора оператором оператору сотрудником специалистом
""")
HELPERS = _words("someone somebody anyone staff support service care jemandem jemand alguien quelqu'un alguém кем")
CONTACT_VERBS = _words("""
    talk speak chat connect transfer put get reach contact escalate
    sprechen reden verbinden verbinde hablar pásame comunícame ponme parler passez passe falar conversar
    поговорить связаться соедините соедини позовите позови переключите переключи свяжите пообщаться
""")
WISH_WORDS = _words("""
    I I'd I'm wanna want need would like a an some real live actual being customer now just to with
    ich will möchte brauche ein einen einem einer echten echter echte richtigen mit
    quiero quisiera necesito un una con de verdad je veux voudrais souhaite j'aimerais j'ai besoin d'un d'une une vrai
    vraie avec eu quero queria gostaria preciso um uma com verdade я хочу нужен мне живой живым живого с со
""")
# With a verb of contact, a wish may be put as a question. Without one, these words would let "Are you human?" pass.
REQUEST_WORDS = _words("""
    can could may how do let me you your the through is it possible there way from in instead directly
    kann könnte können kannst du sie mich wie puedo puede puedes podría cómo puis peux est ce que moi comment
    posso como можно могу ли как меня нибудь то на
""")


def opens_question(keys: Phrase) -> bool:
    """Say whether some words begin as a question does. A verb needs its subject, or "and have lunch" would count."""
    if len(keys) < 2:
        return False
    return keys[0] in QUESTION_WORDS or (keys[0] in ASKING_VERBS and (keys[1] in FIRST_PERSON or keys[1] in SUBJECTS))
