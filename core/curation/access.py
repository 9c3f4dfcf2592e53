"""Users, their roles, and permission checks."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto
from getpass import getuser
from typing import NamedTuple

from eventnest.core.errors import ConflictError, NotFoundError, PermissionDeniedError, ValidationError
from eventnest.core.store.database import Database
from eventnest.core.store.transaction import Transaction

_EMAIL_PATTERN = re.compile(r"[^@\s,;<>]{1,64}@[^@\s,;<>]{1,255}")


class Permission(Enum):
    # Edit one's assigned versions.
    CURATE = auto()
    # Edit the project versions, import, export, assign, and change settings.
    MANAGE = auto()
    # Train, change roles, and use paths on the server.
    SERVER = auto()


_DENIAL_MESSAGES = {
    Permission.CURATE: "you are not on this server's list of people",
    Permission.MANAGE: "only a lead can do this",
    Permission.SERVER: "only a lead can train, or use the server's files",
}


class NotAdmittedError(PermissionDeniedError):
    """The user has no access at all. The same request can succeed after a sign-in."""


class SignInExpiredError(NotAdmittedError):
    def __init__(self) -> None:
        super().__init__("Your sign-in has expired. Sign in again to continue.")


class User(NamedTuple):
    """Without `fixed_permissions`, each check reads the user's current role from the database.

    From the Unix time `expires_at` on, every permission check raises `SignInExpiredError`. This covers
    callbacks and deferred downloads, which hold the `User` of an earlier request.
    """

    name: str
    fixed_permissions: frozenset[Permission] | None = None
    expires_at: float | None = None

    def check_expiry(self) -> None:
        if self.expires_at is not None and time.time() >= self.expires_at:
            raise SignInExpiredError

    def get_permissions(self, database: Database) -> frozenset[Permission]:
        if self.fixed_permissions is not None:
            return self.fixed_permissions
        with database.begin_read() as transaction:
            return self._read_permissions(transaction)

    def require_permission(self, database: Database, permission: Permission) -> None:
        self._check_permission(permission, self.get_permissions(database))

    @contextmanager
    def begin_write(self, database: Database, permission: Permission) -> Iterator[Transaction]:
        """Check `permission` inside the transaction, so that the role cannot change before the commit."""
        with database.begin_write() as transaction:
            self._check_permission(permission, self._read_permissions(transaction))
            yield transaction

    def _read_permissions(self, transaction: Transaction) -> frozenset[Permission]:
        if self.fixed_permissions is not None:
            return self.fixed_permissions
        self.check_expiry()
        is_lead = transaction.users.list_users().get(self.name)
        if is_lead is None:
            return frozenset()
        return frozenset(Permission if is_lead else [Permission.CURATE])

    def _check_permission(self, required: Permission, granted: frozenset[Permission]) -> None:
        if not granted and self.fixed_permissions is None:
            raise NotAdmittedError(
                f"{self.name} is not on this server's list of people. Ask a lead to add you."
            )
        if required not in granted:
            raise PermissionDeniedError(_DENIAL_MESSAGES[required])


VISITOR = User("visitor", frozenset({Permission.CURATE, Permission.MANAGE}))


def get_local_user() -> User:
    """Return the operating system's user, who can open the database directly and so has every permission."""
    try:
        return User(getuser(), frozenset(Permission))
    except KeyError, OSError:  # a container may run under a user ID that has no name
        return User("curator", frozenset(Permission))


def parse_user(email: str) -> User:
    if not _EMAIL_PATTERN.fullmatch(email.strip()):
        raise ValidationError(f"{email[:80]!r} is not an email address")
    return User(email.strip().lower())


def list_users(database: Database) -> dict[str, bool]:
    """Return whether each user is a lead, by email address."""
    with database.begin_read() as transaction:
        return transaction.users.list_users()


def add_user(database: Database, acting_user: User, email: str) -> None:
    """Add `email` as a curator. An existing user keeps their role."""
    with acting_user.begin_write(database, Permission.SERVER) as transaction:
        transaction.users.add_missing_users({parse_user(email).name: False})


def set_role(database: Database, acting_user: User, email: str, is_lead: bool | None) -> None:
    """Make `email` a lead or a curator. If `is_lead` is None, remove the user and keep their versions."""
    set_roles(database, acting_user, {email: is_lead})


def set_roles(database: Database, acting_user: User, roles: Mapping[str, bool | None]) -> None:
    """Apply `set_role` to each email address in `roles`, in one transaction."""
    with acting_user.begin_write(database, Permission.SERVER) as transaction:
        for email, is_lead in roles.items():
            name = parse_user(email).name
            if name == acting_user.name and acting_user.fixed_permissions is None and not is_lead:
                raise ConflictError("you cannot give up your own role; ask another lead")
            if is_lead is not None:
                transaction.users.upsert_user(name, is_lead)
            elif name in transaction.users.list_users():
                transaction.users.remove_user(name)
            else:
                raise NotFoundError(f"{name} is not on the list")
