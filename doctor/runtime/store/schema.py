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

# Leases, chats on nodes, and where and how each audited action ended.
_VERSION_2 = (
    "ALTER TABLE audit ADD COLUMN host_id TEXT",
    "ALTER TABLE audit ADD COLUMN outcome TEXT NOT NULL DEFAULT 'ok'",
    "UPDATE audit SET outcome = 'unknown' WHERE action = 'archive-requested'",
    """
    CREATE TABLE leases (
        resource TEXT PRIMARY KEY,
        fence INTEGER NOT NULL,
        holder TEXT,
        name TEXT NOT NULL,
        renewed_at INTEGER NOT NULL,
        term INTEGER
    )
    """,
    """
    CREATE TABLE remote_chats (
        chat_key TEXT PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
        node_id TEXT NOT NULL,
        node_key TEXT NOT NULL,
        source_thread TEXT NOT NULL,
        node_label TEXT NOT NULL,
        seq INTEGER NOT NULL,
        session TEXT NOT NULL,
        UNIQUE (node_id, node_key)
    )
    """,
    """
    CREATE TABLE outgoing (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat_key TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        method TEXT NOT NULL,
        params TEXT NOT NULL,
        caller TEXT NOT NULL,
        attempted INTEGER NOT NULL
    )
    """,
    """
    CREATE TABLE gateway_limits (
        chat_key TEXT PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
        sandbox TEXT NOT NULL,
        approval TEXT
    )
    """,
)

_TIMESTAMP = """
    strftime('%Y-%m-%dT%H:%M:%S', max(0, min(created_at / 1000, 253402300799)), 'unixepoch')
    || printf('.%03dZ', abs(created_at % 1000))
"""
# Messages become events. A message's id is the number of its exchange, and a reply's is one more.
_VERSION_2_RECORD = (
    "ALTER TABLE chats ADD COLUMN source_turn TEXT",
    "ALTER TABLE chats ADD COLUMN effort TEXT",
    "ALTER TABLE chats ADD COLUMN planning INTEGER",
    """
    CREATE TABLE events (
        chat_key TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        seq INTEGER NOT NULL,
        type TEXT NOT NULL,
        item_id TEXT,
        run_id TEXT,
        exchange INTEGER,
        place INTEGER,
        body TEXT NOT NULL,
        PRIMARY KEY (chat_key, seq)
    )
    """,
    # Streamed text is in no index but the key, since each index would slow every piece.
    "CREATE INDEX items_by_id ON events (chat_key, item_id) WHERE type = 'item'",
    "CREATE INDEX items_by_run ON events (chat_key, run_id) WHERE type = 'item' AND run_id NOTNULL",
    "CREATE INDEX items_in_order ON events (chat_key, exchange, place) WHERE type = 'item'",
    f"""
    INSERT INTO events
    SELECT chat_key, 2 * id, 'item',
        coalesce(run_id || iif(role = 'user', ':user', ':reply'), 'mirror:' || id), run_id,
        id - (run_id IS NOT NULL AND role = 'assistant'), 2 * id,
        json_object(
            'type', iif(role = 'user', 'userMessage', 'agentMessage'), 'text', text,
            'timestamp', {_TIMESTAMP}, 'mirrored', json(iif(run_id IS NULL, 'true', 'false'))
        )
    FROM messages WHERE bytes > 0
    """,
    f"""
    INSERT INTO events
    SELECT chat_key, 2 * messages.id + 1, 'item', run_id || ':turn', run_id,
        messages.id - 1, 9007199254740991,
        json_object(
            'type', 'other', 'timestamp', {_TIMESTAMP},
            'text', CASE state
                WHEN 'ok' THEN '' WHEN 'error' THEN error WHEN 'aborted' THEN 'Stopped'
                WHEN 'queued' THEN 'Queued' ELSE 'Working' END,
            'raw', json_patch(json_object('type', 'turn', 'status', state), CASE
                WHEN state = 'error' AND delivery != 'sent' THEN '{{"retryable": true}}'
                WHEN state = 'aborted' AND delivery = 'unsent' THEN '{{"cancelled": true}}'
                ELSE '{{}}' END)
        )
    FROM messages JOIN runs USING (chat_key) WHERE runs.id = run_id AND role = 'assistant'
    """,
    "DROP TABLE messages",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (_VERSION_1, _VERSION_2 + _VERSION_2_RECORD)
