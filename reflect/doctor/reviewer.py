"""Checks of the reviewer: its key, whether it answers, and how its reviews have gone."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from reflect import agents, log, routing, trust
from reflect.doctor.check import FIX, Check, failed
from reflect.doctor.storage import hide, is_exposed
from reflect.errors import DailyCapError, ModelError, SettingError
from reflect.hooks import greeting, install
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.queue import load_queue
from reflect.locations import absolute
from reflect.models.command import withheld_keys
from reflect.models.endpoint import Endpoint, main_endpoint
from reflect.models.gateway import open_model
from reflect.models.prices import tariff_of

_LONGEST_CALL = 60


def keys(kiln: Kiln) -> Iterator[Check]:
    for label, payer in _reviewers(kiln):
        try:
            yield _key(f"key{label}", main_endpoint(payer.settings))
        except (ModelError, SettingError) as error:
            yield failed(f"key{label}", error)


def _key(name: str, endpoint: Endpoint) -> Check:
    if withheld := [key for key in withheld_keys(endpoint) if os.environ.get(key)]:
        return Check(name, "ok", f"The preset uses your login. {withheld[0]} is not passed on to it.")
    if endpoint.preset and endpoint.preset.name == "claude" and os.environ.get("ANTHROPIC_AUTH_TOKEN"):
        detail = "The preset pays your gateway with ANTHROPIC_AUTH_TOKEN, which `daily_spend` cannot see."
        return Check(name, "warning", detail, "To count the cost, set `price_in` and `price_out`.")
    if endpoint.provider in ("builtin", "command"):
        return Check(name, "ok", "None is needed.")
    if not endpoint.key():
        return _without_key(name, endpoint)
    if endpoint.key_file and is_exposed(file := Path(endpoint.key_file).expanduser()):
        return Check(name, "warning", f"Other users can read {file}.", FIX, partial(hide, file))
    if not endpoint.key_file and any(
        hook.installed and hook.target in install.SCHEDULERS for hook in install.hooks()
    ):
        remedy = "Put it in a private file, and name that as `api_key_file`."
        return Check(
            name, "warning", "The key is in a variable, which a scheduled sweep does not have.", remedy
        )
    return Check(name, "ok", "Found.")


def _without_key(name: str, endpoint: Endpoint) -> Check:
    if endpoint.is_local:
        return Check(name, "ok", "None is needed for a local server.")
    if endpoint.provider == "anthropic" and os.environ.get("ANTHROPIC_AUTH_TOKEN"):
        return Check(name, "ok", "Found.")
    usual = f"{endpoint.provider.upper()}_API_KEY"
    # The model's check has the last word, since a stored login may serve.
    remedy = f"Set {usual}, `api_key_env` or `api_key_file`."
    return Check(name, "warning", f"No key was found for {endpoint.host}.", remedy)


def models(kiln: Kiln) -> Iterator[Check]:
    for label, payer in _reviewers(kiln):
        name = f"model{label}"
        try:
            yield Check(name, "ok", _answer(payer))
        except DailyCapError as error:
            yield Check(name, "warning", "Not tried.", str(error))
        except (ModelError, SettingError) as error:
            yield failed(name, error)
        else:
            yield from _cautions(name, main_endpoint(payer.settings))


def _cautions(name: str, endpoint: Endpoint) -> Iterator[Check]:
    if endpoint.provider == "command" and endpoint.preset_name and not endpoint.preset:
        detail = f"The preset `{endpoint.preset_name}` is not used, since `command` runs another program."
        yield Check(name, "warning", detail, "Remove one of the two settings.")
    elif endpoint.preset and endpoint.preset.name == agents.CODEX.name:
        for file in (Path(agents.CODEX.home(), own) for own in agents.CODEX.own_instructions):
            if file.is_file():
                detail = f"Codex adds {file} to each review, unredacted. No flag stops that."
                yield Check(name, "warning", detail, "Keep secrets out of it, or choose another reviewer.")
    elif endpoint.provider != "builtin" and (tariff := tariff_of(endpoint)).is_guess:
        detail = f"{endpoint.name} has no listed price, so ${tariff.price_in:g} a million tokens is assumed."
        yield Check(name, "warning", detail, "Set `price_in` and `price_out`.")


def _answer(kiln: Kiln) -> str:
    patience = min(kiln.settings.timeout, _LONGEST_CALL)
    model = open_model(kiln.settings.model_copy(update={"timeout": patience}), kiln.ledger)
    if model is None:
        return "no aux model configured: the built-in reviewer runs, and nothing leaves this machine."
    model.resume()  # if its cause still holds, this call pauses it again
    model.ask_text("This is a check of the connection.", "Reply with the word ok.", purpose="doctor")
    return f"{model.name} answers."


def _reviewers(kiln: Kiln) -> Iterator[tuple[str, Kiln]]:
    """This kiln's reviewer and each other one that a route names, with the kiln that pays for it."""
    seen = []
    for folder in [None, *(route.path for route in kiln.settings.routes)]:
        root = routing.destination(absolute(folder), None, str(kiln.root)) if folder else None
        if root and not trust.is_trusted(root):
            continue
        payer = (open_kiln(root) if root else kiln).for_folder(folder)
        if (endpoint := main_endpoint(payer.settings)) not in seen:
            seen.append(endpoint)
            yield (f" for {folder}" if folder else ""), payer


def reviews(kiln: Kiln) -> Iterator[Check]:
    pause, failures = greeting.why_paused(kiln, load_queue(kiln).pending), greeting.failures(kiln)
    if pause:
        yield Check("reviews", "warning", pause)
    if failures:
        remedy = f"Mend the cause, then run `reflect sweep --retry-failed`. The log is {log.path()}."
        yield Check("reviews", "warning", failures, remedy)
    if not pause and not failures:
        yield Check("reviews", "ok", "None has failed lately.")
