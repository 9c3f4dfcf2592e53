"""The database. Only this package imports SQLAlchemy, Alembic or sqlite3.

`Database` opens a `Transaction`, which has one repository for each group of tables in `tables`.
"""
