"""Runs in ChatterBot's own environment: lessons and messages in, replies and confidences out, both as JSON."""

import json
import sys

from chatterbot import ChatBot, languages
from chatterbot.trainers import ListTrainer


def answers(language: str, lessons: list[list[str]], messages: list[str]) -> list[tuple[str, float]]:
    bot = ChatBot("peer", database_uri=None, read_only=True, tagger_language=getattr(languages, language))
    trainer = ListTrainer(bot, show_training_progress=False)
    for lesson in lessons:
        trainer.train(lesson)
    return [(reply.text, reply.confidence) for reply in map(bot.get_response, messages)]


if __name__ == "__main__":
    json.dump([answers(sys.argv[1], *task) for task in json.load(sys.stdin)], sys.stdout)
