"""The Compose files, as Compose itself reads them. That needs no Docker engine."""

import asyncio
import json
import subprocess
from functools import cache

from platformdirs import user_cache_path
from rattler import VirtualPackage, install, solve

from tests.support.stores import InspectedStore
from tests.support.world import ROOT

PASSWORD = "hunter2"


@cache
def _program():
    prefix = user_cache_path("tutee") / "compose"

    async def fetch():
        packages = await solve(["conda-forge"], ["docker-compose"], virtual_packages=VirtualPackage.detect())
        await install(packages, prefix, show_progress=False)

    if not any(prefix.rglob("docker-compose")):
        asyncio.run(fetch())
    return next(path for path in prefix.rglob("docker-compose") if path.is_file())


def read_services(*files, **variables):
    """Return the services of some files in deploy/, as they are with these variables in .env."""
    options = [word for name in files for word in ("-f", ROOT / "deploy" / name)]
    options += ["--env-file", ROOT / ".env.example", "--profile", "*"]
    command, env = [_program(), *options, "config", "--format", "json"], {"REDIS_PASSWORD": PASSWORD} | variables
    return json.loads(subprocess.check_output(command, env=env))["services"]


def start_redis_service(world, **variables):
    """Restart a world's Redis with the options of that service, and return the others, with the world's settings."""
    settings = {f"TUTEE_{name.upper()}": str(value) for name, value in world.settings.items()}
    services = read_services("compose.yml", **settings | variables)
    world.redis.kill()
    world.redis.options = services.pop("redis")["command"][1:]
    world.redis.url = world.redis.url.replace("//", f"//:{PASSWORD}@")
    world.redis.start()
    world.store = InspectedStore(world.redis.url)
    address = f"127.0.0.1:{world.redis.port}"  # in place of its name in Compose's network
    for service in services.values():
        service["environment"] = {k: v.replace("redis:6379", address) for k, v in service["environment"].items()}
    return services
