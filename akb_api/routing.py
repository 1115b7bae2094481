"""How a route says who may call it. One that does not say cannot be added."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import msgspec
import xxhash
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from akb_api.callers import SCOPE_KEY, Caller
from akb_api.gate import Audience, Cost, Gate, Headers, Policy
from akb_assets.limits import MIB

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
Handler = Callable[[Request], Coroutine[Any, Any, Response]]

HEADERS_KEY = "akb.headers"
_OVERHEAD_BYTES = 2000


def allow(
    audience: Audience,
    *,
    limit: Cost | None = None,
    kept: bool = False,
    upload: bool = False,
    searches: bool = False,
) -> Callable[[Endpoint], Endpoint]:
    """Goes between a route's decorator and its function.

    `limit` names the rate limit that a call counts against. `kept` is for a GET whose answer
    depends only on the snapshot, the persona and the URL: it is worked out once, and has an ETag.
    `upload` raises the limit on the body from `max_body_mib` to `max_upload_mib`.
    `searches` counts a call against the model's limit, if queries are embedded at the endpoint.
    """

    def declare(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["policy"] = Policy(audience, limit, kept, upload, searches)
        return endpoint

    return declare


class GuardedRoute(APIRoute):
    """Checks the caller before any of the request's body or parameters is read."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        if not isinstance(policy := getattr(endpoint, "policy", None), Policy):
            raise TypeError(f"Route {path} must say who may call it, with @allow(...).")
        self.policy = policy
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Handler:
        handler, policy = super().get_route_handler(), self.policy
        if policy.audience == "public":
            return handler

        async def guarded(request: Request) -> Response:
            scope = request.scope
            gate: Gate = scope["app"].state.gate
            headers: Headers = scope[HEADERS_KEY]
            caller = scope[SCOPE_KEY] = gate.identify(headers, (scope.get("client") or ("",))[0])
            gate.admit(caller, policy)
            if policy.kept:
                return await _kept(handler, request, caller, headers)
            if scope["method"] != "GET":
                limits = gate.settings.api
                mib = limits.max_upload_mib if policy.upload else limits.max_body_mib
                request = _bounded(request, headers, mib)
            response = await handler(request)
            response.headers.setdefault("Cache-Control", "no-store")
            return response

        return guarded


class Router(APIRouter):
    def __init__(self, *, prefix: str = "", tags: list[Any] | None = None) -> None:
        super().__init__(prefix=prefix, tags=tags, route_class=GuardedRoute)


class _StrictRequest(Request):
    async def json(self) -> Any:
        """The standard parser lets in NaN and half a surrogate pair, which cannot be stored."""
        try:
            return msgspec.json.decode(await self.body())
        except (ValueError, RecursionError):
            raise HTTPException(422, "The body is not valid JSON.") from None


def _bounded(request: Request, headers: Headers, mib: int) -> Request:
    """The same request, which refuses a body over the limit, whether declared or streamed."""
    too_large = HTTPException(413, f"The body is over the limit of {mib} MiB. Send it in parts.")
    left = mib * MIB
    if int(headers.get(b"content-length", 0)) > left:
        raise too_large

    async def receive() -> Message:
        nonlocal left
        message = await request.receive()
        left -= len(message.get("body", b""))
        if left < 0:
            raise too_large
        return message

    return _StrictRequest(request.scope, receive)


async def _kept(handler: Handler, request: Request, caller: Caller, headers: Headers) -> Response:
    published, scope = caller.published, request.scope
    key = (caller.persona, scope["path"], scope["query_string"])
    if (kept := published.answers.get(key)) is None:
        response = await handler(request)
        tag = f'"{xxhash.xxh3_128_hexdigest(response.body)}"'
        shared = {
            "ETag": tag,
            "Cache-Control": "private, no-cache",
            "Vary": "Authorization, X-API-Key, X-Persona, X-Workspace",
        }
        response.headers.update(shared)
        kept = (tag.encode(), response, Response(status_code=304, headers=shared))
        published.keep(key, kept, len(response.body) + len(key[1]) + len(key[2]) + _OVERHEAD_BYTES)
    answer: Response = kept[2] if kept[0] in headers.get(b"if-none-match", b"") else kept[1]
    return answer
