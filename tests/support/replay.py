"""Compares the voice that the workers have stored with the one that a clean replay of the log gives."""

import safetensors.torch

from tests.support.world import newest_checkpoint


def stored_voice(store, learner, persona):
    return safetensors.torch.load(newest_checkpoint(store, learner, persona))["weights/voice"]


def replayed_voice(learner, lessons):
    return replay(learner, lessons).weights.tensors["voice"].detach()


def replay(learner, lessons):
    """Return the persona that one undisturbed worker would make of a log."""
    student = learner.new_persona()
    for lesson in lessons:
        student.remember([lesson], learner.encoder([lesson.message]))
        if lesson.trains:
            student.train(lesson)
    return student
