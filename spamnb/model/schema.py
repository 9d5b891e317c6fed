"""The tables of a model file. docs/model-format.md says what they hold."""

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"SPNB")
SCHEMA = (
    "CREATE TABLE state (json TEXT NOT NULL)",
    """CREATE TABLE messages (
        identity BLOB PRIMARY KEY,
        label TEXT,
        explicit INTEGER NOT NULL,
        time REAL NOT NULL,
        number INTEGER,
        shuffled INTEGER,
        own_score REAL,
        starter_score REAL,
        leads BLOB
    ) WITHOUT ROWID""",
    """CREATE INDEX history ON messages (label, number, own_score, starter_score, shuffled)
        WHERE own_score NOT NULL""",
    "CREATE INDEX class_history ON messages (number, leads) WHERE leads NOT NULL",
    """CREATE TABLE changes (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        mark INTEGER NOT NULL DEFAULT (random()),
        undoes INTEGER,
        weights TEXT NOT NULL,
        checksum INTEGER NOT NULL,
        features BLOB NOT NULL
    )""",
    "CREATE INDEX undoings ON changes (undoes) WHERE undoes NOT NULL",
    """CREATE TABLE causes (
        identity BLOB, change INTEGER, own INTEGER NOT NULL, PRIMARY KEY (identity, change)
    ) WITHOUT ROWID""",
    "CREATE INDEX caused ON causes (change)",
    """CREATE TABLE kept (
        number INTEGER PRIMARY KEY,
        identity BLOB NOT NULL UNIQUE,
        label TEXT NOT NULL,
        sizes TEXT NOT NULL,
        checksum INTEGER NOT NULL,
        features BLOB NOT NULL
    )""",
    "CREATE INDEX kept_by_class ON kept (label)",
)
