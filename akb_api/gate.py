"""Tells who a request is from, and whether they may go on."""

from dataclasses import dataclass
from typing import Literal

from fastapi import HTTPException

from akb_api.callers import Caller
from akb_api.published import Library, Stamp, stamp_of
from akb_api.rates import Rate
from akb_assets.access.keys import FILE_NAME, Key, Persona, digest, read_keys
from akb_assets.errors import UsageError
from akb_assets.search.embedding import uses_endpoint
from akb_assets.settings import Settings

Audience = Literal["public", "all", "developer", "manager", "approver"]
Cost = Literal["write", "model"]
Headers = dict[bytes, bytes]

_PERSONAS: dict[bytes, Persona] = {
    b"user": "user",
    b"manager": "manager",
    b"developer": "developer",
}
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


@dataclass(frozen=True)
class Policy:
    audience: Audience
    limit: Cost | None = None
    kept: bool = False
    upload: bool = False
    searches: bool = False


class Gate:
    def __init__(self, settings: Settings, token_digest: str | None, is_exposed: bool) -> None:
        self.settings, self.library = settings, Library(settings.workdir)
        self._token_digest, self._is_closed = token_digest, is_exposed
        self._path = str(settings.workdir / FILE_NAME)
        self._stamp: Stamp = None
        self._keys: dict[str, Key] = {}
        self._failures = Rate(settings.api.failed_keys_per_minute, "wrong keys")
        self._rates = {
            "write": Rate(settings.api.writes_per_minute, "writes"),
            "model": Rate(settings.api.model_calls_per_minute, "calls to a model"),
        }

    def needs_key(self) -> bool:
        """Also reads the keys again if their file has changed. Once true, it stays true."""
        if (stamp := stamp_of(self._path)) != self._stamp:
            self._is_closed = True
            self._keys, self._stamp = read_keys(self.settings.workdir), stamp
        return self._is_closed

    def identify(self, headers: Headers, address: str) -> Caller:
        """`needs_key` has been asked for this request."""
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        secret = headers.get(b"x-api-key") or (bearer.strip() * (scheme.lower() == b"bearer"))
        key = self._key(secret, address) if self._is_closed else None
        token = headers.get(b"x-approval-token") or (None if key else secret)
        has_token = bool(token and digest(token) == self._token_digest)
        name = headers.get(b"x-workspace", b"").decode("latin-1")
        asked = headers.get(b"x-persona", b"").lower()
        if asked and asked not in _PERSONAS:
            raise UsageError("X-Persona is user, manager or developer.")
        if key is None:
            workspace = self.library.workspace(name or self.settings.workspace)
            persona, actor = _PERSONAS.get(asked, "user"), "portal" if has_token else "local"
            return Caller(self.settings, self.library, workspace, persona, actor, has_token)
        if name and name != key.workspace:
            raise HTTPException(403, f"This key is for workspace {key.workspace} only.")
        workspace = self.library.workspace(key.workspace)
        persona = "user" if asked == b"user" else key.persona
        can_approve = key.approver or has_token
        return Caller(self.settings, self.library, workspace, persona, key.id, can_approve, key)

    def admit(self, caller: Caller, policy: Policy) -> None:
        if policy.audience == "approver":
            if not caller.can_approve:
                raise HTTPException(
                    403,
                    "This needs an approver key, or the token in the portal link that the server "
                    "printed when it started.",
                )
        elif policy.audience not in ("all", caller.persona):
            raise HTTPException(403, f"This is for the {policy.audience} persona.")
        if policy.limit:
            self._rates[policy.limit].spend(caller.actor)
        if policy.searches and uses_endpoint(self.settings):
            self._rates["model"].spend(caller.actor)

    def still_admits(self, caller: Caller) -> bool:
        """For an answer that goes on and on, and must end when its key is revoked."""
        return not self.needs_key() or caller.key in self._keys.values()

    def _key(self, secret: bytes, address: str) -> Key:
        if not secret:
            detail = "Send a key as X-API-Key or a bearer token. `akb keys create` makes one."
            raise HTTPException(401, detail, _CHALLENGE)
        key = self._keys.get(digest(secret))
        if key is None or key.revoked_at:
            # A good key is never held up, or one bad client would lock out all behind its proxy.
            self._failures.spend(address)
            raise HTTPException(401, "This key is unknown or revoked.", _CHALLENGE)
        return key
