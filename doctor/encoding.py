"""Encodes text that may hold lone surrogates, which JSON escapes and the environment can bring."""


def encode(text: str, encoding: str = "utf-8", *, exact: bool = False) -> bytes:
    """A lone surrogate becomes `?`. With `exact`, as for a secret, it keeps bytes of its own."""
    return text.encode(encoding, errors="surrogatepass" if exact else "replace")


def well_formed(text: str) -> str:
    """The text with `?` for each lone surrogate."""
    return encode(text).decode()


def truncate(text: str, max_bytes: int, encoding: str = "utf-8") -> str:
    """The well-formed start of the text that fits in so many bytes, with no character split."""
    return encode(text[:max_bytes], encoding)[:max_bytes].decode(encoding, "ignore")


def join_surrogates(text: str) -> str:
    """The text with each pair of surrogates as one character, as JavaScript reads it."""
    return encode(text, "utf-16", exact=True).decode("utf-16", "surrogatepass")
