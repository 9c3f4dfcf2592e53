"""Role, flag and line type names that all BioNLP corpora share. Entity and event types belong to a schema."""

THEME = "Theme"
CAUSE = "Cause"
NEGATION = "Negation"
SPECULATION = "Speculation"

# A site qualifies the argument in its parent role, and is removed with that argument.
PARENT_ROLES = {"Site": THEME, "CSite": CAUSE}
LOCATION_ROLES = ("AtLoc", "ToLoc")
SECONDARY_ROLES = frozenset({*PARENT_ROLES, *LOCATION_ROLES})

# The types of brat's notes, database references and sets of synonyms.
NOTE = "AnnotatorNotes"
REFERENCE = "Reference"
EQUIV = "Equiv"
# The type of a note that holds an alternative spelling of an argument, as in DuEE.
ALIAS = "Alias"


def is_core_role(role: str) -> bool:
    """Return whether `role` is neither a site nor a location."""
    return role not in SECONDARY_ROLES
