"""The library on disk: tables, queries and migrations, for SQLite and PostgreSQL alike."""
