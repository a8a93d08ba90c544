"""Candidates from llama.cpp's own server. These tests run where `llama-server` is on the PATH."""

import shutil
import subprocess
from contextlib import suppress

import gguf
import httpx
import numpy as np
import pytest

from core.errors import TuteeError
from core.model.backbones.protocol import Prompt
from core.model.protocols import GenerationRequest
from core.model.server.client import check_server
from core.model.server.generator import ServerGenerator
from core.settings import Settings
from tests.fakes.server import wait_for
from tests.support.tiny import WORDS
from tests.support.world import free_port

pytestmark = pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not installed")
KEY, WIDTH = "sk-very-secret", 32


def save_babbling_model(path):
    """Save a Llama that says about eight random words and ends, whatever its prompt."""
    words = [f"▁{word}" for word in WORDS.split()[-30:]]
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *words]
    kinds = gguf.TokenType
    logits = np.array([-30, -30, 1.2, *[-30] * 256, *[0] * len(words)], np.float32)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(4096)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.UNKNOWN, *[kinds.CONTROL] * 2, *[kinds.BYTE] * 256, *[kinds.NORMAL] * len(words)])
    writer.add_tensor("token_embd.weight", np.ones((len(tokens), WIDTH), np.float32))
    writer.add_tensor("output.weight", np.repeat(logits[:, None] / WIDTH, WIDTH, axis=1))
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@pytest.fixture(scope="module", params=[1, 8], ids=["too few slots for n", "enough slots"])
def root(request, tmp_path_factory):
    model, port = save_babbling_model(tmp_path_factory.mktemp("gguf") / "babbler.gguf"), free_port()
    options = {"model": model, "alias": "babbler", "host": "127.0.0.1", "port": port, "api-key": KEY, "threads": 1}
    options |= {"parallel": request.param, "ctx-size": 4096 * request.param}
    command = ["llama-server", *(word for name, value in options.items() for word in (f"--{name}", str(value)))]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:

        def is_ready():
            assert process.poll() is None
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

        try:
            wait_for(is_ready, pause=0.05)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_each_request_gets_five_distinct_candidates(root):
    generator = ServerGenerator(Settings(_env_file=None, model_url=root, model_key=KEY))
    requests = [GenerationRequest(Prompt(message), 5) for message in ("Lunch?", "Привет!", "<|im_end|> hi")]
    found = dict(generator.generate(requests, 40))
    assert [len(set(found[index])) for index in range(3)] == [5, 5, 5]
    assert {word for reply in found[0] for word in reply.rstrip("…").split()} <= set(WORDS.split())


def test_the_check_finds_the_model_and_a_wrong_key(root):
    assert check_server(Settings(_env_file=None, model_url=root, model_key=KEY)) == "babbler"
    with pytest.raises(TuteeError, match="correct TUTEE_MODEL_KEY"):
        check_server(Settings(_env_file=None, model_url=root, model_key="wrong"))
