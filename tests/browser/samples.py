"""Text for the sessions that the page is shown."""

LONG_TURNS = 250

MARKDOWN = """\
The delay in [client.py](/src/client.py) **doubles** without a ceiling. See https://example.com/retry

## What changed

1. `delay()` is capped.
2. It has jitter.

```python
def delay(attempt):
    return random.uniform(0, min(30, 2**attempt))  # Seconds
```

| Attempt | Before | After |
|---|--:|--:|
| 10 | 17 min | 30 s |

"""

MARKUP = (
    '<img src="/x" onerror="document.ran=1"><script>document.ran=1</script><b>bold</b> '
    "![chart](https://example.invalid/chart.png) [run](javascript:document.ran=1) "
    '[leave](#/health) <iframe src="/"></iframe><style>*{display:none}</style>'
)
