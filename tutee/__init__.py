"""The command line, which wires the rest together, and the way in from Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.model.persona_model import PersonaModel


def load(**settings: Any) -> "PersonaModel":
    """A persona that has had no lesson, in this process. Settings are named in lower case, without TUTEE_."""
    from core.model.shared_models import SharedModels
    from core.settings import load_settings

    return SharedModels(load_settings(**settings)).new_persona()
