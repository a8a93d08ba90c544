"""Shortcuts for tests that import a sheet and look at what the bot then gives."""

from core.domain.answers import Answers, LogInMemory
from core.domain.lessons import Lesson


def sheet(rows):
    """Return the lessons that a reader makes of a sheet, given as a dictionary of questions and answers."""
    return [Lesson(question, answer, source="sheet") for question, answer in rows.items()]


def given_lessons(log):
    """Return the lessons that the bot gives for each message that has any."""
    answers = Answers(LogInMemory(log))
    return {each.message: given for each in log if each.message and (given := answers.given_for(each))}


def replies(log):
    """Return what the bot gives for each message. Variants are joined by a slash."""
    return {message: "/".join(sorted(x.reply for x in given)) for message, given in given_lessons(log).items()}
