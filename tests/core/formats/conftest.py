import json

import pytest

from core.formats.reading import Options, read


@pytest.fixture
def reads(tmp_path):
    """Saves bytes, text or else JSON under a name, and reads that file."""

    def reads(name, content, **options):
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()
        (tmp_path / name).write_bytes(content)
        return read(tmp_path / name, Options(**options))

    return reads
