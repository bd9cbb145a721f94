"""The database's versions. Step N takes version N - 1 to N; a released step never changes."""

_VERSION_1 = (
    """
    CREATE TABLE chats (
        key TEXT PRIMARY KEY,
        label TEXT NOT NULL,
        cwd TEXT,
        source_host TEXT,
        source_thread TEXT,
        chosen_model TEXT,
        permissions TEXT NOT NULL,
        fast INTEGER,
        created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL
    )
    """,
    "CREATE INDEX chats_by_source ON chats (source_thread)",
    "CREATE INDEX chats_by_age ON chats (updated_at)",
    """
    CREATE TABLE bindings (
        chat_key TEXT PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
        state TEXT NOT NULL,
        locked INTEGER NOT NULL,
        home TEXT,
        thread_id TEXT UNIQUE,
        model TEXT,
        provider TEXT
    )
    """,
    """
    CREATE TABLE runs (
        chat_key TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        id TEXT NOT NULL,
        marker TEXT NOT NULL,
        state TEXT NOT NULL,
        delivery TEXT NOT NULL,
        turn_id TEXT,
        error TEXT,
        PRIMARY KEY (chat_key, id)
    )
    """,
    "CREATE INDEX open_runs ON runs (chat_key) WHERE state IN ('queued', 'running')",
    """
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat_key TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        run_id TEXT,
        role TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        text TEXT NOT NULL
    )
    """,
    "CREATE INDEX messages_by_chat ON messages (chat_key)",
    "CREATE INDEX messages_by_run ON messages (chat_key, run_id)",
    """
    CREATE TABLE audit (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at INTEGER NOT NULL,
        actor TEXT NOT NULL,
        action TEXT NOT NULL,
        chat_key TEXT,
        thread_id TEXT,
        subject TEXT
    )
    """,
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (_VERSION_1,)
