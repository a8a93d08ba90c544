"""Learning from a teacher's reactions: Weston's ten kinds of feedback, and Li et al.'s online setting."""
