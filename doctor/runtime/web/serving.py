"""The page's files, served beside the WebSocket. They hold no data, so they need no token."""

from pathlib import Path

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

STATIC = Path(__file__).with_name("static")

# Titles and transcripts are untrusted. Even if markup got through, it could run and fetch nothing.
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types dompurify",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    # Always revalidated, so that an upgrade never mixes old and new modules.
    "Cache-Control": "no-cache",
}


def mount_page(app: web.Application) -> None:
    app.middlewares.append(_page_unless_upgrading)
    app.router.add_static("/static", STATIC)
    app.on_response_prepare.append(_protect)


@web.middleware
async def _page_unless_upgrading(request: web.Request, handler: Handler) -> web.StreamResponse:
    """The protocol puts its WebSocket at `/`, which is also where a person looks for the page."""
    is_visit = request.method in ("GET", "HEAD") and hdrs.UPGRADE not in request.headers
    if is_visit and request.path == "/":
        return web.FileResponse(STATIC / "index.html")
    return await handler(request)


async def _protect(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
