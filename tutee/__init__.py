"""The command line, which wires the rest together, and the way in from Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.model.responder import Responder


def load(**settings: Any) -> "Responder":
    """A persona that has had no lesson, in this process. Settings are named in lower case, without TUTEE_."""
    from core.model.setup.progress import as_sentences, reporting_to, show_on_terminal
    from core.settings import load_settings

    loaded = load_settings(**settings)  # This comes first, since the hub's client reads its variables on import.

    from core.model.shared_models import Models, SharedModels

    with reporting_to(as_sentences(show_on_terminal)):
        return (Models.with_server(loaded) if loaded.model_url else SharedModels(loaded)).new_persona()
