"""Builds the image, and teaches a lesson through its worker and bots, as the Compose file configures them.

Run it as root from the project's root, on a host with Debian's `buildah` and `debootstrap`:

    python -m deploy.check_image

The models are tiny, and the platforms are the tests' fakes. Redis runs on the host, with its service's options.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from deploy.buildah import Buildah, Service
from tests.support.compose import PASSWORD, read_services, start_redis_service
from tests.support.tiny import save_compilable_backbone, save_tiny_encoder
from tests.support.world import World

STOP_SECONDS = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--wheels", type=Path, help="a folder with torch's CPU build, to use in place of its download")
    wheels = parser.parse_args().wheels
    if os.geteuid() or not (shutil.which("buildah") and shutil.which("debootstrap")):
        sys.exit("This needs root and two programs: `apt-get install buildah debootstrap`, and run it with sudo.")
    if wheels and not any(wheels.glob("torch-*.whl")):
        sys.exit(f"{wheels} holds no wheel of torch: name another folder, or leave --wheels out.")
    with tempfile.TemporaryDirectory(prefix="tutee-image-") as name:
        folder = Path(name)
        folder.chmod(0o755)  # The image's user reads the models from here.
        buildah = Buildah(folder)
        with step("Making a base image"):
            buildah.make_base()
        with step("Building the image"):
            buildah.build(read_services("compose.yml")["worker"], wheels and wheels.absolute())
        check(buildah, folder)
    print("The image works.")


def check(buildah: Buildah, folder: Path) -> None:
    """Teach on each platform, replace every container, and ask again."""
    save_compilable_backbone(folder / "models/backbone")
    save_tiny_encoder(folder / "models/encoder")
    subprocess.run(["chmod", "-R", "a+rX", folder / "models"], check=True)
    with World(folder, model="/models/backbone", encoder="/models/encoder", max_tokens=8) as world:
        services = start_redis_service(world, MODELS_DIR=str(folder / "models"))
        with step("Teaching a lesson on each platform"), running(buildah, world, services) as containers:
            invite = buildah.command_in(containers["telegram"], services["telegram"], "tutee", "invite")
            code = subprocess.check_output(invite, env=buildah.environment, text=True).partition("start=")[2].strip()
            people = world.telegram_user(), world.slack_user()
            assert "You own this bot now" in people[0].command(f"start {code}")
            for person in people:
                assert len(person.asks("Hello").candidates) == 5
                person.says("Hi there")
            world.wait_until_learned()

        kernels = modification_times(buildah.volume_folder("cache"), "*.nbc")
        assert kernels, "No compiled kernel is in the volume."
        with step("Asking new containers"), running(buildah, world, services):
            for person in people:
                assert person.asks("hello").taught == ["Hi there"]
        assert modification_times(buildah.volume_folder("cache"), "*.nbc") == kernels, "Kernels were compiled again."
        secrets = (PASSWORD, *(value for name, value in world.settings.items() if name.endswith("_token")))
        assert not [text for text in (*secrets, "start=", "Hi there", "Traceback") if text in world.logs()]


@contextmanager
def running(buildah: Buildah, world: World, services: Mapping[str, Service]) -> Iterator[dict[str, str]]:
    """Run each service in a new container until the block ends, and check that it is healthy and stops well."""
    containers, processes = {name: buildah.new_container() for name in services}, []
    files = {name: modification_times(buildah.files_of(container), "*") for name, container in containers.items()}
    try:
        for name, service in services.items():
            command = buildah.command_in(containers[name], service, *buildah.entry_point(), *service["command"])
            processes.append(world.spawn(name, command, buildah.environment))
        for process in processes:
            world.wait_until_ready(process)
        yield containers
        for name, service in services.items():
            command = buildah.command_in(containers[name], service, *service["healthcheck"]["test"][1:])
            subprocess.run(command, env=buildah.environment, check=True, stdout=subprocess.DEVNULL)
    finally:
        for process in processes:
            ask_to_stop(process)
        codes = [process.wait(STOP_SECONDS) for process in processes]
    assert not any(codes), f"The services ended with {codes}:\n{world.logs()}"
    for name, container in containers.items():
        written = modification_times(buildah.files_of(container), "*").items() - files[name].items()
        assert not written, f"{name} wrote outside its volumes: {sorted(written)}"
        buildah("rm", container)


def ask_to_stop(process: subprocess.Popen[bytes]) -> None:
    """Send SIGTERM to a container's command, as Docker does. If buildah itself got it, it would kill the command."""
    with suppress(psutil.NoSuchProcess):
        descendants = psutil.Process(process.pid).children(recursive=True)
        next((each for each in descendants if each.name() == "tutee"), process).terminate()


def modification_times(folder: Path, pattern: str) -> dict[str, int]:
    """Return when each file changed last. Empty ones are left out, since buildah makes some to mount others on."""
    files = (path for path in folder.rglob(pattern) if not path.is_symlink() and path.is_file())
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in files if path.stat().st_size}


@contextmanager
def step(title: str) -> Iterator[None]:
    print(f"{title}...", flush=True)
    started = time.monotonic()
    yield
    print(f"That took {time.monotonic() - started:.0f} s.", flush=True)


if __name__ == "__main__":
    main()
