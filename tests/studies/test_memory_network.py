"""The network and its objectives, against the equations written out one network and one question at a time."""

from dataclasses import replace

import pytest
import torch

from studies.memory_network.network import MemoryNetwork
from studies.memory_network.objectives import ENTROPY_BONUS, Experience, Method, Objective, losses

N, B, M, C, F, V = 2, 5, 4, 3, 4, 9
ANSWERS = torch.eye(V)[:C]


def seeded():
    return torch.Generator().manual_seed(0)


@pytest.fixture
def network():
    """No weight is left at zero or the identity, where a mistake could hide."""
    network, generator = MemoryNetwork.untaught(ANSWERS, range(N)), seeded()
    for weights in (network.embedding, network.rotations, network.mark, network.baseline):
        weights.data += 0.1 * torch.randn(weights.shape, generator=generator)
    return network


@pytest.fixture
def seen():
    generator = seeded()
    stories = torch.randint(1, 3, (N, B, M, V), generator=generator).float()
    stories[:, 0, 2:] = 0  # a short story
    return Experience(
        stories,
        questions=torch.randint(2, (N, B, V), generator=generator).float(),
        given=torch.randint(C, (N, B), generator=generator),
        chances=torch.full((N, B), 1e-6),
        rewards=torch.tensor([[1, 0, 0, 1, 0]] * N),
        feedback=torch.randint(F, (N, B), generator=generator),
        wordings=torch.randint(2, (F, V), generator=generator).float(),
        frequencies=torch.tensor([[5.0, 1, 2, 3]] * N),
    )


def equations(network, seen, n, b, mark_only=False):
    """Gives u2, the probabilities of the answers, and the scores of the wordings."""
    a, r, beta = network.embedding[n].T, network.rotations[n], network.mark[n, 0]
    m = [a @ bag for bag in seen.stories[n, b] if bag.any()]
    u = a @ seen.questions[n, b]
    for hop in range(2):
        p = torch.stack([u @ m_i for m_i in m]).softmax(0)
        u = r[hop] @ (sum(p_i * m_i for p_i, m_i in zip(p, m, strict=True)) + u)
    p = torch.stack([u @ (a @ y) for y in ANSWERS]).softmax(0)
    o3 = sum(p[i] * (a @ y + beta * (seen.given[n, b] == i)) for i, y in enumerate(ANSWERS))
    u3 = r[2] @ (p[seen.given[n, b]] * beta if mark_only else o3 + u)
    return u, p, torch.stack([u3 @ (a @ x) for x in seen.wordings])


def loss(network, objective, seen):
    return losses(network, [Method(objective, dropout=0)] * N, seen, seeded())


def belief_in_given(network, seen):
    log_beliefs = network.answer(network.read(seen.stories, seen.questions))
    return log_beliefs.gather(2, seen.given[..., None])[..., 0].exp()


@pytest.mark.parametrize("mark_only", [(False, True), (True, False)])
def test_the_three_hops_follow_the_equations(network, seen, mark_only):
    u2 = network.read(seen.stories, seen.questions)
    ours = u2, network.answer(u2).exp(), network.predict(u2, seen.given, seen.wordings, torch.tensor(mark_only))
    for n in range(N):
        for b in range(B):
            expected = equations(network, seen, n, b, mark_only[n])
            torch.testing.assert_close([each[n, b] for each in ours], expected, atol=1e-4, rtol=1e-4)


def test_networks_can_share_their_questions(network, seen):
    stories, questions = seen.stories[:1], seen.questions[:1]
    copied = network.read(stories.repeat(N, 1, 1, 1), questions.repeat(N, 1, 1))
    torch.testing.assert_close(network.read(stories, questions), copied)


def test_an_untaught_network_favours_no_answer(seen):
    beliefs = belief_in_given(MemoryNetwork.untaught(ANSWERS, range(N)), seen)
    torch.testing.assert_close(beliefs, torch.full((N, B), 1 / C))


def test_dropout_has_a_rate_for_each_network(network):
    dropped = network.with_dropout(torch.tensor([0, 0.5]), seeded()).embedding
    assert dropped[0].equal(network.embedding[0])
    assert (dropped[1] / network.embedding[1]).unique().tolist() == [0, 2]


def test_imitation_repeats_every_answer_and_rbi_the_rewarded_ones(network, seen):
    surprise = -belief_in_given(network, seen).log()
    torch.testing.assert_close(loss(network, Objective.IMITATION, seen), surprise.sum(1) / B)
    torch.testing.assert_close(loss(network, Objective.RBI, seen), (surprise[:, 0] + surprise[:, 3]) / B)


def test_fp_is_the_cross_entropy_of_the_teachers_words(network, seen):
    expected = 0
    for b in range(B):
        odds = seen.frequencies[1] * equations(network, seen, 1, b)[2].exp()
        expected -= (odds[seen.feedback[1, b]] / odds.sum()).log() / B
    torch.testing.assert_close(loss(network, Objective.FP, seen)[1], expected)


def test_rbi_with_fp_is_their_sum(network, seen):
    apart = loss(network, Objective.RBI, seen) + loss(network, Objective.FP, seen)
    torch.testing.assert_close(loss(network, Objective.RBI | Objective.FP, seen), apart)


@pytest.mark.parametrize(
    ("objective", "reads"),
    [
        (Objective.IMITATION, set()),
        (Objective.RBI, {"rewards"}),
        (Objective.REINFORCE, {"rewards"}),
        (Objective.FP, {"feedback"}),
    ],
)
def test_an_objective_reads_only_its_own_signal(network, seen, objective, reads):
    changes = {"rewards": 1 - seen.rewards, "feedback": (seen.feedback + 1) % F}
    before = loss(network, objective, seen)
    after = {name: loss(network, objective, replace(seen, **{name: value})) for name, value in changes.items()}
    assert {name for name in changes if not after[name].equal(before)} == reads


@pytest.mark.parametrize("chance", [1e-6, 1.0])
def test_reinforce_follows_the_policy_gradient(network, seen, chance):
    """Answers that have become less likely than when they were given count for less."""
    seen, gain, error = replace(seen, chances=torch.full((N, B), chance)), 0, 0
    for b in range(B):
        u2, p, _ = equations(network, seen, 0, b)
        advantage = seen.rewards[0, b] - (u2.detach() @ network.baseline[0, :, 0]).sigmoid()
        belief = p[seen.given[0, b]]
        gain += min(1, belief.item() / chance) * advantage.item() * belief.log() - ENTROPY_BONUS * (p @ p.log())
        error += advantage**2
    weights = network.embedding, network.baseline
    ours = torch.autograd.grad(loss(network, Objective.REINFORCE, seen)[0], weights)
    torch.testing.assert_close(ours, torch.autograd.grad((error - gain) / B, weights))
