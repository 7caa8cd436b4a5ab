"""Writes a Java database that knows no jar into trivy's cache folder. trivy reads no jar without a database."""

import sqlite3
import sys
from pathlib import Path

folder = Path(sys.argv[1], "java-db")
folder.mkdir()
(folder / "metadata.json").write_text('{"Version": 1}')
sqlite3.connect(folder / "trivy-java.db").executescript(
    """
    CREATE TABLE artifacts (id INTEGER PRIMARY KEY, group_id TEXT, artifact_id TEXT);
    CREATE TABLE indices (artifact_id INTEGER, version TEXT, sha1 BLOB, archive_type TEXT);
    """
)
