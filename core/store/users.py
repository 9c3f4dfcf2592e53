"""The users who may sign in to a team server."""

from collections.abc import Mapping

from sqlalchemy import delete, insert, select

from eventnest.core.store.repository import Repository
from eventnest.core.store.tables import people


class UserRepository(Repository):
    def list_users(self) -> dict[str, bool]:
        """Return whether each user is a lead, sorted by email address."""
        rows = self._connection.execute(select(people).order_by(people.c.email))
        return {row.email: row.lead for row in rows}

    def upsert_user(self, email: str, is_lead: bool) -> None:
        self.remove_user(email)
        self._connection.execute(insert(people).values(email=email, lead=is_lead))

    def add_missing_users(self, roles: Mapping[str, bool]) -> list[str]:
        """Add the users of `roles` that do not exist yet, and return their addresses. No role changes."""
        new_emails = sorted(roles.keys() - self.list_users().keys())
        for email in new_emails:
            self.upsert_user(email, roles[email])
        return new_emails

    def remove_user(self, email: str) -> None:
        self._connection.execute(delete(people).filter_by(email=email))
