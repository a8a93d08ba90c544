"""Builds and runs the image with buildah, which needs neither a Docker engine nor a registry of images."""

import json
import os
import shutil
import ssl
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Service = Mapping[str, Any]  # as Compose reads it
BASE, IMAGE = "localhost/tutee-base", "localhost/tutee"
BASE_PACKAGES = "python3,python3-venv,python-is-python3,ca-certificates"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


class Buildah:
    """All images and containers lie in one folder, so deleting that leaves nothing behind."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._command = ["buildah", "--storage-driver=vfs", f"--root={folder}/storage", f"--runroot={folder}/run"]
        self.environment = os.environ | {"BUILDAH_ISOLATION": "chroot", "TMPDIR": str(folder)}

    def __call__(self, *arguments: object) -> str:
        """Run a command of buildah, and return what it prints."""
        command = [*self._command, *map(str, arguments)]
        return subprocess.check_output(command, env=self.environment, text=True).strip()

    def make_base(self) -> None:
        """Make an image of Debian 12 and its Python 3.11, in which pip trusts the certificates that this host does."""
        container = self("from", "scratch")
        root = self.files_of(container)
        options = ["--variant=minbase", f"--include={BASE_PACKAGES}"]
        subprocess.run(["debootstrap", *options, "bookworm", root], check=True, stdout=subprocess.DEVNULL)
        shutil.rmtree(root / "var/cache/apt/archives")
        shutil.copy(ssl.get_default_verify_paths().cafile or CERTIFICATES, root / CERTIFICATES.lstrip("/"))
        (root / "etc/pip.conf").write_text(f"[global]\ncert = {CERTIFICATES}\n")
        self("config", "--env", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", container)
        self("commit", "--quiet", "--rm", container, BASE)

    def build(self, service: Service, wheels: Path | None) -> None:
        """Build a service's image on the base. `wheels` is a folder with torch's CPU build, to use for its download."""
        build, context = service["build"], Path(service["build"]["context"])
        arguments = build["args"] | {"BASE": BASE} | ({"TORCH_SOURCE": "--find-links /wheels"} if wheels else {})
        options = [f"--build-arg={name}={value}" for name, value in arguments.items()]
        options += [f"--volume={wheels}:/wheels:ro"] if wheels else []
        options += ["--pull-never", f"--tag={IMAGE}", f"--file={context / build['dockerfile']}"]
        subprocess.run([*self._command, "build", *options, context], env=self.environment, check=True)

    def new_container(self) -> str:
        return self("from", "--pull-never", IMAGE)

    def files_of(self, container: str) -> Path:
        return Path(self("mount", container))

    def entry_point(self) -> list[str]:
        return list(json.loads(self("inspect", "--type", "image", IMAGE))["OCIv1"]["config"]["Entrypoint"])

    def command_in(self, container: str, service: Service, *command: str) -> list[str]:
        """Return the command line that runs a command in a container, with what Compose gives that service."""
        options = [f"--env={name}={value}" for name, value in service["environment"].items()]
        options += [f"--cap-drop={capability}" for capability in service["cap_drop"]]
        for volume in service.get("volumes", ()):
            source = volume["source"] if volume["type"] == "bind" else self._volume(container, volume)
            options.append(f"--volume={source}:{volume['target']}:{'ro' if volume.get('read_only') else 'rw'}")
        return [*self._command, "run", *options, container, "--", *command]

    def volume_folder(self, name: str) -> Path:
        return self._folder / "volumes" / name

    def _volume(self, container: str, volume: Mapping[str, str]) -> Path:
        """Return a named volume's folder. As in Docker, a new one is a copy of the image's, with the same owner."""
        if not (folder := self.volume_folder(volume["source"])).exists():
            folder.parent.mkdir(exist_ok=True)
            subprocess.run(["cp", "-a", self.files_of(container) / volume["target"].lstrip("/"), folder], check=True)
        return folder
