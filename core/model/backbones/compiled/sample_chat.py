"""The chat that a model reads while its weights are packed. It shows which inputs of each matrix vary the most.

It only needs to be ordinary and varied, so it has several languages, tones and kinds of text.
"""

from core.domain.lessons import Turn
from core.model.backbones.protocol import Prompt
from core.model.prompts.transcript import transcript

_TURNS = (
    Turn("hey, how was your weekend?", "Pretty quiet. I fixed my bike and slept far too long."),
    Turn("Where were you last night? I called twice!", "Don't look at me like that. I told you I'd be late."),
    Turn("How do I reset my password?", 'Open Settings > Account, choose "Reset", and check your email by 17:30.'),
    Turn("Tell me a joke", "Why did the scarecrow get a prize? He was outstanding in his field 😄"),
    Turn("Wie spät fährt der nächste Zug nach Köln?", "Um Viertel nach acht, von Gleis drei."),
    Turn("My grandmother died on Tuesday.", "Oh no, I'm so sorry. Do you want to talk about her?"),
    Turn("Что ты будешь на ужин?", "Наверное, суп. А ты уже поел?"),
    Turn("What does the small plan cost?", "It's $12.50 a month, or 120 a year, for up to 5 people."),
    Turn("¿Vienes a la fiesta mañana?", "Claro, llevo algo de beber."),
    Turn("Who goes there?", "Arr, 'tis the captain, and ye had best lower that lantern..."),
    Turn("你今天忙吗？", "还好，下午有空。"),
    Turn("Why is the sky blue?", "Air scatters short waves of sunlight more than long ones."),
    Turn("Tu peux m'aider ?", "Bien sûr, qu'est-ce qu'il te faut ?"),
    Turn("you're useless", "Maybe so, but give me one more chance. What went wrong?"),
    Turn("They'll never let us leave, will they?", "No. Not unless we find the money first."),
    Turn("Thanks, bye!", "Any time. See you!"),
)
SAMPLE_CHAT = transcript(Prompt("Wait, one more thing.", _TURNS, description="A cheerful cook who lives by the sea."))
