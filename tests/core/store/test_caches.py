"""Which checkpoints are kept."""

from core.store.lessons.caches import worth_keeping


def test_checkpoints_thin_out_with_age():
    kept = set()
    for number in range(1, 5001):
        kept = worth_keeping([*kept, number], room=100)
    assert {4997, 4998, 4999, 5000} <= kept and len(kept) < 20
    assert any(4000 < number < 4900 for number in kept)
