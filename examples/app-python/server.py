"""An app on the official Python SDK.

Run `pip install -r requirements.txt`, then `python server.py` with the variables of docs/apps.md.
"""

import asyncio
import base64
import hashlib
import logging
import os
import socket
from collections import defaultdict
from typing import Annotated, Any

import jwt
import rfc8785
import uvicorn
from mcp.server import CallNext, HandlerResult, MCPServer, ServerRequestContext
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_REQUEST, ToolAnnotations
from pydantic import Field

ISSUER = os.environ["TURNPIKE_ISSUER"].rstrip("/")
CLIENT_ID = os.environ["TURNPIKE_CLIENT_ID"]
ENV = os.environ.get("TURNPIKE_APP_ENV", "production")


class TurnpikeTokens:
    """The SDK asks this about every request, and answers 401 to None."""

    keys = jwt.PyJWKClient(f"{ISSUER}/api/v1/oauth/jwks")

    async def verify_token(self, token: str) -> AccessToken | None:
        try:
            key = await asyncio.to_thread(self.keys.get_signing_key_from_jwt, token)
            claims = jwt.decode(
                token, key, ["ES256"], {"require": ["exp", "shop"]}, issuer=ISSUER, audience=CLIENT_ID, leeway=5
            )
        except jwt.PyJWTError as error:
            logging.warning("Refused a token: %r", error)
            return None
        if claims.get("purpose") != "mcp" or claims.get("env") != ENV:
            logging.warning("Refused a token for another purpose or environment")
            return None
        return AccessToken(token=token, client_id=CLIENT_ID, scopes=[], claims=claims)


def claim(name: str) -> Any:
    return get_access_token().claims.get(name)


async def only_the_approved_call(request: ServerRequestContext, proceed: CallNext) -> HandlerResult:
    """A token allows one tool, with the arguments that were approved. A token for listing allows none."""
    if request.method == "tools/call":
        params = request.params or {}
        digest = hashlib.sha256(rfc8785.dumps(params.get("arguments") or {})).digest()
        encoded = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        if params.get("name") != claim("tool") or encoded != claim("args_sha256"):
            raise MCPError(INVALID_REQUEST, "The token was issued for another call.")
    return await proceed(request)


server = MCPServer(
    "notes",
    token_verifier=TurnpikeTokens(),
    auth=AuthSettings(issuer_url=ISSUER, resource_server_url=None),
    middleware=[only_the_approved_call],
    log_level="WARNING",
)

# Stands in for your database.
notes_by_shop: dict[str, list[str]] = defaultdict(list)


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def list_notes() -> dict[str, list[str]]:
    """Lists the shop's notes."""
    return {"notes": notes_by_shop[claim("shop")]}


@server.tool(structured_output=False)
async def add_note(text: Annotated[str, Field(max_length=500)]) -> str:
    """Saves a note for the shop."""
    notes = notes_by_shop[claim("shop")]
    notes.append(text)
    return f"Saved note {len(notes)}."


listener = socket.create_server(("127.0.0.1", int(os.environ.get("PORT", 3000))))
print(f"Listening at http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
uvicorn.Server(uvicorn.Config(server.streamable_http_app(stateless_http=True), log_level="warning")).run([listener])
