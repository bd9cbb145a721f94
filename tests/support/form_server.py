"""An MCP server, `shop`, whose tool `order` asks for an optional number in a form."""

import json
import sys

MCP_SERVER = """
import json, sys
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
for message in map(json.loads, sys.stdin):
    method, id = message.get("method"), message.get("id")
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
        send(id=id, result={"protocolVersion": message["params"]["protocolVersion"], **about})
    elif method == "tools/list":
        send(id=id, result={"tools": [{"name": "order", "inputSchema": {"type": "object"}}]})
    elif method == "tools/call":
        call, form = id, {"type": "object", "properties": {"copies": {"type": "integer"}}}
        send(id="e", method="elicitation/create", params={"message": "?", "requestedSchema": form})
    elif id == "e":
        send(id=call, result={"content": [{"type": "text", "text": json.dumps(message["result"])}]})
"""


def add_form_server(codex_home):
    server = f"command = {json.dumps(sys.executable)}\nargs = {json.dumps(['-c', MCP_SERVER])}"
    with (codex_home / "config.toml").open("a") as config:
        config.write(f"[mcp_servers.shop]\n{server}\nrequired = true\n")
