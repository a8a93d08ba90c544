"""Settings, from the environment or `.env`. `.env.example` explains each one."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from core.errors import TuteeError

MODEL_SIZES = {
    "small": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "medium": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "large": "HuggingFaceTB/SmolLM3-3B",
}
DEFAULT_ENCODERS = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "sentence-transformers/all-mpnet-base-v2",
)
ENV_FILE = ".env"


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _http_url(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("it should start with http:// or https://")
    try:
        is_readable = bool((parts := urlsplit(url)).hostname) and parts.port != 0 and not re.search(r"\s", url)
    except ValueError:  # Its message would quote a part of the address, which may be a password.
        is_readable = False
    if not is_readable:
        raise ValueError("it should look like http://host:port/path")
    return url.rstrip("/")


Commas = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
HttpUrl = Annotated[str, AfterValidator(_http_url)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TUTEE_",
        env_file=ENV_FILE,
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        hide_input_in_errors=True,
    )

    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = user_data_path("tutee")
    redis_url: SecretStr | None = None
    redis_may_lose_lessons: bool = False
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = "INFO"

    metrics_port: int | None = Field(default=None, ge=1, le=65535)
    metrics_host: str = "127.0.0.1"
    pacing: bool = True

    model_url: HttpUrl | None = None
    model_key: SecretStr | None = None
    model: str = "auto"
    encoder: Commas = Field(default=DEFAULT_ENCODERS, min_length=1)
    device: Annotated[str, BeforeValidator(str.lower)] = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    threads: int | None = Field(default=None, ge=1, le=1024)
    learning: Annotated[Literal["voice", "paper"], BeforeValidator(str.lower)] = "voice"
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    candidates: int = Field(default=5, ge=1, le=9)
    shuffle: bool = False
    max_tokens: int = Field(default=60, ge=4, le=512)

    telegram_token: SecretStr | None = None
    telegram_api_url: HttpUrl = "https://api.telegram.org"
    telegram_allowed_users: Commas = ()

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_api_url: HttpUrl = "https://slack.com/api/"

    @field_validator("redis_url")
    @classmethod
    def _is_redis_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("redis://", "rediss://", "unix://")):
            raise ValueError("it should start with redis://, rediss:// or unix://")
        return url

    @field_validator("model")
    @classmethod
    def _resolve_size(cls, name: str, info: ValidationInfo) -> str:
        """Turn a size into its model. A server has names of its own, which are left as they are."""
        if info.data.get("model_url"):
            return name
        return {"auto": "auto", **MODEL_SIZES}.get(name.lower(), name)

    @field_validator("model_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not re.fullmatch(r"[!-~]+", key.get_secret_value()):
            raise ValueError("it should be ASCII letters, digits and signs, with no space")
        return key

    @field_validator("learning")
    @classmethod
    def _has_weights_to_train(cls, learning: str, info: ValidationInfo) -> str:
        if learning == "paper" and info.data.get("model_url"):
            raise ValueError("paper trains a model's weights, which is not possible with TUTEE_MODEL_URL")
        return learning

    @field_validator("telegram_allowed_users")
    @classmethod
    def _are_user_ids(cls, users: tuple[str, ...]) -> tuple[str, ...]:
        if not all(user == "*" or (user.isascii() and user.isdigit()) for user in users):
            raise ValueError("it should be numeric ids separated by commas, or *")
        return users

    def secrets(self) -> list[str]:
        ours = [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]
        return [secret for secret in (*ours, os.environ.get("HF_TOKEN")) if secret]

    def with_model(self, name: str) -> "Settings":
        return self.model_copy(update={"model": MODEL_SIZES.get(name, name)})

    def without_auto(self) -> "Settings":
        """Return the settings with the model that `auto` means where no installation chooses a size.

        That is `small`, or for the paper's learning, which no size is small enough for, the trained Seq2Seq.
        """
        if self.model != "auto" or self.model_url:
            return self
        if self.learning != "paper":
            return self.with_model("small")
        if not (self.data_dir / "seq2seq" / "config.json").exists():
            raise TuteeError(
                "TUTEE_LEARNING=paper needs a model that is small enough to train whole: make one with `tutee train`, "
                "or point TUTEE_MODEL at one."
            )
        return self.with_model(str(self.data_dir / "seq2seq"))


def load_settings(**overrides: Any) -> Settings:
    if unknown := overrides.keys() - Settings.model_fields.keys():
        raise TuteeError(f"There is no setting {min(unknown)}: docs/reference/settings.md lists them.")
    try:
        _export_hub_variables()
        return Settings(**overrides)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        raise TuteeError(
            f"TUTEE_{str(problem['loc'][0]).upper()} is not valid ({reason}): correct it in .env or the environment."
        ) from None
    except UnicodeDecodeError:
        raise TuteeError("The file .env is not UTF-8 text: save it again as UTF-8.") from None


def _export_hub_variables() -> None:
    """Put the HF_ variables of .env into the environment, where the hub's client looks. Empty ones are left out."""
    for name, value in (*os.environ.items(), *dotenv_values(ENV_FILE, encoding="utf-8-sig").items()):
        if name.startswith("HF_") and not os.environ.get(name):
            os.environ.pop(name, None)
            os.environ.update({name: value} if value else {})
