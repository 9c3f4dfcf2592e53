"""The stored reports of imports. Each belongs to one user in one project."""

from typing import Any

from sqlalchemy import delete, insert, select, update

from eventnest.core.store.repository import Repository
from eventnest.core.store.tables import import_reports


class ImportReportRepository(Repository):
    def add_report(self, project_id: int, user_name: str, report: dict[str, Any]) -> int:
        statement = insert(import_reports).values(project_id=project_id, user_name=user_name, report=report)
        return int(self._connection.execute(statement.returning(import_reports.c.id)).scalar_one())

    def update_report(self, report_id: int, report: dict[str, Any]) -> None:
        self._connection.execute(update(import_reports).filter_by(id=report_id).values(report=report))

    def list_reports(self, project_id: int, user_name: str) -> dict[int, dict[str, Any]]:
        """Return the reports by ID, newest first."""
        query = select(import_reports).filter_by(project_id=project_id, user_name=user_name)
        rows = self._connection.execute(query.order_by(import_reports.c.id.desc()))
        return {row.id: row.report for row in rows}

    def delete_report(self, project_id: int, user_name: str, report_id: int) -> None:
        self._connection.execute(
            delete(import_reports).filter_by(id=report_id, project_id=project_id, user_name=user_name)
        )
