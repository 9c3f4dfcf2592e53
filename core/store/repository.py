"""The base class of the repositories."""

from sqlalchemy import Connection


class Repository:
    """The queries on one group of tables. They run in the transaction of `connection`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
