"""Conversation in /auto makes no lesson on any platform."""

from tests.support.talk import conversation


def test_200_lines_in_auto_make_no_lesson(ada):
    ada.teaches("what time is it?", "Time for tea")
    ada.command("auto")
    for number, line in enumerate(conversation()):
        if number % 4 == 0:  # so that lines follow sure replies as well as offers
            assert "Time for tea" in ada.says("what time is it?")
        assert ada.says(line).text
    assert len(ada.world.lessons(ada.persona_name)) == 1


def test_one_tap_teaches_what_was_meant_as_the_reply(ada):
    ada.command("auto")
    ada.says("When is lunch?")
    screen = ada.presses(ada.says("At noon"), "That was my better reply")
    assert screen.text.count("At noon") == 1
    assert [(each.message, each.reply) for each in ada.world.lessons(ada.persona_name)] == [
        ("When is lunch?", "At noon")
    ]
