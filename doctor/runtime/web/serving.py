"""The page's files, served beside the WebSocket. They hold no data, so they need no token."""

from collections.abc import Iterable
from hashlib import sha256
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
}
_FOREVER = "max-age=31536000, immutable"
_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}


def mount_page(app: web.Application) -> None:
    # Read once, so that an upgrade under a running gateway cannot mix old and new files.
    paths = sorted(path for path in STATIC.rglob("*") if path.is_file())
    files = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}
    # The address changes with any file, so a browser may keep them all without asking again.
    versioned = f"/static-{_digest(files.values())}/"
    page = files["index.html"].replace(b"/static/", versioned.encode())

    async def serve_file(request: web.Request) -> web.Response:
        if (name := request.match_info["name"]) not in files:
            raise web.HTTPNotFound
        kind = _TYPES.get(Path(name).suffix, "text/plain")
        return web.Response(body=files[name], content_type=kind)

    @web.middleware
    async def page_unless_upgrading(request: web.Request, handler: Handler) -> web.StreamResponse:
        """The protocol's WebSocket is at `/`, which is also where a person looks for the page."""
        is_visit = request.method in ("GET", "HEAD") and hdrs.UPGRADE not in request.headers
        if is_visit and request.path == "/":
            return web.Response(body=page, content_type="text/html")
        return await handler(request)

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        is_final = request.path.startswith(versioned) and response.status < 400
        response.headers.update({**_HEADERS, "Cache-Control": _FOREVER if is_final else "no-cache"})

    app.middlewares.append(page_unless_upgrading)
    for prefix in (versioned, "/static/"):
        app.router.add_get(prefix + "{name:.+}", serve_file)
    app.on_response_prepare.append(add_headers)


def _digest(contents: Iterable[bytes]) -> str:
    return sha256(b"".join(sha256(content).digest() for content in contents)).hexdigest()[:16]
