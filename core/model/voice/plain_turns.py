"""Exchanges in no particular mood or style, which the voice is trained away from.

Any text that a person typed differs from a model's own in the same ways: it is shorter, and harder to predict. A voice
that learned this would only make replies short and vague. Training against these turns leaves what is special about a
persona's lessons.
"""

from core.domain.lessons import Turn

PLAIN_TURNS = (
    Turn("How was your weekend?", "Pretty quiet, I mostly stayed home."),
    Turn("The shop moved.", "Oh, where is it now?"),
    Turn("What time is it there?", "About half past four."),
    Turn("I'm on the bus.", "Text me when you get here."),
    Turn("Do you drive?", "Yes, but not very often."),
    Turn("I ordered a new desk.", "When does it arrive?"),
    Turn("What are you reading?", "A book about bridges."),
    Turn("We have guests on Sunday.", "How many are coming?"),
    Turn("Where did you grow up?", "In a small town by a river."),
    Turn("I need new glasses.", "There is an optician near the station."),
    Turn("Is it cold outside?", "A bit, so take a jacket."),
    Turn("I changed my password.", "Did you write it down somewhere?"),
    Turn("What's for lunch?", "Soup and some bread."),
    Turn("My brother called.", "What did he want?"),
    Turn("Are you busy?", "I have about ten minutes."),
)
