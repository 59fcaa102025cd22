"""A notes service on FastMCP and its OAuth server, with two accounts. Prints its address, then serves."""

import socket
import time

import uvicorn
from fastmcp import FastMCP
from fastmcp.server.auth.auth import ClientRegistrationOptions, RevocationOptions
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from fastmcp.server.dependencies import get_access_token
from starlette.datastructures import URL, QueryParams
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse

NOTES = {"ada": ["Order more flour"], "bob": ["Call the roofer"]}
listener = socket.create_server(("127.0.0.1", 0))
ORIGIN = f"http://127.0.0.1:{listener.getsockname()[1]}"

redirects = []
account_of = {}  # By code or token.
refreshed = []


class Provider(InMemoryOAuthProvider):
    """FastMCP's provider approves at once and knows no accounts, so this adds a page that asks who is signing in."""

    async def authorize(self, client, params):
        redirects.append(await super().authorize(client, params))
        return f"{ORIGIN}/login/{len(redirects) - 1}"

    async def exchange_authorization_code(self, client, authorization_code):
        tokens = await super().exchange_authorization_code(client, authorization_code)
        return issued_to(account_of[authorization_code.code], tokens)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        refreshed.append(account_of[refresh_token.token])
        return issued_to(refreshed[-1], await super().exchange_refresh_token(client, refresh_token, scopes))

    async def load_access_token(self, token):
        """The base class would delete an expired token's refresh token too, which real providers do not."""
        found = self.access_tokens.get(token)
        return found if found and found.expires_at > time.time() else None


def issued_to(account, tokens):
    account_of[tokens.access_token] = account_of[tokens.refresh_token] = account
    return tokens


provider = Provider(
    base_url=ORIGIN,
    client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["notes"]),
    revocation_options=RevocationOptions(enabled=True),
    required_scopes=["notes"],
)
mcp = FastMCP("Notes", auth=provider)


@mcp.tool(annotations={"readOnlyHint": True})
def list_notes() -> str:
    """Lists the notes of the account that is signed in."""
    return "; ".join(NOTES[account_of[get_access_token().token]])


@mcp.custom_route("/login/{attempt:int}", methods=["GET"])
async def login(request):
    account = request.query_params.get("account")
    if not account:
        return HTMLResponse(" ".join(f'<a href="?account={name}">Continue as {name}</a>' for name in NOTES))
    redirect = redirects[request.path_params["attempt"]]
    account_of[QueryParams(URL(redirect).query)["code"]] = account
    return RedirectResponse(redirect)


@mcp.custom_route("/expire", methods=["POST"])
async def expire(_request):
    for token in provider.access_tokens.values():
        token.expires_at = int(time.time()) - 1
    return JSONResponse({})


@mcp.custom_route("/state", methods=["GET"])
async def state(_request):
    return JSONResponse({"refreshed": refreshed, "signed_in": sorted(account_of[t] for t in provider.refresh_tokens)})


print(ORIGIN, flush=True)
uvicorn.Server(uvicorn.Config(mcp.http_app(), log_level="warning")).run(sockets=[listener])
