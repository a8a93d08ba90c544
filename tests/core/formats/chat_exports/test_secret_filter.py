"""What counts as a secret, and what an import does with one. The examples are model-labelled."""

import pytest

from core.domain.lessons import Turn
from core.formats.chat_exports.history import SECRET
from core.formats.chat_exports.secret_filter import holds_secret
from tests.core.formats.chat_exports.test_telegram_and_slack import chat, post, said
from tests.core.formats.files import pairs, zipped

# A line with ">>" has the text that came before, and then the text itself.
SECRETS = """
ring me on 07700 900456
+1 (202) 555-0143
06.39.98.12.34
电话是13800138000
write to ada@example.org
ada [at] example [dot] org
we are at 12 Mill Lane
Gartenstraße 8a
Calle Mayor 21, 2º
au 4 rue Pasteur
Rua das Flores, 310
ул. Садовая, д. 3
中山路18号
what's your address? >> 9 Broadway
4242 4242 4242 4242
GB82WEST12345698765432
your code is 73914
did the code come? >> 5120
310 552
код 4417
the PIN is 0000
the password is marmalade
Das Passwort lautet Kirsche
пароль: zima2020
wifi: Attic / t0pfl00r
what's the password? >> marmalade
¿y la contraseña? >> es girasol
the password is >> marmalade
use password marmalade there
the password is marmalade today
user ada, pass tulip22
¿la clave del wifi? >> girasol
marmalade is the wifi password
the password for example.org is marmalade
ghp_a1B2c3D4e5F6g7H8i9J0
https://example.org/join?pwd=a1b2c3
"""
HARMLESS = """
see you on 2024-03-09 at 14:00
from 9.00-17.30, since 01.02.2019
it sold for $1,200,000
about 2 500 000 people
update to 10.15.7 on 192.168.0.12
order #20240001 is late
https://example.org/items/123456789
git@example.org:team/app.git
ask @ada.l
it is 10 minutes down the road
ich bin weg 3 Tage
на улице 5 градусов
the total is 10450.25
I forgot my password
the password is on the fridge
my password is expired
what's the password? >> no idea, ask Bob
did you change the password? >> yes
the wifi is terrible
error code 5003
I wrote 3000 lines of code
"""


@pytest.mark.parametrize(("examples", "verdict"), [(SECRETS, True), (HARMLESS, False)], ids=["secret", "harmless"])
def test_what_counts_as_a_secret(examples, verdict):
    cases = [line.rpartition(" >> ") for line in examples.strip().splitlines()]
    assert [text for before, _, text in cases if holds_secret(text, [before]) != verdict] == []


TALK = [
    ("Ada", "Hi"),
    ("Bob", "Hello"),
    ("Ada", "Your number?"),
    ("Bob", "Sure"),
    ("Bob", "07700 900456"),
    ("Ada", "Thanks"),
    ("Bob", "What's the password?"),
    ("Ada", "marmalade"),
    ("Bob", "Got it"),
    ("Ada", "Tea?"),
    ("Bob", "Yes"),
    ("Ada", "Cake?"),
    ("Bob", "No"),
]
EXPORTS = {
    "result.json": chat(*(post(*each) for each in TALK)),
    "export.zip": zipped({"general/2024-01-01.json": [said(*each, at) for at, each in enumerate(TALK)]}),
    "chat.txt": "".join(f"09/03/2024, 08:15 - {name}: {text}\n" for name, text in TALK),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_secret_on_either_side_is_in_no_lesson_and_no_context(reads, name):
    reading = reads(name, EXPORTS[name], speaker="Bob")
    assert [(each.reply, each.context) for each in reading.lessons] == [
        ("Hello", ()),
        ("What's the password?", ()),
        ("Yes", ()),
        ("No", (Turn("Tea?", "Yes"),)),
    ]
    assert reading.skipped == {SECRET: 2} and "(--keep-secrets keeps them): 2." in reading.preview()
    kept = reads(name, EXPORTS[name], speaker="Bob", keep_secrets=True)
    assert (len(kept.lessons), kept.skipped) == (6, {})


def test_a_secret_that_is_quoted_or_continued_later_stays_out(reads):
    posts = [post("Bob", "ada@example.org"), post("Ada", "Tea?"), post("Bob", "Yes")]
    posts += [post("Bob", "Or this", reply_to_message_id=1), post("Ada", "Ok"), post("Bob", "Bye")]
    posts += [post("Ada", "The password is"), post("Ada", "marmalade"), post("Bob", "Thanks")]
    reading = reads("result.json", chat(*posts), speaker="Bob")
    assert pairs(reading) == [("Tea?", "Yes"), ("Ok", "Bye")] and "example.org" not in repr(reading)


def test_a_sheet_keeps_its_phone_numbers(reads):
    assert pairs(reads("faq.csv", "question,answer\nPhone?,07700 900456\n")) == [("Phone?", "07700 900456")]
