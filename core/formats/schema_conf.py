"""Schemas in brat's annotation.conf, and the built-in ones."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from eventnest.core.documents.schema import (
    AttributeType,
    Role,
    Roles,
    Schema,
    VerbalizationTemplate,
    merge_type_definitions,
)
from eventnest.core.errors import FormatError, NotFoundError
from eventnest.core.formats import duee_schema
from eventnest.core.formats.input_files import BYTE_ORDER_MARK, decode_text

FILE_NAME = "annotation.conf"
BUILT_IN_SCHEMAS = ("genia", "ge11", "ge13")

# Extensions to brat's format are comments, which brat ignores.
_PREDICTED_TYPES_COMMENT = "# found with events:"
_VERBALIZATION_COMMENT = re.compile(r"^# read (\S+) as: *([^,\n]+), *(.*\S)", re.MULTILINE)
_ALIASES_COMMENT = re.compile(r"^[ \t]*# aliases of ([^\s:]+):(.*)", re.MULTILINE)
_NAMESPACE_COMMENT = re.compile(r"^[ \t]*# identifiers of ([^\s:]+): *([^\s:]+)", re.MULTILINE)
_SECTIONS = ("entities", "relations", "events", "attributes")
_ROLE = re.compile(r"([^\s:?*+{]+)([?*+]|\{\d{1,4}(?:-\d{1,4})?\})?\s*:\s*(\S+)")
_COUNTS_BY_QUANTIFIER: dict[str, tuple[int, int | None]] = {
    "": (1, 1),
    "?": (0, 1),
    "*": (0, None),
    "+": (1, None),
}
_TYPE_NAME = re.compile(r"\w[^\s,|:<>]*")
_ABSTRACT_TYPE = re.compile(r"^\s*!(\S+)", re.MULTILINE)
_MACRO = re.compile(r"<[\w-]+>")


@cache
def load_built_in_schema(name: str = "genia") -> Schema:
    """The default, "genia", is the union of "ge11" and "ge13"."""
    if name == "genia":
        return load_built_in_schema("ge11") | load_built_in_schema("ge13")
    path = Path(__file__).parents[1] / "schemas" / f"{name}.conf"
    return _parse_declared_schema(path.read_text("utf-8"), str(path))


def load_schema(name_or_file: str | Path) -> Schema:
    if str(name_or_file).lower() in BUILT_IN_SCHEMAS:
        return load_built_in_schema(str(name_or_file).lower())
    path = Path(name_or_file)
    if not path.is_file():
        raise NotFoundError(f"{path} is neither a schema file nor one of {', '.join(BUILT_IN_SCHEMAS)}")
    return parse_schema(decode_text(path.read_bytes(), str(path)), str(path))


def parse_schema(content: str, file: str = FILE_NAME) -> Schema:
    """Parse an annotation.conf or a DuEE schema file. `file` names it in messages."""
    return _inherit_aliases(_parse_declared_schema(content, file))


def _inherit_aliases(schema: Schema) -> Schema:
    """A type of the default schema, under any of its names, inherits its aliases and namespace."""
    default_schema = load_built_in_schema()
    aliases: dict[str, tuple[str, ...]] = {}
    namespaces: dict[str, str] = {}
    for name, other_names in default_schema.aliases.items():
        names = (name, *other_names)
        if name not in default_schema.entities:  # a role
            aliases[name] = other_names
        elif candidates := [
            type for type in schema.given_entity_types if default_schema.resolve_entity_type(type) == name
        ]:
            type = name if name in candidates else candidates[0]
            aliases[type] = tuple(alias for alias in names if alias != type)
            namespaces |= {type: default_schema.namespaces[name]} if name in default_schema.namespaces else {}
    return replace(schema, aliases=aliases | schema.aliases, namespaces=namespaces | schema.namespaces)


def _parse_declared_schema(content: str, file: str) -> Schema:
    content = "\n".join(content.removeprefix(BYTE_ORDER_MARK).splitlines())
    if re.match(r'[\s\[]*\{\s*"', content):
        return _parse_declared_schema(_format_content(duee_schema.parse_schema(content, file)), file)
    sections, macros, predicted_types = _split_sections(content, file)
    entities = tuple(dict.fromkeys(name for _, name, _ in sections["entities"]))
    events = {name for _, name, _ in sections["events"]}
    relations = {name for _, name, _ in sections["relations"]}
    defined_types = {*entities, *events, *relations}
    groups = {"<ENTITY>": set(entities), "<EVENT>": events, "<RELATION>": relations}
    groups["<ANY>"] = {*entities, *events}
    groups |= {name: set() for name in _ABSTRACT_TYPE.findall(content) if name not in defined_types}

    def expand_types(types: str, line_number: int, allowed_types: set[str] = defined_types) -> frozenset[str]:
        expanded: set[str] = set()
        for type in filter(None, (part.strip() for part in types.split("|"))):
            if type not in groups and type not in allowed_types:
                raise FormatError(file, f"{type} is not defined", line_number)
            expanded |= groups.get(type, {type})
        return frozenset(expanded)

    def parse_roles(line_number: int, definition: str) -> Roles:
        roles = [
            Role(name, expand_types(types, line_number), *_parse_quantifier(quantifier, file, line_number))
            for name, quantifier, types in _parse_role_fields(definition, file, line_number)
        ]
        for role in roles:
            if role.min_count and not role.targets:
                raise FormatError(file, f"no type can fill the role {role.name}", line_number)
        return {role.name: role for role in roles if role.targets}

    def parse_attribute(line_number: int, definition: str) -> AttributeType:
        fields = {name: types for name, _, types in _parse_role_fields(definition, file, line_number)}
        values = fields.get("Value", "")
        values = next((body for _, name, body in macros if name == values), values)
        return AttributeType(
            expand_types(fields.get("Arg", ""), line_number), tuple(filter(None, values.split("|")))
        )

    for line_number, name, body in macros:
        # A macro may list attribute values, which are not types.
        literals = {part.strip() for part in body.split("|") if "<" not in part}
        groups[name] = defined_types & expand_types(body, line_number, literals)
    if not entities and not events:
        raise FormatError(file, "the schema defines no types; list them under [entities] and [events]")
    return Schema(
        entities,
        merge_type_definitions(
            (name, parse_roles(line_number, definition))
            for line_number, name, definition in sections["events"]
        ),
        merge_type_definitions(
            (name, parse_roles(line_number, definition))
            for line_number, name, definition in sections["relations"]
        ),
        {
            name: attribute
            for line_number, name, definition in sections["attributes"]
            if (attribute := parse_attribute(line_number, definition)).targets
        },
        frozenset(predicted_types).intersection(entities),
        {
            type: VerbalizationTemplate(verb, noun)
            for type, verb, noun in _VERBALIZATION_COMMENT.findall(content)
        },
        {
            name: tuple(filter(None, map(str.strip, aliases.split(","))))
            for name, aliases in _ALIASES_COMMENT.findall(content)
        },
        dict(_NAMESPACE_COMMENT.findall(content)),
    )


# A line number, the name that the line defines, and the remainder of the line.
type _Definition = tuple[int, str, str]


def _split_sections(
    content: str, file: str
) -> tuple[dict[str, list[_Definition]], list[_Definition], list[str]]:
    """Return the definitions by section, the macro definitions, and the predicted entity types."""
    sections: dict[str, list[_Definition]] = {name: [] for name in _SECTIONS}
    macros: list[_Definition] = []
    predicted_types: list[str] = []
    section = None
    for line_number, raw_line in enumerate(content.splitlines(), 1):
        line = raw_line.strip()
        if line.startswith(_PREDICTED_TYPES_COMMENT):
            predicted_types += line.removeprefix(_PREDICTED_TYPES_COMMENT).replace(",", " ").split()
        elif not line.strip("-") or line.startswith(("#", "!")):
            continue
        elif heading := re.fullmatch(r"\[(.*)\]", line):
            section = "entities" if heading[1] == "spans" else heading[1]
            if section not in sections:
                raise FormatError(file, f"unknown section {line}; use {', '.join(_SECTIONS)}", line_number)
        elif macro := re.fullmatch(rf"({_MACRO.pattern})\s*=\s*(.*)", line):
            macros.append((line_number, macro[1], macro[2]))
        elif section is None:
            raise FormatError(
                file, "a type is defined before the first section, such as [entities]", line_number
            )
        else:
            name, *remainder = line.split(None, 1)
            # These two configure how brat draws overlapping spans.
            if name in ("<OVERLAP>", "ENTITY-NESTING"):
                continue
            if not _TYPE_NAME.fullmatch(name):
                raise FormatError(file, f"{name!r} cannot be the name of a type", line_number)
            sections[section].append((line_number, name, "".join(remainder)))
    return sections, macros, predicted_types


def _parse_role_fields(definition: str, file: str, line_number: int) -> Iterable[tuple[str, str, str]]:
    """Yield the name, the quantifier and the types of each comma-separated role in `definition`."""
    for part in filter(None, (part.strip() for part in definition.split(","))):
        match = _ROLE.fullmatch(re.sub(r"\s*\|\s*", "|", part))
        if not match:
            raise FormatError(file, f"expected Role:Type, found {part!r}", line_number)
        if not _MACRO.fullmatch(match[1]):  # such as <REL-TYPE>, which is not a role
            yield match[1], match[2] or "", match[3]


def _parse_quantifier(quantifier: str, file: str, line_number: int) -> tuple[int, int | None]:
    """Return the minimum and the maximum argument count. None is unbounded."""
    if quantifier in _COUNTS_BY_QUANTIFIER:
        return _COUNTS_BY_QUANTIFIER[quantifier]
    bounds = [int(bound) for bound in quantifier.strip("{}").split("-")]
    if bounds[-1] < max(bounds[0], 1):
        raise FormatError(file, f"no argument count satisfies {quantifier}", line_number)
    return bounds[0], bounds[-1]


def format_schema(schema: Schema) -> str:
    content = _format_content(schema)
    # An inferred schema may have names that are invalid in this format. Fail before it is stored.
    parse_schema(content, "the inferred schema")
    return content


def _format_content(schema: Schema) -> str:
    def format_role(role: Role) -> str:
        quantifiers = {counts: quantifier for quantifier, counts in _COUNTS_BY_QUANTIFIER.items()}
        quantifier = quantifiers.get(
            (role.min_count, role.max_count), f"{{{role.min_count}-{role.max_count}}}"
        )
        return f"{role.name}{quantifier}:{'|'.join(sorted(role.targets))}"

    lines = ["[entities]", *schema.entities]
    if schema.predicted_entity_types:
        lines.append(f"{_PREDICTED_TYPES_COMMENT} {', '.join(sorted(schema.predicted_entity_types))}")
    inherited = _inherit_aliases(replace(schema, aliases={}, namespaces={}))
    for name, aliases in schema.aliases.items():
        if aliases != inherited.aliases.get(name):
            lines.append(f"# aliases of {name}: {', '.join(aliases)}".rstrip())
    for name, namespace in schema.namespaces.items():
        if namespace != inherited.namespaces.get(name):
            lines.append(f"# identifiers of {name}: {namespace}")
    for section, types in (("relations", schema.relations), ("events", schema.events)):
        lines += ["", f"[{section}]"]
        lines += [
            f"{type}\t{', '.join(map(format_role, roles.values()))}".strip() for type, roles in types.items()
        ]
    lines += [f"# read {type} as: {verb}, {noun}" for type, (verb, noun) in schema.verbalizations.items()]
    lines += ["", "[attributes]"]
    for name, attribute in schema.attributes.items():
        values = f", Value:{'|'.join(attribute.values)}" if attribute.values else ""
        lines.append(f"{name}\tArg:{'|'.join(sorted(attribute.targets))}{values}")
    return "\n".join(lines) + "\n"
