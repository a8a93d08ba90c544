"""tutee as it is shipped: the wheel, a git URL, and the Compose files."""

import site
import subprocess
import sys

import pytest

from core.store.queues.work import JOB_SECONDS
from tests.support.compose import read_services, start_redis_service
from tests.support.world import ROOT, World

pytestmark = pytest.mark.slow


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def install_tutee(folder, source):
    """Into a fresh environment, which borrows the dependencies of this one but not its tutee."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-deps", source)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    assert run(folder / "bin/python", "-Pc", "import core; print(core.__file__)", cwd=folder).startswith(str(packages))
    return folder / "bin"


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    return install_tutee(folder / "venv", *folder.glob("*.whl"))


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    return install_tutee(tmp_path_factory.mktemp("git") / "venv", f"git+file://{ROOT}")


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_chat_runs_on_a_machine_without_redis(request, source, folder, tiny):
    programs = request.getfixturevalue(source)
    with World(folder, private=True, **tiny) as laptop:
        env = laptop.environment() | {"PYTHONPATH": "", "PATH": str(programs), "XDG_CACHE_HOME": str(folder / "cache")}
        output = run(programs / "tutee", "chat", input="Hello\nHi there\nhello\n", env=env, cwd=folder)
    assert "1. Hi there   (taught)" in output


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_every_file_of_the_packages_is_installed(request, source):
    (installed,) = request.getfixturevalue(source).parent.glob("lib/*/site-packages")
    files = run("git", "ls-tree", "-r", "--name-only", "HEAD", "bots", "core", "tutee", "workers", cwd=ROOT).split()
    assert "core/messages/en.toml" in files
    assert not [name for name in files if (ROOT / name).exists() and not (installed / name).exists()]


def test_the_compose_files_are_safe_to_scale():
    services = read_services("compose.yml", "compose.gpu.yml", "compose.second-gpu.yml")
    for service in services.values():
        assert service["restart"] == "unless-stopped" and service["healthcheck"]["test"]
        assert "ports" not in service and "container_name" not in service
    images = [service.get("image", f"tutee-{name}") for name, service in services.items()]
    assert len(set(images)) == len(images)  # Two builds of one name would race.
    assert services["worker"]["stop_grace_period"] == "5m10s" and JOB_SECONDS < 310
    assert not any(name.startswith("TUTEE_") and name.endswith("_TOKEN") for name in services["worker"]["environment"])
    cards = [services[name]["deploy"]["resources"]["reservations"]["devices"] for name in ("worker", "worker-gpu1")]
    assert [card["device_ids"] for (card,) in cards] == [["0"], ["1"]]
    assert services["worker-gpu1"]["build"]["args"] == services["worker"]["build"]["args"] == {"TORCH": "cuda"}


def test_each_services_own_command_and_environment_teach(from_wheel, world):
    checks = []
    for name, service in start_redis_service(world).items():
        env = service["environment"] | {"PATH": str(from_wheel), "HOME": str(world.folder)}
        world.wait_until_ready(world.spawn(name, ["tutee", *service["command"]], env))
        checks.append((service["healthcheck"]["test"][1:], env))

    for ada in (world.telegram_user(), world.slack_user()):
        ada.teaches("Hello", "Hi there")
        assert ada.says("hello").taught == ["Hi there"]
    for command, env in checks:
        run(*command, env=env, cwd=world.folder)
