"""The five tools as an MCP server on standard input and output."""

from collections.abc import Callable, Mapping

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from doctor import __version__
from doctor.config.settings import Settings
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.tools.access import with_daemons, with_legacy_policies
from doctor.runtime.tools.specs import TOOLS, ToolSpec
from doctor.runtime.tools.toolbox import Toolbox


def _describe(spec: ToolSpec) -> types.Tool:
    return types.Tool(
        name=spec.name,
        description=spec.description,
        input_schema=spec.parameters,
        annotations=types.ToolAnnotations(read_only_hint=spec.policy != "allowWriteControls"),
    )


def build_server(toolbox: Toolbox) -> Server[object]:
    """All five are always listed: clients cache the list, and the settings can change."""

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(spec) for spec in TOOLS])

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in (names := [spec.name for spec in TOOLS]):
            message = f"There is no such tool. The tools are {', '.join(names)}."
            raise MCPError(types.INVALID_PARAMS, message)
        text, data = await toolbox.call(params.name, params.arguments or {})
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=text)]
        if data is None:
            return types.CallToolResult(content=content, is_error=True)
        return types.CallToolResult(content=content, structured_content=data)

    return Server(
        "codex-doctor", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool
    )


async def serve(
    settings: Callable[[], Settings], environ: Mapping[str, str], attach: bool = False
) -> None:
    """Serve until the input ends. `environ` is the process's own: a `.env` file grants nothing."""

    def current() -> Settings:
        granted = with_legacy_policies(settings(), environ)
        return with_daemons(granted) if attach else granted

    async with Pool(settings, environ) as pool, stdio_server() as (incoming, outgoing):
        server = build_server(Toolbox(current, pool))
        await server.run(incoming, outgoing, server.create_initialization_options())
