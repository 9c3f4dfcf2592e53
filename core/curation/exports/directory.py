"""The output policy for a directory that holds one project's export."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

from eventnest.core.curation.exports.verification import find_reproducible_files
from eventnest.core.curation.project import Project
from eventnest.core.formats import manifest, standoff
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.discovery import is_corpus_file
from eventnest.core.formats.interfaces import SingleFileFormat
from eventnest.core.formats.ledger import Job
from eventnest.core.formats.manifest import DocumentStatus
from eventnest.core.formats.output_policy import OutputDirectory
from eventnest.core.formats.registry import list_input_suffixes, list_output_suffixes
from eventnest.core.formats.writers import SINGLE_FILE_STEM, DirectoryWriter

_JOB_PREFIX = "export to "


class ExportDirectoryWriter(DirectoryWriter):
    """Replaces an earlier export of the same project. The constructor raises if that could lose anything."""

    def __init__(self, directory: OutputDirectory, project: Project, format: str, draft: bool) -> None:
        settings = project.settings
        self._export_job = Job(name=_JOB_PREFIX + format, sources=frozenset([settings.uuid]))
        super().__init__(directory, format, self._export_job, project.schema)
        self._previous_manifest = replace(self.manifest, statuses=dict(self.manifest.statuses))
        names = [name for name in directory.list_files() if name != manifest.FILE_NAME]
        output_only_suffixes = tuple(list_output_suffixes() - list_input_suffixes() - {*standoff.SUFFIXES})
        # A README or another file that no command reads may stay beside an export.
        self._previous_names = [
            name for name in names if is_corpus_file(name) or name.endswith(output_only_suffixes)
        ]
        try:
            if directory.overwrite:
                self._previous_names = list(filter(self._is_exported, self._previous_names))
            elif names:
                self._check_origin(settings.name, settings.uuid, format, draft, names)
                self._check_previous_files(project, format)
                self._check_last_action(project)
        except BaseException:
            self.close()
            raise

    def _is_exported(self, name: str) -> bool:
        """Return whether an export wrote the file `name`, even if it was edited afterwards."""
        if not self.directory.ledger.has_entries():
            return self._previous_manifest.project is not None
        return any(
            entry.job.name.startswith(_JOB_PREFIX) for entry in self.directory.ledger.get_entries(name)
        )

    def _check_origin(self, name: str, uuid: str, format: str, draft: bool, file_names: list[str]) -> None:
        origin, path = self._previous_manifest.project, self.directory.path
        if not origin:
            if not any(map(self._is_exported, file_names)):
                raise self.directory.build_exists_error(f"{path} holds files that are not an earlier export")
        elif origin.uuid not in ("", uuid) and origin.name != name:
            raise self.directory.build_exists_error(f"{path} holds an export of {origin.name}, not of {name}")
        elif origin.format not in ("", format):
            raise self.directory.build_exists_error(
                f"{path} holds an export in another format, {origin.format}"
            )
        elif draft and not self._previous_manifest.draft:
            raise self.directory.build_exists_error(
                f"{path} holds a gold export, which a draft would replace"
            )

    def _check_last_action(self, project: Project) -> None:
        """Raise if the earlier export has work that `project` lacks, as after restoring an older backup."""
        origin = self._previous_manifest.project
        if not origin or not origin.last_action:
            return
        with project.database.begin_read() as transaction:
            if not transaction.actions.has_action_at(project.id, origin.last_action):
                raise self.directory.build_exists_error(
                    f"{self.directory.path} holds an export with work that this database lacks, "
                    f"last edited at {origin.last_action:%Y-%m-%d %H:%M} UTC"
                )

    def _check_previous_files(self, project: Project, format: str) -> None:
        directory, job = self.directory, self._export_job
        unowned_names = [name for name in self._previous_names if not directory.is_owned(name, job)]
        if unowned_names and self._previous_manifest.project:
            for name in find_reproducible_files(project, format, directory.path, set(unowned_names)):
                directory.adopt_file(name, job)
        for name in unowned_names:
            directory.check_file(name, job)

    def remove_stale_files(self, kept_documents: Collection[str]) -> None:
        """Stage the deletion of the earlier export's other files, except those of `kept_documents`."""

        def get_stem(file_name: str) -> str:
            return PurePosixPath(file_name).stem

        def is_kept(stem: str) -> bool:
            return self._previous_manifest.statuses.get(stem, DocumentStatus(stem)).name in kept_documents

        stale_names = [
            name
            for name in self._previous_names
            if name not in self.written_names and not is_kept(get_stem(name))
        ]
        # Deletion is in reverse order, so an annotation file is never left without its text file.
        stale_names.sort(key=lambda name: not name.endswith(standoff.SUFFIXES[0]))
        self.directory.stage_removal(stale_names, self._export_job)
        remaining_stems = set(map(get_stem, set(self.directory.list_files()).difference(stale_names)))
        self.remove_statuses(
            stem
            for stem, status in self._previous_manifest.statuses.items()
            if stem not in self.written_keys and not (stem in remaining_stems or is_kept(stem))
        )

    def is_replacing_single_file(self) -> bool:
        return isinstance(self.format, SingleFileFormat) and any(
            name.startswith(SINGLE_FILE_STEM) for name in self._previous_names
        )

    def invalidate_export(self) -> bool:
        """List every document of the earlier export as unfinished. Return whether there is one."""
        origin = self._previous_manifest.project
        if not origin or not self._previous_names or origin.uuid not in ("", *self._export_job.sources):
            return False
        statuses = dict(self._previous_manifest.statuses)
        for entry, document in Corpus([self.directory.path]).read_entries(lambda error: None):
            key = document.name if entry.record else entry.stem.name
            statuses[key] = statuses.get(key, DocumentStatus(document.name))._replace(finished=())
        manifest.save_manifest(replace(self._previous_manifest, statuses=statuses), self.directory.path)
        return True
