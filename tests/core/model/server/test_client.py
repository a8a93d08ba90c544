"""What is sent to a server, and what its operator is told when that fails."""

import asyncio

import pytest

from core.errors import TuteeError
from core.model.server import client
from core.model.server.client import ServerClient, check_server
from core.settings import Settings, load_settings
from tests.fakes.model_server import MODEL
from tests.fakes.server import DROP

KEY = "sk-very-secret"


def settings_for(server, **others):
    return Settings(_env_file=None, **{"model_url": server.root, "model": MODEL} | others)


def complete_twice(server):
    """Return the parameters of each request that the second of two completions took."""

    async def run():
        asking, messages = ServerClient(settings_for(server)), [{"role": "user", "content": "Hi"}]
        await asking.complete(messages, 5, 40)
        server.calls.clear()
        await asking.complete(messages, 5, 40)
        await asking.close()

    asyncio.run(run())
    return [set(request) - {"model", "messages"} for request in server.requests]


@pytest.mark.parametrize(
    ("refusals", "lost"),
    [
        ({}, set()),
        ({"n": (400, "n_cmpl cannot be greater than the number of slots")}, {"n"}),
        ({"n": (500, "Only one completion choice is allowed")}, {"n"}),
        ({"reasoning_effort": (422, "Invalid:\nreasoning_effort\n")}, {"reasoning_effort"}),
        (
            {
                "chat_template_kwargs": (400, "Unknown parameter: 'chat_template_kwargs'."),
                "temperature": (400, "Unsupported value: 'temperature' does not support 0.9 with this model."),
                "max_tokens": (400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
            },
            {"chat_template_kwargs", "temperature", "max_tokens"},
        ),
    ],
)
def test_only_the_parameters_that_a_server_refuses_are_left_out_from_then_on(model_server, refusals, lost):
    model_server.refusals = refusals
    renamed = {"max_completion_tokens"} if "max_tokens" in lost else set()
    assert complete_twice(model_server) == [set(client.OPTIONAL) - lost | renamed]


def test_a_request_that_is_refused_for_its_text_costs_later_ones_no_parameter(model_server):
    async def run():
        asking, messages = ServerClient(settings_for(model_server)), [{"role": "user", "content": "Hi"}]
        model_server.refusals = {"messages": (400, "The prompt is too long.")}
        with pytest.raises(TuteeError, match="HTTP 400"):
            await asking.complete(messages, 5, 40)
        model_server.refusals = {}
        await asking.complete(messages, 5, 40)
        await asking.close()

    asyncio.run(run())
    assert set(client.OPTIONAL) <= set(model_server.requests[-1])


@pytest.mark.parametrize("key", [None, KEY])
def test_no_openai_variable_reaches_the_server_or_chooses_it(model_server, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "foreign")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer foreign\nX-Token: foreign")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model_server.url}/foreign")
    model_server.key = key
    assert check_server(settings_for(model_server, model_key=key)) == MODEL
    assert model_server.headers_seen and "foreign" not in str(model_server.headers_seen)


def test_a_servers_only_model_needs_no_name_and_a_size_is_only_a_name(model_server):
    unnamed = Settings(_env_file=None, model_url=model_server.root)
    assert check_server(unnamed) == MODEL
    model_server.models.append("large")
    assert check_server(settings_for(model_server, model="large")) == "large"
    with pytest.raises(TuteeError, match="has 2 models: set TUTEE_MODEL"):
        check_server(unnamed)


def test_each_failure_names_its_fix_and_no_secret(model_server, monkeypatch):
    def problem(**others):
        with pytest.raises(TuteeError) as caught:
            check_server(settings_for(model_server, **{"model_key": KEY} | others))
        assert "secret" not in str(caught.value)
        return str(caught.value)

    model_server.key = KEY
    assert "correct TUTEE_MODEL_KEY" in problem(model_key="another-secret")
    assert "correct TUTEE_MODEL_KEY" in problem(model_url=model_server.root.replace("//", "//ada:secret@"))
    assert "TUTEE_MODEL is its name" in problem(model="other")
    assert "ends in /v1" in problem(model_url=model_server.url)
    for faults, advice in [((503, 503), "loading"), ((402,), "quota"), ((200,), "OpenAI-compatible")]:
        model_server.fail("completions", *faults)
        assert advice in problem()
    model_server.fail("completions", DROP, DROP)
    assert "cannot be reached" in problem()
    model_server.is_answering.clear()
    monkeypatch.setattr(client, "DEADLINE_SECONDS", 0.1)
    assert "no reply within 0.1 s" in problem()


def test_a_redirect_is_not_followed(model_server):
    model_server.headers = lambda: {"Location": f"{model_server.root}/chat/completions"}
    model_server.fail("completions", 307)
    with pytest.raises(TuteeError, match="HTTP 307"):
        check_server(settings_for(model_server))
    assert not model_server.requests


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("model_url", "localhost:8080/v1"),
        ("model_url", "http:///v1"),
        ("model_url", "http://ada:secret/v1"),
        ("model_url", "http://localhost /v1"),
        ("model_key", "secret\n"),
        ("model_key", "sécret"),
        ("learning", "paper"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_by_name(name, value):
    with pytest.raises(TuteeError, match=f"TUTEE_{name.upper()} is not valid") as caught:
        load_settings(**{"model_url": "http://localhost/v1", name: value})
    assert "cret" not in str(caught.value)
