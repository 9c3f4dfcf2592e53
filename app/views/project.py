"""The Project page: selecting or creating a project, and editing its settings."""

from hashlib import blake2b

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from eventnest.app.components.downloads import show_download_button
from eventnest.app.components.errors import show_errors
from eventnest.app.components.settings_form import SettingsForm
from eventnest.app.state import authentication, session
from eventnest.core.curation.access import Permission
from eventnest.core.curation.project import Project
from eventnest.core.curation.project_lexicon import ProjectLexicon
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.inspection import (
    find_unsupported_types,
    list_bundled_event_models,
    list_bundled_taggers,
)
from eventnest.core.errors import EventnestError, ValidationError
from eventnest.core.formats import schema_conf
from eventnest.core.formats.input_files import decode_text
from eventnest.core.grounding.lexicon import parse_lexicon
from eventnest.core.plural import format_count
from eventnest.train.retraining.rounds import RoundManager

SCHEMA_SAVE_COUNT_KEY = "schema save count"


def load_selected_schema(name: str | None, file: UploadedFile | None) -> Schema | None:
    """An uploaded `file` takes precedence over the built-in schema `name`."""
    if file:
        return schema_conf.parse_schema(decode_text(file.getvalue(), file.name), file.name)
    return schema_conf.load_built_in_schema(name) if name else None


def show_schema_fields(key: str, default_index: int | None = None) -> tuple[str | None, UploadedFile | None]:
    name = st.selectbox(
        "Schema",
        schema_conf.BUILT_IN_SCHEMAS,
        default_index,
        key=f"schema name {key}",
        placeholder="Keep the present one",
    )
    label = "Or a brat `annotation.conf`, or a DuEE schema"
    return name, st.file_uploader(label, key=f"schema file {key}", max_upload_size=1)


@st.dialog("New project")
@authentication.guard_request
def show_new_project_dialog() -> None:
    with st.form("new project", border=False):
        name = st.text_input("Name")
        schema_input = show_schema_fields("new", default_index=0)
        if st.form_submit_button("Create", type="primary"):
            try:
                schema = load_selected_schema(*schema_input)
                new_project = Project.create(project.database, name, schema, user=project.user)
            except EventnestError as error:
                show_errors("The project was not created.", error)
            else:
                session.select_project(new_project.id)
                st.rerun()


def show_guidelines_form() -> None:
    type_names = [*project.schema.given_entity_types, *project.schema.events]
    form = SettingsForm(
        f"guidelines {project.id}", {name: settings.guidelines.get(name, "") for name in type_names}
    )
    with form.show_form():
        st.caption("A line for each type. The editor shows it where that type is chosen or selected.")
        for index, type_name in enumerate(type_names):
            label_column, input_column = st.columns([1, 4], vertical_alignment="center")
            label_column.text(type_name)
            input_column.text_input(
                f"Guideline {index + 1}",
                form.get_default(type_name),
                max_chars=300,
                key=form.get_key(type_name),
                label_visibility="collapsed",
            )
        is_submitted = st.form_submit_button("Save guidelines", type="primary")
    if is_submitted:
        form.save_edits(
            lambda edits: project.configure(
                guidelines=settings.guidelines | edits, expected={"guidelines": settings.guidelines}
            )
        )


def show_schema_form() -> None:
    schema_hash = blake2b(settings.schema.encode(), digest_size=8).hexdigest()
    form = SettingsForm(f"schema {project.id}", {"schema": schema_hash})
    with form.show_form():
        st.caption("The schema decides what the editor offers. Annotations that it lacks are kept.")
        # A new key after each save clears the fields.
        schema_input = show_schema_fields(
            key=f"{project.id} {st.session_state.get(SCHEMA_SAVE_COUNT_KEY, 0)}"
        )
        is_submitted = st.form_submit_button("Change schema")

    def save_schema(_edits: dict[str, str]) -> None:
        if not (schema := load_selected_schema(*schema_input)):
            raise ValidationError("no schema is chosen; choose a built-in schema or a file")
        if form.is_outdated("schema"):
            form.report_conflict(
                "The schema was changed in another tab or by another user. The new one is shown below."
            )
        project.configure(schema=schema, expected={"schema": settings.schema})
        st.session_state[SCHEMA_SAVE_COUNT_KEY] = st.session_state.get(SCHEMA_SAVE_COUNT_KEY, 0) + 1

    if is_submitted:
        form.save_edits(save_schema)
    st.code(settings.schema, language=None, height=320)
    show_download_button("Download the schema", settings.schema, schema_conf.FILE_NAME)


def show_model_form() -> None:
    stored_models = {"model": settings.model, "tagger": settings.tagger}
    form = SettingsForm(f"model {project.id}", stored_models)
    manager = RoundManager(project)
    can_use_directories = project.has_permission(Permission.SERVER)
    results = [result for _, result in manager.list_results()] if can_use_directories else []
    choices = {
        "model": [*list_bundled_event_models(), *(result.model for result in results)],
        "tagger": [*list_bundled_taggers(), *(result.tagger for result in results if result.tagger)],
    }
    labels = {"model": "Event model", "tagger": "Tagger, which finds proteins where none are given"}
    with form.show_form():
        for name, label in labels.items():
            options = list(dict.fromkeys([*choices[name], stored_models[name]]))
            default_index = options.index(form.get_default(name) or options[0])
            st.selectbox(
                label, options, default_index, key=form.get_key(name), accept_new_options=can_use_directories
            )
        if can_use_directories:
            st.caption("For a model that `eventnest train` wrote, type the path of its directory.")
        if unsupported_types := find_unsupported_types(settings.model, project.schema):
            st.text(f"This model cannot predict: {', '.join(unsupported_types)}. Add those events by hand.")
        st.caption("A new model reads unfinished text again in the background. All decisions stay.")
        is_submitted = st.form_submit_button("Use this model")

    def save_models(edits: dict[str, str]) -> None:
        expected = {name: stored_models[name] for name in edits}
        if model := edits.get("model"):
            manager.switch_models(model, edits.get("tagger") or None, expected)
        else:
            project.configure(tagger=edits.get("tagger") or None, expected=expected)

    if is_submitted:
        form.save_edits(save_models)


def show_lexicon_form() -> None:
    with st.form(f"lexicon {project.id}", clear_on_submit=True, border=False):
        file = st.file_uploader(
            "A TSV file from HGNC or UniProt. The editor suggests database IDs from it. "
            "It replaces the names that were loaded from the same source."
        )
        is_submitted = st.form_submit_button("Load names")
    if is_submitted:
        try:
            if not file:
                raise ValidationError("there is no file; choose one first")
            ProjectLexicon(project).load_entries(
                parse_lexicon(decode_text(file.getvalue(), file.name), file.name)
            )
        except EventnestError as error:
            show_errors("Nothing was changed.", error)
    st.caption(f"The project knows {format_count(ProjectLexicon(project).count_entries(), 'name')}.")


project = session.get_current_project()
settings = project.settings
with st.container(key="narrow"):
    st.subheader("Project", anchor=False)
    project_ids = Project.list_projects(project.database)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        project_names = list(project_ids)
        selected_name = st.selectbox(
            "Open project",
            project_names,
            project_names.index(settings.name),
            key=f"open project {project.id}",
        )
        if project.has_permission(Permission.MANAGE) and st.button("New project", icon=":material/add:"):
            show_new_project_dialog()
    if selected_name != settings.name:
        session.select_project(project_ids[selected_name])
        st.rerun()
    st.text(f"All projects are saved in {session.describe_storage_location(project)}")
    if not project.has_permission(Permission.MANAGE):
        st.stop()

    guidelines_tab, schema_tab, model_tab, lexicon_tab = st.tabs(
        ["Guidelines", "Schema", "Model", "Name list"]
    )
    with guidelines_tab:
        show_guidelines_form()
    with schema_tab:
        show_schema_form()
    with model_tab:
        show_model_form()
    with lexicon_tab:
        show_lexicon_form()
