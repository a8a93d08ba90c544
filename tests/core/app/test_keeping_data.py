"""Erasure."""

from tests.support.chats import ChatUser, channel
from tests.support.world import World, everything_in


def test_erasing_a_person_spares_their_colleagues(store):
    ada, bob = ChatUser(store, "ada", channel()), ChatUser(store, "bob", channel())
    ada.teaches("Hello", "quokka in the team")
    bob.teaches("Bye", "See you")
    alone = ChatUser(store, "ada")
    alone.teaches("Hello", "quokka in private")
    alone.says("/erase yes")
    assert b"quokka" not in everything_in(store.client)
    assert [lesson.reply for lesson in bob.lessons] == ["See you"]


def test_erased_text_leaves_the_disk(folder, tiny):
    def on_disk():
        return b"".join(path.read_bytes() for path in (folder / "data").rglob("*") if path.is_file())

    with World(folder, private=True, **tiny) as laptop:
        laptop.run("chat", input="Password?\nquokka\n")
        assert b"quokka" in on_disk()
        laptop.run("chat", input="/erase yes\n")
        assert b"quokka" not in on_disk()
        assert laptop.run("export").stdout == ""
