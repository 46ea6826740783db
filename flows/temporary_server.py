"""The Prefect server behind a command that was given none. Run as a module, with a socket and a folder.

Prefect's own temporary server shares one SQLite file among all commands, outlives a killed run, and takes
several times as long to start, since it replays every migration and runs services that nobody here reads.
"""

import os
import shutil
import socket
import sys

from flows.children import end_with_parent

UNUSED_SERVICES = ("EVENT_PERSISTER", "TASK_RUN_RECORDER", "TRIGGERS")


def serve(descriptor: int, home: str) -> None:
    end_with_parent(lambda: shutil.rmtree(home, ignore_errors=True))
    os.environ |= {f"PREFECT_SERVER_SERVICES_{name}_ENABLED": "false" for name in UNUSED_SERVICES} | {
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": "",
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
        "PREFECT_SERVER_DATABASE_TIMEOUT": "120",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    }
    import sqlalchemy
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.database.orm_models import Base

    with sqlalchemy.create_engine(sqlalchemy.URL.create("sqlite", database="prefect.db")).begin() as db:
        db.exec_driver_sql("PRAGMA synchronous = OFF")
        # Not create_all: the models give two of their plain indexes one name.
        for table in Base.metadata.tables.values():
            db.execute(sqlalchemy.schema.CreateTable(table))
            for index in table.indexes:
                if index.unique:
                    db.execute(sqlalchemy.schema.CreateIndex(index, if_not_exists=True))
    config = uvicorn.Config(create_app(ephemeral=True), log_level="critical", lifespan="on")
    uvicorn.Server(config).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    serve(int(sys.argv[1]), sys.argv[2])
