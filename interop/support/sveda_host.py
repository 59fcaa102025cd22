"""A product on Sveda's Python SDK and Flask. Each line of input names a method of the SDK to call."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from operator import attrgetter
from types import SimpleNamespace

from flask import Flask
from sveda import HostManager, SvedaClient, SvedaError
from sveda.integrations.flask import register_host_mcp
from werkzeug.serving import make_server

ORIGIN = os.environ["TURNPIKE_URL"]
refunded = []


def tool(name, mode, handle, **more):
    schema = {"order": {"type": "integer", "required": True}, "note": {"type": "string"}}
    return SimpleNamespace(name=name, description=name, mode=mode, domain="orders", schema=schema, handle=handle, **more)


def describe(arguments, call):
    return {**arguments, "user": call.user["id"], "page": call.page_context, "chat": call.chat_id}


def refund(arguments, _call):
    refunded.append(arguments["order"])
    return {"refunded": refunded}


def fail(_arguments, _call):
    raise RuntimeError("The carrier is closed.")


def tools_of(user):
    tools = [
        tool("get_order", "read", describe),
        tool("get_invoice", "read", describe, confirmation="required"),
        tool("track_order", "read", fail),
        tool("refund_order", "write", refund),
        tool("erase_order", "delete", refund),
    ]
    # More than the SDK puts on one page.
    reports = [tool(f"report_{number}", "read", describe) for number in range(300)]
    return tools + reports if user["id"] == "analyst" else tools


app = Flask(__name__)
server = make_server("127.0.0.1", 0, app, threaded=True)
host = HostManager(
    base_url=ORIGIN,
    host_api_key=os.environ["TURNPIKE_HOST_API_KEY"],
    mcp_url=f"http://127.0.0.1:{server.port}/mcp/sveda",
    instructions="Amounts are in euros.",
)
host.resolve_tools_using(tools_of).policy_using(lambda user: user.get("policy"))
register_host_mcp(app, host)
threading.Thread(target=server.serve_forever, daemon=True).start()


def answer(method, credentials, arguments):
    with SvedaClient(ORIGIN, **credentials) as client:
        value = attrgetter(method)(SimpleNamespace(host=host, client=client))(**arguments)
        return [event.to_dict() for event in value] if isinstance(value, Iterator) else value


for line in sys.stdin:
    try:
        reply = answer(**json.loads(line))
    except SvedaError as error:
        reply = {"raised": type(error).__name__, "message": str(error)}
    print(json.dumps(reply, default=vars), flush=True)
