"""Just enough of ODBC to do what a BI tool does, through unixODBC and psqlODBC."""

import ctypes
import os
from ctypes import byref, c_long, c_short, c_void_p
from pathlib import Path

ENVIRONMENT, CONNECTION, STATEMENT = 1, 2, 3
TERMINATED, NULL_DATA, NO_DATA = -3, -1, 100
ODBC_VERSION, INPUT, C_CHAR, VARCHAR = 200, 1, 1, 12
BUFFER_BYTES = 8192


class OdbcError(Exception):
    pass


class Connection:
    def __init__(self, database: str, user: str) -> None:
        self.driver_manager = ctypes.CDLL("libodbc.so.2")
        self.environment = self.allocate(ENVIRONMENT, None)
        self.driver_manager.SQLSetEnvAttr(self.environment, ODBC_VERSION, c_void_p(3), 0)
        self.connection = self.allocate(CONNECTION, self.environment)
        settings = (
            f"Driver={next(Path('/usr/lib').glob('*/odbc/psqlodbcw.so'))};"
            f"Servername={os.environ['PGHOST']};Port={os.environ.get('PGPORT', '5432')};"
            f"Database={database};Username={user}"
        ).encode()
        arguments = None, settings, TERMINATED, None, 0, None, 0
        self.call(CONNECTION, self.connection, "SQLDriverConnect", *arguments)

    def close(self) -> None:
        self.call(CONNECTION, self.connection, "SQLDisconnect")

    def allocate(self, kind: int, parent: c_void_p | None) -> c_void_p:
        handle = c_void_p()
        self.driver_manager.SQLAllocHandle(kind, parent, byref(handle))
        return handle

    def call(self, kind: int, handle: c_void_p, function: str, *arguments: object) -> int:
        status = c_short(getattr(self.driver_manager, function)(handle, *arguments)).value
        if status < 0:
            message = ctypes.create_string_buffer(BUFFER_BYTES)
            self.driver_manager.SQLGetDiagRec(
                kind, handle, 1, None, None, message, BUFFER_BYTES, None
            )
            raise OdbcError(f"{function}: {message.value.decode(errors='replace')}")
        return status

    def field(self, statement: c_void_p, number: int) -> str | None:
        text, length = ctypes.create_string_buffer(BUFFER_BYTES), c_long()
        arguments = number, C_CHAR, text, c_long(BUFFER_BYTES), byref(length)
        self.call(STATEMENT, statement, "SQLGetData", *arguments)
        return None if length.value == NULL_DATA else text.value.decode()

    def fetch(self, statement: c_void_p) -> list[tuple]:
        count, rows = c_short(), []
        self.call(STATEMENT, statement, "SQLNumResultCols", byref(count))
        while self.call(STATEMENT, statement, "SQLFetch") != NO_DATA:
            rows.append(tuple(self.field(statement, n + 1) for n in range(count.value)))
        self.driver_manager.SQLFreeHandle(STATEMENT, statement)
        return rows

    def catalog(self, function: str, *names: str | None) -> list[tuple]:
        """SQLTables or SQLColumns."""
        statement = self.allocate(STATEMENT, self.connection)
        arguments = [part for name in names for part in (name and name.encode(), TERMINATED)]
        self.call(STATEMENT, statement, function, *arguments)
        return self.fetch(statement)

    def query(self, sql: str, *parameters: str) -> list[tuple]:
        statement = self.allocate(STATEMENT, self.connection)
        self.call(STATEMENT, statement, "SQLPrepare", sql.encode(), TERMINATED)
        values = [parameter.encode() for parameter in parameters]
        for number, value in enumerate(values, 1):
            shape = INPUT, C_CHAR, VARCHAR, c_long(len(value)), 0
            place = value, c_long(len(value)), None
            self.call(STATEMENT, statement, "SQLBindParameter", number, *shape, *place)
        self.call(STATEMENT, statement, "SQLExecute")
        return self.fetch(statement)
