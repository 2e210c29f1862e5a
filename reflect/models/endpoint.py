"""Which model the settings name, where it is, and which key it may be given."""

import ipaddress
import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from reflect import files, text
from reflect.config import Provider, Settings
from reflect.errors import InputError, SettingError
from reflect.models import presets
from reflect.models.base import Blocked

_HOSTED = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
_LOCAL_DOMAINS = (".localhost", ".local", ".lan", ".internal", ".home.arpa")
_SESSION_VARIABLES = ("REFLECT_UNATTENDED", "TERM", "DBUS_SESSION_BUS_ADDRESS", "SECURITYSESSIONID")
_LOGIN_VARIABLE = re.compile(
    r"(?:ANTHROPIC|CLAUDE|CODEX|OPENAI|GEMINI|LLM)_\w*(?:KEY|TOKEN|PROFILE|HOME|CONFIG_DIR)"
)


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    role: Literal["main", "critic"]
    model: str | None
    base_url: str | None
    command: str | list[str] | None
    key_variable: str | None = None
    key_file: str | None = None
    context_tokens: int | None = None
    price_in: float | None = None
    price_out: float | None = None
    preset_name: str | None = None

    def setting(self, name: str) -> str:
        return f"`eval_{name}`" if self.role == "critic" else f"`{name}`"

    @property
    def name(self) -> str:
        return self.preset.model if self.preset else self.model or os.path.basename(self.argv[0])

    @cached_property
    def preset(self) -> presets.Preset | None:
        return presets.chosen(self.preset_name, self.argv, self.model) if self.provider == "command" else None

    @property
    def argv(self) -> list[str]:
        """The command as the settings give it. A preset adds its own arguments."""
        try:
            words = shlex.split(self.command) if isinstance(self.command, str) else self.command
        except ValueError as error:
            raise SettingError(
                f"Cannot split {self.setting('command')}: {error}.", remedy="Check its quotes."
            ) from None
        words = words or [self.preset_name or ""]
        if not words[0]:
            raise SettingError(
                "The provider `command` has nothing to run.", remedy=f"Set {self.setting('command')}."
            )
        return [os.path.expanduser(word) for word in words]

    @property
    def url(self) -> str:
        given = self.base_url or os.environ.get(f"{self.provider.upper()}_BASE_URL")
        return (given or _HOSTED[self.provider]).strip().rstrip("/")

    @property
    def host(self) -> str:
        try:
            parts = urlsplit(self.url)
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                return parts.hostname
        except ValueError:
            pass
        raise SettingError(
            f"{self.setting('base_url')} is not a URL.", remedy="Write it like http://localhost:11434/v1."
        )

    @property
    def is_local(self) -> bool:
        return self.provider != "command" and is_local_host(self.host)

    def check(self) -> None:
        if self.provider == "command":
            _ = self.preset
        elif self.host and not self.model:
            raise SettingError(
                f"The provider `{self.provider}` needs a model.", remedy=f"Set {self.setting('model')}."
            )

    def key(self) -> str | None:
        """The key that the user named, or else the provider's usual one if this is the place for it."""
        if self.key_variable and (key := os.environ.get(self.key_variable, "").strip()):
            return _usable(key, "The variable that `api_key_env` names")
        if self.key_file:
            return _read_key(Path(self.key_file).expanduser())
        if self.key_variable:
            raise Blocked(
                "The variable that `api_key_env` names is not set here.",
                remedy="Set it, or set `api_key_file`.",
            )
        usual = f"{self.provider.upper()}_API_KEY"
        belongs = not self.is_local if self.provider == "anthropic" else self.host == "api.openai.com"
        key = os.environ.get(usual, "").strip()
        return _usable(key, usual) if belongs and key else None

    def named_key_if_any(self) -> str:
        """The key that the user named, or "". A preset works without, so one that is missing is no fault."""
        with suppress(Blocked):
            return (self.key() or "") if self.key_variable or self.key_file else ""
        return ""

    def account(self) -> str:
        """Changes with the endpoint, the command or the credentials, and reveals none of them."""
        logins = sorted(item for item in os.environ.items() if _LOGIN_VARIABLE.fullmatch(item[0]))
        identity: object
        if self.provider == "command":
            # A program's login lives in the desktop's keychain, which cron may be unable to reach.
            session = [name for name in _SESSION_VARIABLES if os.environ.get(name)]
            identity = (self.argv, logins, self.named_key_if_any(), session)
        else:
            identity = (self.url, self.key() or logins)
        return f"{self.provider}:{self.role}:{files.content_hash(repr((self.model, identity)))[:12]}"


def is_local_host(host: str) -> bool:
    """On this machine or its network."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_DOMAINS)


def main_endpoint(settings: Settings) -> Endpoint:
    return Endpoint(
        settings.reviewer,
        "main",
        settings.model,
        settings.base_url,
        settings.command,
        settings.api_key_env,
        settings.api_key_file,
        settings.context_tokens,
        settings.price_in,
        settings.price_out,
        settings.preset,
    )


def critic_endpoint(settings: Settings) -> Endpoint:
    main = main_endpoint(settings)
    implied: Provider = "anthropic" if main.provider == "builtin" else main.provider
    has_command = settings.eval_command or settings.eval_preset
    provider = settings.eval_provider or ("command" if has_command else implied)
    critic = Endpoint(provider, "critic", settings.eval_model, settings.eval_base_url, settings.eval_command)
    critic = replace(critic, preset_name=settings.eval_preset)
    # With no main model, `base_url` and the key settings can only be meant for the default provider.
    if provider != implied:
        return critic
    critic = replace(
        critic,
        model=critic.model or (None if has_command else main.model),
        base_url=critic.base_url or main.base_url,
        command=critic.command if has_command else main.command,
        preset_name=critic.preset_name if has_command else main.preset_name,
    )
    if provider != "command" and critic.url != replace(main, provider=provider).url:
        return critic
    critic = replace(critic, key_variable=main.key_variable, key_file=main.key_file)
    if main.model in (critic.model, None):
        critic = replace(critic, price_in=main.price_in, price_out=main.price_out)
    # The context is the server's when that is local, and otherwise the model's.
    same_context = critic.is_local or main.model in (critic.model, None)
    return replace(critic, context_tokens=main.context_tokens) if same_context else critic


def _read_key(path: Path) -> str:
    try:
        return _usable(text.decode(files.read_bytes(path)).strip(), "The file that `api_key_file` names")
    except (FileNotFoundError, InputError):
        raise Blocked(f"Cannot read the key in {path}.", remedy="Check `api_key_file`.") from None


def _usable(key: str, source: str) -> str:
    if not re.fullmatch("[!-~]+", key):
        raise Blocked(f"{source} does not hold a key.", remedy="Put the key there, and nothing else.")
    return key
